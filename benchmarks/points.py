"""What a points score loses against the full model: python -m benchmarks.points

Each learns from patients drawn at random, and is judged by Harrell's C on the others.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.outside import REPORTED
from benchmarks.tables import Row, print_tables
from ctcore import preset, train
from ctcore.evaluation.compare.baselines import Tuned
from ctcore.evaluation.compare.points import PointsScore
from ctcore.evaluation.compare.protocol import FIRST_REPORTED_SEED
from ctcore.training.prior import prior_for
from ctcore.training.use import ScoringOptions

COHORTS = ("AGAMENON", "HANCOCK", "METABRIC", "IPSS-M", "AMLSG", "POPLAR", "Liu", "IMvigor210")
N_TRAINED, MOST_JUDGED, N_DRAWS = 100, 1000, 3


def accuracy() -> Iterator[Row]:
    yield "Cohort", "The full model", "Ridge Cox", "Points score", "Its factors"
    means = []
    for name in COHORTS:
        cohort, draws = REPORTED[name](), []
        for seed in range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + N_DRAWS):
            order = np.random.default_rng(seed).permutation(len(cohort))
            own, new = cohort.take(order[:N_TRAINED]), cohort.take(order[N_TRAINED:][:MOST_JUDGED])
            model, cox = train(own, seed=seed), Tuned("cox").fit(own, seed)
            score = PointsScore(preset(), prior_for(own, ScoringOptions()).effects).fit(own, seed)
            risks = model.risk(model.values(new)), cox.risk(new), score.risk(new)
            draws.append([*map(new.outcome.concordance, risks), len(score.points)])
        means.append(np.mean(draws, axis=0))
        yield _row(name, means[-1])
    yield _row("Mean", np.mean(means, axis=0))


def _row(name: str, figures: np.ndarray) -> Row:
    return name, *(f"{c:.3f}" for c in figures[:-1]), f"{figures[-1]:.1f}"


if __name__ == "__main__":
    print_tables(__doc__, accuracy)
