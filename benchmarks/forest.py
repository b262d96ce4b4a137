"""The speed benchmark's peer: five folds of a 500-tree random survival forest, on all cores."""

import sys

import numpy as np
import pandas as pd
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv

from ctcore.survival.concordance import Pairs
from ctcore.survival.folds import stratified_folds
from ctcore.training.settings import Settings


def held_out_c(path: str) -> float:
    table = pd.read_csv(path, index_col="patient_id")
    time, event = table.pop("os_months").to_numpy(), table.pop("os_event").to_numpy(dtype=bool)
    x, risk = pd.get_dummies(table).to_numpy(dtype=float), np.zeros(len(table))
    n_folds = Settings().n_folds
    for unseen in stratified_folds(event, n_folds, [0, 1, 0]) == np.arange(n_folds)[:, None]:
        forest = RandomSurvivalForest(500, n_jobs=-1, random_state=0, low_memory=True)
        forest.fit(x[~unseen], Surv.from_arrays(event[~unseen], time[~unseen]))
        risk[unseen] = forest.predict(x[unseen])
    return Pairs(time, event).concordance(risk)


if __name__ == "__main__":
    print(f"Held-out C-index {held_out_c(sys.argv[1]):.3f}")
