"""Bytes to a table: delimited text, Excel and Parquet, told apart by content and not by name."""

import csv
import datetime
import io
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import chardet
import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from ctcore.cohort.names import words
from ctcore.errors import InputError
from ctcore.intake.formats.archive import ZIP, damage_reported, inflated
from ctcore.intake.limits import check_limit, check_shape
from ctcore.intake.options import Question
from ctcore.intake.suggest.vocabulary import outcome_name
from ctcore.intake.table import (
    HEAD_ROWS,
    Keep,
    Row,
    Table,
    as_text,
    first_rows,
    from_columns,
    from_rows,
)

SEPARATORS = "\t;,|"
LONGEST_CELL = 20_000_000
# A table has too few words to choose among every code page, so only the usual ones compete.
ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251",
    "cp932", "gb18030",
)  # fmt: skip
PARQUET, OLD_EXCEL = b"PAR1", b"\xd0\xcf\x11\xe0"
OTHER_FORMATS = {
    (b"$FL2", b"$FL3"): "an SPSS file",
    (b"HEADER RECORD*", bytes(12) + b"\xc2\xea"): "a SAS file",
    (b"<stata_dta>",): "a Stata file",
    (b"RDX", b"X\n\0"): "an R data file",
    (b"%PDF",): "a PDF",
    (b"{", b"[{", b"[\n", b"[\r"): "JSON",
    (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html"): "XML or a web page",
    (b"version https://git-lfs",): "a Git LFS pointer in place of the data",
}


def read_table(name: str, content: bytes, *, sheet: str | None = None, keep: Keep = None) -> Table:
    """`keep` chooses columns by the words of their names, to save time on a large file."""
    content = inflated(name, content)
    for starts, kind in OTHER_FORMATS.items():
        if content.startswith(starts):
            raise InputError(f"{name} is {kind}. Export the table as CSV, TSV or Excel.")
    if content.startswith((ZIP, OLD_EXCEL)):
        return _workbook(name, content, sheet, keep)
    if sheet is not None:
        raise InputError(f"{name} is not an Excel workbook, so it has no sheet {sheet!r}.")
    if content.startswith(PARQUET):
        return _parquet(name, content)
    return _delimited(name, decode(name, content), keep)


def decode(name: str, content: bytes) -> str:
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
    if found["encoding"] is None:
        raise InputError(f"{name} is damaged or not text. Save it as UTF-8 CSV, or as Excel.")
    return content.decode(found["encoding"], errors="replace")


def _delimited(name: str, text: str, keep: Keep) -> Table:
    n_rows = text.count("\n") - 1
    check_limit(name, n_rows, "rows")
    lines = io.StringIO(text.rstrip("\x1a"), newline=None)
    # A MAF may list all its samples in one comment, far longer than the module's usual limit.
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    head = [line for line in first_rows(lines, lambda line: line[0] == "#") if line.strip()]
    head = head[-HEAD_ROWS:]
    separator = max(SEPARATORS, key=lambda candidate: _regularity(head, candidate))
    if 2 * _regularity(head, separator)[0] < _regularity(head, " ")[0]:
        separator = " "
    if keep is None:
        check_shape(name, n_rows, _regularity(head, separator)[1])
    # Programs that write tabs seldom quote, and then a lone quote is just a character.
    quoted = separator != "\t" or text.count('"') % 2 == 0
    lines.seek(0)
    rows = _rows(name, lines, separator, quoted=quoted)
    return replace(from_rows(name, rows, keep), separator=separator)


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many lines split into the commonest number of cells, and that number."""
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _rows(name: str, lines: io.StringIO, separator: str, *, quoted: bool) -> Iterator[Row]:
    quote = '"' if quoted else None
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    line, width = 1, 2
    try:
        for row in reader:
            width = max(width, len(row))
            if reader.line_num > line and any(_holds_rows(c, separator, width) for c in row):
                raise csv.Error
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Row {line} of {name} has a quote that is never closed, or a huge cell. Correct it."
        ) from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    return "\n" in cell and separator != " " and cell.count(separator) >= width - 1


def _parquet(name: str, content: bytes) -> Table:
    with damage_reported(name):
        file = pq.ParquetFile(io.BytesIO(content))
        about = file.metadata
        check_shape(name, about.num_rows, about.num_columns)
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        check_limit(name, size, "bytes when unpacked")
        data = file.read()
        columns = [as_text(column.combine_chunks()) for column in data.columns]
        return from_columns(data.column_names, columns, np.arange(data.num_rows) + 1)


def _workbook(name: str, content: bytes, sheet: str | None, keep: Keep) -> Table:
    with damage_reported(name):
        if content.startswith(ZIP):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_limit(name, sum(part.file_size for part in parts), "bytes")
            if not any(part.filename.endswith("workbook.xml") for part in parts):
                raise InputError(f"{name} is not an .xlsx workbook. Save it as .xlsx or CSV.")
        with pd.ExcelFile(io.BytesIO(content)) as book:
            sheets = [str(title) for title in book.sheet_names]
            chosen = _choose_sheet(name, book, sheets, sheet, keep)
            rows = _sheet_rows(book, chosen)
    table = replace(from_rows(name, rows, keep), sheet=chosen, sheets=tuple(sheets))
    if sheet is None and len(sheets) > 1:
        note = f"Read the sheet {chosen!r}, of the {len(sheets)} in {name}."
        return replace(table, notes=(note, *table.notes))
    return table


def _choose_sheet(
    name: str, book: pd.ExcelFile, sheets: list[str], wanted: str | None, keep: Keep
) -> str:
    """The sheet asked for, or the only one with a table, or the only one with an outcome.

    With `keep`, it is the first of those with the most columns to keep.
    """
    if wanted is not None:
        for title in sheets:
            if title.strip().casefold() == wanted.strip().casefold():
                return title
        raise Question(f"{name} has no sheet {wanted!r}. Which is meant?", "sheet", sheets)
    heads = {title: [row for _, row in _sheet_rows(book, title, HEAD_ROWS)] for title in sheets}
    if keep:
        return max(sheets, key=lambda title: _most_kept(heads[title], keep))
    tables = [title for title in sheets if len(heads[title]) > 1 and len(heads[title][0]) > 1]
    likely = [title for title in tables if any(map(_names_an_outcome, heads[title]))] or tables
    if len(likely) > 1:
        raise Question(f"Which sheet of {name} holds the patients?", "sheet", tables)
    return (likely or sheets)[0]


def _most_kept(rows: list[list[str]], keep: Callable[[str], bool]) -> int:
    return max((sum(keep(words(cell)) for cell in row) for row in rows), default=0)


def _names_an_outcome(row: list[str]) -> bool:
    return {"time", "status"} <= {name.role for name in map(outcome_name, row) if name}


def _sheet_rows(book: pd.ExcelFile, sheet: str, n_rows: int | None = None) -> list[Row]:
    """The rows that hold anything. One stray cell far away must not make a sheet huge."""
    if book.engine == "openpyxl":
        book.book[sheet].reset_dimensions()
        cells = book.book[sheet].iter_rows(values_only=True)
    else:
        cells = book.parse(sheet, header=None, dtype=object, na_filter=False).to_numpy()
    texts = enumerate((list(map(_cell_text, row)) for row in cells), start=1)
    rows, width = [], 0
    for line, row in islice(((line, row) for line, row in texts if any(row)), n_rows):
        while not row[-1]:
            row.pop()
        rows.append((line, row))
        width = max(width, len(row))
        check_shape(f"The sheet {sheet}", len(rows), width)
    return [(line, row + [""] * (width - len(row))) for line, row in rows]


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(sep=" ").removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)
