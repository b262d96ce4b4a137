import math

import numpy as np
import pytest
from sksurv import metrics as reference
from sksurv.util import Surv

from ctcore.outcomes import Survival
from ctcore.survival.metrics import time_average


def outcomes(tied):
    """With `tied`, events tie with each other, and so do risks."""
    random = np.random.default_rng(0)
    risk = random.normal(size=300)
    survival, follow_up = random.exponential(10 / np.exp(risk)), random.uniform(1, 40, 300)
    if tied:
        survival, follow_up, risk = np.ceil(survival), np.ceil(follow_up) + 0.5, risk.round(1)
    time, event = np.minimum(survival, follow_up), survival <= follow_up
    return Survival(time=time, event=event), risk, Surv.from_arrays(event, time)


@pytest.mark.parametrize("tied", [False, True])
def test_every_measure_matches_scikit_survival(tied):
    outcome, risk, y = outcomes(tied)
    assert outcome.weighted_concordance(risk, 20) == pytest.approx(
        reference.concordance_index_ipcw(y, y, risk, tau=20)[0]
    )
    times = np.linspace(2, 20, 7)
    assert [outcome.status(t).auc(risk) for t in times] == pytest.approx(
        reference.cumulative_dynamic_auc(y, y, risk, times)[0]
    )
    survival = np.exp(-np.outer(np.exp(risk), times / 10))
    scores = [outcome.status(t).brier(1 - own) for t, own in zip(times, survival.T, strict=True)]
    assert time_average(scores, times) == pytest.approx(
        reference.integrated_brier_score(y, y, survival, times)
    )


def test_an_event_comes_before_a_censoring_at_the_same_time():
    time, event = np.array([1.0, 1, 2, 3]), np.array([True, False, True, False])
    assert Survival(time=time, event=event).status(2).weight == pytest.approx([1, 0, 1.5, 1.5])


def test_without_an_event_by_the_horizon_there_is_no_auc():
    outcome, risk, _ = outcomes(False)
    assert math.isnan(outcome.status(outcome.time.min() / 2).auc(risk))
