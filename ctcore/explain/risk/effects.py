"""Tables of what the model does with each feature, on the scale of its risk."""

import math
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import pandas as pd

from ctcore.explain.budget import affordable
from ctcore.explain.risk.cohort_maps import across_members
from ctcore.explain.risk.contrasts import Contrast
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.resampling import jackknife
from ctcore.training.schema import Values
from ctcore.training.strength import Scorer, risk_changes
from ctcore.training.trained import Model

# Small cohorts are shuffled several times, to this many patients in all.
SHUFFLED_PATIENTS = 1000
MOST_SHUFFLES = 4
N_BLOCKS = 8


def main_effects(
    model: Scorer, values: Values, members: Mask, contrasts: Sequence[Contrast]
) -> pd.DataFrame:
    """The risk at each contrast's high value less that at its low, in those who were assayed."""
    places = [contrast.column for contrast in contrasts]
    ends = [(c.column, c.low) for c in contrasts] + [(c.column, c.high) for c in contrasts]
    distinct, back = np.unique(ends, axis=0, return_inverse=True)
    edits = np.repeat(distinct[:, 1:].astype(np.float32), len(values), axis=1)
    changes = risk_changes(model, values, members, distinct[:, 0].astype(int).tolist(), edits)
    low, high = np.split(changes[:, back.ravel()], 2, axis=1)
    unassayed = np.isnan(values[:, places]) & (model.schema.kinds[places] == "flag")
    known = np.ma.masked_invalid(np.where(unassayed.T, np.nan, high - low))
    return pd.DataFrame(across_members(known.mean(axis=0).mean(axis=-1), known.mean(axis=-1)))


def permutation_importance(
    model: Model,
    values: Values,
    members: Mask,
    contrasts: Sequence[Contrast],
    outcome: Outcome,
) -> pd.DataFrame:
    """How far the held-out concordance falls when a feature is shuffled among those who have it.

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
    without_each = np.transpose([fall(block != left_out) for left_out in range(N_BLOCKS)])
    estimates = map(astuple, map(jackknife, fall(block >= 0), without_each))
    return pd.DataFrame(estimates, columns=["importance", "importance_low", "importance_high"])


def _shuffled(cells: Values, random: np.random.Generator) -> Values:
    shuffled, known = cells.copy(), ~np.isnan(cells)
    shuffled[known] = random.permutation(cells[known])
    return shuffled
