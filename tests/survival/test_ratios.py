import math

import numpy as np
import pytest
from lifelines import CoxPHFitter
from lifelines.datasets import load_lung
from lifelines.statistics import proportional_hazard_test
from scipy.optimize import approx_fprime

from ctcore.outcomes import Response, Survival
from ctcore.survival.regression import ratios
from ctcore.survival.regression.cox import Efron
from ctcore.survival.regression.fine_gray import SubdistributionSets
from ctcore.survival.regression.likelihood import Stratified
from ctcore.survival.regression.logistic import Logistic
from ctcore.survival.significance import q_values
from ctcore.survival.wording import interval_text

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
    ("event", "x", "obstacle"),
    [
        ([0] * 6, [0, 1] * 3, ratios.SAME_OUTCOME),
        ([1] * 6, [1] * 6, ratios.ONE_SIDED),
        ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0], ratios.CONFOUNDED),
        ([1] * 100, -np.arange(100), ratios.NOT_CONVERGED),
    ],
    ids=["no events", "one group", "never at risk together", "a column gives the outcome away"],
)
def test_a_ratio_that_is_not_estimable_says_why(event, x, obstacle):
    ratio = survival(1 + np.arange(len(x)), event).ratio(x)
    assert np.isnan([ratio.value, ratio.low, ratio.high, ratio.p]).all()
    assert ratio.obstacle == obstacle


CENSORED = LUNG["status"].to_numpy() == 0
SPARED = CENSORED & (np.arange(len(LUNG)) % 3 == 0)
SEPARATED = np.column_stack([SPARED, LUNG["age"], LUNG["sex"]])


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (survival(LUNG["time"], LUNG["status"]), [0.0190736, 0.00015141, 0.130678, 9.20964e-11]),
        (Response(event=~CENSORED), [0.0047742, 3.70483e-5, 0.036788, 4.32128e-15]),
    ],
    ids=["cox", "logistic"],
)  # fmt: skip
def test_a_group_without_events_gets_firths_ratio(outcome, expected):
    """Expected: the ratio, profile limits and likelihood ratio test of firthmodels 0.8.2."""
    ratio, age, _ = ratios.regress(SEPARATED, outcome.likelihood).ratios
    assert [ratio.value, ratio.low, ratio.high, ratio.p] == pytest.approx(expected, 1e-3, 0)
    assert ratio.firth
    others = ~SPARED
    usual = ratios.regress(SEPARATED[others, 1:], outcome.take(others).likelihood).ratio(0)
    assert (age.value, age.low, age.firth) == pytest.approx((usual.value, usual.low, False), 1e-4)


def test_firths_odds_ratio_adds_a_half_to_each_cell():
    event = np.repeat([False, True, False], [36, 62, 22])
    ratio = Response(event=event).ratio(np.arange(120) < 36)
    assert ratio.value == pytest.approx((0.5 / 36.5) / (62.5 / 22.5), 1e-3)
    assert interval_text(ratio).startswith("0.0049 (0.0000")


@pytest.mark.parametrize("kind", ["efron", "entry", "competing", "response", "strata"])
def test_firths_score_is_the_slope_of_its_penalty(kind):
    random = np.random.default_rng(0)
    x, time = random.normal(size=(60, 2)), np.ceil(5 * random.exponential(size=60))
    event, rows = random.random(60) < 0.6, np.arange(60)
    likelihood = {
        "efron": Efron(time, event),
        "entry": Efron(time, event, time * random.random(60)),
        "competing": SubdistributionSets(time, event, ~event & (rows % 2 == 0)),
        "response": Logistic(event),
        "strata": Stratified(event, [(half, Logistic(event[half])) for half in np.split(rows, 2)]),
    }[kind]
    intercepts, likelihood = likelihood.weighted(random.random(60) + 0.1).with_intercepts()
    x = np.hstack([x, intercepts])
    beta = random.normal(size=x.shape[1])

    def information(beta):
        return likelihood.derivatives(x, x @ beta)[1]

    slope = approx_fprime(beta, lambda beta: np.linalg.slogdet(information(beta))[1] / 2)
    score = likelihood.firth_score(x, x @ beta, np.linalg.inv(information(beta)))
    assert score == pytest.approx(slope, abs=1e-5)


def test_q_values_count_only_the_tests_that_were_made():
    q = q_values(np.array([0.01, np.nan, 0.04, 0.03]))
    assert q == pytest.approx([0.03, np.nan, 0.04, 0.04], nan_ok=True)
    assert np.isnan(q_values(np.array([np.nan]))).all()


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
