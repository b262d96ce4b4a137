"""How long the dashboard takes to answer a click, beside an empty Streamlit page.

    python -m benchmarks.latency [--only clicks training starting]

It uses all the patients of the paper's cohort, with the default model given a second layer to
change to. A time runs, in Chromium, from the browser's request (or from the click, where it makes
none) to the frame after the last change to the page. A plotly chart that is out of view is drawn
later, and does not count.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from benchmarks.studies import PAPER_STUDY
from benchmarks.tables import Row, print_tables
from ctcore.cohort.cohort import Cohort
from ctcore.intake.read import read_cohort
from ctcore.training.settings import preset
from ctcore.training.train import train
from ctcore.training.trained import Model
from ctcore.workspace.launcher import WARM
from dashboard.server import CONFIG
from tests.browser import driver

MOST_TIMES_EMPTY = 9
REPEATS, QUIET_MS, FIRST_AGE = 9, 2000, 30
N_TRAININGS, LUNG = 3, "CANCER_TYPE=Non-Small Cell Lung Cancer"

EMPTY_PAGE = 'import streamlit as st; st.write(st.selectbox("Choice", ["first", "second"]))'
# It also runs in the networks' frame, which draws on canvases.
STOPWATCH = """
const watch = (top.watch ??= {});
const now = () => top.performance.now();
const before = (kind, name, act) => {
  const original = kind.prototype[name];
  kind.prototype[name] = function (...given) { return act(), original.apply(this, given); };
};
before(WebSocket, "send", () => (watch.asked ??= now()));
addEventListener("input", () => (watch.touched = now()), true);
const changed = () => requestAnimationFrame(() => setTimeout(() => (watch.end = now())));
const counts = ({ target, attributeName }) => {
  const element = target.closest ? target : target.parentElement;
  const chart = element?.closest(".stPlotlyChart");
  if (chart) return (chart.from ??= chart.getBoundingClientRect().top) <= innerHeight;
  const counted = attributeName === "data-test-script-state" || target.getRootNode().host;
  return counted || element?.closest("[data-testid=stMain]");
};
const observe = (root) => {
  new MutationObserver((changes) => changes.some(counts) && changed()).observe(root, {
    subtree: true, childList: true, attributes: true, characterData: true,
  });
  return root;
};
const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (how) { return observe(attachShadow.call(this, how)); };
observe(document).addEventListener("load", changed, true);
before(CanvasRenderingContext2D, "clearRect", changed);
"""
ELAPSED = "watch.end - (watch.asked ?? watch.touched)"

Change = Callable[[int], object]


def answer_ms(app: Any, change: Change) -> tuple[float, bool]:
    """The median over `change(turn)`, and whether it asks the server. Two turns load the code."""
    times, asked = [], False
    for turn in range(REPEATS + 2):
        app.page.evaluate("watch.asked = watch.touched = watch.end = undefined")
        change(turn)
        done = f"{ELAPSED} > 0 && performance.now() - watch.end > {QUIET_MS}"
        app.page.wait_for_function(done, polling=100)
        times.append(app.page.evaluate(ELAPSED))
        asked |= app.page.evaluate("watch.asked !== undefined")
    return float(statistics.median(times[2:])), asked


def empty_page_ms(browser: Any, folder: Path) -> float:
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
        return answer_ms(app, lambda turn: app.choose("Choice", ("second", "first")[turn % 2]))[0]


def dashboard_ms(
    browser: Any, folder: Path, cohort: Cohort, model: Model
) -> Iterator[tuple[str, float, bool]]:
    home = folder / "workspace"
    with driver.serve(home) as url, driver.visit(browser, url, home) as app:

        def select(label: str, place: int) -> None:
            app.main.get_by_label(label, exact=True).select_option(index=place)

        def choose_head(turn: int) -> None:
            if not turn:
                select("Attention", 1)
            select("Head", (turn + 1) % 2)

        def edit_age(turn: int) -> None:
            if not turn:
                app.press("What if")
            app.fill("Age", str(FIRST_AGE + turn))

        def move_cutoff(turn: int) -> None:
            if not turn:
                app.click("Custom")
            app.main.get_by_role("slider").press("ArrowRight")

        def move_threshold(turn: int) -> None:
            slider = app.main.locator("iframe").content_frame.get_by_label("Edge threshold")
            slider.press("ArrowLeft" if turn % 2 else "ArrowRight")

        changes: dict[tuple[str, str], Change] = {
            ("Patient", "Patient"): lambda turn: app.type("Patient", cohort.ids[turn + 1]),
            ("Patient", "Layer"): lambda turn: select("Layer", turn % 2),
            ("Patient", "Head"): choose_head,
            ("Patient", "What if"): edit_age,
            ("Risk groups", "Cut-off"): lambda turn: app.click(("Tertiles", "Median")[turn % 2]),
            ("Risk groups", "A cut-off not seen before"): move_cutoff,
            ("Networks", "Edge threshold"): move_threshold,
            ("Networks", "Kind of edge"): lambda turn: app.click(
                ("Attention", "Risk map")[turn % 2]
            ),
        }
        app.add(cohort, model)
        app.page.add_init_script(STOPWATCH)
        app.open()
        for (page, what), change in changes.items():
            app.go(page)
            yield what, *answer_ms(app, change)


@cache
def click_times() -> tuple[float, list[tuple[str, float, bool]]]:
    """The empty page's milliseconds, and each change's."""
    cohort = read_cohort(PAPER_STUDY)
    model = train(cohort, preset(n_layers=2))
    with (
        tempfile.TemporaryDirectory() as scratch,
        driver.chromium(as_users_have_it=True) as browser,
    ):
        empty = empty_page_ms(browser, Path(scratch))
        return empty, list(dashboard_ms(browser, Path(scratch), cohort, model))


def clicks() -> Iterator[Row]:
    empty, each = click_times()
    yield "Change", f"Milliseconds, median of {REPEATS}", "Times the empty page", "Server", "Met"
    yield "An empty page", f"{empty:,.0f}", "1.0", "asked", ""
    for what, ms, asked in each:
        met = ms <= MOST_TIMES_EMPTY * empty
        trip = "asked" if asked else "not asked"
        yield what, f"{ms:,.0f}", f"{ms / empty:.1f}", trip, "yes" if met else "no"


def train_seconds(app: Any, cohort: Cohort, *, warm: bool) -> float:
    """From the click to the result on the page. Without the spare, a job starts a new worker."""
    app.add(cohort, where=[LUNG])
    app.open("train")
    family = psutil.Process().children(recursive=True)
    (spare,) = (process for process in family if WARM in process.cmdline())
    app.wait_until(lambda: not spare.cpu_percent(interval=1))
    if not warm:
        spare.kill()
    began = time.perf_counter()
    app.button("Train").click()
    app.button("See the risk groups").wait_for()
    return time.perf_counter() - began


def training() -> Iterator[Row]:
    """The paper's 350 lung patients, with the Train page's defaults."""
    cohort = read_cohort(PAPER_STUDY)
    with (
        tempfile.TemporaryDirectory() as home,
        driver.serve(home) as url,
        driver.chromium(as_users_have_it=True) as browser,
        driver.visit(browser, url, home) as app,
    ):
        turns = [
            [train_seconds(app, cohort, warm=warm) for warm in (False, True)]
            for _ in range(N_TRAININGS)
        ]
    cold, warm = map(statistics.median, zip(*turns, strict=True))
    yield "From pressing Train to the result", f"Seconds, median of {N_TRAININGS}", "Share"
    yield "A worker that starts at the click", f"{cold:.1f}", "1.00"
    yield "A worker that has imported torch", f"{warm:.1f}", f"{warm / cold:.2f}"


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


def starting() -> Iterator[Row]:
    yield "Start", "Seconds"
    with (
        tempfile.TemporaryDirectory() as scratch,
        driver.chromium(as_users_have_it=True) as browser,
    ):
        for name, seconds in start_seconds(browser, Path(scratch)).items():
            yield name, f"{seconds:.2f}"


if __name__ == "__main__":
    print_tables(__doc__, clicks, training, starting)
