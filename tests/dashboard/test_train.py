import shlex
from dataclasses import replace

from ctcore import Plan, evaluate
from ctcore.cli import main
from ctcore.cohort.simulate import simulate
from ctcore.training.saved.manifest import read_summary
from ctcore.training.saved.storage import load_model
from ctcore.training.settings import preset
from ctcore.training.train import train
from ctcore.workspace import jobs
from ctcore.workspace.models import add_model
from ctcore.workspace.store import Workspace
from tests.dashboard.pages import finish_job, labelled, open_page, stock, words_on


def renamed(cohort, old, new):
    features = [replace(f, name=new, label=new) if f.name == old else f for f in cohort.features]
    return replace(cohort, table=cohort.table.rename(columns={old: new}), features=tuple(features))


def test_a_mapped_column_transfers_and_the_command_gives_the_same_model(tmp_path):
    workspace = Workspace.default()
    first = train(simulate(100, genes=3, effects={"age": 1}), preset(epochs=1, n_repeats=1))
    start = add_model(workspace, first, "Start")
    stock(renamed(simulate(80, seed=1, genes=3, effects={"age": 1}), "age", "Alter (Jahre)"))
    n = len(first.features)

    app = open_page("train")
    labelled(app.selectbox, "Start from").set_value(start.id).run()
    assert any(f"{n - 1} of the model's {n} features" in fold.label for fold in app.expander)
    app.multiselect[0].set_value(["age"]).run()
    labelled(app.selectbox, "Column for").set_value("Alter (Jahre)").run()
    assert any(f"{n} of the model's {n} features" in fold.label for fold in app.expander)
    labelled(app.number_input, "Epochs").set_value(2)
    labelled(app.button, "Train").click().run()

    entry = workspace.get("models", finish_job()["model"])
    summary = read_summary(workspace.model_folder(entry.id))
    assert "Alter (Jahre)" in summary.transfer.matched
    assert main([*shlex.split(entry.command)[1:], f"--out={tmp_path / 'again'}"]) == 0
    assert read_summary(tmp_path / "again").risk_quantiles == summary.risk_quantiles

    jobs.delete(workspace, start)
    assert workspace.get("models", entry.id) == entry, "it outlives its starting model"


def test_the_page_says_whether_pretraining_helped():
    workspace = Workspace.default()
    stock(simulate(160, genes=2, effects={"age": 1}), where=["sex=Female"])
    app = open_page("train")
    labelled(app.checkbox, "Pre-train").check()
    labelled(app.number_input, "Epochs").set_value(1)
    labelled(app.number_input, "Repeats").set_value(1)
    labelled(app.button, "Train").click().run()
    entry = workspace.get("models", finish_job()["model"])
    summary = read_summary(workspace.model_folder(entry.id))
    assert f"changed by {summary.transfer.pretraining_gain.value:+.3f}" in words_on(app.run())
    assert entry.name.startswith(f"From {summary.transfer.n_pretrained_on} other patients, C-index")


def test_chosen_features_give_the_cohorts_own_model_and_the_same_by_command(monkeypatch):
    workspace, cohort = Workspace.default(), simulate(80, genes=2, effects={"age": 1})
    stock(cohort)
    app = open_page("train")
    labelled(app.selectbox, "Features").set_value("Only these").run()
    assert not app.error and "Choose the features" in app.info[0].value
    labelled(app.multiselect, "These features").set_value(["age", "sex"]).run()
    labelled(app.number_input, "Epochs").set_value(1)
    labelled(app.button, "Train").click().run()
    entry = workspace.get("models", finish_job()["model"])
    model = load_model(workspace.model_folder(entry.id))
    assert {feature.name for feature in model.features} == {"age", "sex"}
    assert "tmb" in model.summary.reading.exclude
    assert model.summary.digest == cohort.digest and model.predict(cohort)["held_out"].all()

    seen = []

    def tuned(cohort, *_):
        seen.extend(feature.name for feature in cohort.features)
        return {}

    monkeypatch.setattr("ctcore.evaluation.compare.contenders.tuned_baselines", tuned)
    judged = evaluate(cohort, model=model, plan=Plan(baselines=(), markers=["tmb"], splits=5))
    assert sorted(seen) == ["age", "sex"] and judged.digest == cohort.digest


def test_impossible_settings_are_refused_before_the_queue():
    stock(simulate(50))
    app = open_page("train")
    labelled(app.number_input, "Heads").set_value(7)
    labelled(app.button, "Train").click().run()
    assert "must divide" in app.error[0].value
    assert not Workspace.default().entries("jobs")


def test_a_starting_model_tells_whom_it_saw_and_which_categories_it_lacks():
    cohort = simulate(100, genes=2, effects={"age": 1})
    first = train(cohort.take(range(60)), preset(epochs=1, n_repeats=1))
    start = add_model(Workspace.default(), first, "Start")
    sex = cohort.table["sex"].replace("Male", "Homme")
    stock(replace(cohort, table=cohort.table.assign(sex=sex)))
    app = open_page("train")
    labelled(app.selectbox, "Start from").set_value(start.id).run()
    assert "60 of these 100 patients" in app.warning[0].value
    assert f"no use of Sex for {(sex == 'Homme').sum()} patients" in " ".join(
        app.dataframe[0].value["To check"]
    )
