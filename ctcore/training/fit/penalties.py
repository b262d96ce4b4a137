"""The coefficients of the linear term, under penalties that the training outcomes choose.

The marginal likelihood does the choosing, in Laplace's approximation, so no patient is spent on it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctcore.survival.arrays import Floats
from ctcore.survival.regression.likelihood import Likelihood, fit_ridge
from ctcore.training.fit import constants as c
from ctcore.training.fit.averaging import Prior, fit_priors

NUMBERS, GENES, LEVELS, MISSING, VARIANTS, INHERITED = range(6)


@dataclass(frozen=True, eq=False)
class Design:
    """Centred columns `x`, each in a `group`, and with an effect expected to be of its `scale`.

    `inherited` is each patient's score from a starting model, or zero.
    """

    x: Floats
    group: NDArray[np.int64]
    scale: Floats
    inherited: Floats
    likelihood: Likelihood


@dataclass(frozen=True, eq=False)
class Weights:
    """What multiplies the design's `columns` and `inherited` score, each factor and lent score."""

    columns: Floats
    inherited: float
    factors: Floats
    lent: Floats


def fit_alone(design: Design) -> Weights:
    """With a variance for each group, by alternating Newton steps with MacKay's update."""
    x, likelihood = np.column_stack([design.x * design.scale, design.inherited]), design.likelihood
    group, offset = np.append(design.group, INHERITED), c.INHERITED_SHARE * design.inherited
    beta = np.zeros(x.shape[1])
    variance = np.where(np.arange(INHERITED + 1) < INHERITED, c.SPREAD, c.INHERITED_SPREAD) ** 2
    for _ in range(2):
        penalty = 1 / variance[group]
        beta = fit_ridge(x, likelihood, penalty=penalty, offset=offset, start=beta).coefficients
        score, information = likelihood.derivatives(x, x @ beta + offset)
        target = score + information @ beta
        for _ in range(c.N_UPDATES):
            covariance = np.linalg.inv(information + np.diag(1 / variance[group]))
            beta = covariance @ target
            determined = np.bincount(group, 1 - covariance.diagonal() / variance[group])
            variance = _variances(np.bincount(group, beta**2), determined)
    penalty = 1 / variance[group]
    beta = fit_ridge(x, likelihood, penalty=penalty, offset=offset, start=beta).coefficients
    nothing = np.zeros(0)
    return Weights(beta[:-1] * design.scale, c.INHERITED_SHARE + beta[-1], nothing, nothing)


def _variances(squares: NDArray, determined: NDArray) -> Floats:
    """From each group's sum of squared coefficients, and how many of them the data determine."""
    common = (squares[:INHERITED].sum() + c.COMMON_PULL * c.SPREAD**2) / (
        determined[:INHERITED].sum() + c.COMMON_PULL
    )
    towards = np.where(np.arange(len(squares)) < INHERITED, common, c.INHERITED_SPREAD**2)
    return (squares + c.GROUP_PULL * towards) / (determined + c.GROUP_PULL)


def fit_with_knowledge(
    design: Design, factors: Floats, sizes: Floats, lent: Floats, trust: Floats
) -> tuple[Weights, Weights]:
    """The average of fits with and without the knowledge, and the average of those without.

    `factors`, [patients, factors], are the scores that the lexicon expects, for effects of these
    `sizes`. All share one weight round 1, and each may depart from it. The `lent` scores,
    [patients, scores], have weights round their `trust`.
    """
    n_columns, n_factors = design.x.shape[1], factors.shape[1]
    x = np.column_stack([design.x, design.inherited, factors, factors.sum(axis=1), lent])
    scale = design.scale * np.where(design.group == MISSING, c.MISSING_SPREAD_SHARE, 1)
    usual_scale = scale * np.where(design.group == VARIANTS, c.VARIANT_SPREAD_SHARE, 1)
    means = np.concatenate([np.zeros(n_factors), [1], trust])
    spreads = np.concatenate(
        [c.FACTOR_SPREAD / sizes, [c.PRIOR_TRUST_SPREAD], np.full(len(trust), c.INHERITED_SPREAD)]
    )

    def prior(spread: Floats, use: int, odds: float) -> Prior:
        residual_sd = np.sqrt(design.x.var(axis=0) @ spread**2) or c.USUAL_RESIDUAL_SD
        usual = np.exp(-(np.log(residual_sd / c.USUAL_RESIDUAL_SD) ** 2) / 2)
        return Prior(
            np.concatenate([np.zeros(n_columns), [c.INHERITED_SHARE], use * means]),
            np.concatenate([spread, [c.INHERITED_SPREAD], use * spreads]),
            odds * (usual + c.UNLIKELY_SPREAD),
        )

    genes = np.isin(design.group, [GENES, VARIANTS])
    shares = [1, c.SMALL_GENE_SHARE] if genes.any() else [1]
    scales = [usual_scale * np.where(genes, share, 1) for share in shares]
    ridges = [spread * tried for tried in scales for spread in c.SPREADS]
    priors = [prior(ridge, 0, c.ODDS_OF_NO_USE) for ridge in ridges]
    priors += [prior(ridge, 1, 1) for ridge in ridges]
    large = np.zeros(x.shape[1])
    large[:n_columns] = c.LARGE_EFFECT * scale * (design.group != MISSING)
    fits = fit_priors(
        x, design.likelihood, priors, first=prior(c.SPREAD * scale, 1, 1), large=large
    )

    def weights(beta: Floats) -> Weights:
        columns, (inherited,), departures, (shared,), lent = np.split(
            beta, np.cumsum([n_columns, 1, n_factors, 1])
        )
        return Weights(columns, inherited, shared + departures, lent)

    return weights(fits.mean()), weights(fits.mean(slice(len(ridges))))
