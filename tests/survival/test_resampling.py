import math

import numpy as np
import pytest
from scipy import stats

from ctcore.survival.resampling import across_splits, jackknife


def test_the_jackknife_of_a_mean_is_its_t_interval():
    x = np.random.default_rng(0).normal(size=20)
    ours = jackknife(x.mean(), (x.sum() - x) / 19)
    assert (ours.low, ours.high) == pytest.approx(stats.ttest_1samp(x, 0).confidence_interval())


def test_the_interval_over_splits_covers_the_truth_where_a_plain_one_does_not():
    random, corrected, plain = np.random.default_rng(0), [], []
    for _ in range(300):
        patients = random.normal(size=100)
        means = np.ravel([random.permutation(patients).reshape(5, 20).mean(1) for _ in range(10)])
        estimate = across_splits(means, 0.2)
        corrected.append(estimate.low < 0 < estimate.high)
        plain.append(abs(means.mean()) < 2 * stats.sem(means))
    assert np.mean(corrected) > 0.93
    assert np.mean(plain) < 0.6


def test_splits_without_a_figure_are_left_out():
    one = across_splits([math.nan, 0.6], 0.2)
    assert one.value == 0.6 and math.isnan(one.low)
    assert math.isnan(across_splits([math.nan], 0.2).value)
