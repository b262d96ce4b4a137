"""How a column enters a regression: by levels, by a step, as a spline or in a product."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.errors import InputError
from ctcore.evaluation.columns import MAX_LEVELS, feature_of, levels_of
from ctcore.evaluation.strata import cut_names
from ctcore.lexicon.names import YES_NO, level_key, listing
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.regression.splines import KNOT_QUANTILES, bends

# The lowest of ordered levels is the reference, if it has this share of the patients.
SHARE_FOR_REFERENCE = 0.1
STEPS_IN_USUAL_RANGE = 5
EVENTS_FOR_FOUR_KNOTS = 100


@dataclass(frozen=True, eq=False)
class Term:
    """`values` are numbers, or positions in `levels`. NaN is missing.

    A number's ratio is for one `step`, which `per` puts in words, and it counts from its `centre`.
    With `knots` it is a spline, whose first column's ratio is that between its `quartiles`.
    `corrected` allows for how the values were made, as when they are cross-validated.
    """

    column: str
    label: str
    values: Floats
    levels: tuple[str, ...] = ()
    reference: int = 0
    step: float = 1.0
    per: str = ""
    centre: float = 0.0
    knots: tuple[float, ...] = ()
    quartiles: tuple[float, float] = (0.0, 1.0)
    corrected: Callable[[Ratio], Ratio] = lambda ratio: ratio

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.values)

    @property
    def others(self) -> list[int]:
        """The levels that have a column each."""
        return [place for place in range(len(self.levels)) if place != self.reference]

    @property
    def names(self) -> list[str]:
        """Of the columns that have a ratio to show. A spline's later ones have none."""
        return [self.levels[place] for place in self.others] if self.levels else [self.per]

    def design(self, values: Floats | None = None) -> Floats:
        """[patients, columns], of its own values or of these."""
        x = self.values if values is None else values
        if self.levels:
            return np.where(np.isnan(x)[:, None], np.nan, x[:, None] == self.others)
        line = ((x - self.centre) / self.step)[:, None]
        return np.hstack([line, self._bends(x) @ self._whitening]) if self.knots else line

    def _bends(self, x: Floats) -> Floats:
        """Zero at the centre, and equal at the two quartiles."""
        knots = np.array(self.knots)
        at_centre, low, high = bends(np.array([self.centre, *self.quartiles]), knots)
        return bends(x, knots) - at_centre - np.outer(x - self.centre, high - low) / self.step

    @cached_property
    def _whitening(self) -> Floats:
        """In a skewed column the bends are so alike that a fit would take them for one."""
        columns = self._bends(self.values[self.known])
        return np.linalg.pinv(np.linalg.qr(columns - columns.mean(axis=0), mode="r"))


def product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The columns of an interaction: each of the first's with each of the second's."""
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def term_of(
    cohort: Cohort,
    column: str,
    *,
    step: float | None = None,
    reference: str | None = None,
    cuts: Sequence[float] = (),
) -> Term:
    """A number has levels if it has `cuts`, a `reference` among its values, or only two."""
    feature = feature_of(cohort, column)
    cells = cohort.table[feature.name]
    if cuts:
        levels, values = _cut(feature, cells, cuts)
    elif feature.is_yes_or_no:
        levels = ["wild type", "altered"] if feature.gene else ["no", "yes"]
        if feature.gene and cohort.against_wild_type([feature.name]).count().item() < cells.count():
            levels[0] = "wild type, or another kind"
        values = cells.to_numpy(dtype=float)
        if reference in ("0", "1"):
            reference = levels[int(reference)]
    elif feature.kind == "category" or reference is not None or (not step and cells.nunique() == 2):
        found = levels_of(cells, feature) if cells.dtype == object else _scores(feature, cells)
        if feature.gene and cells.dtype == object:  # the wild type, the variants, the rest
            found.sort(key=lambda name: ("wild type" not in str(name), "Other " in str(name)))
        levels = [level if isinstance(level, str) else f"{level:g}" for level in found]
        values = cells.map({level: place for place, level in enumerate(found)}).to_numpy(float)
    else:
        step, per = (step, _per(step, feature)) if step else _usual_step(feature, cells)
        centre = float(cells.median()) if cells.count() else 0.0
        values = cells.to_numpy(dtype=float)
        return Term(feature.name, feature.label, values, step=step, per=per, centre=centre)
    term = Term(feature.name, feature.label, values, tuple(levels))
    if reference is not None:
        return replace(term, reference=_stated_reference(term, reference))
    return replace(term, reference=_usual_reference(term, feature) if cells.dtype == object else 0)


def as_spline(term: Term, n_events: int) -> Term:
    """With four knots, or three where events are few or values tied."""
    values = term.values[term.known]
    low, high = np.quantile(values, [0.25, 0.75]).tolist()
    for n_knots in (4, 3) if n_events >= EVENTS_FOR_FOUR_KNOTS else (3,):
        knots = np.unique(np.quantile(values, KNOT_QUANTILES[n_knots]))
        if len(knots) == n_knots and low < high and not term.levels:
            return replace(
                term, knots=tuple(knots.tolist()), quartiles=(low, high), step=high - low,
                per=f"{high:.4g} against {low:.4g} (quartiles)",
            )  # fmt: skip
    raise InputError(
        f"{term.label} has too few different values for a spline, which needs a measured number.",
        options=["spline"],
    )


def _cut(feature: Feature, cells: pd.Series, cuts: Sequence[float]) -> tuple[list[str], Floats]:
    group = np.searchsorted(cuts, cells.to_numpy(dtype=float), side="right")
    if len(set(group[cells.notna()])) <= len(cuts):
        raise InputError(
            f"These cut-offs leave a group empty: {feature.label} runs from {cells.min():.4g} to "
            f"{cells.max():.4g}.",
            options=["cutoffs"],
        )
    return list(cut_names(cuts)), np.where(cells.isna(), np.nan, group)


def _scores(feature: Feature, cells: pd.Series) -> list[float]:
    if cells.nunique() > MAX_LEVELS:
        raise InputError(
            f"{feature.label} is a measured number, so it has no reference level without cut-offs.",
            options=["reference", "cutoffs"],
        )
    return sorted(cells.dropna().unique())


def _stated_reference(term: Term, reference: str) -> int:
    keys = [level_key(level) for level in term.levels]
    if level_key(reference) not in keys:
        raise InputError(
            f"{term.label} has no level {reference!r}. It has: {listing(term.levels, MAX_LEVELS)}.",
            options=["reference"],
        )
    exact = reference in term.levels
    return term.levels.index(reference) if exact else keys.index(level_key(reference))


def _usual_reference(term: Term, feature: Feature) -> int:
    """The lowest of ordered levels, or the one that says no, unless it is rare: the commonest."""
    sizes = np.bincount(term.values[term.known].astype(int), minlength=1)
    ordered = feature.meaning and feature.meaning.order
    for place, key in enumerate(map(level_key, term.levels)):
        natural = not place if ordered else key == "negative" or YES_NO.get(key) == 0
        if natural and sizes[place] >= SHARE_FOR_REFERENCE * sizes.sum():
            return place
    return int(sizes.argmax())


def _usual_step(feature: Feature, cells: pd.Series) -> tuple[float, str]:
    """A power of ten: from the lexicon's usual range if the unit is known, or from the spread."""
    meaning = feature.meaning
    if meaning and meaning.itself and meaning.size and (factor := meaning.definition):
        if meaning.unit in ("days", "months"):
            return 10 / meaning.size, "per 10 years"
        low, high = factor.usual or (0, 1)
        step = 10.0 ** round(math.log10((high - low) / STEPS_IN_USUAL_RANGE / meaning.size))
        if step < cells.max() - cells.min():
            return step, _per(step, feature)
    spread = cells.std()
    step = 10.0 ** math.floor(math.log10(2 * spread)) if spread > 0 else 1.0
    step = max(step, 1.0) if (cells.dropna() % 1 == 0).all() else step
    return step, _per(step, feature)


def _per(step: float, feature: Feature) -> str:
    unit = feature.meaning.unit if feature.meaning and feature.meaning.itself else None
    if unit and unit[0].isalpha():
        return f"per {step:,.10g} {unit}"
    if unit == "%":
        return f"per {step:,.10g} percentage point{'' if step == 1 else 's'}"
    if unit and unit[0].isdigit():
        return f"per {step:,.10g} × {unit}"
    return "per unit" if step == 1 else f"per {step:,.10g}"
