import math

import numpy as np
import pytest
from lifelines.datasets import load_lung
from lifelines.statistics import multivariate_logrank_test

from ctcore.survival.log_rank import log_rank


@pytest.mark.parametrize("column", ["sex", "ph.ecog"])
def test_matches_lifelines_with_tied_times(column):
    lung = load_lung().dropna(subset=column)
    time = np.ceil(lung["time"] / 30)
    ours = log_rank(time, lung["status"], lung[column])
    theirs = multivariate_logrank_test(time, lung[column], lung["status"])
    assert (ours.statistic, ours.p) == pytest.approx((theirs.test_statistic, theirs.p_value))


@pytest.mark.parametrize(
    ("event", "group"), [([0, 0, 0], "aab"), ([1, 1, 0], "aaa"), ([0, 1, 1], "abb")]
)
def test_nothing_to_compare_is_not_estimable(event, group):
    assert math.isnan(log_rank([1, 2, 3], event, list(group)).p)
