"""Ridge regression by Newton's method, for any likelihood of a risk that is linear in its columns.

Training fits many of these and must run where lifelines is not installed.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ctcore.survival.arrays import Floats, Mask, Rows

MAX_STEPS = 50
MAX_HALVINGS = 30
TOLERANCE = 1e-7


class Likelihood(ABC):
    """The baseline or intercept is profiled out, so adding a constant to `risk` changes nothing."""

    event: Mask

    @abstractmethod
    def log_likelihood(self, risk: Floats) -> float: ...

    @abstractmethod
    def expected_events(self, risk: Floats) -> Floats:
        """For each patient. `event` less this is the gradient of the log likelihood."""

    @abstractmethod
    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        """The score and the information of the columns of `x`, at this risk."""

    def variances(self, risk: Floats) -> Floats:
        """The variance of each patient's event, which weighs them in the information."""
        return self.expected_events(risk)

    def score_variance(self, x: Floats, risk: Floats) -> Floats:
        """The information, unless the likelihood is only a weighted stand-in for one."""
        return self.derivatives(x, risk)[1]


class Stratified(Likelihood):
    """Each part has a baseline of its own, and covers the patients at its rows."""

    def __init__(self, event: Mask, parts: Sequence[tuple[Rows, Likelihood]]) -> None:
        self.event = event
        self.parts = [(rows, part) for rows, part in parts if part.event.any()]

    def log_likelihood(self, risk: Floats) -> float:
        return sum(part.log_likelihood(risk[rows]) for rows, part in self.parts)

    def expected_events(self, risk: Floats) -> Floats:
        expected = np.zeros(len(risk))
        for rows, part in self.parts:
            expected[rows] = part.expected_events(risk[rows])
        return expected

    def variances(self, risk: Floats) -> Floats:
        variances = np.zeros(len(risk))
        for rows, part in self.parts:
            variances[rows] = part.variances(risk[rows])
        return variances

    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        score, information = np.zeros(x.shape[1]), np.zeros((x.shape[1], x.shape[1]))
        for rows, part in self.parts:
            own = part.derivatives(x[rows], risk[rows])
            score, information = score + own[0], information + own[1]
        return score, information

    def score_variance(self, x: Floats, risk: Floats) -> Floats:
        each = (part.score_variance(x[rows], risk[rows]) for rows, part in self.parts)
        return sum(each, np.zeros((x.shape[1], x.shape[1])))


@dataclass(frozen=True, eq=False)
class Fit:
    """Log hazard or odds ratios. The `information` includes the penalty."""

    coefficients: Floats
    information: Floats
    log_likelihood: float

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
    """Maximise the log likelihood less `sum(penalty * coefficient**2) / 2`.

    `x` is [patients, columns]. `penalty` is one positive number, or one for each column.
    `offset` is a known part of each patient's risk, and `start` a first guess.
    """
    columns = np.asarray(x, dtype=float)
    columns = columns - columns.mean(axis=0)
    known = np.asarray(offset, dtype=float)
    penalties = np.full(columns.shape[1], penalty, dtype=float)

    def objective(beta: Floats) -> float:
        return likelihood.log_likelihood(columns @ beta + known) - float(penalties @ beta**2) / 2

    beta = np.full(columns.shape[1], start, dtype=float)
    for _ in range(MAX_STEPS):
        score, information = likelihood.derivatives(columns, columns @ beta + known)
        score, information = score - penalties * beta, information + np.diag(penalties)
        step = np.linalg.solve(information, score)
        if score @ step < TOLERANCE:
            beta = beta + step
            break
        reached = objective(beta)
        for _ in range(MAX_HALVINGS):
            if objective(beta + step) >= reached:
                break
            step /= 2
        beta = beta + step
    return Fit(beta, information, likelihood.log_likelihood(columns @ beta + known))
