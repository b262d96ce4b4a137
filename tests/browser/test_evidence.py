import io
import re

import pandas as pd
from playwright.sync_api import expect

from ctcore.intake.read import read_cohort
from ctcore.report.reproduction import write_reproduction
from ctcore.reproduce.results import Results
from ctcore.reproduce.run import run_splits
from ctcore.training.train import train
from tests.browser.test_explain import MARKUP
from tests.evaluation.examples import QUICK, model, patients
from tests.reproduce.examples import study


def test_risk_groups_and_a_validation(app):
    app.add(patients(), model())
    app.open("risk_groups")
    app.see("Number at risk")
    for cutoff in ("Tertiles", "Quartiles", "Median"):  # without waiting for an answer
        app.button(cutoff).click()
    app.click("Tertiles")
    expect(app.main.locator(".figure .key")).to_have_text(
        ["Low risk", "Intermediate risk", "High risk"]
    )
    app.see("for High risk against Low risk")
    curves = app.main.get_by_role("img", name="risk groups")
    curves.hover(position={"x": 300, "y": 200})
    expect(curves).to_contain_text(re.compile(r"High risk: \d+% \(\d+% to \d+%\)"))
    figure = app.download("SVG").decode()
    assert "Number at risk" in figure and "matplotlib" in figure.lower()
    groups = pd.read_csv(io.BytesIO(app.download("Each patient's group")))
    assert groups.groupby("group")["risk"].max().idxmax() == "High risk" and len(groups) == 200
    for tab, words in (
        ("Restricted mean", "The area under each curve"),
        ("Crude and adjusted ratios", "After adjustment"),
        ("Ratio by subgroup", "interaction p"),
    ):
        app.press(tab)
        app.see(words)

    app.go("Compare")
    app.go("Risk groups")
    app.page.reload()
    app.see("interaction p")
    app.see("Intermediate risk")

    app.go("Compare")
    app.press("Validate the open model")
    app.click("Run the comparison")
    app.see("on these 200 simulated patients")
    app.press("Calibration")
    app.see("Predicted chance of the event by")
    app.press("Decision curves")
    app.see("Treat none")


def test_markup_in_a_features_name_stays_text(app, shared):
    cohort = read_cohort(shared / "inputs" / "cases" / "markup_in_names.csv")
    app.add(cohort, train(cohort, QUICK))
    app.open("risk_groups")
    app.press("Ratio by subgroup")
    app.choose("Subgroups by", "<b>age")
    expect(app.main.locator(".ytick").filter(has_text=MARKUP).first).to_be_visible()


def test_the_reproduction_draws_every_figure_offline(app, tmp_path):
    results = Results(tmp_path)
    run_splits(study(), results, {"paper-tls": 2, "cox": 2})
    write_reproduction(study(), results.finished(), tmp_path)
    app.page.goto((tmp_path / "report.html").as_uri())
    expect(app.page.locator("figure .js-plotly-plot")).to_have_count(9)
