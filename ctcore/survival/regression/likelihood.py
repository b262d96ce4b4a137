"""Ridge regression by Newton's method, for any likelihood of a risk that is linear in its columns.

Training fits many of these and must run where lifelines is not installed.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ctcore.survival.arrays import Floats, Mask, Rows

MAX_STEPS = 100
MAX_HALVINGS = 30
TOLERANCE = 1e-7
# Rounding can hide a gain in the log likelihood that is as small as this.
ROUNDING = 1e-4


class Likelihood(ABC):
    """The baseline or intercept is profiled out, so adding a constant to `risk` changes nothing."""

    event: Mask
    weights: Floats | None = None

    @abstractmethod
    def log_likelihood(self, risk: Floats) -> float: ...

    @abstractmethod
    def expected_events(self, risk: Floats) -> Floats:
        """For each patient. `event` less this, both weighted, is the log likelihood's gradient."""

    @abstractmethod
    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        """The score and the information of the columns of `x`, at this risk."""

    @abstractmethod
    def score_shares(self, x: Floats, risk: Floats) -> Floats:
        """Each patient's part in the score, [patients, columns], for a robust variance."""

    @abstractmethod
    def firth_score(self, x: Floats, risk: Floats, covariance: Floats) -> Floats:
        """The gradient of half the log determinant of the information, given its inverse."""

    def variances(self, risk: Floats) -> Floats:
        """The variance of each patient's event, which weighs them in the information."""
        return self.expected_events(risk)

    def score_variance(self, x: Floats, risk: Floats) -> Floats:
        """The information or, with weights, the robust variance."""
        if self.weights is None:
            return self.derivatives(x, risk)[1]
        shares = self.score_shares(x, risk)
        return shares.T @ shares

    def weighted(self, weights: Floats) -> Self:
        """The same likelihood, with each patient counted as often as their weight says."""
        likelihood = copy(self)
        likelihood.weights = weights
        return likelihood

    def with_intercepts(self) -> tuple[Floats, "Likelihood"]:
        """A column for each intercept, and the likelihood that leaves them to the caller to fit."""
        return np.empty((len(self.event), 0)), self

    def _weigh(self, values: np.ndarray) -> Floats:
        return values if self.weights is None else values * self.weights


class Stratified(Likelihood):
    """Each part has a baseline of its own, and covers the patients at its rows."""

    def __init__(self, event: Mask, parts: Sequence[tuple[Rows, Likelihood]]) -> None:
        self.event = event
        self.parts = [(rows, part) for rows, part in parts if part.event.any()]

    def log_likelihood(self, risk: Floats) -> float:
        return sum(part.log_likelihood(risk[rows]) for rows, part in self.parts)

    def expected_events(self, risk: Floats) -> Floats:
        return self._gather(risk, lambda rows, part: part.expected_events(risk[rows]))

    def variances(self, risk: Floats) -> Floats:
        return self._gather(risk, lambda rows, part: part.variances(risk[rows]))

    def score_shares(self, x: Floats, risk: Floats) -> Floats:
        return self._gather(x, lambda rows, part: part.score_shares(x[rows], risk[rows]))

    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        score, information = np.zeros(x.shape[1]), np.zeros((x.shape[1], x.shape[1]))
        for rows, part in self.parts:
            part_score, part_information = part.derivatives(x[rows], risk[rows])
            score, information = score + part_score, information + part_information
        return score, information

    def score_variance(self, x: Floats, risk: Floats) -> Floats:
        each = (part.score_variance(x[rows], risk[rows]) for rows, part in self.parts)
        return sum(each, np.zeros((x.shape[1], x.shape[1])))

    def firth_score(self, x: Floats, risk: Floats, covariance: Floats) -> Floats:
        each = (part.firth_score(x[rows], risk[rows], covariance) for rows, part in self.parts)
        return sum(each, np.zeros(x.shape[1]))

    def weighted(self, weights: Floats) -> Self:
        likelihood = super().weighted(weights)
        likelihood.parts = [(rows, part.weighted(weights[rows])) for rows, part in self.parts]
        return likelihood

    def with_intercepts(self) -> tuple[Floats, Likelihood]:
        likelihood, columns = copy(self), [np.empty((len(self.event), 0))]
        likelihood.parts = []
        for rows, part in self.parts:
            intercepts, bare = part.with_intercepts()
            likelihood.parts.append((rows, bare))
            columns.append(np.zeros((len(self.event), intercepts.shape[1])))
            columns[-1][rows] = intercepts
        return np.hstack(columns), likelihood

    def _gather(self, like: Floats, of_part: Callable[[Rows, Likelihood], Floats]) -> Floats:
        gathered = np.zeros(like.shape)
        for rows, part in self.parts:
            gathered[rows] = of_part(rows, part)
        return gathered


@dataclass(frozen=True, eq=False)
class Fit:
    """Log hazard or odds ratios. The `information` includes the penalty."""

    coefficients: Floats
    information: Floats
    log_likelihood: float
    converged: bool

    @cached_property
    def covariance(self) -> Floats:
        return np.linalg.inv(self.information).astype(float)


def fit_ridge(
    x: ArrayLike,
    likelihood: Likelihood,
    *,
    penalty: ArrayLike = 1e-6,
    offset: ArrayLike = 0.0,
    start: ArrayLike = 0.0,
) -> Fit:
    """Maximise the log likelihood less `sum(penalty * coefficient**2) / 2`, or warn.

    `x` is [patients, columns]. `penalty` is one positive number, or one for each column.
    `offset` is a known part of each patient's risk, and `start` a first guess.
    """
    columns = np.asarray(x, dtype=float)
    fit = newton(columns - columns.mean(axis=0), likelihood, penalty, offset, start)
    if not fit.converged:
        warnings.warn(
            "A regression did not converge. A column may give the outcome away.",
            RuntimeWarning,
            stacklevel=2,
        )
    return fit


def newton(
    x: Floats,
    likelihood: Likelihood,
    penalty: ArrayLike,
    offset: ArrayLike = 0.0,
    start: ArrayLike = 0.0,
) -> Fit:
    """As `fit_ridge`, of the columns as they are, for a caller that looks at `converged`."""
    known = np.asarray(offset, dtype=float)
    penalties = np.full(x.shape[1], penalty, dtype=float)

    def objective(beta: Floats) -> float:
        return likelihood.log_likelihood(x @ beta + known) - float(penalties @ beta**2) / 2

    beta, reached, converged = np.full(x.shape[1], start, dtype=float), None, False
    for _ in range(MAX_STEPS):
        score, information = likelihood.derivatives(x, x @ beta + known)
        score, information = score - penalties * beta, information + np.diag(penalties)
        step = np.linalg.solve(information, score)
        if abs(gain := score @ step) < TOLERANCE:
            beta, converged = beta + step, True
            break
        reached = objective(beta) if reached is None else reached
        for _ in range(MAX_HALVINGS):
            if (tried := objective(beta + step)) >= reached:
                beta, reached = beta + step, tried
                break
            step /= 2
        else:
            converged = bool(abs(gain) < ROUNDING)
            break
    return Fit(beta, information, likelihood.log_likelihood(x @ beta + known), converged)
