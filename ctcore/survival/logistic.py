"""The likelihood of a yes/no outcome, and the interval of a proportion."""

import math

import numpy as np
from scipy.special import expit, log_expit

from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.concordance import Z_95, Estimate
from ctcore.survival.likelihood import Likelihood

MAX_STEPS, LARGEST_STEP, TOLERANCE = 100, 3.0, 1e-10
# Where everyone, or no one, has the event, the intercept stops at this share of one patient.
ALMOST = 1e-6


class Logistic(Likelihood):
    """`risk` is the log odds of the event, less an intercept that is fitted at each call."""

    def __init__(self, event: Mask) -> None:
        self.event = event

    def intercept(self, risk: Floats) -> float:
        n_events = min(max(float(self.event.sum()), ALMOST), len(risk) - ALMOST)
        intercept = math.log(n_events / (len(risk) - n_events)) - float(risk.mean())
        for _ in range(MAX_STEPS):
            chance = expit(risk + intercept)
            step = (n_events - chance.sum()) / (chance @ (1 - chance) + TOLERANCE)
            intercept += min(max(step, -LARGEST_STEP), LARGEST_STEP)
            if abs(step) < TOLERANCE**0.5:
                break
        return intercept

    def log_likelihood(self, risk: Floats) -> float:
        log_odds = risk + self.intercept(risk)
        return float(log_expit(np.where(self.event, log_odds, -log_odds)).sum())

    def expected_events(self, risk: Floats) -> Floats:
        return expit(risk + self.intercept(risk))

    def variances(self, risk: Floats) -> Floats:
        chance = self.expected_events(risk)
        return chance * (1 - chance)

    def derivatives(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        chance = self.expected_events(risk)
        weights = chance * (1 - chance)
        weighted = (x - weights @ x / (weights.sum() or 1.0)) * np.sqrt(weights)[:, None]
        return (self.event - chance) @ x, weighted.T @ weighted


def proportion(count: int, total: int) -> Estimate:
    """With Wilson's interval."""
    if not total:
        return Estimate(math.nan, math.nan, math.nan)
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    margin = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    return Estimate(count / total, max(centre - margin, 0.0), min(centre + margin, 1.0))
