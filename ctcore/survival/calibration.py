"""Give a ranking the scale of a log hazard, or of log odds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Floats
from ctcore.survival.regression.cox import RiskSets
from ctcore.survival.regression.likelihood import Likelihood, fit_ridge

# Log hazard per standard deviation of the score. A slope fitted below zero would turn a useless
# ranking round, using the very outcomes it is then judged on.
LOWEST_SLOPE = 0.01
SLOPE_PENALTY = 0.5
MAX_BASELINE_POINTS = 200
# Times these, powers of ten hold the usual horizons: 12, 18 and 36 months, 5 years, 90 days.
ROUND_TIMES = (1, 1.2, 1.5, 1.8, 2, 2.4, 3, 3.6, 4, 5, 6, 7, 8, 9)


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """The cumulative hazard of a patient whose risk is 0, and the events up to each time.

    If it is `exact`, its times are those of patients' events, and it must not be handed on. An
    atlas's baselines each say when their clock starts, in `origin`, and which features of the
    disease's extent their study left `unrecorded`.
    """

    times: tuple[float, ...]
    hazard: tuple[float, ...]
    n_events: tuple[int, ...]
    follow_up: float
    exact: bool = False
    n_patients: int = 0
    origin: str = ""
    unrecorded: tuple[int, ...] = ()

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
            exact=True,
            n_patients=len(risk),
        )

    def shareable(self) -> Self:
        """With no patient's own time: straight between round times that lie several events apart.

        Its follow-up is rounded down to two digits.
        """
        if not self.exact:
            return self
        digit = 10.0 ** (math.floor(math.log10(self.follow_up or 1)) - 1)
        end = round(math.floor(self.follow_up / digit + 1e-9) * digit, 12)
        times, n_events = np.array(self.times), np.array([0, *self.n_events])
        if not (end and n_events[times.searchsorted(end, "right")]):
            return replace(self, times=(), hazard=(), n_events=(), follow_up=end, exact=False)
        knots = self._knots(end)
        reached = times.searchsorted(knots, "right") * (knots > knots[0])
        step = next(digit * size for size in (0.05, 0.1, 0.2, 0.5) if end / digit / size <= 400)
        grid = np.arange(round(knots[0] / step) + 1, round(knots[-1] / step) + 1) * step
        grid = np.append(grid[grid < knots[-1] - step / 2].round(12), knots[-1])
        hazard = np.interp(grid, knots, np.append(0.0, self.hazard)[reached])
        counts = np.interp(grid, knots, n_events[reached]).round().clip(1).astype(int)
        return replace(
            self,
            times=tuple(grid.tolist()),
            hazard=tuple(float(f"{value:.6g}") for value in hazard),
            n_events=tuple(counts.tolist()),
            follow_up=end,
            exact=False,
        )

    def _knots(self, end: float) -> Floats:
        """From a round time before the first event to one after the last, or to the `end`."""
        powers = 10.0 ** (math.floor(math.log10(end)) + np.arange(-2, 1))
        candidates = np.outer(powers, ROUND_TIMES).round(12).ravel()
        candidates = np.append(candidates[candidates < end], end)
        counts = np.append(0, self.n_events)[np.searchsorted(self.times, candidates, "right")]
        total, last = counts[-1], 0
        if total < SMALLEST_CELL:
            return np.array([0, end])
        knots = [candidates[counts == 0].max(initial=0)]
        for time, count in zip(candidates, counts, strict=True):
            if count - last >= SMALLEST_CELL and not 0 < total - count < SMALLEST_CELL:
                knots.append(time)
                last = count
        return np.array(knots)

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

    def shareable(self) -> Self:
        """Also without the strata of a handful of patients, who then take the common baseline."""
        strata = {
            name: baseline.shareable()
            for name, baseline in self.strata.items()
            if max((baseline.n_patients, *baseline.n_events)) >= SMALLEST_CELL
        }
        return replace(super().shareable(), strata=strata)

    def as_recorded(self, values: NDArray, strata: ArrayLike) -> NDArray:
        """Patients' values, [patients, features], less those that their baselines left unrecorded.

        A baseline of advanced disease already allows for stage IV, which must not count twice.
        """
        values = values.copy()
        for name, baseline in self.strata.items():
            if baseline.unrecorded:
                values[np.ix_(np.asarray(strata) == name, baseline.unrecorded)] = np.nan
        return values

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
