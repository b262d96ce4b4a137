"""The columns that predict the outcome best, and whether they act like events of follow-up."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctcore.intake.suggest.checks import MIN_GROUP, as_numbers, auc, threshold, z_scores
from ctcore.intake.suggest.clocks import SLIPS, Clock
from ctcore.intake.suggest.companions import BY_CHANCE
from ctcore.intake.suggest.ranks import spearman
from ctcore.survival.arrays import Floats, Mask

GIVES_EVENT = "All but gives the outcome"
UNCONFIRMED = "Strong, and acts like something that happened during follow-up"

# AUCs for the event: one that no baseline feature reaches, and one that few do.
CERTAIN_AUC, HIGH_AUC, RESPONSE_AUC = 0.98, 0.9, 0.95
STRONG_AUC = 0.65
MOST_EXAMINED = 10
# The share of exits that count as early.
EARLY = 0.25


@dataclass(frozen=True)
class Strong:
    """`reasons` has the columns to set aside or ask about, and `others` the strongest left."""

    reasons: dict[str, str]
    others: list[str]


def strong_columns(table: pd.DataFrame, event: Mask, time: Floats | None, n_tests: int) -> Strong:
    """`time` is None for a response."""
    values = as_numbers(table, event)
    z = z_scores(values.rank(), event)
    reasons, others = {}, list[str]()
    for name in z[z >= threshold(n_tests)].sort_values(ascending=False, kind="stable").index:
        known = values[name].notna().to_numpy()
        risk, had = values[name].to_numpy()[known], event[known]
        area = auc(risk, had)
        risk, area = (risk, area) if area >= 0.5 else (-risk, 1 - area)
        if time is None:
            reason = GIVES_EVENT if area >= RESPONSE_AUC else None
        else:
            reason = _reason(risk, area, Clock(time[known], had))
        if reason:
            reasons[name] = reason
        else:
            others.append(name if area >= STRONG_AUC else "")
        if len(others) == MOST_EXAMINED:
            break
    return Strong(reasons, list(filter(None, others)))


def tells_when(risk: Floats, clock: Clock) -> bool:
    """A baseline factor that tells well who will have the event also tells who will be first."""
    rho, z = spearman(risk[clock.ended], -clock.time[clock.ended])
    return z > 3 or (rho > 0.15 and z > 2)


def _reason(risk: Floats, area: float, clock: Clock) -> str | None:
    had, timely = clock.ended, tells_when(risk, clock)
    if area >= CERTAIN_AUC:
        return UNCONFIRMED if timely else GIVES_EVENT
    middle = np.median(risk)
    high = risk > middle if (risk > middle).any() else risk == middle
    only_events = (high & ~had).sum() <= SLIPS * high.sum() and had.mean() ** high.sum() < BY_CHANCE
    if (area >= HIGH_AUC or only_events) and not timely:
        return UNCONFIRMED
    return UNCONFIRMED if _acts_late(high, clock) else None


def _acts_late(high: Mask, clock: Clock) -> bool:
    """Whether the harm comes only with time, as a relapse's does, or the others cannot leave early,
    as those who lived to be treated cannot. A baseline factor's effect holds or fades.
    """
    order = np.argsort(clock.time, kind="stable")
    high, had = high[order], clock.ended[order]
    share = np.cumsum(high[::-1])[::-1] / np.arange(len(high), 0, -1)

    def log_ratio(events: Mask) -> tuple[float, float]:
        """Mantel and Haenszel's hazard ratio of the high, and the variance of its logarithm."""
        observed = np.array([(high & events).sum(), (~high & events).sum()]) + 0.5
        weights = (1 - share)[high & events].sum() + 0.25, share[~high & events].sum() + 0.25
        return float(np.log(weights[0] / weights[1])), float((1 / observed).sum())

    early = np.cumsum(had) <= EARLY * had.sum()
    (first, variance), (then, more) = log_ratio(had & early), log_ratio(had & ~early)
    rising = then - first >= max(1, 3 * np.sqrt(variance + more)) and then >= 1
    leaving = np.arange(len(high)) < EARLY / 2 * len(high)
    expected = (1 - share)[leaving].sum()
    immortal = expected >= 2 * MIN_GROUP and (~high & leaving).sum() <= expected / 10
    return bool(rising or (immortal and then < np.log(2)))
