"""Does another reading of the paper's fine-tuning do better? python -m benchmarks.fine_tuning

The paper gives one length and one rate, and does not say whether fine-tuning keeps them. Each
reading starts from TL's one pre-training. The best on the development splits is then run on the
reported ones.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.studies import PAPER_STUDY
from benchmarks.tables import Row, print_tables
from ctcore.evaluation.compare.protocol import FIRST_REPORTED_SEED, TEST_SHARE
from ctcore.intake.paper import paper_cohort
from ctcore.reproduce.fits import Paper, Study, pretrained
from ctcore.reproduce.models import MODELS
from ctcore.survival.arrays import Floats
from ctcore.survival.resampling import across_splits
from ctcore.survival.wording import interval_text

DEVELOPMENT, REPORTED = range(30), range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + 100)
# Epochs and learning rates. The first is the preset's.
READINGS = ((100, 1e-3), (30, 1e-3), (10, 1e-3), (3, 1e-3), (30, 1e-4), (10, 1e-2))


@cache
def _study() -> Study:
    return Study(*paper_cohort(PAPER_STUDY), "cpu")


def _c_indices(epochs: int, rate: float, seeds: range) -> Floats:
    study, model = _study(), MODELS["paper-tl"]
    settings = replace(study.settings(model), epochs=epochs, learning_rate=rate)
    paper, scores = Paper(settings, pretrained(study, model, []), "cpu"), []
    for split in map(study.split, seeds):
        (fitted,) = paper.fit_each(study.nsclc, [split.train], [split.seed])
        test = study.nsclc.take(split.test)
        scores.append(test.outcome.concordance(fitted.risk(test)))
    return np.array(scores)


def readings() -> Iterator[Row]:
    yield "Splits", "Epochs", "Learning rate", "Mean C (95% interval)"
    means = {}

    def row(title: str, reading: tuple[int, float], seeds: range) -> Row:
        c_index = across_splits(_c_indices(*reading, seeds), TEST_SHARE)
        means[reading] = c_index.value
        return f"{len(seeds)} {title}", *map(str, reading), interval_text(c_index, ".3f")

    yield from (row("for development", reading, DEVELOPMENT) for reading in READINGS)
    yield row("reported", max(means, key=means.__getitem__), REPORTED)


if __name__ == "__main__":
    print_tables(__doc__, readings)
