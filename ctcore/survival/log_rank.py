"""The log-rank test of whether groups have the same survival."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from ctcore.survival.arrays import Floats
from ctcore.survival.regression.cox import RiskSets


@dataclass(frozen=True)
class ChiSquared:
    """NaN when no event happened while two groups were at risk."""

    statistic: float
    degrees_of_freedom: int
    p: float


def log_rank(
    time: ArrayLike, event: ArrayLike, group: ArrayLike, entry: ArrayLike | None = None
) -> ChiSquared:
    """`group` is any label for each patient. Ties take the hypergeometric variance."""
    member, sets = indicators(group), RiskSets(time, event, entry)
    at_risk = sets.total(member)
    n_at_risk = at_risk.sum(axis=1)
    share = at_risk / n_at_risk[:, None]
    excess = member[sets.event].sum(axis=0) - sets.n_events @ share
    weight = sets.n_events * (n_at_risk - sets.n_events) / np.maximum(n_at_risk - 1, 1)
    return chi_squared(excess, np.diag(weight @ share) - (share.T * weight) @ share)


def indicators(group: ArrayLike) -> Floats:
    """[patients, groups]."""
    labels, position = np.unique(np.asarray(group), return_inverse=True)
    return np.eye(len(labels))[position]


def chi_squared(excess: Floats, covariance: Floats) -> ChiSquared:
    """From each group's excess of events. They add up to zero, so the first group is left out."""
    variances, axes = np.linalg.eigh(covariance[1:, 1:])
    informative = variances > 1e-10 * max(covariance.trace(), 1)
    if not informative.any():
        return ChiSquared(math.nan, 0, math.nan)
    statistic = float(((excess[1:] @ axes)[informative] ** 2 / variances[informative]).sum())
    degrees = int(informative.sum())
    return ChiSquared(statistic, degrees, float(chdtrc(degrees, statistic)))
