"""Each row's time and event, or the reason why it has none."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ctcore.cohort.cohort import DAYS_IN, TimeUnit
from ctcore.cohort.names import counted, words
from ctcore.errors import InputError
from ctcore.intake.cells import read_column
from ctcore.intake.dates import are_dates, to_days
from ctcore.intake.options import CHOICES, Question, ReadOptions
from ctcore.intake.status import read_status
from ctcore.intake.suggest.checks import MISSING_CODES
from ctcore.intake.suggest.endpoints import Endpoint, choose_endpoint
from ctcore.intake.suggest.vocabulary import endpoint_label, unit_in
from ctcore.intake.table import Table

LIFETIME_DAYS = 120 * 365
VISIT = r"redcap event name|(redcap )?repeat instance"
UNIT_WORD = r"[A-Za-z]+\.?$"


@dataclass(frozen=True)
class Outcome:
    """`rows` has the columns time, event, status (the text read) and problem ("" if usable)."""

    endpoint: Endpoint
    label: str
    unit: TimeUnit | None
    rows: pd.DataFrame
    notes: tuple[str, ...]


def read_outcome(table: Table, ids: pd.Series, options: ReadOptions, mark: str | None) -> Outcome:
    endpoint, notes = choose_endpoint(table, options)
    if endpoint.start and not ids.is_unique:
        table = _spread(table, endpoint.start, ids)
    columns, unit = _times(table, endpoint, options, mark, notes)
    times, split = pd.concat(columns, axis=1), endpoint.n_event_times
    at_event, last_seen = times.iloc[:, :split].min(axis=1), times.iloc[:, split:].max(axis=1)
    marks = " or ".join(endpoint.time[:split])
    if endpoint.event:
        status, event = _status(table, endpoint.event, endpoint.key, options, notes)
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
    too_long = time * (DAYS_IN[unit] if unit else 0) > LIFETIME_DAYS
    problems["The time is a code for unknown, such as 9999"] = too_long & time.isin(MISSING_CODES)
    problem = np.select(list(problems.values()), list(problems), "").astype(object)
    if table.named(VISIT) and (earlier := _superseded(ids, time.where(problem == ""), event)).any():
        problem[earlier] = "An earlier follow-up"
        notes.append("Where a patient has several follow-ups, the last one gives the outcome.")

    if event[problem == ""].eq(1).all():
        notes.append("Every patient was read as having had the event: nobody is censored.")
    if (longest := time[too_long & (problem == "")].max()) > 0:
        notes.append(
            f"The longest time is {longest:g} {unit}, more than a lifetime. Check the unit, "
            "and whether that value stands for missing."
        )
    rows = pd.DataFrame({"time": time, "event": event, "status": status, "problem": problem})
    return Outcome(endpoint, endpoint_label(endpoint.key), unit, rows, tuple(notes))


def _superseded(ids: pd.Series, time: pd.Series, event: pd.Series) -> pd.Series:
    """The censored rows of patients who were seen again, or had the event on the same day."""
    last_seen = time.groupby(ids).transform("max")
    at_event = time.where(event == 1).groupby(ids).transform("max")
    return (event == 0) & ((time < last_seen) | (time == at_event))


def _spread(table: Table, name: str, ids: pd.Series) -> Table:
    """A patient's only value in all their rows, as REDCap has the start on another form."""
    cells = table.text(name)
    by_patient = cells.groupby(ids)
    spread = by_patient.transform("first").where(by_patient.transform("nunique") == 1, cells)
    column = pa.array(spread, pa.large_string(), from_pandas=True)
    return replace(table, columns=table.columns | {name: column})


def _status(
    table: Table, name: str, endpoint: str, options: ReadOptions, notes: list[str]
) -> tuple[pd.Series, pd.Series]:
    """Each row's status as written, and as 1, 0 or NaN."""
    meaning, found = read_status(table, name, endpoint, options.event_value)
    notes += found
    status = table.text(name)
    event = status.map(meaning).astype(float)
    if options.blank_status == "censored":
        return status.where(event.notna(), "(blank)"), event.fillna(0)
    if options.blank_status is None and event.hasnans and event.min() == 1:
        raise Question(
            f"The column {name} marks only events, and is blank for the other patients. "
            "Are they censored, or is their status unknown?",
            "blank_status",
            CHOICES["blank_status"],
        )
    return status, event


def _times(
    table: Table, endpoint: Endpoint, options: ReadOptions, mark: str | None, notes: list[str]
) -> tuple[list[pd.Series], TimeUnit | None]:
    def numbers(name: str, unit: TimeUnit | None = None) -> pd.Series:
        """A cell that names its own unit, as `10 days` does among months, is converted."""
        cells, own = _own_units(table.columns[name])
        column = read_column(name, cells, mark, "number")
        scale = (own.map(DAYS_IN) / DAYS_IN[unit]).fillna(1) if unit else pd.Series(1, own.index)
        notes.extend(column.notes)
        if converted := int((scale != 1).sum()):
            notes.append(f"In {name}, {counted(converted, 'cell')} in another unit became {unit}.")
        return column.values * scale

    first = endpoint.time[0]
    if endpoint.start is None:
        if are_dates(table.text(first)):
            raise InputError(
                f"{first} holds dates, not times. Let time run between two dates (--start, --end)."
            )
        unit = options.time_unit or _stated_unit(table, first)
        return [numbers(name, unit) for name in endpoint.time], unit

    names = (endpoint.start, *endpoint.time)
    start, *ends = to_days([table.text(name) for name in names], options.date_order)
    if 2 * start.count() >= table.text(endpoint.start).count():
        unit = options.time_unit or "days"
        return [(end - start) / DAYS_IN[unit] for end in ends], unit
    # Not dates, but two readings of one clock, such as ages or study days.
    start, *ends = map(numbers, names)
    return [end - start for end in ends], options.time_unit or unit_in(first)


def _own_units(cells: pa.Array) -> tuple[pa.Array, pd.Series]:
    """The cells without their units of time, and those units."""
    endings = pc.struct_field(pc.extract_regex(cells, rf"\d ?(?P<unit>{UNIT_WORD})"), "unit")
    units = pd.Series(endings.to_numpy(zero_copy_only=False))
    units = units.map({word: unit_in(word) for word in units.dropna().unique()})
    bare = pc.replace_substring_regex(cells, f" ?{UNIT_WORD}", "")
    return pc.if_else(units.notna().to_numpy(), bare, cells), units


def _stated_unit(table: Table, column: str) -> TimeUnit | None:
    """From the column's name, the columns that describe it, or its cells ("12 months")."""
    texts = [column, table.labels.get(column, "")]
    for name in table.named(f"avalu|param|(time|{words(column)}) units?"):
        texts.append(" ".join(table.text(name).dropna().unique()[:100]))
    if unit := next(filter(None, map(unit_in, texts)), None):
        return unit
    own = _own_units(table.columns[column])[1].dropna()
    if 0 < 2 * len(own) < table.text(column).count():
        raise Question(
            f"Only some cells of {column} name their unit. Which unit are the others in?",
            "time_unit",
            DAYS_IN,
        )
    return next(iter(own.mode()), None)
