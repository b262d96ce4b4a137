"""Ways to divide patients: by observed outcome, by predicted risk, or by a column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ctcore.cohort.cohort import DAYS_IN, TimeUnit
from ctcore.errors import InputError
from ctcore.evaluation.strata import QUANTILES, RISK_NAMES, Cutoff
from ctcore.lexicon.meaning import Meaning, in_order
from ctcore.outcomes import Outcome, Survival
from ctcore.privacy import SMALLEST_CELL, is_small

PAPER_LIMITS_IN_MONTHS = (6, 12, 18)
# The paper's limits suit a follow-up if each group gets this share of the patients.
SMALLEST_SHARE = 0.05
RESPONSE_GROUPS = ("Non-responders", "Responders")
MAX_GROUPS = 12
MAX_PLAIN_NUMBERS = 5
SET_ASIDE = -1
# Put before a column's name, it tells a column called "risk" or "survival" from those groupings.
COLUMN = "column:"

GroupedBy = Literal["outcome", "risk", "column", "nothing"]


@dataclass(frozen=True, eq=False)
class Grouping:
    """`labels` is each patient's position in `names`, or SET_ASIDE for the `reason` given."""

    by: GroupedBy
    title: str
    names: tuple[str, ...]
    labels: NDArray[np.int64]
    reason: str = ""

    @property
    def masks(self) -> NDArray[np.bool_]:
        """[groups, patients]."""
        return self.labels == np.arange(len(self.names))[:, None]

    @property
    def n_set_aside(self) -> int:
        return int((self.labels == SET_ASIDE).sum())

    def without_small_groups(self) -> "Grouping":
        """With the patients of each group that is a mere handful set aside."""
        small = self.masks[is_small(self.masks.sum(axis=1))].any(axis=0)
        if not small.any():
            return self
        reasons = [self.reason] if self.n_set_aside else []
        reason = ", or ".join([*reasons, f"in a group of fewer than {SMALLEST_CELL}"])
        return replace(self, labels=np.where(small, SET_ASIDE, self.labels), reason=reason)


def everyone(n_patients: int) -> Grouping:
    return Grouping(
        "nothing", "All patients", ("All patients",), np.zeros(n_patients, dtype=np.int64)
    )


def paper_limits(unit: TimeUnit) -> tuple[float, ...]:
    """6, 12 and 18 months, in this unit."""
    month, digits = DAYS_IN["months"] / DAYS_IN[unit], 0 if unit == "days" else 1
    return tuple(round(months * month, digits) for months in PAPER_LIMITS_IN_MONTHS)


def usual_limits(outcome: Survival, unit: TimeUnit) -> tuple[float, ...]:
    """The paper's, if they leave no group nearly empty. Otherwise the events' quartiles."""
    limits = paper_limits(unit)
    labels = survival_groups(outcome, unit, limits=limits).labels
    sizes = np.bincount(labels[labels != SET_ASIDE], minlength=len(limits) + 1)[: len(limits) + 1]
    times = outcome.time[outcome.event & (outcome.time > 0)]
    if sizes.min() >= SMALLEST_SHARE * sizes.sum() > 0 or len(times) < len(sizes):
        return limits
    quartiles = np.quantile(times, [0.25, 0.5, 0.75])
    smallest_step = min(np.ptp(quartiles) / 4 or np.inf, quartiles[0])
    return tuple(np.unique(quartiles.round(-int(np.floor(np.log10(smallest_step))))).tolist())


def response_groups(outcome: Outcome) -> Grouping:
    return Grouping("outcome", "Response", RESPONSE_GROUPS, (~outcome.event).astype(np.int64))


def survival_groups(
    outcome: Survival,
    unit: TimeUnit,
    *,
    limits: Sequence[float] | None = None,
    keep_censored: bool = False,
) -> Grouping:
    """Groups that end at the `limits`, such as the paper's: under 6 months, 6 to under 12, 12 to
    18, and over 18. By default they are the `usual_limits`.

    A patient censored before the last limit could belong to a later group, and is set aside.
    `keep_censored` is the paper's way: they are grouped by their last follow-up. Those with a
    competing event by the last limit are a group of their own.
    """
    cuts = np.asarray(usual_limits(outcome, unit) if limits is None else limits, dtype=float)
    rising = np.isfinite(cuts).all() and (np.diff(cuts, prepend=0) > 0).all()
    if not (rising and 0 < len(cuts) < MAX_GROUPS):
        raise InputError(
            f"Group limits must be 1 to {MAX_GROUPS - 1} positive times, each larger than the "
            f"last, not {', '.join(f'{cut:g}' for cut in cuts) or 'none'}."
        )
    times = outcome.time
    labels = cuts[:-1].searchsorted(times, side="right") + (times > cuts[-1])
    if not keep_censored:
        labels[~outcome.ended & (times <= cuts[-1])] = SET_ASIDE
    first = f"Under {cuts[0]:g}" if len(cuts) > 1 else f"Up to {cuts[0]:g}"
    spans = [first, *(f"{a:g} to {b:g}" for a, b in pairwise(cuts)), f"Over {cuts[-1]:g}"]
    names = tuple(f"{span} {unit}" for span in spans)
    if (competitor := outcome.competitor()) is not None:
        labels[competitor.event & (times <= cuts[-1])] = len(names)
        names += (f"Competing event by {cuts[-1]:g} {unit}",)
    return Grouping(
        "outcome", "Survival group", names, labels, "censored before their group was known"
    )


def risk_groups(risk: ArrayLike, percentile: ArrayLike, cutoff: Cutoff = "median") -> Grouping:
    """The groups at the training patients' quantiles, or at given risks. `percentile` is of 100."""
    if isinstance(cutoff, str):
        if cutoff not in QUANTILES:
            raise InputError(f"Divide risk by {', '.join(QUANTILES)} or at given risks.")
        # Rounding keeps the patient who is at a cut under it.
        cuts, place = (
            np.linspace(0, 100, QUANTILES[cutoff] + 1)[1:-1],
            np.asarray(percentile).round(3),
        )
    else:
        cuts, place = np.array(cutoff), np.asarray(risk)
    names = tuple(f"{name} risk" for name in RISK_NAMES[len(cuts) + 1])
    return Grouping("risk", "Risk group", names, cuts.searchsorted(np.atleast_1d(place)))


def column_groups(cells: pd.Series, title: str, meaning: Meaning | None = None) -> Grouping:
    """A group for each value, or for each third of a number. The rarest values share one."""
    if pd.api.types.is_numeric_dtype(cells) and cells.nunique() > MAX_PLAIN_NUMBERS:
        cells = _thirds(cells, title)
    elif cells.nunique() > MAX_GROUPS:
        common = cells.value_counts().index[: MAX_GROUPS - 1]
        cells = cells.where(cells.isin(common) | cells.isna(), "Other values")
    labels, levels = pd.factorize(cells, sort=True)
    if cells.dtype == object:
        levels = pd.Index(in_order(levels, meaning))
        labels = levels.get_indexer(cells)
    if not len(levels):
        raise InputError(f"The column {title} is empty. Group by another.")
    names = tuple(f"{title} = {x:g}" if isinstance(x, float) else str(x) for x in levels)
    return Grouping("column", title, names, labels, "with no value in this column")


def _thirds(numbers: pd.Series, title: str) -> pd.Series:
    cuts = np.unique(numbers.quantile([1 / 3, 2 / 3], interpolation="lower"))
    inner = [f"over {a:g}, up to {b:g}" for a, b in pairwise(cuts)]
    names = [f"up to {cuts[0]:g}", *inner, f"over {cuts[-1]:g}"]
    return pd.cut(numbers, [-np.inf, *cuts, np.inf], labels=[f"{title}: {name}" for name in names])
