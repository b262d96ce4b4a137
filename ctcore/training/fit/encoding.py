"""One member's way of turning values into tokens, learned from its training patients."""

from collections.abc import Container
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ctcore.lexicon.names import level_key
from ctcore.training.fit.constants import KNOWN_RANK_SHARE, RANK_SHARE
from ctcore.training.schema import MIN_PATIENTS, Schema, Values
from ctcore.training.settings import Settings

NORMAL_SCORES = np.linspace(-2.5, 2.5, 11)
QUANTILES = np.array([NormalDist().cdf(score) for score in NORMAL_SCORES])
STANDARD_SCORES = np.linspace(-5, 5, len(NORMAL_SCORES))


@dataclass(frozen=True, eq=False)
class Encoded:
    """[patients, features]. Where `known` is false, a typical value stands in."""

    slot: NDArray[np.int32]
    value: Values
    present: NDArray[np.bool_]
    known: NDArray[np.bool_]

    def amounts(self, schema: Schema) -> Values:
        """What multiplies a slot's coefficient: the value, or one for a level or a blank."""
        indicator = (schema.kinds == "category") | (self.slot == schema.missing_slot)
        return np.where(indicator, np.float32(1), self.value)


@dataclass(frozen=True, eq=False)
class Encoding:
    """A number is scaled by the broken line through its `knots` and `scores`, [features, knots].

    `typical` is a number's median, a flag's frequency or a category's most common level.
    `learned` says, for each slot, whether enough is known of it. The member's own terms learn from
    the features that are `used`. The network has tokens for those `attended`, which beside an atlas
    include the genes that are too rare to be used, and never a gene's hotspots or classes.
    """

    used: NDArray[np.bool_]
    knots: Values
    scores: Values
    typical: Values
    learned: NDArray[np.bool_]
    attended: NDArray[np.bool_]

    @classmethod
    def fit(
        cls,
        schema: Schema,
        values: Values,
        used: NDArray[np.bool_],
        settings: Settings,
        factors: Container[str] = (),
    ) -> "Encoding":
        """The encoding of these training patients. The lexicon gives effects to the `factors`."""
        knots = np.zeros((len(used), len(NORMAL_SCORES)), dtype=np.float32)
        scores, typical = np.zeros_like(knots), np.zeros(len(used), dtype=np.float32)
        learned = np.zeros(len(schema.slot_feature), dtype=bool)
        for index in np.flatnonzero(used):
            column, first = values[:, index], schema.first_slot[index]
            seen, kind = column[~np.isnan(column)], schema.kinds[index]
            meaning = schema.features[index].meaning if schema.names[index] in factors else None
            # A gene that was not assayed must not become a signal, so flags never learn this.
            n_missing = 0 if kind == "flag" else len(column) - len(seen)
            learned[schema.missing_slot[index]] = n_missing >= MIN_PATIENTS
            if kind == "category":
                counts = np.bincount(seen[seen >= 0].astype(int), minlength=1)
                learned[first : first + len(counts)] = counts >= MIN_PATIENTS
                if meaning:
                    placed = dict(meaning.order)
                    for offset, level in enumerate(schema.levels[index]):
                        learned[first + offset] |= level_key(level) in placed
                typical[index] = counts.argmax()
                continue
            learned[first] = True
            typical[index] = seen.mean() if kind == "flag" else np.median(seen)
            if kind == "number":
                share = KNOWN_RANK_SHARE if meaning else RANK_SHARE
                knots[index], scores[index] = _scaling(
                    seen.astype(float), share if settings.rank_numbers else 0
                )
        return cls(used, knots, scores, typical, learned, used & ~schema.is_variant)

    def encode(self, schema: Schema, values: Values, settings: Settings) -> Encoded:
        category, flag = schema.kinds == "category", schema.kinds == "flag"
        first, blank = (
            slots.astype(np.int32) for slots in (schema.first_slot, schema.missing_slot)
        )
        missing, learned = np.isnan(values), self.learned & self.used[schema.slot_feature]
        has_value, known_blank = ~missing & learned[first], missing & learned[blank]
        slot, known = np.where(known_blank, blank, first), has_value | known_blank
        for index in np.flatnonzero(category):
            level = np.nan_to_num(values[:, index], nan=-1).astype(np.int32)
            has_value[:, index] = (level >= 0) & learned[first[index] + level]
            known[:, index] = has_value[:, index] | known_blank[:, index]
            level = np.where(has_value[:, index], level, int(self.typical[index]))
            slot[:, index] += level * ~known_blank[:, index]

        value = np.where(has_value, values, self.typical)
        for index in np.flatnonzero(self.used & (schema.kinds == "number")):
            value[:, index] = np.interp(value[:, index], self.knots[index], self.scores[index])
        if settings.shared_embedding:
            # One dense layer can tell levels apart only as numbers.
            value[:, category] /= (schema.missing_slot - schema.first_slot)[category]
        else:
            value[:, category] = 0
        value[known_blank] = 0
        value[:, flag & self.attended & ~self.used] = 1

        present = np.broadcast_to(self.attended, values.shape).copy()
        if settings.sparse:
            present &= ~flag | (values == 1)
        return Encoded(slot, value, present, known)

    def with_unassayed_drawn(
        self, schema: Schema, encoded: Encoded, random: np.random.Generator
    ) -> Encoded:
        """For training on sparse tokens: each unassayed gene is mutated by lot, at its frequency.

        Otherwise a token would also say that the gene was assayed, and so which panel was used.
        """
        drawn = ~encoded.known & self.used & self.attended & (schema.kinds == "flag")
        drawn[drawn] = random.random(drawn.sum()) < encoded.value[drawn]
        value = np.where(drawn, np.float32(1), encoded.value)
        return replace(encoded, value=value, present=encoded.present | drawn)


def _scaling(seen: NDArray[np.float64], rank_share: float) -> tuple[NDArray, NDArray]:
    """Knots and scores that give these numbers a mean of zero and a spread of one."""
    if not rank_share:
        return seen.mean() + seen.std() * STANDARD_SCORES, STANDARD_SCORES
    ordered = np.sort(seen)
    knots = np.interp(QUANTILES * (len(seen) - 1), np.arange(len(seen)), ordered).astype(np.float32)
    if knots[0] == knots[-1]:
        return _scaling(seen, 0)
    tie = knots.searchsorted(knots)
    middle = (ordered.searchsorted(knots) + ordered.searchsorted(knots, side="right")) / 2
    tied_scores = np.interp(middle / len(seen), QUANTILES, NORMAL_SCORES)
    scores = np.where(np.bincount(tie)[tie] > 1, tied_scores, NORMAL_SCORES)
    clipped = seen.clip(knots[0], knots[-1])
    standard = (knots - clipped.mean()) / clipped.std()
    scores = rank_share * np.maximum.accumulate(scores) + (1 - rank_share) * standard
    scaled = np.interp(seen, knots, scores)
    return knots, (scores - scaled.mean()) / (scaled.std() or 1.0)
