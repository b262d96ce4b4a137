"""What the atlas lends a cohort: python -m benchmarks.atlas [--only PART ...]

Every figure is Harrell's C on patients whom neither the atlas's member nor the model has seen.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.outside import REPORTED
from benchmarks.studies import PAPER_STUDY
from benchmarks.tables import Row, print_tables
from ctcore import Cohort, Model, load_model, read_cohort, split, train
from ctcore.evaluation.compare.baselines import Tuned
from ctcore.evaluation.compare.protocol import FIRST_REPORTED_SEED, paper_split
from ctcore.intake.paper import NSCLC, paper_cohort
from ctcore.survival.resampling import across_splits
from ctcore.survival.wording import interval_text

N_TRAINED, N_DRAWS, N_PROTOCOL_SPLITS = 50, 10, 100
# Each trial's cancer and treatment. Half of POPLAR had docetaxel, so none is stated for it.
TRIALS = {
    "POPLAR": ("NSCLC", None),
    "Liu": ("melanoma", "immunotherapy"),
    "IMvigor210": ("bladder", "immunotherapy"),
}


@cache
def atlas(cancer: str, treatment: str | None = "immunotherapy") -> Model:
    return load_model("atlas").using(cancer=cancer, treatment=treatment)


@cache
def papers_lung() -> tuple[Cohort, Cohort]:
    """The paper's 344 patients and clinical features: with all the genes, and with its 55."""
    few, whole = paper_cohort(PAPER_STUDY)[0], split(read_cohort(PAPER_STUDY), [NSCLC])[0]
    kept = {feature.name for feature in few.features}
    features = tuple(feature for feature in whole.features if feature.gene or feature.name in kept)
    whole = replace(whole.take(whole.table.index.get_indexer(few.ids)), features=features)
    return whole, few


def held_out_c(model: Model, cohort: Cohort) -> float:
    risks = model.predict(cohort)
    assert risks["held_out"].all()
    return cohort.outcome.concordance(risks["risk"])


def protocol() -> Iterator[Row]:
    """The paper's splits: 235 patients to train on and 59 to test. The snapshot is not used."""
    yield "Splits", "From the atlas (95% interval)"
    cohort, scores = papers_lung()[0], []
    for seed in range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + N_PROTOCOL_SPLITS):
        part = paper_split(len(cohort), seed)
        model = train(cohort.take(part.train), start=atlas("NSCLC"), seed=part.seed)
        scores.append(held_out_c(model, cohort.take(part.test)))
    yield str(len(scores)), interval_text(across_splits(scores, 0.2), ".3f")


def genes() -> Iterator[Row]:
    """Trained on 50 patients, with the genes and the clinical columns that the atlas reads."""
    yield "Cohort", "From the atlas", "From nothing", "Ridge Cox", "Gain over nothing"
    cohorts = {name: (REPORTED[name](), atlas(*stated)) for name, stated in TRIALS.items()}
    cohorts["The paper's lung patients"] = papers_lung()[0], atlas("NSCLC")
    for name, (whole, start) in cohorts.items():
        read = set(start.mapping(whole).columns.values())
        kept = tuple(feature for feature in whole.features if feature.gene or feature.name in read)
        draws = pd.DataFrame(_draws(replace(whole, features=kept), start))
        gain = draws[0] - draws[1]
        yield name, *(f"{c:.3f}" for c in draws.mean()), f"{gain.mean():+.3f} ± {gain.sem():.3f}"


def _draws(cohort: Cohort, start: Model) -> Iterator[list[float]]:
    for seed in range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + N_DRAWS):
        chosen = np.random.default_rng(seed).permutation(len(cohort)) < N_TRAINED
        training, judged = cohort.take(chosen), cohort.take(~chosen)
        models = (train(training, start=start, seed=seed), train(training, start="none", seed=seed))
        cox = Tuned("cox").fit(training, seed).risk(judged)
        yield [*(held_out_c(model, judged) for model in models), judged.outcome.concordance(cox)]


if __name__ == "__main__":
    print_tables(__doc__, protocol, genes)
