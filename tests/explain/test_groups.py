import numpy as np
import pandas as pd
import pytest

from ctcore.errors import InputError
from ctcore.explain.networks.groups import column_groups, risk_groups, survival_groups
from ctcore.intake.paper import paper_cohort
from ctcore.outcomes import Survival

MONTHS = np.array([0, 5.9, 6, 11.9, 12, 18, 18.1])


def survival(time, event):
    return Survival(time=np.array(time, float), event=np.array(event, bool))


def test_the_limits_fall_as_in_the_paper():
    groups = survival_groups(survival(MONTHS, [True] * 7), "months")
    assert groups.labels.tolist() == [0, 0, 1, 1, 2, 2, 3]
    assert groups.names[::3] == ("Under 6 months", "Over 18 months")


def test_the_censored_are_set_aside_until_their_group_is_known():
    assert survival_groups(survival(MONTHS, [False] * 7), "months").labels.tolist() == [-1] * 6 + [
        3
    ]
    papers = survival_groups(survival(MONTHS, [False] * 7), "months", keep_censored=True)
    assert papers.labels.tolist() == [0, 0, 1, 1, 2, 2, 3]


@pytest.mark.parametrize(("median", "papers"), [(12, True), (150, False), (2, False)])
def test_the_papers_limits_stay_only_where_they_suit_the_follow_up(median, papers):
    times = np.random.default_rng(0).exponential(median / np.log(2), 1900)
    groups = survival_groups(survival(times, [True] * len(times)), "months")
    assert (groups.names[0] == "Under 6 months") == papers
    assert groups.masks.sum(axis=1).min() > 0.1 * len(times)


def test_a_handful_of_patients_is_no_group():
    groups = column_groups(pd.Series([*"aaaaabbbbbc"]), "Site").without_small_groups()
    assert groups.masks.sum(axis=1).tolist() == [5, 5, 0]
    assert (groups.n_set_aside, groups.reason) == (1, "in a group of fewer than 5")


def test_the_limits_follow_the_time_unit():
    assert survival_groups(survival([180, 190, 400, 550], [1] * 4), "days").labels.tolist() == [
        0,
        1,
        2,
        3,
    ]
    assert survival_groups(survival([0.4, 0.5, 1, 1.6], [1] * 4), "years").labels.tolist() == [
        0,
        1,
        2,
        3,
    ]


@pytest.mark.parametrize("limits", [(), (6, 6), (12, 6), (0, 6), (np.nan,), (6, np.inf)])
def test_limits_must_rise(limits):
    with pytest.raises(InputError, match="each larger than the last"):
        survival_groups(survival(MONTHS, [True] * 7), "months", limits=limits)


def test_61_of_the_papers_lung_patients_have_no_known_group(shared):
    cohort, _ = paper_cohort(shared / "cohorts" / "tmb_mskcc_2018.tar.gz")
    assert survival_groups(cohort.survival, cohort.time_unit).n_set_aside == 61


def test_risk_groups_are_halves():
    assert risk_groups([0] * 5, [0, 49, 50.00001, 50.1, 100]).labels.tolist() == [0, 0, 0, 1, 1]


def test_a_column_groups_by_value_or_by_thirds():
    text = column_groups(pd.Series(["b", "a", None, "b"]), "Site")
    assert (text.names, text.labels.tolist()) == (("a", "b"), [1, 0, -1, 1])
    assert column_groups(pd.Series([1.0, 0.0]), "TP53").names == ("TP53 = 0", "TP53 = 1")
    numbers = column_groups(pd.Series(np.arange(9.0)), "Age")
    assert numbers.names == ("Age: up to 2", "Age: over 2, up to 5", "Age: over 5")
    assert numbers.masks.sum(axis=1).tolist() == [3, 3, 3]


def test_rare_values_share_a_group():
    groups = column_groups(pd.Series([f"site {i}" for i in range(40)]), "Site")
    assert groups.masks[groups.names.index("Other values")].sum() == 29
