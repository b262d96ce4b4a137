"""Another hospital's cohort in a model's terms: its names, its units and its levels."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.lexicon.cleaning import cleaned
from ctcore.lexicon.factors import Factor
from ctcore.lexicon.headings import has_unit
from ctcore.lexicon.levels import place_of
from ctcore.lexicon.meaning import Meaning, chief
from ctcore.lexicon.names import level_key, listing, plain_key, words
from ctcore.lexicon.sexes import SEX, spelled_out
from ctcore.lexicon.units import Numbers, scaled, within
from ctcore.notices import Notice, whom

# A column of at least so many values that are mostly impossible holds something else.
FEWEST_TO_DOUBT = 3


@dataclass(frozen=True, eq=False)
class Alignment:
    """`columns` has the file's column for each feature that has another name there."""

    cohort: Cohort
    columns: dict[str, str]
    notices: tuple[Notice, ...]


def align(
    cohort: Cohort,
    features: Sequence[Feature],
    levels: Sequence[Sequence[str]],
    *,
    nearest: bool = True,
) -> Alignment:
    """The cohort with the columns of a model's features renamed and converted, where need be.

    `levels` has each feature's categories. A level that the model lacks becomes the `nearest` one
    that it has, or else stays as it is.
    """
    if not any(feature.meaning for feature in features):
        return Alignment(cohort, {}, ())
    columns, changed, notices = columns_for(cohort, features), {}, []
    for feature, known in zip(features, levels, strict=True):
        meaning, column = feature.meaning, columns.get(feature.name)
        if not (meaning and column and (factor := meaning.definition)):
            continue
        cells, found = cohort.table[column], cohort.meanings.get(column)
        if meaning.factor == SEX and meaning.itself and not (found and len(found.places) == 2):
            spelled, said = spelled_out(cells, column, dict(meaning.places))
            notices += [notice for notice in said if notice not in cohort.warnings]
            if spelled is not cells:
                cells, found, changed[column] = spelled, None, (spelled, feature)
        if meaning.form == "measure":
            converted, said = _in_unit(cells, found, meaning, factor)
        else:
            converted, said = _on_levels(cells, found, feature, known, factor, nearest)
        notices += said
        if converted is not None:
            changed[column] = (converted, feature)
    renamed = {name: old for name, old in columns.items() if plain_key(name) != plain_key(old)}
    if renamed:
        pairs = listing((f"{column} as {name}" for name, column in renamed.items()), 30)
        notices.insert(0, Notice("matched_by_factor", f"Read {pairs}.", level="note"))
    if changed or renamed:
        cohort = _rewritten(cohort, changed, {old: name for name, old in renamed.items()})
    return Alignment(cohort, renamed, tuple(notices))


def columns_for(cohort: Cohort, features: Sequence[Feature]) -> dict[str, str]:
    """The column of each feature that has a meaning: by its name, or else by its factor.

    By factor, there must be no doubt on either side. A plain `Stage` may be a `FIGO stage`, but a
    clinical stage is no pathological one.
    """
    loose = {plain_key(column): column for column in cohort.table}
    named = {
        f.name: f.name if f.name in cohort.table else loose.get(plain_key(f.name)) for f in features
    }
    taken = {*named.values(), *cohort.reading.exclude}
    free = {name: meaning for name, meaning in cohort.meanings.items() if name not in taken}
    wanted = {f.name: f.meaning for f in features if f.meaning}
    columns = {name: column for name in wanted if (column := named[name])}
    for exact in (True, False):
        absent = {name: meaning for name, meaning in wanted.items() if name not in columns}
        for name, meaning in absent.items():
            column = chief({c: m for c, m in free.items() if _same(meaning, m, exact)})
            if column is None:
                continue
            if chief({n: m for n, m in absent.items() if _same(m, free[column], exact)}) == name:
                columns[name] = column
                del free[column]
    return columns


def _same(first: Meaning, second: Meaning, exact: bool) -> bool:
    """Whether two columns hold one quantity, such that one can be put in the other's terms."""
    if first.factor != second.factor or not (factor := first.definition):
        return False
    if first.label != second.label and (exact or factor.label not in (first.label, second.label)):
        return False
    measures = all(meaning.form == "measure" and meaning.itself for meaning in (first, second))
    return measures or bool(first.places and second.places)


def _in_unit(
    cells: pd.Series, found: Meaning | None, wanted: Meaning, factor: Factor
) -> tuple[pd.Series | None, list[Notice]]:
    """A unit guessed from a few values yields to the model's, if the heading is the same."""
    name, notices = str(cells.name), []
    if cells.dtype == object or (found and found.factor != wanted.factor):
        return None, []
    before = numbers = cells.to_numpy(dtype=float)
    same_heading = found is None or words(found.heading) == words(wanted.heading)
    several = len(factor.units) > 1 or has_unit(wanted.heading) or has_unit(name)
    if found and found.size and wanted.size and found.size != wanted.size:
        if found.guessed and same_heading and _possible(numbers * wanted.size, factor):
            notices.append(_assumed(name, wanted.unit))
        else:
            numbers = scaled(numbers, found.size / wanted.size)
            said = f"{name} was converted from {found.unit} to the model's {wanted.unit}."
            notices.append(Notice("unit_converted", said, level="note"))
            if found.guessed:
                notices.append(_assumed(name, found.unit))
    elif found and several and not same_heading and not (found.size and wanted.size):
        notices.append(_assumed(name, wanted.unit or f"the unit of the model's {wanted.heading}"))
    kept, said_of_values = cleaned(name, numbers, wanted)
    n_known = int(np.isfinite(numbers).sum())
    if n_known < FEWEST_TO_DOUBT or 2 * np.isfinite(kept).sum() > n_known:
        numbers, notices = kept, notices + said_of_values
    same = np.array_equal(numbers, before, equal_nan=True)
    return None if same else pd.Series(numbers, cells.index), notices


def _assumed(name: str, unit: str | None) -> Notice:
    said = f"{name} is taken to be in {unit}. If it is not, state its unit, as in its heading."
    return Notice("unit_assumed", said, options=["factor"])


def _possible(numbers: Numbers, factor: Factor) -> bool:
    assert factor.range is not None
    return bool(within(numbers[~np.isnan(numbers)], factor.range).all())


def _on_levels(
    cells: pd.Series,
    found: Meaning | None,
    feature: Feature,
    known: Sequence[str],
    factor: Factor,
    nearest: bool,
) -> tuple[pd.Series | None, list[Notice]]:
    """Each cell as the model's level, or code, with the same place on the factor's scale."""
    name, wanted, text = str(cells.name), feature.meaning, feature.kind == "category"
    assert wanted is not None
    places = dict(wanted.places)
    spelled = {level_key(level): level for level in known} if text else {k: k for k in places}
    targets = {spelled[key]: place for key, place in places.items() if key in spelled}
    if not targets or (found and found.factor != wanted.factor):
        return None, []
    if found and found.places:
        given = dict(found.places)
    elif wanted.itself and wanted.form == ("levels" if cells.dtype == object else "codes"):
        given = {level_key(cell): place_of(factor, cell) for cell in cells.dropna().unique()}  # type: ignore[misc]
    else:
        return None, []
    numbered = wanted.form == "codes" and wanted.itself and factor.codes
    values, approximate = {}, {}
    for cell in cells.dropna().unique():
        key, place = level_key(cell), given.get(level_key(cell))
        if place is None or (key in spelled and places.get(key) == place):
            continue
        level = min(targets, key=lambda level: _distance(place, key, targets[level], level))
        if numbered and factor.codes and feature.kind == "number":
            values[cell] = f"{int(place) + factor.codes[0]}"
        elif targets[level] == place or (not text and targets[level] == int(place)):
            values[cell] = level
        elif nearest:
            values[cell] = approximate[cell] = level
        elif not text:
            return None, []
    if text and cells.dtype != object:
        values = {cell: f"{cell:g}" for cell in cells.dropna().unique()} | values
    if not values and (text or cells.dtype != object):
        return None, []
    converted = cells.map(lambda cell: values.get(cell, cell), na_action="ignore").astype(object)
    converted = converted if text else pd.to_numeric(converted, errors="coerce").astype(float)
    if converted.equals(cells):
        return None, []
    said = f"The values of {name} were matched to the model's by their place on the scale."
    notices = [Notice("levels_matched", said, level="note")]
    if approximate:
        rows = np.flatnonzero(cells.isin(list(approximate)))
        patients = whom(rows, cells)
        pairs = listing(f"{level_key(cell).upper()} as {to}" for cell, to in approximate.items())
        said = f"The model has not seen the {name} of {patients}, and takes the nearest it has."
        notices = [Notice("nearest_level", said, private=f"It reads {pairs}.", rows=rows)]
    return converted, notices


def _distance(place: float, key: str, other: float, level: str) -> tuple[bool, float, float]:
    """IIIC is nearer to IIIA than to IV. Of two levels in one place, the one spelled more alike."""
    likeness = difflib.SequenceMatcher(None, key, level_key(level)).ratio()
    return int(place) != int(other), round(abs(place - other), 6), -likeness


def _rewritten(
    cohort: Cohort, changed: dict[str, tuple[pd.Series, Feature]], names: dict[str, str]
) -> Cohort:
    """With the `changed` columns, which now mean what the model's features do, and new names."""
    table, meanings = cohort.table.copy(deep=False), dict(cohort.meanings)
    features, labels = {f.name: f for f in cohort.features}, dict(cohort.labels)
    for column, (cells, feature) in changed.items():
        assert feature.meaning is not None
        table[column], labels[column] = cells, feature.label
        meanings[column] = meaning = _converted(feature.meaning, meanings.get(column), cells)
        if column in features:
            features[column] = replace(feature, name=column, meaning=meaning)

    def final(name: str) -> str:
        return names.get(name, name)

    return replace(
        cohort,
        table=table.rename(columns=names, copy=False),
        features=tuple(replace(f, name=final(f.name)) for f in features.values()),
        unused=tuple(replace(column, name=final(column.name)) for column in cohort.unused),
        labels={final(name): label for name, label in labels.items()},
        meanings={final(name): meaning for name, meaning in meanings.items()},
        roles=replace(cohort.roles, strata=cohort.roles.strata and final(cohort.roles.strata)),
    )


def _converted(meaning: Meaning, found: Meaning | None, cells: pd.Series) -> Meaning:
    """The model's meaning, which also places the levels that only the file has."""
    if found and found.form == meaning.form == "measure":
        return replace(found, unit=meaning.unit, guessed=False)
    if not (found and found.places and meaning.places):
        return meaning
    present = set(map(level_key, cells.dropna().unique()))
    kept = {key: place for key, place in found.places if key in present}
    places = sorted((kept | dict(meaning.places)).items(), key=lambda pair: pair[1])
    order = tuple(places) if meaning.form == "levels" and meaning.itself else meaning.order
    return replace(meaning, places=tuple(places), order=order)
