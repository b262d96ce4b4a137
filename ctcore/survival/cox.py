"""Cox's partial likelihood, with Breslow's or Efron's rule for tied times."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ctcore.survival.arrays import Floats, cumulative
from ctcore.survival.likelihood import Likelihood

# Keeps every exp(risk) above zero, however far a separated fit runs.
LOWEST_RELATIVE_RISK = -300.0

TimeWeight = Callable[[Floats], Floats]


class RiskSets(Likelihood):
    """Who is at risk at each event time, with Breslow's rule. Arrays are in the patients' order.

    A patient is at risk after their `entry`, up to and at their `time`. `weight` gives each event
    time a weight in the derivatives, to test whether an effect changes with time.
    """

    def __init__(
        self,
        time: ArrayLike,
        event: ArrayLike,
        entry: ArrayLike | None = None,
        weight: TimeWeight = np.ones_like,
    ) -> None:
        times = np.asarray(time, dtype=float)
        self.event = np.asarray(event, dtype=bool)
        self.times, self.n_events = np.unique(times[self.event], return_counts=True)
        self.weights = weight(self.times)
        self.n_passed = self.times.searchsorted(times, side="right")
        self._by_time = np.argsort(times, kind="stable")
        self._starts = times[self._by_time].searchsorted(self.times)
        self._entry = None if entry is None else np.asarray(entry, dtype=float)
        if self._entry is not None:
            self._by_entry = np.argsort(-self._entry, kind="stable")
            self._n_waiting = len(times) - np.sort(self._entry).searchsorted(self.times)
            self._n_missed = self.times.searchsorted(self._entry, side="right")

    def total(self, values: Floats) -> Floats:
        """The sum of `values` over the patients at risk, at each event time."""
        between = np.add.reduceat(values[self._by_time], self._starts)
        total = between[::-1].cumsum(axis=0)[::-1]
        if self._entry is None:
            return total
        return total - cumulative(values[self._by_entry])[self._n_waiting]

    def exposure(self, increments: Floats) -> Floats:
        """The sum of `increments` over the event times at which each patient is at risk."""
        passed = cumulative(increments)
        if self._entry is None:
            return passed[self.n_passed]
        return passed[self.n_passed] - passed[self._n_missed]

    def baseline_hazard(self, risk: Floats) -> Floats:
        """Breslow's cumulative hazard at each event time, for a risk of zero."""
        return np.cumsum(self.n_events / self._at_risk(np.exp(risk)))

    def expected_events(self, risk: Floats) -> Floats:
        hazard = _hazard(risk)
        return self.exposure(self.weights * self.n_events / self._at_risk(hazard)) * hazard

    def log_likelihood(self, risk: Floats) -> float:
        hazard = _hazard(risk)
        return float(
            np.log(hazard[self.event]).sum() - self.n_events @ np.log(self._at_risk(hazard))
        )

    def means(self, x: Floats, risk: Floats) -> Floats:
        """The mean of `x` among those at risk, weighted by their hazards, at each event time."""
        hazard = _hazard(risk)
        return self.total(x * hazard[:, None]) / self._at_risk(hazard)[:, None]

    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        expected = self.expected_events(risk)
        observed = self.event * np.append(0.0, self.weights)[self.n_passed]
        means = self.means(x, risk) * np.sqrt(self.weights * self.n_events)[:, None]
        weighted = x * np.sqrt(expected)[:, None]
        return (observed - expected) @ x, weighted.T @ weighted - means.T @ means

    def _at_risk(self, hazard: Floats) -> Floats:
        """With late entries the total is a difference, which rounding may carry too low."""
        if self._entry is None:
            return self.total(hazard)
        own = np.bincount(self.n_passed[self.event] - 1, hazard[self.event])
        return np.maximum(self.total(hazard), own)


class Efron(RiskSets):
    """Efron's rule, as in R and lifelines, so that published figures match theirs.

    Follow-up in whole months has enough ties for Breslow's rule to pull a ratio towards one.
    """

    def __init__(
        self,
        time: ArrayLike,
        event: ArrayLike,
        entry: ArrayLike | None = None,
        weight: TimeWeight = np.ones_like,
    ) -> None:
        super().__init__(time, event, entry, weight)
        # One term for each event, in order of time: its patient, its time, and the share of the
        # events tied with it that have already left the risk set.
        with_event = np.flatnonzero(self.event)
        self._patient = with_event[np.argsort(self.n_passed[with_event], kind="stable")]
        self._step = self.n_passed[self._patient] - 1
        self._first = self.n_events.cumsum() - self.n_events
        earlier = np.arange(len(self._step)) - self._first[self._step]
        self._gone = earlier / self.n_events[self._step]

    def log_likelihood(self, risk: Floats) -> float:
        hazard = _hazard(risk)
        return float(np.log(hazard[self._patient] / self._hazard_by_event(hazard)).sum())

    def expected_events(self, risk: Floats) -> Floats:
        hazard = _hazard(risk)
        increments = self.weights[self._step] / self._hazard_by_event(hazard)
        exposure = self.exposure(np.add.reduceat(increments, self._first))
        exposure[self._patient] -= np.add.reduceat(increments * self._gone, self._first)[self._step]
        return exposure * hazard

    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        hazard, weights = _hazard(risk), self.weights[self._step]
        values = x * hazard[:, None]
        means = self._by_event(values, self.total(values)) / self._hazard_by_event(hazard)[:, None]
        information = (x.T * self.expected_events(risk)) @ x - (means.T * weights) @ means
        return weights @ (x[self._patient] - means), information

    def _hazard_by_event(self, hazard: Floats) -> Floats:
        return self._by_event(hazard, self._at_risk(hazard))

    def _by_event(self, values: Floats, totals: Floats) -> Floats:
        tied = np.add.reduceat(values[self._patient], self._first)
        return totals[self._step] - (self._gone * tied[self._step].T).T


def _hazard(risk: Floats) -> Floats:
    return np.exp(np.maximum(risk - risk.max(), LOWEST_RELATIVE_RISK))
