"""The simulated example's truth, beside what the model and the outcomes make of it."""

import numpy as np
import pandas as pd

from ctcore.cohort.simulate import planted
from ctcore.explain.results import PLANTED_COLUMNS
from ctcore.explain.subjects import Subjects


def planted_table(
    subjects: Subjects, ranking: pd.DataFrame, interactions: pd.DataFrame
) -> pd.DataFrame:
    """A row for each planted pair and feature that the model has. `b` is empty for one feature.

    `truth` is for the same contrast as the findings. Like them, a feature's is averaged over the
    patients, so it includes its share of a planted pair.
    """
    truth, contrasts, table = planted(subjects.cohort), subjects.contrasts, subjects.cohort.table
    rows, truth = [], {(name,): 0.0 for term in truth for name in term} | truth
    for term, size in truth.items():
        if not contrasts.keys() >= set(term):
            continue
        span = np.prod([contrasts[name].high - contrasts[name].low for name in term])
        if len(term) == 2:
            pair = interactions["a"].isin(term) & interactions["b"].isin(term)
            rows.append({**interactions[pair].iloc[0], "truth": size * span})
            continue
        for other, extra in truth.items():
            if len(other) == 2 and term[0] in other:
                size += extra * table[other[other[0] == term[0]]].mean()
        found = ranking[ranking["feature"] == term[0]].iloc[0]
        rows.append({**found, "a": term[0], "truth": size * span})
    return pd.DataFrame(rows, columns=PLANTED_COLUMNS)
