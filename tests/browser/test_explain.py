import io

import networkx as nx
import pandas as pd
from playwright.sync_api import expect

from ctcore.intake.read import read_cohort
from ctcore.training.train import train
from tests.explain.examples import QUICK, example

MARKUP = "<b>age</b> *[y]*"
HOSTILE = "</script><img src=//example.invalid/x onerror=alert(1)>"
MIDDLE_OF_WIDEST_EDGE = """() => {
    const { network, edges, nodes } = panels[0];
    const { from, to } = edges.at(-1);
    const places = [network.getPosition(from), curvesOf(panels[0]).at(-1).middle];
    const [end, middle] = places.map((place) => network.canvasToDOM(place));
    const names = [from, to].map((id) => nodes[id].caption);
    return { names, end, middle };
}"""


def network_frame(app):
    frame = app.main.locator("iframe").element_handle().content_frame()
    frame.wait_for_selector("section canvas")
    return frame


def test_a_patient_is_explained_edited_and_uploaded(app, tmp_path):
    model, cohort = example()
    app.add(cohort, model)
    app.open("patient")
    app.main.get_by_label("Search by id").fill(cohort.ids[205])
    app.page.keyboard.press("Enter")
    expect(app.main.get_by_role("combobox", name="Patient")).to_have_value(cohort.ids[205])
    app.see(f"higher than that of {model.predict(cohort)['percentile'][205]:.0f}%")
    expect(app.main.locator(".heatmaplayer image")).to_be_visible()
    app.press("What if…")
    app.see("not treatment effects")
    app.main.get_by_role("spinbutton", name="Age").fill("90")
    app.page.keyboard.press("Enter")
    app.see("With your edits the hazard is")

    new = cohort.table.iloc[:2, :-1].set_axis(["new-1", "new-2"]).rename_axis("patient_id")
    with pd.ExcelWriter(tmp_path / "new.xlsx") as book:
        cohort.table.iloc[:3, :-1].to_excel(book, sheet_name="May", index_label="patient_id")
        new.to_excel(book, sheet_name="June")
    app.press("Upload new patients")
    (tmp_path / "example.csv").write_bytes(app.download("An example with the model's columns"))
    app.upload(tmp_path / "example.csv")
    app.see("This patient is the typical one")
    app.upload(tmp_path / "new.xlsx")
    app.see("Which sheet")
    app.choose("Your answer", "June")
    app.see("Sort and pick from all 2 patients")
    expect(app.main.locator(".waterfalllayer")).to_be_visible()


def test_an_edge_can_be_chosen_and_the_networks_exported(app, tmp_path):
    model, cohort = example()
    app.add(cohort, model)
    app.open("networks")
    frame = network_frame(app)
    expect(frame.locator("h2 span")).to_have_text(
        ["Under 6 months", "6 to 12 months", "12 to 18 months", "Over 18 months"]
    )
    app.press("VIS ranking")
    edge, canvas = frame.evaluate(MIDDLE_OF_WIDEST_EDGE), frame.locator("section canvas").first
    canvas.hover(position=edge["middle"])
    expect(frame.locator(".vis-tooltip").first).to_contain_text("of members")
    canvas.click(position=edge["middle"])
    for name in edge["names"]:
        app.see(f"Only {name} mutated")

    before = frame.evaluate("panels[3].network.getPositions()")
    canvas.drag_to(canvas, source_position=edge["end"], target_position=edge["middle"], steps=5)
    assert frame.evaluate("panels[3].network.getPositions()") != before
    frame.get_by_label("Zoom in").click()
    assert frame.evaluate("panels[3].network.getScale()") > 1
    assert app.download(frame.locator("#png")).startswith(b"\x89PNG")

    n_edges = frame.evaluate("panels.flatMap((panel) => panel.edges).length")
    assert nx.read_graphml(io.BytesIO(app.download("GraphML"))).size() == n_edges
    assert len(app.download("CSV").splitlines()) == n_edges + 1
    (tmp_path / "networks.html").write_bytes(app.download("HTML"))
    app.page.goto((tmp_path / "networks.html").as_uri())
    expect(app.page.locator("section canvas")).to_have_count(4)


def test_markup_in_names_stays_text(app, shared, tmp_path):
    cohort = read_cohort(shared / "inputs" / "cases" / "markup_in_names.csv")
    app.add(cohort, train(cohort, QUICK))
    app.open("patient")
    expect(app.main.locator(".ytick").filter(has_text=MARKUP).first).to_be_visible()
    app.press("Fill in a form")
    expect(app.main.get_by_test_id("stWidgetLabel").filter(has_text=MARKUP)).to_be_visible()

    app.go("Networks")
    assert {MARKUP, "=tmb+1"} <= set(
        network_frame(app).evaluate("panels[0].nodes.map((n) => n.caption)")
    )
    table = app.download("CSV").decode()
    assert ",'=tmb+1" in table and ",=tmb" not in table
    (tmp_path / "sets.gmt").write_text(f"{HOSTILE}\tna\tTP53\n")
    app.click("More")
    app.page.locator("input[type=file]").set_input_files(tmp_path / "sets.gmt")
    app.see("sets.gmt")
    app.page.get_by_text("Collapse each feature set").click()
    app.settle()
    expect(app.main.locator("iframe").content_frame.locator("section canvas").first).to_be_visible()
    frame = network_frame(app)
    assert HOSTILE in frame.evaluate("panels[0].nodes.map((node) => node.feature)")
    assert frame.locator("img, b").count() == 0
    app.page.keyboard.press("Escape")

    app.go("Features")
    expect(app.main.locator(".ytick").filter(has_text=MARKUP)).to_be_visible()
