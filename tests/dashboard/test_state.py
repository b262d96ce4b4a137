"""What is open, and what was chosen, changes only when the user changes it."""

from streamlit.testing.v1 import AppTest

from ctcore.analyses.request import Request
from ctcore.analyses.train.present import start_text
from ctcore.report.options import ReportOptions
from ctcore.workspace import drafts, jobs
from ctcore.workspace.exchange import export_entry, import_entry
from ctcore.workspace.models import add_model
from ctcore.workspace.store import Workspace
from tests.dashboard.pages import labelled, open_page, stock, words_on
from tests.explain.examples import example


def go(app, page):
    return app.switch_page(f"views/{page}/{page}.py").run()


def open_model(app):
    return app.sidebar.selectbox[1].value


def test_a_filter_outlasts_a_change_of_page_and_is_never_sent_back_over_a_newer_one():
    stock(example()[1])
    app = open_page("cohort")
    labelled(app.multiselect, "Filter by").select("sex").run()
    labelled(app.multiselect, "Sex").select("Male").run()
    assert not any(box.proto.set_value for box in app.multiselect)
    sex = labelled(go(go(app, "library"), "cohort").multiselect, "Sex")
    assert sex.value == ["Male"] and sex.proto.set_value
    assert not labelled(sex.select("Female").run().multiselect, "Sex").proto.set_value


def test_a_value_that_the_page_set_is_sent_until_the_browser_has_it():
    model, cohort = example()
    stock(cohort, model)
    first, second = cohort.ids[204:206]
    app = open_page("patient").text_input[0].set_value(f" {first} ").run()
    assert app.text_input[0].value == first and app.text_input[0].proto.set_value
    # This may have been typed before the first arrived.
    assert app.text_input[0].set_value(second).run().text_input[0].proto.set_value
    assert not app.run().text_input[0].proto.set_value and app.text_input[0].value == second


def test_a_page_that_stops_still_answers_a_click_that_was_waiting():
    def page():
        import streamlit as st
        from streamlit.runtime.scriptrunner import RerunData, get_script_run_ctx

        from dashboard import ui

        st.session_state.n_runs = st.session_state.get("n_runs", 0) + 1
        if st.session_state.n_runs == 1:
            get_script_run_ctx().script_requests.request_rerun(RerunData())
            ui.stop()

    assert AppTest.from_function(page, default_timeout=120).run().session_state.n_runs == 2


def test_a_model_that_a_job_makes_opens_only_on_the_train_page_or_by_a_click():
    (model, cohort), workspace = example(), Workspace.default()
    entry = stock(cohort, model)
    app = open_page("train")
    first = open_model(app)
    go(labelled(app.main.button, "Train").click().run(), "library")
    new = add_model(workspace, model, "New", cohort=entry.id)
    result = workspace.folder(workspace.entries("jobs")[0]) / jobs.RESULT_FILE
    result.write_text(f'{{"model": "{new.id}"}}')
    assert open_model(app.run()) == open_model(open_page("library")) == first
    assert [button.label for button in app.sidebar.button] == ["Open the new model"]
    assert open_model(go(app, "train")) == new.id and not app.sidebar.button


def test_the_library_tells_models_apart_by_their_start_and_c_index():
    model, cohort = example()
    stock(cohort, model)
    said = words_on(open_page("library"))
    assert f"{start_text(model.summary)} · C-index {model.summary.held_out_c.value:.2f} (" in said


def test_the_library_offers_a_calculator_of_any_model_but_the_atlas():
    app = open_page("library")
    assert app.button(key="calculator models-atlas").disabled
    app.button(key="calculator models-nsclc").click().run()
    assert "Download the calculator" in [b.proto.label for b in app.get("download_button")]


def test_open_shows_that_report():
    entry, workspace = stock(example()[1]), Workspace.default()
    request = Request(task="report", options=ReportOptions())
    saved = [jobs.describe_job(request, name="Report", cohort=entry, page="report") for _ in "ab"]
    for job in saved:
        with workspace.adding(job) as folder:
            (folder / jobs.RESULT_FILE).write_text(f'{{"html": "<p>{job.id}</p>"}}')
    app = open_page("library").button(key=f"open jobs-{saved[0].id}").click().run()
    assert saved[0].id in app.get("iframe")[0].proto.srcdoc


def test_open_shows_the_cohort_and_keeps_an_unfinished_upload():
    entry = stock(example()[1])
    drafts.begin_draft(Workspace.default(), "new.csv", b"time,status,age\n1,1,50\n2,0,60\n")
    app = go(open_page("library").button(key=f"open cohorts-{entry.id}").click().run(), "cohort")
    assert app.get("plotly_chart")
    assert not labelled(app.button, "Go on adding").click().run().get("plotly_chart")


def test_an_imported_model_is_paired_with_its_imported_cohort():
    (model, cohort), workspace = example(), Workspace.default()
    entries = stock(cohort, model), workspace.entries("models")[0]
    files = [export_entry(workspace, entry) for entry in reversed(entries)]
    workspace.remove(entries[0])
    new_model, new_cohort = (import_entry(workspace, "kept.zip", file) for file in files)
    app = open_page("library").button(key=f"open models-{new_model.id}").click().run()
    assert [box.value for box in app.sidebar.selectbox] == [new_cohort.id, new_model.id]
    assert not app.exception and not app.sidebar.caption[-1].value.startswith("This model was made")
