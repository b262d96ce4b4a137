from streamlit.testing.v1 import AppTest

from benchmarks.benefit import simulated_trial
from benchmarks.kinds import with_response
from ctcore import compare_groups, simulate, train
from ctcore.workspace.gene_sets import add_gene_sets, gmt_path
from ctcore.workspace.requests import request_of
from ctcore.workspace.store import Workspace
from tests.analyses.examples import QUICK, with_columns
from tests.dashboard.pages import finish_job, labelled, open_page, short_tables, stock, words_on

COHORT = simulate(200)
TRIAL = simulated_trial("One gene", 0, 120, 6)


def in_tab(app, page, name):
    cohort = Workspace.default().recall()["cohort"]
    app.session_state[f"{page}/tab/{cohort}/"] = name
    app.run()
    assert not app.exception
    return app


def said(boxes):
    return " ".join(box.value for box in boxes).replace("\\", "").replace("\u2060", "")


def test_a_rule_is_built_and_outlasts_a_reload():
    stock(COHORT)
    app = open_page("groups")
    for name, button in [("STK11", "Use this alone"), ("KEAP1", "Or this"), ("tmb", "And this")]:
        labelled(app.selectbox, "Column").set_value(name).run()
        labelled(app.button, button).click().run()
    labelled(app.multiselect, "Adjust").set_value(["age"]).run()
    rule = f"(STK11 or KEAP1) and tmb >= {COHORT.table['tmb'].median():.3g}"
    assert labelled(app.text_input, "Rule").value == rule
    assert compare_groups(COHORT, rule, adjust=["age"]).describe() in words_on(open_page("groups"))
    labelled(in_tab(app, "groups", "Restricted mean").number_input, "Up to").set_value(9.0)
    assert "first 9 months" in short_tables(in_tab(app, "groups", "Restricted mean"))[0].columns[2]
    labelled(app.text_input, "Rule").set_value("STK11 or").run()
    assert "does not parse" in said(app.error)


def test_every_tab_of_groups_is_drawn_for_a_response():
    cohort = with_response(COHORT)
    stock(cohort, train(cohort, QUICK))
    app = open_page("groups")
    for tab in ["Subgroups", "All features", "Oncoprint"]:
        assert len(in_tab(app, "groups", tab).get("plotly_chart")) == 2, tab
    labelled(app.radio, "Order").set_value("Predicted risk")
    assert "predicted risk" in in_tab(app, "groups", "Oncoprint").get("plotly_chart")[1].proto.spec


def test_another_page_opens_a_pair_and_it_can_be_recalled():
    stock(COHORT)

    def elsewhere():
        import streamlit as st

        from dashboard import state
        from dashboard.views.groups.asked import ASKED
        from dashboard.views.groups.link import set_rule

        state.refresh()
        if asked := state.recall(ASKED, per_model=False):
            st.text(asked["by"])
        set_rule("KRAS, ecog >= 1")

    assert not AppTest.from_function(elsewhere).run().text
    assert "“KRAS and ecog >= 1”" in words_on(open_page("groups"))
    assert AppTest.from_function(elsewhere).run().text[0].value == "KRAS, ecog >= 1"


def choose_arms(arm="arm", control="control"):
    app = open_page("benefit")
    labelled(app.selectbox, "Treatment").set_value(arm).run()
    return labelled(app.selectbox, "Control").set_value(control).run()


def test_a_rule_names_the_librarys_gene_sets_on_both_pages_and_in_the_report():
    stock(TRIAL, train(TRIAL, QUICK))
    workspace = Workspace.default()
    app = open_page("groups")
    mine = add_gene_sets(workspace, "Mine", b"Pair\tna\tC\tD\n")
    add_gene_sets(workspace, "Later", b"Other\tna\tA\n")
    file = gmt_path(workspace, mine)
    assert "Pair (gene set)" in labelled(app.run().selectbox, "Column").options
    labelled(app.text_input, "Rule").set_value("Pair and Other").run()
    assert "more than one of the Library's files" in said(app.error)
    labelled(app.text_input, "Rule").set_value("not pair").run()
    assert compare_groups(TRIAL, "not Pair", gene_sets=file).describe() in words_on(app)
    assert f"--gene-sets={file}" in app.code[-1].value

    app = choose_arms()
    labelled(app.text_input, "A marker").set_value("Pair").run()
    assert "Pair, named in advance" in words_on(app)

    labelled(app.button, "Keep for the manuscript").click().run()
    labelled(open_page("report").button, "Make the report").click().run()
    (line,) = request_of(workspace.entries("jobs")[0]).options.analyses
    assert f"--gene-sets={file}" in line and "--no-signature" in line


def test_the_signature_is_a_job_and_no_model_of_risk(monkeypatch):
    monkeypatch.setattr("ctcore.analyses.recipe.Recipe.settings", lambda *_: QUICK)
    stock(TRIAL)
    app = in_tab(choose_arms(), "benefit", "Signature")
    assert "confounded" in said(app.warning)
    labelled(app.button, "Learn the signature").click()
    in_tab(app, "benefit", "Signature")
    verdict = finish_job()["verdict"]
    app = in_tab(open_page("benefit"), "benefit", "Signature")
    assert verdict in words_on(app)
    assert "(held-out p" in words_on(app)
    assert all(entry.shipped for entry in Workspace.default().entries("models"))
    labelled(app.text_input, "A marker").set_value("A and B").run()
    labelled(app.checkbox, "The arms were").check().run()
    assert "A and B, named in advance" in words_on(app)
    assert "(held-out p" in words_on(in_tab(app, "benefit", "Signature"))
    assert "confounded" not in said(app.warning)


def test_every_tab_of_benefit_is_drawn_with_weights():
    stock(TRIAL)
    app = choose_arms()
    labelled(app.checkbox, "Weight by").check().run()
    for tab, fewest in {"Arms": 1, "Markers": 4, "Balance": 3}.items():
        assert len(in_tab(app, "benefit", tab).get("plotly_chart")) >= fewest, tab
    assert "3 arms" in said(choose_arms("cancer_type", "Lung").error)


def test_a_later_treatment_is_asked_about_on_both_pages_and_outcomes_are_no_arms():
    cohort = with_columns(TRIAL, adjuvant_chemo=TRIAL.table["A"], progressed=TRIAL.table["B"])
    stock(cohort)
    app = choose_arms("adjuvant_chemo", "0")
    assert "progressed" not in labelled(app.selectbox, "Treatment").options
    assert "adjuvant_chemo seems to be known only later" in said(app.warning)
    assert not app.get("plotly_chart")
    labelled(app.checkbox, "adjuvant").check().run()
    assert "known only later" not in said(app.warning)
    assert "--at-baseline=adjuvant_chemo" in app.code[-1].value

    app = open_page("groups")
    labelled(app.text_input, "Rule").set_value("progressed").run()
    assert not app.get("plotly_chart")
    labelled(app.text_input, "Rule").set_value("adjuvant_chemo").run()
    assert "--at-baseline=adjuvant_chemo" in app.code[-1].value
