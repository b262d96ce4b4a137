"""Cox's partial likelihood, with Breslow's or Efron's rule for tied times."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ctcore.survival.arrays import Floats, cumulative
from ctcore.survival.regression.likelihood import Likelihood

# Keeps every exp(risk) above zero, however far a separated fit runs.
LOWEST_RELATIVE_RISK = -300.0

TimeWeight = Callable[[Floats], Floats]


class RiskSets(Likelihood):
    """Who is at risk at each event time, with Breslow's rule. Arrays are in the patients' order.

    A patient is at risk after their `entry`, up to and at their `time`. `weight` gives each event
    time a weight in the derivatives, to test whether an effect changes with time.

    The likelihood is a sum of terms: here, one for each event time.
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
        self.n_passed = self.times.searchsorted(times, side="right")
        self._time_of_event = self.n_passed[self.event] - 1
        self._time_weights = weight(self.times)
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

    def total_of_events(self, values: Floats) -> Floats:
        """The sum of `values` over the patients who have the event, at each event time."""
        return np.bincount(self._time_of_event, values[self.event]).astype(float)

    def exposure(self, increments: Floats) -> Floats:
        """The sum of `increments` over the event times at which each patient is at risk."""
        passed = cumulative(increments)
        if self._entry is None:
            return passed[self.n_passed]
        return passed[self.n_passed] - passed[self._n_missed]

    def baseline_hazard(self, risk: Floats) -> Floats:
        """Breslow's cumulative hazard at each event time, for a risk of zero."""
        return np.cumsum(self._events_by_time() / self._at_risk(self._weigh(np.exp(risk))))

    def log_likelihood(self, risk: Floats) -> float:
        relative = _relative(risk)
        totals = self._hazard_by_term(self._weigh(np.exp(relative)))
        events = self._share_out(self._events_by_time())
        return float(self._weigh(relative)[self.event].sum() - events @ np.log(totals))

    def expected_events(self, risk: Floats) -> Floats:
        hazard, totals, events = self._terms(risk)
        return self._exposure_to_terms(events / totals) * hazard

    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        hazard, totals, events = self._terms(risk)
        expected = self._exposure_to_terms(events / totals) * hazard
        observed = self._weigh(self.event * np.append(0.0, self._time_weights)[self.n_passed])
        means = self._means(x, hazard, totals) * np.sqrt(events)[:, None]
        weighted = x * np.sqrt(np.maximum(expected, 0))[:, None]
        return (observed - expected) @ x, weighted.T @ weighted - means.T @ means

    def score_shares(self, x: Floats, risk: Floats) -> Floats:
        hazard, totals, events = self._terms(risk)
        means = self._means(x, hazard, totals)
        shares = self._exposure_to_terms(means * (events / totals)[:, None]) * hazard[:, None]
        shares -= x * self.expected_events(risk)[:, None]
        gaps = x[self.event] - self._mean_by_time(means)[self._time_of_event]
        shares[self.event] += self._weigh(self.event)[self.event, None] * gaps
        return shares

    def firth_score(self, x: Floats, risk: Floats, covariance: Floats) -> Floats:
        """From the third central moments of `x` among those at risk."""
        hazard, totals, events = self._terms(risk)
        means, turned = self._means(x, hazard, totals), x @ covariance
        squares = (turned * x).sum(axis=1)
        moments = self._exposure_to_terms(means * (events / totals)[:, None]) * hazard[:, None]
        by_patient = self.expected_events(risk) * squares - 2 * (turned * moments).sum(axis=1)
        by_term = 2 * (means @ covariance * means).sum(axis=1)
        by_term -= self._means(squares[:, None], hazard, totals)[:, 0]
        return (by_patient @ x + (events * by_term) @ means) / 2

    def _terms(self, risk: Floats) -> tuple[Floats, Floats, Floats]:
        """Each patient's hazard, and each term's total hazard and number of events."""
        hazard = self._weigh(np.exp(_relative(risk)))
        events = self._share_out(self._time_weights * self._events_by_time())
        return hazard, self._hazard_by_term(hazard), events

    def _means(self, x: Floats, hazard: Floats, totals: Floats) -> Floats:
        """The mean of `x` among those at risk, weighted by their hazards, for each term."""
        values = x * hazard[:, None]
        return self._by_term(values, self.total(values)) / totals[:, None]

    def _events_by_time(self) -> np.ndarray:
        return self.n_events if self.weights is None else self.total_of_events(self.weights)

    def _at_risk(self, hazard: Floats) -> Floats:
        """With late entries the total is a difference, which rounding may carry too low."""
        if self._entry is None:
            return self.total(hazard)
        return np.maximum(self.total(hazard), self.total_of_events(hazard))

    def _hazard_by_term(self, hazard: Floats) -> Floats:
        return self._by_term(hazard, self._at_risk(hazard))

    def _by_term(self, values: Floats, totals: Floats) -> Floats:
        """Each term's sum of `values`, from their `totals` at each event time."""
        return totals

    def _share_out(self, events: Floats) -> Floats:
        """Each term's part of the events at its time."""
        return events

    def _mean_by_time(self, of_terms: Floats) -> Floats:
        return of_terms

    def _exposure_to_terms(self, increments: Floats) -> Floats:
        return self.exposure(increments)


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
        self._patient = with_event[np.argsort(self._time_of_event, kind="stable")]
        self._step = self.n_passed[self._patient] - 1
        self._first = self.n_events.cumsum() - self.n_events
        earlier = np.arange(len(self._step)) - self._first[self._step]
        self._gone = earlier / self.n_events[self._step]

    def _by_term(self, values: Floats, totals: Floats) -> Floats:
        tied = np.add.reduceat(values[self._patient], self._first)
        return totals[self._step] - (self._gone * tied[self._step].T).T

    def _share_out(self, events: Floats) -> Floats:
        return (events / self.n_events)[self._step]

    def _mean_by_time(self, of_terms: Floats) -> Floats:
        return np.add.reduceat(of_terms, self._first) / self.n_events[:, None]

    def _exposure_to_terms(self, increments: Floats) -> Floats:
        exposure = self.exposure(np.add.reduceat(increments, self._first))
        missed = np.add.reduceat((self._gone * increments.T).T, self._first)
        exposure[self._patient] -= missed[self._step]
        return exposure


def _relative(risk: Floats) -> Floats:
    return np.maximum(risk - risk.max(), LOWEST_RELATIVE_RISK)
