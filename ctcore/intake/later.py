"""A cohort's reading: how it is recorded, and how a later file is read by it for a model.

Whatever the user says of the later file comes first. The rest is carried over where that file has
the columns and values that it concerns.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from ctcore.cohort.align import columns_for
from ctcore.cohort.cohort import DAYS_IN, Cohort, Exclusion
from ctcore.cohort.reading import Reading
from ctcore.cohort.select import conditions_on
from ctcore.cohort.target import ModelFeatures, Target
from ctcore.errors import InputError, Question
from ctcore.intake.columns import present, resolve
from ctcore.intake.notes import note
from ctcore.intake.options import NONE, ReadOptions
from ctcore.intake.outcome.follow_up import OutcomeRows
from ctcore.intake.outcome.status import chosen_values
from ctcore.intake.sources.source import SourceFiles
from ctcore.intake.suggest.features import uninformative
from ctcore.intake.suggest.likely import likely_statuses
from ctcore.intake.suggest.vocabulary import (
    DISEASE_DEATH,
    DSS,
    ENDPOINTS,
    OS,
    endpoint_in,
    endpoint_label,
)
from ctcore.intake.table import Table
from ctcore.lexicon.names import listing, plain_key, words
from ctcore.lexicon.stated import statements
from ctcore.notices import Notice

_TIMES = ("time", "start", "end", "last_contact")
_VALUES = ("event_value", "competing", "response_value")
_AS_STATED = ("id", "endpoint", *_TIMES, "event", "blank_status", *_VALUES, "copy_number")


def recorded(
    cohort: Cohort, source: SourceFiles, options: ReadOptions, *, for_model: bool
) -> Cohort:
    """The cohort with its `reading`."""
    table, roles = source.table, cohort.roles
    codes = conditions_on(options.missing, list(table.columns), table.labels)
    variants = {part.strip().lower() for text in options.variants for part in text.split(",")}
    reading = Reading(
        **{name: getattr(options, name) for name in _AS_STATED},
        entry=roles.entry,
        response=roles.event if options.response else None,
        status=roles.event,
        times=roles.time,
        missing=tuple((code.column, code.value) for code in codes if code.column != roles.id),
        factor=tuple(statements(options.factor, "factor")),
        direction=tuple(statements(options.direction, "direction")),
        variants=None if source.calls is None else tuple(sorted(variants)),
        features=tuple(feature.name for feature in cohort.features) if options.features else (),
        exclude=tuple(resolve(options.exclude, cohort.table, cohort.labels)),
        counts_normalised=any(said.code == "counts_normalised" for said in cohort.warnings),
        for_model=for_model,
    )
    return replace(cohort, reading=reading)


def carried(
    source: SourceFiles, options: ReadOptions, target: Target, *, need_outcome: bool
) -> tuple[ReadOptions, list[Notice]]:
    """The options with the model's reading added, and notices of what could not be."""
    table, reading, notices = source.table, target.reading, []
    added: dict[str, Any] = _outcome(table, options, target, need_outcome) | {
        "id": present(table, reading.id),
        "strata": present(table, target.strata),
        "variants": reading.variants if source.calls is not None else (),
    }
    if target.endpoint == endpoint_label(DSS):  # so its cohort's other deaths were censored
        added["competing"] = (NONE,)
    if reading.entry and not (options.response or options.competing or options.entry):
        added["entry"] = present(table, reading.entry)
        if need_outcome and not added["entry"]:
            said = (
                f"The model's patients came under observation at {reading.entry}. This file has no "
                "such column, so its patients count from time 0."
            )
            notices.append(Notice("entry_absent", said, options=["entry"]))
    added = {name: value for name, value in added.items() if value and not getattr(options, name)}
    codes = [
        f"{column}={code}" for name, code in reading.missing if (column := present(table, name))
    ]
    if told := [*(name.replace("_", " ") for name in added), *(["missing codes"] if codes else [])]:
        notices.append(note("read_as_model", f"Taken from the model's reading: {listing(told)}."))
    factors = [
        f"{column}={text}" for name, text in reading.factor if (column := present(table, name))
    ]
    added["counts"] = options.counts or (None if reading.counts_normalised else "keep")
    added |= {"missing": (*options.missing, *codes), "factor": (*factors, *options.factor)}
    return replace(options, **added), notices


def _outcome(table: Table, options: ReadOptions, target: Target, needed: bool) -> dict[str, Any]:
    reading, status = target.reading, present(table, target.reading.status)
    key = next((key for key in ENDPOINTS if endpoint_label(key) == target.endpoint), None)
    endpoint = reading.endpoint or (DSS if target.endpoint == DISEASE_DEATH else key)
    named = options.event or options.response
    timed = bool(options.time or options.start or options.end)
    if options.endpoint and _key(options.endpoint) != _key(endpoint or ""):
        return {}
    if (named and present(table, named) != status) or (options.response and target.timed):
        return {}
    values = {name: _held(table, status, getattr(reading, name)) for name in _VALUES}
    if not target.timed:
        if timed or options.event or not (status or needed):
            return {}
        if not status:
            column = f", as {reading.status} did in its cohort" if reading.status else ""
            raise Question(
                f"The model predicts a response. Which column says who responded{column}?",
                "response",
                likely_statuses(table, ()),
            )
        return {"response": status, "response_value": values["response_value"]}
    same_times = all(present(table, name) for name in reading.times)
    if timed:
        given = filter(None, (options.time, *options.end))
        if not (named or all(present(table, name) in reading.times for name in given)):
            return {}
    elif not (status and same_times):
        # Overall survival is what a file is read for anyway.
        return {} if named or _key(endpoint or "") == OS else {"endpoint": endpoint}
    columns = {} if timed else {name: getattr(reading, name) for name in (*_TIMES, "endpoint")}
    return columns | values | {"event": reading.event, "blank_status": reading.blank_status}


def _key(endpoint: str) -> str:
    return endpoint_in(words(endpoint))[0] or words(endpoint)


def _held(table: Table, column: str | None, values: tuple[str, ...]) -> list[str]:
    """Those of the values that the column has."""
    for parts in (values, [part for text in values for part in text.split(",")]):
        held = []
        for value in parts if column else ():
            with suppress(Question):
                if value != NONE:
                    chosen_values(table, str(column), [value], "")
                held.append(value)
        if len(held) == len(parts):
            break
    return held


def on_model_clock(
    found: OutcomeRows, landmark: float | None, target: Target
) -> tuple[OutcomeRows, float | None]:
    """The rows and the landmark in the model's unit. Without one of its own, it is the model's."""
    unit, notices = target.time_unit, found.notices
    if found.unit is None and unit and found.endpoint.time == target.reading.times:
        said = (
            f"The file gives no unit for {listing(target.reading.times)}. It is taken as {unit}, "
            "as in the model's cohort."
        )
        notices += (Notice("unit_of_model", said, options=["time_unit"]),)
        found = replace(found, unit=unit, notices=notices)
    if unit and found.unit not in (None, unit):
        factor = DAYS_IN[found.unit] / DAYS_IN[unit]
        times = {
            name: found.rows[name] * factor for name in ("time", "entry") if name in found.rows
        }
        said = f"Times were converted from {found.unit} to the model's {unit}."
        notices += (note("time_converted", said),)
        found = replace(found, unit=unit, rows=found.rows.assign(**times), notices=notices)
        landmark = landmark and landmark * factor
    if landmark is not None or not target.landmark:
        return found, landmark
    starts = (
        f"The model's clock starts at a landmark of {target.landmark:g} {unit or 'time units'}."
    )
    if unit and not found.unit:
        raise Question(f"{starts} In which unit are this file's times?", "time_unit", list(DAYS_IN))
    if not unit and found.endpoint.time != target.reading.times:
        raise InputError(f"{starts} Give it in the unit of this file.", options=["landmark"])
    return found, target.landmark


def switched_off(cohort: Cohort, names: Collection[str], reason: str) -> Cohort:
    """The cohort with the features of these `names` among its unused columns, for that `reason`."""
    features = tuple(feature for feature in cohort.features if feature.name not in names)
    unused = (Exclusion(f.name, reason) for f in cohort.features if f.name in names)
    return replace(cohort, features=features, unused=(*cohort.unused, *unused))


def as_trained_on(
    chosen: Cohort, rest: Cohort, whole: Cohort, options: ReadOptions, model: ModelFeatures
) -> tuple[Cohort, Cohort]:
    """A file's two parts, without the features that the model's cohort left out.

    The model's own cohort gets the features that it had then, so that it is known as its own. It
    keeps those that were left out of the training alone. It loses those that only the model asks
    for, as one that borrows from an atlas asks for sex among women.
    """
    wanted = {*(f.name for f in model), *columns_for(whole, model).values()}
    asked = [f for f in whole.features if f.name in wanted]
    idle = set(
        uninformative(whole.table[[f.name for f in asked]], {f.name for f in asked if f.gene})
    )
    off = _excluded(whole, options, model.target.reading) - wanted

    def read(part: Cohort, off: Collection[str], idle: Collection[str]) -> Cohort:
        part = switched_off(part, off, "Switched off in the model's cohort") if off else part
        return replace(part, features=tuple(f for f in part.features if f.name not in idle))

    usual, *others = product([off, set()] if off else [off], [set(), idle] if idle else [idle])
    way = next((way for way in others if read(chosen, *way).digest == model.target.digest), usual)
    return read(chosen, *way), read(rest, *way)


def _excluded(cohort: Cohort, options: ReadOptions, reading: Reading) -> set[str]:
    """The features that the model's cohort left out, unless they are asked for."""
    if options.features:
        return set()
    asked = resolve(options.include, cohort.table, cohort.labels)
    only, excluded = set(map(plain_key, reading.features)), set(map(plain_key, reading.exclude))
    keys = {f.name: plain_key(f.name) for f in cohort.features if f.name not in asked}
    return {name for name, key in keys.items() if key in excluded or (only and key not in only)}
