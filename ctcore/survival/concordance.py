"""Harrell's C-index, without a matrix of pairs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. NaN means not estimable."""

    value: float
    low: float
    high: float


def concordance(
    time: ArrayLike, event: ArrayLike, risk: ArrayLike, weight: ArrayLike | None = None
) -> float:
    """The share of comparable pairs in which the patient with the higher risk fared worse.

    A pair is comparable when one patient had the event and the other was followed for longer, or
    was censored at that same time. Tied risks count half. NaN when no pair is comparable.
    A patient's `weight` applies to the pairs in which theirs is the earlier event.
    """
    had_event, order, rank = _ranks(time, event, risk)
    right, pairs = _against_later(order[had_event], rank[had_event], order, rank)
    if weight is not None:
        weights = np.asarray(weight, dtype=float)[had_event]
        right, pairs = right * weights, pairs * weights
    return float(right.sum() / pairs.sum()) if pairs.any() else math.nan


def concordance_interval(time: ArrayLike, event: ArrayLike, risk: ArrayLike) -> Estimate:
    """`concordance` with an infinitesimal-jackknife interval, taken on the logit scale.

    The interval reflects the patients scored, and treats their risks as fixed.
    """
    had_event, order, rank = _ranks(time, event, risk)
    # Mirroring both axes finds, for each patient, the pairs in which they outlived an event.
    mirrored_order, mirrored_rank = order.max(initial=0) - order, rank.max(initial=0) - rank
    right, pairs = _against_later(
        mirrored_order, mirrored_rank, mirrored_order[had_event], mirrored_rank[had_event]
    )
    n_pairs = pairs.sum()
    if n_pairs == 0:
        return Estimate(math.nan, math.nan, math.nan)
    value = float(right.sum() / n_pairs)
    if value in (0.0, 1.0):
        return Estimate(value, math.nan, math.nan)
    influence = right - value * pairs
    right, pairs = _against_later(order[had_event], rank[had_event], order, rank)
    influence[had_event] += right - value * pairs
    error = math.sqrt(np.square(influence).sum()) / n_pairs
    odds, factor = value / (1 - value), math.exp(Z_95 * error / (value * (1 - value)))
    return Estimate(value, odds / (odds + factor), odds / (odds + 1 / factor))


def _ranks(
    time: ArrayLike, event: ArrayLike, risk: ArrayLike
) -> tuple[NDArray[np.bool_], NDArray[np.int64], NDArray[np.int64]]:
    """Whole-number ranks of time (an event precedes a censoring at its time) and of risk."""
    times, risks = np.asarray(time, dtype=float), np.asarray(risk, dtype=float)
    had_event = np.asarray(event, dtype=bool)
    if not times.shape == risks.shape == had_event.shape:
        raise ValueError(f"Shapes differ: {times.shape}, {had_event.shape} and {risks.shape}.")
    if np.isnan(times).any() or np.isnan(risks).any():
        raise ValueError("Times and risks may not be NaN.")
    order = 2 * np.unique(times, return_inverse=True)[1] + ~had_event
    return had_event, order, np.unique(risks, return_inverse=True)[1]


def _against_later(
    order: NDArray[np.int64],
    rank: NDArray[np.int64],
    other_order: NDArray[np.int64],
    other_rank: NDArray[np.int64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each patient: how many later others rank below them (ties half), and how many are later.

    A lower rank shares its leading bits with the patient's and then has a 0 for their 1, so one
    sorted search for each bit counts them all.
    """
    span = max(order.max(initial=0), other_order.max(initial=0)) + 1

    def later_in(group: NDArray[np.int64], other_group: NDArray[np.int64]) -> NDArray[np.int64]:
        keys = np.sort(other_group * span + other_order)
        return keys.searchsorted((group + 1) * span) - keys.searchsorted(group * span + order + 1)

    below = later_in(rank, other_rank).astype(float) / 2
    for bit in range(int(rank.max(initial=0)).bit_length()):
        leading = rank >> bit
        below += (leading & 1) * later_in(leading - 1, other_rank >> bit)
    return below, later_in(0 * rank, 0 * other_rank).astype(float)
