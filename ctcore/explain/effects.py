"""Tables of what the model does with each feature and each pair, as log hazard ratios."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ctcore.explain.contrasts import Contrast
from ctcore.explain.what_if import affordable
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.schema import Values
from ctcore.training.strength import risk_changes
from ctcore.training.trained import Model

# Small cohorts are shuffled several times, to this many patients in all.
SHUFFLED_PATIENTS = 1000
MOST_SHUFFLES = 4
N_BLOCKS = 8
# Below this, a difference of float32 scores is rounding and has no sign.
NEGLIGIBLE = 1e-5


def across_members(effects: Floats) -> pd.DataFrame:
    """Summarise [members, rows, patients], in which NaN is a patient a member does not explain.

    `effect_low` and `effect_high` are the members' range, and `stability` is the share of members
    whose own average has the sign of the `effect`.
    """
    known = np.ma.masked_invalid(effects)
    effect, by_member = known.mean(axis=0).mean(axis=-1), known.mean(axis=-1)
    columns = {
        "effect": effect,
        "effect_low": by_member.min(axis=0),
        "effect_high": by_member.max(axis=0),
        "stability": (by_member * np.sign(effect) > NEGLIGIBLE).mean(axis=0),
    }
    return pd.DataFrame({name: np.ma.filled(column, np.nan) for name, column in columns.items()})


def permutation_importance(
    model: Model,
    values: Values,
    members: Mask,
    contrasts: Sequence[Contrast],
    outcome: Outcome,
) -> pd.DataFrame:
    """How far the held-out C-index falls when a feature is shuffled among those who have a value.

    The 95% limits are a jackknife's, over blocks of patients.
    """
    random = np.random.default_rng(0)
    columns = [contrast.column for contrast in contrasts]
    wanted = min(
        SHUFFLED_PATIENTS / len(values), affordable(model) / (members.sum() * len(columns))
    )
    n_shuffles = min(math.ceil(wanted), MOST_SHUFFLES)
    edits = np.array(
        [_shuffled(values[:, column], random) for column in columns for _ in range(n_shuffles)]
    )
    changes = risk_changes(model, values, members, np.repeat(columns, n_shuffles).tolist(), edits)
    risk = model.risk(values, members)
    shuffled = risk + np.nanmean(changes, axis=0)

    def fall(kept: Mask) -> Floats:
        judged = outcome.take(kept)
        scores = [judged.concordance(row[kept]) for row in (risk, *shuffled)]
        return scores[0] - np.reshape(scores[1:], (-1, n_shuffles)).mean(axis=1)

    block = random.permutation(len(values)) % N_BLOCKS
    importance = fall(block >= 0)
    spread = np.std([fall(block != left_out) for left_out in range(N_BLOCKS)], axis=0)
    margin = stats.t.ppf(0.975, N_BLOCKS - 1) * np.sqrt(N_BLOCKS - 1) * spread
    return pd.DataFrame(
        {
            "importance": importance,
            "importance_low": importance - margin,
            "importance_high": importance + margin,
        }
    )


def _shuffled(cells: Values, random: np.random.Generator) -> Values:
    shuffled, known = cells.copy(), ~np.isnan(cells)
    shuffled[known] = random.permutation(cells[known])
    return shuffled
