"""No order of clicks shows a traceback, or the results of another cohort."""

import subprocess
import sys
from dataclasses import replace

import pytest

from ctcore.bundle import bundled
from ctcore.cohort.simulate import simulate
from ctcore.training.saved.storage import load_model
from ctcore.training.settings import preset
from ctcore.training.train import train
from ctcore.workspace import jobs
from ctcore.workspace.store import COHORT_FILE, Workspace
from dashboard.pages import PAGES
from tests.dashboard.pages import labelled, open_page, stock

FIRST_PAGE = """
import sys
from streamlit.testing.v1 import AppTest
app = AppTest.from_file(sys.argv[1], default_timeout=120).run()
assert app.title[0].value == "Cohort" and not app.exception
assert "torch" not in sys.modules
"""


@pytest.fixture(scope="module")
def cohort():
    return simulate(80, genes=4, effects={"age": 1})


@pytest.fixture(scope="module")
def model(cohort):
    return train(cohort, preset(epochs=1, n_repeats=1))


def visit_every_page(app=None):
    """Returns each page's messages."""
    messages = {}
    for page in PAGES:
        app = app.switch_page(f"views/{page}/{page}.py").run() if app else open_page(page)
        assert not app.exception, page
        assert any("Not a medical device" in caption.value for caption in app.caption), page
        messages[page] = " ".join(box.value for box in [*app.info, *app.error]).replace("\\", "")
    return messages


def test_the_first_page_loads_no_torch(cohort, model):
    stock(cohort, model)
    subprocess.run([sys.executable, "-c", FIRST_PAGE, bundled("dashboard") / "app.py"], check=True)


@pytest.mark.parametrize("page", PAGES)
def test_any_page_can_be_the_first(page):
    app = open_page(page)
    assert not app.exception
    assert not app.error
    assert app.title[0].value == PAGES[page][0]


def test_an_empty_page_leads_to_the_next_step(cohort):
    assert open_page("train").button[0].click().run().title[0].value == "Cohort"
    stock(cohort)
    assert open_page("risk_groups").button[0].click().run().title[0].value == "Train"


def test_every_page_copes_with_a_cohort_without_outcomes_or_unit(cohort, model):
    stock(replace(cohort, known_outcome=None, time_unit=None), model)
    assert "needs outcomes" in visit_every_page()["train"]


def test_every_page_copes_with_outcomes_in_no_stated_unit(cohort, model):
    stock(replace(cohort, time_unit=None), model)
    assert "what unit its times are in" in visit_every_page()["report"]


def test_a_unit_given_after_training_is_saved_with_the_model(cohort):
    cohort, workspace = replace(cohort, time_unit=None), Workspace.default()
    stock(cohort, train(cohort, preset(epochs=1, n_repeats=1)))
    labelled(open_page("train").selectbox, "The file does not say").set_value("days").run()
    saved = load_model(workspace.model_folder(workspace.entries("models")[0].id))
    assert saved.summary.time_unit == "days" and saved.predict(cohort)["held_out"].all()


def test_every_page_copes_with_a_model_that_fits_nothing(cohort, model):
    stock(simulate(40, genes=0, n_numbers=2, clinical=False, effects={}), model)
    assert "none of the model's features" in visit_every_page()["risk_groups"]


def test_every_page_copes_with_damaged_files(cohort, model):
    workspace = Workspace.default()
    entry = stock(cohort, model)
    (workspace.model_folder(workspace.entries("models")[0].id) / "model.json").write_text("{")
    assert "damaged" in visit_every_page()["risk_groups"]
    entry = stock(cohort)
    (workspace.folder(entry) / COHORT_FILE).write_text("")
    assert "damaged" in visit_every_page()["train"]


@pytest.mark.parametrize(("shelf", "message"), [("models", "no model"), ("cohorts", "a cohort")])
def test_another_tab_may_delete_what_is_open(cohort, model, shelf, message):
    stock(cohort, model)
    app = open_page("risk_groups")
    assert app.get("bidi_component")
    workspace = Workspace.default()
    jobs.delete(workspace, workspace.entries(shelf)[0])
    assert message in visit_every_page(app)["risk_groups"]


def test_switching_cohort_takes_the_model_along(cohort, model):
    first = stock(cohort, model)
    second = stock(simulate(50, seed=1))
    app = open_page("risk_groups")
    assert not app.get("bidi_component")
    assert app.sidebar.selectbox[0].set_value(first.id).run().get("bidi_component")
    assert open_page("train").sidebar.selectbox[0].value == first.id, "a reload keeps the choice"
    assert not app.sidebar.selectbox[0].set_value(second.id).run().get("bidi_component")
