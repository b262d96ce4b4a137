"""The columns of an endpoint as times on one scale, from numbers or from dates."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ctcore.cohort.cohort import DAYS_IN, TimeUnit
from ctcore.errors import InputError, Question
from ctcore.intake.cells import read_column
from ctcore.intake.dates import are_dates, to_days
from ctcore.intake.notes import about, note
from ctcore.intake.options import ReadOptions
from ctcore.intake.suggest.checks import MIN_GROUP
from ctcore.intake.suggest.endpoints import Endpoint
from ctcore.intake.suggest.vocabulary import has, unit_in
from ctcore.intake.table import Table
from ctcore.lexicon.names import counted, words
from ctcore.notices import Notice

UNIT_WORD = r"[A-Za-z]+\.?$"
CENTURY = 36_525
# In one unit, the long times of survivors are within these multiples of those of the others.
LIKELY_RATIOS = (0.25, 8)


@dataclass(frozen=True)
class Times:
    """`ends` has a column for each of the endpoint's times."""

    ends: pd.DataFrame
    entry: pd.Series | None
    unit: TimeUnit | None


def read_times(
    table: Table, endpoint: Endpoint, options: ReadOptions, mark: str | None, notices: list[Notice]
) -> Times:
    def numbers(
        name: str, unit: TimeUnit | None = None, usual: TimeUnit | None = None
    ) -> pd.Series:
        """A cell that names a unit, as `10 days` does among months, is converted."""
        if are_dates(table.text(name)):
            raise InputError(
                f"{name} holds dates, not times. Let time run between two dates.",
                options=["start", "end"],
            )
        cells, stated = _cell_units(table.columns[name])
        column = read_column(name, cells, mark, "number")
        scale = pd.Series(1.0, stated.index)
        if unit:
            scale = stated.map(DAYS_IN).fillna(DAYS_IN[usual or unit]) / DAYS_IN[unit]
        notices.extend(about(notice, ()) for notice in column.notices)
        if converted := int((scale != 1).sum()):
            said = f"In {name}, {counted(converted, 'cell')} in another unit became {unit}."
            notices.append(note("time_converted", said))
        return column.values * scale

    first, entry = endpoint.time[0], None
    names = [name for name in (endpoint.start, *endpoint.time) if name]
    if endpoint.start is None:
        unit = options.time_unit or _stated_unit(table, first)
        unit = unit or next(filter(None, map(unit_in, names)), None)
        ends = [numbers(name, unit, _other_unit(name, first)) for name in names]
        for name, times in zip(names[1:], ends[1:], strict=True):
            _check_scales({first: ends[0], name: times}, stated=bool(options.time_unit))
    else:
        dated_entry = bool(endpoint.entry and are_dates(table.text(endpoint.entry), numbers=True))
        texts = [table.text(name) for name in names]
        if dated_entry:
            texts.append(table.text(str(endpoint.entry)))
        start, *ends = to_days(texts, options.date_order)
        if 2 * start.count() >= texts[0].count():
            unit = options.time_unit or "days"
            start = _not_after(start, texts[0], pd.concat(ends, axis=1).max(axis=1))
            ends = [(end - start) / DAYS_IN[unit] for end in ends]
            entry = ends.pop() if dated_entry else None
        else:  # not dates, but two readings of one clock, such as ages or study days
            start, *ends = map(numbers, names)
            ends, unit = [end - start for end in ends], options.time_unit or unit_in(first)
    if endpoint.entry and entry is None:
        entry = numbers(endpoint.entry, unit, _other_unit(endpoint.entry, first))
    return Times(pd.concat(ends, axis=1), entry, unit)


def _check_scales(times: dict[str, pd.Series], *, stated: bool) -> None:
    """The times of those with the event, and of the others, must count from one start in one unit.

    With `stated`, the user gave the unit.
    """
    (first, events), (second, others) = times.items()
    apart = has("age", words(first)) != has("age", words(second))
    if min(events.count(), others.count()) >= MIN_GROUP:
        apart |= others.min() > 3 * events.max() or events.min() > 3 * others.max()
        if not stated and None in map(unit_in, times):
            low, high = (ratio * events.quantile(0.9) for ratio in LIKELY_RATIOS)
            apart |= not low <= others.quantile(0.9) <= high
    if apart:
        raise InputError(
            f"{first} and {second} seem to be on different scales, so they cannot make one time. "
            "Give both from the start of follow-up, with the unit in each name. If they are ages "
            "or dates, let time run from a start to an end. If they do share a unit, state it.",
            options=["start", "end", "time_unit"],
        )


def _not_after(start: pd.Series, texts: pd.Series, end: pd.Series) -> pd.Series:
    """A birth in '24 that would come after the end of follow-up was in 1924."""
    if not has("birth|born|dob", words(str(texts.name))):
        return start
    return start.mask((start > end) & ~texts.str.contains(r"\d{4}").eq(True), start - CENTURY)


def _other_unit(name: str, first: str) -> TimeUnit | None:
    """The unit that a column's name states, unless the first time's name states the same."""
    return unit_in(name) if unit_in(name) != unit_in(first) else None


def _cell_units(cells: pa.Array) -> tuple[pa.Array, pd.Series]:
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
    stated = _cell_units(table.columns[column])[1].dropna()
    if 0 < 2 * len(stated) < table.text(column).count():
        raise Question(
            f"Only some cells of {column} name their unit. Which unit are the others in?",
            "time_unit",
            DAYS_IN,
        )
    return next(iter(stated.mode()), None)
