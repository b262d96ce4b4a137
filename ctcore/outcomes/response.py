"""A yes/no outcome. The event is not responding, so that a higher risk is still worse."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ctcore.outcomes.base import Outcome, Terms
from ctcore.survival.arrays import Floats
from ctcore.survival.calibration import Baseline
from ctcore.survival.concordance import Estimate
from ctcore.survival.logistic import Logistic, proportion
from ctcore.survival.metrics import Status


@dataclass(frozen=True, eq=False, kw_only=True)
class Response(Outcome):
    """Its concordance is the AUC, and its test Cochran, Mantel and Haenszel's chi-squared."""

    kind: ClassVar[str] = "response"
    terms: ClassVar[Terms] = Terms(
        outcome="response",
        event="non-responder",
        measure="AUC",
        ratio="odds ratio of not responding",
        risk="log odds of not responding",
        test="chi-squared",
        regression="logistic",
    )
    n_to_trust_network: ClassVar[int] = 400
    gene_spread: ClassVar[float] = 0.5

    @property
    def n_responders(self) -> int:
        return len(self) - self.n_events

    @property
    def n_informative(self) -> int:
        return min(self.n_events, self.n_responders)

    def response_rate(self) -> Estimate:
        return proportion(self.n_responders, len(self))

    def observed(self, horizon: float = math.inf) -> Estimate:
        return proportion(self.n_events, len(self))

    def status(self, horizon: float = math.inf) -> Status:
        return Status(self.event, np.ones(len(self)))

    @property
    def _needed(self) -> str:
        return "both responders and others"

    def _span(self) -> tuple[None, Floats]:
        return None, (~self.event).astype(float)

    def _likelihood(self) -> Logistic:
        return Logistic(self.event)

    def _intercept(self, risk: Floats) -> float:
        return self._likelihood().intercept(risk)

    def baseline(self, risk: Floats) -> Baseline:
        odds = math.exp(self._intercept(risk))
        return Baseline(times=(0.0,), hazard=(odds,), n_events=(self.n_events,), follow_up=math.inf)
