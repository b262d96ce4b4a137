"""Hazard ratios for publication, and the check of proportional hazards.

Tied times follow Efron's rule, as in R and lifelines, so that the figures match theirs. Follow-up
recorded in whole months has enough ties for Breslow's rule to pull a ratio towards one.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import root
from scipy.special import chdtrc

from ctcore.survival.concordance import Z_95
from ctcore.survival.cox import Floats, RiskSets
from ctcore.survival.kaplan_meier import kaplan_meier

# Keeps a fit finite when columns repeat each other or a group has no events.
PENALTY = 1e-6
# A log hazard ratio per standard deviation that is this uncertain is held up by the penalty alone.
LARGEST_ERROR = 20.0
LOWEST_RELATIVE_RISK = -100.0


@dataclass(frozen=True)
class HazardRatio:
    """With its 95% Wald interval and p-value. NaN means not estimable."""

    value: float
    low: float
    high: float
    p: float
    n_patients: int
    n_events: int


def hazard_ratios(time: ArrayLike, event: ArrayLike, x: ArrayLike) -> list[HazardRatio]:
    """One Cox model of the columns of `x`, [patients, columns]: each one's ratio for one unit."""
    model = _Efron(time, event, x)
    counts = len(model.x), int(model.sets.event.sum())
    unknown = HazardRatio(math.nan, math.nan, math.nan, math.nan, *counts)
    beta = model.fit()
    if beta is None:
        return [unknown] * model.x.shape[1]
    errors = np.sqrt(np.abs(np.linalg.inv(model.equations(beta)[1]).diagonal()))
    ratios = []
    for value, error, spread in zip(beta, errors, model.spread, strict=True):
        if error > LARGEST_ERROR:
            ratios.append(unknown)
            continue
        with np.errstate(over="ignore"):
            ratio, low, high = np.exp(
                (value + np.array([0, -Z_95, Z_95]) * error) / spread
            ).tolist()
        ratios.append(
            HazardRatio(ratio, low, high, float(chdtrc(1, (value / error) ** 2)), *counts)
        )
    return ratios


def hazard_ratio(
    time: ArrayLike, event: ArrayLike, x: ArrayLike, covariates: ArrayLike | None = None
) -> HazardRatio:
    """The hazard where `x` is true over that where it is false, or for one unit of a number.

    `covariates`, [patients, columns], are adjusted for.
    """
    columns = [np.asarray(part, dtype=float) for part in (x, covariates) if part is not None]
    return hazard_ratios(time, event, np.column_stack(columns))[0]


def proportional_hazards_p(time: ArrayLike, event: ArrayLike, x: ArrayLike) -> float:
    """A small value says that the hazard ratios of `x`, [patients, columns], change with time.

    This is the score test for adding `x * g(time)`, with g the Kaplan-Meier curve.
    """
    if any(math.isnan(ratio.value) for ratio in hazard_ratios(time, event, x)):
        return math.nan
    model = _Efron(time, event, x)
    beta = model.fit()
    if beta is None or len(model.sets.times) < 3:
        return math.nan
    g = np.append(1.0, kaplan_meier(time, event).at(model.sets.times)[:-1])
    score, cross = model.derivatives(beta, g)
    information = model.equations(beta)[1]
    variance = model.derivatives(beta, g**2)[1] - cross @ np.linalg.solve(information, cross)
    return float(chdtrc(len(beta), max(score @ np.linalg.pinv(variance) @ score, 0.0)))


class _Efron:
    """The partial likelihood of standardised columns."""

    def __init__(self, time: ArrayLike, event: ArrayLike, x: ArrayLike) -> None:
        columns = np.asarray(x, dtype=float)
        self.spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1.0)
        self.x = (columns - columns.mean(axis=0)) / self.spread
        self.sets = RiskSets(time, event)
        times = np.asarray(time, dtype=float)
        self.n_passed = self.sets.times.searchsorted(times, side="right")
        # One term for each event, in order of time: its patient, its time, and the share of the
        # events tied with it that have already left the risk set.
        with_event = np.flatnonzero(self.sets.event)
        self.patient = with_event[np.argsort(times[with_event], kind="stable")]
        self.step = self.n_passed[self.patient] - 1
        self.first = self.sets.n_events.cumsum() - self.sets.n_events
        earlier = np.arange(len(self.step)) - self.first[self.step]
        self.gone = earlier / self.sets.n_events[self.step]

    def fit(self) -> Floats | None:
        if not len(self.patient):
            return None
        solution = root(self.equations, np.zeros(self.x.shape[1]), jac=True, method="lm")
        return solution.x if solution.success else None

    def equations(self, beta: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian of the penalised negative log likelihood."""
        score, information = self.derivatives(beta, np.ones(len(self.first)))
        return PENALTY * beta - score, information + PENALTY * np.eye(len(beta))

    def derivatives(self, beta: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """The score and the information, with a weight for each event time."""
        risk = self.x @ beta
        hazard = np.exp(np.maximum(risk - risk.max(), LOWEST_RELATIVE_RISK))
        values = np.column_stack([hazard, self.x * hazard[:, None]])
        tied = np.add.reduceat(values[self.patient], self.first)
        totals = self.sets.total(values)[self.step] - self.gone[:, None] * tied[self.step]
        means, weights = totals[:, 1:] / totals[:, :1], weight[self.step]
        increments = weights / totals[:, 0]
        exposure = np.append(0.0, np.add.reduceat(increments, self.first).cumsum())[self.n_passed]
        exposure[self.patient] -= np.add.reduceat(increments * self.gone, self.first)[self.step]
        information = (self.x.T * (hazard * exposure)) @ self.x - (means.T * weights) @ means
        return weights @ (self.x[self.patient] - means), information
