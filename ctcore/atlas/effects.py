"""The atlas's linear term: one Cox model, stratified by study and cancer type.

An effect is a sum of parts, each shrunk to zero: one that all share, one for the cancer type, one
for immunotherapy, and one for both. Clinical effects also have parts for the study and for its
cancer types, which soak up how it was recorded and are not kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize

from ctcore.atlas.corpus import Block, Corpus, Spill
from ctcore.survival.arrays import Floats, Mask, Rows
from ctcore.survival.regression.likelihood import Likelihood
from ctcore.training.lending.mapping import cancer_rows
from ctcore.training.lending.member import (
    BURDEN_TERMS,
    HALVING_BURDEN,
    N_CLINICAL_TERMS,
    linear_terms,
)
from ctcore.training.lending.vocabulary import CANCER, N_CLINICAL
from ctcore.training.schema import Values

MAX_STEPS, TOLERANCE = 40, 1e-9

# Of a log hazard ratio: for a clinical term, for a measure of burden, and for a gene.
Spread = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Prior:
    """Chosen by leaving one study out, and for immunotherapy by cross-validation in Samstein.

    A gene's shared part and its part for the type are Cauchy, so a large effect keeps its size and
    a small one fades. That takes `reweightings` rounds, and with none they are normal. A study of
    early disease counts for `early_weight` beside one of advanced disease.

    A gene is common in a cancer type if it has `common_carriers` there, who are `common_share` of
    those assayed. Any other has no effect in that type, unless its estimate is `evidence` standard
    deviations from zero.
    """

    shared: Spread = (0.2, 0.2, 0.08)
    by_type: Spread = (0.06, 0.06, 0.12)
    immunotherapy: Spread = (0.2, 0.2, 0.15)
    immunotherapy_by_type: Spread = (0.07, 0.07, 0.15)
    by_study: Spread = (0.1, 0.2, 0.0)
    by_study_and_type: Spread = (0.06, 0.06, 0.0)
    reweightings: int = 11
    early_weight: float = 0.3
    common_carriers: int = 10
    common_share: float = 0.05
    evidence: float = 1.28  # The sign is then 90% sure.
    halving_burden: float = HALVING_BURDEN


@dataclass(frozen=True, eq=False)
class Design:
    """One study's training patients. `x`, on disk, has a set of columns for each cancer type."""

    x: sparse.csr_array
    likelihood: Likelihood
    cancer: Rows
    immunotherapy: bool
    early: bool

    @classmethod
    def of(
        cls, block: Block, rows: Mask, frequency: Values, n_cancers: int, prior: Prior, spill: Spill
    ) -> "Design":
        x = sparse.csr_array(linear_terms(block.values[rows], frequency, prior.halving_burden))
        cancer = cancer_rows(block.values[rows], n_cancers)
        first = cancer * x.shape[1]
        columns = (x.indices + np.repeat(first, np.diff(x.indptr))).astype(x.indptr.dtype)
        arrays = (spill(x.data.astype(float)), spill(columns), spill(x.indptr))
        wide = sparse.csr_array(arrays, shape=(x.shape[0], (n_cancers + 1) * x.shape[1]))
        treated, early = block.study.treatment == "immunotherapy", block.study.setting == "early"
        return cls(wide, block.outcome.take(rows).likelihood, cancer, treated, early)

    def information(self, effects: Floats) -> Floats:
        """On each of the effects, [cancer types + 1, terms], with the others held fixed."""
        expected = self.likelihood.expected_events(self.x @ effects.ravel())
        events = np.bincount(self.cancer, expected, len(effects)).clip(min=1e-9)[:, None]
        first, second = ((expected @ x).reshape(effects.shape) for x in (self.x, self.x.power(2)))
        return (second - first**2 / events).clip(min=0)


def gene_counts(corpus: Corpus, without: Sequence[int]) -> Floats:
    """[2, cancer types + 1, genes]: the training patients who carry each gene, and those assayed.

    The last type counts all the patients.
    """
    n_cancers = len(corpus.schema.levels[CANCER])
    counts = np.zeros((2, n_cancers + 1, len(corpus.schema.features) - N_CLINICAL))
    for block in corpus.blocks:
        values = block.values[block.training(without) & ~block.repeated]
        cancer = cancer_rows(values, n_cancers)
        for position in np.unique(cancer):
            genes = values[cancer == position, N_CLINICAL:]
            counts[:, position] += np.nansum(genes, axis=0), np.isfinite(genes).sum(axis=0)
    counts[:, -1] = counts.sum(axis=1)
    return counts


def gene_frequencies(corpus: Corpus, without: Sequence[int]) -> Values:
    """Each gene's share of carriers, among the training patients whose assay covered it."""
    carriers, assayed = gene_counts(corpus, without)[:, -1]
    return (carriers / assayed.clip(min=1)).astype(np.float32)


def fit_effects(corpus: Corpus, without: Sequence[int], prior: Prior, spill: Spill) -> Values:
    """[2, cancer types + 1, terms]: the effects in general, and what immunotherapy adds.

    They are learned from the patients outside some folds, each from the first study that has them.
    """
    n_cancers, frequency = len(corpus.schema.levels[CANCER]), gene_frequencies(corpus, without)
    designs = [
        Design.of(block, rows, frequency, n_cancers, prior, spill)
        for block in corpus.blocks
        if block.outcome.event[rows := block.training(without) & ~block.repeated].any()
    ]
    hierarchy = _Hierarchy(designs, n_cancers, len(frequency), prior)
    hierarchy.fit()
    for _ in range(prior.reweightings):
        hierarchy.reweight()
        hierarchy.fit()
    carriers, assayed = gene_counts(corpus, without)
    common = carriers >= np.maximum(prior.common_carriers, prior.common_share * assayed)
    hierarchy.keep_genes(common | (hierarchy.gene_evidence() >= prior.evidence))
    hierarchy.fit()
    general, on_immunotherapy = hierarchy.effects(hierarchy.parameters)[-2:]
    return np.array([general, on_immunotherapy - general], dtype=np.float32)


class _Hierarchy:
    """`sums` adds the parts' parameters up to effects, [studies + 2, cancer types + 1, terms].

    The last two studies have no patients and no parts of their own. They stand for a new cohort of
    advanced disease, without immunotherapy and with it.
    """

    def __init__(self, designs: list[Design], n_cancers: int, n_genes: int, prior: Prior) -> None:
        self.designs = designs
        self.shape = (len(designs) + 2, n_cancers + 1, N_CLINICAL_TERMS + n_genes)
        early = np.array([design.early for design in designs])
        early &= not early.all()
        self.weights = np.where(early, prior.early_weight, 1.0)
        sums, scales, heavy = zip(*self._parts(prior, early), strict=True)
        self.sums = sparse.hstack(sums, format="csr")
        self.scales, self.heavy = np.concatenate(scales), np.concatenate(heavy)
        self.spreads, self.parameters = self.scales, np.zeros(len(self.scales))
        self.information = self._information()

    def effects(self, parameters: Floats) -> Floats:
        return (self.sums @ parameters).reshape(self.shape)

    @property
    def variances(self) -> Floats:
        """Each parameter's posterior variance, with the others held fixed."""
        return 1 / (self.spreads**-2 + self.information)

    def fit(self) -> None:
        """Move to the posterior's mode, in units that make every direction about as steep."""
        unit = np.sqrt(self.variances)

        def objective(scaled: Floats) -> tuple[float, Floats]:
            loss, slope = self._objective(scaled * unit)
            return loss, slope * unit

        options = {"maxiter": MAX_STEPS, "ftol": TOLERANCE, "maxcor": 5}
        start = self.parameters / unit
        found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        self.parameters = found.x * unit
        self.information = self._information()

    def reweight(self) -> None:
        """A Cauchy prior is a normal one of unknown spread. Update that, variationally."""
        spreads = np.sqrt((self.scales**2 + self.parameters**2 + self.variances) / 2)
        self.spreads = np.where(self.heavy, spreads, self.scales)

    def gene_evidence(self) -> Floats:
        """[cancer types + 1, genes]: each effect's z-score, on the clearer treatment."""
        size, variance = np.abs(self.effects(self.parameters)), self.effects(self.variances)
        return (size / np.sqrt(variance).clip(min=1e-12))[-2:, :, N_CLINICAL_TERMS:].max(axis=0)

    def keep_genes(self, kept: Mask) -> None:
        """Fix every other effect of a gene, [cancer types + 1, genes], at zero."""
        live = np.ones(self.shape)
        live[..., N_CLINICAL_TERMS:] = kept
        self.sums = sparse.csr_array(self.sums * live.reshape(-1, 1))
        self.information = self._information()

    def _parts(self, prior: Prior, early: Mask) -> Iterator[tuple[sparse.coo_array, Floats, Mask]]:
        """For each part and kind of term: its columns of `sums`, their scales, and which are heavy.

        Studies with the same number share a set of parameters, and those with -1 have none.
        """
        n_studies = len(self.designs)
        treated = np.array([*(design.immunotherapy for design in self.designs), False, True])
        everyone, on_treatment = np.zeros(n_studies + 2, dtype=int), np.where(treated, 0, -1)
        each = np.append(np.arange(n_studies), [-1, -1])
        each_other = np.where(treated, -1, each)
        # What burden means turns round with immunotherapy, and differs in early disease. So
        # neither lends to the general effect of burden.
        advanced = np.where(treated | np.append(early, [False, False]), -1, 0)
        parts = (
            (prior.shared, False, (everyone, advanced, everyone), True),
            (prior.by_type, True, (everyone, advanced, everyone), True),
            (prior.immunotherapy, False, (on_treatment,) * 3, False),
            (prior.immunotherapy_by_type, True, (on_treatment,) * 3, False),
            (prior.by_study, False, (each, each_other, each), False),
            (prior.by_study_and_type, True, (each_other,) * 3, False),
        )
        terms = np.arange(self.shape[-1])
        burden, genes = terms[BURDEN_TERMS], terms[N_CLINICAL_TERMS:]
        kinds = (np.setdiff1d(terms[:N_CLINICAL_TERMS], burden), burden, genes)
        for spreads, by_type, sharing, heavy in parts:
            for spread, studies, kind in zip(spreads, sharing, kinds, strict=True):
                if spread:
                    sums = self._sums(studies, by_type, kind)
                    size = sums.shape[1]
                    yield sums, np.full(size, spread), np.full(size, heavy and kind is genes)

    def _sums(self, studies: NDArray, by_type: bool, terms: Rows) -> sparse.coo_array:
        _, n_types, n_terms = self.shape
        by_study = studies[:, None] == np.arange(studies.max() + 1)
        types = np.eye(n_types)[:, :-1] if by_type else np.ones((n_types, 1))
        chosen = sparse.eye_array(n_terms, format="csc")[:, terms]
        return sparse.kron(sparse.coo_array(np.kron(by_study, types)), chosen, format="coo")

    def _information(self) -> Floats:
        information, effects = np.zeros(self.shape), self.effects(self.parameters)
        for study, design in enumerate(self.designs):
            information[study] = self.weights[study] * design.information(effects[study])
        return information.ravel() @ self.sums

    def _objective(self, parameters: Floats) -> tuple[float, Floats]:
        loss, slopes = float(np.sum((parameters / self.spreads) ** 2)) / 2, np.zeros(self.shape)
        effects = self.effects(parameters)
        for study, (design, weight) in enumerate(zip(self.designs, self.weights, strict=True)):
            risk, likelihood = design.x @ effects[study].ravel(), design.likelihood
            loss -= weight * likelihood.log_likelihood(risk)
            residuals = weight * (likelihood.expected_events(risk) - likelihood.event)
            slopes[study] = (residuals @ design.x).reshape(self.shape[1:])
        return loss, slopes.ravel() @ self.sums + parameters / self.spreads**2
