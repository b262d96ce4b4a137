"""An ensemble's members, and how each blends its linear term with its network."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctcore.errors import InputError
from ctcore.model.attention import AttentionKind
from ctcore.model.network import Architecture
from ctcore.survival.arrays import Floats
from ctcore.training.fit.linear import PriorFit
from ctcore.training.fit.member import Attention, Member
from ctcore.training.schema import Schema, Values, blocks
from ctcore.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Members:
    """Models that share a schema and settings. `values` is always `schema.values(table)`."""

    each: tuple[Member, ...]

    def __len__(self) -> int:
        return len(self.each)

    @property
    def schema(self) -> Schema:
        return self.each[0].schema

    @property
    def settings(self) -> Settings:
        return self.each[0].settings

    @property
    def architecture(self) -> Architecture:
        return self.each[0].network.architecture

    @property
    def used(self) -> NDArray[np.bool_]:
        """[members, features]: what passed each member's own filter."""
        return np.array([member.encoding.used for member in self.each])

    @property
    def learned_blanks(self) -> NDArray[np.bool_]:
        """[features]: where some member has learned what a missing value means."""
        blank = self.schema.missing_slot
        return np.logical_or.reduce([member.encoding.learned[blank] for member in self.each])

    def score(self, values: Values, members: NDArray[np.bool_] | None = None) -> Floats:
        """[members, patients], higher is worse. NaN where the mask `members` is false.

        Equal patients are scored once, since rounding depends on a row's place in a batch.
        """
        seen: dict[bytes, int] = {}
        keys = (sha256(row.tobytes()).digest() for row in values)
        twins = np.array([seen.setdefault(key, index) for index, key in enumerate(keys)], dtype=int)
        scores = np.zeros((len(self), len(values)))
        allowed = np.ones(scores.shape, dtype=bool) if members is None else members
        wanted, (member, patient) = np.zeros(scores.shape, dtype=bool), np.nonzero(allowed)
        wanted[member, twins[patient]] = True
        for rows in blocks(values, np.flatnonzero(wanted.any(axis=0))):
            scores[:, rows] = self._score_block(values[rows], wanted[:, rows])
        return np.where(allowed, scores[:, twins], np.nan)

    def _score_block(self, values: Values, wanted: NDArray[np.bool_]) -> Floats:
        scores = np.zeros(wanted.shape)
        for index in np.flatnonzero(wanted.any(axis=1)):
            scores[index, wanted[index]] = self.each[index].score(values[wanted[index]])
        return scores

    def attention(
        self, values: Values, *, member: int, layer: int, features: ArrayLike | None = None
    ) -> Attention:
        """One member's attention among the features at these positions. `layer` counts from 0."""
        if not 0 <= layer < self.settings.n_layers:
            raise InputError(f"This model has layers 1 to {self.settings.n_layers} only.")
        chosen = np.arange(values.shape[1]) if features is None else np.asarray(features, int)
        return self.each[member].attention(values, layer, chosen)

    def parts(self) -> dict[str, "Members"]:
        """Each term alone. The linear one is centred already, so the offset is the network's."""
        kept = {"linear": [1, 0, 0], "network": [0, 1, 1]} if self.settings.linear_term else {}
        return {
            name: Members(tuple(replace(member, blend=member.blend * mask) for member in self.each))
            for name, mask in kept.items()
        }

    def expected(self) -> "Members | None":
        """Members that give the log hazard by prior knowledge alone, before any outcome was seen.

        None if nothing was borrowed.
        """
        return self._linear(lambda prior: prior.expected)

    def unaided(self) -> "Members | None":
        """Linear members that give the log hazard by the same patients, with no prior knowledge.

        None if nothing was borrowed, and for a model of the second format.
        """
        return self._linear(lambda prior: prior.unaided)

    def _linear(self, coefficients: Callable[[PriorFit], Values]) -> "Members | None":
        each = [m.with_coefficients(coefficients(m.prior)) for m in self.each if m.prior]
        return Members(tuple(each)) if each else None

    def renamed(self, names: Mapping[str, str]) -> "Members":
        schema = self.schema.renamed(names)
        return Members(tuple(replace(member, schema=schema) for member in self.each))


def architecture_for(settings: Settings, kind: AttentionKind) -> Architecture:
    return Architecture(
        n_layers=settings.n_layers,
        n_heads=settings.n_heads,
        d_model=settings.d_model,
        attention=kind,
        shared_embedding=settings.shared_embedding,
        value_head=settings.value_head,
    )
