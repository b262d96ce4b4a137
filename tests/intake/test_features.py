"""Default features, their reasons, and warnings about leaks."""

import numpy as np
import pytest

from ctcore.cohort.simulate import simulate
from ctcore.errors import InputError
from ctcore.intake.read import read_cohort
from tests.intake.support import CLEAN, FEATURES, clean_frame, names, read, reasons, warned

VALUES = np.random.default_rng(0).normal(size=24).round(2)


def test_names_that_are_not_baseline_features(tmp_path):
    expected = {
        "sample_id": "identifier", "MRN": "identifier", "Date of birth": "date",
        "year_of_death": "date", "PFS_MONTHS": "outcome", "ptime": "outcome",
        "cause of death": "outcome", "Best Overall Response": "after baseline",
        "n_cycles": "after baseline", "adjuvant_chemo": "after baseline",
        "days_to_collection": "after baseline", "GENE_PANEL": "collected", "inst": "collected",
        "part": "collected", "Comments": "Free text", "PFS6": "outcome", "LRFS": "outcome",
        "5-year status": "outcome", "week12_ctdna": "after baseline", "_t0": "outcome",
        "XBE_1": "outcome", "PUF_90_DAY_MORT_CD": "outcome", "overallsurvival": "outcome",
        "MRD at end of course 1": "after baseline", "DISCONFL": "after baseline",
    }  # fmt: skip
    found = reasons(read(tmp_path, clean_frame().assign(**dict.fromkeys(expected, VALUES))).unused)
    assert {
        name: found.get(name) for name, why in expected.items() if why not in found.get(name, "")
    } == {}


def test_baseline_features_with_similar_names_stay(tmp_path):
    kept = [
        "smoking_status", "ER status", "performance status", "prior_response", "neoadjuvant",
        "Oncotype recurrence score", "T", "N", "protime", "OS9", "ID3", "age_years", "PR",
        "family history of death", "treatment_type", "primary_site", "pack years", "x0",
        "BRCA1/2 mutation status", "distribution width", "diagtime", "day 1 ldh",
    ]  # fmt: skip
    cohort = read(tmp_path, clean_frame().assign(**dict.fromkeys(kept, VALUES)))
    assert names(cohort) == FEATURES + kept


def test_columns_that_their_values_rule_out(tmp_path):
    frame = clean_frame().assign(
        a="same",
        b=None,
        c=[f"seen by the team, note {i}" for i in range(24)],
        d=range(101, 125),
        f=["2020-01-01", "2021-02-03"] * 12,
        g=["CR", "PD", "SD"] * 8,
        h=["train", "test"] * 12,
        sexn=lambda frame: (frame["sex"] == "Male") + 1,
    )
    cohort = read(tmp_path, frame)
    assert names(cohort) == FEATURES
    assert reasons(cohort.unused)["sexn"] == "Repeats sex"


@pytest.mark.parametrize(
    ("time", "status", "outcome"),
    [
        ("bcr_days", "bcr", True),
        ("Time to metastasis", "Metastasis status", True),
        ("t.tdm", "e.tdm", True),
        ("T stage", "stage", False),
        ("smoking_years", "smoking_status", False),
    ],
)
def test_a_time_and_a_status_of_one_thing_are_another_outcome(tmp_path, time, status, outcome):
    cohort = read(tmp_path, clean_frame().assign(**{time: VALUES, status: [0, 1] * 12}))
    assert names(cohort) == FEATURES + ([] if outcome else [time, status])


def test_what_is_recorded_only_for_the_dead_is_off(tmp_path):
    frame = clean_frame()
    frame["chapter"] = np.where(frame["os_status"], ["Neoplasm", "Heart"] * 12, None)
    assert "had the event" in reasons(read(tmp_path, frame).unused)["chapter"]
    assert "chapter" in names(read(tmp_path, frame, include="chapter"))


def test_a_blank_is_not_taken_for_no(tmp_path):
    cohort = read(tmp_path, clean_frame().assign(EGFR=[1, None, None] * 8))
    assert "write 0" in reasons(cohort.unused)["EGFR"]


def test_a_unit_on_only_some_cells_is_pointed_out(tmp_path):
    assert warned(read(tmp_path, clean_frame().assign(purity=["50%", "0.4"] * 12)), "purity", "%")
    assert not read(tmp_path, clean_frame().assign(purity=["50%", "0"] * 12)).warnings


def test_a_fine_subdivision_of_a_category_is_off(tmp_path):
    frame = simulated_frame()
    frame["detail"] = frame["cancer_type"] + np.random.default_rng(0).choice(list("abcdef"), 400)
    assert "Nearly repeats cancer_type" in reasons(read(tmp_path, frame).unused)["detail"]


def test_features_can_be_switched_and_retyped(tmp_path):
    frame = clean_frame().assign(response=[1, 2, 3] * 8)
    cohort = read(tmp_path, frame, include="response", exclude=["tmb"], categories="response")
    assert names(cohort) == ["age", "sex", "TP53", "KRAS", "response"]
    assert cohort.features[-1].kind == "category"
    with pytest.raises(InputError, match="os_status is the outcome"):
        read(tmp_path, frame, include="os_status")


def test_gene_columns_are_marked_and_take_current_symbols(tmp_path):
    assert [f.name for f in read_cohort(CLEAN).features if f.gene] == ["TP53", "KRAS"]
    cohort = read(tmp_path, clean_frame().assign(MLL2=[0, 1] * 12, SMOKER=[0, 0, 1] * 8))
    assert [f.name for f in cohort.features if f.gene] == ["TP53", "KRAS", "KMT2D"]


def simulated_frame(**changes):
    cohort = simulate(400, **changes)
    return cohort.table.drop(columns="true_risk").assign(time=cohort.time, status=cohort.event)


def test_the_outcome_in_disguise_is_warned_about(tmp_path):
    frame = simulated_frame()
    noise = np.random.default_rng(0).normal(size=400)
    cohort = read(
        tmp_path,
        frame.assign(
            visits=frame["time"] + noise,
            group=np.where(frame["status"] ^ (noise > 2), "a", "b"),
            marker=noise * np.where(frame["status"] & (noise < 0), np.nan, 1),
        ),
    )
    assert warned(cohort, "visits predicts", "C-index")
    assert warned(cohort, "group predicts")
    assert warned(cohort, "Missingness", "marker")


def test_honest_features_raise_no_alarm(tmp_path):
    frame = simulated_frame(n_numbers=200)
    frame["tmb"] = frame["tmb"].mask(np.arange(400) % 3 == 0)
    assert not warned(read(tmp_path, frame), "outcome")
