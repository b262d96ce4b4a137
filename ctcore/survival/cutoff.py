"""The cut-off that best separates survival, with a p-value that allows for the search."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ctcore.survival.arrays import Floats

SMALLEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class BestCutoff:
    """Scores up to `value` form one group. Its hazard ratio, on these patients, is exaggerated.

    `z` is its standardised log-rank statistic. `tried` is the share of the patients below each
    cut-off that was tried.
    """

    value: float
    z: float
    tried: Floats

    def p_of(self, z: float) -> float:
        """The p-value of any normal statistic taken at this cut-off, allowing for the search."""
        return _corrected_p(abs(z), self.tried)

    @cached_property
    def critical_z(self) -> float:
        """In place of 1.96, this gives 95% intervals that hold at every cut-off at once."""
        return float(scipy.optimize.brentq(lambda z: self.p_of(z) - 0.05, 1.5, 10))


def best_cutoff(residuals: Floats, score: ArrayLike) -> BestCutoff | None:
    """The maximally selected log-rank statistic, with a fifth of the patients on either side.

    `residuals` are each patient's events less those expected. None when there is no such cut-off,
    or no event.
    """
    n = len(residuals)
    values, position, counts = np.unique(
        np.asarray(score, dtype=float), return_inverse=True, return_counts=True
    )
    share = counts.cumsum() / n
    allowed = np.minimum(share, 1 - share) >= SMALLEST_SHARE - 1e-12
    if not allowed.any() or np.allclose(residuals, 0):
        return None
    share = share[allowed]
    variance = share * (1 - share) * (residuals @ residuals) * n / (n - 1)
    z = np.abs(np.bincount(position, residuals).cumsum()[allowed]) / np.sqrt(variance)
    return BestCutoff(float(values[allowed][z.argmax()]), float(z.max()), share)


def _corrected_p(z: float, share: Floats) -> float:
    """The smaller of two cautious formulas for the chance that noise reaches `z` at some cut-off.

    One treats the cut-offs as a continuum (a Brownian bridge), and suits many. The other is the
    improved Bonferroni bound, and suits few.
    """
    density = math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    odds = share / (1 - share)
    gaps = np.sqrt(1 - odds[:-1] / odds[1:])
    crossings = max(float((gaps - (z**2 / 4 - 1) * gaps**3 / 6).clip(min=0).sum()), 0.0)
    alone = math.erfc(z / math.sqrt(2))
    few = alone + density * math.sqrt(2 / math.pi) * crossings
    many = density * ((z - 1 / z) * math.log(odds[-1] / odds[0]) + 4 / z) if z > 1 else 1.0
    return min(few, max(many, alone), 1.0)
