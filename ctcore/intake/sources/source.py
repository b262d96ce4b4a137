"""What a path holds: a table, a cBioPortal study, or a GDC clinical download."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa

from ctcore.cohort.genes import Panels, parse_panel
from ctcore.cohort.names import listing
from ctcore.errors import InputError
from ctcore.intake.formats.archive import Files, open_files
from ctcore.intake.formats.tables import decode, read_table
from ctcore.intake.mutations import Assay, read_calls
from ctcore.intake.options import ReadOptions
from ctcore.intake.table import Table

# Each part of a study: its datatype in a meta file, and its usual file names.
PARTS = {
    "patients": ("PATIENT_ATTRIBUTES", r"data_(bcr_)?clinical_(data_)?patients?"),
    "samples": ("SAMPLE_ATTRIBUTES", r"data_(bcr_)?clinical(_(data_)?samples?)?"),
    "mutations": ("MAF", r"data_mutations(_extended)?"),
    "panels": ("GENE_PANEL_MATRIX", r"data_gene_(panel_)?matrix"),
    "cna": ("DISCRETE", r"data_cna"),
}
EXTENSION = r"\.(txt|tsv|csv|maf|xlsx?|parquet)(\.gz)?"


@dataclass(frozen=True)
class Source:
    """Clinical rows and, if there are any, the genomic data that go with them."""

    table: Table
    name: str
    study: str | None = None
    calls: pd.DataFrame | None = None
    sequenced: Assay = field(default_factory=Assay)
    copy_number: Table | None = None
    has_copy_number: bool = False
    profiled: Assay = field(default_factory=Assay)
    panels: Panels = field(default_factory=dict)


def load_source(path: Path, options: ReadOptions) -> Source:
    with open_files(path) as files:
        source = _source(path, files, options)
    if not len(source.table):
        raise InputError(f"{path.name} has column names but no rows. Add a row for each patient.")
    if options.mutations:
        source = _with_calls(source, *_only_file(Path(options.mutations).expanduser()))
    for location in options.panels:
        with open_files(Path(location).expanduser()) as files:
            source = replace(source, panels=source.panels | _panels(files, files))
    return source


def _source(path: Path, files: Files, options: ReadOptions) -> Source:
    name = re.sub(rf"({EXTENSION}|\.tar\.gz|\.tgz|\.zip)$", "", path.resolve().name, flags=re.I)
    if path.is_dir() or list(map(str, files)) != [path.name]:
        study = _Study(files)
        if study.file("patients") or study.file("samples"):
            return study.source(name, options)
        mafs = list(_matching(files, r".*mutations?|.*(?=\.maf)"))
        if len(mafs) == 1 and len(files) > 1:
            others = {file: read for file, read in files.items() if file != mafs[0]}
            source = _clinical_table(path, others, name, options)
            return _with_calls(source, mafs[0].name, files[mafs[0]]())
    return _clinical_table(path, files, name, options)


def _with_calls(source: Source, name: str, content: bytes) -> Source:
    calls, listed = read_calls(name, content)
    sequenced = replace(source.sequenced, samples=source.sequenced.samples or listed)
    return replace(source, calls=calls, sequenced=sequenced)


def _clinical_table(path: Path, files: Files, name: str, options: ReadOptions) -> Source:
    if len(files) > 1 and (clinical := next(_matching(files, "clinical"), None)):
        table = read_table(clinical.name, files[clinical](), sheet=options.sheet)
        return Source(_with_gdc_files(table, files), name)
    table = read_table(*_only_table(path, files), sheet=options.sheet)
    # cBioPortal's clinical download names its study in every row.
    from_portal = {"Study ID", "Patient ID", "Sample ID"} <= table.columns.keys()
    studies = table.text("Study ID").unique() if from_portal else []
    return Source(table, name, studies[0] if len(studies) == 1 else None)


def _only_file(path: Path) -> tuple[str, bytes]:
    with open_files(path) as files:
        return _only_table(path, files)


def _only_table(path: Path, files: Files) -> tuple[str, bytes]:
    tables = list(files) if len(files) == 1 else list(_matching(files, r"(?!readme|licen[sc]e).*"))
    if len(tables) != 1:
        held = f"It holds {listing(file.name for file in files)}" if files else "It holds nothing"
        raise InputError(
            f"{path.name} is neither a cBioPortal study (with data_clinical_patient.txt) nor a "
            f"single table. {held}. Choose the table itself."
        )
    return tables[0].name, files[tables[0]]()


def _matching(files: Files, stem: str) -> Iterator[PurePosixPath]:
    return (file for file in files if re.fullmatch(f"({stem}){EXTENSION}", file.name, re.I))


def _panels(files: Files, chosen: Iterable[PurePosixPath]) -> Panels:
    panels: Panels = {}
    for file in chosen:
        panels |= parse_panel(file.name, decode(file.name, files[file]()))
    return panels


def _joined(left: Table, right: Table, key: str) -> Table:
    """Every row of `left` with the first row of `right` that has its key."""
    keys = right.text(key)
    first = pd.Series(keys.index, index=keys)[~keys.duplicated().to_numpy()]
    return _beside(left, right.take(left.text(key).map(first).fillna(-1).to_numpy(dtype=np.int64)))


def _beside(left: Table, right: Table) -> Table:
    return replace(
        left,
        columns=left.columns | {n: c for n, c in right.columns.items() if n not in left.columns},
        labels=right.labels | left.labels,
        notes=(*left.notes, *right.notes),
        skipped=(*left.skipped, *right.skipped),
    )


def _with_gdc_files(table: Table, files: Files) -> Table:
    """The GDC's clinical.tsv, with exposures and the latest follow-up from the files beside it."""
    key = next(iter(table.named("case id")), None)
    for file in _matching(files, "exposure|follow_up"):
        other = read_table(file.name, files[file]())
        if key not in other.columns or not len(other):
            continue
        if file.name.startswith("exposure"):
            table = _joined(table, other, key)
        elif visits := other.named("days to follow up"):
            days = pd.to_numeric(other.text(visits[0]), errors="coerce")
            latest = pa.array(table.text(key).map(days.groupby(other.text(key)).max()))
            added = {"follow_ups.days_to_last_contact": latest.cast(pa.large_string())}
            table = replace(table, columns=table.columns | added)
    return table


class _Study:
    """A cBioPortal study. Meta files name its parts; without them, the usual names do."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.meta = {file: self._fields(file) for file in _matching(files, r"meta_.*")}

    def file(self, part: str) -> PurePosixPath | None:
        datatype, stem = PARTS[part]
        found = list(_matching(self.files, stem)) or [
            file
            for meta, fields in self.meta.items()
            if fields.get("datatype") == datatype
            and (file := meta.parent / fields.get("data_filename", "")) in self.files
        ]
        if len({file.parent for file in found}) > 1:
            folders = listing(sorted({file.parent for file in found}))
            raise InputError(f"There are several studies here ({folders}). Choose one of them.")
        return found[0] if found else None

    def source(self, name: str, options: ReadOptions) -> Source:
        about = {key: value for fields in self.meta.values() for key, value in fields.items()}
        table, matrix = self._clinical(), self._table("panels")
        maf = self.file("mutations")
        if not maf and not options.mutations:
            note = "The study has no mutation file (data_mutations.txt), so there are no genes."
            table = replace(table, notes=(*table.notes, note))
        source = Source(
            table,
            about.get("name", name),
            about.get("cancer_study_identifier"),
            sequenced=Assay(self._cases("sequenced"), _panel_of(matrix, "mutations")),
            copy_number=self._table("cna") if options.copy_number else None,
            has_copy_number=self.file("cna") is not None,
            profiled=Assay(self._cases("cna"), _panel_of(matrix, "cna|gistic")),
            panels=_panels(self.files, _matching(self.files, r"data_gene_panel_(?!matrix).+")),
        )
        if maf and not options.mutations:
            return _with_calls(source, maf.name, self.files[maf]())
        return source

    def _clinical(self) -> Table:
        """A row for each sample, and one for each patient who has none."""
        tables = [table for table in map(self._table, ("patients", "samples")) if table is not None]
        if len(tables) == 1:
            return tables[0]
        if not all(table.named("patient id") and len(table) for table in tables):
            raise InputError("Both clinical files of a study need a PATIENT_ID column and rows.")
        patients, samples = tables
        key = patients.named("patient id")[0]
        keys = (table.text(table.named("patient id")[0]).rename(key) for table in tables)
        rows = pd.merge(*(cells.reset_index() for cells in keys), on=key, how="outer", sort=False)
        rows = rows.sort_values(["index_x", "index_y"])
        left, right = (
            table.take(rows[column].fillna(-1).to_numpy(dtype=np.int64))
            for table, column in ((patients, "index_x"), (samples, "index_y"))
        )
        ids = {key: pa.array(rows[key], pa.large_string())}
        return _beside(replace(left, columns=left.columns | ids), right)

    def _table(self, part: str) -> Table | None:
        file = self.file(part)
        return read_table(file.name, self.files[file]()) if file else None

    def _cases(self, kind: str) -> frozenset[str] | None:
        file = next(_matching(self.files, f"cases_{kind}"), None)
        listed = self._fields(file).get("case_list_ids", "") if file else ""
        return frozenset(listed.split()) or None

    def _fields(self, file: PurePosixPath) -> dict[str, str]:
        lines = decode(file.name, self.files[file]()).splitlines()
        return {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}


def _panel_of(matrix: Table | None, profile: str) -> dict[str, str]:
    if matrix is None or not (columns := matrix.named(profile)):
        return {}
    samples = matrix.text(next(iter(matrix.named("sample id") or matrix.columns)))
    return matrix.text(columns[0]).set_axis(samples).dropna().to_dict()
