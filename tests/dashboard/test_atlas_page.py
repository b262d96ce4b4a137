import re
import shlex
from dataclasses import replace

from ctcore import simulate
from ctcore.cli import main
from ctcore.training.saved.manifest import read_summary
from ctcore.workspace.store import Workspace
from tests.dashboard.pages import finish_job, labelled, open_page, stock, words_on


def test_a_gene_is_looked_up_before_any_upload():
    app = open_page("atlas")
    assert "STK11 go with shorter survival in Non-Small Cell Lung Cancer" in words_on(app)
    labelled(app.selectbox, "Gene").set_value("IDH1").run()
    assert "longer survival in Glioma" in words_on(app)


def test_a_gene_is_found_by_its_alias_and_shown_in_one_cancer_type():
    app = open_page("atlas")
    assert {"STK11 (LKB1)", "ERBB2 (HER2, neu)"} <= set(labelled(app.selectbox, "Gene").options)
    labelled(app.selectbox, "Cancer type").set_value("Non-Small Cell Lung Cancer").run()
    assert "hazard ratio 1.59" in words_on(app)
    assert len(app.get("plotly_chart")) == 4, "a curve for each study, and the ratios"
    labelled(app.selectbox, "Cancer type").set_value("Thyroid Cancer").run()
    assert "too few patients" in words_on(app) and not app.get("plotly_chart")


def test_only_patients_with_its_cancer_type_are_set_beside_the_atlas():
    cohort = simulate(200)
    entry = stock(cohort)
    app = open_page("atlas")
    app.session_state[f"atlas/tab/{entry.id}/"] = "Your cohort beside it"
    assert "Choose the cancer type and treatment" in words_on(app.run())
    labelled(app.selectbox, "The atlas's").set_value("Melanoma, on immunotherapy").run()
    n_melanoma = (cohort.table["cancer_type"] == "Melanoma").sum()
    assert f"Yours are the {n_melanoma} patients with Melanoma" in words_on(app)


def test_train_recommends_it_and_the_command_gives_the_same_model(tmp_path):
    stock(replace(simulate(60), simulated=False))
    app = open_page("train")
    assert labelled(app.selectbox, "Start from").value == ""
    assert any("the atlas, which knows" in caption.value for caption in app.caption)
    labelled(app.selectbox, "Treatment").set_value("immunotherapy").run()
    labelled(app.number_input, "Epochs").set_value(1)
    labelled(app.button, "Train").click().run()

    workspace = Workspace.default()
    entry = workspace.get("models", finish_job()["model"])
    assert "--treatment=immunotherapy" in entry.command
    assert "Where 1 is full trust" in words_on(open_page("train"))
    assert main([*shlex.split(entry.command)[1:], f"--out={tmp_path / 'again'}"]) == 0
    summary = read_summary(workspace.model_folder(entry.id))
    assert read_summary(tmp_path / "again").transfer == summary.transfer


def test_it_is_not_recommended_without_its_genes():
    stock(replace(simulate(60, genes=3), simulated=False))
    assert "the atlas, which knows" not in words_on(open_page("train"))


def test_the_form_gives_percentages_only_for_a_stated_cancer_and_setting():
    Workspace.default().remember({"model": "atlas"})
    app = open_page("patient")
    assert "% alive" not in words_on(app) and "only for a stated cancer" in app.warning[0].value
    labelled(app.selectbox, "Cancer type").set_value("Pancreatic Cancer")
    labelled(app.selectbox, "Treatment").set_value("other")
    labelled(app.selectbox, "Setting").set_value("advanced").run()
    assert 30 < int(re.search(r"(\d+)% alive at 24 months", words_on(app))[1]) < 55
    assert "Time counts from the biopsy" in app.warning[0].value
