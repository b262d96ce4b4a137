"""What came from prior knowledge is shown beside what the cohort says, and is never a finding."""

import numpy as np
import pandas as pd
import pytest

from ctcore.analyses.explain import features
from ctcore.analyses.explain import patient as present
from ctcore.analyses.explain.run import Patient
from ctcore.explain.explainer import explain_cohort
from ctcore.explain.patient import explain_patient
from ctcore.figures.export import with_cautions
from ctcore.intake.read import read_cohort
from ctcore.render.text import as_text
from ctcore.training.settings import preset
from ctcore.training.train import train

SETTINGS = preset(n_folds=3, n_repeats=1, epochs=2)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """Age harms, as expected. So does albumin, against all that is known."""
    random, n = np.random.default_rng(0), 200
    age, albumin, marker = random.normal(size=(3, n))
    table = pd.DataFrame(
        {
            "age": (62 + 9 * age).round(),
            "albumin": (38 + 4 * albumin).round(1),
            "marker": marker,
            "os_months": random.exponential(15 * np.exp(-0.5 * age - 0.6 * albumin)),
            "os_status": (random.random(n) < 0.8).astype(int),
        }
    )
    path = tmp_path_factory.mktemp("borrowed") / "cohort.csv"
    table.to_csv(path, index=False)
    return read_cohort(path)


@pytest.fixture(scope="module")
def model(cohort):
    return train(cohort, SETTINGS)


def test_prior_knowledge_stands_beside_the_outcomes_and_a_conflict_is_named(model, cohort):
    explanation = explain_cohort(model, cohort)
    ranking = explanation.ranking.set_index("feature")
    assert ranking["prior"]["age"] > 0 > ranking["prior"]["albumin"]
    assert np.isnan(ranking["prior"]["marker"])
    assert ranking.index[ranking["disagrees"]].tolist() == ["albumin"]
    text = as_text(features.blocks(explanation))
    assert "the other way from prior knowledge for Albumin" in text
    assert "Prior knowledge alone" in text


def test_estimates_and_tests_are_the_same_with_and_without_prior_knowledge(model, cohort):
    borrowing, alone = (
        explain_cohort(each, cohort) for each in (model, train(cohort, SETTINGS, start="none"))
    )
    assert borrowing.borrowed and not alone.borrowed
    for table, keys, columns in (
        ("ranking", ["feature"], ["cox", "cox_low"]),
        ("interactions", ["a", "b"], ["cox", "q", "supported"]),
    ):
        first, second = (getattr(e, table).set_index(keys)[columns] for e in (borrowing, alone))
        pd.testing.assert_frame_equal(first.sort_index(), second.sort_index())


def test_a_patient_is_shown_both_sources(model, cohort):
    patient = explain_patient(model, cohort, cohort.table["albumin"].idxmax())
    albumin = patient.contributions.set_index("feature").loc["albumin"]
    assert albumin["prior"] < 0 < albumin["cohort"] and albumin["disagrees"]
    parts = present.summary(Patient(model, patient)).values()
    text = as_text(block for part in parts for block in part)
    assert "opposite ways for Albumin" in text and "Training cohort alone" in text


def test_cautions_go_by_label_to_the_rows_and_probabilities_that_they_concern(cohort, tmp_path):
    table = cohort.table[["age", "albumin"]].rename(columns={"albumin": "alb"})
    table = table.assign(time=cohort.time, status=np.where(cohort.event, 2, np.arange(200) % 2))
    table.iloc[:40, 0], table.iloc[30:70, 1], table.iloc[-20:, 1] = np.nan, np.nan, 9000
    table.to_csv(path := tmp_path / "three.csv", index=False)
    read = read_cohort(path, time="time", event="status", event_value="2")
    age, albumin = (read.label_of(name) for name in ("age", "alb"))
    impossible = next(n for n in read.warnings if n.code == "impossible_values")
    assert impossible.text.startswith(f"{albumin} has") and albumin != "alb"

    model = train(read, SETTINGS)
    assert "(assuming that the disease is a solid cancer)" in model.summary.describe_borrowing()
    notices = explain_patient(model, read, read.ids[100]).notices
    assert "censored_values" in {notice.code for notice in notices}
    blanks = [n for n in model.match(read).notices if n.code == "blanks_matter"]
    said = with_cautions(read.table, blanks)["notices"]
    named = [(age in said.iloc[row], albumin in said.iloc[row]) for row in (0, 35, 50, 100)]
    assert named == [(True, False), (True, True), (False, True), (False, False)]
