from dataclasses import replace

import numpy as np
import pytest
import torch
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from ctcore.cohort.simulate import simulate, true_risk
from ctcore.errors import InputError
from ctcore.evaluation.baselines import fit_baseline, fit_marker
from ctcore.evaluation.deepsurv import cox_loss
from ctcore.evaluation.learners import LEARNERS, PENALTIES
from ctcore.survival.cox import RiskSets
from ctcore.survival.likelihood import fit_ridge
from tests.evaluation.examples import patients

TEST = patients(2000, seed=9)


def c_index(risk, cohort=TEST):
    return cohort.outcome.concordance(risk)


@pytest.mark.parametrize("name", LEARNERS)
def test_each_comes_close_to_the_true_risk_and_is_calibrated(name):
    risk = fit_baseline(name, patients(300)).risk(TEST)
    assert c_index(risk) > c_index(true_risk(TEST)) - 0.03
    assert fit_ridge(risk[:, None], TEST.outcome.likelihood).coefficients[0] == pytest.approx(
        1, abs=0.25
    )


def test_the_ridge_path_matches_scikit_survival():
    cohort = patients()
    x, (time, event) = cohort.table[["age", "tmb", "G1"]].to_numpy(), (cohort.time, cohort.event)
    path = LEARNERS["cox"].fit((x, cohort.outcome), {}, len(PENALTIES), 0)(np.eye(3))
    for penalty, ours in zip(PENALTIES[::4], path[::4], strict=True):
        theirs = CoxPHSurvivalAnalysis(penalty).fit(x, Surv.from_arrays(event, time))
        assert ours == pytest.approx(theirs.coef_, abs=1e-5)


def test_deepsurv_minimises_the_partial_likelihood():
    cohort = patients(50)
    time, event, risk = np.ceil(cohort.time), cohort.event, true_risk(cohort)
    loss = cox_loss(*map(torch.tensor, (risk, time, event)))
    assert float(loss) == pytest.approx(-RiskSets(time, event).log_likelihood(risk) / event.sum())


def test_xgboost_finds_what_cox_cannot():
    crossed = {"genes": 0, "n_numbers": 2, "clinical": False, "interactions": {("x1", "x2"): 1.5}}
    training, test = simulate(500, **crossed), simulate(1000, seed=1, **crossed)
    cox, boosted = (c_index(fit_baseline(n, training).risk(test), test) for n in ("cox", "xgboost"))
    assert cox < 0.55 and boosted > 0.68


def test_pooled_patients_help_a_tiny_cohort():
    alone, pooled = (
        c_index(fit_baseline("cox", patients(25), pooled=others).risk(TEST))
        for others in (None, patients(500, seed=1))
    )
    assert pooled > alone + 0.01


def test_a_marker_takes_its_direction_from_the_training_patients():
    def youth(cohort):
        return replace(cohort, table=cohort.table.assign(youth=-cohort.table["age"]))

    risk = fit_marker("youth", youth(patients())).risk(youth(TEST))
    assert c_index(risk) == pytest.approx(c_index(TEST.table["age"]), abs=0.002)


def test_an_unknown_baseline_is_refused():
    with pytest.raises(InputError, match="cox, xgboost, deepsurv"):
        fit_baseline("forest", patients())
