"""Each analysis gives the same numbers by its command, on its page and in the report.

`pool` reads no cohort, and is held to the same in its own tests.
"""

import json

import pytest

from ctcore import load_model, preset, simulate, train
from ctcore.analyses import ANALYSES
from ctcore.cli import main
from ctcore.cohort.storage import save_cohort
from ctcore.training.saved.storage import save_model
from ctcore.workspace import jobs
from tests.dashboard.pages import (
    finish_job,
    labelled,
    open_page,
    queue_only,
    short_tables,
    stock,
    words_on,
)
from tests.report.test_report import words

COHORT = simulate(150, genes=3, effects={"age": 1.0, "G1": 0.7})
QUICK = "--epochs=1 --folds=2 --repeats=1"


def ratio(found):
    return [f"{found['hazard_ratio']:.2f}", f"{found['low']:.2f} to {found['high']:.2f}"]


def c_index(found):
    return [f"{found['c_index']:.3f}", f"{found['low']:.3f} to {found['high']:.3f}"]


def validate(app):
    choice = labelled(app.radio, "The transformer")
    choice.set_value(next(option for option in choice.options if "as it is" in option)).run()
    labelled(app.button, "Run the comparison").click().run()
    finish_job()
    app.run()


def choose_rule(app):
    labelled(app.text_input, "Rule").set_value("G1").run()


def choose_factors(app):
    labelled(app.multiselect, "Factors").set_value(["age", "G1"]).run()


def choose_arms(app):
    labelled(app.selectbox, "Treatment").set_value("sex").run()
    labelled(app.selectbox, "Control").set_value("Male").run()


# The command's arguments, its page, what to do there, and the numbers that its JSON must lead to.
CASES = {
    "train": (
        f"COHORT --out=again {QUICK}", "train", None,
        lambda found: [c_index(found["held_out"])[0], f"{found['features']} features"],
    ),
    "predict": (
        "MODEL COHORT --out=risks.csv", "patient", None,
        lambda found: [f"that of {found['patients'][0]['percentile']:.0f}%"],
    ),
    "evaluate": (
        "COHORT --model MODEL", "compare", validate,
        lambda found: [*c_index(found["models"]["transformer"]), *c_index(found["models"]["cox"])],
    ),
    "risk-groups": (
        "COHORT --model MODEL", "risk_groups", None, lambda found: ratio(found["groups"][1])
    ),
    "explain": (
        "MODEL COHORT", "features", None,
        lambda found: [f"{impact:.3f}" for impact in list(found["impact"].values())[:3]],
    ),
    "groups": ("COHORT --by=G1", "groups", choose_rule, lambda found: ratio(found["groups"][1])),
    "regress": (
        "COHORT --with age G1", "regression", choose_factors,
        lambda found: ratio(found["terms"][1] | {"hazard_ratio": found["terms"][1]["ratio"]}),
    ),
    "benefit": (
        f"COHORT --arm=sex --control=Male {QUICK}", "benefit", choose_arms,
        lambda found: ratio(found["overall"]),
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("same")
    save_cohort(COHORT, folder / "cohort.ctcohort")
    save_model(train(COHORT, preset(epochs=1, n_folds=2, n_repeats=1)), folder / "model")
    return {"MODEL": str(folder / "model"), "COHORT": str(folder / "cohort.ctcohort")}


@pytest.fixture(scope="module")
def reports(files, tmp_path_factory):
    path, texts = tmp_path_factory.mktemp("reports") / "report.html", []
    analyses = "--by=G1 --with age G1 --arm=sex --control=Male --no-signature"
    for asked in (analyses, f"--patient={COHORT.ids[0]}"):
        assert main(["report", *files.values(), f"--out={path}", *asked.split()]) == 0
        texts.append(words(path.read_text("utf-8")))
    return " ".join(texts)


@pytest.mark.parametrize("name", [name for name in ANALYSES if name not in ("report", "pool")])
def test_the_command_the_page_and_the_report_agree(
    name, files, reports, capsys, monkeypatch, tmp_path
):
    arguments, page, ask, numbers_in = CASES[name]
    monkeypatch.setattr(jobs, "submit", queue_only)
    monkeypatch.chdir(tmp_path)
    capsys.readouterr()
    assert main([name, *(files.get(word, word) for word in arguments.split()), "--json"]) == 0
    numbers = numbers_in(json.loads(capsys.readouterr().out))

    stock(COHORT, load_model(files["MODEL"]))
    app = open_page(page)
    if ask:
        ask(app)
    tables = [*short_tables(app), *(table.value for table in app.dataframe)]
    shown = " ".join([words_on(app), *(table.to_csv() for table in tables)])
    for text in (shown, reports):
        assert [number for number in numbers if number not in text] == []
