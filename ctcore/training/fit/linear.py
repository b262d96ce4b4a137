"""The default preset's linear term: a ridge Cox or logistic model, with a few products."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats
from ctcore.training.fit import constants as c
from ctcore.training.fit.constants import MAX_PRODUCTS
from ctcore.training.fit.encoding import Encoded
from ctcore.training.fit.penalties import (
    GENES,
    LEVELS,
    MISSING,
    NUMBERS,
    VARIANTS,
    Design,
    Weights,
    fit_alone,
    fit_with_knowledge,
)
from ctcore.training.fit.products import find_products
from ctcore.training.schema import Schema, Values


@dataclass(frozen=True, eq=False)
class LinearTerm:
    """A `coefficient` and a training `mean` for each slot, and a few products of two slots.

    `pairs`, [products, 2], has their slots and `product` their coefficients, zero where spare.
    A value that is not known adds nothing, as the feature's mean would.
    """

    coefficient: Values
    mean: Values
    pairs: NDArray[np.int64]
    product: Values

    @classmethod
    def zero(cls, schema: Schema) -> "LinearTerm":
        by_slot = np.zeros(len(schema.slot_feature), dtype=np.float32)
        pairs = np.zeros((MAX_PRODUCTS, 2), dtype=np.int64)
        return cls(by_slot, by_slot.copy(), pairs, np.zeros(MAX_PRODUCTS, dtype=np.float32))

    def __call__(self, schema: Schema, encoded: Encoded) -> Floats:
        amounts = encoded.amounts(schema)
        centre = np.bincount(schema.slot_feature, self.coefficient * self.mean).astype(np.float32)
        parts = self.coefficient[encoded.slot]
        parts *= amounts
        parts -= centre
        parts *= encoded.known
        first, second = (
            _columns(schema, encoded, amounts, slots, self.mean[slots])
            for slots in self.pairs[self.product != 0].T
        )
        products = first * second * self.product[self.product != 0]
        return parts.sum(axis=1, dtype=float) + products.sum(axis=1, dtype=float)


@dataclass(frozen=True, eq=False)
class Expectation:
    """What a linear term starts from.

    `factors`, [slots, factors], are the coefficients that the lexicon expects, for effects of
    these `sizes`. `lent`, [patients, scores], are an atlas's centred scores, each with the `trust`
    that it starts from.
    """

    factors: Floats
    sizes: Floats
    lent: Floats
    trust: Floats


@dataclass(frozen=True, eq=False)
class PriorFit:
    """How prior knowledge entered a linear term.

    `expected` has each slot's coefficient by the lexicon alone, and `unaided` by the training
    patients alone. `trust` is the weight that they gave to the lexicon, and then to each of an
    atlas's scores.
    """

    expected: Values
    unaided: Values
    trust: Floats


def fit_linear(
    schema: Schema,
    encoded: Encoded,
    outcome: Outcome,
    *,
    inherited: Values,
    expectation: Expectation | None = None,
) -> tuple[LinearTerm, PriorFit | None]:
    """The term, shrunk towards a fitted multiple of the `inherited` coefficients.

    With an `expectation` it is shrunk towards that too, and leaves room for the lent scores.
    """
    term, amounts = LinearTerm.zero(schema), encoded.amounts(schema)
    slots = np.unique(encoded.slot[encoded.known]).astype(np.int64)
    feature, group = schema.slot_feature[slots], _groups(schema)[slots]
    totals = _columns(schema, encoded, amounts, slots, term.mean[slots]).sum(axis=0, dtype=float)
    term.mean[slots] = totals / encoded.known.sum(axis=0)[feature]
    x = _columns(schema, encoded, amounts, slots, term.mean[slots]).astype(float)
    rarity = c.USUAL_FLAG_SD / x.std(axis=0).clip(min=c.LEAST_SD)
    scale = np.where(group == NUMBERS, 1, rarity**c.RARITY_POWER / c.USUAL_FLAG_SD)
    scale[np.isin(group, [GENES, VARIANTS])] *= outcome.gene_spread
    design = Design(x, group, scale, x @ inherited[slots], outcome.likelihood)

    def coefficients(weights: Weights, factors: Floats) -> Values:
        by_slot = weights.inherited * inherited + factors @ weights.factors
        by_slot[slots] += weights.columns
        return by_slot.astype(np.float32)

    if expectation is None:
        term.coefficient[:] = coefficients(fit_alone(design), np.zeros((len(inherited), 0)))
        prior, lent_risk = None, np.zeros(len(x))
    else:
        shares = shares_of_effect(x @ expectation.factors[slots])
        factors, sizes = expectation.factors * shares, expectation.sizes * shares
        fitted, unaided = fit_with_knowledge(
            design, x @ factors[slots], sizes, expectation.lent, expectation.trust
        )
        term.coefficient[:], lent_risk = (
            coefficients(fitted, factors),
            expectation.lent @ fitted.lent,
        )
        trust = np.average(fitted.factors, weights=sizes**2) if len(sizes) else 0.0
        expected = factors.sum(axis=1).astype(np.float32)
        prior = PriorFit(expected, coefficients(unaided, factors), np.append(trust, fitted.lent))

    strongest = np.argsort(-np.abs(term.coefficient[slots]) * x.std(axis=0), kind="stable")
    tried = strongest[~np.isin(group[strongest], [MISSING, VARIANTS])][: c.MOST_PAIRED]
    allowed = (feature[tried] != feature[tried, None]) | np.diag(group[tried] == NUMBERS)
    risk = x @ term.coefficient[slots] + lent_risk
    found = find_products(x[:, tried], outcome.likelihood, risk=risk, allowed=allowed)
    for index, (a, b, coefficient) in enumerate(found):
        term.pairs[index], term.product[index] = slots[tried[[a, b]]], coefficient
    return term, prior


def shares_of_effect(scores: Floats) -> Floats:
    """Each factor's share of its effect. Two columns that say the same thing get half each."""
    norms = np.linalg.norm(scores, axis=0)
    unit = scores / np.where(norms > 0, norms, 1)
    sameness = (unit.T @ unit).clip(min=0) ** c.SAMENESS_POWER
    return 1 / sameness.sum(axis=0).clip(min=1)


def _columns(
    schema: Schema, encoded: Encoded, amounts: Values, slots: NDArray[np.int64], means: Values
) -> Values:
    """[patients, slots], less their means, and zero where the feature is not known."""
    feature = schema.slot_feature[slots]
    x = (encoded.slot[:, feature] == slots) * amounts[:, feature]
    return (x - means) * encoded.known[:, feature]


def _groups(schema: Schema) -> NDArray[np.int64]:
    genes = np.array([feature.gene for feature in schema.features])
    group = np.select(
        [schema.kinds == "number", genes, schema.is_variant], [NUMBERS, GENES, VARIANTS], LEVELS
    )
    by_slot = group[schema.slot_feature]
    by_slot[schema.missing_slot] = MISSING
    return by_slot
