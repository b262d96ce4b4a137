from dataclasses import replace

import numpy as np
import pytest
import torch
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from benchmarks.kinds import KINDS
from ctcore.cohort.simulate import simulate, true_risk
from ctcore.errors import InputError
from ctcore.evaluation.compare.baselines import Tuned
from ctcore.evaluation.compare.estimators import with_column
from ctcore.evaluation.learners import LEARNERS
from ctcore.evaluation.learners.base import Training
from ctcore.evaluation.learners.perceptron import loss_gradient
from ctcore.evaluation.learners.ridge import PENALTIES
from ctcore.survival.regression.likelihood import fit_ridge
from tests.evaluation.examples import patients

TEST = patients(2000, seed=9)


def c_index(risk, cohort=TEST):
    return cohort.outcome.concordance(risk)


@pytest.mark.parametrize("name", LEARNERS)
def test_each_comes_close_to_the_true_risk_and_is_calibrated(name):
    risk = Tuned(name).fit(patients(300)).risk(TEST)
    assert c_index(risk) > c_index(true_risk(TEST)) - 0.03
    assert fit_ridge(risk[:, None], TEST.outcome.likelihood).coefficients[0] == pytest.approx(
        1, abs=0.4
    )


def test_the_ridge_path_matches_scikit_survival():
    cohort = patients()
    x, (time, event) = cohort.table[["age", "tmb", "G1"]].to_numpy(), (cohort.time, cohort.event)
    path = LEARNERS["cox"].fit(Training(x, cohort.outcome, np.zeros(200)), {}, len(PENALTIES), 0)(
        np.eye(3)
    )
    for penalty, ours in zip(PENALTIES[::4], path[::4], strict=True):
        theirs = CoxPHSurvivalAnalysis(penalty).fit(x, Surv.from_arrays(event, time))
        assert ours == pytest.approx(theirs.coef_, abs=1e-5)


def test_deepsurv_minimises_the_partial_likelihood():
    cohort = patients(50)
    time, event, risk = map(torch.tensor, (cohort.time, cohort.event, true_risk(cohort)))
    at_risk = risk.requires_grad_().masked_fill(time < time[:, None], -torch.inf)
    (((at_risk.logsumexp(dim=1) - risk) * event).sum() / event.sum()).backward()
    assert loss_gradient(risk, cohort.outcome).numpy() == pytest.approx(risk.grad.numpy())


@pytest.mark.parametrize("kind", KINDS)
def test_each_is_a_fair_rival_for_every_kind_of_outcome(kind):
    training, test = KINDS[kind](patients(400)), KINDS[kind](TEST, seed=1)
    observed = test.outcome.observed(10).value
    # DeepSurv is slow, and takes its gradient as XGBoost does.
    for name in LEARNERS if kind == "response" else ("cox", "xgboost"):
        forecast, status = Tuned(name).fit(training).forecast(test), test.outcome.status(10)
        assert c_index(forecast.risk, test) > c_index(true_risk(test), test) - 0.04
        chance = forecast.probability(np.array([10.0]))[:, 0]
        assert np.average(chance, weights=status.weight) == pytest.approx(observed, abs=0.07)


@pytest.mark.parametrize("name", ["cox", "xgboost"])
def test_an_extra_column_is_not_shrunk_away_among_noise(name):
    effects = {f"x{i + 1}": 0.2 for i in range(30)}
    training, test = (
        with_column(own, "known", true_risk(own))
        for n in (60, 1000)
        for own in [simulate(n, seed=n, genes=0, n_numbers=30, effects=effects, clinical=False)]
    )
    alone, helped = (Tuned(name, extra=e).fit(training).risk(test) for e in (None, "known"))
    best, slack = c_index(true_risk(test), test), 0.02 if name == "cox" else 0.06
    assert c_index(helped, test) > best - slack > c_index(alone, test)


def test_xgboost_finds_what_cox_cannot():
    crossed = {"genes": 0, "n_numbers": 2, "clinical": False, "interactions": {("x1", "x2"): 1.5}}
    training, test = simulate(500, **crossed), simulate(1000, seed=1, **crossed)
    cox, boosted = (c_index(Tuned(n).fit(training).risk(test), test) for n in ("cox", "xgboost"))
    assert cox < 0.55 and boosted > 0.68


def test_pooled_patients_help_a_tiny_cohort():
    alone, pooled = (
        c_index(Tuned("cox", pooled=others).fit(patients(25)).risk(TEST))
        for others in (None, patients(500, seed=1))
    )
    assert pooled > alone + 0.01


def test_a_marker_takes_its_direction_from_the_training_patients():
    def youth(cohort):
        return replace(cohort, table=cohort.table.assign(youth=-cohort.table["age"]))

    risk = Tuned(columns=["youth"]).fit(youth(patients())).risk(youth(TEST))
    assert c_index(risk) == pytest.approx(c_index(TEST.table["age"]), abs=0.002)


def test_an_unknown_baseline_is_refused():
    with pytest.raises(InputError, match="cox, xgboost, deepsurv"):
        Tuned("forest").fit(patients())
