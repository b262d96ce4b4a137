"""Bytes to a table. Formats are told apart by their content, and not by a file's name."""

import re

from ctcore.errors import InputError
from ctcore.intake.formats import excel, parquet, r, readstat, text
from ctcore.intake.formats.file import File
from ctcore.intake.table import Keep, Table

# Each has START, a pattern for its first bytes, and `read(file, sheet, keep)`. Text takes the rest.
FORMATS = (excel, parquet, readstat, r, text)
REFUSED = {
    rb"%PDF": "a PDF",
    rb"\{|\[[{\r\n]": "JSON",
    rb"<\?xml|<!DOCTYPE|<!doctype|<html": "XML or a web page",
    rb"version https://git-lfs": "a Git LFS pointer in place of the data",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file, which only SAS can open",
}


def read_table(file: File, *, sheet: str | None = None, keep: Keep = None) -> Table:
    """`keep` chooses columns by the words of their names, to save memory on a large file."""
    file = file.unpacked()
    start = file.start(100)
    for pattern, kind in REFUSED.items():
        if re.match(pattern, start):
            raise InputError(f"{file.name} is {kind}. Export the table as CSV, TSV or Excel.")
    module = next(module for module in FORMATS if re.match(module.START, start, re.DOTALL))
    table = module.read(file, sheet, keep)
    if sheet is not None and table.sheet is None:
        raise InputError(f"{file.name} is not a workbook, so it has no sheet {sheet!r}.")
    return table
