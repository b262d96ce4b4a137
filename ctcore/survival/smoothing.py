"""The share with the event as a smooth function of its predicted probability."""

import numpy as np
from scipy.special import expit, logit

from ctcore.survival.arrays import Floats
from ctcore.survival.metrics import Status

KNOT_QUANTILES = (0.1, 0.5, 0.9)
# A probability of exactly 0 or 1 has no log odds.
ALMOST = 1e-3
MAX_STEPS, TOLERANCE, RIDGE = 50, 1e-10, 1e-6


def smooth_log_odds(status: Status, probability: Floats, at: Floats) -> tuple[Floats, Floats]:
    """The observed log odds `at` these probabilities, and their standard errors.

    From a logistic regression on a restricted cubic spline of the predicted log odds, weighted for
    censoring, with a sandwich variance. It assumes nothing about hazards.
    """
    own, wanted = (logit(np.clip(p, ALMOST, 1 - ALMOST)) for p in (probability, at))
    own, wanted = ((log_odds - own.mean()) / (own.std() or 1.0) for log_odds in (own, wanted))
    knots = np.quantile(own, KNOT_QUANTILES)
    x, grid = _spline(own, knots), _spline(wanted, knots)
    beta = np.zeros(x.shape[1])
    for _ in range(MAX_STEPS):
        fitted = expit(x @ beta)
        shares = x * (status.weight * (status.event - fitted))[:, None]
        information = (x.T * (status.weight * fitted * (1 - fitted))) @ x
        inverse = np.linalg.inv(information + RIDGE * np.eye(len(beta)))
        beta += (step := inverse @ (shares.sum(axis=0) - RIDGE * beta))
        if step @ information @ step < TOLERANCE:
            return grid @ beta, np.sqrt(((grid @ inverse @ shares.T) ** 2).sum(axis=1))
    return np.nan * at, np.nan * at


def _spline(x: Floats, knots: Floats) -> Floats:
    """A straight line, where ties leave too few distinct knots for a curve."""
    columns = [np.ones_like(x), x]
    if np.diff(knots).min() > TOLERANCE**0.5:
        first, middle, last = knots
        weights = np.array([last - middle, first - last, middle - first]) / (last - middle)
        columns.append((x[:, None] - knots).clip(min=0) ** 3 @ weights / (last - first) ** 2)
    return np.column_stack(columns)
