"""Speed on a CPU, as ratios within one run: python -m benchmarks.speed [--only PART ...]"""

import multiprocessing
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cohorts import PAPER_STUDY
from benchmarks.tables import Row, print_tables
from ctcore import preset, simulate, train
from ctcore.intake.paper import paper_cohort
from ctcore.training.train import pool

CTCORE = str(Path(sys.executable).with_name("ctcore"))
BYTES_PER_MAXRSS = 1 if sys.platform == "darwin" else 1024


def training() -> Iterator[Row]:
    """Whole commands, from the start of the process, on the paper's 1,610 patients."""
    yield "Command", "Seconds", "Times the default's", "Held-out C"
    cohort = pool(*paper_cohort(PAPER_STUDY))
    follow_up, event = cohort.survival.time, cohort.survival.event
    table = cohort.table[[feature.name for feature in cohort.features]].rename_axis("patient_id")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/cohort.csv"
        table.assign(os_months=follow_up, os_event=event.astype(int)).to_csv(path)
        ours = [CTCORE, "train", path, "--out", f"{folder}/model", "--device", "cpu"]
        forest = [sys.executable, "-m", "benchmarks.forest", path]
        default = None
        for name, command in {
            "`ctcore train`": ours,
            "500-tree forest, the same 10 folds": [*forest, "2"],
            "500-tree forest, the first 5 folds": [*forest, "1"],
            "`ctcore train --preset paper`": [*ours, "--preset", "paper"],
        }.items():
            seconds, printed = _timed(command)
            default = default or seconds
            c_index = re.findall(r"C-index (\S+)", printed)[0]
            yield name, f"{seconds:.1f}", f"{seconds / default:.1f}", c_index


def scaling() -> Iterator[Row]:
    yield "Growth", "Timed", "Seconds before", "Seconds after", "Ratio", "Peak memory after (GB)"
    numbers = {"n_patients": 500, "genes": 0, "clinical": False, "effects": {"x1": 1.0}}
    patients: list[dict[str, Any]] = [{"n_patients": n} for n in (10_000, 100_000)]
    features: list[dict[str, Any]] = [{**numbers, "n_numbers": n} for n in (500, 5000)]
    every_feature = {"max_features": 5000, "linear_term": False, "epochs": 4}
    for growth, timed, sizes, settings in (
        ("10,000 to 100,000 patients", "epoch", patients, {"epochs": 4}),
        ("500 to 5,000 numbers", "training", features, {}),
        ("The same, with attention over every number", "epoch", features, every_feature),
    ):
        # A process for each, since the peak memory of a process never falls.
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
            before, after = (fresh.apply(_measure, (size, settings)) for size in sizes)
        figures = before[timed], after[timed], after[timed] / before[timed], after["memory"]
        yield growth, timed.capitalize(), *(f"{figure:.1f}" for figure in figures)


def starting() -> Iterator[Row]:
    yield "Command", "Seconds, median of 5", "Share of importing torch"
    torch, ours = (
        np.median([_timed(command)[0] for _ in range(5)])
        for command in ([sys.executable, "-c", "import torch"], [CTCORE, "--help"])
    )
    yield "`ctcore --help`", f"{ours:.2f}", f"{ours / torch:.2f}"


def _timed(command: list[str]) -> tuple[float, str]:
    start = time.perf_counter()
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, printed


def _measure(size: dict[str, Any], settings: dict[str, Any]) -> dict[str, float]:
    cohort, epoch_ends, start = simulate(**size), [], time.perf_counter()
    train(
        cohort, preset(**settings), device="cpu",
        on_progress=lambda _: epoch_ends.append(time.perf_counter()),
    )  # fmt: skip
    return {
        "training": time.perf_counter() - start,
        "epoch": float(np.median(np.diff(epoch_ends))),
        "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * BYTES_PER_MAXRSS / 1e9,
    }


if __name__ == "__main__":
    print_tables(__doc__, starting, training, scaling)
