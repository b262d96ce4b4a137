"""Which columns hold the outcome."""

import re
from dataclasses import dataclass, replace

from ctcore.errors import InputError, Question
from ctcore.intake.cells import MANY_VALUES
from ctcore.intake.dates import are_dates
from ctcore.intake.notes import note
from ctcore.intake.options import NONE, ReadOptions
from ctcore.intake.outcome.status import status_meaning
from ctcore.intake.suggest.likely import (
    MOST_EXAMINED,
    likely_statuses,
    names_follow_up,
    numbers_in,
    only_time,
)
from ctcore.intake.suggest.periods import choose_dates, entry_before, is_contact
from ctcore.intake.suggest.vocabulary import (
    CONTACT,
    DEATH_TIME,
    LAST_SEEN,
    OS,
    UNSTATED,
    OutcomeName,
    endpoint_in,
    endpoint_label,
    has,
    outcome_name,
    unit_in,
)
from ctcore.intake.table import Table
from ctcore.lexicon.names import listing, words
from ctcore.notices import Notice

# As in DeepSurv's data sets, and as Stata's stset adds them.
LETTER_PAIRS = (("t", "e"), ("_t", "_d"))
TERSE_STATUS = r"[a-z]stat(us)?"


@dataclass(frozen=True)
class Endpoint:
    """Where an outcome is.

    `time` is one column, or `n_event_times` columns with the time of an event, followed by times
    of last contact. With `start`, they are dates. Without `event`, a patient with the time of an
    event had it. With `fills`, the second time is only for those who lack the first. A response has
    only `event`.
    """

    key: str
    time: tuple[str, ...]
    event: str | None
    start: str | None = None
    n_event_times: int = 1
    entry: str | None = None
    fills: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name in (self.start, *self.time, self.event) if name)


def choose_endpoint(
    table: Table, options: ReadOptions, intervals: tuple[str, str] | None = None
) -> tuple[Endpoint, list[Notice]]:
    """The endpoint asked for, or else overall survival, or else the only one. With notices.

    `intervals` are the columns that start and stop each of a patient's rows, if there are such.
    """
    names = outcome_columns(table)
    stated = options.time, options.start, options.event, options.last_contact
    time, start, event, contact = (table.find(name) if name else None for name in stated)
    entry = table.find(options.entry) if options.entry and options.entry != NONE else None
    ends = [table.find(name) for name in options.end]
    names = {c: name for c, name in names.items() if c not in (entry, *(intervals or ()))}
    timed = any(name.role == "time" for name in names.values())
    if intervals and (
        time == intervals[1] or (start, *ends) == intervals or not (time or start or ends or timed)
    ):
        time, entry, start, ends = intervals[1], entry or intervals[0], None, []
    notices: list[Notice] = []
    given = [names[name].endpoint for name in (event, time) if name in names]
    given += [endpoint_in(words(name))[0] for name in ends]
    if time or event or start or ends:
        given.append(endpoint_in(words(options.endpoint or ""))[0])
        key = next((key for key in given if key), UNSTATED)
    else:
        key = _choose_key(endpoints_in(table), options.endpoint, notices)

    times = (time,) if time else () if start or ends else _times(table, names, key, event)
    n_event_times, fills = 1, bool(contact and times and contact != times[0])
    if contact and fills:
        times = (times[0], contact)
    if not times:
        status = event or next((c for c, n in names.items() if n.role == "status"), None)
        start, ends = choose_dates(table, key, start, ends, status)
        times = tuple(sorted(ends, key=is_contact))
        n_event_times = sum(not is_contact(name) for name in times)
        notices.append(note("time_from_dates", f"Time runs from {start} to {' or '.join(times)}."))
    # A plain `time` belongs to a plain `status` as likely as to a column named `death`.
    plain = len(times) == 1 and times[0] in names and names[times[0]].endpoint == UNSTATED
    statuses = [c for c, n in names.items() if n.role == "status" and n.endpoint in (key, UNSTATED)]
    if not event and plain and len(statuses) > 1 and not options.endpoint:
        raise Question(f"Which status column goes with {times[0]}?", "event", statuses)
    event = event or _best(table, names, key, "status")
    if event is None and not 0 < n_event_times < len(times):
        raise Question(
            "Which column says whether the event (such as death) happened?",
            "event",
            likely_statuses(table, times),
        )
    if not (start or entry or options.entry or options.competing_values):
        entry = _entry(table, times[0], chosen=bool(time))
    endpoint = Endpoint(key, times, event, start, n_event_times, entry, fills)
    if entry in endpoint.columns:
        raise InputError(f"The entry needs a column of its own, not {entry}.", options=["entry"])
    if len(set(endpoint.columns)) < len(endpoint.columns):
        raise InputError(f"The time and the event need different columns, not {event or start}.")
    loose = [c for c in endpoint.columns if c in names and names[c].loose]
    if guessed := [name for name in loose if name not in (time, contact, options.event)]:
        notices.append(note("outcome_guessed", f"The outcome was taken from {listing(guessed)}."))
    if len({key for key in given if key}) > 1:
        said = f"{listing(endpoint.columns)} seem to belong to different endpoints."
        notices.append(Notice("mixed_endpoints", said, options=["time", "event"]))
    if key == UNSTATED and (event is None or (event in names and names[event].endpoint == OS)):
        endpoint = replace(endpoint, key=OS)
    return endpoint, notices


def outcome_columns(table: Table) -> dict[str, OutcomeName]:
    """The columns named like a time or a status, whose values do not say otherwise."""
    names = {}
    for column, cells in table.columns.items():
        name = outcome_name(column) or outcome_name(table.labels.get(column, ""))
        if name is None or cells.null_count == len(cells) or are_dates(table.text(column)):
            continue
        values = cells.drop_null().unique()[:200].to_pylist()
        digits = 2 * sum(bool(re.match(r"[-+]?[.,]?\d", v)) for v in values) > len(values)
        codes = len(values) <= 3 and not all(re.match(r"[1-9]\d", v) for v in values)
        role = name.role or ("time" if digits and not codes else "status")
        if digits or role == "status":
            names[column] = replace(name, role=role)
    letters = {column.casefold(): column for column in table.columns}
    for time, status in LETTER_PAIRS:
        if time in letters and status in letters:
            names[letters[time]] = OutcomeName(UNSTATED, "time", False)
            names[letters[status]] = OutcomeName(UNSTATED, "status", False)
    plain = {(name.role, name.endpoint) for name in names.values() if not name.loose}
    outranked = {
        column
        for column, name in names.items()
        if name.loose and plain & {(name.role, UNSTATED), (name.role, name.endpoint or OS)}
    }
    return _completed(table, {c: name for c, name in names.items() if c not in outranked})


def _completed(table: Table, names: dict[str, OutcomeName]) -> dict[str, OutcomeName]:
    """With the status and the time of overall survival, where only their values tell."""

    def with_role(role: str, *keys: str) -> list[str]:
        return [c for c, n in names.items() if n.role == role and (not keys or n.endpoint in keys)]

    timed = with_role("time", OS, UNSTATED)
    if not with_role("status", OS, UNSTATED) and (timed or not with_role("status")):
        free = [column for column in list(table.columns)[:MOST_EXAMINED] if column not in names]
        unnamed = [c for c in free if re.fullmatch(TERSE_STATUS, words(c)) or _of_death(table, c)]
        names |= dict.fromkeys(unnamed, OutcomeName(UNSTATED, "status", False, loose=True))
    statuses = with_role("status", UNSTATED)
    if len(statuses) == 1 and not with_role("status", OS) and _of_death(table, statuses[0]):
        names[statuses[0]] = replace(names[statuses[0]], endpoint=OS)
    statuses = with_role("status", OS) or ([] if with_role("time") else statuses)
    if statuses and not timed and (time := only_time(table, names, statuses[0])):
        names[time] = OutcomeName(UNSTATED, "time", False, loose=True)
    return names


def _of_death(table: Table, column: str) -> bool:
    """Whether a column's values are words for dead and alive."""
    values = table.columns[column].drop_null().unique()
    worded = map(status_meaning, values.to_pylist()) if len(values) <= MANY_VALUES else ()
    return set(worded) == {"death", "none"}


def _entry(table: Table, time: str, *, chosen: bool) -> str | None:
    """A bare `start` may be a delayed entry or the time's zero, unless the time was `chosen`."""
    entry = entry_before(table, time)
    doubtful = entry and not chosen and has("start|begin", words(entry))
    if entry and doubtful and (numbers_in(table, entry) > 0).any():
        raise Question(
            f"Does follow-up run from {entry} to {time}? If so, choose {entry}. If both count from "
            f"an earlier moment, such as diagnosis, name {entry} as a delayed entry instead.",
            "start",
            [entry],
            instead=["entry"],
        )
    return entry


def contact_columns(table: Table) -> list[str]:
    """The columns named like a time of last contact."""
    return table.named(LAST_SEEN) or [
        column
        for column in table.columns
        if has(f"{CONTACT}|last", words(column))
        and (names_follow_up(column) or _names_time_of(column, OS, UNSTATED))
        and not has("death|dead|died", words(column))
        and _holds_times(table, column)
    ]


def _names_time_of(column: str, *keys: str) -> bool:
    name = outcome_name(column)
    return name is not None and name.role != "status" and name.endpoint in keys


def _holds_times(table: Table, column: str) -> bool:
    """Rather than dates, or a flag."""
    return not are_dates(table.text(column), numbers=True) and any(numbers_in(table, column) > 2)


def endpoints_in(table: Table) -> list[str]:
    """The short names of the endpoints that the table seems to have, such as OS and PFS."""
    names = outcome_columns(table).values()
    times = {name.endpoint for name in names if name.role == "time"}
    statuses = {name.endpoint for name in names if name.role == "status"}
    found = times & statuses
    if (OS in times and UNSTATED in statuses) or (
        OS in statuses and (UNSTATED in times or not times)
    ):
        found = (found | {OS}) - {UNSTATED}
    if not found:
        found = times if UNSTATED in statuses else statuses if times <= {UNSTATED} else set()
    return sorted(found, key=lambda key: (key != OS, key))


def _choose_key(found: list[str], wanted: str | None, notices: list[Notice]) -> str:
    shown = [key or "other" for key in found]
    if wanted:
        return endpoint_in(words(wanted))[0]
    if len(found) > 1 and OS not in found:
        raise Question("The file has several endpoints. Which one?", "endpoint", shown)
    if found and found[0] not in (OS, UNSTATED):
        said = f"The only endpoint found is {endpoint_label(found[0]).lower()}."
        notices.append(note("only_endpoint", said))
    return found[0] if found else UNSTATED


def _times(
    table: Table, names: dict[str, OutcomeName], key: str, event: str | None
) -> tuple[str, ...]:
    """One column of times, or TCGA's pair: days to death for the dead, else to last contact."""
    stated = any(n.explicit and n.role == "time" and n.endpoint == key for n in names.values())
    if key in (OS, UNSTATED) and not stated:
        alive = contact_columns(table)
        deaths = table.named(DEATH_TIME) or [
            column
            for column in table.columns
            if _names_time_of(column, OS)
            and column not in alive
            and _gaps(table, column)
            and _holds_times(table, column)
        ]
        if deaths and alive:
            return (deaths[0], *alive)
    best = _best(table, {c: n for c, n in names.items() if c != event}, key, "time")
    return (best,) if best else ()


def _gaps(table: Table, column: str) -> int:
    return int(table.text(column).str.contains(r"\d").ne(True).sum())


def _best(table: Table, names: dict[str, OutcomeName], key: str, role: str) -> str | None:
    """The column that names this endpoint most clearly, or one that names no endpoint."""
    fitting = (key, UNSTATED) if key else (UNSTATED, OS)
    ranks = {
        column: (fitting.index(name.endpoint), not name.explicit)
        for column, name in names.items()
        if name.role == role and name.endpoint in fitting
    }
    best = [column for column, rank in ranks.items() if rank == min(ranks.values())]
    units = {unit_in(column) for column in best}
    if role == "time" and len(units) == len(best) and None not in units and key:
        return min(best, key=lambda column: _gaps(table, column), default=None)
    if len(best) > 1:
        option = "time" if role == "time" else "event"
        raise Question(f"Several columns could be the {role}. Which one?", option, best)
    return best[0] if best else None
