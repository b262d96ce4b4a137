"""Bayesian averaging of ridge fits, so that the outcomes decide how far to trust each prior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ctcore.survival.arrays import Floats
from ctcore.survival.regression.likelihood import Likelihood, fit_ridge
from ctcore.training.fit.constants import ODDS_OF_LARGE_EFFECT

# The spread of a coefficient that a prior holds fixed, where zero cannot be divided by.
FIXED = 1e-4


@dataclass(frozen=True, eq=False)
class Prior:
    """Independent normal coefficients, and the `weight` that this prior starts with."""

    mean: Floats
    spread: Floats
    weight: float


@dataclass(frozen=True, eq=False)
class Posteriors:
    """Each prior's mean `coefficients`, [priors, columns], and its weight's log after the data."""

    coefficients: Floats
    log_weight: Floats

    def mean(self, among: slice = slice(None)) -> Floats:
        """The average over these priors, by their weights."""
        return softmax(self.log_weight[among]) @ self.coefficients[among]


def fit_priors(
    x: Floats, likelihood: Likelihood, priors: Sequence[Prior], *, first: Prior, large: Floats
) -> Posteriors:
    """Fit every prior by one quadratic approximation of the likelihood, made round `first`'s fit.

    Under each, one column may also have an effect with its spread in `large`. That lets a strong
    marker, or a factor that is coded backwards, escape the shrinkage that suits all the others.
    """
    shift = fit_ridge(x, likelihood, penalty=first.spread**-2, offset=x @ first.mean).coefficients
    centre = first.mean + shift
    score, information = likelihood.derivatives(x, x @ centre)
    fits = [_fit(score + information @ centre, information, prior, large) for prior in priors]
    return Posteriors(*map(np.array, zip(*fits, strict=True)))


def _fit(target: Floats, information: Floats, prior: Prior, large: Floats) -> tuple[Floats, float]:
    """The mean and the log weight, if the log likelihood is `target b - b information b / 2`."""
    mean, spread = prior.mean, prior.spread.clip(min=FIXED)
    # In units of the prior's spreads, its covariance is the identity.
    precision = np.eye(len(mean)) + information * np.outer(spread, spread)
    covariance = np.linalg.inv(precision)
    pull = spread * (target - information @ mean)
    shift = covariance @ pull
    evidence = target @ mean - mean @ information @ mean / 2 + pull @ shift / 2
    evidence -= np.linalg.slogdet(precision)[1] / 2

    # Widening one column's prior changes the fit by a matrix of rank one.
    tried = np.flatnonzero(large)
    widening = (large[tried] / spread[tried]) ** 2
    gain = widening * (1 - covariance.diagonal()[tried])
    step = shift[tried] * widening / (1 + gain)
    log_odds = (shift[tried] * step - np.log1p(gain)) / 2
    log_odds += np.log(ODDS_OF_LARGE_EFFECT / max(len(tried), 1))
    total = np.logaddexp.reduce(log_odds, initial=0)
    shift = shift + covariance[:, tried] @ (np.exp(log_odds - total) * step)
    return mean + spread * shift, float(np.log(prior.weight) + evidence + total)
