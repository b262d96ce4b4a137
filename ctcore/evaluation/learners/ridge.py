"""Ridge regression: Cox's, Fine and Gray's or logistic, as the outcome has it."""

import numpy as np

from ctcore.evaluation.learners.base import Learner, Option, Path, Training
from ctcore.survival.regression.likelihood import fit_ridge

PENALTIES = (30_000, 3000, 1000, 300, 100, 30, 10, 3, 0.3)


def fit(data: Training, option: Option, n_steps: int, seed: int) -> Path:
    path, likelihood = [np.zeros(data.x.shape[1])], data.outcome.likelihood
    for penalty in PENALTIES[:n_steps]:
        found = fit_ridge(data.x, likelihood, penalty=penalty, offset=data.offset, start=path[-1])
        path.append(found.coefficients)
    return lambda new: np.array(path[1:]) @ new.T


LEARNER = Learner(
    "Ridge {regression}", fit, ({"ranks": 1}, {"ranks": 0}), len(PENALTIES), 5, "likelihood"
)
