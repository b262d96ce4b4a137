"""A yes/no outcome. The event is not responding, so that a higher risk is still worse."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ctcore.errors import InputError
from ctcore.outcomes.base import Outcome, Terms
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.calibration import Baseline
from ctcore.survival.concordance import Estimate
from ctcore.survival.metrics import Status
from ctcore.survival.regression.logistic import Logistic, proportion
from ctcore.survival.wording import interval_text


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
        concordance="AUC",
        short_measure="AUC",
        brier="Brier score",
        needed="responders and as many others",
        with_event="no response",
        without_event="response",
        restricted_mean="",
        cited_measures="the area under the ROC curve (AUC)",
        title="Response",
        chance="Chance of response",
        figure="Response rates, with 95% intervals,",
        fate="Response rates",
        method="Response rates have Wilson's 95% intervals. Odds ratios come from a logistic "
        "regression, and are of response, so that above 1 is better.",
        opposite=("responder", "odds ratio of response"),
    )
    timed: ClassVar[bool] = False
    n_to_trust_network: ClassVar[int] = 400
    gene_spread: ClassVar[float] = 0.5

    @property
    def n_responders(self) -> int:
        return len(self) - self.n_events

    @property
    def informative(self) -> dict[str, Mask]:
        return super().informative | {"responder": ~self.event}

    def as_reported(self) -> Outcome:
        return Responding(event=~self.event, strata=self.strata)

    def counts(self) -> dict[str, int]:
        return {"responder": self.n_responders}

    def fate(self, unit: str | None, by: float, style: str = ".1f") -> tuple[str, str]:
        return "Response rate (95% CI)", interval_text(self.response_rate(), ".0%")

    def describe(self, endpoint: str, unit: str | None) -> str:
        return f"Response rate: {interval_text(self.response_rate(), '.0%', prefix='95% CI ')}."

    def endings(self) -> NDArray[np.str_]:
        return np.where(self.event, "No response", "Response")

    def columns(self) -> dict[str, NDArray]:
        columns = super().columns()
        columns["responded"] = 1 - columns.pop("event")
        return columns

    def nothing_to_learn(self, column: str) -> InputError:
        return InputError(
            f"The response in {column} has one class: {'nobody' if self.n_events else 'everyone'} "
            "responded, so there is nothing to learn from. Check any filters, and how it is read.",
            options=["response_value"],
        )

    def response_rate(self) -> Estimate:
        return proportion(self.n_responders, len(self))

    def observed(self, horizon: float = math.inf) -> Estimate:
        return proportion(self.n_events, len(self))

    def status(self, horizon: float = math.inf) -> Status:
        return Status(self.event, np.ones(len(self)))

    def largest_r_squared(self) -> float:
        share = self.n_events / len(self)
        return 1 - math.exp(2 * (share * math.log(share) + (1 - share) * math.log(1 - share)))

    def overall_risk_variance(self) -> float:
        share = self.n_events / len(self)
        return share * (1 - share)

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
        return Baseline(
            times=(0.0,),
            hazard=(odds,),
            n_events=(self.n_events,),
            follow_up=math.inf,
            n_patients=len(self),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Responding(Response):
    """A response turned round, for a regression's ratios alone. Its event is responding."""

    terms: ClassVar[Terms] = replace(
        Response.terms, event="responder", ratio=Response.terms.shown_ratio, opposite=None
    )

    @property
    def informative(self) -> dict[str, Mask]:
        return {"responder": self.event, "non-responder": ~self.event}
