"""The splits on which every model is judged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.survival.folds import stratified_folds

MIN_PATIENTS, MIN_EVENTS = 20, 10
N_FOLDS = 5
TEST_SHARE = 1 / N_FOLDS


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in the cohort, and the seed of whatever is fitted on them."""

    train: NDArray[np.int64]
    test: NDArray[np.int64]
    seed: int


def is_enough(cohort: Cohort, judged: NDArray[np.bool_]) -> bool:
    return judged.sum() >= MIN_PATIENTS and cohort.outcome.event[judged].sum() >= MIN_EVENTS


def check_size(cohort: Cohort, judged: NDArray[np.bool_], reasons: Sequence[str] = ()) -> None:
    if not is_enough(cohort, judged):
        n_events = cohort.outcome.event[judged].sum()
        fix = "Add patients." if judged.all() else "Use patients whom the model has not seen."
        raise InputError(
            f"Only {judged.sum():,} patients with {n_events} events can be held out, and a "
            f"comparison needs {MIN_PATIENTS} with {MIN_EVENTS}. {' '.join([*reasons, fix])}"
        )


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
