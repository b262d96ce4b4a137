import numpy as np
import pytest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from ctcore.outcomes import Survival
from ctcore.survival.folds import stratified_folds
from ctcore.survival.regression.cox import RiskSets
from ctcore.survival.regression.likelihood import fit_ridge


@pytest.fixture
def tied():
    random = np.random.default_rng(1)
    x = random.normal(size=(200, 3))
    time = np.ceil(10 * random.exponential(np.exp(-x @ [0.8, -0.4, 0])))
    return x, time, random.random(200) < 0.7


@pytest.mark.parametrize("penalty", [1e-6, 20.0])
def test_coefficients_agree_with_scikit_survival(tied, penalty):
    x, time, event = tied
    theirs = CoxPHSurvivalAnalysis(alpha=penalty).fit(x, Surv.from_arrays(event, time))
    ours = fit_ridge(x, RiskSets(time, event), penalty=penalty)
    assert ours.coefficients == pytest.approx(theirs.coef_, abs=1e-5)


def test_a_feature_that_orders_every_patient_stays_finite():
    time = np.arange(1.0, 21)
    assert 0 < fit_ridge(-time[:, None], RiskSets(time, np.ones(20))).coefficients[0] < np.inf


def test_a_fit_that_does_not_converge_says_so():
    time = np.arange(1.0, 301)
    with pytest.warns(RuntimeWarning, match="did not converge"):
        assert not fit_ridge(-time[:, None], RiskSets(time, np.ones(300))).converged


def test_calibrated_survival_agrees_with_scikit_survival(tied):
    x, time, event = tied
    theirs = CoxPHSurvivalAnalysis().fit(x[:, :1], Surv.from_arrays(event, time))
    curves = [curve([3, 12]) for curve in theirs.predict_survival_function(x[:5, :1])]
    score = 100 * x[:, 0] + 7
    ours = Survival(time=time, event=event).calibrate(score)
    assert ours.survival(ours.risk(score[:5]), [3, 12]) == pytest.approx(np.array(curves), abs=0.01)
    assert np.isnan(ours.survival([0], time.max() + 1)).all()


def test_calibration_never_turns_a_ranking_round(tied):
    x, time, event = tied
    assert Survival(time=time, event=event).calibrate(-x[:, 0]).slope > 0


def test_folds_share_out_patients_and_events():
    event = np.arange(103) < 17
    folds = stratified_folds(event, 5, seed=0)
    assert np.ptp(np.bincount(folds)) == np.ptp(np.bincount(folds[event])) == 1
