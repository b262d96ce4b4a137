"""From held-out predictions to figures with intervals."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ctcore.evaluation.compare.splits import MIN_EVENTS, N_FOLDS, TEST_SHARE
from ctcore.evaluation.horizon import AtHorizon
from ctcore.evaluation.judging import EvaluationTimes, Prediction, averaged
from ctcore.evaluation.results import TRANSFORMER, Performance, Role, Subgroup
from ctcore.outcomes import Outcome
from ctcore.survival import resampling
from ctcore.survival.arrays import Floats, Mask, Rows
from ctcore.survival.concordance import UNKNOWN, Estimate
from ctcore.survival.folds import stratified_folds

N_GROUPS = 40
# With so many events in each group, its own figure can stand in for a jackknife.
EVENTS_PER_SECTION = 25


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """Every model's predictions for the same test sets.

    If `fixed`, each has one prediction for each patient. The `outside` models learned nothing from
    these patients, while the others' risks are cross-validated.
    """

    times: EvaluationTimes
    predictions: Mapping[str, Sequence[Prediction]]
    fixed: bool = False
    outside: Collection[str] = ()

    @cached_property
    def by_patient(self) -> dict[str, Prediction]:
        return {name: averaged(splits) for name, splits in self.predictions.items()}

    @property
    def rows(self) -> Rows:
        return self.by_patient[TRANSFORMER].rows

    @cached_property
    def at_horizon(self) -> AtHorizon:
        return AtHorizon(self.times.outcome.take(self.rows), self.times.horizon)

    def c_index(self, name: str) -> Estimate:
        if self.fixed:
            return self._concordance(name, self.at_horizon.outcome, self.by_patient[name].order)
        return self._estimate(self._replicates[name][:, 0], self._wider(name))

    def difference(self, name: str, other: str) -> Estimate:
        """One model's C-index less another's."""
        if name == other:
            return UNKNOWN
        if not self.fixed:
            gaps = self._replicates[name][:, 0] - self._replicates[other][:, 0]
            return self._estimate(gaps, max(self._wider(name), self._wider(other)), lowest=-1.0)
        # Each cross-validated model adds the variance once more.
        wider = math.sqrt(self._wider(name) ** 2 + self._wider(other) ** 2 - 1)
        orders = self.by_patient[name].order, self.by_patient[other].order
        return resampling.concordance_lead(self.at_horizon.outcome.pairs, *orders, wider)

    def performance(self, name: str, label: str, role: Role) -> Performance:
        pooled, wider, at = self.by_patient[name], self._wider(name), self.at_horizon
        pooled_c, uno_c, brier, auc, *auc_curve = (
            self._estimate(column, wider) for column in self._replicates[name].T[1:]
        )
        c = self.c_index(name)
        slope = at.slope(pooled.risk, pooled.chance, wider)
        ratio = at.observed_expected(pooled.chance)
        return Performance(
            label=label,
            role=role,
            c_index=c.value,
            low=c.low,
            high=c.high,
            difference=self.difference(TRANSFORMER, name),
            uno_c=uno_c,
            auc=auc,
            brier=brier,
            auc_curve=tuple(auc_curve),
            by_split=tuple(self._by_split[name][:, 0].tolist()),
            calibration=at.groups(pooled.chance),
            pooled_c=pooled_c,
            calibration_slope=slope.value,
            calibration_slope_low=slope.low,
            calibration_slope_high=slope.high,
            observed_expected=ratio.value,
            observed_expected_low=ratio.low,
            observed_expected_high=ratio.high,
            scaled_brier=at.scaled_brier(pooled.chance, wider),
            calibration_curve=at.curve(pooled.chance, wider),
            net_benefit=at.net_benefit(pooled.chance),
        )

    def subgroup(self, label: str, mask: Mask, names: Sequence[str]) -> Subgroup:
        """`mask` covers the cohort. A patient has the mean of their held-out predictions."""
        inside = mask[self.rows]
        outcome = self.at_horizon.outcome.take(inside)
        counts = label, len(outcome), outcome.n_events
        if outcome.n_informative < MIN_EVENTS:
            note = f"Only {outcome.informative_text()}, and {MIN_EVENTS} are needed."
            return Subgroup(*counts, dict.fromkeys(names, UNKNOWN), note=note)
        pooled = self.by_patient[TRANSFORMER].take(inside)
        at = AtHorizon(outcome, self.times.horizon)
        note = "Their follow-up ends before the horizon." if math.isnan(at.observed.value) else ""
        return Subgroup(
            *counts,
            {n: self._concordance(n, outcome, self.by_patient[n].order[inside]) for n in names},
            at.slope(pooled.risk, pooled.chance, self._wider(TRANSFORMER)),
            at.observed_expected(pooled.chance),
            note,
        )

    def _wider(self, name: str) -> float:
        return resampling.widening(name not in self.outside)

    def _concordance(self, name: str, outcome: Outcome, risk: Floats) -> Estimate:
        if name in self.outside:
            return outcome.concordance_interval(risk)
        return resampling.cross_validated_concordance(outcome.pairs, risk)

    @cached_property
    def _by_split(self) -> dict[str, Floats]:
        """[splits, measures]."""
        measures = self.times.measures
        return {n: np.array([*map(measures, splits)]) for n, splits in self.predictions.items()}

    @cached_property
    def _replicates(self) -> dict[str, Floats]:
        """Under one round of folds, the splits are too few to tell their own variance.

        Then this is their mean, and after it the same for each group of patients.
        """
        if self._n_splits >= N_FOLDS:
            return self._by_split
        n_groups, group = min(N_GROUPS, len(self.rows)), np.zeros(len(self.times.outcome))
        group[self.rows] = stratified_folds(self.at_horizon.outcome.event, n_groups, seed=0)

        def mean(splits: Sequence[Prediction], index: int) -> Floats:
            parts = (p.take((group[p.rows] == index) == self._by_sections) for p in splits)
            return _mean([*map(self.times.measures, parts)])

        return {
            name: np.array(
                [_mean(self._by_split[name]), *(mean(splits, i) for i in range(n_groups))]
            )
            for name, splits in self.predictions.items()
        }

    @property
    def _n_splits(self) -> int:
        return len(self.predictions[TRANSFORMER])

    @cached_property
    def _by_sections(self) -> bool:
        outcome = self.at_horizon.outcome
        n_cells = N_GROUPS * self._n_splits * len(outcome.by_stratum)
        return outcome.n_informative >= EVENTS_PER_SECTION * n_cells

    def _estimate(self, values: Floats, wider: float, lowest: float = 0.0) -> Estimate:
        if self._n_splits >= N_FOLDS:
            estimate = resampling.across_splits(values, TEST_SHARE)
        else:
            overlap = self._n_splits * TEST_SHARE / (1 - TEST_SHARE)
            method = resampling.sections if self._by_sections else resampling.jackknife
            estimate = method(float(values[0]), values[1:], wider**2 if self.fixed else 1 + overlap)
        return Estimate(estimate.value, *np.clip([estimate.low, estimate.high], lowest, 1).tolist())


def _mean(rows: Floats | list[list[float]]) -> Floats:
    """Of each column's estimable figures."""
    return np.asarray(rows[0]) if len(rows) == 1 else pd.DataFrame(rows).mean().to_numpy()
