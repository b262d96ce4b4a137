"""Take the manual's picture of each page: make pictures. Every patient in them is simulated."""

import io
import tempfile
from dataclasses import replace
from pathlib import Path

from PIL import Image

from benchmarks.benefit import simulated_trial
from ctcore import Plan, evaluate, simulate, train
from ctcore.cohort.simulate import teaching_example
from tests.browser import driver, offline

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "pictures"
WIDTH, N_COLOURS = 1280, 256


def take(app, name, height=768):
    app.page.set_viewport_size({"width": WIDTH, "height": height})
    app.wait_for_charts()
    take_page(app.page, name, height)


def take_page(page, name, height):
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.mouse.move(0, 0)
    page.wait_for_timeout(1500)
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(N_COLOURS, dither=Image.Dither.NONE).save(
        FOLDER / f"{name}.png", optimize=True
    )


def calculator(app):
    """From the Library, of the model that was trained last."""
    app.click("Calculator")
    path = app.workspace.root / "calculator.html"
    path.write_bytes(app.download("Download the calculator"))
    with offline.opened(app.page.context.browser, path) as page:
        for gene in ("KRAS", "STK11"):
            page.locator(".chips").get_by_text(gene, exact=True).click()
        page.get_by_label("Age (years)").fill("72")
        take_page(page, "calculator", 768)


def finish(app, button, sign):
    app.click(button)
    app.see(sign, timeout=900)
    app.settle()


def tour(app):
    app.open("atlas")
    take(app, "atlas", 880)
    app.go("Cohort")
    app.click("Simulated cohort")
    take(app, "cohort", 1020)
    app.train()
    take(app, "train")
    for title, height in (("Risk groups", 900), ("Networks", 1100), ("Features", 1050)):
        app.go(title)
        take(app, title.lower().replace(" ", "_"), height)
    app.go("Patient")
    app.type("Patient", teaching_example().table.query("KRAS + STK11 + KEAP1 == 3").index[0])
    app.main.get_by_text("What makes up the risk").evaluate("heading => heading.scrollIntoView()")
    take(app, "patient", 1150)
    app.go("Groups")
    app.type("Rule", "STK11 or KEAP1")
    take(app, "groups", 1000)
    app.go("Regression")
    take(app, "regression", 1000)
    app.go("Compare")
    app.press("Validate the open model")
    finish(app, "Run the comparison", "Decision curves")
    take(app, "compare")
    for title in ("Report", "Library"):
        app.go(title)
        take(app, title.lower())
    calculator(app)
    app.add(simulated_trial("One gene", 0))
    app.open("benefit")
    app.choose("Treatment column", "arm")
    app.choose("Control arm", "control")
    app.press("The arms were randomised")
    take(app, "benefit", 1000)
    pooled(app)


def pooled(app):
    model = train(simulate(200))
    app.add(simulate(200), model)
    app.open("compare")
    app.press("Pool validations from several centres")
    files = []
    for seed, centre in enumerate(["North", "East", "West"], start=1):
        patients = replace(simulate(200, seed=seed), name=centre)
        result = evaluate(patients, model=model, plan=Plan(baselines=())).centre_result
        files.append({"name": f"{centre}.json", "mimeType": "", "buffer": result.to_bytes()})
    app.upload(files)
    app.see("At 3 centres")
    take(app, "pool", 1000)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        driver.serve(home) as url,
        driver.browse(url, home) as app,
    ):
        tour(app)
