"""Every check and figure that needs a GPU: python -m benchmarks.gpu [--only PART ...]

Without one it runs on the CPU, where the figures mean nothing.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.studies import PAPER_STUDY
from benchmarks.tables import Row, print_tables
from ctcore import Cohort, load_model, preset, save_model, simulate, train
from ctcore.cohort.select import pool
from ctcore.evaluation.compare.protocol import FIRST_REPORTED_SEED
from ctcore.intake.paper import paper_cohort
from ctcore.reproduce.fits import Study, fit_model
from ctcore.reproduce.models import MAIN, MODELS
from ctcore.training.fit.devices import choose_device, with_fallback
from ctcore.training.schema import Schema

DEVICE = choose_device()
PAPER = preset("paper")
N_FITS = int(os.environ.get("FITS", "100"))
# The loop's fits are all of one size, so a few of them give its rate.
N_LOOPED = min(N_FITS, 5)


class PlainModel(nn.Module):
    """The `paper` preset, as one would first write it."""

    def __init__(self, n_features: int) -> None:
        super().__init__()
        shape, d_model = (n_features, PAPER.d_model), PAPER.d_model
        self.weight, self.bias = (nn.Parameter(0.4 * torch.randn(shape)) for _ in range(2))
        self.layers = nn.ModuleList(
            nn.MultiheadAttention(d_model, PAPER.n_heads, batch_first=True)
            for _ in range(PAPER.n_layers)
        )
        self.dropout, self.head = nn.Dropout(PAPER.dropout), nn.Linear(n_features * d_model, 1)

    def forward(self, values: Tensor) -> Tensor:
        x = self.dropout(values[..., None] * self.weight + self.bias)
        for layer in self.layers:
            update = self.dropout(layer(x, x, x, need_weights=False)[0])
            x = nn.functional.layer_norm(x + update, x.shape[-1:])
        return self.head(x.flatten(1))[:, 0]


def agreement() -> Iterator[Row]:
    yield (
        "Preset", "Correlation with the CPU's risks", "Difference in held-out C",
        "Largest change on a second run", "Largest change when saved and opened",
    )  # fmt: skip
    cohort = simulate()
    for name in ("default", "paper"):
        settings = preset(name, epochs=5)
        cpu, gpu, again = (train(cohort, settings, device=d) for d in ("cpu", "auto", "auto"))
        with tempfile.TemporaryDirectory() as folder:
            save_model(gpu, folder)
            opened = load_model(folder)
        risk, *others = (model.predict(cohort)["risk"] for model in (gpu, cpu, again, opened))
        on_gpu, on_cpu = map(cohort.outcome.concordance, (risk, others[0]))
        changes = (f"{(risk - other).abs().max():.1g}" for other in others[1:])
        yield name, f"{risk.corr(others[0]):.4f}", f"{on_gpu - on_cpu:+.4f}", *changes


def stacking() -> Iterator[Row]:
    """The paper's TLS fits: pre-training and fine-tuning, without scoring."""
    yield "Device", "Fits", "Stacked (s)", "Plain loop (s a fit)", "Times as fast"
    study = Study(*paper_cohort(PAPER_STUDY), DEVICE.type)
    splits = [study.split(FIRST_REPORTED_SEED + index) for index in range(N_FITS)]
    everyone = pool(study.others, study.nsclc)
    tensors, first = _tensors(everyone), len(study.others)

    def loop(n_fits: int, n_epochs: int) -> None:
        for split in splits[:n_fits]:
            model = PlainModel(len(everyone.features)).to(DEVICE)
            for rows in (np.append(np.arange(first), first + split.snapshot), first + split.train):
                _fit_plainly(model, *(tensor[rows] for tensor in tensors), n_epochs=n_epochs)

    def stack(n_fits: int, n_epochs: int | None) -> None:
        run = replace(study, epochs=n_epochs)
        with_fallback(lambda _: fit_model(run, MODELS[MAIN], splits[:n_fits]), DEVICE.type)

    loop(1, n_epochs=1)
    stack(2, n_epochs=1)
    stacked = _seconds(lambda: stack(N_FITS, n_epochs=None))
    each = _seconds(lambda: loop(N_LOOPED, PAPER.epochs or 0)) / N_LOOPED
    name = torch.cuda.get_device_name() if DEVICE.type == "cuda" else "CPU"
    yield name, str(N_FITS), f"{stacked:.1f}", f"{each:.1f}", f"{each * N_FITS / stacked:.1f}"


def _tensors(cohort: Cohort) -> list[Tensor]:
    values = Schema.of(cohort).values(cohort.table)
    standard = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
    parts = (standard, cohort.survival.time, cohort.survival.event)
    return [torch.tensor(part, dtype=torch.float32, device=DEVICE) for part in parts]


def _fit_plainly(
    model: PlainModel, values: Tensor, follow_up: Tensor, event: Tensor, *, n_epochs: int
) -> None:
    optimiser = torch.optim.Adam(model.parameters(), PAPER.learning_rate)
    for _ in range(n_epochs):
        for rows in torch.randperm(len(values), device=DEVICE).split(PAPER.batch_size):
            risk = model(values[rows])
            pairs = event[rows, None] * (follow_up[rows, None] < follow_up[rows])
            loss = (torch.sigmoid(risk - risk[:, None]) * pairs).sum() / pairs.sum().clamp(min=1)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - start


if __name__ == "__main__":
    print_tables(__doc__, agreement, stacking)
