"""Each gene's effect in each cancer type, with its interval."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from ctcore.atlas.corpus import Corpus, scratch
from ctcore.atlas.effects import Hierarchy, Prior
from ctcore.survival.arrays import Floats
from ctcore.survival.concordance import Z_95
from ctcore.training.lending.member import N_CLINICAL_TERMS, linear_terms
from ctcore.training.lending.vocabulary import CANCER, N_CLINICAL
from ctcore.training.schema import MIN_PATIENTS, Values

COLUMNS = ["gene", "cancer", "treatment", "patients", "carriers", "effect", "low", "high"]


def gene_effects(corpus: Corpus) -> pd.DataFrame:
    """Log hazard ratios of the linear term fitted to everyone, for a carrier of average burden.

    The 95% limits are a posterior's, by Laplace's approximation, with the other genes held fixed.
    A row needs several carriers and several others, so that it describes no one patient.
    """
    cancers, prior = corpus.schema.levels[CANCER], Prior()
    with scratch() as (_, spill):
        hierarchy = Hierarchy(corpus, (), prior, spill)
        parameters = hierarchy.fit()
        information = _information(hierarchy, parameters)
    effects = hierarchy.kept(parameters)[:, :-1, N_CLINICAL_TERMS:].cumsum(axis=0)
    patients, carriers, weights = _counts(corpus, hierarchy.frequency)
    # Whether two of the [treatments x cancer types] share each part of a gene's effect.
    same_type, treated = (
        np.kron(np.ones((2, 2)), np.eye(len(cancers))),
        np.repeat([0, 1], len(cancers)),
    )
    both_treated = np.outer(treated, treated)
    shares = (
        (prior.shared, np.ones_like(same_type)),
        (prior.by_type, same_type),
        (prior.immunotherapy, both_treated),
        (prior.immunotherapy_by_type, both_treated * same_type),
    )
    spreads = [prior.spreads(part, hierarchy.frequency)[N_CLINICAL_TERMS:] for part, _ in shares]

    def rows() -> Iterator[tuple]:
        for gene, name in enumerate(corpus.schema.names[N_CLINICAL:]):
            before = sum(
                own[gene] ** 2 * shared for own, (_, shared) in zip(spreads, shares, strict=True)
            )
            after = np.linalg.inv(np.linalg.inv(before) + np.diag(information[..., gene].ravel()))
            margins = Z_95 * np.sqrt(after.diagonal()).reshape(2, -1)
            shown = np.minimum(carriers, patients - carriers)[..., gene] >= MIN_PATIENTS
            for treatment, cancer in np.argwhere(shown):
                own = (treatment, cancer, gene)
                limits = effects[own] + np.array([0, -1, 1]) * margins[treatment, cancer]
                yield (
                    name, cancers[cancer], ("other", "immunotherapy")[treatment],
                    int(patients[own]), int(carriers[own]),
                    *(limits * weights[own] / carriers[own]).round(3),
                )  # fmt: skip

    return pd.DataFrame(rows(), columns=COLUMNS)


def _information(hierarchy: Hierarchy, parameters: Floats) -> Floats:
    """On each effect: [treatments, cancer types, genes]."""
    shape = hierarchy.shape[1:]
    totals = np.zeros((2, *shape))
    for design, risk in zip(hierarchy.designs, hierarchy.risks(parameters), strict=True):
        expected = design.outcome.likelihood.expected_events(risk)
        events = np.bincount(design.cancer, expected, shape[0]).clip(min=1e-9)[:, None]
        first, second = ((expected @ design.x.power(n)).reshape(shape) for n in (1, 2))
        totals[int(design.immunotherapy)] += (second - first**2 / events).clip(min=0)
    return totals[:, :-1, N_CLINICAL_TERMS:]


def _counts(corpus: Corpus, frequency: Values) -> Floats:
    """[3, treatments, cancer types, genes]: those assayed, the carriers, and their weights."""
    n_cancers = len(corpus.schema.levels[CANCER])
    counts = np.zeros((3, 2, n_cancers, len(frequency)))
    for block, cancer in product(corpus.blocks, range(n_cancers)):
        values = block.values[block.values[:, CANCER] == cancer]
        genes, weights = (
            values[:, N_CLINICAL:],
            linear_terms(values, frequency)[:, N_CLINICAL_TERMS:],
        )
        own = [np.isfinite(genes), genes == 1, weights * (genes == 1)]
        counts[:, int(block.study.treatment == "immunotherapy"), cancer] += np.sum(own, axis=1)
    return counts
