"""From held-out predictions to figures with intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.columns import labelled_subgroups
from ctcore.evaluation.results import UNKNOWN, CalibrationPoint, Performance, Role, Subgroup
from ctcore.evaluation.splits import N_FOLDS, TEST_SHARE
from ctcore.outcomes import Survival
from ctcore.survival.arrays import Floats
from ctcore.survival.calibration import Calibration
from ctcore.survival.concordance import Estimate
from ctcore.survival.folds import stratified_folds
from ctcore.survival.metrics import Status, time_average
from ctcore.survival.resampling import across_splits, jackknife

# Later than this share of the times, few patients would each carry a large weight.
LAST_QUANTILE = 0.9
AUC_QUANTILES = (0.15, 0.3, 0.45, 0.6, 0.75, 0.9)
N_BRIER_TIMES = 40
N_JACKKNIFE_GROUPS = 40
MAX_CALIBRATION_GROUPS, PATIENTS_PER_CALIBRATION_GROUP = 8, 50
MIN_SUBGROUP_EVENTS = 10


@dataclass(frozen=True, eq=False)
class Prediction:
    """For the patients at `rows`: `survival` is [patients, the judge's `times`]."""

    rows: NDArray[np.int64]
    risk: Floats
    survival: Floats

    def take(self, chosen: NDArray[np.bool_]) -> "Prediction":
        return Prediction(self.rows[chosen], self.risk[chosen], self.survival[chosen])


def averaged(predictions: Sequence[Prediction]) -> Prediction:
    """Each patient's mean over the splits that tested them."""
    rows, counts = np.unique(np.concatenate([p.rows for p in predictions]), return_counts=True)
    risk, survival = np.zeros(len(rows)), np.zeros((len(rows), predictions[0].survival.shape[1]))
    for prediction in predictions:
        places = rows.searchsorted(prediction.rows)
        risk[places] += prediction.risk
        survival[places] += prediction.survival
    return Prediction(rows, risk / counts, survival / counts[:, None])


@dataclass(frozen=True, eq=False)
class Judge:
    """The outcomes, and the times at which every model is measured against them."""

    outcome: Survival
    judged: NDArray[np.bool_]
    horizon: float
    until: float

    @classmethod
    def of(
        cls, cohort: Cohort, judged: NDArray[np.bool_], horizon: float | None, limit: float = np.inf
    ) -> "Judge":
        """`limit` is the last time for which the models can predict."""
        outcome = cohort.survival
        times = outcome.time[judged]
        last = times[times < times.max()].max(initial=0)
        until = float(min(np.quantile(times, LAST_QUANTILE), last, limit))
        if horizon is None:
            horizon = min(float(f"{np.median(times):.2g}"), until)
        else:
            outcome.take(judged).check_horizon(horizon)
        return cls(outcome, judged, horizon, until)

    @cached_property
    def times(self) -> Floats:
        """The Brier score's times, and then the horizon."""
        return np.append(np.linspace(0, self.until, N_BRIER_TIMES), self.horizon)

    @cached_property
    def auc_times(self) -> tuple[float, ...]:
        events = self._own.time[self._own.event & (self._own.time <= self.until)]
        if not len(events):
            return ()
        return tuple(np.unique(np.quantile(events, AUC_QUANTILES, method="lower")).tolist())

    @cached_property
    def _own(self) -> Survival:
        return self.outcome.take(self.judged)

    @cached_property
    def _statuses(self) -> dict[float, Status]:
        """Among the judged patients."""
        return {time: self._own.status(time) for time in (*self.times, *self.auc_times)}

    def prediction(
        self, rows: NDArray[np.int64], risk: Floats, calibration: Calibration, scale: float = 1.0
    ) -> Prediction:
        """`scale` turns the cohort's times into the calibration's unit. NaN if none is known."""
        if np.isnan(scale):
            return Prediction(rows, risk, np.full((len(rows), len(self.times)), np.nan))
        return Prediction(rows, risk, calibration.survival(risk, self.times * scale))

    def brier_without_features(self) -> float:
        times = self.times[:-1]
        scores = [self._statuses[time].brier(self._own.observed(time).value) for time in times]
        return time_average(scores, times)

    def by_split(self, predictions: Sequence[Prediction]) -> Floats:
        """[splits, measures]."""
        return np.array([self._measures(prediction) for prediction in predictions])

    def jackknifed(self, predictions: Sequence[Prediction]) -> Floats:
        """[1 + groups, measures]: the mean over splits, and then without each group of patients."""
        rows = np.concatenate([prediction.rows for prediction in predictions])
        n_groups, group = min(N_JACKKNIFE_GROUPS, len(rows)), np.zeros(len(self.outcome))
        group[rows] = stratified_folds(self.outcome.event[rows], n_groups, seed=0)
        parts = (
            [prediction.take(group[prediction.rows] != index) for prediction in predictions]
            for index in range(-1, n_groups)
        )
        return np.array([pd.DataFrame(self.by_split(part)).mean() for part in parts])

    def calibration(self, prediction: Prediction) -> tuple[CalibrationPoint, ...]:
        chance = prediction.survival[:, -1]
        if np.isnan(chance).any():
            return ()
        n_groups = np.clip(len(chance) // PATIENTS_PER_CALIBRATION_GROUP, 2, MAX_CALIBRATION_GROUPS)
        group = np.quantile(chance, np.arange(1, n_groups) / n_groups).searchsorted(chance)
        points = []
        for index in np.unique(group):
            rows = prediction.rows[group == index]
            observed = self.outcome.take(rows).curve.estimate_at(self.horizon)
            points.append(
                CalibrationPoint(float(chance[group == index].mean()), observed, len(rows))
            )
        return tuple(points)

    def _measures(self, prediction: Prediction) -> list[float]:
        """Harrell's C, Uno's C, the integrated Brier score, then the AUC at each time."""
        places, risk = self.judged.cumsum()[prediction.rows] - 1, prediction.risk
        status = {time: own.take(places) for time, own in self._statuses.items()}
        times = self.times[:-1]
        scores = [status[time].brier(1 - prediction.survival[:, i]) for i, time in enumerate(times)]
        return [
            self._own.take(places).concordance(risk),
            self._own.weighted_concordance(risk, self.until, places),
            time_average(scores, times),
            *(status[time].auc(risk) for time in (self.horizon, *self.auc_times)),
        ]


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """Every model's predictions for the same test sets. `fixed` models were not refitted."""

    judge: Judge
    predictions: Mapping[str, Sequence[Prediction]]
    fixed: bool = False

    @cached_property
    def _replicates(self) -> dict[str, Floats]:
        measure = self.judge.jackknifed if self._n_splits < N_FOLDS else self.judge.by_split
        return {name: measure(own) for name, own in self.predictions.items()}

    @cached_property
    def by_patient(self) -> dict[str, Prediction]:
        return {name: averaged(own) for name, own in self.predictions.items()}

    @property
    def _n_splits(self) -> int:
        return len(next(iter(self.predictions.values())))

    def c_index(self, name: str) -> Estimate:
        if self.fixed:
            own = self.predictions[name][0]
            return self.judge.outcome.take(own.rows).concordance_interval(own.risk)
        return self._estimate(self._replicates[name][:, 0])

    def difference(self, name: str, other: str) -> Estimate:
        """One model's C-index less another's."""
        if name == other:
            return UNKNOWN
        return self._estimate(self._replicates[name][:, 0] - self._replicates[other][:, 0], -1.0)

    def performance(self, name: str, label: str, role: Role, versus: str) -> Performance:
        replicates = self._replicates[name]
        c = self.c_index(name)
        uno_c, brier, auc, *auc_curve = (self._estimate(column) for column in replicates.T[1:])
        return Performance(
            label=label,
            role=role,
            c_index=c.value,
            low=c.low,
            high=c.high,
            difference=self.difference(versus, name),
            uno_c=uno_c,
            auc=auc,
            brier=brier,
            auc_curve=tuple(auc_curve),
            by_split=tuple(self.judge.by_split(self.predictions[name])[:, 0].tolist()),
            calibration=self.judge.calibration(self.by_patient[name]),
        )

    def subgroups(
        self, cohort: Cohort, columns: Sequence[str], names: Sequence[str]
    ) -> tuple[Subgroup, ...]:
        rows, found = self.by_patient[names[0]].rows, []
        for label, mask in labelled_subgroups(cohort, columns):
            if not (inside := mask[rows]).any():
                continue
            outcome = self.judge.outcome.take(rows[inside])
            c_index = {
                name: outcome.concordance_interval(self.by_patient[name].risk[inside])
                if outcome.n_informative >= MIN_SUBGROUP_EVENTS
                else UNKNOWN
                for name in names
            }
            found.append(Subgroup(label, len(outcome), outcome.n_events, c_index))
        return tuple(found)

    def _estimate(self, values: Floats, lowest: float = 0.0) -> Estimate:
        """Under one round of folds, the splits are too few to tell their own variance."""
        if self._n_splits < N_FOLDS:
            overlap = 0 if self.fixed else self._n_splits * TEST_SHARE / (1 - TEST_SHARE)
            estimate = jackknife(float(values[0]), values[1:], inflation=1 + overlap)
        else:
            estimate = across_splits(values, TEST_SHARE)
        return Estimate(estimate.value, *np.clip([estimate.low, estimate.high], lowest, 1).tolist())
