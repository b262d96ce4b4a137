"""Training sets with nothing left to learn. A model fitted on one should score near 0.5."""

from dataclasses import replace

import numpy as np

from ctcore.cohort.cohort import Cohort


def shuffle_features(cohort: Cohort, seed: int) -> Cohort:
    """Each feature is dealt out among the patients afresh."""
    random, table = np.random.default_rng([seed, 3]), cohort.table.copy()
    for name in sorted(feature.name for feature in cohort.features):
        table[name] = random.permutation(table[name].to_numpy())
    return replace(cohort, table=table)


def shuffle_outcomes(cohort: Cohort, seed: int) -> Cohort:
    """Each patient gets another's outcome."""
    order = np.random.default_rng([seed, 4]).permutation(len(cohort))
    return cohort.with_outcome(cohort.outcome.take(order))
