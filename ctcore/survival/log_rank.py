"""The log-rank test of whether groups have the same survival."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from ctcore.survival.cox import RiskSets


@dataclass(frozen=True)
class LogRank:
    """A chi-squared test. NaN when no event happened while two groups were at risk."""

    statistic: float
    degrees_of_freedom: int
    p: float


def log_rank(time: ArrayLike, event: ArrayLike, group: ArrayLike) -> LogRank:
    """`group` is any label for each patient. Ties take the hypergeometric variance."""
    labels, position = np.unique(np.asarray(group), return_inverse=True)
    sets = RiskSets(time, event)
    if len(labels) < 2 or not sets.event.any():
        return LogRank(math.nan, 0, math.nan)
    member = np.eye(len(labels))[position]
    at_risk = sets.total(member)
    n_at_risk = at_risk.sum(axis=1)
    share = at_risk / n_at_risk[:, None]
    excess = member[sets.event].sum(axis=0) - sets.n_events @ share
    weight = sets.n_events * (n_at_risk - sets.n_events) / np.maximum(n_at_risk - 1, 1)
    covariance = (np.diag(weight @ share) - (share.T * weight) @ share)[1:, 1:]
    variances, axes = np.linalg.eigh(covariance)
    informative = variances > 1e-10 * max(weight.sum(), 1)
    if not informative.any():
        return LogRank(math.nan, 0, math.nan)
    statistic = float(((excess[1:] @ axes)[informative] ** 2 / variances[informative]).sum())
    degrees = int(informative.sum())
    return LogRank(statistic, degrees, float(chdtrc(degrees, statistic)))
