"""A cBioPortal study, read as the portal's own importer reads it."""

import html
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa

from ctcore.errors import InputError, Question
from ctcore.intake.formats.archive import Files, matching
from ctcore.intake.formats.file import File
from ctcore.intake.formats.tables import read_table
from ctcore.intake.formats.text import decode
from ctcore.intake.genomics.copy_number import CopyNumbers, read_copy_numbers
from ctcore.intake.genomics.mutations import read_calls, read_fusions
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.sources.source import Assay, SourceFiles
from ctcore.intake.table import Table
from ctcore.lexicon.genes import Panels, parse_panel
from ctcore.lexicon.names import listing
from ctcore.notices import Notice

Fields = dict[str, str]

# Each part of a study: its genetic_alteration_type, its datatype, and its usual file names.
PARTS = {
    "patients": ("CLINICAL", "PATIENT_ATTRIBUTES", r"data_(bcr_)?clinical_(data_)?patients?"),
    "samples": ("CLINICAL", "SAMPLE_ATTRIBUTES", r"data_(bcr_)?clinical(_(data_)?samples?)?"),
    "mutations": ("MUTATION_EXTENDED", "MAF", r"data_mutations(_extended)?"),
    "panels": ("GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX", r"data_gene_(panel_)?matrix"),
    "cna": ("COPY_NUMBER_ALTERATION", "DISCRETE(_LONG)?", r"data_cna"),
    "fusions": (
        "FUSION|STRUCTURAL_VARIANT",
        "FUSION|SV",
        r"data_(fusions?|sv|structural_variants?)",
    ),
    "numbers": (
        "MRNA_EXPRESSION|PROTEIN_LEVEL|METHYLATION",
        "CONTINUOUS|Z-SCORE|LOG2-VALUE",
        r"data_(mrna|rna_seq|expression|rppa).*",
    ),
}
META_NAME = re.compile(r"(\b|_)meta(\b|[_\d])(?!.*~$)", re.I)
LONGEST_META = 100_000
TERMS = re.compile(
    r"licen[sc]|terms|\bODbL|creative ?commons|\bCC[- ]BY|commercial|embargo|permission|restrict"
    r"|data use|copyright",
    re.I,
)


def load(files: Files, options: ReadOptions) -> SourceFiles | None:
    if len(files) == 1:
        return None
    study = _Study(files)
    return study.source(options) if study.found("patients") or study.found("samples") else None


def study_of(table: Table) -> str | None:
    """The portal's clinical download names its study in every row."""
    from_portal = {"Study ID", "Patient ID", "Sample ID"} <= table.columns.keys()
    studies = table.text("Study ID").unique() if from_portal else []
    return studies[0] if len(studies) == 1 else None


def terms_of(files: Files) -> str | None:
    """The study's licence file, and its description if that speaks of terms."""
    licences = (file for path, file in files.items() if re.fullmatch("licen[sc]e", path.stem, re.I))
    found = [decode(file.name, file.read()).strip() for file in licences][:1]
    description = _Study(files).about.get("description", "")
    if TERMS.search(description):
        linked = re.sub(
            r"""<a [^>]*href=["']?([^"' >]+)[^>]*>(.*?)</a>""", r"\2 (\1)", description, flags=re.I
        )
        found.append(" ".join(html.unescape(re.sub("<[^<>]*>", " ", linked)).split()))
    return " ".join(found) or None


def only_matrix(files: Files) -> File | None:
    """A study's file of expression or other numbers, if `files` are a study with one."""
    paths = list(_Study(files).found("numbers")) if len(files) > 1 else []
    if len(paths) > 1:
        names = [path.name for path in paths]
        raise Question("The study has several files of numbers. Which one?", "matrix", names)
    return files[paths[0]] if paths else None


def read_panels(files: Iterable[File]) -> Panels:
    panels: Panels = {}
    for file in files:
        panels |= parse_panel(file.name, decode(file.name, file.read()))
    return panels


class _Study:
    """Meta files name a study's parts. For a part that has none, the usual name does."""

    def __init__(self, files: Files) -> None:
        self.files, self.notices = files, list[Notice]()
        metas = [path for path in files if META_NAME.search(path.name)]
        self.meta = {path: _fields(files[path].start(LONGEST_META)) for path in metas}
        studies = (
            meta for meta in self.meta.values() if "name" in meta or "type_of_cancer" in meta
        )
        self.about = {k: v for meta in (*self.meta.values(), *studies) for k, v in meta.items()}
        self.named = {
            path: fields
            for meta, fields in self.meta.items()
            for suffix in ("", ".gz")
            if (path := meta.parent / (fields.get("data_filename", "") + suffix)) in files
        }

    def found(self, part: str) -> dict[PurePosixPath, Fields]:
        """The files of this part, each with what its meta file says."""
        found = {path: fields for path, fields in self.named.items() if _describes(fields, part)}
        stated = next((meta for meta in self.meta.values() if _describes(meta, part)), {})
        unclaimed = (
            path for path in matching(self.files, PARTS[part][2]) if path not in self.named
        )
        found = found or dict.fromkeys(unclaimed, stated)
        if len({path.parent for path in found}) > 1:
            folders = listing(sorted({path.parent for path in found}))
            raise InputError(f"There are several studies here ({folders}). Choose one of them.")
        return found

    def source(self, options: ReadOptions) -> SourceFiles:
        table, matrix = self._clinical(), self._table("panels")
        (maf, about_maf), (cna, about_cna) = self._part("mutations"), self._part("cna")
        calls, fusion_files = None, self.found("fusions")
        fusions, about_sv = self._fusions(fusion_files), next(iter(fusion_files.values()), {})
        copy_number = self._copy_number(cna, options) if cna else None
        if maf and not options.mutations:
            calls = read_calls(maf, table, options)
            if (unwanted := about_maf.get("variant_classification_filter")) is not None:
                calls = replace(calls, filtered=tuple(map(str.strip, unwanted.split(","))))
        elif not options.mutations:
            said = "The study has no file of mutation calls, so there are no genes."
            self.notices.append(note("no_mutations", said, options=["mutations"]))
        return SourceFiles(
            replace(table, notices=(*table.notices, *self.notices)),
            self.about.get("name", ""),
            self.about.get("cancer_study_identifier"),
            terms_of(self.files),
            calls,
            sequenced=self._assay("sequenced", about_maf, matrix, "mutations"),
            copy_number=copy_number,
            profiled=self._assay("cna", about_cna, matrix, "cna|gistic"),
            fusions=fusions,
            searched_for_fusions=self._assay(
                "(sv|fusions?)", about_sv, matrix, "structural variants?|sv"
            ),
            panels=read_panels(
                self.files[path]
                for path in matching(self.files, r"data_gene_panel_(?!matrix).+")
                if path not in self.named
            ),
            matrix_files=tuple(path.name for path in self.found("numbers")),
        )

    def _part(self, part: str) -> tuple[File | None, Fields]:
        path, fields = next(iter(self.found(part).items()), (None, {}))
        if path and path not in self.named and "data_filename" in fields:
            self.notices.append(
                Notice(
                    "other_file_read",
                    f"The study names {fields['data_filename']}, which it lacks. {path.name} was "
                    "read in its place: check that it is up to date.",
                )
            )
        return self.files[path] if path else None, fields

    def _fusions(self, paths: Iterable[PurePosixPath]) -> pd.DataFrame | None:
        """A file that cannot be read does not stop the work that needs no fusions."""
        try:
            parts = [read_fusions(read_table(self.files[path])) for path in paths]
        except InputError as error:
            said = "The study's fusions could not be read, so a gene's wild type may include them."
            self.notices.append(Notice("fusions_unread", said, private=error.text))
            return None
        return pd.concat(parts, ignore_index=True) if parts else None

    def _copy_number(self, file: File, options: ReadOptions) -> CopyNumbers | None:
        """Read even where they are no features, since a deleted gene is not wild type."""
        try:
            unreadable: list[Notice] = []
            found = read_copy_numbers(read_table(file), unreadable)
        except InputError as error:
            if options.copy_number:
                raise
            said = "The study's copy numbers could not be read, so a wild type may include them."
            self.notices.append(Notice("copy_number_unread", said, private=error.text))
            return None
        self.notices += unreadable[:1]
        return found

    def _table(self, part: str) -> Table | None:
        file = self._part(part)[0]
        return read_table(file) if file else None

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
        return replace(left, columns=left.columns | ids).beside(right)

    def _assay(self, case_list: str, profile: Fields, matrix: Table | None, usual: str) -> Assay:
        panel_of = {}
        if matrix is not None:
            stated = [name for name in matrix.columns if name == profile.get("stable_id")]
            samples = matrix.text(next(iter(matrix.named("sample id") or matrix.columns)))
            for column in (stated or matrix.named(usual))[:1]:
                panel_of = matrix.text(column).set_axis(samples).dropna().to_dict()
        return Assay(self._cases(case_list), panel_of, profile.get("gene_panel", ""))

    def _cases(self, kind: str) -> frozenset[str] | None:
        """The case list whose stable_id ends so, whatever its file is called."""
        for path, file in self.files.items():
            if path.parent.name == "case_lists" or path.name.startswith("cases_"):
                fields = _fields(file.read())
                study = re.escape(fields.get("cancer_study_identifier", "")) or ".*"
                name = fields.get("stable_id", path.stem)
                if re.fullmatch(f"({study}|cases)_{kind}", name):
                    return frozenset(fields.get("case_list_ids", "").split()) or None
        return None


def _describes(fields: Fields, part: str) -> bool:
    alteration, datatype, _ = PARTS[part]
    stated = fields.get("genetic_alteration_type")
    fits = stated is None or re.fullmatch(alteration, stated, re.I)
    return bool(fits and re.fullmatch(datatype, fields.get("datatype", ""), re.I))


def _fields(content: bytes) -> Fields:
    """`key: value` lines. A file that is not text has none."""
    try:
        lines = decode("", content).splitlines()
    except InputError:
        return {}
    return {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
