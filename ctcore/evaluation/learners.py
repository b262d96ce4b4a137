"""Ridge Cox, XGBoost and DeepSurv.

Each fits a whole path of models, from the simplest to the most flexible, and returns a function
from a matrix to the risks along that path, [steps, patients]. Tuning picks the step.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats
from ctcore.survival.likelihood import fit_ridge

Path = Callable[[Floats], Floats]
Training = tuple[Floats, Outcome]
Fit = Callable[[Training, Mapping[str, float], int, int], Path]

PENALTIES = (30_000, 3000, 1000, 300, 100, 30, 10, 3, 0.3)
ROUNDS = (5, 10, 15, 20, 30, 40, 60, 80, 110, 150, 200)
EPOCHS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40)

# A tree sees half of the columns, but not so few that it cannot combine them.
COLUMN_SHARE, FEWEST_COLUMNS = 0.5, 8
BOOSTING = {
    "objective": "survival:cox",
    "eta": 0.08,
    "subsample": 0.8,
    "min_child_weight": 3,
    "lambda": 5,
    "max_bin": 64,
    # More threads change the result, and can crash beside PyTorch's on macOS.
    "nthread": 1,
}


@dataclass(frozen=True)
class Learner:
    """`fit(data, option, n_steps, seed)`. An option's `ranks` goes to the Design.

    Each is `tuned_by` the measure that gave it the higher C-index on development splits.
    """

    label: str
    fit: Fit
    options: tuple[Mapping[str, float], ...]
    n_steps: int
    n_folds: int = 3
    tuned_by: Literal["likelihood", "concordance"] = "concordance"


def _ridge_cox(data: Training, option: Mapping[str, float], n_steps: int, seed: int) -> Path:
    path = [np.zeros(data[0].shape[1])]
    for penalty in PENALTIES[:n_steps]:
        path.append(
            fit_ridge(data[0], data[1].likelihood, penalty=penalty, start=path[-1]).coefficients
        )
    return lambda new: np.array(path[1:]) @ new.T


def _xgboost(data: Training, option: Mapping[str, float], n_steps: int, seed: int) -> Path:
    import xgboost

    x, outcome = data
    # XGBoost marks censoring with a minus sign, which a time of zero could not carry.
    rank = outcome.ranks[1].astype(float)
    matrix = xgboost.DMatrix(x, label=np.where(outcome.event, rank, -(rank + 0.5)), nthread=1)
    share = min(max(COLUMN_SHARE, FEWEST_COLUMNS / x.shape[1]), 1.0)
    parameters = dict(BOOSTING, max_depth=int(option["depth"]), colsample_bytree=share, seed=seed)
    booster = xgboost.train(parameters, matrix, ROUNDS[n_steps - 1])

    def path(new: Floats) -> Floats:
        ranges = [(0, n_rounds) for n_rounds in ROUNDS[:n_steps]]
        margins = [
            booster.inplace_predict(new, iteration_range=rounds, predict_type="margin")
            for rounds in ranges
        ]
        return np.array(margins, dtype=float)

    return path


def _deepsurv(data: Training, option: Mapping[str, float], n_steps: int, seed: int) -> Path:
    from ctcore.evaluation.deepsurv import fit_deepsurv

    x, outcome = data
    return fit_deepsurv(
        x,
        outcome.ranks[1].astype(float),
        outcome.event,
        decay=option["decay"],
        epochs=EPOCHS[:n_steps],
        seed=seed,
    )


LEARNERS = {
    "cox": Learner(
        "Ridge Cox", _ridge_cox, ({"ranks": 1}, {"ranks": 0}), len(PENALTIES), 5, "likelihood"
    ),
    "xgboost": Learner("XGBoost", _xgboost, ({"depth": 2}, {"depth": 4}), len(ROUNDS)),
    "deepsurv": Learner("DeepSurv", _deepsurv, ({"decay": 1e-3}, {"decay": 3e-2}), len(EPOCHS)),
}
