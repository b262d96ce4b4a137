"""The outcomes against which held-out predictions are measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.compare.estimators import Forecast
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask, Rows
from ctcore.survival.metrics import Status, time_average

# Later than this share of the times, few patients would each carry a large weight.
LAST_QUANTILE = 0.9
AUC_QUANTILES = (0.15, 0.3, 0.45, 0.6, 0.75, 0.9)
N_BRIER_TIMES = 40


@dataclass(frozen=True, eq=False)
class Prediction:
    """For the patients at `rows`: the `chance` of the event by the horizon, and the `error` whose
    mean is the integrated Brier score. `order` ranks them as `risk` does, on a scale that holds
    from one split to another.
    """

    rows: Rows
    risk: Floats
    chance: Floats
    error: Floats
    order: Floats

    def take(self, chosen: Mask) -> "Prediction":
        return Prediction(*(array[chosen] for array in vars(self).values()))


def averaged(predictions: Sequence[Prediction]) -> Prediction:
    """Each patient's mean over the splits that tested them."""
    tested, *parts = map(np.concatenate, zip(*(vars(p).values() for p in predictions), strict=True))
    rows, place, counts = np.unique(tested, return_inverse=True, return_counts=True)
    return Prediction(rows, *(np.bincount(place, part) / counts for part in parts))


@dataclass(frozen=True, eq=False)
class EvaluationTimes:
    """The times at which every model is measured. For an outcome without times, they are 0."""

    outcome: Outcome
    judged: Mask
    horizon: float = 0.0
    until: float = 0.0

    @classmethod
    def of(
        cls, cohort: Cohort, judged: Mask, horizon: float | None, limit: float = np.inf
    ) -> "EvaluationTimes":
        """`limit` is the last time for which the models can predict."""
        if horizon is not None:
            cohort.outcome.take(judged).check_horizon(horizon)
        if not cohort.outcome.timed:
            return cls(cohort.outcome, judged)
        outcome = cohort.survival.take(judged)
        last = outcome.time[outcome.time < outcome.time.max()].max(initial=0)
        until = float(min(np.quantile(outcome.time, LAST_QUANTILE), last, limit))
        if horizon is None:
            return cls(cohort.outcome, judged, min(outcome.usual_horizon, until), until)
        if horizon > limit:
            raise InputError(
                f"The horizon must be within the model's follow-up, which ends at {limit:.3g}, "
                f"not {horizon:g}."
            )
        if not outcome.status(horizon).event.any():
            raise InputError(f"Nobody has had the event by {horizon:g}. Choose a later horizon.")
        return cls(cohort.outcome, judged, horizon, until)

    @cached_property
    def auc_times(self) -> tuple[float, ...]:
        events = self._judged_outcome.event_times()
        if not len(events := events[events <= self.until]):
            return ()
        return tuple(np.unique(np.quantile(events, AUC_QUANTILES, method="lower")).tolist())

    def prediction(self, rows: Rows, forecast: Forecast, order: Floats | None = None) -> Prediction:
        """`forecast` and `order` are of the patients at `rows`."""
        times = self._brier_times
        chances = forecast.probability(np.append(times, self.horizon))
        statuses = [self._statuses[time].take(self._places[rows]) for time in times]
        errors = [at.weight * (at.event - chances[:, i]) ** 2 for i, at in enumerate(statuses)]
        error = time_average(errors, times)
        order = forecast.risk if order is None else order
        return Prediction(rows, forecast.risk, chances[:, -1].copy(), error, order)

    def brier_without_features(self) -> float:
        scores = [
            self._statuses[t].brier(self._judged_outcome.observed(t).value)
            for t in self._brier_times
        ]
        return float(time_average(scores, self._brier_times))

    def measures(self, prediction: Prediction) -> list[float]:
        """Harrell's C, the same pooled, Uno's C, the integrated Brier score, then each AUC."""
        places, risk = self._places[prediction.rows], prediction.order
        outcome = self._judged_outcome
        if not len(places):
            return [math.nan] * (5 + len(self.auc_times))
        tested = outcome.take(places)
        return [
            tested.concordance(risk),
            math.nan if tested.strata is None else tested.pooled().concordance(risk),
            outcome.weighted_concordance(risk, self.until, places),
            float(prediction.error.mean()),
            *(
                _auc_within(tested, self._statuses[time].take(places), risk)
                for time in (self.horizon, *self.auc_times)
            ),
        ]

    @cached_property
    def _judged_outcome(self) -> Outcome:
        return self.outcome.take(self.judged)

    @cached_property
    def _places(self) -> Rows:
        """From a row of the cohort to its place among the judged patients."""
        return self.judged.cumsum() - 1

    @cached_property
    def _brier_times(self) -> Floats:
        """The Brier score's, from when the first patient enters."""
        first = min(self._judged_outcome.arrays.get("entry", np.zeros(1)).min(), self.until)
        return np.unique(np.linspace(first, self.until, N_BRIER_TIMES))

    @cached_property
    def _statuses(self) -> dict[float, Status]:
        """Among the judged patients."""
        return {
            t: self._judged_outcome.status(t)
            for t in (*self._brier_times, self.horizon, *self.auc_times)
        }


def _auc_within(outcome: Outcome, status: Status, risk: Floats) -> float:
    """Over the pairs of each stratum."""
    right = pairs = 0.0
    for rows in outcome.by_stratum.values():
        stratum = status.take(rows)
        if n_pairs := float((stratum.weight @ stratum.event) * (stratum.weight @ ~stratum.event)):
            right, pairs = right + n_pairs * stratum.auc(risk[rows]), pairs + n_pairs
    return right / pairs if pairs else math.nan
