"""Hazard and odds ratios for publication, and the check of proportional hazards."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from ctcore.survival.arrays import Floats
from ctcore.survival.concordance import Z_95
from ctcore.survival.likelihood import Likelihood, fit_ridge

# Keeps a fit finite when columns repeat each other or a group has no events.
PENALTY = 1e-6
# A log ratio per standard deviation that is this uncertain is held up by the penalty alone.
LARGEST_ERROR = 20.0


@dataclass(frozen=True)
class Ratio:
    """With its 95% Wald interval and p-value. NaN means not estimable."""

    value: float
    low: float
    high: float
    p: float
    n_patients: int
    n_events: int


@dataclass(frozen=True, eq=False)
class Regression:
    """Log ratios for one unit of each column. A coefficient that is not estimable is NaN."""

    coefficients: Floats
    covariance: Floats
    log_likelihood: float
    n_patients: int
    n_events: int

    @property
    def ratios(self) -> list[Ratio]:
        values, errors = self.coefficients, np.sqrt(self.covariance.diagonal())
        with np.errstate(over="ignore"):
            limits = np.exp(values + np.outer([0, -Z_95, Z_95], errors)).T.tolist()
        tests = chdtrc(1, (values / errors) ** 2).tolist()
        return [
            Ratio(value, low, high, p, self.n_patients, self.n_events)
            for (value, low, high), p in zip(limits, tests, strict=True)
        ]


def regress(x: ArrayLike, likelihood: Likelihood) -> Regression:
    """One model of the columns of `x`, [patients, columns], with no penalty to speak of."""
    standard, spread = _standardised(x)
    counts = len(standard), int(likelihood.event.sum())
    if not likelihood.event.any():
        return Regression(np.nan * spread, np.nan * np.outer(spread, spread), math.nan, *counts)
    fit = fit_ridge(standard, likelihood, penalty=PENALTY)
    risk, ridge = standard @ fit.coefficients, PENALTY * np.eye(len(spread))
    inverse = np.linalg.inv(likelihood.derivatives(standard, risk)[1] + ridge)
    covariance = inverse @ (likelihood.score_variance(standard, risk) + ridge) @ inverse
    unit = np.where(np.abs(inverse.diagonal()) > LARGEST_ERROR**2, np.nan, spread)
    return Regression(
        fit.coefficients / unit, covariance / np.outer(unit, unit), fit.log_likelihood, *counts
    )


def proportional_hazards_p(x: ArrayLike, weighted: Callable[[int], Likelihood]) -> float:
    """The score test for adding `x * g(time)`. `weighted(k)` weighs each event time by g**k."""
    standard, likelihood = _standardised(x)[0], weighted(0)
    beta = regress(standard, likelihood).coefficients
    if np.isnan(beta).any():
        return math.nan
    risk = standard @ beta
    score, cross = weighted(1).derivatives(standard, risk)
    information = likelihood.derivatives(standard, risk)[1] + PENALTY * np.eye(len(beta))
    variance = weighted(2).derivatives(standard, risk)[1]
    variance -= cross @ np.linalg.solve(information, cross)
    return float(chdtrc(len(beta), max(score @ np.linalg.pinv(variance) @ score, 0.0)))


def _standardised(x: ArrayLike) -> tuple[Floats, Floats]:
    columns = np.asarray(x, dtype=float)
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1.0)
    return (columns - columns.mean(axis=0)) / spread, spread
