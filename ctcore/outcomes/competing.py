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
from ctcore.survival.cox import RiskSets, TimeWeight
from ctcore.survival.fine_gray import SubdistributionSets
from ctcore.survival.incidence import Incidence, aalen_johansen, gray_scores
from ctcore.survival.log_rank import ChiSquared, chi_squared, indicators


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
    )

    competing: Mask

    def __post_init__(self) -> None:
        if self.entry is not None:
            raise InputError(
                "Delayed entry (--entry) with competing events (--competing) is not supported. "
                "Use a landmark (--landmark) in place of the entry, or censor the competing event."
            )

    @property
    def ended(self) -> Mask:
        return self.event | self.competing

    @cached_property
    def curve(self) -> Incidence:
        return aalen_johansen(self.time, self.event, self.competing)

    def cause_specific(self) -> Survival:
        """With competing events censored: its ratios are of the cause-specific hazard."""
        return Survival(time=self.time, event=self.event, strata=self.strata)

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
        back, rank = (np.unique(own, return_inverse=True)[1] for own in (-self.time, risk))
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
