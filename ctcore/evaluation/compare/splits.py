"""The splits on which every model is judged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.columns import feature_of
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Mask, Rows
from ctcore.survival.folds import stratified_folds

MIN_PATIENTS, MIN_EVENTS = 20, 10
N_FOLDS = 5
TEST_SHARE = 1 / N_FOLDS
MAX_CENTRES = 50


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in the cohort, and the seed of whatever is fitted on them."""

    train: Rows
    test: Rows
    seed: int


def is_enough(cohort: Cohort, judged: Mask) -> bool:
    return judged.sum() >= MIN_PATIENTS and cohort.outcome.take(judged).n_informative >= MIN_EVENTS


def check_size(cohort: Cohort, judged: Mask, reasons: Sequence[str] = ()) -> None:
    if not is_enough(cohort, judged):
        fix = "Add patients." if judged.all() else "Use patients whom the model has not seen."
        raise InputError(
            f"Only {judged.sum():,} patients with {cohort.outcome.take(judged).informative_text()} "
            f"can be held out, and a comparison needs {MIN_PATIENTS} with {MIN_EVENTS}. "
            f"{' '.join([*reasons, fix])}"
        )


def repeated_splits(
    outcome: Outcome, judged: Mask, group: Rows, n_splits: int, seed: int
) -> list[Split]:
    """Five-fold cross-validation of the `judged` patients, repeated. The others only train.

    No patient is trained on while one of their `group` is tested.
    """
    seeds = np.random.default_rng([seed, 5]).integers(2**31, size=n_splits).tolist()
    splits = []
    for index, split_seed in enumerate(seeds):
        repeat, fold = divmod(index, N_FOLDS)
        folds = stratified_folds(outcome.event[judged], N_FOLDS, [seed, 6, repeat], group[judged])
        tested = np.flatnonzero(judged)[folds == fold]
        splits.append(Split(np.flatnonzero(~np.isin(group, group[tested])), tested, split_seed))
    return splits


def centre_splits(
    cohort: Cohort, column: str, judged: Mask, group: Rows, seed: int
) -> dict[str, Split]:
    """For each value of the column, its patients are tested and all the others trained on."""
    feature = feature_of(cohort, column)
    cells = cohort.table[feature.name]
    levels = sorted(cells[judged].dropna().unique())
    if not 2 <= len(levels) <= MAX_CENTRES:
        raise InputError(
            f"Leaving out one centre at a time needs a column with 2 to {MAX_CENTRES} values, and "
            f"{feature.label} has {len(levels):,}.",
            options=["leave_out"],
        )
    splits = {}
    for level in levels:
        name = level if isinstance(level, str) else f"{level:g}"
        inside = (cells == level).to_numpy()
        others = ~np.isin(group, group[inside])
        if not is_enough(cohort, others):
            raise InputError(
                f"Without {feature.label} {name}, only {others.sum():,} patients with "
                f"{cohort.outcome.take(others).informative_text()} are left to train on. Choose "
                "another column to leave out."
            )
        splits[name] = Split(np.flatnonzero(others), np.flatnonzero(inside & judged), seed)
    return splits
