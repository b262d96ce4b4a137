"""The Genomic Data Commons' clinical download."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ctcore.intake.formats.archive import Files, matching
from ctcore.intake.formats.tables import read_table
from ctcore.intake.options import ReadOptions
from ctcore.intake.sources.source import SourceFiles
from ctcore.intake.suggest.names import AFTER_BASELINE
from ctcore.intake.table import Hints, Table
from ctcore.lexicon.names import words


def load(files: Files, options: ReadOptions) -> SourceFiles | None:
    """clinical.tsv, with exposures and the latest follow-up from the files beside it."""
    clinical, others = matching(files, "clinical"), matching(files, "exposure|follow_up")
    if not (clinical and others):
        return None
    table = read_table(files[clinical[0]], sheet=options.sheet)
    key = next(iter(table.named("case id")), "")
    for path in others:
        other = read_table(files[path])
        if key not in other.columns or not len(other):
            continue
        if path.name.startswith("exposure"):
            table = _joined(table, other, key)
        elif visits := other.named("days to follow up"):
            days = pd.to_numeric(other.text(visits[0]), errors="coerce")
            latest = pa.array(table.text(key).map(days.groupby(other.text(key)).max()))
            added = {"follow_ups.days_to_last_contact": latest.cast(pa.large_string())}
            table = replace(table, columns=table.columns | added)
    return SourceFiles(table)


def hints(table: Table) -> Hints:
    treatments = [
        name
        for name in (table.columns if table.named("treatment or therapy") else ())
        if name.startswith("treatments.") or words(name).startswith("treatment ")
    ]
    primary = tuple(table.named("diagnosis is primary disease"))
    return Hints(dict.fromkeys(treatments, AFTER_BASELINE), preferred=primary)


def _joined(left: Table, right: Table, key: str) -> Table:
    """Every row of `left` with the first row of `right` that has its key."""
    keys = right.text(key)
    first = pd.Series(keys.index, index=keys)[~keys.duplicated().to_numpy()]
    return left.beside(right.take(left.text(key).map(first).fillna(-1).to_numpy(dtype=np.int64)))
