"""Estimates as text, which never says `nan` or `inf`."""

import math
from typing import Protocol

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
    value, low, high = (
        number_text(part, style, unknown) for part in (estimate.value, estimate.low, estimate.high)
    )
    return (
        f"{value} (interval {unknown})"
        if low == high == unknown
        else (f"{value} ({prefix}{low} to {high})")
    )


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


def shortened(label: str, length: int) -> str:
    """Cut from the middle, since what tells labels apart often comes last."""
    half = length // 2
    return label if len(label) <= length else f"{label[: half - 1]}…{label[-half:]}"
