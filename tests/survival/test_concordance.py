import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines.utils import concordance_index
from sksurv.metrics import concordance_index_censored

from ctcore.survival.concordance import Pairs

patients = st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.integers(-4, 4)), max_size=40)


def concordance(time, event, risk):
    return Pairs(time, event).concordance(risk)


def concordance_interval(time, event, risk):
    return Pairs(time, event).interval(risk)


@given(patients)
def test_it_agrees_with_two_libraries_under_heavy_ties(rows):
    time, event, risk = map(np.array, zip(*rows, (0, True, 0), (7, False, 1), strict=True))
    ours = concordance(time, event, risk)
    assert ours == pytest.approx(concordance_index_censored(event, time, risk.astype(float))[0])
    assert ours == pytest.approx(concordance_index(time, -risk, event))
    assert ours == pytest.approx(concordance_interval(time, event, risk).value)


def test_a_higher_risk_means_an_earlier_event():
    assert concordance([1, 2, 3], [1, 1, 1], [3, 2, 1]) == 1


def test_tied_risks_count_half():
    assert concordance([1, 2, 3], [1, 1, 0], [0, 0, 0]) == 0.5


@pytest.mark.parametrize(("time", "event"), [([1, 2], [0, 0]), ([1, 1], [1, 1]), ([], [])])
def test_without_a_pair_it_is_not_estimable(time, event):
    assert math.isnan(concordance(time, event, time))
    assert math.isnan(concordance_interval(time, event, time).value)


def test_a_missing_risk_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        concordance([1, 2], [1, 1], [np.nan, 1])


def test_the_interval_is_as_wide_as_the_bootstraps():
    random = np.random.default_rng(0)
    risk = random.normal(size=300)
    time, event = random.exponential(np.exp(-risk / 2)), random.random(300) < 0.6
    draws = random.integers(300, size=(1000, 300))
    low, high = np.percentile([concordance(time[d], event[d], risk[d]) for d in draws], [2.5, 97.5])
    ours = concordance_interval(time, event, risk)
    assert (ours.low, ours.high) == pytest.approx((low, high), abs=0.006)
