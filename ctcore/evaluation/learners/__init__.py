"""What the baselines are made of. A new one is a module here, and a line in `LEARNERS`."""

from ctcore.errors import InputError
from ctcore.evaluation.learners import boosting, deepsurv, ridge
from ctcore.evaluation.learners.base import Learner

LEARNERS = {
    "cox": ridge.LEARNER,
    "xgboost": boosting.LEARNER,
    "deepsurv": deepsurv.LEARNER,
}


def find_learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise InputError(f"There is no baseline {name!r}. Choose from: {', '.join(LEARNERS)}.")
    return LEARNERS[name]
