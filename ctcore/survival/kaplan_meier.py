"""The Kaplan-Meier curve, and what is read from it. Nothing is extended past the follow-up."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctcore.survival.concordance import Z_95, Estimate
from ctcore.survival.cox import Floats

ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Curve:
    """One entry for each distinct time. `low` and `high` are the pointwise 95% log-log band."""

    times: Floats
    survival: Floats
    low: Floats
    high: Floats
    at_risk: NDArray[np.int64]
    events: NDArray[np.int64]
    censored: NDArray[np.int64]

    @property
    def n_patients(self) -> int:
        return int(self.at_risk[0])

    @property
    def n_events(self) -> int:
        return int(self.events.sum())

    @property
    def known_until(self) -> float:
        """The end of follow-up, or infinity once every patient has had the event."""
        return float(self.times[-1]) if self.survival[-1] > 0 else math.inf

    def at(self, times: ArrayLike) -> Floats:
        """Survival at these times. NaN past the follow-up."""
        return self._read(self.survival, times)

    def estimate_at(self, time: float) -> Estimate:
        lines = (self.survival, self.low, self.high)
        return Estimate(*(float(self._read(line, time)) for line in lines))

    def at_risk_at(self, times: ArrayLike) -> NDArray[np.int64]:
        """How many patients were followed up to these times or beyond."""
        return np.append(self.at_risk, 0)[self.times.searchsorted(np.asarray(times, dtype=float))]

    def median(self) -> Estimate:
        """The first time at which the curve, and each edge of its band, is at most one half.

        NaN means not reached.
        """
        reached = (line <= 0.5 + ROUNDING for line in (self.survival, self.low, self.high))
        return Estimate(*(float(self.times[r.argmax()]) if r.any() else math.nan for r in reached))

    def restricted_mean(self, horizon: float) -> Estimate:
        """The area under the curve up to `horizon`. NaN if that is past the follow-up."""
        if horizon > self.known_until:
            return Estimate(math.nan, math.nan, math.nan)
        value, margin = (
            float(self._areas(horizon).sum()),
            Z_95 * self.restricted_mean_error(horizon),
        )
        return Estimate(value, max(value - margin, 0.0), min(value + margin, horizon))

    def restricted_mean_error(self, horizon: float) -> float:
        area_after = self._areas(horizon)[::-1].cumsum()[::-1][1:]
        return math.sqrt(area_after**2 @ _greenwood(self.at_risk, self.events))

    def _areas(self, horizon: float) -> Floats:
        edges = np.minimum(np.concatenate([[0.0], self.times, [horizon]]), horizon)
        return np.append(1.0, self.survival) * np.diff(edges)

    def _read(self, line: Floats, times: ArrayLike) -> Floats:
        wanted = np.asarray(times, dtype=float)
        values = np.append(1.0, line)[self.times.searchsorted(wanted, side="right")]
        return np.where(wanted > self.known_until, np.nan, values)


def kaplan_meier(time: ArrayLike, event: ArrayLike) -> Curve:
    """A patient censored at the time of an event was still at risk for it."""
    times, position, leaving = np.unique(
        np.asarray(time, dtype=float), return_inverse=True, return_counts=True
    )
    if not len(times):
        raise ValueError("A Kaplan-Meier curve needs at least one patient.")
    events = np.bincount(position[np.asarray(event, dtype=bool)], minlength=len(times))
    at_risk = leaving[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - events / at_risk)
    inside = (survival > 0) & (survival < 1)
    spread = np.zeros(len(times))
    spread[inside] = np.sqrt(_greenwood(at_risk, events).cumsum()[inside]) / np.log(
        survival[inside]
    )
    low, high = (survival ** np.exp(sign * Z_95 * spread) for sign in (-1, 1))
    # A curve that has reached zero has no variance to give it an upper limit.
    high[survival == 0] = np.nan
    return Curve(times, survival, low, high, at_risk, events, leaving - events)


def _greenwood(at_risk: NDArray[np.int64], events: NDArray[np.int64]) -> Floats:
    survivors = at_risk - events
    return np.where(survivors > 0, events / at_risk / np.maximum(survivors, 1), 0.0)
