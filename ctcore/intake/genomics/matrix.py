"""Expression or other numbers, in either orientation, joined to the patients by sample."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctcore.errors import InputError
from ctcore.intake.cells import read_column, unread_cells
from ctcore.intake.columns import file_decimal_mark
from ctcore.intake.genomics.join import Join, Owners
from ctcore.intake.genomics.mutations import FIELDS, genes_of
from ctcore.intake.genomics.samples import NORMAL, match_samples, sample_order
from ctcore.intake.limits import check_shape
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.patients import PATIENT_IDS, SAMPLE_ID
from ctcore.intake.table import GENE_AS_DATE, TOTAL, UNNAMED, Table, genes_as_dates
from ctcore.lexicon.genes import current_symbol
from ctcore.lexicon.names import counted, listing
from ctcore.notices import Notice

ANNOTATIONS = "|".join(
    [*FIELDS["gene"], *FIELDS["entrez"], r"gene ?id|id( ref)?|probe( ?set)?( id)?|feature( id)?"]
)
POSITIONS = r"chr(omosome)?|start|end|strand|length"
# Totals, and what HTSeq and STAR count beside the genes.
SUMS = re.compile(rf"(?i:{TOTAL.pattern})|__\w+|N_(unmapped|multimapping|noFeature|ambiguous)")
# Whole numbers are read counts if there are this many features, and some run this high.
FEWEST_GENES, HIGH_COUNT = 20, 500


@dataclass(frozen=True)
class _Layout:
    """`rows` is the column that names the samples, or None if they are the columns.

    `names` gives each sample's id, and `owners` whose each known id is.
    """

    rows: str | None
    names: dict[str, str]
    owners: Owners
    known: set[str]

    @property
    def fit(self) -> float:
        return len(self.known) / max(len(self.names), 1)


def read_matrix(
    name: str, table: Table, join: Join, options: ReadOptions, notices: list[Notice]
) -> pd.DataFrame:
    """Patients by features. A patient who has no sample in the file has missing values."""
    if not len(table):
        raise InputError(f"{name} has column names but no values.")
    layout = _layout(name, table, join)
    mark = file_decimal_mark(table, options.decimal)
    if layout.rows is None:
        features = _features(name, table, layout.known)
        samples = [column for column in layout.names if column != features.name]
        values = _numbers(table, samples, layout.known, mark, name, notices).set_axis(features).T
    else:
        others = [column for column in table.columns if column != layout.rows]
        ids = table.text(layout.rows)
        if 2 * ids.nunique() <= len(table):
            raise InputError(
                f"{name} has several rows for each sample. Give it one row or one column for each."
            )
        values = _numbers(table, others, set(), mark, name, notices).set_axis(ids)
        values = values[~values.index.duplicated()]
    values = values.loc[:, [isinstance(row, str) and not SUMS.fullmatch(row) for row in values]]
    if values.isna().all(axis=None):
        raise InputError(f"{name} holds no numbers.")
    check_shape(name, len(join.index), values.shape[1])
    if unmatched := [sample for sample in values.index.dropna() if sample not in layout.known]:
        said = f"{counted(len(unmatched), 'sample')} in the matrix match no patient."
        notices.append(note("unmatched_samples", said, private=f"In {name}: {listing(unmatched)}."))
    chosen = _one_each(name, layout, join.index, notices)
    counts = options.counts != "keep" and _are_counts(values)
    values = values.reindex(chosen.to_numpy()).set_axis(join.index)
    if counts:
        values = np.log2(1 + values.div(values.sum(axis=1) / 1e6, axis=0))
        said = "The matrix holds raw counts, which became log2(1 + counts per million)."
        notices.append(note("counts_normalised", said, options=["counts"]))
    return _by_feature(values, notices)


def _are_counts(values: pd.DataFrame) -> bool:
    """Each sample's counts grow with the depth at which it was sequenced."""
    cells = values.to_numpy()
    if values.shape[1] < FEWEST_GENES or np.nanmin(cells) < 0 or np.nanmax(cells) < HIGH_COUNT:
        return False
    return not any((sample % 1 > 0).any() for sample in cells)


def _layout(name: str, table: Table, join: Join) -> _Layout:
    """The side whose names are more nearly all the table's ids. Other id columns come second."""
    for column, everyone, owners in join.keys():  # noqa: SIM118
        if column and all(map(str.isdigit, everyone)):
            continue
        layouts = []
        for rows, names in _sides(table):
            found = match_samples(names.values(), everyone)
            known = {sample for sample, barcode in names.items() if barcode in found}
            layouts.append(_Layout(rows, names, owners, known))
        samples = {name for side in layouts if not side.rows for name in side.known}
        layouts = [side for side in layouts if side.rows not in samples]
        best = max(layouts, key=lambda layout: layout.fit)
        if any(side.fit == best.fit > 0 and bool(side.rows) != bool(best.rows) for side in layouts):
            raise InputError(
                f"Both the rows and the columns of {name} are named like the patients. "
                "Put a letter before the names of its features."
            )
        if best.known:
            return best
    raise InputError(
        f"Neither the columns ({listing(list(table.columns)[1:], 3)}) nor the rows "
        f"({listing(table.first().dropna(), 3)}) of {name} match a patient or sample in the "
        f"clinical table ({listing(join.everyone, 3)}). Use the same ids in both."
    )


def _sides(table: Table) -> Iterator[tuple[str | None, dict[str, str]]]:
    """The ways in which the file may name its samples."""
    first = next(iter(table.columns))
    about = set(table.named(f"{ANNOTATIONS}|{POSITIONS}|description|{UNNAMED.lower()} 1"))
    columns = [column for column in table.columns if column not in about]
    yield None, {column: column for column in columns}
    yield None, {column: table.labels.get(column, column) for column in columns}
    # R puts an X before a column's name that starts with a digit.
    yield None, {column: re.sub(r"^X(?=\d)", "", column) for column in columns}
    for column in dict.fromkeys([*table.named("|".join([SAMPLE_ID, *PATIENT_IDS])), first]):
        yield column, {sample: sample for sample in table.text(column).dropna()}


def _features(name: str, table: Table, samples: set[str]) -> pd.Series:
    """The rows' names: gene symbols if there are any, and else the first column of no sample."""
    others = table.named(ANNOTATIONS) + [name for name in table.columns if name not in samples]
    if not others:
        raise InputError(f"{name} needs a column that names its rows.")
    first, genes = table.text(others[0]), genes_of(table)
    names = first if genes is None else genes.where(genes.notna(), first).rename(first.name)
    # TCGA writes TP53|7157, and ?|10357 for a gene without a symbol.
    return names.str.replace(r"^(\w[^|]*)\|\d+$", r"\1", regex=True)


def _numbers(
    table: Table,
    columns: list[str],
    sure: set[str],
    mark: str | None,
    name: str,
    notices: list[Notice],
) -> pd.DataFrame:
    """The `sure` columns are numbers whatever text is among them."""
    read = {
        column: read_column(
            column, table.columns[column], mark, "number" if column in sure else None
        )
        for column in columns
        if not column.startswith(UNNAMED)
    }
    numbers = {column: typed.values for column, typed in read.items() if typed.kind != "category"}
    if text := [column for column in read if column not in numbers]:
        said = "Some columns of the matrix are not numbers, and are not used."
        notices.append(note("text_in_matrix", said, private=f"In {name}: {listing(text)}."))
    notices += unread_cells("the matrix", (n for column in read.values() for n in column.notices))
    return pd.DataFrame(numbers, index=np.arange(len(table)))


def _one_each(name: str, layout: _Layout, patients: pd.Index, notices: list[Notice]) -> pd.Series:
    """By patient, the sample that stands for them."""
    owners = match_samples(layout.names.values(), layout.owners)
    matched = [sample for sample, barcode in layout.names.items() if barcode in owners]
    normal = [s for s in matched if NORMAL.fullmatch(layout.names[s]) and s not in layout.owners]
    ranked = sorted({*matched} - {*normal}, key=lambda sample: sample_order(layout.names[sample]))
    chosen = pd.Series(ranked, [owners[layout.names[sample]] for sample in ranked], dtype=object)
    if spare := [*normal, *chosen[chosen.index.duplicated()]]:
        said = (
            f"Not used from the matrix: {counted(len(spare), 'sample')} of normal tissue or "
            "beyond a patient's first."
        )
        notices.append(note("spare_samples", said, private=f"In {name}: {listing(spare, 3)}."))
    chosen = chosen[~chosen.index.duplicated()].reindex(patients)
    if absent := list(patients[chosen.isna()]):
        count = counted(len(absent), "patient")
        said = f"{count} with no sample in the matrix have missing values."
        notices.append(note("no_sample", said, private=f"Not in {name}: {listing(absent)}."))
    return chosen.fillna("")


def _by_feature(values: pd.DataFrame, notices: list[Notice]) -> pd.DataFrame:
    """Under current gene symbols, with the mean of rows that share a name."""
    if dated := list(filter(GENE_AS_DATE.fullmatch, values.columns)):
        notices.append(genes_as_dates(dated))
    values.columns = [current_symbol(gene) if gene.isupper() else gene for gene in values.columns]
    if repeated := list(values.columns[values.columns.duplicated()].unique()):
        said = f"Values that share a name in the matrix were averaged: {listing(repeated, 3)}."
        notices.append(note("averaged", said, columns=repeated))
        return values.T.groupby(level=0, sort=False).mean().T
    return values
