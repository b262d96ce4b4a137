"""Groups of patients by a score, and how their outcomes differ."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.columns import complete_covariates, feature_of, subgroups
from ctcore.evaluation.scores import Score
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.concordance import Z_95, Estimate
from ctcore.survival.cutoff import BestCutoff, best_cutoff
from ctcore.survival.kaplan_meier import Curve
from ctcore.survival.log_rank import ChiSquared
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.resampling import widening

QUANTILES = {"median": 2, "tertiles": 3, "quartiles": 4}
OPTIMAL = "optimal"
RISK_NAMES = {
    2: ("Low", "High"),
    3: ("Low", "Intermediate", "High"),
    4: ("Lowest", "Low", "High", "Highest"),
}
LEFT_OUT = -1
# One of `QUANTILES`, among the training patients, or the risks at which the groups meet.
Cutoff = str | tuple[float, ...]


@dataclass(frozen=True)
class SubgroupRatios:
    """The ratio within each of a column's subgroups. A small `p` says that they differ."""

    label: str
    ratios: dict[str, Ratio]
    p: float


@dataclass(frozen=True, eq=False)
class Strata:
    """`group` is each patient's position in `names`, or LEFT_OUT. Ratios are against the first.

    Every comparison's p-value and interval allows for a `search` for the cut-off, and for risks
    that are cross-validated. `as_in_training` says that the `cuts` are the training cohort's.
    """

    cohort: Cohort
    score: Score
    names: tuple[str, ...]
    group: NDArray[np.int64]
    cuts: tuple[float, ...] = ()
    search: BestCutoff | None = None
    as_in_training: bool = False

    @property
    def included(self) -> Mask:
        return self.group != LEFT_OUT

    @property
    def compared(self) -> int:
        """The group that stands for the others: the highest, or else the second commonest."""
        return len(self.names) - 1 if self.score.ordered else 1

    @property
    def masks(self) -> dict[str, Mask]:
        return {name: self.group == index for index, name in enumerate(self.names)}

    @property
    def boundaries(self) -> tuple[float, ...]:
        """Midway between neighbouring groups' scores, so that no rounding moves a patient."""
        scores = [self.score.values[mask] for mask in self.masks.values()]
        return tuple(float(low.max() + high.min()) / 2 for low, high in pairwise(scores))

    @cached_property
    def curves(self) -> dict[str, Curve]:
        return {name: self.cohort.survival.take(mask).curve for name, mask in self.masks.items()}

    @property
    def is_corrected(self) -> bool:
        """Whether the tests and intervals allow for how the groups were made."""
        return bool(self.search or self.score.cross_validated)

    @cached_property
    def ordinary_test(self) -> ChiSquared:
        """The outcome's own test, which may also be Gray's, as if the groups had been given."""
        return self.cohort.outcome.take(self.included).test(self.group[self.included])

    @cached_property
    def log_rank_p(self) -> float:
        if self.search:
            return self._p_of(self.search.z)
        test = self.ordinary_test
        return float(chdtrc(test.degrees_of_freedom, test.statistic / self._wider**2))

    @cached_property
    def ratios(self) -> list[Ratio]:
        """One for each group after the first, from one regression."""
        return self.adjusted_ratios(())

    @property
    def ratio(self) -> Ratio:
        return self.ratios[self.compared - 1]

    def adjusted_ratios(self, columns: Sequence[str]) -> list[Ratio]:
        """The same with these columns in the model, among the patients who have them all."""
        covariates, rows = complete_covariates(self.cohort, columns, self.included)
        return self._ratios(rows, covariates)

    @cached_property
    def cause_specific_ratios(self) -> list[Ratio]:
        """With competing events censored. Empty for any other outcome."""
        if (censored := self.cohort.outcome.cause_specific()) is None:
            return []
        return replace(self, cohort=self.cohort.with_outcome(censored)).ratios

    @cached_property
    def proportional_hazards_p(self) -> float:
        rows = self.included
        return self.cohort.outcome.take(rows).proportional_hazards_p(self._indicators[rows])

    @property
    def common_follow_up(self) -> float:
        """The last time at which every group's curve is known."""
        curves = self.curves.values()
        return min(*(c.known_until for c in curves), max(float(c.times[-1]) for c in curves))

    def restricted_mean_difference(self, index: int, horizon: float) -> Estimate:
        """A group's mean event-free time up to `horizon`, less the first group's."""
        group, first = (self.curves[self.names[i]] for i in (index, 0))
        value = group.restricted_mean(horizon).value - first.restricted_mean(horizon).value
        errors = (curve.restricted_mean_error(horizon) for curve in (group, first))
        margin = self._critical_z * math.hypot(*errors)
        return Estimate(value, value - margin, value + margin)

    def subgroup_ratios(self, column: str) -> SubgroupRatios:
        """The `compared` group against the first. The test is Cochran's, on the log ratios."""
        nothing, ratios = np.empty((len(self.cohort), 0)), {}
        for level, mask in subgroups(self.cohort, column).items():
            if (rows := mask & self.included).sum() >= SMALLEST_CELL:
                ratios[level] = self._ratios(rows, nothing)[self.compared - 1]
        known = [ratio for ratio in ratios.values() if ratio.bounded]
        p = math.nan
        if len(known) > 1:
            logs = np.log([ratio.value for ratio in known])
            weights = (2 * Z_95 / np.log([ratio.high / ratio.low for ratio in known])) ** 2
            spread = weights @ (logs - np.average(logs, weights=weights)) ** 2
            p = float(chdtrc(len(known) - 1, spread))
        return SubgroupRatios(feature_of(self.cohort, column).label, ratios, p)

    def corrected(self, ratio: Ratio) -> Ratio:
        """A ratio of these groups, with an interval and a p-value that allow for their making."""
        if self._critical_z == Z_95 or not ratio.bounded:
            return ratio
        z = -float(ndtri(max(ratio.p, sys.float_info.min) / 2))
        return ratio.widened(self._critical_z / Z_95, self._p_of(z))

    @property
    def _wider(self) -> float:
        return widening(self.score.cross_validated)

    @property
    def _critical_z(self) -> float:
        return self._wider * (self.search.critical_z if self.search else Z_95)

    def _p_of(self, z: float) -> float:
        z /= self._wider
        return self.search.p_of(z) if self.search else float(chdtrc(1, z**2))

    @cached_property
    def _indicators(self) -> Mask:
        return self.group[:, None] == np.arange(1, len(self.names))

    def _ratios(self, rows: Mask, covariates: Floats) -> list[Ratio]:
        x = np.column_stack([self._indicators[rows], covariates[rows]])
        fit = self.cohort.outcome.take(rows).regress(x)
        return [self.corrected(fit.ratio(column)) for column in range(len(self.names) - 1)]


def stratify(
    cohort: Cohort, score: Score, cutoff: str | float = "median", *, as_in_training: bool = False
) -> Strata:
    """`cutoff` is `median`, `tertiles`, `quartiles`, `optimal`, or numbers, as in `1,50`. Each
    of those is an upper group's lowest value.

    Patients with equal scores always share a group, so ties can leave fewer groups than asked for.
    `as_in_training` takes a median or other quantiles from the cohort that the model learned from.
    """
    known = score.known
    outcome = cohort.outcome.take(known)
    if not outcome.n_informative:
        raise InputError(
            f"{score.label} gives a value to {known.sum():,} patients here, with "
            f"{outcome.informative_text()} among them, so there is nothing to compare."
        )
    group = np.full(len(cohort), LEFT_OUT)
    if score.levels:
        group[known] = score.values[known]
        names = [f"{score.label}: {level}" if score.ordered else level for level in score.levels]
        return Strata(cohort, score, tuple(names), group)

    if as_in_training and cutoff in QUANTILES:
        return _at_training_cuts(cohort, score, QUANTILES[str(cutoff)])
    values, search, custom = score.values[known], None, cutoff not in (*QUANTILES, OPTIMAL)
    if cutoff == OPTIMAL:
        search = best_cutoff(outcome.residuals(), values)
        cuts = [search.value] if search else []
    elif custom:
        cuts = read_cuts(cutoff)
        cuts = cuts if len(set(np.searchsorted(cuts, values, side="right"))) > len(cuts) else []
    else:
        cuts = _quantiles(values, str(cutoff))
    if not cuts:
        raise InputError(
            f"This cut-off does not divide the patients: {score.label} runs from "
            f"{values.min():.4g} to {values.max():.4g}. Choose another."
        )
    group[known] = np.searchsorted(cuts, values, side="right" if custom else "left")
    return Strata(cohort, score, _names(score, cuts, custom), group, tuple(cuts), search)


def _at_training_cuts(cohort: Cohort, score: Score, n_groups: int) -> Strata:
    """A group in which nobody here falls is left out."""
    wanted = 100 * np.arange(1, n_groups) / n_groups
    cuts = np.interp(wanted, np.arange(101), score.training_percentiles).tolist()
    group = np.full(len(cohort), LEFT_OUT)
    filled, group[score.known] = np.unique(
        np.searchsorted(cuts, score.values[score.known]), return_inverse=True
    )
    names = tuple(f"{RISK_NAMES[n_groups][index]} risk" for index in filled)
    if len(names) < 2:
        raise InputError(
            f"At the training cohort's cut-offs, all of these patients are in one group "
            f"({names[0]}). Use this cohort's own."
        )
    return Strata(cohort, score, names, group, tuple(cuts), as_in_training=True)


def read_cuts(cutoff: str | float) -> list[float]:
    """The numbers in a text such as `1,50`, in rising order."""
    try:
        return sorted({float(part) for part in str(cutoff).strip("()[] ,").split(",")})
    except ValueError:
        raise InputError(
            f"There is no cut-off {cutoff!r}. Give numbers with commas between them or, for "
            f"groups, one of: {', '.join([*QUANTILES, OPTIMAL])}."
        ) from None


def cut_names(cuts: Sequence[float]) -> tuple[str, ...]:
    """Of the groups that begin at these values, and of the one below them."""
    inner = (f"{low:.10g} to under {high:.10g}" for low, high in pairwise(cuts))
    return f"Under {cuts[0]:.10g}", *inner, f"{cuts[-1]:.10g} or more"


def _quantiles(values: Floats, cutoff: str) -> list[float]:
    shares = np.arange(1, QUANTILES[cutoff]) / QUANTILES[cutoff]
    cuts = np.unique(np.quantile(values, shares, method="inverted_cdf"))
    return cuts[cuts < values.max()].tolist()


def _names(score: Score, cuts: Sequence[float], custom: bool) -> tuple[str, ...]:
    if score.is_risk:
        return tuple(f"{name} risk" for name in RISK_NAMES[len(cuts) + 1])
    if custom:
        return cut_names(cuts)
    # As many digits as tell the cut-offs apart.
    digits = next((n for n in range(4, 17) if len({f"{c:.{n}g}" for c in cuts}) == len(cuts)), 17)
    texts = [f"{float(f'{cut:.{digits}g}'):.{max(digits, 10)}g}" for cut in cuts]
    inner = (f"Over {low}, up to {high}" for low, high in pairwise(texts))
    return (f"Up to {texts[0]}", *inner, f"Over {texts[-1]}")
