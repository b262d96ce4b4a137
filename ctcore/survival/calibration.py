"""Give a ranking the scale of a log hazard."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ctcore.survival.cox import Floats, RiskSets, fit_cox

# Log hazard per standard deviation of the score. A slope fitted below zero would turn a useless
# ranking round, using the very outcomes it is then judged on.
LOWEST_SLOPE = 0.01
SLOPE_PENALTY = 0.5
MAX_BASELINE_POINTS = 200


@dataclass(frozen=True)
class Calibration:
    """`risk = slope * (score - centre)`, and the cumulative hazard of a patient whose risk is 0."""

    centre: float
    slope: float
    slope_error: float
    times: tuple[float, ...]
    hazard: tuple[float, ...]
    n_events: tuple[int, ...]
    follow_up: float

    def risk(self, score: ArrayLike) -> Floats:
        return self.slope * (np.asarray(score, dtype=float) - self.centre)

    def survival(self, risk: ArrayLike, times: ArrayLike) -> Floats:
        """The chance of being event-free, [patients, times]. NaN past the follow-up."""
        wanted = np.atleast_1d(np.asarray(times, dtype=float))
        hazard = np.append(0.0, self.hazard)[np.searchsorted(self.times, wanted, side="right")]
        hazard[wanted > self.follow_up] = np.nan
        return np.exp(-np.outer(np.exp(np.asarray(risk, dtype=float)), hazard))


def calibrate(time: ArrayLike, event: ArrayLike, score: ArrayLike) -> Calibration:
    """Fit a Cox slope and Breslow's baseline. The scores must be held-out ones.

    `n_events` counts the events up to each of the baseline's times.
    """
    scores = np.asarray(score, dtype=float)
    centre, spread = float(scores.mean()), float(scores.std()) or 1.0
    standard = (scores - centre) / spread
    fit = fit_cox(standard[:, None], time, event, penalty=SLOPE_PENALTY)
    slope = max(float(fit.coefficients[0]), LOWEST_SLOPE)
    sets = RiskSets(time, event)
    n_events = sets.n_events.cumsum()
    kept = np.unique(n_events.searchsorted(np.linspace(1, n_events[-1], MAX_BASELINE_POINTS)))
    return Calibration(
        centre=centre,
        slope=slope / spread,
        slope_error=float(np.sqrt(fit.covariance[0, 0])) / spread,
        times=tuple(sets.times[kept].tolist()),
        hazard=tuple(sets.baseline_hazard(slope * standard)[kept].tolist()),
        n_events=tuple(n_events[kept].tolist()),
        follow_up=float(np.max(np.asarray(time, dtype=float))),
    )
