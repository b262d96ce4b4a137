"""Plain ridge regression on a model's own patients and columns: the rival that travels with it.

A baseline that learns only from a small validation cohort is handicapped against a model that
learned from a large one. So each member has a ridge Cox or logistic fit beside it, from the same
training rows and features, which scores the patients whom that member may score.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask, Rows
from ctcore.survival.regression.likelihood import Likelihood, Stratified, fit_ridge
from ctcore.training.fit.devices import n_workers_on, thread_pool
from ctcore.training.fit.encoding import Encoded
from ctcore.training.fit.knowledge import Lent
from ctcore.training.fit.member import Member
from ctcore.training.fit.members import Members
from ctcore.training.schema import Values, blocks

ALONE, POOLED, WITH_PRIOR, WITH_ATLAS = NAMES = "cox", "cox_pooled", "cox_prior", "cox_atlas"
# The weight of what is known beforehand starts from 1, with this standard deviation.
TRUST_SPREAD = 0.5
# Three to each power of ten, over the range that a comparison's ridge baseline is tuned on.
PENALTIES = np.geomspace(0.3, 30_000, 16)


@dataclass(frozen=True, eq=False)
class Ridge:
    """For each member: a `coefficient` for each slot of its schema, an `intercept`, and its `trust`
    in the risk that prior knowledge expects.

    They give the member's training patients scores with a mean of 0 and a spread of 1.
    """

    coefficient: Floats
    intercept: Floats
    trust: Floats

    def score(self, members: Members, values: Values, allowed: Mask | None = None) -> Floats:
        """[members, patients], higher is worse. NaN where the mask `allowed` is false."""
        scores = np.full((len(members), len(values)), np.nan)
        for index, member in enumerate(members.each):
            for part in blocks(values, None if allowed is None else allowed[index]):
                encoded = _encode(member, values[part])
                parts = self.coefficient[index, encoded.slot] * encoded.amounts(member.schema)
                scores[index, part] = parts.sum(axis=1)
        if self.trust.any() and (expected := members.expected()):
            scores += self.trust[:, None] * expected.score(values, allowed)
        return scores + self.intercept[:, None]


def fit_ridges(
    members: Members,
    values: Values,
    outcome: Outcome,
    rows: Sequence[Rows],
    pooled: Cohort | None,
    lent: Sequence[Lent],
) -> dict[str, Ridge]:
    """A fit to each member's `rows`, and one more for each other thing that the model was given.

    Those are the `pooled` patients whom it pre-trained on, who keep a baseline of their own, and
    the prior knowledge of the lexicon, with what an atlas has `lent` to each member.
    """
    others = None if pooled is None else members.schema.values(pooled.table)

    def fit(index: int) -> dict[str, tuple[Floats, float, float]]:
        member, likelihood = members.each[index], outcome.take(rows[index]).likelihood
        used = np.flatnonzero(member.encoding.used[member.schema.slot_feature])
        x, expected = _design(member, values, rows[index], used)
        fits = {ALONE: fit_likeliest(x, likelihood)}
        if pooled is not None and others is not None:
            everyone = np.vstack([x, _design(member, others, None, used)[0]])
            both = _stacked(likelihood, pooled.outcome.likelihood)
            fits[POOLED] = fit_likeliest(everyone, both, n_own=len(x))
        if member.prior:
            if lent:
                expected += lent[index].scores @ lent[index].trust
            fits[WITH_ATLAS if lent else WITH_PRIOR] = fit_likeliest(x, likelihood, expected)
        for name, (coefficient, intercept, trust) in fits.items():
            by_slot = np.zeros(len(members.schema.slot_feature))
            by_slot[used] = coefficient
            fits[name] = by_slot, intercept, trust
        return fits

    with thread_pool(n_workers_on(values)) as each:
        fits = list(each(fit, range(len(members))))
    return {
        name: Ridge(*map(np.array, zip(*(found[name] for found in fits), strict=True)))
        for name in fits[0]
    }


def fit_trust(expected: Floats, likelihood: Likelihood) -> float:
    """The weight that these outcomes give to a risk that was known before them."""
    more = fit_ridge(expected[:, None], likelihood, penalty=TRUST_SPREAD**-2, offset=expected)
    return 1 + float(more.coefficients[0])


def _stacked(first: Likelihood, second: Likelihood) -> Likelihood:
    event = np.append(first.event, second.event)
    before, after = np.split(np.arange(len(event)), [len(first.event)])
    return Stratified(event, [(before, first), (after, second)])


def fit_likeliest(
    x: Values, likelihood: Likelihood, expected: Floats | None = None, n_own: int | None = None
) -> tuple[Floats, float, float]:
    """The coefficients, intercept and trust. The first `n_own` patients are the cohort's."""
    varies = np.ptp(x, axis=0) > 0
    columns, coefficient = x[:, varies].astype(float), np.zeros(len(varies))
    trust = 0.0 if expected is None else fit_trust(expected, likelihood)
    offset = np.zeros(len(x)) if expected is None else trust * expected
    penalty, guess = _likeliest_penalty(columns, likelihood, offset)
    fit = fit_ridge(columns, likelihood, penalty=penalty, offset=offset, start=guess)
    coefficient[varies] = fit.coefficients
    scores = (columns @ fit.coefficients + offset)[:n_own]
    spread = float(scores.std()) or 1.0
    return coefficient / spread, -float(scores.mean()) / spread, trust / spread


def _design(
    member: Member, values: Values, rows: Rows | None, slots: Rows
) -> tuple[Values, Floats]:
    """[rows, slots], and the risk that the lexicon expects for each row, or else zero."""
    schema, x, expected = member.schema, [], []
    prior = member.prior and member.with_coefficients(member.prior.expected).linear
    features = schema.slot_feature[slots]
    for part in blocks(values, rows):
        encoded = _encode(member, values[part])
        x.append((encoded.slot[:, features] == slots) * encoded.amounts(schema)[:, features])
        expected.append(prior(schema, encoded) if prior else np.zeros(len(part)))
    return np.vstack(x), np.concatenate(expected)


def _likeliest_penalty(x: Floats, likelihood: Likelihood, offset: Floats) -> tuple[float, Floats]:
    """The penalty under which the outcomes are most probable, and about what it will fit.

    Laplace's approximation round the offset gives all the penalties from one decomposition, where
    cross-validation would take dozens of fits.
    """
    score, information = likelihood.derivatives(x - x.mean(axis=0), offset)
    curvature, directions = np.linalg.eigh(information)
    pull, shrunk = score @ directions, curvature.clip(min=0) + PENALTIES[:, None]
    best = (pull**2 / shrunk - np.log(shrunk / PENALTIES[:, None])).sum(axis=1).argmax()
    return float(PENALTIES[best]), directions @ (pull / shrunk[best])


def _encode(member: Member, values: Values) -> Encoded:
    """A model may read more features than its members do, and those come last."""
    schema = member.schema
    return member.encoding.encode(schema, values[:, : len(schema.features)], member.settings)
