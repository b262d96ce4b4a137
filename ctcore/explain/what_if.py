"""Ask a model what it would say of edited patients. It is a black box over a matrix of values."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctcore.explain.contrasts import Contrast
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.schema import Values
from ctcore.training.strength import risk_changes, strengths
from ctcore.training.trained import Model

# Tokens x width x layers that one analysis may score: a few seconds on a laptop.
BUDGET = 1.6e7
MOST_BACKGROUNDS = 8
MOST_FEATURES, MOST_WIDE_FEATURES = 100, 24


def n_tokens(model: Model) -> float:
    """How many tokens a member gives the average patient."""
    typical = np.array([model.summary.profiles[name].typical for name in model.schema.names])
    sparse = (model.schema.kinds == "flag") & model.settings.sparse
    return max(float(model.members.used.mean(axis=0) @ np.where(sparse, typical, 1)), 1.0)


def affordable(model: Model) -> float:
    """How many times one member may score one patient, within the budget."""
    return BUDGET / (n_tokens(model) * model.settings.d_model * model.settings.n_layers)


def strongest(model: Model) -> NDArray[np.int64]:
    """The positions of the features to explain: all of them, or a wide model's strongest."""
    if len(model.features) <= MOST_FEATURES:
        return np.arange(len(model.features))
    most = MOST_WIDE_FEATURES if n_tokens(model) > MOST_FEATURES else MOST_FEATURES
    return np.sort(np.argsort(-strengths(model), kind="stable")[:most])


def main_effects(
    model: Model, values: Values, members: Mask, contrasts: Sequence[Contrast]
) -> Floats:
    """The risk at each contrast's high value less that at its low: [members, contrasts, patients].

    NaN where `members` is false, and for a gene that was not assayed.
    """
    columns = [contrast.column for contrast in contrasts]
    ends = np.array([[c.low for c in contrasts], [c.high for c in contrasts]], dtype=np.float32)
    edits = np.repeat(ends.reshape(-1, 1), len(values), axis=1)
    low, high = np.split(risk_changes(model, values, members, columns * 2, edits), 2, axis=1)
    unassayed = np.isnan(values[:, columns]) & (model.schema.kinds[columns] == "flag")
    return np.where(unassayed.T, np.nan, high - low)


def pair_effects(
    model: Model, values: Values, members: Mask, contrasts: Sequence[Contrast]
) -> Floats:
    """`r(1,1) - r(1,0) - r(0,1) + r(0,0)` for every pair: [members, pairs, backgrounds].

    Pairs are in the order of `np.triu_indices`. A background is a patient with each feature moved
    to the nearer end of its contrast, so that the four corners cost one new score for each pair.
    """
    columns = np.array([contrast.column for contrast in contrasts])
    low, high = np.array([[c.low for c in contrasts], [c.high for c in contrasts]])
    a, b = np.triu_indices(len(contrasts), 1)
    single = np.eye(len(contrasts), dtype=bool)
    flips = np.vstack([np.zeros_like(single[:1]), single, single[a] | single[b]])
    is_high = np.column_stack([contrast.side(values) == 1 for contrast in contrasts])
    each = np.clip(affordable(model) // (len(flips) * len(members)), 1, MOST_BACKGROUNDS)
    effects = []
    for patient in _backgrounds(members, each):
        rows = np.repeat(values[[patient]], len(flips), axis=0)
        rows[:, columns] = np.where(is_high[patient] ^ flips, high, low)
        risk = model.member_risk(rows, np.repeat(members[:, [patient]], len(flips), axis=1))
        base, one, both = np.split(risk, [1, 1 + len(contrasts)], axis=1)
        sign = np.where(is_high[patient, a] == is_high[patient, b], 1, -1)
        effects.append(sign * (both - one[:, a] - one[:, b] + base))
    return np.stack(effects, axis=-1)


def _backgrounds(members: Mask, each: int) -> list[int]:
    """Random patients, until every member has so many of its own."""
    chosen, counts = [], np.zeros(len(members))
    for patient in np.random.default_rng(0).permutation(members.shape[1]):
        if (counts[members[:, patient]] < each).any():
            chosen.append(int(patient))
            counts += members[:, patient]
    return chosen
