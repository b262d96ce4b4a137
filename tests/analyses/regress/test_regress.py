"""The regression table, against the values that reference.R wrote, and against lifelines."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from ctcore import InputError, compare_groups, preset, read_cohort, regress, simulate, train
from ctcore.analyses.blocks import Chart, flattened
from ctcore.analyses.groups import present as present_groups
from ctcore.analyses.regress import present
from ctcore.cli import main
from ctcore.errors import Question
from ctcore.evaluation.columns import usual_adjusters
from ctcore.render.text import as_text
from ctcore.survival.regression.pooling import Pooled

HERE = Path(__file__).parent
R = json.loads((HERE / "reference.json").read_text())
PATIENTS = pd.read_csv(HERE / "patients.csv")
COHORT = read_cohort(HERE / "patients.csv", time="time", event="status")
FACTORS = ["age", "site", "marker", "carrier"]


def numbers(terms):
    return [term[key] for term in terms for key in ("ratio", "low", "high", "p")]


def close(values):
    return pytest.approx(values, rel=2e-4, abs=1e-9)


def with_columns(**columns):
    return replace(COHORT, table=COHORT.table.assign(**columns))


def said(result, code):
    return " ".join(notice for notice in result.notices if notice.code == code)


def test_the_command_gives_r_s_ratios_tests_and_checks(capsys):
    words = "--time time --event status --with age carrier --added site marker --per marker=1"
    assert main(["regress", str(HERE / "patients.csv"), *words.split(), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    terms = sorted(found["terms"], key=lambda term: FACTORS.index(term["feature"]))
    assert [term["level"] for term in terms] == [None, "b", "c", None, "yes"]
    assert numbers(terms) == close(R["adjusted"])
    assert numbers(term["crude"] for term in terms[1:3]) == close(R["crude_site"])
    assert [found["added"][key] for key in ("statistic", "df", "p")] == close(R["added"])
    checks = {test["feature"]: test["proportional_hazards_p"] for test in found["tests"]}
    assert [checks[name] for name in FACTORS] == close(R["zph"])
    assert (found["patients"], found["events"]) == (300, PATIENTS.status.sum())


def test_steps_references_and_cutoffs_match_lifelines():
    options = {"per": {"age": 5}, "reference": {"site": "C"}, "cutoffs": {"marker": "1, -0.5"}}
    terms = regress(COHORT, FACTORS[:3], **options).to_json()["terms"]
    levels = ["a", "b", "-0.5 to under 1", "1 or more"]
    assert [term["level"] for term in terms[1:]] == levels
    site, marker = PATIENTS.site, PATIENTS.marker
    columns = [
        PATIENTS.age / 5,
        site == "a",
        site == "b",
        marker.between(-0.5, 1, "left"),
        marker >= 1,
    ]
    frame = pd.concat(columns, axis=1, keys=list("vwxyz")).join(PATIENTS[["time", "status"]])
    fit = CoxPHFitter().fit(frame.astype(float), "time", "status")
    assert [term["ratio"] for term in terms] == close(fit.hazard_ratios_.tolist())


def test_a_spline_is_that_of_rms():
    result = regress(COHORT, ["marker", "age"], spline=["marker"])
    found, table = result.to_json(), result.table
    test = found["tests"][0]
    assert test["knots"] == close(R["knots"])
    assert [test["p"], test["linearity_p"]] == pytest.approx(R["spline_tests"], rel=1e-3, abs=1e-12)
    assert numbers(found["terms"])[:3] == close(R["quartiles"])
    x = table.terms[0].design(np.array([-1.5, 0.5, 2]))
    errors = np.sqrt((x @ table.fit.covariance[:3, :3] * x).sum(axis=1))
    assert [*x @ table.fit.coefficients[:3], *errors] == close(R["curve"])
    charts = [block for block in flattened(present.blocks(result)) if isinstance(block, Chart)]
    curve = charts[-1].figure.data[-1]
    assert np.log(np.interp(0.5, curve.x, curve.y)) == pytest.approx(R["curve"][1], abs=0.002)


def test_a_spline_of_a_skewed_number_is_estimable():
    result = regress(
        with_columns(skewed=np.exp(1.5 * COHORT.table.marker)), ["age"], spline="skewed"
    )
    assert 0 < result.linearity_p(1) < 1 and not said(result, "firth")


def test_an_interaction_and_a_response_match_r():
    terms = regress(COHORT, ["age", "site"], interaction=["age", "site"]).to_json()["terms"]
    assert terms[-1]["feature"] == "age:site"
    assert numbers(terms) == close(R["interaction"])
    found = regress(read_cohort(HERE / "patients.csv", response="responded"), FACTORS[:2]).to_json()
    assert found["ratio"] == "odds ratio of response"
    assert numbers(found["terms"]) == close(R["response"])


def test_the_same_imputations_pool_as_in_mice():
    per = [{f"marker_{i}": 1} for i in (1, 2, 3)]
    fits = [
        regress(COHORT, ["age", f"marker_{i}", f"site_{i}"], per=per[i - 1]).table.fit
        for i in (1, 2, 3)
    ]
    ratios = map(Pooled(fits).ratio, range(4))
    assert [x for r in ratios for x in (r.value, r.low, r.high, r.p)] == close(R["pooled"])


def test_imputation_agrees_with_mice_and_stands_beside_the_complete_cases():
    columns, per = ["age", "marker_gaps", "site_gaps"], {"marker_gaps": 1}
    found = regress(COHORT, columns, per=per, impute=60).to_json()
    ours, mice = (np.reshape(x, (4, 4))[:, :3] for x in (numbers(found["terms"]), R["imputed"]))
    assert ours == pytest.approx(mice, rel=0.08)
    complete = regress(COHORT, columns, per=per)
    assert numbers(term["complete_cases"] for term in found["terms"]) == close(
        numbers(complete.to_json()["terms"])
    )
    assert found["patients"] == 300 > found["complete_cases"] == len(complete.table.analysed)
    assert "marker_gaps, site_gaps" in said(complete, "lack_covariates")


@pytest.mark.parametrize("noise", [0, 0.003, 0.2])
def test_collinear_columns_are_named(noise):
    twin = COHORT.table.marker + np.random.default_rng(0).normal(0, noise, 300)
    result = regress(with_columns(twin=twin), ["age", "marker", "twin"])
    assert "told: marker, twin." in said(result, "collinear")
    ratios = [term["ratio"] for term in result.to_json()["terms"]]
    assert [ratio is None for ratio in ratios] == [False, noise < 0.1, noise < 0.1]


def test_separation_is_named_and_gives_no_huge_ratio():
    spared = (~COHORT.event & (np.arange(300) < 60)) * 1.0
    cohort = with_columns(spared=spared, order=-COHORT.time)
    result = regress(cohort, ["age", "spared"], at_baseline=["spared"])
    assert "in: spared." in said(result, "firth")
    assert np.isfinite(result.table.proportional_hazards[0])
    result = regress(cohort, ["age", "order"], at_baseline=["order"], per={"age": 1000})
    text = as_text(present.blocks(result))
    assert not re.search(r"\b(\d{4,}|nan|inf)\b", text)
    assert "Age" in said(result, "not_estimable") and "order" in said(result, "not_estimable")


def test_few_events_and_small_levels_are_named():
    assert "from Age (years), site, marker" in said(
        regress(COHORT.take(range(40)), FACTORS), "many_terms"
    )
    with pytest.raises(InputError, match=r"too few for the \d terms of Age \(years\), site"):
        regress(COHORT.take(range(3)), FACTORS[:3])
    result = regress(with_columns(site=["rare"] * 2 + list(PATIENTS.site[2:])), ["site"])
    assert "rare" not in as_text(present.blocks(result)) + json.dumps(result.to_json())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"per": {"age": 0}}, "above 0"),
        ({"per": {"site": 2}}, "no step"),
        ({"per": {"marker": 2}}, "not among the factors"),
        ({"reference": {"site": "z"}}, "It has: a, b, c"),
        ({"reference": {"age": 60}}, "without cut-offs"),
        ({"cutoffs": {"age": "50,500"}}, "leave a group empty"),
        ({"cutoffs": {"age": "old"}}, "no cut-off 'old'"),
        ({"spline": ["site"]}, "too few different values"),
        ({"interaction": ["age"]}, "two different columns"),
        ({"impute": 1}, "from 2 to 200"),
        ({"added": ["time"]}, "the outcome itself"),
        ({"second_endpoint": "PFS"}, "cannot be read beside"),
    ],
)
def test_bad_requests_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        regress(COHORT, ["age", "site"], **options)


def test_a_column_from_after_baseline_is_asked_about():
    with pytest.raises(Question, match="known only later"):
        regress(COHORT, ["age", "responded"])


@pytest.mark.parametrize("landmark", [None, 3])
def test_a_second_endpoint_is_as_if_read_alone(tmp_path, landmark):
    table = PATIENTS[FACTORS].assign(os_months=PATIENTS.time, os_status=PATIENTS.status)
    table["pfs_days"] = (PATIENTS.time * np.random.default_rng(0).uniform(9, 30, 300)).round()
    table["pfs_status"] = PATIENTS.status | (np.arange(300) % 3 == 0)
    table.loc[:9, "pfs_days"] = np.nan
    table.to_csv(path := tmp_path / "two.csv", index=False)
    both = regress(read_cohort(path, landmark=landmark), FACTORS, second_endpoint="PFS")
    in_days = landmark and landmark * 365.25 / 12
    alone = regress(read_cohort(path, endpoint="PFS", landmark=in_days), FACTORS).to_json()
    second = both.to_json()["second_endpoint"]
    assert (second["patients"], second["events"]) == (alone["patients"], alone["events"])
    assert numbers(second["terms"]) == close(numbers(alone["terms"]))
    assert "Progression-free survival: Adjusted ratio" in as_text(present.blocks(both))


def test_competing_events_have_both_ratios_and_a_robust_test(tmp_path):
    status = PATIENTS.status * (1 + (np.arange(300) % 4 == 0))
    PATIENTS[[*FACTORS, "time"]].assign(status=status).to_csv(tmp_path / "c.csv", index=False)
    cohort = read_cohort(
        tmp_path / "c.csv", time="time", event="status", event_value=1, competing=2
    )
    found = regress(cohort, ["age"], added=["carrier"]).to_json()
    assert found["added"]["test"] == "robust Wald"
    assert found["added"]["p"] == close(found["terms"][1]["p"])
    censored = regress(cohort.with_outcome(cohort.outcome.cause_specific()), ["age", "carrier"])
    assert numbers(t["cause_specific"] for t in found["terms"]) == numbers(
        censored.to_json()["terms"]
    )


def test_a_model_s_held_out_risk_is_tested_with_a_doubled_variance():
    cohort = simulate(200, genes=3, effects={"age": 0.5, "G1": 1.5})
    model = train(cohort, preset(epochs=1, n_folds=2, n_repeats=1))
    added = regress(cohort, ["age"], model=model).added
    given = replace(cohort, table=cohort.table.assign(score=model.predict(cohort).risk.to_numpy()))
    assert added.statistic == close(regress(given, ["age"], added=["score"]).added.statistic / 2)


def test_groups_show_their_covariates_and_take_several_cutoffs():
    groups = compare_groups(COHORT, "carrier", adjust=FACTORS[:3])
    text = as_text(present_groups.blocks(groups))
    assert "per 10 years" in text and f"{R['adjusted'][0]:.2f} ({R['adjusted'][1]:.2f} to" in text
    found = groups.to_json()
    assert numbers(found["covariates"][:3]) == close(R["adjusted"][:12])
    sizes = [
        g["patients"] for g in compare_groups(COHORT, "age", cutoff="50,70").to_json()["groups"]
    ]
    assert sizes == np.bincount(np.digitize(PATIENTS.age, [50, 70])).tolist()


def test_default_factors_are_established_ones_that_do_not_repeat_each_other(tmp_path):
    random = np.random.default_rng(0)
    count = random.lognormal(5, 1, 300).round()
    PATIENTS[["marker", "age", "time", "status"]].assign(
        total_muts=count, nonsyn_muts=(count * 0.7).round(), neoantigens=count * 2 + 1,
        ecog=random.integers(3, size=300), pdl1=random.choice([0, 1, 5, 50, 90, 100], 300),
    ).to_csv(tmp_path / "c.csv", index=False)  # fmt: skip
    cohort = read_cohort(tmp_path / "c.csv", time="time", event="status")
    chosen = usual_adjusters(cohort)
    assert len(chosen) == 4 and {"age", "ecog", "pdl1"} < set(chosen) and "marker" not in chosen
    steps = {term["feature"]: term["per"] for term in regress(cohort).to_json()["terms"]}
    assert [steps[name] for name in ("age", "ecog", "pdl1")] == [10, 1, 10]
