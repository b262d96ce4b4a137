"""Firth's penalised likelihood, whose maximum is finite even where a group has no events.

The penalty is half the log determinant of the information. Intervals and tests come from the
profile of the penalised likelihood, since Wald's are poor where it is so lopsided.
"""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import scipy
from scipy.special import chdtrc

from ctcore.survival.arrays import Floats
from ctcore.survival.concordance import Z_95
from ctcore.survival.regression.likelihood import Likelihood

# Keeps the information invertible when columns repeat each other.
PENALTY = 1e-6
LARGEST_SCORE = 1e-3
MAX_DOUBLINGS = 10


class Firth:
    """`x` is standardised, and so are the `coefficients`. `spread` is what it was divided by."""

    def __init__(self, x: Floats, likelihood: Likelihood, spread: Floats) -> None:
        intercepts, self._likelihood = likelihood.with_intercepts()
        self._x, self._spread = np.hstack([x, intercepts]), spread
        self._best, self._peak = self._maximise(np.zeros(self._x.shape[1]), [])
        self.coefficients, self.converged = self._best[: len(spread)], math.isfinite(self._peak)

    def p(self, columns: Sequence[int]) -> float:
        """The penalised likelihood ratio test that these coefficients are all zero."""
        return float(chdtrc(len(columns), self._deviance(columns, 0.0)))

    def limits(self, column: int) -> tuple[float, float]:
        """The 95% limits of a log ratio, for one unit of the column. NaN if one is not found."""
        low, high = (self._limit(column, side) / self._spread[column] for side in (-1, 1))
        return low, high

    def _limit(self, column: int, side: int) -> float:
        def excess(value: float) -> float:
            return math.sqrt(self._deviance([column], value)) - Z_95

        near, step = self._best[column], side * self._spread[column]
        for _ in range(MAX_DOUBLINGS):
            if excess(near + step) > 0:
                with suppress(ValueError):  # a fit on the way did not converge
                    return scipy.optimize.brentq(excess, near, near + step, xtol=1e-6 * abs(step))
                break
            near, step = near + step, 2 * step
        return math.nan

    def _deviance(self, columns: Sequence[int], value: float) -> float:
        start = self._best.copy()
        start[list(columns)] = value
        return float(np.maximum(2 * (self._peak - self._maximise(start, columns)[1]), 0))

    def _maximise(self, start: Floats, fixed: Sequence[int]) -> tuple[Floats, float]:
        """The best coefficients with those `fixed` as they start, and the height there or NaN."""
        beta, free = start.copy(), np.setdiff1d(np.arange(len(start)), fixed)

        def loss(values: Floats) -> tuple[float, Floats]:
            beta[free] = values
            height, score = self._penalised(beta)
            return -height, -score[free]

        best = scipy.optimize.minimize(loss, beta[free], jac=True).x if len(free) else beta[free]
        depth, slope = loss(best)
        return beta, -depth if np.all(np.abs(slope) < LARGEST_SCORE) else math.nan

    def _penalised(self, beta: Floats) -> tuple[float, Floats]:
        likelihood, x, risk = self._likelihood, self._x, self._x @ beta
        score, information = likelihood.derivatives(x, risk)
        information = information + PENALTY * np.eye(len(beta))
        height = likelihood.log_likelihood(risk) + np.linalg.slogdet(information)[1] / 2
        covariance = np.linalg.inv(information).astype(float)
        return float(height), score + likelihood.firth_score(x, risk, covariance)
