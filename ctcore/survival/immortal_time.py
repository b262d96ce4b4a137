"""The mark of immortal time: a group that is all but spared at first, and only at first.

Patients must live long enough to start a later treatment, so those who got it have next to no
early events. A good prognosis, or a treatment that works, spares its group later on too.
"""

from dataclasses import dataclass

import numpy as np

from ctcore.survival.arrays import Mask
from ctcore.survival.regression.cox import RiskSets

# "Early" ends at each of these shares of the events in turn.
EARLY_SHARES = (0.05, 0.1, 0.15, 0.2, 0.3)


@dataclass(frozen=True)
class Evidence:
    """How low the early hazard ratio must be, and how clearly lower than the later one."""

    largest_ratio: float
    least_z: float


# Chosen on the columns of SurvSet's cohorts and on simulated late treatments. Honest markers, such
# as a performance status, often matter most at first, so more is asked of them.
TREATMENT, MARKER = Evidence(0.25, 2.5), Evidence(0.1, 3.0)


def spared_at_first(sets: RiskSets, group: Mask, evidence: Evidence) -> float | None:
    """The time up to which the group is most clearly spared. None without such `evidence`."""
    member = group.astype(float)
    inside, outside = sets.total(member), sets.total(1 - member)
    both = (inside > 0) & (outside > 0)
    inside, outside, times = inside[both], outside[both], sets.times[both]
    events, observed = sets.n_events[both], sets.total_of_events(member)[both]
    if observed.sum() in (0, events.sum()):
        return None
    share = inside / (inside + outside)

    def ratio(period: slice) -> float:
        """Mantel and Haenszel's hazard ratio."""
        others = float((events - observed)[period] @ share[period])
        return float(observed[period] @ (1 - share[period]) / max(others, 1e-9))

    # The score test of a change in the hazard ratio, at its value over the whole follow-up.
    hazard = ratio(slice(None)) * inside
    chance = hazard / (hazard + outside)
    missing, variance = events * chance - observed, events * chance * (1 - chance)
    until, clearest = None, evidence.least_z
    for last in events.cumsum().searchsorted(np.multiply(EARLY_SHARES, events.sum())):
        early = slice(last + 1)
        part = variance[early].sum() / variance.sum()
        if part >= 1 or ratio(early) > evidence.largest_ratio:
            continue
        error = np.sqrt(part * (1 - part) * variance.sum())
        if (z := (missing[early].sum() - part * missing.sum()) / error) > clearest:
            until, clearest = float(times[last]), z
    return until
