"""A response is put as responding, in every analysis."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.kinds import KINDS
from ctcore.analyses.benefit import present as present_benefit
from ctcore.analyses.benefit.run import find_benefit
from ctcore.analyses.blocks import Chart, Table, flattened
from ctcore.analyses.compare import sentences, tables
from ctcore.analyses.explain import features
from ctcore.analyses.groups import present as present_groups
from ctcore.analyses.groups.run import compare_groups
from ctcore.cohort.simulate import simulate
from ctcore.evaluation.compare.evaluate import evaluate
from ctcore.evaluation.plan import Plan
from ctcore.explain.explainer import explain_cohort
from ctcore.figures.style import HIGH, LOW
from ctcore.intake.suggest.checks import leak_warnings
from ctcore.render.text import as_text
from tests.explain.examples import of_kind


def named(blocks, kind, name):
    return next(b for b in flattened(blocks) if isinstance(b, kind) and b.name == name)


def test_groups_and_arms_have_the_odds_ratio_of_their_table_of_responders():
    cohort = of_kind("response")[1]
    responded, carrier = ~cohort.event, cohort.table["STK11"].to_numpy() == 1
    cells = [(responded == r)[carrier == c].sum() for c in (1, 0) for r in (1, 0)]
    odds = cells[0] / cells[1] / (cells[2] / cells[3])
    low, high = odds * np.exp(np.array([-1.96, 1.96]) * np.sqrt(sum(1 / n for n in cells)))
    expected = f"{odds:.2f} ({low:.2f} to {high:.2f})"

    crude = present_groups.blocks(compare_groups(cohort, "STK11", subgroups=["sex"]))
    adjusted = present_groups.blocks(compare_groups(cohort, "STK11", adjust=["age"]))
    arms = present_benefit.blocks(
        find_benefit(cohort, "STK11", 0, randomised=True, signature=False)
    )
    for blocks in (crude, adjusted, arms):
        text = as_text(blocks)
        assert expected in text and "dds ratio of response" in text and "not responding" not in text
    assert expected in named(adjusted, Table, "crude and adjusted marker ratios").frame.to_csv()
    for blocks, name in ((crude, "marker by subgroup"), (arms, "markers")):
        assert named(blocks, Chart, name).figure.data[0].x[0] == pytest.approx(odds, rel=1e-3)
    assert "above 1 favours" in named(arms, Chart, "markers").figure.layout.xaxis.title.text


def test_what_raises_the_risk_lowers_the_chance_of_response_and_keeps_its_colour():
    explanation = explain_cohort(*of_kind("response"))
    blocks, top = features.blocks(explanation), explanation.top("effect").iloc[0]
    figure = named(blocks, Chart, "effects").figure
    trace = next(trace for trace in figure.data if 0 in trace.y)
    assert trace.x[0] == -top["effect"] and trace.error_x.array[0] > 0
    assert trace.marker.color == (HIGH if top["effect"] > 0 else LOW)
    assert {trace.name: trace.marker.color for trace in figure.data[-2:]} == {
        "Raises the chance of response": LOW,
        "Lowers the chance of response": HIGH,
    }
    table = named(blocks, Table, "features").frame.set_index("Feature")
    cell = table.loc[explanation.labels[top["feature"]], "Model: odds ratio of response"]
    assert cell == f"{np.exp(-top['effect']):.2f}"


def test_observed_over_expected_and_net_benefit_count_the_responders():
    model = of_kind("response")[0]
    cohort = KINDS["response"](simulate(200, seed=5, genes={"KRAS": 0.4, "STK11": 0.4}))
    plan = Plan(baselines=["cox"], splits=2)
    found = evaluate(cohort, model=model.using(new_patients=True), plan=plan)
    chance, responded = model.predict(cohort)["response_probability"].to_numpy(), ~cohort.event
    ratio = f"{responded.mean() / chance.mean():.2f} ("
    assert f"observed over expected is {ratio}" in sentences.calibration(found)
    assert tables.calibration_table(found)["Observed over expected"][0].startswith(ratio)
    table = tables.net_benefit_table(found)
    for row, treated in ((0, chance >= 0.3), (-1, chance >= 0)):
        benefit = (treated & responded).mean() - (treated & ~responded).mean() * 0.3 / 0.7
        assert float(table["30%"].iloc[row]) == pytest.approx(benefit, abs=6e-4)


def test_missing_values_are_said_to_go_with_responding():
    cohort = of_kind("response")[1]
    gaps = ~cohort.event & (np.arange(len(cohort)) % 2 == 0)
    cohort = replace(cohort, table=cohort.table.assign(age=cohort.table["age"].mask(gaps)))
    assert "100% of patients with no value for Age (years) responded" in leak_warnings(cohort)[0]
