"""A table as text, whatever format it came in."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ctcore.cohort.cohort import Exclusion
from ctcore.intake.cells import tidy
from ctcore.intake.notes import note
from ctcore.lexicon.names import find_column, listing, words
from ctcore.notices import Notice

Keep = Callable[[str], bool] | None

UNNAMED = "Unnamed column"
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|mean|average|median)\b\W*", re.I)
GENE_AS_DATE = re.compile(
    r"\d{1,2}[-. ]+(mar|sept?|dec|oct|feb|nov|apr)([-. ]\d+)?|(mar|sep|dec|oct)-\d\d"
    r"|\d{4}-(03|09|10|12)-[01]\d",
    re.I,
)


@dataclass(frozen=True)
class Hints:
    """What a table's producer is known to mean by its columns.

    `set_aside` has the reason for each that is no feature, and `doubts` why a status of 0 and 1
    cannot be taken as usual. `categories` hold codes. A patient's row with a yes in `preferred`
    stands for them. With `visits`, rows are follow-ups, of which the last gives the outcome.
    """

    set_aside: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    categories: tuple[str, ...] = ()
    preferred: tuple[str, ...] = ()
    visits: bool = False

    def __or__(self, other: "Hints") -> "Hints":
        return Hints(
            self.set_aside | other.set_aside,
            self.doubts | other.doubts,
            self.categories + other.categories,
            self.preferred + other.preferred,
            self.visits or other.visits,
        )


@dataclass(frozen=True)
class Table:
    """Columns of trimmed text, null where missing. `lines` numbers the rows as the file does.

    `remarks` has the titles, comments and footnotes, and `skipped` lists the rows below the header
    that are not data. `codes` has, by column, the codes whose labels stand in their place.
    """

    columns: dict[str, pa.Array]
    lines: NDArray[np.int64]
    labels: dict[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    skipped: tuple[Exclusion, ...] = ()
    notices: tuple[Notice, ...] = ()
    separator: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    hints: Hints = field(default_factory=Hints)

    def __len__(self) -> int:
        return len(self.lines)

    def text(self, name: str) -> pd.Series:
        return pd.Series(self.columns[name].to_numpy(zero_copy_only=False), name=name, dtype=object)

    def shared_text(self, name: str) -> pd.Series:
        """As `text`, with each different value in memory once."""
        return self.columns[name].to_pandas(deduplicate_objects=True).rename(name)

    def first(self) -> pd.Series:
        return self.text(next(iter(self.columns)))

    def beside(self, other: "Table") -> "Table":
        """With the columns that only `other` has. The two have the same rows."""
        added = {name: cells for name, cells in other.columns.items() if name not in self.columns}
        return replace(
            self,
            columns=self.columns | added,
            labels=other.labels | self.labels,
            notices=(*self.notices, *other.notices),
            skipped=(*self.skipped, *other.skipped),
        )

    def take(self, rows: NDArray[np.int64]) -> "Table":
        """The rows at these positions. Position -1 gives an empty row."""
        positions = pa.array(rows, mask=rows < 0)
        columns = {name: cells.take(positions) for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])

    def keeping(self, rows: NDArray[np.bool_], reason: str) -> "Table":
        """Only these rows, with the others listed as skipped."""
        if rows.all():
            return self
        others = (Exclusion(f"Row {line}", reason) for line in self.lines[~rows])
        return replace(self.take(np.flatnonzero(rows)), skipped=(*self.skipped, *others))

    def find(self, name: str) -> str:
        """The column that a user means by this name or display name."""
        return find_column(name, self.columns, self.labels)

    def named(self, pattern: str) -> list[str]:
        """The columns whose words match."""
        matches = re.compile(pattern).fullmatch
        return [name for name in self.columns if matches(words(name))]


def from_columns(
    names: Sequence[str], columns: Sequence[pa.Array], lines: NDArray[np.int64]
) -> Table:
    """Give every column a name of its own."""
    named: dict[str, pa.Array] = {}
    repeated = []
    for position, (given, cells) in enumerate(zip(names, columns, strict=True), start=1):
        name = clean_name(given)
        if not name and cells.null_count == len(cells):
            continue
        name = name or f"{UNNAMED} {position}"
        if name in named and not cells.equals(named[name]):
            repeated.append(name)
            name = f"{name} (column {position})"
        named[name] = cells
    notices = []
    if repeated:
        said = (
            f"Different columns share the name {listing(dict.fromkeys(repeated))}. "
            "The later ones have their position added to it."
        )
        notices.append(note("repeated_names", said))
    if dated := list(filter(GENE_AS_DATE.fullmatch, named)):
        notices.append(genes_as_dates(dated))
    return Table(named, lines, notices=tuple(notices))


def genes_as_dates(names: Sequence[str]) -> Notice:
    said = (
        f"A spreadsheet seems to have turned genes into dates: {listing(names)}. They are kept as "
        "they stand: restore the symbols in the file."
    )
    return Notice("genes_as_dates", said, columns=names)


def clean_name(name: str) -> str:
    name = unicodedata.normalize("NFC", re.sub("[\ufeff\u200b]", "", name))
    return " ".join(re.sub(r"^(Unnamed: \d+|__index_level_\d+__|\.\.\.\d+)$", "", name).split())


def as_text(cells: pa.Array) -> pa.Array:
    """A typed column, as a file of text would hold it."""
    if pa.types.is_duration(cells.type):
        cells = pa.array(cells.to_pandas() / pd.Timedelta(days=1))
    if pa.types.is_nested(cells.type):
        return pa.nulls(len(cells), pa.large_string())
    # A long id that is stored as a float would be written as 1.2345678901e+10.
    if pa.types.is_float64(cells.type):
        with suppress(pa.ArrowInvalid):
            cells = cells.cast(pa.int64())
    return tidy(pc.cast(cells, pa.large_string()))
