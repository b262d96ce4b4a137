"""The splits on which every model is judged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctcore.survival.folds import stratified_folds

N_FOLDS = 5
TEST_SHARE = 1 / N_FOLDS


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in the cohort, and the seed of whatever is fitted on them."""

    train: NDArray[np.int64]
    test: NDArray[np.int64]
    seed: int


def repeated_splits(
    event: NDArray[np.bool_], judged: NDArray[np.bool_], n_splits: int, seed: int
) -> list[Split]:
    """Five-fold cross-validation of the `judged` patients, repeated. The others always train."""
    seeds = np.random.default_rng([seed, 5]).integers(2**31, size=n_splits).tolist()
    splits = []
    for index, own_seed in enumerate(seeds):
        repeat, fold = divmod(index, N_FOLDS)
        tested = judged.copy()
        tested[judged] = stratified_folds(event[judged], N_FOLDS, [seed, 6, repeat]) == fold
        splits.append(Split(np.flatnonzero(~tested), np.flatnonzero(tested), own_seed))
    return splits
