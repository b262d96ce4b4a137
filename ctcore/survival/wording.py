"""Estimates as text, which never says `nan` or `inf`."""

import math
from typing import Protocol

import numpy as np

from ctcore.survival.regression.ratios import Ratio

NOT_ESTIMABLE = "not estimable"
NOT_REACHED = "not reached"


class Interval(Protocol):
    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def number_text(value: float, style: str = ".2f", unknown: str = NOT_ESTIMABLE) -> str:
    return format(value, style) if math.isfinite(value) else unknown


def interval_text(
    estimate: Interval, style: str = ".2f", *, unknown: str = NOT_ESTIMABLE, prefix: str = ""
) -> str:
    """Such as `1.52 (1.10 to 2.09)`. `prefix` goes inside the bracket: `95% CI `."""
    if not math.isfinite(estimate.value) and not math.isfinite(estimate.low):
        return unknown
    if isinstance(estimate, Ratio) and estimate.firth:
        value, low, high = map(_two_digits, (estimate.value, estimate.low, estimate.high))
        return f"{value} ({prefix}{low} to {high}; Firth)"
    value, low, high = (
        number_text(part, style, unknown) for part in (estimate.value, estimate.low, estimate.high)
    )
    if low == high == unknown:
        return f"{value} (interval {unknown})"
    return f"{value} ({prefix}{low} to {high})"


def _two_digits(value: float) -> str:
    """For a ratio that two decimals would show as zero, or with more digits than it has."""
    if not math.isfinite(value):
        return NOT_ESTIMABLE
    return np.format_float_positional(value, 2, fractional=False, trim="-")


def cannot_be_tested(ratio: Ratio) -> str:
    """The end of a sentence about a comparison that has no p-value, with the reason."""
    reason = ratio.obstacle or "no event happened while two of the groups were at risk"
    return f"cannot be tested, because {reason}"


def patients_text(n_patients: int, simulated: bool) -> str:
    return f"{n_patients:,} {'simulated patients' if simulated else 'patients'}"


def helped_or_hurt(gain: Interval) -> str:
    """What a change in the C-index shows, by its interval."""
    return "helped" if gain.low > 0 else "hurt" if gain.high < 0 else "had no clear effect"


def p_number(p: float) -> str:
    """For a table's cell. Rounding never carries a value across 0.05."""
    if math.isnan(p):
        return NOT_ESTIMABLE
    if p < 0.001:
        return "< 0.001"
    return f"{min(p, 0.049) if p < 0.05 else p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_text(p: float) -> str:
    """For a sentence: `p = 0.032` or `p < 0.001`."""
    return f"p = {p_number(p)}" if p >= 0.001 else f"p {p_number(p)}"
