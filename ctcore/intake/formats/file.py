"""A file, wherever it lies and however it is compressed. Large ones are streamed."""

import bz2
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, Self

from ctcore.errors import InputError
from ctcore.intake.limits import check_limit

CHUNK = 1 << 22
IN_MEMORY = 1 << 25
COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}


@dataclass(frozen=True)
class File:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        return cls(name, partial(io.BytesIO, content))

    def start(self, size: int) -> bytes:
        with damage_reported(self.name), self.open() as stream:
            return stream.read(size)

    def chunks(self) -> Iterator[bytes]:
        size = 0
        with self.open() as stream:
            while True:
                with damage_reported(self.name):
                    chunk = stream.read(CHUNK)
                if not chunk:
                    return
                check_limit(self.name, size := size + len(chunk), "bytes")
                yield chunk

    def read(self) -> bytes:
        return b"".join(self.chunks())

    def unpacked(self) -> "File":
        """What the file holds if it is compressed; and in memory, if that is small."""
        start, file = self.start(8), self
        for magic, inflate in COMPRESSIONS.items():
            if re.match(magic, start):
                file = File(self.name, partial(self._through, inflate))
        start = file.start(IN_MEMORY)
        check_limit(self.name, len(start), "bytes")
        return File.of(self.name, start) if len(start) < IN_MEMORY else file

    @contextmanager
    def _through(self, inflate: Callable[[IO[bytes]], Any]) -> Iterator[IO[bytes]]:
        with self.open() as packed, inflate(packed) as stream:
            yield stream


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
