"""Each statistic against R's survival and cmprsk, on mgus2, whose whole months give many ties."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ctcore.outcomes import Competing, Response, Survival
from ctcore.survival.concordance import Z_95
from ctcore.survival.regression.likelihood import fit_ridge

HERE = Path(__file__).parent
R = pd.read_csv(HERE / "reference.csv").groupby("name")["value"].agg(list)
D = pd.read_csv(HERE / "mgus2.csv")
RISK, ERA = (D.age - 3 * D.hgb.round()).to_numpy(), D.era.to_numpy(str)
DEATH, X = D.death.to_numpy(bool), D[["male", "hgb"]].to_numpy()

PLAIN = Survival(time=D.futime.to_numpy(float), event=DEATH)
STRATA = replace(PLAIN, strata=ERA)
ENTRY = Survival(time=D.exit.to_numpy(float), event=DEATH, entry=D.entry.to_numpy(float))
COMPETING = Competing(
    time=D.time.to_numpy(float), event=D.cause.eq(1).to_numpy(), competing=D.cause.eq(2).to_numpy()
)
RESPONSE = Response(event=DEATH)


def fitted(outcome, x=X):
    fit = outcome.regress(x)
    return [*fit.coefficients, *np.sqrt(fit.covariance.diagonal())]


def harrell(outcome, risk):
    value, influence = outcome.pairs.influence(risk)
    return [value, np.linalg.norm(influence)]


def by_part(estimates):
    return np.transpose([list(vars(estimate).values()) for estimate in estimates]).ravel()


def entry_baseline():
    beta = fit_ridge(D[["hgb"]], ENTRY.likelihood).coefficients[0]
    sets = ENTRY.likelihood
    hazard = sets.baseline_hazard(beta * D.hgb.to_numpy())
    return [beta, *hazard[sets.times.searchsorted([800, 1000], side="right") - 1]]


def fine_gray_incidence():
    x = D[["male", "hgb", "age"]].to_numpy()
    risk = (x - [1, 12, 60]) @ COMPETING.regress(x).coefficients
    return 1 - np.exp(-COMPETING.baseline(risk).at(np.array([60.0, 120.0])))


def time_lost():
    mean = COMPETING.curve.restricted_mean(120)
    return [120 - mean.value, (mean.high - mean.value) / Z_95]


OURS = {
    "entry_curve": lambda: by_part(map(ENTRY.curve.estimate_at, [800, 900, 1000])),
    "entry_cox": lambda: fitted(ENTRY),
    "entry_zph": lambda: ENTRY.proportional_hazards_p(X),
    "entry_test": lambda: ENTRY.test(D.male).statistic,
    "entry_c": lambda: harrell(ENTRY, D.hgb),
    "entry_strata_cox": lambda: fitted(replace(ENTRY, strata=ERA)),
    "entry_baseline": entry_baseline,
    "strata_cox": lambda: fitted(STRATA),
    "strata_zph": lambda: STRATA.proportional_hazards_p(X),
    "strata_test": lambda: STRATA.test(D.band).statistic,
    "strata_c": lambda: STRATA.concordance(RISK),
    "uno_c": lambda: PLAIN.weighted_concordance(RISK, 119.5),
    "incidence": lambda: by_part(map(COMPETING.observed, [60, 120, 240])),
    "time_lost": time_lost,
    "gray": lambda: COMPETING.test(D.band).statistic,
    "gray_strata": lambda: replace(COMPETING, strata=ERA).test(D.band).statistic,
    "fine_gray": lambda: fitted(COMPETING, D[["male", "hgb", "age"]]),
    "fine_gray_incidence": fine_gray_incidence,
    "cause_specific": lambda: fitted(COMPETING.cause_specific()),
    "competing_c": lambda: harrell(COMPETING, RISK),
    "competing_brier": lambda: COMPETING.status(120).brier(D.age / 1000),
    "competing_auc": lambda: COMPETING.status(120).auc(RISK),
    "competing_uno_c": lambda: COMPETING.weighted_concordance(RISK, 120),
    "logistic": lambda: fitted(RESPONSE),
    "logistic_strata": lambda: fitted(replace(RESPONSE, strata=ERA)),
    "auc": lambda: RESPONSE.concordance(RISK),
    "mantel_haenszel": lambda: replace(RESPONSE, strata=ERA).test(D.band).statistic,
    "rate": lambda: by_part([RESPONSE.response_rate()])[1:],
}


@pytest.mark.parametrize("name", R.index)
def test_it_matches_r(name):
    assert np.ravel(OURS[name]()).tolist() == pytest.approx(R[name], rel=1e-4)
