"""A score to add up by hand: whole points for each step of a few factors.

A ridge regression on every factor's steps, which starts from the lexicon's effects, says what the
risks should be. The score is the few factors, and the smallest points, that come nearest to it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.evaluation.columns import MAX_SCORE_VALUES, levels_of
from ctcore.evaluation.compare.design import usable_features
from ctcore.evaluation.compare.estimators import Estimator, Fitted, Forecast, percentiles
from ctcore.evaluation.compare.splits import N_FOLDS
from ctcore.evaluation.regression.terms import term_of
from ctcore.evaluation.results import PointsFactor, PointsLevel, PointsTable, PointsTotal
from ctcore.evaluation.strata import cut_names
from ctcore.lexicon.names import level_key
from ctcore.privacy import OTHERS, SMALLEST_CELL
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.calibration import Calibration
from ctcore.survival.folds import stratified_folds
from ctcore.training.recognition.lookalikes import lookalikes
from ctcore.training.ridge import fit_likeliest
from ctcore.training.schema import Schema
from ctcore.training.settings import Settings

MOST_FACTORS, MOST_POINTS_A_STEP = 5, 6
# A factor must explain this share of the regression's variance, and rounding may lose this share.
LEAST_GAIN, MOST_LOST = 0.02, 0.03
# A measured number is cut near its mean and a standard deviation to either side, by rank.
CUT_QUANTILES = (0.16, 0.5, 0.84)


@dataclass(frozen=True, eq=False)
class Steps:
    """A feature as steps 0, 1, 2 and so on: a number by its `cuts`, or a category by `places`.

    A missing value takes the `typical` step, and a level with no place that of the `others`.
    """

    feature: Feature
    cuts: tuple[float, ...] = ()
    places: Mapping[str, int] = field(default_factory=dict)
    others: int | None = None
    typical: int = 0

    @property
    def last(self) -> int:
        return len(self.cuts) or max(self.places.values())

    def known(self, table: pd.DataFrame) -> Floats:
        cells = table[self.feature.name]
        if self.places:
            steps = cells.map(self.places).to_numpy(dtype=float)
            steps = steps if self.others is None else np.nan_to_num(steps, nan=self.others)
        else:
            steps = np.searchsorted(self.cuts, cells.to_numpy(dtype=float), side="right")
        return np.where(cells.isna(), np.nan, steps)

    def __call__(self, table: pd.DataFrame) -> Floats:
        return np.nan_to_num(self.known(table), nan=self.typical)

    def names(self, cohort: Cohort) -> list[str]:
        if self.places:
            names = [
                ", ".join(level for level, place in self.places.items() if place == step)
                for step in range(self.last + 1)
            ]
            return [name or OTHERS for name in names]
        cells = cohort.table[self.feature.name].dropna()
        if cells.nunique() == 2:
            return [level.capitalize() for level in term_of(cohort, self.feature.name).levels]
        if (cells % 1).any():
            return list(cut_names(self.cuts))
        inner = (
            f"{a:.10g}" if b - a == 1 else f"{a:.10g} to {b - 1:.10g}"
            for a, b in pairwise(self.cuts)
        )
        first = "0" if self.cuts[0] == 1 and cells.min() == 0 else f"Under {self.cuts[0]:.10g}"
        return [first, *inner, f"{self.cuts[-1]:.10g} or more"]


Points = Sequence[tuple[Steps, int]]


def _totals(points: Points, table: pd.DataFrame) -> Floats:
    """A factor with negative points counts down from its last step, so that none is below 0."""
    each = (n * (steps(table) - steps.last * (n < 0)) for steps, n in points)
    return sum(each, np.zeros(len(table)))


@dataclass(frozen=True, eq=False)
class FittedPoints(Fitted):
    """The `calibration` is of totals less their `centre`, over their `spread`."""

    points: Points
    centre: float
    spread: float
    calibration: Calibration

    def forecast(self, cohort: Cohort) -> Forecast:
        totals = _totals(self.points, cohort.table)
        return self._forecast(totals, cohort.outcome_arrays.get("strata"))

    def order(self, cohort: Cohort) -> Floats:
        return percentiles(self.risk(cohort))

    def table(self, cohort: Cohort, horizon: float) -> PointsTable:
        """Its totals stop short of those that only a handful of these patients reach."""
        factors = []
        for steps, n in self.points:
            each = [n * (step - steps.last * (n < 0)) for step in range(steps.last + 1)]
            levels = tuple(map(PointsLevel, steps.names(cohort), each))
            feature = steps.feature
            factors.append(PointsFactor(feature.name, feature.label, levels, each[steps.typical]))
        reached = np.sort(_totals(self.points, cohort.table))
        totals = np.arange(reached[SMALLEST_CELL - 1], reached[-SMALLEST_CELL] + 1)
        chances = self._forecast(totals, None).probability(np.array([horizon]))[:, 0]
        rows = map(PointsTotal, totals.astype(int).tolist(), chances.tolist())
        return PointsTable(tuple(factors), tuple(rows))

    def _forecast(self, totals: Floats, strata: np.ndarray | None) -> Forecast:
        risk = self.calibration.risk((totals - self.centre) / self.spread)
        return Forecast.calibrated(risk, self.calibration, strata)


@dataclass(frozen=True, eq=False)
class PointsScore(Estimator):
    """`effects` are the lexicon's, by column. Of `settings`, only the features' filter counts."""

    settings: Settings
    effects: Mapping[str, float]

    def fit(self, cohort: Cohort, seed: int = 0) -> FittedPoints:
        """What a total means is learned from scores that were chosen without their patients."""
        schema, outcome = Schema.of(cohort), cohort.outcome
        values, steps_of = schema.values(cohort.table), cache(partial(_candidates, cohort))

        def choose(rows: Mask) -> tuple[Points, Floats, float, float]:
            used = usable_features(schema, values[rows], outcome.take(rows), self.settings)
            candidates = [s for i in np.flatnonzero(used) for s in steps_of(schema.features[i])]
            points = self._choose(candidates, cohort.take(rows))
            totals = _totals(points, cohort.table)
            return points, totals, float(totals[rows].mean()), float(totals[rows].std()) or 1.0

        folds = stratified_folds(outcome.event, N_FOLDS, [seed, 2], lookalikes(cohort).group)
        held_out = np.zeros(len(cohort))
        for unseen in folds == np.unique(folds)[:, None]:
            _, totals, centre, spread = choose(~unseen)
            held_out[unseen] = (totals[unseen] - centre) / spread
        points, _, centre, spread = choose(np.ones(len(cohort), dtype=bool))
        return FittedPoints(points, centre, spread, outcome.calibrate(held_out))

    def _choose(self, candidates: Sequence[Steps], cohort: Cohort) -> Points:
        x = np.reshape([steps(cohort.table) for steps in candidates], (-1, len(cohort))).T
        varies = np.flatnonzero(np.ptp(x, axis=0)).tolist()
        if not varies:
            return []
        candidates, x = [candidates[i] for i in varies], x[:, varies] - x[:, varies].mean(axis=0)
        known = [self.effects.get(s.feature.name, 0.0) * (s.others is None) for s in candidates]
        expected = x / x.std(axis=0) @ known
        coefficients, _, trust = fit_likeliest(x, cohort.outcome.likelihood, expected)
        risk = x @ coefficients + trust * expected
        chosen = _forward(x, risk, lambda column: candidates[column].feature.name)
        whole = _rounded(x[:, chosen], risk)
        return [(candidates[column], n) for column, n in zip(chosen, whole, strict=True) if n]


def _forward(x: Floats, risk: Floats, feature_of: Callable[[int], str]) -> list[int]:
    """The columns that explain most of the risk, one after another, and one for each feature."""
    chosen: list[int] = []
    left, free = risk, np.ones(x.shape[1], dtype=bool)
    for _ in range(MOST_FACTORS):
        sizes = (x**2).sum(axis=0)
        gains = free * (left @ x) ** 2 / (sizes + 1e-9)
        if gains[best := int(gains.argmax())] <= LEAST_GAIN * (risk @ risk):
            break
        chosen.append(best)
        free &= [feature_of(column) != feature_of(best) for column in range(len(free))]
        unit = x[:, best] / np.sqrt(sizes[best])
        left, x = left - unit * (unit @ left), x - np.outer(unit, unit @ x)
    return chosen


def _rounded(x: Floats, risk: Floats) -> list[int]:
    """The smallest whole points that rank patients almost as the exact ones do."""
    if not x.size:
        return []
    exact = np.linalg.lstsq(x, risk, rcond=None)[0]
    for most in range(1, MOST_POINTS_A_STEP + 1):
        whole = np.round(most * exact / np.abs(exact).max())
        if np.corrcoef(x @ whole, x @ exact)[0, 1] ** 2 >= 1 - MOST_LOST:
            break
    return whole.astype(int).tolist()


def _candidates(cohort: Cohort, feature: Feature) -> list[Steps]:
    """One for a number or for ordered levels, and else one for each level. No outcome is used."""
    cells = cohort.table[feature.name].dropna()
    if feature.kind != "category":
        found = [Steps(feature, cuts)] if (cuts := _cuts(cohort, feature, cells)) else []
    else:
        counts = cells.value_counts()
        levels = [level for level in levels_of(cells, feature) if counts[level] >= SMALLEST_CELL]
        order = dict(feature.meaning.order) if feature.meaning else {}
        ranks = {level: order[level_key(level)] for level in levels if level_key(level) in order}
        places = {level: sorted({*ranks.values()}).index(rank) for level, rank in ranks.items()}
        if any(places.values()):
            found = [Steps(feature, places=places)]
        elif len(levels) == len(counts) == 2:
            found = [Steps(feature, places={level: i for i, level in enumerate(levels)})]
        else:
            apart = (level for level in levels if len(cells) - counts[level] >= SMALLEST_CELL)
            found = [Steps(feature, places={level: 1}, others=0) for level in apart]
    return [replace(s, typical=round(np.nanmedian(s.known(cohort.table)))) for s in found]


def _cuts(cohort: Cohort, feature: Feature, cells: pd.Series) -> tuple[float, ...]:
    """At a score's own values, at multiples of the number's usual step, or else at few digits."""
    values = np.sort(cells.to_numpy(dtype=float))

    def filled(cuts: Floats) -> tuple[float, ...]:
        """Those that leave more than a handful of patients in every step."""
        kept, below = [], 0
        for cut in np.unique(cuts).tolist():
            n_below = int(values.searchsorted(cut))
            if below + SMALLEST_CELL <= n_below <= len(values) - SMALLEST_CELL:
                kept.append(cut)
                below = n_below
        return tuple(kept)

    if cells.nunique() <= MAX_SCORE_VALUES:
        return filled(values)
    step, wanted = term_of(cohort, feature.name).step, np.quantile(values, CUT_QUANTILES)
    # Where most patients share the lowest value, the first cut is at the next.
    wanted = wanted.clip(min=values[values > values[0]][0])
    digit = 10.0 ** np.floor(np.log10(np.where(wanted, np.abs(wanted), step)))
    finest = 0 if (values % 1).any() else 1
    sizes = (np.maximum(size, finest) for size in (step, step / 2, digit, digit / 10, digit / 100))
    return max((filled(((wanted / s).round() * s).round(10) + 0.0) for s in sizes), key=len)
