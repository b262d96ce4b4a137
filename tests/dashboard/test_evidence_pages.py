"""The Risk groups, Compare and Report pages."""

import json
import re
import shlex
from dataclasses import replace

import pytest

from benchmarks.kinds import with_response
from ctcore.analyses.recipe import Recipe
from ctcore.analyses.request import Request
from ctcore.cli import build_parser, main
from ctcore.evaluation import risk_scores
from ctcore.evaluation.strata import stratify
from ctcore.evaluation.strata_tables import describe
from ctcore.training.train import train
from ctcore.workspace.models import add_model
from ctcore.workspace.requests import request_of
from ctcore.workspace.store import Workspace
from tests.dashboard.pages import finish_job, labelled, open_page, short_tables, stock, words_on
from tests.evaluation.examples import QUICK, model, patients


def test_a_new_cutoff_scores_nobody_again(monkeypatch):
    stock(patients(), model())
    score = risk_scores.model_score(model(), patients())
    app = open_page("risk_groups")
    monkeypatch.delattr(risk_scores, "model_score")
    for cutoff in ("tertiles", "optimal", "median"):
        labelled(app.segmented_control, "Cut-off").set_value(cutoff).run()
        assert describe(stratify(patients(), score, cutoff)) in words_on(app)
    labelled(app.segmented_control, "Cut-off").set_value("custom").run()
    app.slider[0].set_value(30).run()
    assert short_tables(app)[0]["Patients"].tolist() == ["140", "60"]
    assert short_tables(open_page("risk_groups"))[0]["Patients"].tolist() == ["140", "60"]


def test_a_patient_and_a_report_follow_a_custom_cutoff():
    stock(patients(), model())
    app = open_page("risk_groups")
    labelled(app.segmented_control, "Cut-off").set_value("custom").run()
    percentile = model().predict(patients())["percentile"].iloc[0]
    share, group = (1, "Low") if percentile > 50 else (99, "High")
    app.slider[0].set_value(share).run()
    assert f"{group} risk: " in words_on(open_page("patient"))
    links = [link.proto.label for link in open_page("report").get("page_link")]
    assert any(f"the highest {share}% of risk" in link for link in links)


@pytest.mark.parametrize("cutoff", ["tertiles", "custom", "optimal"])
def test_networks_have_the_risk_groups_that_were_chosen(cutoff):
    stock(patients(), model())
    app = open_page("risk_groups")
    labelled(app.segmented_control, "Cut-off").set_value(cutoff).run()
    if cutoff == "custom":
        app.slider[0].set_value(30).run()
    table = short_tables(app)[0]
    app = open_page("networks")
    labelled(app.selectbox, "Group by").set_value("risk").run()
    assert labelled(app.multiselect, "Compare two groups").options == table.iloc[:, 0].tolist()
    flags = {"tertiles": "--cutoff=tertiles", "custom": "--high-share=30", "optimal": "=optimal"}
    assert any(flags[cutoff] in code.value for code in app.code)


def test_a_model_that_saw_everyone_shows_no_curves():
    stock(patients(), train(patients(40, seed=1), QUICK, start=model()))
    app = open_page("risk_groups")
    assert "may have seen all" in app.info[0].value and not app.get("bidi_component")
    labelled(app.segmented_control, "Risk from").set_value("Ridge Cox").run()
    assert "Among 200 simulated" in words_on(app)


def test_cox_needs_no_model():
    stock(patients())
    app = open_page("risk_groups")
    assert "no model yet" in app.info[0].value
    labelled(app.segmented_control, "Risk from").set_value("Ridge Cox").run()
    assert "Among 200 simulated patients" in words_on(app)


def test_a_reversed_score_is_asked_about_beside_its_control():
    cohort = patients()
    stock(replace(cohort, table=cohort.table.assign(youth=-cohort.table["age"])))
    app = open_page("compare")
    labelled(app.multiselect, "Existing scores").set_value(["youth"]).run()
    assert "fared clearly better" in app.warning[0].value and not app.main.button
    labelled(app.segmented_control, "A higher youth").set_value("better").run()
    labelled(app.button, "Run the comparison").click().run()
    command = Workspace.default().entries("jobs")[0].command
    assert "--higher-is=youth=better" in command and "--sweep" not in command


def test_a_model_is_taken_to_another_cohort_from_the_compare_page():
    other = stock(patients(80, seed=1))
    stock(patients(), model())
    app = open_page("compare")
    labelled(app.radio, "The transformer").set_value("Validate it on another cohort").run()
    labelled(app.button, "Open it with this model").click().run()
    labelled(app.button, "Run the comparison").click().run()
    job = Workspace.default().entries("jobs")[0]
    assert job.cohort == other.id and request_of(job).recipe is None


def test_a_comparison_is_found_again_and_its_command_repeats_it(capsys):
    entry, workspace = stock(patients(80)), Workspace.default()
    recipe = Recipe(changes={"epochs": 1, "n_folds": 2, "n_repeats": 1})
    made_by = Request(task="train", recipe=recipe, seed=3).to_json()
    add_model(
        workspace, model(), "First", cohort=entry.id, derived_from=(entry.id,), options=made_by
    )
    app = open_page("compare")
    labelled(app.number_input, "Splits").set_value(2)
    labelled(app.multiselect, "Single markers").set_value(["tmb"])
    labelled(app.multiselect, "Sweep").set_value(["epochs"]).run()
    labelled(app.text_input, "Epochs").set_value("1, 2").run()
    labelled(app.button, "Run the comparison").click().run()
    result = finish_job()
    assert "marker:tmb" in result["models"] and len(result["sweep"]) == 2
    assert result["verdict"] in words_on(app.run())
    assert result["verdict"] in words_on(open_page("compare"))

    assert main([*shlex.split(workspace.entries("jobs")[0].command)[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == result

    second = add_model(
        workspace,
        model(),
        "Second",
        cohort=entry.id,
        derived_from=(entry.id,),
        options=made_by | {"seed": 0},
    )
    labelled(app.run().sidebar.selectbox, "Model").set_value(second.id)
    assert result["verdict"] not in words_on(app.run()), "that was another model's result"


def test_another_cohorts_model_is_validated_and_the_report_takes_that_result(monkeypatch):
    entry, workspace = stock(patients(80, seed=1)), Workspace.default()
    workspace.remember({"cohort": entry.id, "model": add_model(workspace, model(), "Theirs").id})
    app = open_page("compare")
    labelled(app.multiselect, "Baselines").set_value([]).run()
    assert "needs 100 events" in app.info[0].value
    app = open_page("compare")
    labelled(app.button, "Run the comparison").click().run()
    result = finish_job()
    assert result["saved_model"] and "xgboost" not in result["models"]
    assert "without any refitting" in words_on(app.run())

    monkeypatch.setattr("ctcore.report.analysis.evaluate", pytest.fail)
    monkeypatch.setattr("ctcore.analyses.compare.run.evaluate", pytest.fail)
    app = open_page("report")
    labelled(app.checkbox, "Validation").check().run()
    labelled(app.button, "Make the report").click().run()
    html = finish_job()["html"]
    assert result["verdict"] in html and "XGBoost" not in html.split("<body")[1].split("<script")[0]


def test_the_library_opens_a_validation_whatever_was_chosen_since():
    entry, workspace = stock(patients(80, seed=1)), Workspace.default()
    workspace.remember({"cohort": entry.id, "model": add_model(workspace, model(), "Theirs").id})
    app = open_page("compare")
    labelled(app.multiselect, "Baselines").set_value([]).run()
    labelled(app.button, "Run the comparison").click().run()
    verdict = finish_job()["verdict"]
    labelled(app.run().radio, "The transformer").set_value("Train afresh on this cohort").run()
    assert verdict not in words_on(app)
    job, app = workspace.entries("jobs")[0], open_page("library")
    next(b for b in app.button if b.label == "Open" and job.id in b.key).click().run()
    assert verdict in words_on(app)


def test_a_response_has_rates_and_odds_ratios():
    stock(with_response(patients()))
    app = open_page("risk_groups")
    labelled(app.segmented_control, "Risk from").set_value("Ridge logistic").run()
    assert "odds ratio of response" in words_on(app) and "Responders" in short_tables(app)[0]
    assert "Riley" in open_page("compare").info[0].value


def test_the_report_is_asked_for_with_the_results_that_were_kept():
    stock(patients(), model())
    app = open_page("groups")
    for rule in ("age", "sex", "ecog"):
        labelled(app.text_input, "Rule").set_value(rule).run()
        labelled(app.button, "Keep for the manuscript").click().run()
    app = open_page("regression")
    labelled(app.checkbox, "Test whether the model").check().run()
    labelled(app.button, "Keep for the manuscript").click().run()
    app = open_page("report")
    labelled(app.checkbox, "Groups by sex").uncheck()
    labelled(app.button, "Remove").click().run()
    labelled(app.text_input, "Title").set_value("Our patients").run()
    labelled(app.selectbox, "Figure").set_value("calibration").run()
    labelled(app.text_input, "High risk").set_value("Poor").run()
    labelled(open_page("report").button, "Make the files").click().run()
    job = Workspace.default().entries("jobs")[0]
    options = request_of(job).options
    assert options.manuscript and options.command == job.command
    assert options.titles == {"risk-groups": "Our patients"}
    starts = [line.split()[:2] for line in options.analyses]
    assert starts == [["groups", "--by=ecog"], ["regress", "--model=MODEL"]]
    parsed = build_parser().parse_args(shlex.split(job.command)[1:])
    assert (parsed.analyses, parsed.group_names) == ([*options.analyses], ["High risk=Poor"])


def test_a_title_or_a_colour_redraws_the_report_without_repeating_the_comparison(monkeypatch):
    stock(patients(), model())
    app = open_page("report")
    labelled(app.button, "Make the report").click().run()
    first = finish_job()["html"]
    monkeypatch.setattr("ctcore.report.analysis.evaluate", pytest.fail)
    labelled(app.run().text_input, "Title").set_value("Our patients")
    labelled(app.color_picker, "Colour of High").set_value("#7b3294").run()
    redrawn = app.get("iframe")[0].proto.srcdoc
    assert "#7b3294" in redrawn and '"Our patients"' in redrawn and "#7b3294" not in first
    assert re.findall("<td>.*", redrawn) == re.findall("<td>.*", first)
    assert len(Workspace.default().entries("jobs")) == 1

    monkeypatch.setattr("ctcore.report.run.manuscript_files", lambda *_: {})
    labelled(app.button, "Make the files").click().run()
    assert '"Our patients"' in finish_job()["html"]
