"""Cross-validation folds."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def stratified_folds(event: ArrayLike, n_folds: int, seed: int | list[int]) -> NDArray[np.int64]:
    """Each patient's fold. Folds differ by at most one in their patients and in their events."""
    had_event = np.asarray(event, dtype=bool)
    shuffled = np.random.default_rng(seed).permutation(len(had_event))
    dealt = shuffled[np.argsort(~had_event[shuffled], kind="stable")]
    folds = np.empty(len(had_event), dtype=np.int64)
    folds[dealt] = np.arange(len(had_event)) % n_folds
    return folds
