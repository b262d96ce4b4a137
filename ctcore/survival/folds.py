"""Cross-validation folds."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def stratified_folds(
    event: ArrayLike, n_folds: int, seed: int | list[int], group: ArrayLike | None = None
) -> NDArray[np.int64]:
    """Each patient's fold. Folds differ by at most one in their patients and in their events.

    Patients of one `group` are dealt as one, so they share a fold.
    """
    had_event = np.asarray(event, dtype=bool)
    if group is not None:
        _, first, position = np.unique(np.asarray(group), return_index=True, return_inverse=True)
        return stratified_folds(had_event[first], n_folds, seed)[position]
    shuffled = np.random.default_rng(seed).permutation(len(had_event))
    dealt = shuffled[np.argsort(~had_event[shuffled], kind="stable")]
    folds = np.empty(len(had_event), dtype=np.int64)
    folds[dealt] = np.arange(len(had_event)) % n_folds
    return folds
