"""How the atlas does away from its own studies: python -m benchmarks.travel [--only PART ...]"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.outside import REPORTED
from benchmarks.studies import STUDIES
from benchmarks.tables import Row, print_tables
from ctcore import Cohort, load_model, read_cohort
from ctcore.atlas.corpus import Block, Corpus, Shelf, gather, scratch, together
from ctcore.atlas.effects import Prior, fit_effects, gene_frequencies
from ctcore.atlas.studies import list_studies
from ctcore.bundle import bundled
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.regression.likelihood import fit_ridge
from ctcore.training.lending.mapping import cancer_rows
from ctcore.training.lending.member import immunotherapy_weight, linear_terms
from ctcore.training.lending.model import added_factors
from ctcore.training.lending.vocabulary import CANCER, N_CLINICAL, TMB
from ctcore.training.recognition.registry import N_HASHED_FOLDS
from ctcore.training.schema import Values

LUNG = "Non-Small Cell Lung Cancer"
RIDGE_SPREADS = (0.04, 0.08, 0.15, 0.3)
DESIGNS = {
    "As shipped": Prior(),
    "Early disease at full weight": Prior(early_weight=1),
    "Normal priors": Prior(reweightings=0),
    "An effect for every rare gene": Prior(evidence=0),
    "Genes not weighed by burden": Prior(halving_burden=np.inf),
}


@cache
def studies() -> Corpus:
    with scratch() as (folder, _):
        listed = list_studies([bundled("models") / "atlas.toml"], STUDIES)
        return gather(Shelf(listed, folder), np.asarray, lambda _: None)


def linear_score(effects: Values, frequency: Values, prior: Prior, values: Values) -> Floats:
    x = linear_terms(values, frequency, prior.halving_burden)
    parts = (effects[:, cancer_rows(values, effects.shape[1] - 1)] * x).sum(axis=-1)
    return parts[0] + immunotherapy_weight(values) * parts[1]


def one_study_out() -> Iterator[Row]:
    """C within cancer types, from mutations and TMB alone, by a fit of the other two studies.

    A patient of both MSK studies counts in Samstein's only. Glioma is left out of the figures,
    since IDH1 would decide them.
    """
    corpus = studies()
    cancers = corpus.schema.levels[CANCER]
    yield "Design", *(block.study.name for block in corpus.blocks), "Mean", "Lung, mean"
    for name, prior in DESIGNS.items():
        every_type, lung = [], []
        for block in corpus.blocks:
            others = replace(corpus, blocks=tuple(b for b in corpus.blocks if b is not block))
            values = block.values.copy()
            values[:, [column for column in range(2, N_CLINICAL) if column != TMB]] = np.nan
            effects = fit_effects(others, (), prior, np.asarray)
            score = linear_score(effects, gene_frequencies(others, ()), prior, values)
            cancer = values[:, CANCER]
            every_type.append(_c(block, score, (cancer >= 0) & (cancer != cancers.index("Glioma"))))
            lung.append(_c(block, score, cancer == cancers.index(LUNG)))
        yield name, *(f"{c:.3f}" for c in (*every_type, np.mean(every_type), np.mean(lung)))


def _c(block: Block, score: Floats, rows: Mask) -> float:
    rows = rows & ~block.repeated
    return block.outcome.take(rows).concordance(score[rows])


def trials() -> Iterator[Row]:
    """With no training, beside a ridge fit of genes alone to the atlas's patients of that type."""
    yield "Cohort", "Patients", "The atlas", "Its mutations alone", "Ridge Cox"
    for name, (cohort, cancer, treatment) in _trials().items():
        atlas = load_model("atlas").using(cancer=cancer, treatment=treatment)
        values = atlas.values(cohort)
        mutations = values.copy()
        mutations[:, 2:N_CLINICAL] = np.nan
        ridge = _plain_ridge(cancer)
        scores = atlas.risk(values), atlas.risk(mutations), _genes(values) @ ridge
        yield name, str(len(cohort)), *(f"{cohort.outcome.concordance(s):.3f}" for s in scores)


def clinical_factors() -> Iterator[Row]:
    """With no training, and with no cancer type or treatment stated."""
    yield "Cohort", "Factors added", "Without them", "With them"
    atlas, each = load_model("atlas"), []
    for name, read in REPORTED.items():
        cohort = read()
        added = added_factors(atlas, cohort).dropna(axis=1)
        if len(added.columns) or atlas.mapping(cohort).informs:
            risk = atlas.risk(atlas.values(cohort))
        else:
            risk = np.zeros(len(cohort))
        each.append([*map(cohort.outcome.concordance, (risk, risk + added.sum(axis=1)))])
        yield name, str(len(added.columns)), *(f"{c:.3f}" for c in each[-1])
    yield "Mean", "", *(f"{c:.3f}" for c in np.mean(each, axis=0))


def _trials() -> dict[str, tuple[Cohort, str, str | None]]:
    poplar = read_cohort(
        STUDIES / "poplar", time="OS", event="OS.CNSR", event_value="0", time_unit="months",
        where="BEP=Y", all_sequenced=True,
    )  # fmt: skip
    liu = read_cohort(
        STUDIES / "liu_melanoma", time="OS", event="dead", time_unit="days", all_sequenced=True
    )
    imvigor = read_cohort(STUDIES / "imvigor210", all_sequenced=True)
    return {
        # Half of POPLAR had docetaxel, so no treatment is stated.
        "POPLAR": (poplar, LUNG, None),
        "Liu": (liu, "Melanoma", "immunotherapy"),
        "IMvigor210": (imvigor, "Bladder Cancer", "immunotherapy"),
    }


def _genes(values: Values) -> Floats:
    return np.nan_to_num(values[:, N_CLINICAL:]).astype(float)


def _plain_ridge(cancer: str) -> Floats:
    """Stratified by study, with the spread that cross-validates best in the same patients."""
    corpus = studies()
    position = corpus.schema.levels[CANCER].index(cancer)
    chosen = [(b, (b.values[:, CANCER] == position) & ~b.repeated) for b in corpus.blocks]
    outcome = together([block.outcome.take(rows) for block, rows in chosen])
    x = np.vstack([_genes(block.values[rows]) for block, rows in chosen])
    folds = np.concatenate([block.folds[rows] for block, rows in chosen])

    def fit(spread: float, rows: Mask) -> Floats:
        return fit_ridge(x[rows], outcome.take(rows).likelihood, penalty=spread**-2).coefficients

    def held_out_c(spread: float) -> float:
        each = (folds == fold for fold in range(N_HASHED_FOLDS))
        return sum(outcome.take(out).concordance(x[out] @ fit(spread, ~out)) for out in each)

    return fit(max(RIDGE_SPREADS, key=held_out_c), folds >= 0)


if __name__ == "__main__":
    print_tables(__doc__, one_study_out, trials, clinical_factors)
