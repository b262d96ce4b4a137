from dataclasses import replace

import pytest

from ctcore.explain.storage import save_explanations
from ctcore.training.member import Member
from ctcore.workspace.models import add_model
from ctcore.workspace.store import Workspace
from tests.dashboard.pages import labelled, open_page, stock
from tests.explain.examples import example, explained


def words(app):
    assert not app.exception and not app.error
    parts = [*app.markdown, *app.caption, *app.info, *app.warning]
    return " ".join(part.value for part in parts).replace("\\", "")


def opened(app, key, value=True):
    app.session_state[key] = value
    return app.run()


def test_changing_patient_and_layer_scores_only_that_patient(monkeypatch):
    model, cohort = example()
    stock(cohort, model)
    app = open_page("patient")
    labelled(app.segmented_control, "Show").set_value("Difference from the cohort").run()
    sizes, attention = [], Member.attention
    monkeypatch.setattr(
        Member,
        "attention",
        lambda m, values, *a: sizes.append(len(values)) or attention(m, values, *a),
    )
    labelled(app.selectbox, "Patient").set_value(cohort.ids[9]).run()
    labelled(app.selectbox, "Layer").set_value(1).run()
    assert set(sizes) == {1}
    assert f"**{model.predict(cohort)['percentile'][9]:.0f}%**" in words(app)
    for view in ("One member's head", "This patient's VIS"):
        labelled(app.segmented_control, "Show").set_value(view).run()
        assert len(app.get("plotly_chart")) == 3
    labelled(app.number_input, "Another time").set_value(1000).run()
    assert "follow-up ends" in words(app)
    assert len(opened(app, "similar patients").dataframe[0].value) == 8


def test_a_search_finds_a_patient_beyond_the_list():
    model, cohort = example()
    stock(cohort, model)
    app, last = open_page("patient"), cohort.ids[-1]
    assert last not in labelled(app.selectbox, "Patient").options
    labelled(app.text_input, "Search by id").set_value(f" {last[1:].lower()} ").run()
    assert labelled(app.selectbox, "Patient").value == last
    assert f"**{model.predict(cohort)['percentile'].iloc[-1]:.0f}%**" in words(app)
    labelled(app.text_input, "Search by id").set_value(".*").run()
    assert "No id contains .*" in words(app) and not app.get("plotly_chart")


def test_the_networks_page_follows_its_controls():
    model, cohort = example()
    stock(cohort, model)
    app = open_page("networks")
    assert f"{explained().networks.n_set_aside} patients censored" in words(app)
    assert explained().describe_support() in words(app)
    labelled(app.toggle, "Group censored").set_value(True).run()
    assert "Set aside" not in words(app) and "--keep-censored" in app.code[0].value
    labelled(app.number_input, "Limit 1").set_value(20).run()
    assert "larger than the last" in app.error[0].value
    labelled(app.selectbox, "Group by").set_value("column:sex").run()
    labelled(app.selectbox, "Edges").set_value("risk").run()
    labelled(app.multiselect, "Draw the difference").set_value(["Male", "Female"]).run()
    assert "(Sex: Male minus Female)" in words(app)
    labelled(app.toggle, "Collapse").set_value(True).run()
    assert "joins" in words(app)
    assert "mean VIS" in words(opened(app, "networks tab", "Feature sets across the groups"))


def test_an_unknown_time_unit_is_asked_for():
    model, cohort = example()
    stock(replace(cohort, time_unit=None), model)
    app = open_page("networks")
    assert "(All patients)" in words(app)
    labelled(app.selectbox, "The file does not say").set_value("months").run()
    assert "censored before" in words(app)


def test_the_features_page_shows_the_ranking_enrichment_and_clusters():
    model, cohort = example()
    stock(cohort, model)
    app = open_page("features")
    assert app.dataframe[0].value["vis"].tolist() == pytest.approx(
        explained().ranking["vis"].tolist()
    )
    labelled(app.selectbox, "Rank by").set_value("effect").run()
    assert app.dataframe[0].value["effect"].abs().is_monotonic_decreasing
    assert "mutated as often" in words(opened(app, "features tab", "Gene-set enrichment"))
    assert "Log-rank" in words(opened(app, "features tab", "Patient clusters"))


def test_a_model_with_aggregates_needs_no_cohort():
    (model, cohort), workspace = example(), Workspace.default()
    entry = add_model(workspace, model, "Alone")
    save_explanations(model, cohort, workspace.model_folder(entry.id))
    workspace.remember({"model": entry.id})
    assert "came with the model" in words(open_page("networks"))
    assert explained().describe_vis() in words(open_page("features"))
    app = open_page("patient")
    assert "the typical one" in words(app)
    labelled(app.multiselect, "Mutated genes").select(model.schema.names.index("STK11")).run()
    assert "**STK11** (mutated) matters most: it raises" in words(app)
