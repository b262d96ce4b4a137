"""Excel workbooks, new and old."""

import datetime
import io
import zipfile
from itertools import islice

import pandas as pd

from ctcore.errors import InputError
from ctcore.intake.formats.archive import ZIP
from ctcore.intake.formats.file import File, damage_reported
from ctcore.intake.formats.rows import HEAD_ROWS, Row, from_rows
from ctcore.intake.formats.sheets import as_sheet, choose_sheet
from ctcore.intake.limits import check_limit, check_shape
from ctcore.intake.table import Keep, Table

START = ZIP + rb"|\xd0\xcf\x11\xe0"


def read(file: File, sheet: str | None, keep: Keep) -> Table:
    name, content = file.name, file.read()
    with damage_reported(name):
        if content.startswith(ZIP):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_limit(name, sum(part.file_size for part in parts), "bytes")
            if not any(part.filename.endswith("workbook.xml") for part in parts):
                raise InputError(f"{name} is not an .xlsx workbook. Save it as .xlsx or CSV.")
        with pd.ExcelFile(io.BytesIO(content)) as book:
            sheets = [str(title) for title in book.sheet_names]
            chosen = choose_sheet(name, sheets, lambda title: _head(book, title), sheet, keep)
            rows = _sheet_rows(book, chosen)
    return as_sheet(from_rows(name, rows, keep), name, chosen, sheets, sheet)


def _head(book: pd.ExcelFile, sheet: str) -> list[list[str]]:
    return [row for _, row in _sheet_rows(book, sheet, HEAD_ROWS)]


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
