"""One layer's attention for many patients, and its average over any group of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctcore.explain.vis import choose_k, vis
from ctcore.survival.cox import Floats
from ctcore.training.members import Members
from ctcore.training.schema import Values

Mask = NDArray[np.bool_]

PATIENTS_AT_ONCE = 128
N_RESAMPLES = 200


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
        count = count.astype(np.float32)
        rows = self.present * self.carries if carriers else self.assayed
        weights = self.weights * self.carries[:, :, None] if carriers else self.weights
        total = np.tensordot(count, weights, axes=1).astype(float)
        n = np.tensordot(count, rows[:, :, None] * self.assayed[:, None, :], axes=1)
        return np.divide(total, n, out=np.zeros_like(total), where=n > 0)

    def vis(self, patients: ArrayLike | None = None, *, carriers: bool = False) -> Floats:
        """Each feature's VIS in one patient or any group. The arguments are those of `mean`."""
        return vis(self.mean(patients, carriers=carriers), self.k)

    def vis_interval(self, *, carriers: bool = False) -> Floats:
        """The 95% limits of everyone's VIS, [2, f], by resampling patients."""
        n = len(self.weights)
        counts = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), size=N_RESAMPLES)
        resampled = self.vis(counts, carriers=carriers)
        has_carrier = counts @ (self.present * self.carries) > 0
        resampled = np.where(has_carrier | (not carriers), resampled, np.median(resampled, axis=0))
        return np.quantile(resampled, [0.025, 0.975], axis=0)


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
        own, has_token = _over_heads(members, values[rows], int(member), layer, columns)
        weights[rows] += own
        present[rows] += has_token
        received = own.sum(axis=1) / has_token.sum(axis=1, keepdims=True).clip(min=1)
        profile[rows] += received - received.mean(axis=0)
        by_member.append(own.mean(axis=0))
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


def _over_heads(
    members: Members, values: Values, member: int, layer: int, columns: NDArray[np.int64]
) -> tuple[Values, Mask]:
    weights, present = [], []
    for start in range(0, len(values), PATIENTS_AT_ONCE):
        chunk = values[start : start + PATIENTS_AT_ONCE]
        attention = members.attention(chunk, member=member, layer=layer, features=columns)
        weights.append(attention.weights.mean(axis=1))
        present.append(attention.present)
    return np.concatenate(weights), np.concatenate(present)
