"""The kinds of array that statistics pass around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Rows = NDArray[np.int64]


def cumulative(values: NDArray) -> NDArray:
    """The sum of the first i entries, for each i from zero to all of them."""
    return np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)])


def effective_size(weights: Floats) -> float:
    """How many patients of equal weight these are worth (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights or 1.0))


def known_mean(masks: NDArray, values: Floats) -> Floats:
    """[masks, columns]: the mean of the rows in each mask that have a value, or else NaN."""
    count = masks @ np.isfinite(values).astype(float)
    return masks @ np.nan_to_num(values) / np.where(count > 0, count, np.nan)
