"""The second-order Shapley-Taylor index (Sundararajan et al. 2020), as weights on sets' scores."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import sparse

from ctcore.survival.arrays import Floats, Mask

# A pair of players, the set that they join (one bit for each player), and its weight.
Meeting = tuple[int, int, int, float]


@dataclass(frozen=True, eq=False)
class SetsToScore:
    """`sets`, [sets, players], are to be scored. The first is empty and the last is everyone."""

    sets: Mask
    weights: sparse.csr_array

    def cells(self, scores: Floats) -> Floats:
        """[rows, sets] to [rows, players, players], which adds up to last score less first."""
        n = self.sets.shape[1]
        return np.asarray(self.weights @ scores.T).T.reshape(len(scores), n, n)


def sets_in_an_order(n_players: int) -> int:
    return 1 + n_players * (n_players + 1) // 2


@lru_cache(maxsize=128)
def plan(n_players: int, n_orders: int) -> SetsToScore:
    """From so many orders of the players, or from all of them where that costs no more.

    A player's own cell is its effect alone. In an order, each earlier player changes that effect,
    and the change is split over the pair's two cells.
    """
    n = n_players
    exact = 2**n <= n_orders * sets_in_an_order(n)
    meetings = _every_meeting(n) if exact else _drawn_meetings(n, n_orders)
    *whole, weight = np.array(list(meetings)).reshape(-1, 4).T
    (i, j, before), player = np.array(whole, dtype=int), np.arange(n)
    terms = [
        (player * (n + 1), 1 << player, np.ones(n)),
        (player * (n + 1), 0 * player, -np.ones(n)),
    ]
    for added, sign in ((0, 1), (1 << i, -1), (1 << j, -1), (1 << i | 1 << j, 1)):
        terms += [(cell, before | added, sign * weight / 2) for cell in (i * n + j, j * n + i)]
    cell, scored, weights = map(np.concatenate, zip(*terms, strict=True))
    sets = np.union1d(scored, [0])
    matrix = sparse.csr_array(
        (weights, (cell, sets.searchsorted(scored))), shape=(n * n, len(sets))
    )
    return SetsToScore(sets[:, None] >> player & 1 == 1, matrix)


def _every_meeting(n: int) -> Iterator[Meeting]:
    """Each set's weight is the share of orders in which just it comes before both of the pair."""
    for i, j in combinations(range(n), 2):
        for before in range(2**n):
            if not before & (1 << i | 1 << j):
                yield i, j, before, 2 / n / math.comb(n - 1, before.bit_count())


def _drawn_meetings(n: int, n_orders: int) -> Iterator[Meeting]:
    """Every second order is the one before it reversed, which cancels much of the noise."""
    random, order = np.random.default_rng(0), list(range(n))
    for turn in range(n_orders):
        order = order[::-1] if turn % 2 else random.permutation(n).tolist()
        before = 0
        for place, first in enumerate(order):
            yield from ((first, later, before, 1 / n_orders) for later in order[place + 1 :])
            before |= 1 << first
