"""GEO's series matrix: lines that describe the samples, then a table of probes by samples."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile

import numpy as np
import pyarrow as pa

from ctcore.errors import InputError
from ctcore.intake.cells import tidy
from ctcore.intake.formats.archive import Files
from ctcore.intake.formats.file import File
from ctcore.intake.formats.rows import Row, from_rows
from ctcore.intake.formats.text import open_rows
from ctcore.intake.options import ReadOptions
from ctcore.intake.sources.source import SourceFiles
from ctcore.intake.table import Table, from_columns

Fields = list[list[str]]

START = re.compile(rb"\W{0,8}!(series|sample)_", re.I)
ACCESSION, TITLE = "!Sample_geo_accession", "!Sample_title"


def is_series(file: File) -> bool:
    return START.match(file.unpacked().start(40).replace(b"\0", b"")) is not None


def load(files: Files, options: ReadOptions) -> SourceFiles | None:
    """The samples' characteristics are the clinical table, and the probes are features."""
    file = next(iter(files.values())) if len(files) == 1 else None
    if file is None or not is_series(file):
        return None
    with open_rows(file.unpacked(), "\t") as rows:
        fields = _fields(rows)
        values = None if options.matrix else _values(file.name, rows, fields)
    return SourceFiles(
        _characteristics(file.name, fields),
        " ".join(_field(fields, "!Series_geo_accession")).strip(),
        matrices={file.name: values} if values is not None and len(values) else {},
    )


def read_values(file: File) -> Table:
    with open_rows(file.unpacked(), "\t") as rows:
        table = _values(file.name, rows, _fields(rows))
    if table is None or not len(table):
        raise InputError(
            f"{file.name} describes the samples but holds no values, as is usual for sequencing. "
            "Use the series' supplementary file of counts as the matrix.",
            options=["matrix"],
        )
    return table


def _fields(rows: Iterator[Row]) -> Fields:
    filled = ([cell.strip() for cell in row] for _, row in rows if row)
    return list(takewhile(lambda row: row[0] != "!series_matrix_table_begin", filled))


def _field(fields: Fields, name: str) -> list[str]:
    return next((row[1:] for row in fields if row[0] == name), [])


def _values(name: str, rows: Iterator[Row], fields: Fields) -> Table | None:
    """The samples' titles are their display names."""
    body = (row for row in rows if any(row[1]) and not row[1][0].startswith("!"))
    if (header := next(body, None)) is None:
        return None
    titles = dict(zip(_field(fields, ACCESSION), _field(fields, TITLE), strict=False))
    return replace(from_rows(name, chain([header], body)), labels=titles)


def _characteristics(name: str, fields: Fields) -> Table:
    """Each cell is `name: value`. Where a sample lacks one, its later ones move up a line."""
    samples = list(filter(None, _field(fields, ACCESSION)))
    if not samples:
        raise InputError(f"{name} has no line {ACCESSION}. Download the series matrix again.")
    columns = {"sample_id": dict(enumerate(samples))}
    columns["sample title"] = dict(enumerate(_field(fields, TITLE)))
    for row in (row for row in fields if row[0].startswith("!Sample_characteristics")):
        for position, cell in enumerate(row[1:]):
            key, colon, value = cell.partition(": " if ": " in cell else ":")
            if colon:
                columns.setdefault(key.strip(), {}).setdefault(position, value)
    cells = ([column.get(i) for i in range(len(samples))] for column in columns.values())
    arrays = [tidy(pa.array(column, pa.large_string())) for column in cells]
    return from_columns(list(columns), arrays, np.arange(len(samples)) + 1)
