import json
import re
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.kinds import KINDS
from ctcore import write_report
from ctcore.analyses.explain import options as explain_options
from ctcore.analyses.explain import run as explain
from ctcore.analyses.recipe import Recipe
from ctcore.analyses.request import Inputs
from ctcore.analyses.risk_groups import present
from ctcore.analyses.risk_groups.options import Options
from ctcore.analyses.risk_groups.run import run
from ctcore.analyses.train import run as train
from ctcore.analyses.train.options import Options as TrainOptions
from ctcore.cli import main
from ctcore.errors import InputError
from ctcore.intake.examples import lung
from ctcore.intake.read import read_cohort
from ctcore.render.text import as_text
from ctcore.report.manuscript.files import journal_figure
from tests.evaluation.examples import model, patients


def divided(cohort, **options):
    return run(Options(**options), Inputs(cohort=cohort, model=model()))


def test_new_patients_keep_the_cutoffs_of_the_training_cohort():
    cohort = patients(300, seed=1)
    older = cohort.take(cohort.table["age"].to_numpy() > 60)
    high = model().predict(older)["percentile"].to_numpy() > 50
    assert np.array_equal(divided(older).strata.group, high) and high.mean() > 0.6
    assert divided(older, own_cutoffs=True).strata.group.mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "how", [{}, {"cutoff": "quartiles"}, {"high_share": 20}, {"own_cutoffs": True}], ids=str
)
def test_explain_divides_risk_as_risk_groups_does(how):
    cohort = patients(300, seed=1)
    strata = divided(cohort, **how).strata
    options = explain_options.Options(group_by="risk", patient=cohort.ids[3], **how)
    explained = explain.run(options, Inputs(cohort=cohort, model=model()))
    assert explained.explanation.networks.n_patients.tolist() == np.bincount(strata.group).tolist()
    assert explained.patient.explanation.risk_group == strata.names[strata.group[3]]


def test_explain_refuses_a_cutoff_that_it_cannot_make():
    cohort = patients(300, seed=1)
    inputs = Inputs(cohort=replace(cohort, known_outcome=None), model=model())
    thirds = explain.run(explain_options.Options(group_by="risk", cutoff="tertiles"), inputs)
    assert len(thirds.explanation.networks.names) == 3
    with pytest.raises(InputError, match="outcome"):
        explain.run(explain_options.Options(group_by="risk", cutoff="optimal"), inputs)


def test_patients_who_would_all_share_a_group_are_divided_at_their_own_median():
    cohort = patients(300, seed=1)
    sick = cohort.take(model().predict(cohort)["percentile"].to_numpy() > 55)
    groups = divided(sick)
    assert "own_cutoffs" in [notice.code for notice in groups.notices]
    options = explain_options.Options(patient=sick.ids[groups.strata.group.argmin()])
    patient = explain.run(options, Inputs(cohort=sick, model=model())).patient
    assert patient.explanation.risk_group == "Low risk"


def test_a_cutoff_that_would_be_ignored_is_refused():
    with pytest.raises(InputError, match="not both"):
        Options(cutoff="tertiles", high_share=20)
    with pytest.raises(InputError, match="only to groups by risk"):
        explain_options.Options(cutoff="tertiles")


@pytest.fixture
def narrow(tmp_path):
    """A file with a suspect column, and a model that was trained without it as a page does."""
    cohort, file = patients(), tmp_path / "cohort.csv"
    lab = np.where(cohort.survival.event, np.arange(len(cohort)) % 17, np.nan)
    lab[::3] = 5.5
    outcome = {"os_months": cohort.survival.time, "os_event": cohort.survival.event.astype(int)}
    cohort.table[["age", "sex", "ecog"]].assign(lab=lab, **outcome).to_csv(file)
    cohort = read_cohort(file, include=["lab"])
    recipe = Recipe(exclude=("lab", "sex"), changes={"epochs": 1, "n_repeats": 1})
    how = TrainOptions(out=str(tmp_path / "model"))
    return file, cohort, train.run(how, Inputs(cohort=cohort, recipe=recipe)).model


def test_a_model_of_some_features_knows_its_own_file(narrow, tmp_path, capsys):
    file, cohort, trained = narrow
    groups = run(Options(cutoff="tertiles"), Inputs(cohort=cohort, model=trained))
    flags = ["--include=lab", "--cutoff=tertiles"]
    assert main(["risk-groups", str(file), f"--model={tmp_path / 'model'}", *flags, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["cutoffs"] == list(groups.strata.cuts) and "sex" in printed["adjusted_for"]
    id, page = cohort.ids[list(groups.strata.group).index(1)], tmp_path / "patient.html"
    command = ["report", str(tmp_path / "model"), str(file), f"--patient={id}", f"--out={page}"]
    assert main([*command, *flags]) == 0
    assert "Intermediate risk" in page.read_text()


def test_a_report_gives_a_relabelled_columns_caution_once(narrow, tmp_path):
    _, cohort, trained = narrow
    write_report(trained, cohort, tmp_path / "report.html", labels={"lab": "Ferritin"})
    said = re.findall(r"go with the outcome in (\w+)", (tmp_path / "report.html").read_text())
    assert set(said) == {"Ferritin"}


def test_a_columns_caution_shows_only_where_the_column_is_used(narrow):
    _, cohort, trained = narrow
    for adjust, expected in ((["age"], False), (["lab"], True)):
        groups = run(Options(adjust=adjust), Inputs(cohort=cohort, model=trained))
        assert any("lab" in notice.columns for notice in groups.notices) == expected


def test_the_correction_is_explained_and_a_ratio_names_its_two_groups():
    groups = divided(patients(), cutoff="tertiles")
    assert groups.strata.ordinary_test.p < groups.strata.log_rank_p
    said = " ".join(getattr(block, "text", "") for block in present.blocks(groups))
    assert "because the risks were learned from these patients" in said
    notes = [note.text for note in present.curves(groups).figure.layout.annotations]
    assert any("for High risk against Low risk" in note for note in notes)


def test_the_usual_adjustment_counts_only_the_events_of_patients_who_have_every_factor():
    groups = run(Options(cutoff="tertiles"), Inputs(cohort=lung().take(np.arange(0, 228, 2))))
    assert len(groups.adjusted_for) > 3 and "are few" not in as_text(present.blocks(groups))


def test_a_journals_figure_has_its_cautions_in_its_description_only():
    figure = present.curves(divided(patients())).figure
    svg = journal_figure(figure, (85, 175), ["Mind the gap."], simulated=False).files["svg"]
    description, _, drawing = svg.decode().partition("</metadata>")
    assert "Mind the gap." in description and "Mind the gap." not in drawing


def test_a_category_of_two_patients_is_never_named():
    cohort = patients()
    sex = cohort.table["sex"].mask(np.arange(200) < 2, "Unusual")
    groups = divided(replace(cohort, table=cohort.table.assign(sex=sex)), adjust="sex")
    assert "Unusual" not in as_text(present.blocks(groups))
    assert "Unusual" not in groups.strata.subgroup_ratios("sex").ratios


@pytest.mark.parametrize("kind", KINDS)
def test_cox_divides_every_kind_of_outcome_without_a_model(kind):
    groups = run(Options(), Inputs(cohort=KINDS[kind](patients(400))))
    found = json.loads(json.dumps(groups.to_json(), allow_nan=False))
    assert found["p"] < 0.05 and found["groups"][1]["low"] > 1
    assert not re.search(r"\b(nan|inf)\b", as_text(present.blocks(groups)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"high_share": 100}, "below 100%"),
        ({"adjust": "weight"}, "weight"),
        ({"horizon": 900}, "ends"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        divided(patients(), **options)
