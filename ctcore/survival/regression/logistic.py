"""The likelihood of a yes/no outcome, and the interval of a proportion."""

import math
from copy import copy

import numpy as np
from scipy.special import expit, log_expit

from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.concordance import UNKNOWN, Z_95, Estimate
from ctcore.survival.regression.likelihood import Likelihood

TOLERANCE = 1e-10
# Where everyone, or no one, has the event, the intercept stops at this share of one patient.
ALMOST = 1e-6


class Logistic(Likelihood):
    """`risk` is the log odds of the event, less an intercept that is fitted at each call."""

    def __init__(self, event: Mask) -> None:
        self.event, self._fits_intercept = event, True

    def intercept(self, risk: Floats) -> float:
        if not self._fits_intercept:
            return 0.0
        total = len(risk) if self.weights is None else float(self.weights.sum())
        n_events = min(max(float(self._weigh(self.event).sum()), ALMOST), total - ALMOST)
        even = math.log(n_events / (total - n_events))
        # Newton's method, kept inside bounds that close in on the root.
        low, high, intercept = even - risk.max(), even - risk.min(), even - risk.mean()
        while high - low > TOLERANCE:
            chance = expit(risk + intercept)
            expected = self._weigh(chance)
            step = (n_events - expected.sum()) / (expected @ (1 - chance) + TOLERANCE)
            if abs(step) < TOLERANCE**0.5:
                return float(intercept + step)
            low, high = (intercept, high) if step > 0 else (low, intercept)
            intercept = intercept + step if low < intercept + step < high else (low + high) / 2
        return float(intercept)

    def log_likelihood(self, risk: Floats) -> float:
        log_odds = risk + self.intercept(risk)
        return float(self._weigh(log_expit(np.where(self.event, log_odds, -log_odds))).sum())

    def expected_events(self, risk: Floats) -> Floats:
        return self._weigh(self._chance(risk))

    def variances(self, risk: Floats) -> Floats:
        chance = self._chance(risk)
        return self._weigh(chance * (1 - chance))

    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        chance = self._chance(risk)
        variances = self._weigh(chance * (1 - chance))
        weighted = self._centred(x, variances) * np.sqrt(variances)[:, None]
        return self._weigh(self.event - chance) @ x, weighted.T @ weighted

    def score_shares(self, x: Floats, risk: Floats) -> Floats:
        residuals = self._weigh(self.event - self._chance(risk))
        return self._centred(x, self.variances(risk)) * residuals[:, None]

    def firth_score(self, x: Floats, risk: Floats, covariance: Floats) -> Floats:
        variances = self.variances(risk)
        centred = self._centred(x, variances)
        leverage = variances * (centred @ covariance * centred).sum(axis=1)
        return (leverage * (0.5 - self._chance(risk))) @ centred

    def with_intercepts(self) -> tuple[Floats, Likelihood]:
        bare = copy(self)
        bare._fits_intercept = False
        return np.ones((len(self.event), 1)), bare

    def _chance(self, risk: Floats) -> Floats:
        return expit(risk + self.intercept(risk))

    def _centred(self, x: Floats, variances: Floats) -> Floats:
        return x - variances @ x / (variances.sum() or 1.0) if self._fits_intercept else x


def proportion(count: int, total: int) -> Estimate:
    """With Wilson's interval."""
    if not total:
        return UNKNOWN
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    margin = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    return Estimate(count / total, max(centre - margin, 0.0), min(centre + margin, 1.0))
