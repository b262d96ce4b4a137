import math

import numpy as np
import pytest
from sksurv import metrics as reference
from sksurv.util import Surv

from ctcore.survival import metrics


def outcomes(tied):
    """With `tied`, events tie with each other, and so do risks."""
    random = np.random.default_rng(0)
    risk = random.normal(size=300)
    survival, follow_up = random.exponential(10 / np.exp(risk)), random.uniform(1, 40, 300)
    if tied:
        survival, follow_up, risk = np.ceil(survival), np.ceil(follow_up) + 0.5, risk.round(1)
    time, event = np.minimum(survival, follow_up), survival <= follow_up
    return time, event, risk, metrics.censoring_curve(time, event), Surv.from_arrays(event, time)


@pytest.mark.parametrize("tied", [False, True])
def test_every_measure_matches_scikit_survival(tied):
    time, event, risk, censoring, y = outcomes(tied)
    assert metrics.uno_concordance(time, event, risk, censoring, 20) == pytest.approx(
        reference.concordance_index_ipcw(y, y, risk, tau=20)[0]
    )
    times = np.linspace(2, 20, 7)
    assert [metrics.auc_at(time, event, risk, censoring, t) for t in times] == pytest.approx(
        reference.cumulative_dynamic_auc(y, y, risk, times)[0]
    )
    survival = np.exp(-np.outer(np.exp(risk), times / 10))
    assert metrics.integrated_brier(time, event, survival, censoring, times) == pytest.approx(
        reference.integrated_brier_score(y, y, survival, times)
    )


def test_an_event_comes_before_a_censoring_at_the_same_time():
    time, event = np.array([1.0, 1, 2, 3]), np.array([True, False, True, False])
    censoring, half = metrics.censoring_curve(time, event), np.full((4, 1), 0.5)
    # The weights, 1, 0, 3/2 and 3/2, add up to the number of patients only under that rule.
    assert metrics.brier_scores(time, event, half, censoring, np.array([2.0])) == pytest.approx(
        0.25
    )


def test_without_an_event_by_the_horizon_there_is_no_auc():
    time, event, risk, censoring, _ = outcomes(False)
    assert math.isnan(metrics.auc_at(time, event, risk, censoring, time.min() / 2))
