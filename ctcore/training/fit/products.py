"""Find the few products of two columns that outcomes clearly back.

Gradient descent on a few hundred events cannot single out one pair among thousands. A score test
of every pair can, and a spike-and-slab prior that expects one real pair keeps noise out.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ctcore.survival.arrays import Floats
from ctcore.survival.regression.likelihood import Likelihood, fit_ridge
from ctcore.training.fit.constants import LEAST_PROBABILITY, LEAST_SD, MAX_PRODUCTS, PRODUCT_SPREAD


def find_products(
    x: Floats, likelihood: Likelihood, *, risk: Floats, allowed: NDArray[np.bool_]
) -> Iterator[tuple[int, int, float]]:
    """Two columns and their product's coefficient, strongest first, beyond a known `risk`.

    `x` is centred, [patients, columns]. `allowed`, [columns, columns], marks the pairs to try.
    """
    spread = x.std(axis=0).clip(min=LEAST_SD)
    z, untried = x / spread, np.triu(allowed)
    squares, log_prior_odds = z**2, -np.log(max(untried.sum(), 1))
    for _ in range(min(MAX_PRODUCTS, untried.sum())):
        expected = likelihood.variances(risk)
        residual = likelihood.event - likelihood.expected_events(risk)
        score = (z.T * residual) @ z
        # The larger of the model's variance and the observed one, which a few outliers raise too.
        variance = np.maximum((squares.T * expected) @ squares, (squares.T * residual**2) @ squares)
        information = variance - ((z.T * expected) @ z) ** 2 / expected.sum()
        shrunk = information + PRODUCT_SPREAD**-2
        log_factor = (score**2 / shrunk - np.log1p(information * PRODUCT_SPREAD**2)) / 2
        a, b = np.unravel_index(np.where(untried, log_factor, -np.inf).argmax(), untried.shape)
        probability = expit(log_factor[a, b] + log_prior_odds)
        if probability < LEAST_PROBABILITY:
            return
        product = z[:, a] * z[:, b]
        fit = fit_ridge(product[:, None], likelihood, penalty=PRODUCT_SPREAD**-2, offset=risk)
        coefficient = probability * fit.coefficients[0]
        risk, untried[a, b] = risk + coefficient * product, False
        yield int(a), int(b), float(coefficient / (spread[a] * spread[b]))
