"""Rows of cells become named columns, once the header has been found among them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import pyarrow as pa

from ctcore.cohort.cohort import Exclusion
from ctcore.errors import InputError
from ctcore.intake.cells import tidy
from ctcore.intake.limits import check_shape
from ctcore.intake.table import TOTAL, Keep, Table, clean_name, from_columns
from ctcore.lexicon.names import counted, listing, words
from ctcore.notices import Notice

Row = tuple[int, list[str]]
Item = TypeVar("Item")

HEAD_ROWS = 60
MAX_COMMENTS = 10_000
BATCH_CELLS = 500_000
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def from_rows(name: str, rows: Iterable[Row], keep: Keep = None) -> Table:
    """Find the header among numbered rows, and collect the columns that `keep` accepts."""
    filled = ((line, row) for line, row in rows if any(map(str.strip, row)))
    head = first_rows(filled, lambda row: _is_comment(row[1]))
    if head and _runs_sideways(head):
        return from_rows(name, _transposed(name, [row for _, row in chain(head, filled)]), keep)
    top = header_position([row for _, row in head])
    if top is None and len(head) > 1:
        raise InputError(
            f"{name} holds no table: it has only one column. Separate its columns by commas, "
            "semicolons or tabs. If it only lists patients, add any second column."
        )
    if top is None:
        raise InputError(f"{name} holds no table. It needs a row of column names, then the data.")
    header, body = head[top][1], head[top + 1 :]
    # TCGA's Biotab files have a second row of names and a row of dictionary codes.
    codes = [i for i, (_, row) in enumerate(body[:2]) if row[0].startswith("CDE_ID")]
    body = body[codes[0] + 1 :] if codes else body
    if body and len(whole := _rejoined(header)) == len(body[0][1]) < len(header):
        header = whole
    # R writes no name above its row names.
    if body and {len(row) for _, row in body} == {len(header) + 1} and any(r[-1] for _, r in body):
        header = ["", *header]
    names = [header[0].lstrip("#") or header[0], *header[1:]]
    wanted = [i for i, column in enumerate(names) if keep is None or keep(words(column))]

    preamble = [row for _, row in head[:top]]
    labels = _display_names(preamble, names)
    collector = _Body(name, header)
    if _is_subheader([row for _, row in body]):
        line, second = body.pop(0)
        collector.skipped.append(Exclusion(f"Row {line}", "A second row of names or units"))
        pairs = zip(map(clean_name, names), map(clean_name, second), strict=False)
        labels = {first: f"{first} ({more.strip('()')})" for first, more in pairs if more}
    cells = collector.cells(chain(body, filled), wanted)
    starts = np.arange(len(collector.lines)) * len(wanted)
    table = from_columns(
        [names[i] for i in wanted],
        [cells.take(starts + offset) for offset in range(len(wanted))],
        np.array(collector.lines, dtype=np.int64),
    )
    return replace(
        table,
        labels=labels,
        remarks=tuple(map(" ".join, (*preamble, *collector.footnotes))),
        skipped=tuple(collector.skipped),
        notices=(*table.notices, *collector.notices()),
    )


def first_rows(rows: Iterator[Item], is_comment: Callable[[Item], bool]) -> list[Item]:
    """Enough rows to find the header in, however many comments come first."""
    head = []
    for row in islice(rows, MAX_COMMENTS):
        head.append(row)
        if not is_comment(row):
            break
    return [*head, *islice(rows, HEAD_ROWS)]


def header_position(rows: Sequence[list[str]]) -> int | None:
    """The first row with about as many different cells as any: titles and group names have few."""
    variety = [len({cell.strip() for cell in row[1:]} - {""}) + 1 for row in rows]
    plain = [i for i, row in enumerate(rows) if not _is_comment(row)]
    most = max((variety[i] for i in plain), default=0)
    if most < 2:
        return None
    top = next(i for i in plain if variety[i] >= most - most // 4)
    # Names are text. Above a row of data, a fairly full row or a comment is the header after all.
    while top and _has_numbers(rows[top]) and 2 * variety[top - 1] > variety[top]:
        top -= 1
    return top


class _Body:
    """Collects the rows of data, and remembers the others."""

    def __init__(self, name: str, header: list[str]) -> None:
        self.name, self.header = name, header
        self.lines: list[int] = []
        self.short: list[int] = []
        self.footnotes: list[list[str]] = []
        self.skipped: list[Exclusion] = []

    def cells(self, rows: Iterable[Row], wanted: list[int]) -> pa.Array:
        """The wanted cells, row after row."""
        data = self._data(rows)
        if len(wanted) < len(self.header):
            data = ([row[i] for i in wanted] for row in data)
        batches = [pa.array([], pa.large_string())]
        while batch := list(islice(data, BATCH_CELLS // len(self.header) + 1)):
            check_shape(self.name, len(self.lines), len(wanted))
            batches.append(tidy(pa.array(list(chain.from_iterable(batch)), pa.large_string())))
        return pa.concat_arrays(batches)

    def notices(self) -> list[Notice]:
        if not self.short:
            return []
        said = (
            f"A file has {counted(len(self.short), 'row')} with fewer cells than the header. Their "
            "last columns were read as missing: check that no cell was dropped and that the file "
            "is whole."
        )
        return [Notice("short_rows", said, private=f"In {self.name}: row {listing(self.short)}.")]

    def _data(self, rows: Iterable[Row]) -> Iterator[list[str]]:
        width = len(self.header)
        needed = max(i for i, cell in enumerate(self.header) if cell.strip()) + 1
        for line, row in rows:
            if reason := self._not_data(row):
                self.skipped.append(Exclusion(f"Row {line}", reason))
                self.footnotes.append(row)
                continue
            if len(row) != width:
                if any(map(str.strip, row[width:])):
                    raise InputError(
                        f"Row {line} of {self.name} has {len(row)} cells, but the header has "
                        f"{width}. Put quotes round any cell that holds the separator, or name "
                        "the extra column."
                    )
                if len(row) < needed:
                    self.short.append(line)
                row = (row + [""] * width)[:width]
            self.lines.append(line)
            yield row

    def _not_data(self, row: list[str]) -> str | None:
        if row == self.header:
            return "Repeats the header"
        first = row[0].strip()
        if TOTAL.fullmatch(first) and "" in row:
            return "A summary row"
        # Unless it is quoted, a sentence falls into a few cells at its commas.
        alone = len(row) == 1 or (" " in first and not any(row[1:]))
        pieces = " " in first and 2 * len(row) <= len(self.header) and not _has_numbers(row)
        if len(self.header) > 2 and (alone or pieces):
            return "A note, not a row of data"
        return None


def _rejoined(header: list[str]) -> list[str]:
    """Unless it is quoted, `status (0=alive, 1=dead)` falls into two names at its comma."""
    names: list[str] = []
    for name in header:
        if names and re.search(r"[(\[][^)\]]*$", names[-1]):
            names[-1] += f", {name}"
        else:
            names.append(name)
    return names


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("#")


def _has_numbers(row: list[str]) -> bool:
    return any(NUMBER.fullmatch(cell.strip()) for cell in row)


def _is_subheader(body: Sequence[list[str]]) -> bool:
    """Whether the first row has no number, but words in several columns of nothing but numbers."""
    if len(body) < 4 or _has_numbers(body[0]):
        return False
    worded = tidy(pa.array(body[0], pa.large_string())).to_pylist()
    columns = zip(worded, *body[1:11], strict=False)
    above_numbers = [
        word
        for word, *cells in columns
        if word and re.search(r"[^\W\d]", word) and all(NUMBER.fullmatch(c.strip()) for c in cells)
    ]
    return len(above_numbers) > 1


def _display_names(preamble: Sequence[list[str]], names: list[str]) -> dict[str, str]:
    """cBioPortal puts display names in the first of four or more comment rows."""
    rows = [row for row in preamble if _is_comment(row) and len(row) == len(names)]
    if len(rows) < 4:
        return {}
    pairs = zip(names, rows[0], strict=True)
    return {
        clean_name(name): clean_name(label.lstrip("#"))
        for name, label in pairs
        if label.strip("# ")
    }


def _runs_sideways(head: Sequence[Row]) -> bool:
    """The exports of TCGA by Broad's Firehose and by LinkedOmics have a column a patient."""
    corner = head[0][1][0].strip().casefold()
    return corner in ("hybridization ref", "attrib_name") or corner.startswith("admin.")


def _transposed(name: str, rows: list[list[str]]) -> Iterator[Row]:
    width = len(rows[0])
    check_shape(name, width, len(rows))
    padded = [(row + [""] * width)[:width] for row in rows]
    padded[0][0] = "patient_id" if not padded[0][0].startswith("admin.") else padded[0][0]
    return enumerate(map(list, zip(*padded, strict=True)), start=1)
