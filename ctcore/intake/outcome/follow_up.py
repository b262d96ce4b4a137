"""Each row's time and event, or the reason why it has none."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ctcore.cohort.cohort import DAYS_IN, TimeUnit
from ctcore.errors import InputError, Question
from ctcore.intake.cells import MISSING_CODES
from ctcore.intake.dates import are_dates
from ctcore.intake.notes import note
from ctcore.intake.options import BLANK_STATUSES, ReadOptions
from ctcore.intake.outcome.intervals import join_intervals, superseded
from ctcore.intake.outcome.other_endpoints import FEW_PATIENTS, disagreement, other_deaths
from ctcore.intake.outcome.status import COMPETING, Status, read_status, which_values
from ctcore.intake.outcome.times import Times, read_times
from ctcore.intake.suggest.endpoints import Endpoint, choose_endpoint, contact_columns
from ctcore.intake.suggest.likely import MOST_EXAMINED, likely_times, numbers_in
from ctcore.intake.suggest.periods import interval_columns, periods
from ctcore.intake.suggest.responses import is_response
from ctcore.intake.suggest.vocabulary import DISEASE_DEATH, DSS, OS, UNSTATED, endpoint_label, has
from ctcore.intake.table import Table
from ctcore.lexicon.names import listing, words
from ctcore.notices import Notice

LIFETIME_DAYS = 120 * 365
# If leaving rows out takes this much more of one status than of the other, results are biased.
LOPSIDED = 0.2


@dataclass(frozen=True)
class OutcomeRows:
    """`rows` is parallel to the table.

    Its columns are status (the text read), event (1, 0 or NaN), competing and problem ("" if the
    row is usable). All but a response have a time, and some an entry.
    """

    endpoint: Endpoint
    label: str
    unit: TimeUnit | None
    rows: pd.DataFrame
    notices: tuple[Notice, ...]


def read_outcome(
    table: Table,
    ids: pd.Series,
    options: ReadOptions,
    mark: str | None,
    endpoint: Endpoint | None = None,
) -> OutcomeRows:
    """Of this `endpoint`, or else of the one that the options and the columns' names point to."""
    notices: list[Notice] = []
    if endpoint is None:
        endpoint, notices = choose_endpoint(table, options, interval_columns(table, ids, options))
    for name in (endpoint.start, endpoint.entry):
        if name and not ids.is_unique:
            table = _spread(table, name, ids)
    times = read_times(table, endpoint, options, mark, notices)
    # Delayed entry does not go with competing events.
    deaths_compete, assumed = not (options.competing or endpoint.entry), False
    if endpoint.event:
        _check_not_response(table, endpoint.event, options, notices)
        status = read_status(
            table, endpoint.event, endpoint.key, options, deaths_compete=deaths_compete
        )
        rows, assumed = _stated(table, endpoint.event, status, options), status.assumed
        notices += status.notices
    else:
        rows = _implied(table, endpoint, options, notices)
    if not options.last_contact and (split := _split_time(table, endpoint, times, rows)):
        both = replace(options, time=split[0], last_contact=split[1], event=endpoint.event)
        found = read_outcome(table, ids, both, mark)
        said = f"Survivors without a time in {split[0]} take theirs from {split[1]}."
        return replace(found, notices=(*found.notices, note("last_contact", said)))
    rows = _timed(rows, times, endpoint, notices)
    if assumed and (doubt := disagreement(table, endpoint, rows, times.unit)):
        raise which_values(table, str(endpoint.event), doubt)
    if deaths_compete and not rows["competing"].any():
        rows = _with_other_deaths(table, endpoint, rows, times.unit)
    if deaths_compete and rows["competing"].any():
        said = "Deaths from other causes are competing events. To censor them, give none."
        notices.append(note("deaths_compete", said, options=["competing"]))
    elif endpoint.key in (DSS, "TTP") and not rows["competing"].any():
        said = f"This endpoint censors some deaths. {COMPETING}"
        notices.append(Notice("deaths_censored", said, options=["competing"]))
    if endpoint.entry:
        rows = join_intervals(rows, ids, notices)
        if not options.entry and not rows["entry"][rows["problem"] == ""].any():
            rows, endpoint = rows.drop(columns="entry"), replace(endpoint, entry=None)
        elif not options.entry and ids.is_unique:
            said = f"{endpoint.entry} is read as a delayed entry. To switch that off, give none."
            notices.append(note("entry", said, options=["entry"]))
    elif starts := [a for a, b in periods(table) if (b,) == endpoint.time and not options.entry]:
        notices.append(
            Notice(
                "entry_offered",
                f"If patients came under observation only at {starts[0]}, name it as their delayed "
                "entry. Otherwise survival is overstated.",
                options=["entry"],
            )
        )
    if table.hints.visits and (earlier := superseded(ids, rows)).any():
        rows.loc[earlier, "problem"] = "An earlier follow-up"
        said = "Where a patient has several follow-ups, the last one gives the outcome."
        notices.append(note("last_visit", said))
    if rows["event"][rows["problem"] == ""].eq(1).all():
        said = "Every patient was read as having had the event: nobody is censored."
        notices.append(Notice("nobody_censored", said))
    label = _cause(rows, endpoint) if rows["competing"].any() else endpoint_label(endpoint.key)
    return OutcomeRows(endpoint, label, times.unit, rows, tuple(notices))


def _check_not_response(
    table: Table, name: str, options: ReadOptions, notices: list[Notice]
) -> None:
    if not is_response(table, name):
        return
    doubt = f"{name} is a response, not the status of a follow-up time."
    if not options.event_value:
        raise InputError(
            f"{doubt} Use it as a yes/no outcome, or choose the time's own status.",
            options=["response", "event"],
        )
    said = f"{doubt} Check that the time is that at which it was found."
    notices.append(Notice("response_as_status", said))


def _with_other_deaths(
    table: Table, endpoint: Endpoint, rows: pd.DataFrame, unit: TimeUnit | None
) -> pd.DataFrame:
    if not (found := other_deaths(table, endpoint, rows, unit)):
        return rows
    died, column = found
    status = rows["status"].mask(died, rows["status"] + f", but dead in {column}")
    return rows.assign(status=status, competing=died)


def _stated(table: Table, name: str, found: Status, options: ReadOptions) -> pd.DataFrame:
    status = table.text(name)
    event, competing = status.map(found.events).astype(float), status.isin(found.competing)
    if options.blank_status == "censored":
        status, event = status.where(event.notna(), "(blank)"), event.fillna(0)
    elif options.blank_status is None and event.hasnans and event[~competing].min() == 1:
        raise Question(
            f"The column {name} marks only events, and is blank for the other patients. "
            "Are they censored, or is their status unknown?",
            "blank_status",
            BLANK_STATUSES,
        )
    return pd.DataFrame({"status": status, "event": event, "competing": competing})


def _implied(
    table: Table, endpoint: Endpoint, options: ReadOptions, notices: list[Notice]
) -> pd.DataFrame:
    """Without a status column, whoever has the time of an event had it."""
    if options.competing_values:
        raise InputError("A competing event needs a status column.", options=["competing", "event"])
    names = endpoint.time[: endpoint.n_event_times]
    # A time may be 0, but a date of only zeros is an empty one.
    digit = "[1-9]" if endpoint.start and are_dates(table.text(endpoint.start)) else r"\d"
    written = [table.text(name).str.contains(digit).eq(True) for name in names]
    event, marks = pd.concat(written, axis=1).any(axis=1).astype(float), " or ".join(names)
    said = f"There is no status column, so a patient with {marks} had the event."
    notices.append(note("implied_status", said))
    status = event.map({1: f"{marks} given", 0: f"{marks} empty"})
    return pd.DataFrame({"status": status, "event": event, "competing": False})


def _split_time(
    table: Table, endpoint: Endpoint, times: Times, rows: pd.DataFrame
) -> tuple[str, str] | None:
    """The columns of the event's time and of last contact, if one status mostly lacks a time."""
    if len(endpoint.time) > 1 or endpoint.start:
        return None
    name, time, event = endpoint.time[0], times.ends.iloc[:, 0], rows["event"]
    censored, events = (time.isna()[event == value] for value in (0, 1))
    if events.sum() >= FEW_PATIENTS and events.mean() - censored.mean() >= LOPSIDED:
        others = _completing(table, name, time.isna() & (event == 1))
        return (others[0], name) if len(others) == 1 else None
    if censored.sum() < FEW_PATIENTS or not censored.mean() - events.mean() >= LOPSIDED:
        return None
    gaps = time.isna() & (event == 0)
    offered = likely_times(table, endpoint.columns, endpoint.event)
    offered = [c for c in offered if table.text(c)[gaps].notna().any() and not has("age", words(c))]
    named = [column for column in contact_columns(table) if column in offered]
    others = named if named and endpoint.key in (OS, UNSTATED) else _completing(table, name, gaps)
    if len(others) == 1:
        return name, others[0]
    raise Question(
        f"{name} is empty for {censored.sum():,} of the {len(censored):,} patients without the "
        "event. Leaving them out would make survival look far worse than it is. Which column has "
        f"their time of last contact? Choose {name} to go on without them. You can also let time "
        "run between two dates or ages.",
        "last_contact",
        [*offered, name],
        instead=["start", "end"],
    )


def _completing(table: Table, name: str, gaps: pd.Series) -> list[str]:
    """The columns that fill these gaps of a time, and elsewhere are empty or the same."""
    time, found = numbers_in(table, name), []
    for column in likely_times(table, [name], None)[:MOST_EXAMINED]:
        other = numbers_in(table, column)
        agrees = (np.isnan(other) | (other == time))[~np.isnan(time)]
        fills = (other[gaps] >= 0).mean() >= 0.9 and agrees.sum() >= 0.95 * len(agrees)
        if fills and not has("age|date|year of", words(column)):
            found.append(column)
    return found


def _timed(
    rows: pd.DataFrame, times: Times, endpoint: Endpoint, notices: list[Notice]
) -> pd.DataFrame:
    """With each row's time, entry and problem."""
    event, split, unit = rows["event"], endpoint.n_event_times, times.unit
    at_event = times.ends.iloc[:, :split].min(axis=1)
    last_seen = times.ends.iloc[:, split:].max(axis=1)
    problems = {f"No status in {endpoint.event}": event.isna()}
    if endpoint.fills:
        time = at_event.where(at_event.notna() | (event == 1), last_seen)
    elif 0 < split < len(endpoint.time):
        time = at_event.where((event == 1) | (rows["competing"] & at_event.notna()), last_seen)
        censored, marks = (event == 0) & ~rows["competing"], " or ".join(endpoint.time[:split])
        problems[f"Censored, yet has a value in {marks}"] = censored & at_event.notna()
    else:
        time = at_event if split else last_seen
    sources = " or ".join(name for name in endpoint.columns if name != endpoint.event)
    problems[f"No readable {'date' if endpoint.start else 'time'} in {sources}"] = time.isna()
    problems["Negative time"] = time < 0
    too_long = time * (DAYS_IN[unit] if unit else 0) > LIFETIME_DAYS
    problems["The time is a code for unknown, such as 9999"] = too_long & time.isin(MISSING_CODES)
    problem = np.select(list(problems.values()), list(problems), "").astype(object)
    if (longest := time[too_long & (problem == "")].max()) > 0:
        notices.append(
            Notice(
                "too_long",
                "The longest time is more than a lifetime. Check the unit, "
                "and whether that value stands for missing.",
                private=f"It is {longest:g} {unit}.",
                options=["time_unit", "missing"],
            )
        )
    rows = rows.assign(time=time, problem=problem)
    return rows if times.entry is None else rows.assign(entry=times.entry)


def _cause(rows: pd.DataFrame, endpoint: Endpoint) -> str:
    """What a cumulative incidence is of: `Relapse`, or `status = 2`."""
    if endpoint.key == DSS:
        return DISEASE_DEATH
    values = sorted(rows["status"][rows["event"] == 1].unique())
    worded = all(len(value) > 2 and value[0].isalpha() for value in values)
    return listing(values, 3) if worded else f"{endpoint.event} = {listing(values, 3)}"


def _spread(table: Table, name: str, ids: pd.Series) -> Table:
    """A patient's only value in all their rows, as REDCap has the start on another form."""
    cells = table.text(name)
    by_patient = cells.groupby(ids)
    spread = by_patient.transform("first").where(by_patient.transform("nunique") == 1, cells)
    column = pa.array(spread, pa.large_string(), from_pandas=True)
    return replace(table, columns=table.columns | {name: column})
