"""Sub-cohorts: filters written as COLUMN=VALUE."""

import operator
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.lexicon.levels import place_of
from ctcore.lexicon.meaning import Meaning
from ctcore.lexicon.names import YES_NO, find_column, level_key, listing

Aliases = Mapping[str, str] | None

ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
SIGN = re.compile(r"!=|>=|<=|=|>|<")


@dataclass(frozen=True)
class Filter:
    column: str
    sign: str
    value: str

    def __str__(self) -> str:
        return f"{self.column}{self.sign}{self.value}"


def split(cohort: Cohort, where: Sequence[str]) -> tuple[Cohort, Cohort]:
    """The patients who pass the filters, and the rest, who may be none.

    Parameters
    ----------
    cohort
        The patients to divide.
    where
        Filters: `COLUMN=VALUE`, or the same with `!=`, `<`, `<=`, `>` or `>=`. Several values for
        one column mean any of them, and all others must hold together. A missing value passes none.
    """
    columns = list(cohort.table.columns)
    conditions = [parse(text, columns, cohort.labels, cohort.aliases) for text in where]
    chosen = passing(cohort.table, conditions, cohort.meanings)
    if not conditions:
        return cohort, cohort.take(~chosen)
    rules = tuple(map(str, conditions))
    return (
        replace(cohort.take(chosen), selection=(*cohort.selection, *rules)),
        replace(cohort.take(~chosen), selection=(*cohort.selection, f"not ({'; '.join(rules)})")),
    )


def filters_in(selection: str) -> tuple[list[str], bool]:
    """The filters in one entry of a cohort's `selection`, and whether its patients passed them."""
    negated = re.fullmatch(r"not \((.*)\)", selection)
    return (negated[1].split("; "), False) if negated else ([selection], True)


def parse(
    text: str, columns: Sequence[str], labels: Mapping[str, str], aliases: Aliases = None
) -> Filter:
    """Names and values may hold signs too, so each sign in the text is tried in turn."""
    error = InputError(f"The filter {text!r} is not of the form COLUMN=VALUE, such as sex=Female.")
    for sign in reversed(list(SIGN.finditer(text))):
        try:
            column = find_column(text[: sign.start()].strip(), columns, labels, aliases)
        except InputError as unknown:
            error = unknown
        else:
            return Filter(column, sign.group(), text[sign.end() :].strip())
    raise error


def conditions_on(
    where: Sequence[str], columns: Sequence[str], labels: Mapping[str, str], aliases: Aliases = None
) -> list[Filter]:
    """The filters that concern these columns. The others may concern genes, which come later."""
    conditions = []
    for text in where:
        with suppress(InputError):
            conditions.append(parse(text, columns, labels, aliases))
    return conditions


def passing(
    table: pd.DataFrame,
    conditions: Sequence[Filter],
    meanings: Mapping[str, Meaning] | None = None,
) -> NDArray[np.bool_]:
    """Which rows pass. It is an error if none does."""
    groups: dict[object, NDArray[np.bool_]] = {}
    for condition in conditions:
        key = condition.column if condition.sign == "=" else condition
        cells, meaning = table[condition.column], (meanings or {}).get(condition.column)
        by_place = compare_places(cells, meaning, condition.sign, condition.value)
        holds = _holds(cells, condition) if by_place is None else by_place == 1
        groups[key] = groups.get(key, False) | holds
    passed = np.all([np.ones(len(table), dtype=bool), *groups.values()], axis=0)
    if conditions and not passed.any():
        raise InputError(f"No patient passes the filters {listing(conditions)}. Loosen them.")
    return passed


def compare_places(
    cells: pd.Series, meaning: Meaning | None, sign: str, value: str
) -> NDArray[np.float64] | None:
    """1, 0 or NaN for a comparison with an ordered level, such as `stage>=III`. None for others.

    A whole stage includes its parts, so IIIB is not above III.
    """
    factor = meaning.definition if meaning and meaning.itself and meaning.places else None
    if not (meaning and factor) or sign not in ORDERS:
        return None
    limit = place_of(factor, value)
    if limit is None or (cells.dtype != object and value.isdigit()):
        return None
    places = cells.map(level_key, na_action="ignore").map(dict(meaning.places)).to_numpy(float)
    places = places if limit % 1 else np.floor(places)
    return np.where(np.isnan(places), np.nan, ORDERS[sign](places, limit))


def _holds(cells: pd.Series, condition: Filter) -> NDArray[np.bool_]:
    number = pd.to_numeric(condition.value, errors="coerce")
    if condition.sign in ORDERS:
        if cells.dtype == object or np.isnan(number):
            raise InputError(f"The filter {condition} needs a number and a column of numbers.")
        return ORDERS[condition.sign](cells, number).to_numpy()
    if cells.dtype == object:
        equal = cells.str.casefold() == condition.value.casefold()
    else:
        equal = cells == _flag_or(number, condition.value)
    if not equal.any():
        values = (f"{v:g}" if isinstance(v, float) else v for v in cells.value_counts().index)
        raise InputError(
            f"No patient has {condition.column}={condition.value}. "
            f"Its values are {listing(values, 12)}."
        )
    return (equal if condition.sign == "=" else ~equal & cells.notna()).to_numpy()


def _flag_or(number: float, text: str) -> float:
    """A yes/no column is held as 1 and 0, and is still filtered by its words."""
    return YES_NO.get(text.casefold(), number)


def pool(first: Cohort, second: Cohort) -> Cohort:
    """The patients of both, with the features of either."""
    if first.time_unit != second.time_unit:
        raise InputError(
            f"The two cohorts' times are in {first.time_unit} and {second.time_unit}. "
            "Give both the same unit."
        )
    features = {feature.name: feature for feature in (*second.features, *first.features)}
    table = pd.concat([first.table, second.table])
    pooled = replace(first, table=table, features=tuple(features.values()))
    return pooled.with_outcome(first.outcome.joined(second.outcome))
