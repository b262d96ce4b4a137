import math

import numpy as np
import pytest
from lifelines import CoxPHFitter
from lifelines.datasets import load_lung
from lifelines.statistics import proportional_hazard_test

from ctcore.outcomes import Survival

COLUMNS = ["sex", "age", "ph.ecog"]
LUNG = load_lung()[["time", "status", *COLUMNS]].dropna()


def survival(time, event):
    return Survival(time=np.array(time, float), event=np.array(event, bool))


@pytest.mark.parametrize("days_per_step", [1, 90])
def test_adjusted_ratios_match_lifelines(days_per_step):
    lung = LUNG.assign(time=np.ceil(LUNG["time"] / days_per_step))
    theirs = CoxPHFitter().fit(lung, "time", "status").summary
    theirs = theirs[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]]
    ours = survival(lung["time"], lung["status"]).regress(lung[COLUMNS]).ratios
    ours = np.array([[ratio.value, ratio.low, ratio.high, ratio.p] for ratio in ours])
    assert ours == pytest.approx(theirs.to_numpy(), rel=1e-3)


@pytest.mark.parametrize(
    ("event", "x"),
    [
        ([0] * 6, [0, 1] * 3),
        ([1, 0] * 3, [1, 0] * 3),
        ([1] * 6, [1] * 6),
        ([1] * 6, [1] * 3 + [0] * 3),
    ],
    ids=["no events", "no events in one group", "one group", "groups never overlap"],
)
def test_not_estimable(event, x):
    assert math.isnan(survival(np.arange(1, 7), event).ratio(x).value)


def test_a_covariate_that_is_constant_repeated_or_without_events_does_no_harm():
    time, event, sex, age = (LUNG[name].to_numpy() for name in ["time", "status", "sex", "age"])
    plain = survival(time, event).ratio(sex, age[:, None])
    padded = survival(time, event).ratio(sex, np.column_stack([age, age, np.ones(len(age))]))
    assert (padded.value, padded.low) == pytest.approx((plain.value, plain.low), rel=1e-4)
    lone = np.arange(len(age)) == np.flatnonzero(event == 0)[0]
    without = survival(time[~lone], event[~lone]).ratio(sex[~lone])
    assert survival(time, event).ratio(sex, lone).value == pytest.approx(without.value, rel=1e-3)
    assert math.isnan(survival(time, event).ratio(sex, sex).value)


def test_proportional_hazards_is_near_the_approximation_in_lifelines():
    lung = LUNG[["time", "status", "sex"]]
    fit = CoxPHFitter().fit(lung, "time", "status")
    theirs = proportional_hazard_test(fit, lung, time_transform="km").p_value[0]
    ours = survival(lung["time"], lung["status"]).proportional_hazards_p(lung[["sex"]])
    assert ours == pytest.approx(theirs, abs=0.02)


def test_proportional_hazards_keeps_its_level_and_finds_crossing_curves():
    random, group, event = np.random.default_rng(0), np.arange(200) % 2, np.ones(200)
    steady = [
        survival(random.exponential(1 + group), event).proportional_hazards_p(group[:, None])
        for _ in range(200)
    ]
    assert 0.02 <= np.mean(np.array(steady) < 0.05) <= 0.09
    assert (
        survival(random.weibull(0.7 + group), event).proportional_hazards_p(group[:, None]) < 0.001
    )
