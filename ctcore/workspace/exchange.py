"""Cohorts, models, results and gene sets as single files, to keep or to hand to a colleague.

A model's file is the engine's own export, which lists no patient. A cohort or a result is a zip
file of its entry and its one data file. Gene sets are their GMT file.
"""

import io
import json
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

from ctcore.cohort.storage import load_cohort
from ctcore.errors import InputError
from ctcore.files import write_atomically, zip_bytes
from ctcore.notices import Notice, handed_on
from ctcore.privacy import last_name, without_paths
from ctcore.workspace.cohorts import add_cohort
from ctcore.workspace.entry import Entry, new_id, parse_entry
from ctcore.workspace.gene_sets import add_gene_sets, gmt_path
from ctcore.workspace.jobs import RESULT_FILE
from ctcore.workspace.store import COHORT_FILE, ENTRY_FILE, Workspace

MAX_BYTES = 2**31
_DATA_FILE = {"cohorts": COHORT_FILE, "jobs": RESULT_FILE}
_REMEDY = "For held-out risks of those patients, train again here."


def export_suffix(entry: Entry) -> str:
    return ".gmt" if entry.shelf == "gene_sets" else ".zip"


def export_entry(workspace: Workspace, entry: Entry) -> bytes:
    if entry.shelf == "gene_sets":
        return gmt_path(workspace, entry).read_bytes()
    if entry.shelf == "models":
        from ctcore.training.saved.storage import export_model, load_model

        return export_model(load_model(workspace.model_folder(entry.id)))
    name = _DATA_FILE[entry.shelf]
    data = (workspace.folder(entry) / name).read_bytes()
    if entry.shelf == "jobs":
        entry = entry.model_copy(
            update={"command": without_paths(entry.command), "options": _public(entry.options)}
        )
        data = json.dumps(_public(json.loads(data))).encode()
    return zip_bytes({ENTRY_FILE: entry.to_bytes(), name: data})


def _public(record: Any) -> Any:
    """A job's record without its notices' private details, its patients' scores, or any path."""
    if isinstance(record, str):
        return last_name(record)
    if isinstance(record, list):
        return [*map(_public, record)]
    if not isinstance(record, dict):
        return record
    kept = {key: _public(value) for key, value in record.items()}
    if isinstance(kept.get("signature"), dict):
        kept["signature"] = None
    if "notices" in kept:
        notices = handed_on(
            map(Notice.from_record, record.get("notice_records") or record["notices"])
        )
        kept["notices"] = [notice.text for notice in notices]
        if "notice_records" in kept:
            kept["notice_records"] = [notice.to_record() for notice in notices]
    return kept


def import_entry(workspace: Workspace, name: str, content: bytes) -> Entry:
    """Check an exported file in full, then save it under a new id."""
    name = Path(name).name
    if name.lower().endswith(".gmt"):
        return add_gene_sets(workspace, Path(name).stem, content)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"It unpacks to more than {MAX_BYTES // 2**30} GB.")
            if ENTRY_FILE not in archive.namelist():
                return _import_model(workspace, name, content)
            entry = parse_entry(archive.read(ENTRY_FILE))
            data = archive.read(_DATA_FILE[entry.shelf])
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError) as error:
        raise InputError(
            f"{name} is damaged, or is not a file exported from the Library. Export it again. "
            "A table or a study is added on the Cohort page."
        ) from error
    return (_import_cohort if entry.shelf == "cohorts" else _import_result)(workspace, entry, data)


def import_notice(workspace: Workspace, entry: Entry) -> str | None:
    """Why a model that came without its list of patients gives some of them other risks."""
    if entry.shelf != "models" or entry.shipped:
        return None
    from ctcore.training.saved.storage import load_model

    source = load_model(workspace.model_folder(entry.id)).sources[-1]
    if source.roster is not None:
        return None
    if source.sketch is None:
        return (
            "This model holds no patient's id, so it treats any cohort as possibly seen in "
            "training and scores it as new patients: its own training patients get other "
            f"risks than where it was made. {_REMEDY}"
        )
    return (
        "This model holds no patient's id. It gives its whole training cohort the same risks as "
        "where it was made, but treats a part of that cohort as possibly seen and scores it as "
        f"new patients, which gives other risks. {_REMEDY}"
    )


def _import_model(workspace: Workspace, name: str, content: bytes) -> Entry:
    from ctcore.training.saved.storage import load_model
    from ctcore.workspace.models import add_model

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "The file"
        write_atomically(path, content)
        return add_model(workspace, load_model(path), Path(name).stem)


def _import_cohort(workspace: Workspace, entry: Entry, data: bytes) -> Entry:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / COHORT_FILE
        write_atomically(path, data)
        whole = load_cohort(path)
    added = add_cohort(workspace, whole, entry.arguments, entry.where)
    name = workspace.free_name("cohorts", entry.name, owner=added.id)
    workspace.update(added, name=name, time_unit=entry.time_unit)
    return workspace.get("cohorts", added.id)


def _import_result(workspace: Workspace, entry: Entry, data: bytes) -> Entry:
    """It belongs to no cohort here, so no page can mistake it for its own."""
    try:
        json.loads(data)
    except ValueError as error:
        raise InputError("The result in this file is damaged. Export it again.") from error
    result = entry.model_copy(
        update={"id": new_id(), "cohort": None, "model": None, "derived_from": (), "shipped": False}
    )
    with workspace.adding(result) as folder:
        write_atomically(folder / RESULT_FILE, data)
    return result
