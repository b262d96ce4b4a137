import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.variants import with_harmful
from ctcore import preset, train
from ctcore.explain.storage import save_explanations
from ctcore.training.fit.member import Member
from ctcore.workspace.gene_sets import add_gene_sets
from ctcore.workspace.models import add_model
from ctcore.workspace.store import Workspace
from tests.dashboard.pages import labelled, open_page, short_tables, stock
from tests.explain.examples import example, explained, of_kind


def words(app):
    assert not app.exception and not app.error
    parts = [*app.markdown, *app.caption, *app.info, *app.warning]
    return " ".join(part.value for part in parts).replace("\\", "").replace("\u2060", "")


def opened(app, name, value=True):
    """Open a tab or a fold."""
    app.session_state[f"{name}/{app.session_state.view.cohort.id}/"] = value
    return app.run()


def drawn(app):
    """The data of the figures that the browser draws."""
    return [json.loads(part.proto.json) for part in app.get("bidi_component")]


def test_changing_patient_scores_only_that_patient_and_sends_every_head(monkeypatch):
    model, cohort = example()
    stock(cohort, model)
    app = open_page("patient")
    sizes, attention = [], Member.attention
    monkeypatch.setattr(
        Member,
        "attention",
        lambda m, values, *a: sizes.append(len(values)) or attention(m, values, *a),
    )
    labelled(app.text_input, "Patient").set_value(cohort.ids[9]).run()
    assert set(sizes) == {1}
    assert f"that of {min(model.predict(cohort)['percentile'][9], 99):.0f}%" in words(app)
    *_, maps = drawn(app)
    assert [np.shape(layer["heads"])[:2] for layer in maps["attention"]] == [(2, 2)] * 2
    assert maps["notices"] == ["Simulated data, not real patients."] and not app.warning
    labelled(app.number_input, "Another time").set_value(1000).run()
    assert "follow-up ends" in words(app)
    assert len(opened(app, "similar patients").dataframe[0].value) == 8
    again = open_page("patient")
    assert labelled(again.text_input, "Patient").value == cohort.ids[9]
    assert "follow-up ends" in words(again) and len(again.dataframe) == 1


def test_the_patients_table_has_predicts_column_for_the_horizon():
    model, cohort = example()
    stock(cohort, model)
    app = open_page("patient")
    labelled(app.number_input, "Another time").set_value(12).run()
    app.session_state[f"patient table/{Workspace.default().recall()['cohort']}/"] = True
    expected = model.predict(cohort, horizon=12)["event_by_12"]
    assert app.run().dataframe[0].value["event_by_12"].tolist() == pytest.approx(
        expected.tolist(), abs=0.005
    )
    assert words(app).count("alive at 12 months") == 2


def test_a_search_finds_a_patient_beyond_the_list():
    model, cohort = example()
    stock(cohort, model)
    app, last = open_page("patient"), cohort.ids[-1]
    labelled(app.text_input, "Patient").set_value(last[:-2]).run()
    assert "ids match" in words(app) and not drawn(app)
    offered = app.main.button[1].label.replace("\\", "")
    assert app.main.button[1].click().run().text_input[0].value == offered and drawn(app)
    labelled(app.text_input, "Patient").set_value(f" {last[1:].lower()} ").run()
    assert labelled(app.text_input, "Patient").value == last
    assert f"that of {model.predict(cohort)['percentile'].iloc[-1]:.0f}%" in words(app)
    labelled(app.text_input, "Patient").set_value(".*").run()
    assert "No id contains .*" in words(app) and not drawn(app)


def test_what_if_gives_the_new_chances_and_can_be_reset():
    model, cohort = example()
    stock(cohort, model)
    app = opened(open_page("patient"), "what if")
    labelled(app.number_input, "Age").set_value(95).run()
    table = cohort.table.copy()
    table.loc[cohort.ids[0], "age"] = 95
    expected = 1 - model.predict(replace(cohort, table=table), horizon=12)["event_by_12"][0]
    assert f"{expected:.0%} alive at 12 months (was" in words(app)
    labelled(app.button, "Reset").click().run()
    assert "With your edits" not in words(app)
    assert labelled(app.number_input, "Age").value == pytest.approx(cohort.table["age"].iloc[0])


def test_what_if_changes_a_genes_variant():
    cohort = with_harmful("G12V", 0)
    cohort = cohort.take(np.argsort(-cohort.table["G12V"].to_numpy(), kind="stable"))
    stock(cohort, train(cohort, preset(epochs=1, n_folds=2, n_repeats=1), start="none"))
    app = opened(open_page("patient"), "what if")
    assert labelled(app.selectbox, "KRAS variant").value == "G12V"
    assert "With your edits" not in words(app)
    labelled(app.selectbox, "KRAS variant").set_value("G12C").run()
    assert "as they are is 0." in words(app)


@pytest.mark.parametrize(("way", "n_groups"), [("Either", 2), ("Both", 2), ("Four groups", 4)])
def test_an_edge_opens_in_groups_in_three_ways(way, n_groups):
    model, cohort = example()
    stock(cohort, model)
    app = open_page("networks")
    labelled(app.selectbox, "Feature (or").set_value("age").run()
    labelled(app.selectbox, "With").set_value("sex").run()
    labelled(app.button, way).click().run()
    assert app.title[0].value == "Groups" and len(short_tables(app)[0]) == n_groups


def test_the_networks_page_follows_its_controls():
    model, cohort = example()
    stock(cohort, model)
    app = open_page("networks")
    assert f"{explained().networks.n_set_aside} patients censored" in words(app)
    assert explained().describe_support() in words(app) and "is no test" in words(app)
    labelled(app.toggle, "Group censored").set_value(True).run()
    assert "Set aside" not in words(app) and "--keep-censored" in app.code[0].value
    labelled(app.number_input, "Limit 1").set_value(20).run()
    assert "larger than the last" in app.error[0].value
    labelled(app.selectbox, "Group by").set_value("column:sex").run()
    labelled(app.segmented_control, "Edges").set_value("attention").run()
    labelled(app.multiselect, "Compare two groups").set_value(["Male", "Female"]).run()
    assert "(Sex: Male minus Female)" in words(app) and "no test" not in words(app)
    assert drawn(open_page("networks"))[0] == drawn(app)[0]
    labelled(app.toggle, "Collapse").set_value(True).run()
    assert "joins" in words(app) and "The strongest pair between" in words(app)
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
    assert app.dataframe[0].value["impact"].tolist() == pytest.approx(
        explained().ranking["impact"].tolist()
    )
    assert all(level in app.get("plotly_chart")[1].proto.spec for level in ("Bladder", "Melanoma"))
    labelled(app.selectbox, "Rank by").set_value("effect").run()
    assert app.dataframe[0].value["effect"].abs().is_monotonic_decreasing
    assert labelled(open_page("features").selectbox, "Rank by").value == "effect"
    said = words(opened(app, "features tab", "Gene-set enrichment"))
    assert "mutated as often" in said and "Not tested, " in said and "Notch" in said
    assert "log-rank" in words(opened(app, "features tab", "Patient clusters"))
    assert "Only real patients" in words(opened(app, "features tab", "Does it replicate?"))
    said = words(opened(open_page("networks"), "networks tab", "Co-occurrence"))
    assert "beyond what mutation burden explains" in said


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
    labelled(app.number_input, "Age").set_value(None).run()
    for page in (app, open_page("patient")):
        assert "raised most by STK11 (mutated)" in words(page)
        assert labelled(page.number_input, "Age").value is None


def test_the_librarys_gene_sets_are_offered_on_both_pages():
    model, cohort = example()
    stock(cohort, model)
    entry = add_gene_sets(Workspace.default(), "Mine", b"Pair\tna\tKRAS\tSTK11\n")
    app = open_page("features")
    labelled(app.selectbox, "Gene sets").set_value(entry.id).run()
    labelled(app.selectbox, "Among").set_value("Pair").run()
    assert set(app.dataframe[0].value["feature"]) == {"KRAS", "STK11"}
    assert "Pair" in labelled(open_page("networks").multiselect, "Feature sets").options
    assert "1 set of 2 genes" in words(open_page("library"))
    Workspace.default().remove(entry)
    assert len(open_page("features").dataframe[0].value) == len(model.features)


@pytest.mark.parametrize(
    ("kind", "of_patient", "of_networks"),
    [
        ("response", "chance of response", "a logistic model"),
        ("competing", "the subdistribution hazard ratio", "By a Fine-Gray model"),
        ("strata", "The outlook is for cancer_type", "By a Cox model"),
    ],
)
def test_the_pages_speak_of_each_kind_of_outcome(kind, of_patient, of_networks):
    model, cohort = of_kind(kind)
    stock(cohort, model)
    assert of_patient in words(open_page("patient"))
    assert of_networks in words(open_page("networks"))
    said = words(opened(open_page("features"), "features tab", "Patient clusters"))
    assert cohort.outcome.terms.test in said
