"""A member of an atlas: a linear term with effects for each cancer type, beside its network."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ctcore.survival.arrays import Floats
from ctcore.training.fit.descent import as_tokens
from ctcore.training.fit.encoding import NORMAL_SCORES, QUANTILES, Encoding
from ctcore.training.fit.member import Member, run_network
from ctcore.training.lending.mapping import cancer_rows
from ctcore.training.lending.vocabulary import (
    AGE,
    CANCER,
    IMMUNOTHERAPY,
    METASTASIS,
    N_CLINICAL,
    SEX,
    SMOKING,
    STAGE,
    TMB,
)
from ctcore.training.schema import Schema, Values, blocks

# The parts of a score: the linear term in general, what immunotherapy adds to it, and the network.
GENERAL, ON_IMMUNOTHERAPY, NETWORK = range(N_PARTS := 3)
N_CLINICAL_TERMS = 9
# The clinical terms that measure how many mutations there are: TMB, high TMB, and the count.
BURDEN_TERMS = slice(2, 5)
USUAL_AGE, AGE_SPREAD, OLD = 62.0, 12.0, 70.0
HIGH_TMB = 0.8
# In a tumour with so many mutations, each counts half: the more there are, the more are passengers.
HALVING_BURDEN = 8.0
UNSTATED_IMMUNOTHERAPY = 0.5


@dataclass(frozen=True, eq=False)
class Contexts:
    """`effects`, [2, cancer types + 1, terms], are in general and what immunotherapy adds.

    The last type is the unknown one. Each part of the score is less its type's `centre`,
    [parts, cancer types + 1], and times its `weight`.
    """

    effects: Values
    centre: Values
    weight: Floats


@dataclass(frozen=True, eq=False)
class AtlasMember(Member):
    """Its score is a log hazard against the average patient of the same cancer type."""

    contexts: Contexts

    def terms(self, values: Values, with_network: bool = True) -> Floats:
        parts = self.parts(values, with_network)
        linear = parts[GENERAL] + immunotherapy_weight(values) * parts[ON_IMMUNOTHERAPY]
        return np.array([linear, parts[NETWORK]])

    def parts(self, values: Values, with_network: bool = True) -> Floats:
        """The weighted parts of each patient's score, [parts, patients]."""
        effects, parts = self.contexts.effects, np.zeros((N_PARTS, len(values)))
        cancer = cancer_rows(values, len(self.schema.levels[CANCER]))
        for rows in blocks(values):
            x = linear_terms(values[rows], self.encoding.typical[N_CLINICAL:])
            for position in np.unique(cancer[rows]):
                inside = cancer[rows] == position
                parts[:NETWORK, rows[inside]] = effects[:, position] @ x[inside].T
            if with_network:
                encoded = self.encoding.encode(self.schema, values[rows], self.settings)
                parts[NETWORK, rows] = run_network(self.network, as_tokens(encoded))
        return (parts - self.contexts.centre[:, cancer]) * self.contexts.weight[:, None]


def immunotherapy_weight(values: Values) -> Floats:
    """How much of what immunotherapy adds applies to each patient."""
    return np.nan_to_num(values[:, IMMUNOTHERAPY], nan=UNSTATED_IMMUNOTHERAPY).astype(float)


def linear_terms(values: Values, frequency: Values, halving: float = HALVING_BURDEN) -> Values:
    """[patients, clinical terms + genes]. What is not known takes a middle value.

    For a gene that was not assayed that is its `frequency`, where wild type would be zero.
    """
    genes = np.where(np.isnan(values[:, N_CLINICAL:]), frequency, values[:, N_CLINICAL:])
    burden = genes.sum(axis=1)
    age, tmb = values[:, AGE].clip(0, 100), ndtri(values[:, TMB].clip(1, 99) / 100)
    clinical = [
        (age - USUAL_AGE) / AGE_SPREAD,
        (age - OLD).clip(min=0) / AGE_SPREAD,
        tmb,
        (tmb - HIGH_TMB).clip(min=0),
        np.log1p(burden) - np.log1p(frequency.sum()),
        values[:, STAGE] - 1.5,
        *(values[:, column] - 0.5 for column in (SEX, METASTASIS, SMOKING)),
    ]
    weighted = genes / (1 + burden[:, None] / halving)
    return np.hstack([np.nan_to_num(np.column_stack(clinical)), weighted], dtype=np.float32)


def atlas_encoding(schema: Schema, frequency: Values) -> Encoding:
    """Ages and percentiles have fixed scales, so only the genes' frequencies are learned."""
    knots = np.zeros((len(schema.features), len(NORMAL_SCORES)), dtype=np.float32)
    knots[AGE], knots[TMB] = USUAL_AGE + AGE_SPREAD * NORMAL_SCORES, 100 * QUANTILES
    scores = np.zeros_like(knots)
    scores[[AGE, TMB]] = NORMAL_SCORES
    learned = np.ones(len(schema.slot_feature), dtype=bool)
    learned[schema.missing_slot[N_CLINICAL:]] = False
    typical = np.append(np.zeros(N_CLINICAL, dtype=np.float32), frequency)
    everything = np.ones(len(typical), dtype=bool)
    return Encoding(everything, knots, scores, typical, learned, everything)
