"""Boosted trees, which take their gradient from the outcome's likelihood."""

from itertools import pairwise

import numpy as np

from ctcore.evaluation.learners.base import Learner, Option, Path, Training
from ctcore.survival.arrays import Floats

ROUNDS = (5, 10, 15, 20, 30, 40, 60, 80, 110, 150, 200)
# A tree sees half of the columns, but not so few that it cannot combine them.
COLUMN_SHARE, FEWEST_COLUMNS = 0.5, 8
BOOSTING = {
    "eta": 0.08,
    "subsample": 0.8,
    "min_child_weight": 3,
    "lambda": 5,
    "max_bin": 64,
    # More threads change the result, and can crash beside PyTorch's on macOS.
    "nthread": 1,
}


def fit(data: Training, option: Option, n_steps: int, seed: int) -> Path:
    import xgboost

    likelihood, rounds = data.outcome.likelihood, ROUNDS[:n_steps]

    def gradients(risk: Floats, _: object) -> tuple[Floats, Floats]:
        risk = risk.astype(float)
        return likelihood.expected_events(risk) - likelihood.event, likelihood.variances(risk)

    share = min(max(COLUMN_SHARE, FEWEST_COLUMNS / data.x.shape[1]), 1.0)
    parameters = dict(BOOSTING, max_depth=int(option["depth"]), colsample_bytree=share, seed=seed)
    matrix, outcome = xgboost.DMatrix(data.x, base_margin=data.offset, nthread=1), data.outcome
    if outcome.arrays.keys() == {"time", "event"}:
        # XGBoost's own Cox loss is twice as fast. A minus sign marks censoring, so it takes ranks.
        rank = outcome.ranks[1]
        matrix.set_label(np.where(outcome.event, rank, -(rank + 0.5)))
        booster = xgboost.train(parameters | {"objective": "survival:cox"}, matrix, rounds[-1])
    else:
        booster = xgboost.train(parameters | {"base_score": 0}, matrix, rounds[-1], obj=gradients)

    def path(new: Floats) -> Floats:
        gains = [
            booster.inplace_predict(new, iteration_range=trees, predict_type="margin")
            for trees in pairwise((0, *rounds))
        ]
        return np.cumsum(gains, axis=0, dtype=float)

    return path


LEARNER = Learner("XGBoost", fit, ({"depth": 2}, {"depth": 4}), len(ROUNDS), library="xgboost")
