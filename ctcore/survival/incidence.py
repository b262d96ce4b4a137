"""Cumulative incidence beside competing events: Aalen and Johansen's curve, and Gray's test."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ctcore.survival.arrays import Floats, Mask, Rows, cumulative
from ctcore.survival.kaplan_meier import Curve, kaplan_meier, log_log_band


@dataclass(frozen=True, eq=False)
class Incidence(Curve):
    """`survival` is one less the cumulative incidence. `either` is the curve of any event."""

    shown_rising: ClassVar[bool] = True
    either: Curve

    @property
    def known_until(self) -> float:
        return self.either.known_until

    @property
    def _leaving(self) -> Rows:
        return self.either.events + self.censored

    def restricted_mean_error(self, horizon: float) -> float:
        """By the delta method, over the two hazards at each time."""
        left = np.maximum(horizon - self.times, 0)
        still_lost = self.survival * left - self._areas(horizon)[::-1].cumsum()[::-1][1:]
        survivors = self.at_risk - self.either.events
        by_other = -_divided(still_lost * self.at_risk, survivors)
        by_event = by_other + self.either.before(self.times) * left
        events = self.events / self.at_risk
        other = (self.either.events - self.events) / self.at_risk
        spread = (
            by_event**2 * events + by_other**2 * other - (by_event * events + by_other * other) ** 2
        )
        return math.sqrt((spread / self.at_risk).sum())


def aalen_johansen(time: Floats, event: Mask, competing: Mask) -> Incidence:
    """The band is the delta method's, on the log-log scale of the incidence, as in R's survfit."""
    either, events = kaplan_meier(time, event | competing), kaplan_meier(time, event).events
    at_risk, before = either.at_risk.astype(float), either.before(either.times)
    incidence = np.cumsum(before * events / at_risk).clip(max=1)
    greenwood = _divided(either.events, at_risk * (at_risk - either.events))
    cross = before * events / at_risk**2
    variance = (
        incidence**2 * greenwood.cumsum()
        - 2 * incidence * np.cumsum(incidence * greenwood + cross)
        + np.cumsum(incidence**2 * greenwood + 2 * incidence * cross)
        + np.cumsum(before**2 * events * (at_risk - events) / at_risk**3)
    )
    low, high = log_log_band(incidence, _divided(np.sqrt(variance.clip(min=0)), incidence))
    return Incidence(
        either.times, 1 - incidence, 1 - high, 1 - low, either.at_risk, events, either.censored,
        either.entries, either,
    )  # fmt: skip


def gray_scores(
    time: Floats, event: Mask, competing: Mask, member: Floats
) -> tuple[Floats, Floats]:
    """Each group's excess of events and their covariance (Gray 1988), which add up over strata.

    `member` is [patients, groups]. Arrays inside are [times, groups].
    """
    times, position = np.unique(time, return_inverse=True)

    def count(chosen: Mask) -> Floats:
        each = [np.bincount(position, chosen * column, len(times)) for column in member.T]
        return np.column_stack(each)

    events, other = count(event), count(competing)
    at_risk = count(np.ones_like(event))[::-1].cumsum(axis=0)[::-1]
    free = np.cumprod(1 - _divided(events + other, at_risk), axis=0)
    free_before = np.vstack([np.ones(member.shape[1]), free[:-1]])
    incidence_before = cumulative(free_before * _divided(events, at_risk))[:-1]

    # How many of a group would still be followed, had none of them had any event.
    followed = _divided(at_risk, free_before)
    n_followed, n_events = followed.sum(axis=1, keepdims=True), events.sum(axis=1, keepdims=True)
    exposed = followed * (1 - incidence_before)
    excess = (events - n_events * _divided(exposed, exposed.sum(axis=1, keepdims=True))).sum(axis=0)

    step = n_events / n_followed
    spared = 1 - cumulative(step)
    direct = followed[:, :, None] * (np.eye(member.shape[1]) - (followed / n_followed)[:, None])
    carried = direct * _divided(step, spared[:-1])[:, :, None]
    later = carried.sum(axis=0) - carried.cumsum(axis=0)
    by_other = later * _divided(spared[1:], free)[:, None]
    by_event = direct + later - by_other
    untied = 1 - _divided((n_events - 1).clip(min=0), n_followed * free_before - 1)
    event_variance = untied * _divided(step, followed)
    other_variance = _divided(other * (at_risk - other), followed**2 * (at_risk - 1))
    parts = ((by_event, event_variance), (by_other, other_variance))
    return excess, np.sum([np.einsum("tik,tjk,tk->ij", by, by, var) for by, var in parts], axis=0)


def _divided(top: np.ndarray, bottom: np.ndarray) -> Floats:
    """Zero where nobody is left to divide by."""
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), 0.0)
