"""Rows of one cohort that may be one patient. They share a fold, so neither scores the other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaincc, pdtrc

from ctcore.cohort.cohort import Cohort
from ctcore.notices import Notice
from ctcore.survival.arrays import Rows
from ctcore.training.recognition.signature import (
    MOST_ALIKE,
    UNLIKELY,
    coincidence,
    row_codes,
    signature_columns,
)

# A larger group of identical rows is a common kind of patient, and would unbalance the folds.
LARGEST_SHARE, ALWAYS_GROUPED = 0.02, 4
# Pairs with the same features and another outcome are reported if so many come this seldom.
ONLY_CHANCE = 0.01


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """`group` is the same for rows that must share a fold."""

    group: Rows
    notices: tuple[Notice, ...]


def lookalikes(cohort: Cohort) -> Lookalikes:
    """Rows with the same features, or with the same outcome and features too close for chance."""
    n, table = len(cohort), cohort.table[signature_columns(cohort)]
    features = row_codes([table[name].to_numpy() for name in table], n)
    outcome = row_codes(list(cohort.outcome.arrays.values()), n)
    largest = max(LARGEST_SHARE * n, ALWAYS_GROUPED)
    same = _links(features, largest)
    suspect = [_links(row_codes([features, outcome], n), largest), _close(table, outcome)]
    by_chance = np.prod([coincidence(table[name]) for name in table]) * n * (n - 1) / 2
    if by_chance < 1 / 2 and pdtrc(same.shape[1] - 1, by_chance) < ONLY_CHANCE:
        suspect.append(same)
    links = np.hstack([same, *suspect])
    group = connected_components(coo_array((np.ones(links.shape[1]), tuple(links)), (n, n)))[1]
    if not (n_suspect := len(np.unique(np.hstack(suspect)))):
        return Lookalikes(group, ())
    notice = (
        f"{n_suspect:,} rows look like the same patient as another row. Such rows share a fold, so "
        "neither helps to score the other. If patients were entered twice, remove the copies: they "
        "make every interval too narrow."
    )
    return Lookalikes(group, (Notice("lookalikes", notice),))


def _links(codes: Rows, largest: float) -> Rows:
    """[2, links]: each row, and the first with its code."""
    first, rows = np.unique(codes, return_index=True)[1][codes], np.arange(len(codes))
    return np.array([first, rows])[:, (first != rows) & (np.bincount(codes)[codes] <= largest)]


def _close(table: pd.DataFrame, outcome: Rows) -> Rows:
    """By Fisher's method, from each column's chance of two values being so near."""
    order = np.argsort(outcome, kind="stable")
    order = order[np.bincount(outcome)[outcome[order]] <= MOST_ALIKE]
    pairs = np.hstack([[order[:-gap], order[gap:]] for gap in range(1, MOST_ALIKE)])
    a, b = pairs = pairs[:, outcome[pairs[0]] == outcome[pairs[1]]]
    surprise = np.zeros(len(a))
    for _, cells in table.items():
        codes = pd.factorize(cells, sort=True)[0]
        share = np.bincount(codes + 1)[codes + 1] / len(codes)
        chance = np.where(codes[a] == codes[b], share[a], 1.0)
        if cells.dtype != object:
            rank = cells.rank(pct=True).to_numpy()
            chance = np.minimum(2 * np.abs(rank[a] - rank[b]) + share[a], 1)
        surprise -= np.log(np.where(np.minimum(codes[a], codes[b]) < 0, 1, chance))
    return pairs[:, gammaincc(table.shape[1], surprise) * len(a) < UNLIKELY]
