"""Each row's time and event, or the reason why it has none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctcore.cohort.cells import read_column
from ctcore.cohort.cohort import DAYS_IN, TimeUnit
from ctcore.cohort.dates import are_dates, to_days
from ctcore.cohort.endpoints import Endpoint, choose_endpoint
from ctcore.cohort.options import ReadOptions
from ctcore.cohort.status import read_status
from ctcore.cohort.table import Table
from ctcore.cohort.vocabulary import endpoint_label, unit_in
from ctcore.errors import InputError

LIFETIME_DAYS = 120 * 365


@dataclass(frozen=True)
class Outcome:
    """`rows` has the columns time, event, status (the text read) and problem (None if usable)."""

    endpoint: Endpoint
    label: str
    unit: TimeUnit | None
    rows: pd.DataFrame
    notes: tuple[str, ...]


def read_outcome(table: Table, options: ReadOptions, mark: str | None) -> Outcome:
    endpoint, notes = choose_endpoint(table, options)
    columns, unit = _times(table, endpoint, options, mark)
    times, split = pd.concat(columns, axis=1), endpoint.n_event_times
    at_event, last_seen = times.iloc[:, :split].min(axis=1), times.iloc[:, split:].max(axis=1)
    marks = " or ".join(endpoint.time[:split])
    if endpoint.event:
        status = table.text(endpoint.event)
        meaning, status_notes = read_status(status, endpoint.key, options.event_value)
        event = status.map(meaning).astype(float)
        notes += status_notes
    else:
        written = [table.text(name).str.contains(r"\d").eq(True) for name in endpoint.time[:split]]
        event = pd.concat(written, axis=1).any(axis=1).astype(float)
        status = event.map({1: f"{marks} given", 0: f"{marks} empty"})
        notes.append(f"There is no status column, so a patient with {marks} had the event.")

    problems = {f"No status in {endpoint.event}": event.isna()}
    if 0 < split < len(columns):
        time = at_event.where(event == 1, last_seen)
        problems[f"Censored, yet has a value in {marks}"] = (event == 0) & at_event.notna()
    else:
        time = at_event if split else last_seen
    sources = " or ".join(name for name in endpoint.columns if name != endpoint.event)
    problems[f"No readable {'date' if endpoint.start else 'time'} in {sources}"] = time.isna()
    problems["Negative time"] = time < 0
    problem = np.select(list(problems.values()), list(problems), "")

    if unit and time.max() * DAYS_IN[unit] > LIFETIME_DAYS:
        notes.append(
            f"The longest time is {time.max():g} {unit}, more than a lifetime. Check the unit, "
            "and whether that value stands for missing."
        )
    rows = pd.DataFrame({"time": time, "event": event, "status": status, "problem": problem})
    return Outcome(endpoint, endpoint_label(endpoint.key), unit, rows, tuple(notes))


def _times(
    table: Table, endpoint: Endpoint, options: ReadOptions, mark: str | None
) -> tuple[list[pd.Series], TimeUnit | None]:
    def numbers(name: str) -> pd.Series:
        return pd.Series(read_column(name, table.columns[name], mark, "number").values)

    first = endpoint.time[0]
    if endpoint.start is None:
        if are_dates(table.text(first)):
            raise InputError(f"{first} holds dates, not times. Give --start and --end instead.")
        return list(map(numbers, endpoint.time)), options.time_unit or _stated_unit(table, first)

    names = (endpoint.start, *endpoint.time)
    start, *ends = to_days([table.text(name) for name in names], options.date_order)
    if 2 * start.count() >= table.text(endpoint.start).count():
        unit = options.time_unit or "days"
        return [(end - start) / DAYS_IN[unit] for end in ends], unit
    # Not dates, but two readings of one clock, such as ages or study days.
    times = [numbers(name) - numbers(endpoint.start) for name in endpoint.time]
    return times, options.time_unit or unit_in(first)


def _stated_unit(table: Table, column: str) -> TimeUnit | None:
    """From the column's name, its cells ("12 months"), or the columns that describe it."""
    texts = [column, table.labels.get(column, "")]
    for name in (column, *table.named("avalu|param|time units?")):
        texts.append(" ".join(table.text(name).dropna().unique()[:100]))
    return next(filter(None, map(unit_in, texts)), None)
