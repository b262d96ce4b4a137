"""A time to one event, where another can come first and prevent it.

Risk is the log of Fine and Gray's subdistribution hazard, so it orders patients by their cumulative
incidence, which is the chance that they really have the event.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ctcore.errors import InputError
from ctcore.outcomes.base import Terms
from ctcore.outcomes.survival import Survival
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.concordance import against_later
from ctcore.survival.incidence import Incidence, aalen_johansen, gray_scores
from ctcore.survival.log_rank import ChiSquared, chi_squared, indicators
from ctcore.survival.regression.cox import RiskSets, TimeWeight
from ctcore.survival.regression.fine_gray import SubdistributionSets
from ctcore.survival.wording import interval_text


@dataclass(frozen=True, eq=False, kw_only=True)
class Competing(Survival):
    """In the C-index, a `competing` patient outlasts every event (Wolbers et al. 2009)."""

    kind: ClassVar[str] = "competing"
    terms: ClassVar[Terms] = replace(
        Survival.terms,
        outcome="competing events",
        ratio="subdistribution hazard ratio",
        risk="log subdistribution hazard",
        test="Gray's test",
        regression="Fine-Gray",
        concordance="Wolbers's C",
        # The time after a competing event counts too, so those patients are not event-free.
        restricted_mean="time not lost to this event",
        cited_measures="the C-index for competing risks (Wolbers et al. 2009), with the regression "
        "of Fine and Gray 1999 and the test of Gray 1988",
        title="Cumulative incidence",
        chance="Cumulative incidence ({endpoint})",
        figure="Cumulative incidence, with 95% bands and censoring ticks,",
        fate="Incidence",
        method="Curves are Aalen-Johansen estimates of the cumulative incidence, with pointwise "
        "95% log-log bands. The subdistribution hazard ratio, from Fine and Gray's model, compares "
        "those incidences. The cause-specific one, from a Cox model that censors competing events, "
        "compares the rates among those still free of any event.",
        convention="Probabilities are cumulative incidences, and in the C-index a patient with a "
        "competing event outlasts every event.",
        limitation="",
    )
    shown_rising: ClassVar[bool] = True
    has_competing_events: ClassVar[bool] = True
    is_plain_survival: ClassVar[bool] = False

    competing: Mask

    def __post_init__(self) -> None:
        if self.entry is not None:
            raise InputError(
                "Delayed entry with competing events is not supported. Censor the competing "
                "event, or use a landmark in place of the entry.",
                options=["entry", "competing", "landmark"],
            )

    @property
    def ended(self) -> Mask:
        return self.event | self.competing

    @cached_property
    def curve(self) -> Incidence:
        return aalen_johansen(self.time, self.event, self.competing)

    def counts(self) -> dict[str, int]:
        return super().counts() | {"competing event": int(self.competing.sum())}

    def fate(self, unit: str | None, by: float, style: str = ".1f") -> tuple[str, str]:
        heading = f"Incidence by {by:g} {unit or 'time units'} (95% CI)"
        return heading, interval_text(self.observed(by), ".0%")

    def _describe_events(self, endpoint: str, unit: str | None) -> str:
        by = self.usual_horizon
        share = interval_text(self.observed(by), ".0%", prefix="95% CI ")
        when = f"{by:g} {unit}" if unit else f"time {by:g}"
        return f"Cumulative incidence ({endpoint}) by {when}: {share}."

    def cause_specific(self) -> Survival:
        """With competing events censored: its ratios are of the cause-specific hazard."""
        return Survival(time=self.time, event=self.event, strata=self.strata)

    def competitor(self) -> Survival:
        return replace(self, event=self.competing, competing=self.event)

    def test(self, group: ArrayLike) -> ChiSquared:
        member = indicators(group)
        each = [
            gray_scores(self.time[rows], self.event[rows], self.competing[rows], member[rows])
            for rows in self.by_stratum.values()
        ]
        return chi_squared(*(np.sum(parts, axis=0) for parts in zip(*each, strict=True)))

    def _weighted_pairs(self, risk: Floats, weight: Floats, until: float) -> tuple[float, float]:
        """Uno's pairs, and those with an earlier competing event (Wolbers et al. 2014)."""
        totals = np.array(self.cause_specific()._weighted_pairs(risk, weight, until))
        back, rank = (np.unique(x, return_inverse=True)[1] for x in (-self.time, risk))
        for rows in self.by_stratum.values():
            cases = rows[self.event[rows] & (self.time[rows] < until)]
            gone = rows[self.competing[rows]]
            counts = against_later(back[cases], rank[cases], back[gone], rank[gone], weight[gone])
            totals += counts @ weight[cases]
        return float(totals[0]), float(totals[1])

    def _span(self) -> tuple[Floats | None, Floats]:
        return None, np.where(self.competing, np.inf, self.time)

    def _likelihood(self) -> RiskSets:
        return self._exact_likelihood()

    def _exact_likelihood(self, weight: TimeWeight = np.ones_like) -> RiskSets:
        return SubdistributionSets(self.time, self.event, self.competing, weight)
