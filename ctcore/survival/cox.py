"""Ridge Cox regression by Newton's method, with Breslow's rule for tied times.

Training fits many of these and must run where lifelines is not installed.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MAX_STEPS = 50
MAX_HALVINGS = 30
TOLERANCE = 1e-7
# Keeps every exp(risk) above zero, however far a separated fit runs.
LOWEST_RELATIVE_RISK = -300.0


class RiskSets:
    """Who is still at risk at each event time. Arrays are in the patients' own order."""

    def __init__(self, time: ArrayLike, event: ArrayLike) -> None:
        times = np.asarray(time, dtype=float)
        self.event = np.asarray(event, dtype=bool)
        self.times, self.n_events = np.unique(times[self.event], return_counts=True)
        self._by_time = np.argsort(times, kind="stable")
        self._starts = times[self._by_time].searchsorted(self.times)
        self._n_passed = self.times.searchsorted(times, side="right")

    def total(self, values: Floats) -> Floats:
        """The sum of `values` over the patients at risk, at each event time."""
        between = np.add.reduceat(values[self._by_time], self._starts)
        return between[::-1].cumsum(axis=0)[::-1]

    def baseline_hazard(self, risk: Floats) -> Floats:
        """Breslow's cumulative hazard at each event time, for a risk of zero."""
        return np.cumsum(self.n_events / self.total(np.exp(risk)))

    def expected_events(self, risk: Floats) -> Floats:
        """Each patient's cumulative hazard at the end of their follow-up."""
        risk = _relative(risk)
        return np.append(0.0, self.baseline_hazard(risk))[self._n_passed] * np.exp(risk)

    def log_likelihood(self, risk: Floats) -> float:
        risk = _relative(risk)
        return float(risk[self.event].sum() - self.n_events @ np.log(self.total(np.exp(risk))))

    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        """The score and the information of the columns of `x`, at this risk."""
        hazard = np.exp(_relative(risk))
        expected = self.expected_events(risk)
        means = self.total(x * hazard[:, None]) / self.total(hazard)[:, None]
        means *= np.sqrt(self.n_events)[:, None]
        weighted = x * np.sqrt(expected)[:, None]
        return (self.event - expected) @ x, weighted.T @ weighted - means.T @ means


def _relative(risk: Floats) -> Floats:
    return np.maximum(risk - risk.max(), LOWEST_RELATIVE_RISK)


@dataclass(frozen=True, eq=False)
class CoxFit:
    """Log hazard ratios. `covariance` is the inverse of the penalised information."""

    coefficients: Floats
    covariance: Floats
    log_likelihood: float


def fit_cox(
    x: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    penalty: ArrayLike = 1e-6,
    offset: ArrayLike = 0.0,
    start: ArrayLike = 0.0,
) -> CoxFit:
    """Maximise the log partial likelihood less `sum(penalty * coefficient**2) / 2`.

    `x` is [patients, columns]. `penalty` is one positive number, or one for each column.
    `offset` is a known part of each patient's risk, and `start` a first guess.
    """
    columns = np.asarray(x, dtype=float)
    columns = columns - columns.mean(axis=0)
    sets = RiskSets(time, event)
    known = np.asarray(offset, dtype=float)
    penalties = np.full(columns.shape[1], penalty, dtype=float)

    def objective(beta: Floats) -> float:
        return sets.log_likelihood(columns @ beta + known) - float(penalties @ beta**2) / 2

    beta = np.full(columns.shape[1], start, dtype=float)
    for _ in range(MAX_STEPS):
        score, information = sets.derivatives(columns, columns @ beta + known)
        score, information = score - penalties * beta, information + np.diag(penalties)
        step = np.linalg.solve(information, score)
        if score @ step < TOLERANCE:
            beta = beta + step
            break
        reached = objective(beta)
        for _ in range(MAX_HALVINGS):
            if objective(beta + step) >= reached:
                break
            step /= 2
        beta = beta + step
    covariance = np.linalg.inv(information).astype(float)
    return CoxFit(beta, covariance, sets.log_likelihood(columns @ beta + known))
