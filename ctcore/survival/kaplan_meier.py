"""The Kaplan-Meier curve, and what is read from it. Nothing is extended past the follow-up."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctcore.survival.arrays import Floats
from ctcore.survival.concordance import UNKNOWN, Z_95, Estimate

ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Curve:
    """One entry for each distinct time. `low` and `high` are the pointwise 95% log-log band.

    `entries` are the times of delayed entry, in order. `shown_rising` curves are drawn as one less
    their survival.
    """

    shown_rising: ClassVar[bool] = False
    times: Floats
    survival: Floats
    low: Floats
    high: Floats
    at_risk: NDArray[np.int64]
    events: NDArray[np.int64]
    censored: NDArray[np.int64]
    entries: Floats

    @property
    def n_patients(self) -> int:
        return int(self._leaving.sum())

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

    def before(self, times: ArrayLike) -> Floats:
        """Survival just before these times."""
        return np.append(1.0, self.survival)[
            self.times.searchsorted(np.asarray(times, dtype=float))
        ]

    def estimate_at(self, time: float) -> Estimate:
        lines = (self.survival, self.low, self.high)
        return Estimate(*(float(self._read(line, time)) for line in lines))

    def at_risk_at(self, times: ArrayLike) -> NDArray[np.int64]:
        """How many patients had entered by these times, and were followed up to them or beyond."""
        wanted = np.asarray(times, dtype=float)
        gone = np.append(0, self._leaving.cumsum())[self.times.searchsorted(wanted)]
        waiting = len(self.entries) - self.entries.searchsorted(wanted, side="right")
        return self.n_patients - gone - waiting

    @property
    def _leaving(self) -> NDArray[np.int64]:
        return self.events + self.censored

    def median(self) -> Estimate:
        """The first time at which the curve, and each edge of its band, is at most one half.

        NaN means not reached.
        """
        reached = (line <= 0.5 + ROUNDING for line in (self.survival, self.low, self.high))
        return Estimate(*(float(self.times[r.argmax()]) if r.any() else math.nan for r in reached))

    def restricted_mean(self, horizon: float) -> Estimate:
        """The area under the curve up to `horizon`. NaN if that is past the follow-up."""
        if horizon > self.known_until:
            return UNKNOWN
        value = float(self._areas(horizon).sum())
        margin = Z_95 * self.restricted_mean_error(horizon)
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


def kaplan_meier(time: ArrayLike, event: ArrayLike, entry: ArrayLike | None = None) -> Curve:
    """A patient censored at the time of an event was at risk for it; one who entered then, not."""
    times, position, leaving = np.unique(
        np.asarray(time, dtype=float), return_inverse=True, return_counts=True
    )
    if not len(times):
        raise ValueError("A Kaplan-Meier curve needs at least one patient.")
    events = np.bincount(position[np.asarray(event, dtype=bool)], minlength=len(times))
    entries = np.sort(np.asarray([] if entry is None else entry, dtype=float))
    at_risk = leaving[::-1].cumsum()[::-1] - (len(entries) - entries.searchsorted(times))
    survival = np.cumprod(1 - events / at_risk)
    low, high = log_log_band(survival, np.sqrt(_greenwood(at_risk, events).cumsum()))
    # A curve that has reached zero has no variance to give it an upper limit.
    high[survival == 0] = np.nan
    return Curve(times, survival, low, high, at_risk, events, leaving - events, entries)


def log_log_band(share: Floats, relative_error: Floats) -> tuple[Floats, Floats]:
    # An incidence that reaches 1 is a sum, which rounding can leave just short of it.
    inside, spread = (share > 0) & (share < 1 - ROUNDING), np.zeros(len(share))
    spread[inside] = relative_error[inside] / np.log(share[inside])
    return share ** np.exp(-Z_95 * spread), share ** np.exp(Z_95 * spread)


def _greenwood(at_risk: NDArray[np.int64], events: NDArray[np.int64]) -> Floats:
    survivors = at_risk - events
    return np.where(survivors > 0, events / at_risk / np.maximum(survivors, 1), 0.0)
