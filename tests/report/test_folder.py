"""A manuscript's folder is written beside the user's own files, and never over them."""

import io
import json
import zipfile

import pytest

from ctcore.errors import InputError
from ctcore.report.manuscript.folder import MANIFEST, write_folder, zipped

FIRST = {"manuscript.docx": b"first", "figure-01-old.png": b"old"}
SECOND = {"manuscript.docx": b"second", "figure-01-new.png": b"new"}


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != MANIFEST}


def test_a_second_run_replaces_only_the_first_ones_files(tmp_path):
    with zipfile.ZipFile(io.BytesIO(zipped(FIRST))) as downloaded:
        downloaded.extractall(tmp_path)
    folder = tmp_path / "manuscript"
    (folder / "letter.docx").write_bytes(b"mine")
    write_folder(folder, SECOND)
    assert held(folder) == SECOND | {"letter.docx": b"mine"}


@pytest.mark.parametrize("name", ["manuscript.docx", "figure-01-new.png", MANIFEST])
def test_an_edited_or_foreign_file_stops_the_writing(tmp_path, name):
    write_folder(tmp_path, FIRST)
    (tmp_path / name).write_bytes(b"mine")
    before = held(tmp_path)
    with pytest.raises(InputError, match=name):
        write_folder(tmp_path, SECOND)
    assert held(tmp_path) == before and (tmp_path / name).read_bytes() == b"mine"


def test_a_manifest_cannot_name_a_file_for_deletion(tmp_path):
    write_folder(tmp_path / "out", FIRST)
    manifest = json.loads((tmp_path / "out" / MANIFEST).read_bytes())
    (tmp_path / "kept.png").write_bytes(b"old")
    manifest["files"]["../kept.png"] = manifest["files"]["figure-01-old.png"]
    (tmp_path / "out" / MANIFEST).write_text(json.dumps(manifest))
    write_folder(tmp_path / "out", SECOND)
    assert (tmp_path / "kept.png").exists()
