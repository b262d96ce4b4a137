"""What an atlas lends to each of a cohort's members, before they decide how far to trust it."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.survival.arrays import Floats, Rows
from ctcore.training.fit.devices import n_workers_on, thread_pool
from ctcore.training.fit.knowledge import Lent
from ctcore.training.fit.members import Members
from ctcore.training.lending.borrowers import AtlasWeights, Borrowers
from ctcore.training.lending.lender import Lender
from ctcore.training.lending.mapping import ColumnMapping, Link, burden_scale, describe, ranked
from ctcore.training.lending.member import (
    GENERAL,
    NETWORK,
    ON_IMMUNOTHERAPY,
    AtlasMember,
    immunotherapy_weight,
)
from ctcore.training.lending.vocabulary import CANCER, N_CLINICAL
from ctcore.training.recognition.registry import hashed_folds, known_ids, registry_of
from ctcore.training.schema import Schema, Values


@dataclass(frozen=True, eq=False)
class Borrowing:
    """Member m borrows from the atlas's member m, modulo their number.

    `read` has the columns that the atlas reads. `scales` has each member's scale of TMB, and
    `means` the mean of each part of the atlas's score, among its training patients.
    """

    lender: Lender
    mapping: ColumnMapping
    read: Schema
    lent: Sequence[Lent]
    scales: Floats
    means: Floats

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        rows: Sequence[Rows],
        lender: Lender,
        mapping: ColumnMapping,
        hashed: Container[str],
    ) -> "Borrowing":
        """For members that train on these rows. The atlas may have seen the `hashed` registries."""
        read, mapping = _columns_read(cohort, lender.schema, mapping)
        translated = mapping.translate(read, read.values(cohort.table))
        ids = known_ids(cohort)
        folds = np.where([registry_of(i) in hashed for i in ids], hashed_folds(ids), -1)
        names = {lender.schema.names[target]: name for target, name in mapping.columns.items()}
        renamed = lender.schema.renamed(names)

        def lend(index: int) -> tuple[Lent, Floats, Floats]:
            training, position = rows[index], index % len(lender.members)
            scale = burden_scale(translated[training], len(lender.schema.levels[CANCER]))
            values = ranked(translated[training], scale)
            parts = lender.unseen_parts(position, values, folds[training])
            mean, member = parts.mean(axis=1), lender.members[position]
            lent = Lent(
                _scores(parts - mean[:, None]),
                np.array([1.0, immunotherapy_weight(values)[0]]),
                partial(_linear_scores, member, mapping, scale),
                replace(member, schema=renamed),
            )
            return lent, scale, mean

        with thread_pool(n_workers_on(translated)) as each:
            lent, scales, means = zip(*each(lend, range(len(rows))), strict=True)
        return cls(lender, mapping, read, lent, np.array(scales), np.array(means))

    def borrowers(self, members: Members) -> Borrowers:
        """The fitted members, each with the atlas's score on the scale of its own blend."""
        weights = [
            member.blend[0] * member.prior.trust[[1, 2, 1]]
            for member in members.each
            if member.prior
        ]
        loan = AtlasWeights(self.scales, np.array(weights), self.means)
        return Borrowers(members.each, members.schema, self.mapping, self.lender, loan)


def _scores(parts: Floats) -> Floats:
    """[patients, 2]: the atlas's general score, and what immunotherapy adds."""
    return np.column_stack([parts[GENERAL] + parts[NETWORK], parts[ON_IMMUNOTHERAPY]])


def _linear_scores(
    member: AtlasMember, mapping: ColumnMapping, scale: Floats, schema: Schema, values: Values
) -> Floats:
    return _scores(member.parts(ranked(mapping.translate(schema, values), scale), False))


def _columns_read(
    cohort: Cohort, atlas: Schema, mapping: ColumnMapping
) -> tuple[Schema, ColumnMapping]:
    """The cohort's columns that the atlas reads, and the genes that a later patient may carry.

    Nobody here has such a gene, and a later file may call it wild type or lack it. Both must
    score alike.
    """
    has_genes = mapping.n_genes > 0
    absent = [
        (target, feature)
        for target, feature in enumerate(atlas.features)
        if has_genes and target >= N_CLINICAL
        and target not in mapping.columns and feature.name not in cohort.table
    ]  # fmt: skip
    features = {feature.name: feature for feature in cohort.features}
    # A gene that nobody here carries is no feature of the cohort, and still a flag.
    for link in mapping.links:
        if link.target >= N_CLINICAL and link.levels is None:
            features.setdefault(link.column, Feature(link.column, "flag", link.column, gene=True))
    linked = dict.fromkeys(mapping.columns.values())
    present = tuple(features.get(name) or describe(name, cohort.table) for name in linked)
    genes = Schema(tuple(feature for _, feature in absent), ((),) * len(absent))
    links = [Link(feature.name, target, if_carried=True) for target, feature in absent]
    return (
        Schema.of(replace(cohort, features=present)).extended(genes),
        replace(mapping, links=(*mapping.links, *links)),
    )
