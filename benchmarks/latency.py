"""How long the dashboard takes to answer a click, beside an empty Streamlit page.

    python -m benchmarks.latency STUDY [--repeats N]

STUDY is the paper's cohort, tmb_mskcc_2018.tar.gz. All of its patients are used, with the default
model given a second layer to change to. A time runs, in Chromium, from the browser's request to the
frame after the page's last change. The exit status is 1 if a target is missed.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.intake.read import read_cohort
from ctcore.training.settings import preset
from ctcore.training.train import train
from dashboard.server import CONFIG
from tests.browser import driver

MOST_TIMES_EMPTY, ALWAYS_ENOUGH_MS = 3, 300
QUIET_MS = 800

EMPTY_PAGE = 'import streamlit as st; st.write(st.selectbox("Choice", ["first", "second"]))'
STOPWATCH = """
const watch = (window.watch = {});
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  watch.start ??= performance.now();
  return send.call(this, message);
};
const stop = () => (watch.end = performance.now());
const changed = () => requestAnimationFrame(() => setTimeout(stop));
const counts = ({ target, attributeName }) =>
  attributeName === "data-test-script-state" ||
  (target.closest ? target : target.parentElement)?.closest("[data-testid=stMain]");
new MutationObserver((changes) => changes.some(counts) && changed()).observe(document, {
  subtree: true, childList: true, attributes: true, characterData: true,
});
document.addEventListener("load", changed, true);
"""

Change = Callable[[int], object]


def rerun_ms(app: Any, change: Change, repeats: int) -> float:
    """The median over `change(turn)`, after two turns that load the page's code."""
    times = []
    for turn in range(repeats + 2):
        app.page.evaluate("watch.start = watch.end = undefined")
        change(turn)
        app.page.wait_for_function(
            f"watch.end > watch.start && performance.now() - watch.end > {QUIET_MS}", polling=100
        )
        times.append(app.page.evaluate("watch.end - watch.start"))
    return float(statistics.median(times[2:]))


def empty_page_ms(browser: Any, folder: Path, repeats: int) -> float:
    port = driver.free_port()
    (folder / "empty.py").write_text(EMPTY_PAGE)
    settings = CONFIG | {"server.port": port, "server.headless": True}
    launcher = folder / "launch.py"
    launcher.write_text(f"import streamlit; streamlit.App('empty.py').run(config={settings!r})")
    with (
        driver.running([sys.executable, launcher], port, cwd=folder) as url,
        driver.visit(browser, url, folder) as app,
    ):
        app.page.add_init_script(STOPWATCH)
        app.page.goto(url)
        app.see("first")
        return rerun_ms(
            app, lambda turn: app.choose("Choice", ("second", "first")[turn % 2]), repeats
        )


def dashboard_ms(browser: Any, folder: Path, cohort: Cohort, repeats: int) -> dict[str, float]:
    model, home = train(cohort, preset(n_layers=2)), folder / "workspace"
    with driver.serve(home) as url, driver.visit(browser, url, home) as app:

        def move_threshold(turn: int) -> None:
            slider = app.main.get_by_role("slider", name="Edge threshold")
            slider.press("ArrowLeft" if turn % 2 else "ArrowRight")
            app.settle()

        changes: dict[tuple[str, str], Change] = {
            ("Patient", "patient"): lambda turn: app.choose("Patient", cohort.ids[turn + 1]),
            ("Patient", "layer"): lambda turn: app.choose("Layer", "12"[turn % 2]),
            ("Risk groups", "cut-off"): lambda turn: app.click(("Tertiles", "Median")[turn % 2]),
            ("Networks", "threshold"): move_threshold,
        }
        app.add(cohort, model)
        app.page.add_init_script(STOPWATCH)
        app.open()
        times = {}
        for (page, what), change in changes.items():
            app.go(page)
            times[f"Changing the {what}"] = rerun_ms(app, change, repeats)
        return times


def start_seconds(browser: Any, folder: Path) -> dict[str, float]:
    """Loading torch is the wait that the other two must not have."""

    def first_page() -> None:
        with driver.serve(folder / "new") as url, driver.visit(browser, url, folder) as app:
            app.page.goto(url)
            app.see("Simulated cohort")

    def command(*words: str) -> Callable[[], object]:
        return lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL)

    starts = {
        "Importing torch, alone": command(sys.executable, "-c", "import torch"),
        "ctcore --help": command(*driver.CTCORE, "--help"),
        "ctcore dashboard, to the first page": first_page,
    }
    seconds = {}
    for name, start in starts.items():
        began = time.perf_counter()
        start()
        seconds[name] = time.perf_counter() - began
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, metavar="STUDY")
    parser.add_argument("--repeats", type=int, default=9, metavar="N")
    args = parser.parse_args()
    cohort = read_cohort(args.study)
    with tempfile.TemporaryDirectory() as scratch, driver.chromium() as browser:
        seconds = start_seconds(browser, Path(scratch))
        empty = empty_page_ms(browser, Path(scratch), args.repeats)
        times = dashboard_ms(browser, Path(scratch), cohort, args.repeats)
    table = pd.DataFrame({"ms": {"An empty page": empty, **times}})
    table["times the empty page"] = table["ms"] / empty
    table["met"] = table["ms"] <= max(MOST_TIMES_EMPTY * empty, ALWAYS_ENOUGH_MS)
    print(table.round({"ms": 0, "times the empty page": 1}).to_string(), end="\n\n")
    print(pd.DataFrame({"seconds": seconds}).round(2).to_string())
    return 0 if table["met"].all() else 1


if __name__ == "__main__":
    sys.exit(main())
