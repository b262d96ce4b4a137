"""Hotspots and classes in the model, and co-occurrence: on planted truths and on real cohorts."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.outside import clinical
from benchmarks.studies import PAPER_STUDY
from benchmarks.tables import Row, print_tables
from ctcore import Cohort, Model, explain_cohort, preset, read_cohort, simulate, train
from ctcore.cohort.alterations import MUTATION, Alterations
from ctcore.cohort.cohort import Feature
from ctcore.cohort.simulate import GENES
from ctcore.markers.cooccurrence import cooccurrence
from ctcore.training.train import c_index_gain

N_COHORTS, N_PATIENTS, N_SEEDS = 20, 1000, 2
# Each change's share of the patients. The last is too rare for a model to tell apart.
KRAS = {"G12C": 0.1, "G12V": 0.07, "G12D": 0.05, "G13D": 0.04, "Q61H": 0.01, "A146T": 0.01}
HAZARD_RATIO = 2.0
REAL: dict[str, Callable[[], Cohort]] = {
    "Samstein": partial(read_cohort, PAPER_STUDY),
    "METABRIC": partial(clinical, "metabric", genes=True),
    "IPSS-M": partial(clinical, "ipssm", genes=True),
    "AMLSG": partial(clinical, "amlsg", genes=True),
}


def with_harmful(hotspot: str, seed: int) -> Cohort:
    """The example's genes and clinical columns, where one change of KRAS raises the hazard."""
    genes = {gene: share for gene, share in GENES.items() if gene != "KRAS"} | KRAS
    effects = {"ecog": 0.4, "STK11": 0.6, hotspot: np.log(HAZARD_RATIO)}
    cohort = simulate(N_PATIENTS, seed=seed, genes=genes, effects=effects)
    changes = cohort.table[list(KRAS)].rename_axis(index="patient", columns="change").stack()
    rows = changes[changes == 1].reset_index().assign(gene="KRAS", variant="Missense_Mutation")
    return replace(
        cohort,
        table=cohort.table.assign(KRAS=cohort.table[list(KRAS)].max(axis=1)),
        features=(
            *(feature for feature in cohort.features if feature.name not in KRAS),
            Feature("KRAS", "flag", "KRAS", gene=True),
        ),
        alterations=Alterations.gathered({MUTATION: (rows, pd.Series("", cohort.table.index))}, {}),
    )


def planted() -> Iterator[Row]:
    """Each of the four frequent changes is the harmful one in turn."""
    yield "Cohorts", "It leads", "Its ratio by the model, median", "By the outcomes, median"
    found = []
    for seed in range(N_COHORTS):
        cohort = with_harmful(hotspot := list(KRAS)[seed % 4], seed)
        levels = explain_cohort(train(cohort, seed=seed), cohort).levels
        ratios = levels[levels["feature"] == "KRAS"].set_index("level")[["effect", "cox"]]
        leads = len(ratios) > 1 and ratios["effect"].idxmax() == hotspot
        found.append([leads, *np.exp(ratios.reindex([hotspot]).iloc[0])])
    leads, *ratios = np.transpose(found)
    yield f"{N_COHORTS}", f"{leads.sum():.0f}", *(f"{np.nanmedian(each):.2f}" for each in ratios)


def noise() -> Iterator[Row]:
    """Genes that go together only because some patients have more mutations."""
    yield "Spread of the burden, in log odds", "Cohorts", "With a supported pair"
    odds = np.log([share / (1 - share) for share in GENES.values()])
    features = tuple(Feature(gene, "flag", gene, gene=True) for gene in GENES)
    for spread in (0, 1.2):
        n_found = 0
        for random in map(np.random.default_rng, range(N_COHORTS)):
            chance = expit(odds + random.normal(0, spread, (N_PATIENTS, 1)))
            table = pd.DataFrame(1.0 * (random.random(chance.shape) < chance), columns=list(GENES))
            n_found += cooccurrence(Cohort(table, features))["supported"].any()
        yield f"{spread:g}", f"{N_COHORTS}", f"{n_found}"


def real() -> Iterator[Row]:
    """The same folds with and without variants. Each figure is a mean over the seeds."""
    yield (
        "Cohort", "Patients", "Variants", "Whole genes", "With variants", "Gain (95% interval)",
        "CPU time",
    )  # fmt: skip
    train(simulate(100))  # Whatever is loaded once is in neither time.
    for name, read in REAL.items():
        cohort, risks, seconds = read(), np.empty((2, N_SEEDS), object), np.zeros(2)
        for seed, by_variant in np.ndindex(N_SEEDS, 2):
            start = time.process_time()
            model = train(cohort, preset(whole_genes=not by_variant), seed=seed, device="cpu")
            seconds[by_variant] += time.process_time() - start
            risks[by_variant, seed] = _held_out(model, cohort)
        gains = [c_index_gain(cohort.outcome, new, old) for old, new in risks.T]
        yield (
            name,
            f"{len(cohort):,}",
            f"{model.schema.is_variant.sum()}",
            *(f"{np.mean([*map(cohort.outcome.concordance, each)]):.4f}" for each in risks),
            "{:+.4f} ({:+.4f} to {:+.4f})".format(
                *np.mean([(gain.value, gain.low, gain.high) for gain in gains], axis=0)
            ),
            f"{seconds[1] / seconds[0]:.2f}×",
        )


def _held_out(model: Model, cohort: Cohort) -> np.ndarray:
    predicted = model.predict(cohort)
    assert predicted["held_out"].all()
    return predicted["risk"].to_numpy()


if __name__ == "__main__":
    print_tables(__doc__, planted, noise, real)
