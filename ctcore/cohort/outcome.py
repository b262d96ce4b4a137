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
    times, unit = _times(table, endpoint, options, mark)
    if endpoint.event:
        status = table.text(endpoint.event)
        meaning, status_notes = read_status(status, endpoint.key, options.event_value)
        event = status.map(meaning).astype(float)
        notes += status_notes
    else:
        event = table.text(endpoint.time[0]).notna().astype(float)
        status = event.map({1: f"{endpoint.time[0]} given", 0: f"{endpoint.time[0]} empty"})
        notes.append(
            f"There is no status column, so a patient with {endpoint.time[0]} had the event."
        )

    problems = [(event.isna(), f"No status in {endpoint.event}")]
    if len(times) == 1:
        time = times[0]
    else:
        time = times[0].where(event == 1, pd.concat(times[1:], axis=1).max(axis=1))
        contradicts = (event == 0) & times[0].notna()
        problems.append((contradicts, f"Censored, yet has a value in {endpoint.time[0]}"))
    source = " or ".join(endpoint.time) + (f", or in {endpoint.start}" * bool(endpoint.start))
    problems.append(
        (time.isna(), f"No readable {'date' if endpoint.start else 'time'} in {source}")
    )
    problems.append((time < 0, "Negative time"))
    problem = np.select([rows for rows, _ in problems], [text for _, text in problems], "")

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
