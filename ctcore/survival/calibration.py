"""Give a ranking the scale of a log hazard, or of log odds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ctcore.survival.arrays import Floats
from ctcore.survival.cox import RiskSets
from ctcore.survival.likelihood import Likelihood, fit_ridge

# Log hazard per standard deviation of the score. A slope fitted below zero would turn a useless
# ranking round, using the very outcomes it is then judged on.
LOWEST_SLOPE = 0.01
SLOPE_PENALTY = 0.5
MAX_BASELINE_POINTS = 200


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """The cumulative hazard of a patient whose risk is 0, and the events up to each time."""

    times: tuple[float, ...]
    hazard: tuple[float, ...]
    n_events: tuple[int, ...]
    follow_up: float

    @classmethod
    def breslow(cls, sets: RiskSets, risk: Floats, follow_up: float) -> "Baseline":
        n_events = sets.n_events.cumsum()
        steps = np.linspace(1, sets.n_events.sum(), MAX_BASELINE_POINTS * sets.event.any())
        kept = np.unique(n_events.searchsorted(steps))
        return cls(
            times=tuple(sets.times[kept].tolist()),
            hazard=tuple(sets.baseline_hazard(risk)[kept].tolist()),
            n_events=tuple(n_events[kept].tolist()),
            follow_up=follow_up,
        )

    def at(self, times: Floats) -> Floats:
        """NaN past the follow-up."""
        hazard = np.append(0.0, self.hazard)[np.searchsorted(self.times, times, side="right")]
        return np.where(times > self.follow_up, np.nan, hazard)


@dataclass(frozen=True, kw_only=True)
class Calibration(Baseline):
    """`risk = intercept + slope * (score - centre)`, with the baseline of all the patients.

    With `odds`, risk is the log odds of a yes/no event, and a baseline multiplies those odds at
    any time. `strata` has each stratum's own baseline.
    """

    centre: float
    slope: float
    slope_error: float
    intercept: float = 0.0
    odds: bool = False
    strata: dict[str, Baseline] = field(default_factory=dict)

    def risk(self, score: ArrayLike, stretch: ArrayLike = 1.0) -> Floats:
        deviation = np.asarray(score, dtype=float) - self.centre
        return self.intercept + self.slope * deviation * np.asarray(stretch)

    def survival(
        self, risk: ArrayLike, times: ArrayLike, strata: Sequence[str] | np.ndarray | None = None
    ) -> Floats:
        """The chance of not having had the event, [patients, times]. NaN past the follow-up.

        A patient whose stratum is not known takes the baseline of all the patients.
        """
        wanted = np.atleast_1d(np.asarray(times, dtype=float))
        relative = np.exp(np.asarray(risk, dtype=float)).reshape(-1, 1)
        hazard = relative * self.at(wanted)
        for name, baseline in self.strata.items() if strata is not None else ():
            inside = np.asarray(strata) == name
            hazard[inside] = relative[inside] * baseline.at(wanted)
        return 1 / (1 + hazard) if self.odds else np.exp(-hazard)


def fit_slope(score: Floats, likelihood: Likelihood) -> tuple[float, float]:
    """The log hazard or odds for one unit of a held-out score, and its standard error."""
    spread = float(score.std()) or 1.0
    fit = fit_ridge(score[:, None] / spread, likelihood, penalty=SLOPE_PENALTY)
    slope = max(float(fit.coefficients[0]), LOWEST_SLOPE)
    return slope / spread, float(np.sqrt(fit.covariance[0, 0])) / spread
