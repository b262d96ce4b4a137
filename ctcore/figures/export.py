"""Tables as files that are safe to open in a spreadsheet."""

import re
from collections.abc import Iterable

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ctcore.notices import Notice, cautions

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_LONGEST_NAME = 80
NOTICES = "notices"


def csv_bytes(frame: pd.DataFrame, notices: Iterable[str] = ()) -> bytes:
    """CSV without the index. Text that a spreadsheet would run gets a leading apostrophe.

    The byte-order mark makes Excel read accents and dashes rightly. Any `notices` stand in the
    first cell of a last column, where they do not disturb a program that reads the others.
    """
    if words := " ".join(dict.fromkeys(notices)):
        frame = pd.concat([frame.reset_index(drop=True), pd.Series([words], name=NOTICES)], axis=1)
    safe = frame.apply(lambda column: column if is_numeric_dtype(column) else column.map(_inert))
    safe.columns = pd.Index([_inert(name) for name in frame.columns])
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def with_cautions(patients: pd.DataFrame, notices: Iterable[Notice]) -> pd.DataFrame:
    """The table with a last column, if needed, of the cautions that concern each row's patient."""
    said: list[list[str]] = [[] for _ in range(len(patients))]
    for notice in sorted(cautions(notices), key=lambda notice: not notice.rows):
        for row in notice.rows or range(len(patients)):
            said[row].append(notice.by_row.get(row, notice.on_screen))
    return patients.assign(**{NOTICES: [*map(" ".join, said)]}) if any(said) else patients


def _inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def file_name(text: str, suffix: str = "") -> str:
    """A name that every file system accepts, such as `lung-cohort.csv`."""
    stem = re.sub(r"\W+", "-", text.lower())[:_LONGEST_NAME].strip("-")
    return (stem or "download") + suffix
