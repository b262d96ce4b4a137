"""A cohort's own members, each with an atlas's score added as far as its patients trusted it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctcore.survival.arrays import Floats, Mask
from ctcore.training.fit.member import Attention
from ctcore.training.fit.members import Members
from ctcore.training.lending.lender import Lender
from ctcore.training.lending.mapping import ColumnMapping, ranked
from ctcore.training.lending.member import NETWORK, ON_IMMUNOTHERAPY, UNSTATED_IMMUNOTHERAPY
from ctcore.training.lending.vocabulary import IMMUNOTHERAPY
from ctcore.training.schema import Schema, Values


@dataclass(frozen=True, eq=False)
class AtlasWeights:
    """For each member: its `scale` of TMB, and the `weight` and `mean` of each borrowed part."""

    scale: Floats
    weight: Floats
    mean: Floats


@dataclass(frozen=True, eq=False)
class Borrowers(Members):
    """`whole` is the members' schema, and in a model of the second format has more after it."""

    whole: Schema
    mapping: ColumnMapping
    lender: Lender
    loan: AtlasWeights

    @property
    def schema(self) -> Schema:
        return self.whole

    @property
    def local(self) -> Members:
        """Without what they borrow."""
        return Members(self.each)

    @property
    def used(self) -> Mask:
        linked = np.isin(self.whole.names, list(self.mapping.columns.values()))
        return self._widened(self.local.used) | linked

    @property
    def learned_blanks(self) -> Mask:
        return self._widened(self.local.learned_blanks)

    def describe_assumptions(self) -> str:
        return self.mapping.describe_assumptions(self.lender.schema)

    def _score_block(self, values: Values, wanted: Mask) -> Floats:
        scores = super()._score_block(self._narrowed(values), wanted)
        translated = self.mapping.translate(self.whole, values)
        for index in np.flatnonzero(wanted.any(axis=1)).tolist():
            weight, rows = self.loan.weight[index], wanted[index]
            scores[index, rows] += weight @ self._lent(
                index, translated[rows], weight[NETWORK] != 0
            )
        return scores

    def expected(self) -> "Borrowers":
        """With the atlas's own risk, at full trust."""
        lexicon = self.local.expected() or Members(
            tuple(member.with_coefficients(0 * member.linear.mean) for member in self.each)
        )
        weight = np.ones_like(self.loan.weight)
        weight[:, ON_IMMUNOTHERAPY] = self.mapping.assumed.get(
            IMMUNOTHERAPY, UNSTATED_IMMUNOTHERAPY
        )
        return replace(self, each=lexicon.each, loan=replace(self.loan, weight=weight))

    def attention(
        self, values: Values, *, member: int, layer: int, features: ArrayLike | None = None
    ) -> Attention:
        """In a model of the second format, what only the atlas reads has no token."""
        chosen = np.arange(values.shape[1]) if features is None else np.asarray(features, int)
        inside = np.flatnonzero(chosen < len(self.local.schema.features))
        found = self.local.attention(
            self._narrowed(values), member=member, layer=layer, features=chosen[inside]
        )
        if len(inside) == len(chosen):
            return found
        weights = np.zeros((*found.weights.shape[:2], len(chosen), len(chosen)), dtype=np.float32)
        present = np.zeros((len(values), len(chosen)), dtype=bool)
        weights[:, :, inside[:, None], inside], present[:, inside] = found.weights, found.present
        return Attention(weights, present)

    def parts(self) -> dict[str, Members]:
        """The atlas's linear term goes with the cohort's, and its network with the cohort's."""
        network = np.arange(self.loan.weight.shape[1]) == NETWORK
        return {
            name: replace(
                self,
                each=part.each,
                loan=replace(self.loan, weight=self.loan.weight * (network == (name == "network"))),
            )
            for name, part in self.local.parts().items()
        }

    def renamed(self, names: Mapping[str, str]) -> "Borrowers":
        each, whole = self.local.renamed(names).each, self.whole.renamed(names)
        return replace(self, each=each, whole=whole, mapping=self.mapping.renamed(names))

    def _lent(self, index: int, translated: Values, with_network: bool = True) -> Floats:
        """[parts, patients]: what this member borrows, less its training patients' mean."""
        lent = self.lender.members[index % len(self.lender.members)]
        parts = lent.parts(ranked(translated, self.loan.scale[index]), with_network)
        return parts - self.loan.mean[index, :, None]

    def _narrowed(self, values: Values) -> Values:
        return values[:, : len(self.local.schema.features)]

    def _widened(self, local: NDArray) -> NDArray:
        added = len(self.whole.features) - local.shape[-1]
        return np.pad(local, [*[(0, 0)] * (local.ndim - 1), (0, added)])
