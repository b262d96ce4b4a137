"""Time and memory on a CPU, as ratios within one run: python -m benchmarks.speed [--only PART ...]

A command is timed from the start of its process. It needs Linux, a quiet machine
and, for the clicks, Chromium.
"""

import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks import latency, reading
from benchmarks.costs import Cost, cost_of, cost_of_module, median_costs
from benchmarks.kinds import KINDS
from benchmarks.studies import PAPER_STUDY
from benchmarks.tables import Row, print_tables
from ctcore import Cohort, simulate
from ctcore.cohort.select import pool
from ctcore.intake.paper import paper_cohort
from ctcore.model.attention import attend
from ctcore.model.dropout import Dropout
from ctcore.model.network import Layer
from ctcore.reproduce.fits import Study, fit_model
from ctcore.reproduce.models import MAIN, MODELS

N_PATIENTS, N_GENES = 1600, 53
FLAGS = {
    "entry": ("--entry", "entry_months"),
    "competing": ("--competing", "2"),
    "response": ("--response", "response"),
    "strata": ("--strata", "cancer_type"),
}


def targets() -> Iterator[Row]:
    yield "Work", "Measured", "Beside", "Ratio", "Target"
    with _scratch() as folder:
        simulated, paper, wide = (
            _write(cohort, folder / f"{name}.csv")
            for name, cohort in (
                ("simulated", simulate(N_PATIENTS, genes=N_GENES)),
                ("paper", pool(*paper_cohort(PAPER_STUDY))),
                ("wide", simulate(500, genes=0, clinical=False, n_numbers=5000, effects={"x1": 1})),
            )
        )
        usual, forest, on_paper, forest_on_paper, on_wide = median_costs(
            lambda: _train(simulated), lambda: cost_of_module("benchmarks.forest", simulated),
            lambda: _train(paper), lambda: cost_of_module("benchmarks.forest", paper),
            lambda: _train(wide),
        )  # fmt: skip
        for name, cost, peer, target in (
            ("`train`: 1,600 simulated patients, 58 features", usual, forest, "4 times as fast"),
            ("`train`: the paper's 1,610 patients", on_paper, forest_on_paper, "2.5 times as fast"),
        ):
            ratio = f"{peer.seconds / cost.seconds:.1f} times as fast"
            yield name, _with_c(cost), f"A forest: {_with_c(peer)}", ratio, target
        yield (
            "`train`: 500 patients, 5,000 numbers", f"{on_wide.seconds:.1f} s", "The first row",
            f"{on_wide.seconds / usual.seconds:.1f} times the time", "3 times",
        )  # fmt: skip
        light = cost_of("--help"), cost_of("inspect", simulated)
    yield _pressing_train()
    yield _papers_fit()
    exomes = reading.mutation_file()
    yield "`inspect`: a million mutations", f"{exomes.gigabytes:.2f} GB", "", "", "1 GB"
    loaded = "torch is imported" if any(cost.loads_torch for cost in light) else "No torch"
    seconds = " and ".join(f"{cost.seconds:.1f}" for cost in light)
    yield "`--help`, and `inspect` on a small file", f"{seconds} s", "", loaded, "No torch"


def _pressing_train() -> Row:
    _, (_, cold, _), (_, warm, share) = latency.training()
    return (
        "From pressing Train to the result, 350 patients", f"{warm} s",
        f"A worker that starts at the click: {cold} s", f"{share} of the time", "0.5",
    )  # fmt: skip


def _papers_fit() -> Row:
    """On one core, in this process. The peer does the same arithmetic."""

    def fused(
        layer: Layer, x: Tensor, present: Tensor, dropout: Dropout | None, site: int
    ) -> Tensor:
        mixed = attend("softmax", *layer.split(x), present.flatten(0, 1)).transpose(1, 2)
        update = (mixed.reshape(len(x), -1, x.shape[-1]) @ layer.merge).view_as(x)
        return functional.layer_norm(
            x + (dropout(update, site) if dropout else update), x.shape[-1:]
        )

    def seconds() -> float:
        start = time.process_time()
        fit_model(study, MODELS[MAIN], [study.split(0)])
        return time.process_time() - start

    study = Study(*paper_cohort(PAPER_STUDY), "cpu")
    torch.set_num_threads(1)
    ours = seconds()
    with patch.object(Layer, "forward", fused):
        peer = seconds()
    return (
        "One fit of the paper preset with TLS", f"{ours:.0f} s",
        f"With PyTorch's fused attention: {peer:.0f} s", f"{ours / peer:.2f} of the time", "0.33",
    )  # fmt: skip


def kinds() -> Iterator[Row]:
    """`train` with each outcome, and from the atlas, beside ordinary survival."""
    yield "Training", "Seconds", "Times the ordinary", "Peak memory (GB)", "Times the ordinary"
    with _scratch() as folder:
        cohort = simulate(N_PATIENTS, genes=N_GENES)
        larger = simulate(2 * N_PATIENTS, genes=N_GENES)
        runs = {"Ordinary survival": (_write(cohort, folder / "ordinary.csv"),)} | {
            f"`{FLAGS[name][0]}`": (
                _write(redraw(larger).take(range(N_PATIENTS)), folder / f"{name}.csv"),
                *FLAGS[name],
            )
            for name, redraw in KINDS.items()
        }
        lung = (PAPER_STUDY, "--where", "CANCER_TYPE=Non-Small Cell Lung Cancer")
        borrowing = ("--from", "atlas", "--cancer", "NSCLC", "--treatment", "immunotherapy")
        for group in (
            runs,
            {"The paper's lung patients": lung, "`--from atlas`": lung + borrowing},
        ):
            costs = median_costs(
                *(lambda given=given: _train(*given, out=folder) for given in group.values())
            )
            for name, cost in zip(group, costs, strict=True):
                yield (
                    name, f"{cost.seconds:.1f}", f"{cost.seconds / costs[0].seconds:.2f}",
                    f"{cost.gigabytes:.2f}", f"{cost.gigabytes / costs[0].gigabytes:.2f}",
                )  # fmt: skip


def scaling() -> Iterator[Row]:
    """Processor seconds and peak memory of every command that reads a cohort."""
    yield (
        "Command",
        *(f"{size:,} patients" for size in reading.SIZES),
        "Most for ten times the size",
    )
    with _scratch() as folder:
        commands = [
            _commands(_write(simulate(size), folder / f"{size}.csv")) for size in reading.SIZES
        ]
        for name in commands[0]:
            costs = [cost_of(*at_size[name]) for at_size in commands]
            growth = max(b.processor_seconds / a.processor_seconds for a, b in pairwise(costs))
            each = (f"{cost.processor_seconds:,.0f} s, {cost.gigabytes:.1f} GB" for cost in costs)
            yield f"`{name}`", *each, f"{growth:.1f} times"


def _commands(file: Path) -> dict[str, tuple[object, ...]]:
    model = file.with_suffix("")
    return {
        "inspect": ("inspect", file),
        "train": ("train", file, "--out", model),
        "predict": ("predict", model, file, "--out", file.with_suffix(".risks.csv")),
        "explain": ("explain", model, file),
        "groups": ("groups", file, "--by", "STK11", "--adjust", "age"),
        "benefit": ("benefit", file, "--arm", "sex", "--control", "Male"),
        "evaluate --model": ("evaluate", file, "--model", model),
        "evaluate --splits 2": ("evaluate", file, "--splits", 2),
        "report": ("report", model, file, "--out", file.with_suffix(".html")),
    }


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def _write(cohort: Cohort, path: Path) -> Path:
    outcome, named = cohort.outcome, [feature.name for feature in cohort.features]
    table = cohort.table[[*named, *filter(None, [cohort.roles.strata])]]
    columns: dict[str, object]
    if not outcome.timed:
        columns = {"response": (~outcome.event).astype(int)}
    else:
        status = outcome.event + 2 * outcome.arrays.get("competing", 0)
        columns = {"os_months": cohort.time, "os_event": status}
        columns |= {"entry_months": outcome.arrays["entry"]} if "entry" in outcome.arrays else {}
    pd.concat([table, pd.DataFrame(columns, table.index)], axis=1).to_csv(
        path, index_label="patient_id"
    )
    return path


def _train(file: Path, *flags: str, out: Path | None = None) -> Cost:
    return cost_of(
        "train", file, *flags, "--out", (out or file.parent) / "model", "--device", "cpu"
    )


def _with_c(cost: Cost) -> str:
    c_index = re.findall(r"C-index (\d\S+)", cost.printed)[0]
    return f"{cost.seconds:.1f} s, C {c_index}"


if __name__ == "__main__":
    print_tables(__doc__, targets, latency.clicks, kinds, scaling)
