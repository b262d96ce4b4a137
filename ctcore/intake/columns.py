"""A table's text as typed columns, under the names that a model or a user expects."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ctcore.cohort.cohort import Feature, Kind
from ctcore.cohort.select import parse
from ctcore.errors import InputError
from ctcore.intake.cells import MANY_VALUES, Column, decimal_mark, read_column
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.table import Table
from ctcore.lexicon.genes import current_symbol
from ctcore.lexicon.meaning import Meaning
from ctcore.lexicon.names import YES_NO, find_column, words
from ctcore.notices import Notice

SAMPLED_CELLS = 200_000
TICKS = {"1", "1.0", "x", "✓", "✔", "√", *(text for text, answer in YES_NO.items() if answer)}


@dataclass(frozen=True)
class Typed:
    """The table's rows as values. `notices` say what was unusual in a column.

    `derived` has the two columns that gave each ratio which the file lacks.
    """

    values: pd.DataFrame
    kinds: dict[str, Kind]
    notices: tuple[Notice, ...]
    meanings: dict[str, Meaning] = field(default_factory=dict)
    derived: dict[str, tuple[str, str]] = field(default_factory=dict)


def resolve(names: Iterable[str], columns: Iterable[str], labels: Mapping[str, str]) -> list[str]:
    """The columns that a user listed: singly or with commas, and genes by old symbols too."""
    known = dict.fromkeys(columns)
    whole = {text.casefold() for text in (*known, *labels.values())}
    parts = [p for name in names for p in ([name] if name.casefold() in whole else name.split(","))]
    found = []
    for part in filter(None, map(str.strip, parts)):
        renamed = part.casefold() not in whole and current_symbol(part) in known
        found.append(current_symbol(part) if renamed else find_column(part, known, labels))
    return list(dict.fromkeys(found))


def present(table: Table, name: str | None) -> str | None:
    """The column that an option names, if the table has it."""
    try:
        return table.find(name) if name else None
    except InputError:
        return None


def with_missing(table: Table, codes: Sequence[str]) -> Table:
    """Blank the cells named as COLUMN=VALUE."""
    columns = dict(table.columns)
    for code in (parse(text, list(columns), table.labels) for text in codes):
        cells = columns[code.column]
        pattern = f"^{re.escape(code.value)}([.,]0*)?$"
        found = pc.match_substring_regex(cells, pattern, ignore_case=True)
        columns[code.column] = pc.if_else(found, None, cells)
    return replace(table, columns=columns)


def file_decimal_mark(table: Table, stated: str | None) -> str | None:
    """None if the file gives no hint and, having semicolons, may well be continental."""
    if stated:
        return "." if stated == "point" else ","
    depth = SAMPLED_CELLS // len(table.columns) + 1
    sample = pa.concat_arrays([cells[:depth] for cells in table.columns.values()])
    if mark := decimal_mark(sample):
        return mark
    commas = pc.any(pc.match_substring_regex(sample, r"^[-+]?\d{1,3},\d{3}$")).as_py()
    return None if table.separator == ";" or commas else "."


def model_names(table: Table, features: Sequence[Feature]) -> dict[str, str]:
    """For a model's features, the column that holds each under this or another spelling."""
    spellings = {
        words(label): name for name, label in table.labels.items() if name in table.columns
    }
    spellings |= {words(name): name for name in table.columns}
    symbols = {current_symbol(name): name for name in table.columns if name.isupper()}
    exact = {feature.name for feature in features} & table.columns.keys()
    found = {name: name for name in exact}
    for feature in (feature for feature in features if feature.name not in exact):
        column = symbols.get(feature.name) if feature.gene else None
        column = column or spellings.get(words(feature.name)) or spellings.get(words(feature.label))
        if column and column not in found:
            found[column] = feature.name
    return found


def _tick_boxes(table: Table) -> list[str]:
    """Neighbouring columns that hold only a yes or a blank, and not for the same patients."""

    def is_box(name: str) -> bool:
        cells = table.columns[name]
        marks = cells.drop_null().unique()[:4].to_pylist() if cells.null_count else ()
        return bool(marks) and all(mark.casefold() in TICKS for mark in marks)

    filled = (name for name, cells in table.columns.items() if cells.null_count < len(cells))
    rows = (list(row) for boxes, row in groupby(filled, is_box) if boxes)
    return [
        name
        for row in (rows if len(table) >= MANY_VALUES else ())
        if any(table.columns[a].is_null() != table.columns[b].is_null() for a, b in pairwise(row))
        for name in row
    ]


def read_columns(
    table: Table, options: ReadOptions, mark: str | None, expected: Mapping[str, Kind]
) -> Typed:
    wanted = dict(expected)
    wanted |= dict.fromkeys(resolve(options.numbers, table.columns, table.labels), "number")
    wanted |= dict.fromkeys(resolve(options.categories, table.columns, table.labels), "category")
    columns = {
        name: read_column(name, cells, mark, wanted.get(name))
        for name, cells in table.columns.items()
    }
    for name in (name for name in _tick_boxes(table) if wanted.get(name, "flag") == "flag"):
        ticked = table.columns[name].is_valid().to_numpy(zero_copy_only=False)
        said = f"{name} is in a row of tick boxes, so a blank was read as no."
        columns[name] = Column("flag", ticked * 1.0, (note("ticks", said, columns=[name]),))
    for name in table.hints.categories:
        column = columns[name]
        if name not in wanted and column.kind == "number" and not (column.values % 1 > 0).any():
            columns[name] = read_column(name, table.columns[name], mark, "category")
    # Among numbered centres, one that has a name is a stratum too.
    if (name := present(table, options.strata) or "") and columns[name].notices:
        columns[name] = read_column(name, table.columns[name], mark, "category")
    return Typed(
        pd.DataFrame({name: column.values for name, column in columns.items()}),
        {name: column.kind for name, column in columns.items()},
        tuple(notice for column in columns.values() for notice in column.notices),
    )
