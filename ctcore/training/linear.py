"""The default preset's linear term: a ridge Cox model that sets its own penalties.

Numbers, genes and the other features each get a prior variance, chosen to make the member's
training outcomes most probable (Laplace's approximation), so no patient is spent on tuning.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctcore.survival.cox import Floats, RiskSets, fit_cox
from ctcore.training.encoding import Encoded
from ctcore.training.schema import Schema, Values

NUMBERS, GENES, LEVELS, MISSING, INHERITED = range(5)
# Each variance starts here, and is pulled back as if by PRIOR_WEIGHT coefficients of this size.
PRIOR_SPREAD = np.array([0.15, 0.15, 0.25, 0.1, 0.3])
PRIOR_WEIGHT = 0.5
INHERITED_SHARE = 0.8
N_UPDATES = 3


@dataclass(frozen=True, eq=False)
class LinearTerm:
    """A coefficient for each slot, and each feature's mean contribution among training patients.

    A value that is not known adds nothing, as the feature's mean would.
    """

    coefficient: Values
    centre: Values

    @classmethod
    def zero(cls, schema: Schema) -> "LinearTerm":
        n_slots, n_features = len(schema.slot_feature), len(schema.features)
        return cls(np.zeros(n_slots, dtype=np.float32), np.zeros(n_features, dtype=np.float32))

    def __call__(self, schema: Schema, encoded: Encoded) -> Floats:
        parts = self.coefficient[encoded.slot] * _amounts(schema, encoded) - self.centre
        return (parts * encoded.known).sum(axis=1, dtype=float)


def fit_linear(
    schema: Schema,
    encoded: Encoded,
    time: Floats,
    event: NDArray[np.bool_],
    *,
    relevance: Floats,
    inherited: Values,
) -> LinearTerm:
    """Coefficients are shrunk towards a fitted multiple of the `inherited` ones."""
    slots = np.unique(encoded.slot[encoded.known])
    feature = schema.slot_feature[slots]
    known = encoded.known[:, feature]
    x = (encoded.slot[:, feature] == slots) * _amounts(schema, encoded)[:, feature] * known
    means = x.sum(axis=0, dtype=float) / known.sum(axis=0)
    x = (x - means) * known

    start = x @ inherited[slots]
    scale = np.sqrt(relevance[feature])
    beta = _fit_with_own_penalties(
        np.column_stack([x * scale, start]),
        time,
        event,
        offset=INHERITED_SHARE * start,
        group=np.append(_groups(schema)[slots], INHERITED),
    )
    coefficient = (INHERITED_SHARE + beta[-1]) * inherited
    coefficient[slots] += beta[:-1] * scale
    centre = np.bincount(feature, coefficient[slots] * means, minlength=len(schema.features))
    return LinearTerm(coefficient.astype(np.float32), centre.astype(np.float32))


def _fit_with_own_penalties(
    x: Floats, time: Floats, event: NDArray[np.bool_], *, offset: Floats, group: NDArray[np.int64]
) -> Floats:
    """Alternate Newton steps with MacKay's update of each group's variance."""
    sets, n_groups = RiskSets(time, event), len(PRIOR_SPREAD)
    beta, variance = np.zeros(x.shape[1]), PRIOR_SPREAD**2
    for _ in range(2):
        beta = fit_cox(
            x, time, event, penalty=1 / variance[group], offset=offset, start=beta
        ).coefficients
        score, information = sets.derivatives(x, x @ beta + offset)
        target = score + information @ beta
        for _ in range(N_UPDATES):
            covariance = np.linalg.inv(information + np.diag(1 / variance[group]))
            beta = covariance @ target
            determined = np.bincount(group, 1 - covariance.diagonal() / variance[group], n_groups)
            squares = np.bincount(group, beta**2, n_groups)
            variance = (squares + PRIOR_WEIGHT * PRIOR_SPREAD**2) / (determined + PRIOR_WEIGHT)
    penalty = 1 / variance[group]
    return fit_cox(x, time, event, penalty=penalty, offset=offset, start=beta).coefficients


def _amounts(schema: Schema, encoded: Encoded) -> Values:
    """What multiplies a slot's coefficient: the value, or one for a level or a missing value."""
    indicator = (schema.kinds == "category") | (encoded.slot == schema.missing_slot)
    return np.where(indicator, np.float32(1), encoded.value)


def _groups(schema: Schema) -> NDArray[np.int64]:
    genes = np.array([feature.gene for feature in schema.features])
    group = np.select([schema.kinds == "number", genes], [NUMBERS, GENES], LEVELS)
    by_slot = group[schema.slot_feature]
    by_slot[schema.missing_slot] = MISSING
    return by_slot
