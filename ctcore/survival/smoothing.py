"""The share with the event as a smooth function of its predicted probability."""

import numpy as np
from scipy.special import logit

from ctcore.survival.arrays import Floats
from ctcore.survival.metrics import Status
from ctcore.survival.regression.likelihood import newton
from ctcore.survival.regression.logistic import Logistic
from ctcore.survival.regression.splines import KNOT_QUANTILES, bends

# A probability of exactly 0 or 1 has no log odds.
ALMOST = 1e-3
RIDGE, CLOSEST_KNOTS = 1e-6, 1e-5


def smooth_log_odds(status: Status, probability: Floats, at: Floats) -> tuple[Floats, Floats]:
    """The observed log odds `at` these probabilities, and their standard errors.

    From a logistic regression on a restricted cubic spline of the predicted log odds, weighted for
    censoring, with a sandwich variance. It assumes nothing about hazards. NaN if it cannot be fit.
    """
    predicted, wanted = (logit(np.clip(p, ALMOST, 1 - ALMOST)) for p in (probability, at))
    centre, spread = predicted.mean(), predicted.std() or 1.0
    predicted, wanted = (predicted - centre) / spread, (wanted - centre) / spread
    knots = np.quantile(predicted, KNOT_QUANTILES[3])
    x, grid = _spline(predicted, knots), _spline(wanted, knots)
    _, likelihood = Logistic(status.event).weighted(status.weight).with_intercepts()
    fit = newton(x, likelihood, RIDGE)
    if not fit.converged:
        return np.nan * at, np.nan * at
    influence = grid @ fit.covariance @ likelihood.score_shares(x, x @ fit.coefficients).T
    return grid @ fit.coefficients, np.linalg.norm(influence, axis=1)


def _spline(x: Floats, knots: Floats) -> Floats:
    """A straight line, where ties leave too few distinct knots for a curve."""
    columns = [np.ones_like(x), x]
    if np.diff(knots).min() > CLOSEST_KNOTS:
        columns.append(bends(x, knots)[:, 0])
    return np.column_stack(columns)
