"""The files in a folder, a zip file or a tar file. Nothing is ever unpacked to disk."""

import gzip
import io
import tarfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from ctcore.errors import InputError
from ctcore.intake.limits import LIMITS, check_limit

Files = dict[PurePosixPath, Callable[[], bytes]]

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
WORKBOOK_PART = "xl/workbook.xml"
# Going back in a compressed tar file means inflating it again, so small files are kept on the way.
SMALL_FILE = 20_000
CHUNK = 1 << 24


@contextmanager
def damage_reported(name: str) -> Iterator[None]:
    """Libraries fail on damaged bytes with any kind of exception; users get one message."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, PermissionError):
        raise
    except Exception as error:
        raise InputError(
            f"{name} is damaged, cut short or protected by a password ({str(error)[:120]}). "
            "Save or download it again."
        ) from error


def read_bytes(path: Path) -> bytes:
    _check_file(path)
    return path.read_bytes()


def inflated(name: str, content: bytes) -> bytes:
    """`content`, or what it holds if it is gzip."""
    if not content.startswith(GZIP):
        return content
    result = io.BytesIO()
    with damage_reported(name), gzip.open(io.BytesIO(content)) as stream:
        while chunk := stream.read(CHUNK):
            check_limit(name, result.tell() + len(chunk), "bytes")
            result.write(chunk)
    return result.getvalue()


@contextmanager
def open_files(path: Path) -> Iterator[Files]:
    """Each visible file in `path`, with a function that reads it. A plain file holds itself."""
    if path.is_dir():
        yield _visible(_folder(path))
        return
    _check_file(path)
    with path.open("rb") as stream:
        start = stream.read(len(ZIP))
    with damage_reported(path.name):
        archive: zipfile.ZipFile | tarfile.TarFile | None = None
        if start == ZIP:
            archive = zipfile.ZipFile(path)
        elif tarfile.is_tarfile(path):
            archive = tarfile.open(path)  # noqa: SIM115
    itself: Files = {PurePosixPath(path.name): partial(read_bytes, path)}
    if archive is None:
        yield itself
        return
    with archive:
        with damage_reported(path.name):
            listed = _zip if isinstance(archive, zipfile.ZipFile) else _tar
            files = listed(path.name, archive)  # type: ignore[arg-type]
        is_document = {WORKBOOK_PART, "mimetype", "[Content_Types].xml"} & set(map(str, files))
        yield itself if is_document else _visible(files)


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Check the path.")
    check_limit(path.name, path.stat().st_size, "bytes")


def _visible(files: Files) -> Files:
    return {
        name: read
        for name, read in sorted(files.items())
        if not any(part.startswith((".", "__MACOSX", "~$")) for part in name.parts)
    }


def _folder(folder: Path) -> Files:
    paths = list(islice(folder.rglob("*"), LIMITS["files"] + 1))
    check_limit(folder.name, len(paths), "files")
    return {
        PurePosixPath(path.relative_to(folder).as_posix()): partial(read_bytes, path)
        for path in paths
        if path.is_file()
    }


def _zip(name: str, archive: zipfile.ZipFile) -> Files:
    members = [member for member in archive.infolist() if not member.is_dir()]
    check_limit(name, len(members), "files")
    check_limit(name, sum(member.file_size for member in members), "bytes when unpacked")

    def read(member: zipfile.ZipInfo) -> bytes:
        check_limit(member.filename, member.file_size, "bytes")
        with damage_reported(name), archive.open(member) as stream:
            return stream.read(member.file_size + 1)

    return {PurePosixPath(m.filename.replace("\\", "/")): partial(read, m) for m in members}


def _tar(name: str, archive: tarfile.TarFile) -> Files:
    def read(member: tarfile.TarInfo) -> bytes:
        check_limit(member.name, member.size, "bytes")
        with damage_reported(name):
            stream = archive.extractfile(member)
            return stream.read() if stream else b""

    files: Files = {}
    size = 0
    for count, member in enumerate(archive, start=1):
        size += member.size
        check_limit(name, count, "files")
        check_limit(name, size, "bytes when unpacked")
        if member.isfile():
            small = member.size <= SMALL_FILE
            reader = partial(bytes, read(member)) if small else partial(read, member)
            files[PurePosixPath(member.name)] = reader
    # gzip checks its checksum only at the end of the stream.
    while archive.fileobj and (padding := archive.fileobj.read(CHUNK)):
        size += len(padding)
        check_limit(name, size, "bytes when unpacked")
    return files
