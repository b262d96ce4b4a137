"""One layer's attention for many patients, and its average over any group of them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ctcore.explain.attention.vis import choose_k, vis
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.fit.members import Members
from ctcore.training.schema import Values

PATIENTS_AT_ONCE = 128
N_RESAMPLES = 200
STRONG_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class CohortAttention:
    """Attention averaged over heads, and over the members that explain each patient.

    `weights` is [patients, f, f], and a row is what that feature attends to. These are
    [patients, f]: `present`, the share of the members that gave the feature a token; `assayed`,
    false only for a flag that was not measured; `carries`, false for a flag that is not 1; and
    `profile`, the attention that a feature receives, less what the same members usually give it.
    `by_member` is each member's own average, [members, f, f].
    """

    weights: Values
    present: Values
    assayed: Mask
    carries: Mask
    profile: Values
    by_member: Values

    @cached_property
    def k(self) -> int:
        return choose_k(self.present.sum(axis=1))

    def mean(self, patients: ArrayLike | None = None, *, carriers: bool = False) -> Floats:
        """The average matrix of the patients in a mask: [..., patients] to [..., f, f].

        An absent token counts as zero, unless each row is averaged over its `carriers` only. A
        gene that was not assayed counts in neither. In place of a mask, numbers weigh patients.
        """
        count = np.ones(len(self.weights)) if patients is None else np.asarray(patients)
        used = np.flatnonzero(np.atleast_2d(count).any(axis=0))
        count, weights = count[..., used].astype(np.float32), self.weights[used]
        rows = assayed = self.assayed[used].astype(np.float32)
        if carriers:
            rows = (self.present * self.carries)[used]
            weights *= self.carries[used, :, None]
        total = np.tensordot(count, weights, axes=1).astype(float)
        n = np.tensordot(count, rows[:, :, None] * assayed[:, None, :], axes=1)
        return np.divide(total, n, out=np.zeros_like(total), where=n > 0)

    def vis(self, patients: ArrayLike | None = None, *, carriers: bool = False) -> Floats:
        """Each feature's VIS in one patient or any group. The arguments are those of `mean`."""
        return vis(self.mean(patients, carriers=carriers), self.k)

    def resample(self, patients: Mask) -> NDArray[np.int64]:
        """Bootstrap draws from these patients, as counts: [draws, patients]."""
        n = int(patients.sum())
        counts = np.zeros((N_RESAMPLES, len(patients)), dtype=np.int64)
        counts[:, patients] = np.random.default_rng(0).multinomial(n, [1 / n] * n, N_RESAMPLES)
        return counts

    def vis_estimate(self, *, carriers: bool = False) -> Floats:
        """Everyone's VIS and its 95% limits, [3, f]. Among carriers, NaN if there are none."""
        everyone = np.ones(len(self.weights), dtype=bool)
        counts = np.vstack([everyone, self.resample(everyone)])
        scores = pd.DataFrame(self.vis(counts, carriers=carriers))
        if carriers:
            scores = scores.where(counts @ (self.present * self.carries) > 0)
        return np.vstack([scores.iloc[0], scores.iloc[1:].quantile([0.025, 0.975])])

    def stability(self) -> Floats:
        """The share of members in which each pair is among the strongest tenth of pairs."""
        a, b = np.triu_indices(self.weights.shape[1], 1)
        strength = self.by_member[:, a, b] + self.by_member[:, b, a]
        ranks = pd.DataFrame(-strength).rank(axis=1, method="max").to_numpy()
        return (ranks <= math.ceil(STRONG_SHARE * len(a))).mean(axis=0)


def cohort_attention(
    members: Members,
    values: Values,
    explains: Mask | None = None,
    *,
    layer: int = 0,
    features: ArrayLike | None = None,
) -> CohortAttention:
    """`explains` is [members, patients]: who explains whom, by default all. Layers count from 0.

    `features` are positions in the schema, by default all of them.
    """
    columns = np.arange(values.shape[1]) if features is None else np.asarray(features)
    if explains is None:
        explains = np.ones((len(members), len(values)), dtype=bool)
    n, f = len(values), len(columns)
    weights = np.zeros((n, f, f), dtype=np.float32)
    present, profile = np.zeros((2, n, f), dtype=np.float32)
    by_member = []
    for member in np.flatnonzero(explains.any(axis=1)):
        rows = np.flatnonzero(explains[member])
        attention, has_token = over_heads(members, values[rows], int(member), layer, columns)
        weights[rows] += attention
        present[rows] += has_token
        received = attention.sum(axis=1) / has_token.sum(axis=1, keepdims=True).clip(min=1)
        profile[rows] += received - received.mean(axis=0)
        by_member.append(attention.mean(axis=0))
    n_members = explains.sum(axis=0, dtype=np.float32).clip(min=1)[:, None]
    flag, chosen = members.schema.kinds[columns] == "flag", values[:, columns]
    return CohortAttention(
        weights=weights / n_members[:, :, None],
        present=present / n_members,
        assayed=~(flag & np.isnan(chosen)),
        carries=~flag | (chosen == 1),
        profile=profile / n_members,
        by_member=np.stack(by_member),
    )


def over_heads(
    members: Members, values: Values, member: int, layer: int, columns: NDArray[np.int64]
) -> tuple[Values, Mask]:
    """One member's attention, [patients, f, f], and which tokens each patient has."""
    weights, present = [], []
    for start in range(0, len(values), PATIENTS_AT_ONCE):
        chunk = values[start : start + PATIENTS_AT_ONCE]
        attention = members.attention(chunk, member=member, layer=layer, features=columns)
        weights.append(attention.weights.mean(axis=1))
        present.append(attention.present)
    return np.concatenate(weights), np.concatenate(present)
