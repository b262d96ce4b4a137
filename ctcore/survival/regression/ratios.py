"""Hazard and odds ratios for publication, and the check of proportional hazards."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from ctcore.survival.arrays import Floats, Mask, effective_size
from ctcore.survival.concordance import Z_95
from ctcore.survival.regression.firth import PENALTY, Firth
from ctcore.survival.regression.likelihood import Likelihood, newton

# A log ratio per standard deviation that is this uncertain is held up by the penalty alone.
LARGEST_ERROR = 20.0

# Why a ratio is not estimable, to follow "because".
SAME_OUTCOME = "the patients compared all have the same outcome"
ONE_SIDED = "the patients compared are all on one side of it"
CONFOUNDED = "other columns, the strata or the times of entry already tell the groups apart"
NOT_CONVERGED = "the fit did not converge"


@dataclass(frozen=True)
class Ratio:
    """With its 95% interval and p-value. NaN means not estimable, and `obstacle` then says why.

    With `firth`, the usual estimate would be zero or infinite, and this is Firth's.
    """

    value: float
    low: float
    high: float
    p: float
    n_patients: int
    n_events: int
    firth: bool = False
    obstacle: str = ""

    @property
    def bounded(self) -> bool:
        """Whether its interval has two finite ends that differ."""
        return 0 < self.low < self.high < math.inf

    def widened(self, factor: float, p: float) -> "Ratio":
        """With an interval that is `factor` times as wide on the log scale, and its p-value."""
        with np.errstate(over="ignore"):
            low, high = self.value * (np.array([self.low, self.high]) / self.value) ** factor
        return replace(self, low=float(low), high=float(high), p=p)


NO_RATIO = Ratio(math.nan, math.nan, math.nan, math.nan, 0, 0)


@dataclass(frozen=True, eq=False)
class Regression:
    """Log ratios for one unit of each column. One that is not estimable is NaN, with an obstacle.

    A `separated` column has no finite estimate of the usual kind, and takes that of the `firth`
    fit of the same model. The other columns keep theirs, which are R's.
    """

    coefficients: Floats
    covariance: Floats
    log_likelihood: float
    n_patients: int
    n_events: int
    obstacles: tuple[str, ...]
    separated: Mask
    firth: Firth | None = None

    @property
    def ratios(self) -> list[Ratio]:
        return [self.ratio(column) for column in range(len(self.coefficients))]

    def ratio(self, column: int) -> Ratio:
        """With Wald's interval or, if it is separated, the profile penalised likelihood's."""
        value, margin = self.coefficients[column], Z_95 * np.sqrt(self.covariance[column, column])
        limits = value - margin, value + margin
        if self.firth and self.separated[column]:
            limits = self.firth.limits(column)
        with np.errstate(over="ignore"):
            value, low, high = np.exp([value, *limits]).tolist()
        return Ratio(
            value, low, high, self.p([column]), self.n_patients, self.n_events,
            bool(self.separated[column]), self.obstacles[column],
        )  # fmt: skip

    def p(self, columns: Iterable[int]) -> float:
        """The test that these coefficients are all zero, among those that are estimable.

        It is Wald's or, if one is separated, the penalised likelihood ratio's.
        """
        known = [column for column in columns if not self.obstacles[column]]
        if not known:
            return math.nan
        if self.firth and self.separated[known].any():
            return self.firth.p(known)
        beta, covariance = self.coefficients[known], self.covariance[known][:, known]
        errors = np.sqrt(covariance.diagonal())
        z, correlation = beta / errors, covariance / np.outer(errors, errors)
        return float(chdtrc(len(known), z @ np.linalg.pinv(correlation) @ z))


def regress(x: ArrayLike, likelihood: Likelihood, weights: Floats | None = None) -> Regression:
    """One model of the columns of `x`, [patients, columns], with no penalty to speak of.

    With `weights` for the patients, every interval and test is Wald's, with robust errors.
    """
    standard, spread = _standardised(x)
    event, n_columns = likelihood.event, len(spread)
    counts, separated = (len(event), int(event.sum())), np.zeros(n_columns, dtype=bool)
    if not event.any():
        unknown = np.nan * spread, np.nan * np.outer(spread, spread), math.nan
        return Regression(*unknown, *counts, (SAME_OUTCOME,) * n_columns, separated)
    if weights is not None:
        # Weights that add up to Kish's effective size put the likelihood on its usual scale.
        likelihood = likelihood.weighted(weights * effective_size(weights) / weights.sum())

    fit = newton(standard, likelihood, PENALTY)
    beta, obstacles, firth = fit.coefficients, np.full(n_columns, "", dtype=object), None
    covariance = _covariance(standard, likelihood, beta)
    loose = _is_loose(fit.information) | (not fit.converged)
    if loose.any():
        information = likelihood.derivatives(standard, np.zeros(len(event)))[1]
        idle = _is_loose(information + PENALTY * np.eye(n_columns))
        obstacles[idle] = SAME_OUTCOME if event.all() and idle.all() else CONFOUNDED
        obstacles[np.ptp(standard, axis=0) == 0] = ONE_SIDED
        separated = loose & ~idle
    if separated.any():
        firth = Firth(standard, likelihood, spread)
        beta = np.where(separated, firth.coefficients, beta)
        either = separated[:, None] | separated
        covariance[either] = _covariance(standard, likelihood, firth.coefficients)[either]
        if not firth.converged:
            obstacles[separated] = NOT_CONVERGED
    unit = np.where(obstacles == "", spread, np.nan)
    return Regression(
        beta / unit, covariance / np.outer(unit, unit), fit.log_likelihood, *counts,
        tuple(obstacles), separated & (obstacles == ""), firth if weights is None else None,
    )  # fmt: skip


def _is_loose(information: Floats) -> Mask:
    return np.abs(np.linalg.inv(information).diagonal()) > LARGEST_ERROR**2


def _covariance(x: Floats, likelihood: Likelihood, beta: Floats) -> Floats:
    """The sandwich. With weights, no error is smaller than the model itself expects.

    A robust error sees only the residuals. Where a few patients carry nearly all of a group's
    weight, the fit follows them, and their residuals all but vanish.
    """
    risk, ridge = x @ beta, PENALTY * np.eye(len(beta))
    inverse = np.linalg.inv(likelihood.derivatives(x, risk)[1] + ridge)
    covariance = inverse @ (likelihood.score_variance(x, risk) + ridge) @ inverse
    if likelihood.weights is None:
        return covariance
    information = likelihood.weighted(likelihood.weights**2).derivatives(x, risk)[1]
    expected = (inverse @ information @ inverse).diagonal()
    wider = np.sqrt(np.maximum(expected / covariance.diagonal(), 1))
    return covariance * np.outer(wider, wider)


def proportional_hazards(
    x: ArrayLike, terms: Sequence[Sequence[int]], weighted: Callable[[int], Likelihood]
) -> list[float]:
    """For each term's columns of `x`, the score test for adding them times `g(time)`.

    `weighted(k)` weighs each event time by g**k. A term that has no finite estimate gets NaN.
    """
    standard, likelihood = _standardised(x)[0], weighted(0)
    fit = newton(standard, likelihood, PENALTY)
    loose, risk = _is_loose(fit.information) | (not fit.converged), standard @ fit.coefficients
    score, cross = weighted(1).derivatives(standard, risk)
    information = likelihood.derivatives(standard, risk)[1] + PENALTY * np.eye(len(score))
    variance = weighted(2).derivatives(standard, risk)[1]
    variance -= cross @ np.linalg.solve(information, cross)

    def p(columns: list[int]) -> float:
        if not columns or loose[columns].any():
            return math.nan
        inverse = np.linalg.pinv(variance[np.ix_(columns, columns)])
        return float(chdtrc(len(columns), max(score[columns] @ inverse @ score[columns], 0.0)))

    return [p(list(columns)) for columns in terms]


def _standardised(x: ArrayLike) -> tuple[Floats, Floats]:
    columns = np.asarray(x, dtype=float)
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1.0)
    return (columns - columns.mean(axis=0)) / spread, spread
