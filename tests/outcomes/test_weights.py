"""Weighted fits, against lifelines and against the plain fit of patients who are repeated."""

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from sklearn.linear_model import LogisticRegression

from benchmarks.kinds import KINDS
from ctcore import simulate
from ctcore.outcomes import Response, Survival
from ctcore.survival.regression.cox import Efron
from ctcore.survival.regression.likelihood import fit_ridge
from tests.analyses.examples import cox

COHORT = simulate(200)
COHORT = COHORT.with_outcome(Survival(time=COHORT.time + np.arange(200) / 1e6, event=COHORT.event))
WEIGHTS = np.random.default_rng(0).integers(1, 5, 200).astype(float)
COLUMNS = ["STK11", "age"]


def sandwich(likelihood, x, beta):
    bread = np.linalg.inv(likelihood.derivatives(x, x @ beta)[1])
    return bread @ likelihood.score_variance(x, x @ beta) @ bread


def test_ratios_robust_errors_and_curves_are_those_of_lifelines():
    x = COHORT.table[COLUMNS].to_numpy()
    columns = dict(COHORT.table[COLUMNS].items()) | {"weight": WEIGHTS}
    fit, expected = (
        COHORT.outcome.regress(x, WEIGHTS),
        cox(COHORT, columns, weights_col="weight", robust=True),
    )
    assert fit.coefficients == pytest.approx(expected["coef"].to_numpy(), 1e-4)
    robust = sandwich(COHORT.outcome.likelihood.weighted(WEIGHTS), x, fit.coefficients).diagonal()
    assert np.sqrt(robust) == pytest.approx(expected["se(coef)"].to_numpy(), 1e-3)
    assert (fit.covariance.diagonal() >= 0.999 * robust).all()
    assert fit.covariance.diagonal() == pytest.approx(robust, 0.25)
    curve = KaplanMeierFitter().fit(COHORT.time, COHORT.event, weights=WEIGHTS)
    weighted = COHORT.outcome.weighted_curve(WEIGHTS)
    assert weighted.at([6, 24]) == pytest.approx(curve.predict([6, 24]).to_numpy())


def test_tied_times_take_efrons_rule_as_in_lifelines():
    tied = COHORT.with_outcome(Survival(time=np.ceil(COHORT.time / 6), event=COHORT.event))
    x = tied.table[COLUMNS].to_numpy()
    columns = dict(tied.table[COLUMNS].items()) | {"weight": WEIGHTS}
    beta = tied.outcome.regress(x, WEIGHTS).coefficients
    assert beta == pytest.approx(cox(tied, columns, weights_col="weight")["coef"].to_numpy(), 1e-4)
    likelihood = Efron(tied.time, tied.event).weighted(WEIGHTS)
    shares = likelihood.score_shares(x, x @ -beta)
    assert shares.sum(axis=0) == pytest.approx(likelihood.derivatives(x, x @ -beta)[0])


def test_a_group_that_one_light_patient_keeps_from_separation_is_not_taken_as_certain():
    """Of 10 carriers only one, of little weight, has the event. Its robust error is small."""
    carrier, weights = np.arange(110) < 10, np.append(0.01, np.ones(109))
    outcome = Response(event=np.append(np.arange(10) == 0, np.arange(100) < 50))
    assert outcome.regress(carrier[:, None], weights).ratio(0).p > 0.05


def test_odds_ratios_and_their_sandwich_are_those_of_a_logistic_model():
    cohort = KINDS["response"](COHORT)
    x = cohort.table[COLUMNS].to_numpy()
    fit = cohort.outcome.regress(x, WEIGHTS)
    peer = LogisticRegression(C=1e9, solver="newton-cholesky", tol=1e-9).fit(
        x, cohort.event, WEIGHTS
    )
    assert fit.coefficients == pytest.approx(peer.coef_[0], 1e-4)
    chance, design = peer.predict_proba(x)[:, 1], np.column_stack([x, np.ones(200)])
    bread = np.linalg.inv((design.T * WEIGHTS * chance * (1 - chance)) @ design)
    meat = (design.T * (WEIGHTS * (cohort.event - chance)) ** 2) @ design
    robust = sandwich(cohort.outcome.likelihood.weighted(WEIGHTS), x, fit.coefficients)
    assert robust == pytest.approx((bread @ meat @ bread)[:2, :2], 1e-3)


@pytest.mark.parametrize("kind", ["entry", "competing", "strata"])
def test_a_weight_is_a_patient_repeated(kind):
    cohort = KINDS[kind](COHORT)
    weights, x = WEIGHTS[: len(cohort)], cohort.table[COLUMNS].to_numpy()
    rows = np.repeat(np.arange(len(cohort)), weights.astype(int))
    outcome, repeated = cohort.outcome, cohort.outcome.take(rows)
    # With competing events, the chance of being followed is estimated without weights.
    near = 0.02 if kind == "competing" else 1e-5
    expected = fit_ridge(x[rows], repeated.likelihood).coefficients
    assert outcome.regress(x, weights).coefficients == pytest.approx(expected, abs=near)
    curve = outcome.weighted_curve(weights)
    assert curve.at([6, 24]) == pytest.approx(repeated.curve.at([6, 24]), abs=near)


def test_equal_weights_give_the_plain_band():
    fit, plain = COHORT.outcome.weighted_curve(np.full(200, 0.3)), COHORT.outcome.curve
    assert fit.low == pytest.approx(plain.low)
