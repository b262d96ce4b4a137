"""The size of an exported page, how fast it scores, and how far its risks are from the engine's.

    python -m benchmarks.calculator

Each model scores 1,000 of the paper's patients under new ids, with every gene as a column, in
Chromium with the network off. Under those ids, every member scores every patient. The engine's time
is that of reading the same table and scoring it, with torch already loaded.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.studies import PAPER_STUDY
from benchmarks.tables import Row, print_tables
from ctcore import load_model, read_cohort, train
from tests.browser import driver, offline

N_PATIENTS = 1000
SCORE = "() => ctcore.predict(rows, {asIs: true}).map((score) => score.risk)"


def pages() -> Iterator[Row]:
    yield (
        "Model", "Features", "Size (MB)", "Processor seconds", "Times the engine's",
        "Largest difference in risk",
    )  # fmt: skip
    cohort = read_cohort(PAPER_STUDY)
    lung = read_cohort(PAPER_STUDY, where=["CANCER_TYPE=Non-Small Cell Lung Cancer"])
    models = {
        "The shipped `pan-cancer`": load_model("pan-cancer"),
        "The paper's lung patients, with the atlas": train(lung),
    }
    table = cohort.table[[feature.name for feature in cohort.features]].sample(
        N_PATIENTS, random_state=0
    )
    table.insert(0, "patient_id", [f"new-{row}" for row in range(N_PATIENTS)])
    with driver.chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        table.to_csv(path := Path(scratch) / "patients.csv", index=False)
        for name, model in models.items():
            made = offline.Exported.of(model, Path(scratch))
            start = time.process_time()
            wanted = made.model.using(as_is=True).predict(made.read(path))["risk"]
            engine = time.process_time() - start
            with offline.opened(browser, made.page) as page:
                risks, seconds = _timed(page, table.to_json(orient="records"))
            yield (
                name, str(len(model.features)), f"{made.page.stat().st_size / 1e6:.1f}",
                f"{seconds:.1f}", f"{seconds / engine:.1f}", f"{np.abs(risks - wanted).max():.6f}",
            )  # fmt: skip


def _timed(page: Page, rows: str) -> tuple[np.ndarray, float]:
    """The risks, and the processor time of the page's one thread."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def spent() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    page.evaluate("(text) => { window.rows = JSON.parse(text); }", rows)
    page.wait_for_function("() => !document.querySelector('.stale')")
    start = spent()
    return np.array(page.evaluate(SCORE)), spent() - start


if __name__ == "__main__":
    print_tables(__doc__, pages)
