"""The atlas's linear term: one ridge Cox model, stratified by study and cancer type.

An effect is a sum of parts, each shrunk to zero: one that all share, one for the cancer type, one
for immunotherapy, and one for both. Clinical effects also have parts for the study and for its
cancer types, which soak up how it was recorded and are not kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from ctcore.atlas.corpus import Block, Corpus, Spill
from ctcore.outcomes import Survival
from ctcore.survival.arrays import Floats, Rows
from ctcore.training.lending.bridge import cancer_rows
from ctcore.training.lending.member import HALVING_BURDEN, N_CLINICAL_TERMS, linear_terms
from ctcore.training.lending.vocabulary import CANCER, N_CLINICAL
from ctcore.training.schema import Values

MAX_STEPS, TOLERANCE = 200, 1e-8
# A gene with this frequency has the stated spreads, and a rarer one smaller ones.
USUAL_FREQUENCY, LOWEST_FREQUENCY = 0.03, 0.003


@dataclass(frozen=True, kw_only=True)
class Prior:
    """The spread of each part's log hazard ratio: for a clinical term, and for a gene."""

    shared: tuple[float, float] = (0.2, 0.1)
    by_type: tuple[float, float] = (0.06, 0.17)
    immunotherapy: tuple[float, float] = (0.2, 0.15)
    immunotherapy_by_type: tuple[float, float] = (0.07, 0.15)
    by_study: tuple[float, float] = (0.1, 0.0)
    by_study_and_type: tuple[float, float] = (0.06, 0.0)
    frequency_power: float = 0.25
    halving_burden: float = HALVING_BURDEN

    def spreads(self, part: tuple[float, float], frequency: Values) -> Floats:
        by_gene = (frequency.clip(min=LOWEST_FREQUENCY) / USUAL_FREQUENCY) ** self.frequency_power
        return np.append(np.full(N_CLINICAL_TERMS, part[0]), part[1] * by_gene)


@dataclass(frozen=True, eq=False)
class Design:
    """One study's training patients. `x`, on disk, has a set of columns for each cancer type."""

    x: sparse.csr_array
    outcome: Survival
    cancer: Rows
    immunotherapy: bool

    @classmethod
    def of(
        cls,
        block: Block,
        without: Sequence[int],
        frequency: Values,
        n_cancers: int,
        prior: Prior,
        spill: Spill,
    ) -> "Design":
        rows = block.training(without)
        x = sparse.csr_array(linear_terms(block.values[rows], frequency, prior.halving_burden))
        cancer = cancer_rows(block.values[rows], n_cancers)
        first = cancer * x.shape[1]
        columns = (x.indices + np.repeat(first, np.diff(x.indptr))).astype(x.indptr.dtype)
        arrays = (spill(x.data.astype(float)), spill(columns), spill(x.indptr))
        wide = sparse.csr_array(arrays, shape=(x.shape[0], (n_cancers + 1) * x.shape[1]))
        return cls(wide, block.outcome.take(rows), cancer, block.study.treatment == "immunotherapy")


def gene_frequencies(corpus: Corpus, without: Sequence[int]) -> Values:
    """Among the training patients whose assay covered each gene."""
    counts = np.zeros((2, len(corpus.schema.features) - N_CLINICAL))
    for block in corpus.blocks:
        genes = block.values[block.training(without), N_CLINICAL:]
        counts += np.nansum(genes, axis=0), np.isfinite(genes).sum(axis=0)
    return (counts[0] / counts[1].clip(min=1)).astype(np.float32)


class Hierarchy:
    """The model of the patients outside some folds. Parameters are in units of their spreads."""

    def __init__(self, corpus: Corpus, without: Sequence[int], prior: Prior, spill: Spill) -> None:
        self.frequency = gene_frequencies(corpus, without)
        n_cancers = len(corpus.schema.levels[CANCER])
        self.designs = [
            Design.of(block, without, self.frequency, n_cancers, prior, spill)
            for block in corpus.blocks
            if block.outcome.event[block.training(without)].any()
        ]
        n_studies = len(self.designs)
        treated = np.array([[design.immunotherapy] for design in self.designs], dtype=float)
        everyone, each_study = np.ones((n_studies, 1)), np.eye(n_studies)
        any_type, each_type = np.ones((n_cancers + 1, 1)), np.eye(n_cancers + 1)[:, :-1]
        # For each part: which studies and which types share a set of its parameters.
        parts = (
            (everyone, any_type, prior.shared),
            (everyone, each_type, prior.by_type),
            (treated, any_type, prior.immunotherapy),
            (treated, each_type, prior.immunotherapy_by_type),
            (each_study, any_type, prior.by_study),
            (each_study * (1 - treated), each_type, prior.by_study_and_type),
        )
        self.parts = [
            (studies, types, spreads[: len(np.trim_zeros(spreads, "b"))])
            for studies, types, part in parts
            for spreads in [prior.spreads(part, self.frequency)]
        ]
        self.shape = (n_studies, n_cancers + 1, N_CLINICAL_TERMS + len(self.frequency))
        self.sizes = [s.shape[1] * t.shape[1] * len(spreads) for s, t, spreads in self.parts]

    def fit(self) -> Floats:
        options = {"maxiter": MAX_STEPS, "ftol": TOLERANCE}
        start = np.zeros(sum(self.sizes))
        return minimize(self._objective, start, jac=True, method="L-BFGS-B", options=options).x

    def kept(self, parameters: Floats) -> Values:
        """[2, cancer types + 1, terms]: the effects in general, and what immunotherapy adds."""
        effects = np.zeros((2, *self.shape[1:]), dtype=np.float32)
        for index, own in enumerate(self._by_part(parameters)[:4]):
            effects[index // 2, :, : own.shape[-1]] += own[0]
        return effects

    def risks(self, parameters: Floats) -> list[Floats]:
        """For each study's patients."""
        effects = np.zeros(self.shape)
        for (studies, _, _), own in zip(self.parts, self._by_part(parameters), strict=True):
            effects[..., : own.shape[-1]] += np.tensordot(studies, own, axes=1)
        return [design.x @ own.ravel() for design, own in zip(self.designs, effects, strict=True)]

    def _by_part(self, parameters: Floats) -> list[Floats]:
        pieces = np.split(parameters, np.cumsum(self.sizes)[:-1])
        return [
            types @ piece.reshape(studies.shape[1], types.shape[1], len(spreads)) * spreads
            for (studies, types, spreads), piece in zip(self.parts, pieces, strict=True)
        ]

    def _objective(self, parameters: Floats) -> tuple[float, Floats]:
        loss, slopes = float(parameters @ parameters) / 2, []
        for design, risk in zip(self.designs, self.risks(parameters), strict=True):
            likelihood = design.outcome.likelihood
            loss -= likelihood.log_likelihood(risk)
            slopes.append((likelihood.expected_events(risk) - likelihood.event) @ design.x)
        slope = np.reshape(slopes, self.shape)
        by_part = (
            types.T @ np.tensordot(studies.T, slope[..., : len(spreads)], axes=1) * spreads
            for studies, types, spreads in self.parts
        )
        return loss, parameters + np.concatenate([part.ravel() for part in by_part])
