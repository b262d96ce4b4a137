import json
from dataclasses import replace

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test
from lifelines.utils import restricted_mean_survival_time
from scipy import stats

from benchmarks.kinds import KINDS
from ctcore import InputError, compare_groups, simulate
from ctcore.analyses.blocks import flattened
from ctcore.analyses.groups import present
from ctcore.analyses.groups.tables import group_table, oncoprint_table, patient_table
from ctcore.evaluation.strata_tables import restricted_mean_table
from ctcore.markers import screen
from ctcore.notices import Notice
from tests.analyses.examples import cox, gappy, interval, ratio_in, with_columns

COHORT = gappy()
TABLE = COHORT.table
GENES = TABLE[["STK11", "KEAP1"]]
EITHER = np.select([(GENES == 1).any(axis=1), (GENES == 0).all(axis=1)], [1, 0], np.nan)
KNOWN = ~np.isnan(EITHER)


def test_the_figures_are_those_of_lifelines():
    result = compare_groups(COHORT, "STK11 or KEAP1", horizon=24).to_json()
    rest, marked = result["groups"]
    assert (rest["name"], marked["name"]) == ("not (STK11 or KEAP1)", "STK11 or KEAP1")
    assert result["unknown"] == (~KNOWN).sum() > 0
    assert ratio_in(marked) == pytest.approx(interval(cox(COHORT, {"x": EITHER}).loc["x"]), 1e-4)
    test = multivariate_logrank_test(COHORT.time[KNOWN], EITHER[KNOWN], COHORT.event[KNOWN])
    assert result["p"] == pytest.approx(test.p_value)
    means = []
    for value, group in enumerate(result["groups"]):
        own = COHORT.take(np.equal(EITHER, value))
        curve = KaplanMeierFitter().fit(own.time, own.event)
        means.append(restricted_mean_survival_time(curve, 24))
        assert (group["patients"], group["events"]) == (len(own), own.event.sum())
        assert group["median"]["value"] == curve.median_survival_time_
        assert group["restricted_mean"]["value"] == pytest.approx(means[-1])
    assert marked["restricted_mean_difference"]["value"] == pytest.approx(means[1] - means[0])


def test_adjustment_is_that_of_lifelines_and_keeps_the_crude_ratio():
    groups = compare_groups(COHORT, "STK11 or KEAP1", adjust=["AGE", "sex"])
    theirs = cox(COHORT, {"x": EITHER, "age": TABLE["age"], "male": TABLE["sex"] == "Male"}).loc[
        "x"
    ]
    marked = groups.to_json()["groups"][1]
    assert ratio_in(marked) == pytest.approx(interval(theirs), 1e-4)
    assert groups.p == pytest.approx(theirs["p"], 1e-3)
    assert (
        marked["crude"]["hazard_ratio"]
        == compare_groups(COHORT, groups.division.rule).ratios[0].value
    )
    assert any(notice.code == "lack_covariates" for notice in groups.notices)


def test_a_pair_has_four_groups_and_a_test_of_interaction():
    groups, kras, stk11 = compare_groups(COHORT, "KRAS, STK11"), TABLE["KRAS"], TABLE["STK11"]
    assert groups.names == (
        "not KRAS and not STK11", "KRAS and not STK11", "not KRAS and STK11", "KRAS and STK11",
    )  # fmt: skip
    for name, mask in groups.strata.masks.items():
        assert (mask == (compare_groups(COHORT, name).strata.masks[name] & stk11.notna())).all()
    theirs = cox(COHORT, {"both": kras * stk11, "kras": kras, "stk11": stk11})
    assert groups.interaction_p == pytest.approx(theirs.loc["both", "p"], 1e-3)
    assert "No patient is in these" in compare_groups(COHORT, "KRAS, KRAS and TP53").notices[0]


def test_the_test_between_subgroups_is_that_of_a_stratified_model():
    male = TABLE["sex"] == "Male"
    (found,) = compare_groups(COHORT, "KRAS", subgroups=["sex"]).subgroups
    columns = {"both": male * TABLE["KRAS"], "kras": TABLE["KRAS"], "male": male}
    assert found.p == pytest.approx(cox(COHORT, columns, strata="male").loc["both", "p"], 1e-3)


def test_the_unknown_are_counted_apart():
    groups = compare_groups(COHORT, "not STK11")
    n_unknown = TABLE["STK11"].isna().sum()
    assert group_table(groups).iloc[-1][["Group", "Patients"]].tolist() == ["Unknown", n_unknown]
    assert (patient_table(groups)["group"].to_numpy() == "Unknown").sum() == n_unknown
    assert groups.ratios[0].n_patients == len(COHORT) - n_unknown


def test_a_negative_result_is_the_reference_though_it_is_rarer():
    cohort = with_columns(COHORT, pdl1=np.where(TABLE["KRAS"], "NEG", "POS").astype(object))
    assert compare_groups(cohort, "pdl1").names == ("NEG", "POS")


def test_a_number_that_is_mostly_at_its_highest_is_still_divided():
    cohort = with_columns(COHORT, purity=TABLE["tmb"].clip(upper=5))
    assert compare_groups(cohort, "purity").names == ("purity: under 5", "purity: 5 or more")


def test_a_searched_cut_off_is_corrected():
    searched = compare_groups(COHORT, "age", cutoff="optimal")
    fixed = compare_groups(COHORT, f"age > {searched.strata.cuts[0]}")
    assert searched.ratios[0].value == pytest.approx(fixed.ratios[0].value)
    assert searched.p > 2 * fixed.p
    assert searched.ratios[0].low < fixed.ratios[0].low
    assert "corrected" in searched.describe()


def test_the_screen_finds_what_was_planted_and_controls_the_rate():
    found = compare_groups(COHORT, "KRAS", adjust=["ecog"]).screen
    by_name = {finding.feature: finding for finding in found}
    assert {"STK11", "tmb"} <= {finding.feature for finding in found if finding.supported}
    assert "ecog" not in by_name
    theirs = cox(COHORT, {"x": TABLE["STK11"], "ecog": TABLE["ecog"]}).loc["x"]
    assert by_name["STK11"].ratio.value == pytest.approx(theirs["exp(coef)"], 1e-4)
    assert by_name["STK11"].p >= theirs["p"]
    p, q = np.array([(finding.p, finding.q) for finding in found]).T
    assert q == pytest.approx(np.minimum.accumulate((p * len(p) / stats.rankdata(p))[::-1])[::-1])


def test_features_beyond_those_fitted_get_nearly_the_same_p(monkeypatch):
    cohort = simulate(400, genes=20, effects={"G1": 0.8})
    fitted = {own.feature: own.p for own in compare_groups(cohort, "G1").screen}
    monkeypatch.setattr(screen, "MOST_FITTED", 1)
    found = compare_groups(cohort, "G1").screen
    assert [own.feature for own in found if own.ratio] == ["G1"]
    assert {own.feature: own.p for own in found} == pytest.approx(fitted, abs=0.06)


def test_the_oncoprint_leads_with_the_rule_and_follows_groups_or_risk():
    groups = compare_groups(COHORT, "ERBB2")
    flags = oncoprint_table(groups)
    assert flags.columns[0] == "ERBB2"
    assert flags["ERBB2"].is_monotonic_increasing
    ages = TABLE["age"].loc[oncoprint_table(groups, TABLE["age"].to_numpy()).index]
    assert ages.is_monotonic_increasing
    assert len(ages) == TABLE["age"].count()


def test_a_marker_that_goes_with_the_cancer_type_is_flagged_until_that_is_allowed_for():
    cohort = with_columns(COHORT, marker=1.0 * (TABLE["cancer_type"] == "Melanoma"))

    def flagged(rule, **options):
        return "cancer_mix" in {n.code for n in compare_groups(cohort, rule, **options).notices}

    assert flagged("marker")
    assert not (flagged("marker", adjust=["cancer_type"]) or flagged("cancer_type"))
    assert not flagged("KRAS")


def test_a_caution_on_a_column_of_subgroups_stands_with_the_subgroups():
    caution = Notice("telling_gaps", "Its gaps go with the outcome.", columns=["sex"])
    groups = compare_groups(replace(COHORT, warnings=(caution,)), "KRAS", subgroups=["sex"])
    blocks = present.blocks(groups)
    assert caution not in blocks
    assert caution in [*flattened(blocks)] and caution in groups.notices


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_outcome_has_its_own_ratio_and_test(kind):
    cohort = KINDS[kind](simulate(300))
    groups = compare_groups(cohort, "STK11", subgroups=["sex"], screen=True)
    result = json.loads(json.dumps(groups.to_json(), allow_nan=False))
    carrier, outcome = cohort.table["STK11"], cohort.outcome
    assert result["groups"][1]["hazard_ratio"] == pytest.approx(outcome.ratio(carrier).value)
    assert result["p"] == pytest.approx(outcome.test(carrier).p)
    blocks = present.blocks(groups)
    assert outcome.terms.shown_ratio in blocks[0].text
    said = [block for block in blocks if isinstance(block, str)]
    assert said == list(groups.notices)


@pytest.mark.parametrize(
    ("kind", "question", "cause"),
    [
        (None, {"by": "tmb > 1000"}, "The group tmb > 1000 is empty"),
        (None, {"by": "tmb > 0"}, "The group tmb <= 0 is empty"),
        (None, {"by": "KRAS", "adjust": ["stage"]}, "no column named 'stage'"),
        (None, {"by": "KRAS", "horizon": 500}, "horizon must be"),
        (None, {"by": "KRAS", "cutoff": "optimal"}, "has none"),
        (None, {"by": "KRAS, tmb", "cutoff": "optimal"}, "one column alone"),
        (None, {"by": "KRAS, TP53, ATM, NF1, MET"}, "32 combinations"),
        ("response", {"by": "KRAS", "horizon": 12}, "does not apply to a response"),
        ("strata", {"by": "cancer_type"}, "no stratum has two"),
    ],
)
def test_a_question_without_an_answer_says_why(kind, question, cause):
    with pytest.raises(InputError, match=cause):
        compare_groups(KINDS[kind](COHORT) if kind else COHORT, **question)


def test_a_group_without_events_differs_also_after_adjustment():
    cohort = with_columns(COHORT, spared=1.0 * (~COHORT.event & (TABLE["KRAS"] == 1)))
    groups = compare_groups(cohort, "spared", adjust=["age"])
    value, low, high = ratio_in(groups.to_json()["groups"][1])
    assert 0 < low < value < high < 0.2
    assert groups.p < 0.001
    assert "groups differ after" in groups.describe()
    assert "; Firth)" in groups.describe()
    assert any("Firth's correction" in notice for notice in groups.notices)


def test_a_test_that_cannot_be_made_says_so_and_why():
    groups = compare_groups(with_columns(COHORT, twin=TABLE["KRAS"]), "KRAS", adjust=["twin"])
    assert groups.to_json()["p"] is None
    assert "cannot be tested, because other columns" in groups.describe()


def test_competing_events_are_shown_at_the_asked_horizon_and_not_called_event_free():
    groups = compare_groups(KINDS["competing"](simulate(200)), "STK11", horizon=7)
    assert "Incidence by 7 months (95% CI)" in group_table(groups)
    heading = restricted_mean_table(groups.strata, 7).columns[2]
    assert heading.startswith("Mean time not lost to this event in the first 7 months")
