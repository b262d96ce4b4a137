"""Ask a model what it would say of edited patients. It is a black box over a matrix of values."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ctcore.explain.contrasts import Contrast
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.schema import Values
from ctcore.training.trained import Model

CELLS_AT_ONCE = 2**22
# Tokens x width x layers that one analysis may score: a few seconds on a laptop.
BUDGET = 1.6e7
MOST_BACKGROUNDS = 8
MOST_FEATURES, MOST_WIDE_FEATURES = 100, 24
# A number's 1st and 99th percentiles lie this many standard deviations apart.
PROFILE_WIDTH = 4.65


def typical_patient(model: Model) -> Values:
    """The training cohort's medians and commonest levels, with every flag at 0."""
    typical = [model.summary.profiles[name].typical for name in model.schema.names]
    return np.where(model.schema.kinds == "flag", 0, typical).astype(np.float32)


def n_tokens(model: Model) -> float:
    """How many tokens a member gives the average patient."""
    typical = np.array([model.summary.profiles[name].typical for name in model.schema.names])
    sparse = (model.schema.kinds == "flag") & model.settings.sparse
    return max(float(model.members.used.mean(axis=0) @ np.where(sparse, typical, 1)), 1.0)


def affordable(model: Model) -> float:
    """How many times one member may score one patient, within the budget."""
    return BUDGET / (n_tokens(model) * model.settings.d_model * model.settings.n_layers)


def risk_changes(
    model: Model, values: Values, members: Mask, columns: Sequence[int], edits: Values
) -> Floats:
    """How each member's risk moves when one column is replaced: [members, edits, patients].

    Edit e puts `edits[e]`, a value for each patient, in `columns[e]`. NaN where `members` is false.
    """
    base = model.member_risk(values, members)
    changes = np.repeat(0 * base[:, None], len(columns), axis=1)
    places = np.asarray(columns, dtype=int)
    old = values[:, places].T
    edit, patient = np.nonzero((edits != old) & ~(np.isnan(edits) & np.isnan(old)))
    step = max(CELLS_AT_ONCE // values.shape[1], 1)
    for first in range(0, len(edit), step):
        e, p = edit[first : first + step], patient[first : first + step]
        edited = values[p]
        edited[np.arange(len(p)), places[e]] = edits[e, p]
        changes[:, e, p] = model.member_risk(edited, members[:, p]) - base[:, p]
    return changes


@lru_cache(maxsize=4)
def strengths(model: Model) -> Floats:
    """Roughly how far each feature's usual variation moves a typical patient's risk."""
    share = model.members.used.mean(axis=0)
    # In a wide cohort, what most members dropped is noise, and not worth the time to try.
    enough = np.sort(share)[::-1][:MOST_FEATURES][-1]
    tried = {c: _tried_values(model, c) for c in np.flatnonzero(share >= min(enough, 0.5)).tolist()}
    columns = [column for column, (own, _) in tried.items() for _ in own]
    edits = np.concatenate([own for own, _ in tried.values()]).astype(np.float32)[:, None]
    everyone = np.ones((len(model.members), 1), dtype=bool)
    moved = risk_changes(model, typical_patient(model)[None], everyone, columns, edits)
    strength = np.zeros(len(share))
    for column, (_, spread) in tried.items():
        own = moved[:, np.equal(columns, column), 0].mean(axis=0)
        strength[column] = spread * np.ptp(np.append(own, 0))
    return strength


def _tried_values(model: Model, column: int) -> tuple[list[float], float]:
    """Values that span a feature, and its standard deviation as a share of that span."""
    feature = model.features[column]
    profile = model.summary.profiles[feature.name]
    if feature.kind == "number":
        return [profile.low, profile.high], 1 / PROFILE_WIDTH
    if feature.kind == "flag":
        return [1.0], (profile.typical * (1 - profile.typical)) ** 0.5
    return [float(level) for level in range(len(model.schema.levels[column]))], 1 / 3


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
