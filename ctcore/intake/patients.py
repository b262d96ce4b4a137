"""From rows to patients: one patient is one patient, however many rows they have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ctcore.cohort.cohort import Exclusion
from ctcore.cohort.select import Filter, passing
from ctcore.errors import InputError, Question
from ctcore.intake.genomics.samples import sample_order
from ctcore.intake.notes import note
from ctcore.intake.table import TOTAL, UNNAMED, Table
from ctcore.lexicon.names import counted, listing, words
from ctcore.notices import Notice

NUMBERED = r" ?(id|identifier|no|nr|num|number|nummer|code|barcode|key)"
# In order of preference. These name the patient however often their values repeat.
PATIENT_IDS = (
    r"usubjid|bcr patient barcode|case submitter id|case barcode",
    rf"(unique )?(patient|patienten|pat|pt|subject|subj|participant|person|donor){NUMBERED}",
    r"submitter id|record id|mrn|pid|patient",
    rf"case{NUMBERED}|id|bcr patient uuid",
)
SAMPLE_ID = rf"(tumou?r )?(sample|specimen){NUMBERED}|sample( name)?"
# These do only if most of their values differ.
LIKELY_IDS = (r"subject|participant|case|(patient )?name", SAMPLE_ID, rf".+ {NUMBERED[2:]}")
ROW_NAMES = rf"row ?names?|{UNNAMED.lower()} \d+|x|index|no|nr|"
# The patient's part of a TCGA or MSK sample barcode.
BARCODE = re.compile(r"(TCGA[-.]\w\w[-.]\w{4}|P-\d{7})[-.].+", re.I)
FEW_VALUES = 10
MOST_ROWS = 0.8


@dataclass(frozen=True)
class Patients:
    """`rows` are positions in the table, best first for each patient; `ids` is parallel to it.

    `eligible` marks every row of these patients that may give their outcome.
    """

    rows: NDArray[np.int64]
    ids: NDArray[np.object_]
    eligible: NDArray[np.bool_]
    excluded: tuple[Exclusion, ...]
    notices: tuple[Notice, ...]

    def without(self, reasons: pd.Series) -> "Patients":
        """`reasons` is indexed by the ids to leave out."""
        kept = ~pd.Index(self.ids).isin(reasons.index)
        excluded = (*self.excluded, *map(Exclusion, reasons.index, reasons))
        return replace(self, rows=self.rows[kept], ids=self.ids[kept], excluded=excluded)


def id_column(table: Table, wanted: str | None) -> str | None:
    if wanted:
        return table.find(wanted)
    for pattern in PATIENT_IDS:
        for name in table.named(pattern):
            cells = table.text(name)
            if cells.nunique() > min(2, len(table) // 10):
                return name
    first = next(iter(table.columns))
    for name in (name for pattern in LIKELY_IDS for name in table.named(pattern)):
        cells = table.text(name)
        trusted = name == first or not words(name).endswith(("no", "num", "number", "code"))
        if trusted and cells.notna().mean() >= MOST_ROWS and 2 * cells.nunique() > len(table):
            return name
    cells = table.text(first)
    coded = len(table) > FEW_VALUES and cells.str.fullmatch(r"[^\W\d]\S*\d\S*").eq(True).all()
    if cells.nunique() == len(table) and (coded or re.fullmatch(ROW_NAMES, words(first))):
        return first
    return None


def identified(table: Table, column: str | None, *, keep: bool) -> Table:
    """Without the rows that name no patient, since they may be totals or a patient's second line.

    With `keep`, those that are not plainly a total or a note stay, under their row's number.
    """
    if column is None or not table.columns[column].null_count:
        return table
    if keep:
        ids = table.text(column)
        rows = np.flatnonzero(ids.isna() & ~_remarks(table, ids.isna().to_numpy()))
        ids[rows] = given = [f"Row {line}" for line in table.lines[rows]]
        table = replace(table, columns=table.columns | {column: pa.array(ids, pa.large_string())})
        if given:
            said = f"{counted(len(rows), 'row')} with no patient id kept, as {listing(given, 3)}."
            table = replace(table, notices=(*table.notices, note("rows_without_id", said)))
    named = table.text(column).notna().to_numpy()
    if not named.any():
        raise InputError(f"No row has a patient id in {column}. Choose another id.", options=["id"])
    return table.keeping(named, "No patient id")


def _remarks(table: Table, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Rows that say `Total`, hold a lone cell, or end the table mostly empty, as sums do."""
    filled = np.sum([cells.is_valid().to_numpy(False) for cells in table.columns.values()], axis=0)
    found = (filled <= 1) & (np.median(filled) > 2)
    found[-1] |= 2 * filled[-1] < np.median(filled)
    for cells in table.take(np.flatnonzero(among)).columns.values():
        found[among] |= [bool(TOTAL.fullmatch(text or "")) for text in cells.to_pylist()]
    return found


def patient_ids(table: Table, column: str | None) -> pd.Series:
    """Each row's patient, as first spelled. Without an id column, its position."""
    if column is None:
        return pd.Series(np.arange(1, len(table) + 1).astype(str), dtype=object)
    ids = table.text(column).str.replace(BARCODE, r"\1", regex=True)
    return ids.groupby(ids.str.casefold(), sort=False).transform("first")


def sample_column(table: Table) -> str | None:
    """A column that tells a patient's samples apart, rather than naming a kind of sample."""
    names = table.named(SAMPLE_ID)
    return next((name for name in names if 2 * table.text(name).nunique() > len(table)), None)


def gather(
    table: Table,
    ids: pd.Series,
    values: pd.DataFrame,
    outcome: pd.DataFrame | None,
    conditions: Sequence[Filter],
    preferred: NDArray[np.bool_],
    samples: str | None,
) -> Patients:
    """Choose the rows that stand for each patient, and account for all the others.

    Where a patient's rows differ in outcome, filters choose among rows. Otherwise they only
    decide which row comes first, so that patients who fail them remain for pre-training.
    """
    reasons = pd.Series("", index=ids.index, dtype=object)
    repeated = ids.duplicated(keep=False)
    within = [c for c in conditions if _varies(values[c.column][repeated], ids[repeated])]
    passes = passing(values, within)
    if outcome is not None:
        if within and len(_conflicts(ids, outcome)):
            reasons[~passes] = f"Another endpoint's row: not {listing(within)}"
        _refuse_conflicts(ids[reasons == ""], outcome, values)
        usable = (reasons == "") & (outcome["problem"] == "")
        lacking = (reasons == "") & ~ids.isin(ids[usable])
        reasons[lacking] = outcome["problem"][lacking]

    rank = pd.DataFrame({"fails": ~passes, "spare": ~preferred})
    if samples:
        rank["sample"] = table.text(samples)[repeated].map(sample_order, na_action="ignore")
    eligible = (reasons == "").to_numpy()
    rank = rank[eligible].sort_values(list(rank), kind="stable")
    rank = rank.iloc[np.argsort(pd.factorize(ids)[0][rank.index], kind="stable")]
    later = ids[rank.index].duplicated()
    best = rank[["fails", "spare"]].groupby(ids).transform("first")
    # Two samples' values are never mixed; other rows of equal rank fill each other's gaps.
    merged = (rank[["fails", "spare"]] == best).all(axis=1) & (samples is None)
    reasons[rank.index[later]] = "A further row of a patient who is already counted"
    rows = rank.index[~later | merged].to_numpy()

    notices = []
    if later.any():
        rule = (
            f"One sample stands for each: the first by {samples}, among those sequenced if any are."
            if samples
            else "Each column takes the patient's first recorded value."
        )
        patients = counted(ids[rank.index[later]].nunique(), "patient")
        notices.append(
            note("several_rows", f"{patients} with several rows, each counted once. {rule}")
        )
    excluded = tuple(map(Exclusion, ids[reasons != ""], reasons[reasons != ""]))
    return Patients(rows, ids.to_numpy()[rows], eligible, excluded, tuple(notices))


def one_row_each(values: pd.DataFrame, patients: Patients) -> pd.DataFrame:
    """Indexed by patient id, with the first value recorded in each column."""
    rows = values.iloc[patients.rows].set_axis(pd.Index(patients.ids, dtype=object))
    if rows.index.is_unique:
        return rows
    merged = rows.groupby(level=0, sort=False).first()
    return merged.where(merged.notna(), np.nan)


def from_later_rows(values: pd.DataFrame, patients: Patients) -> list[str]:
    """The columns in which a patient's first row has a gap that a later one fills."""
    later = pd.Index(patients.ids).duplicated()
    if not later.any():
        return []
    known = values.iloc[patients.rows].notna().set_axis(patients.ids)
    filled = known.groupby(level=0, sort=False).any() & ~known[~later]
    return list(values.columns[filled.any()])


def _varies(cells: pd.Series, ids: pd.Series) -> bool:
    return bool((cells.groupby(ids).nunique(dropna=False) > 1).any())


def _conflicts(ids: pd.Series, outcome: pd.DataFrame) -> NDArray[np.object_]:
    if ids.is_unique:
        return np.array([], dtype=object)
    rows = outcome.loc[ids.index].assign(id=ids).query("problem == ''")
    distinct = rows.drop_duplicates(rows.columns.difference(["status"]))["id"]
    return distinct[distinct.duplicated()].unique()


def _refuse_conflicts(ids: pd.Series, outcome: pd.DataFrame, values: pd.DataFrame) -> None:
    patients = _conflicts(ids, outcome)
    if not len(patients):
        return
    problem = f"Rows of the same patient have different outcomes: {listing(patients, 5)}."
    # A column that numbers every patient's rows, such as the kind of endpoint, offers a way out.
    rows = values.loc[ids.index]
    choices = [
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name in rows.columns[rows.nunique() <= FEW_VALUES]
        if len(patients) > 1 and not pd.DataFrame({"id": ids, "of": rows[name]}).duplicated().any()
        for value in sorted(rows[name].dropna().unique())
    ]
    if choices:
        raise Question(f"{problem} Which rows should be used?", "where", choices)
    raise InputError(
        f"{problem} Keep one outcome for each patient, or choose another id.", options=["id"]
    )
