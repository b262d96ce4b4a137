"""Columns that go with one known to come from follow-up: its flag, details and regroupings."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.intake.suggest.checks import FALSE_ALARMS, MIN_GROUP, threshold
from ctcore.intake.suggest.clocks import SLIPS, Clock, share_of_follow_up
from ctcore.intake.suggest.ranks import ranks
from ctcore.survival.arrays import Floats, Mask

Codes = NDArray[np.int64]

MOST_LEVELS = 12
# A status may have a third value, for a competing event.
STATUS_LEVELS = 3
# Goodman and Kruskal's lambda, from which one column is another in other words.
SAME_GROUPS = 0.95
TELLING_AUC = 0.9
# A very strong baseline factor can hold only patients with the event, but not so many of them.
BY_CHANCE = 1e-6


def codes_of(cells: pd.Series) -> Codes | None:
    """Each patient's level, or -1 for none. None if there are many levels."""
    codes = pd.factorize(cells, sort=True)[0]
    return codes if 0 <= codes.max() < MOST_LEVELS else None


class Candidates:
    """The columns that may still be features, as levels and gaps to compare others with."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.names, self.filled = table.columns, table.notna().to_numpy(dtype=np.float32)
        coded = {n: codes for n, cells in table.items() if (codes := codes_of(cells)) is not None}
        self.grouped = pd.Index(coded, dtype=object)
        self.n_levels = np.array([codes.max() + 1 for codes in coded.values()], dtype=np.int64)
        self.first = np.cumsum(self.n_levels) - self.n_levels
        self.owner = np.repeat(np.arange(len(coded)), self.n_levels)
        self.marks = np.hstack([np.zeros((len(table), 0), "f4"), *map(_one_hot, coded.values())])
        self.threshold = threshold(len(self.owner))

    def regroupings(self, codes: Codes) -> list[str]:
        """The columns that these levels give, or that give them."""
        if not len(self.grouped):
            return []
        counts = _one_hot(codes).T @ self.marks
        by_level = np.add.reduceat(counts, self.first, axis=1)
        n = by_level.sum(axis=0)
        commonest = np.maximum.reduceat(counts.sum(axis=0), self.first)
        given = np.maximum.reduceat(counts, self.first, axis=1).sum(axis=0)
        giving = np.add.reduceat(counts.max(axis=0), self.first)
        found = _explains(n - commonest, n - given, len(counts))
        found |= _explains(n - by_level.max(axis=0), n - giving, self.n_levels)
        return list(self.grouped[found])

    def filled_only_for(self, who: Mask, among: Mask) -> list[str]:
        """The columns that most of these patients have, and nobody else `among` those."""
        if not len(self.names):
            return []
        inside, outside = who @ self.filled, (among & ~who) @ self.filled
        most = 0.5 if who.mean() <= 0.7 else 1 - SLIPS
        slips = SLIPS * min(who.sum(), (among & ~who).sum())
        only = (outside <= slips) & (inside >= most * who.sum())
        return list(self.names[only & _unlikely(inside, who, among, FALSE_ALARMS / len(only))])

    def subgroups(self, who: Mask, among: Mask) -> dict[str, Mask]:
        """By column, the patients of a level that hardly anyone but these has."""
        inside, outside = who @ self.marks, (among & ~who) @ self.marks
        expected = (inside + outside) * (among & ~who).sum() / among.sum()
        only = (outside <= expected / 10) & (self.n_levels[self.owner] <= STATUS_LEVELS)
        beyond_slips = np.maximum(inside - 4 * outside, 0)
        found = np.flatnonzero(only & _unlikely(beyond_slips, who, among, BY_CHANCE))
        return {self.grouped[self.owner[mark]]: self.marks[:, mark] == 1 for mark in found}

    def statuses(self, values: Floats, clock: Clock) -> list[str]:
        """The columns that tell when these times stop short of follow-up, the clearest first."""
        known = (values > 0) & (clock.time > 0)
        if known.sum() < 2 * MIN_GROUP or not len(self.grouped):
            return []
        share = share_of_follow_up(values, clock)
        tests = [(known, share), (known & ~clock.ended, share)]
        # With another origin, every time falls short by about the same amount.
        tests += [(rows, (1 - share) * clock.time) for rows, _ in tests]
        # A longer endpoint, whose event is this one's if both end.
        if (share > 1).sum() >= MIN_GROUP:
            tests.append((share == 1, clock.ended.astype(float)))
        area = np.max([self._areas(rows, score) for rows, score in tests], axis=0)
        area = np.maximum.reduceat(area, self.first) * (self.n_levels <= STATUS_LEVELS)
        ranked = np.argsort(-area, kind="stable")
        return list(self.grouped[ranked[area[ranked] >= TELLING_AUC]])

    def _areas(self, rows: Mask, score: Floats) -> Floats:
        """For each level, the AUC of a score for having it, or 0 if that could be chance."""
        marks = self.marks[rows]
        n, sums = marks.sum(axis=0), ranks(score[rows]) @ marks
        n_others = np.add.reduceat(n, self.first)[self.owner] - n
        others = np.add.reduceat(sums, self.first)[self.owner] - sums
        apart = np.abs(sums / np.maximum(n, 1) - others / np.maximum(n_others, 1))
        area = 0.5 + apart / max(len(marks), 1)
        size = np.sqrt(12 * n * n_others / np.maximum(n + n_others, 1))
        return np.where((area - 0.5) * size >= self.threshold, area, 0)


def cover(subgroups: Iterable[Mask], who: Mask) -> bool:
    """Whether several subgroups, such as sites of relapse, make up nearly all of these patients."""
    parts = list(subgroups)
    return len(parts) > 1 and np.any(parts, axis=0)[who].mean() >= 0.8


def _one_hot(codes: Codes) -> NDArray[np.float32]:
    return (codes[:, None] == np.arange(codes.max() + 1)).astype(np.float32)


def _explains(wrong: Floats, still_wrong: Floats, n_levels: Codes | int) -> Mask:
    """Whether knowing a level avoids nearly all wrong guesses, and more than levels do by luck."""
    return (still_wrong <= (1 - SAME_GROUPS) * wrong) & (wrong >= MIN_GROUP + 2 * n_levels)


def _unlikely(n_inside: Floats, who: Mask, among: Mask, chance: float) -> Mask:
    """Whether so many patients, drawn at random, would seldom all be among `who`."""
    drawn = np.arange(who.sum())
    logs = np.cumsum(np.log((who.sum() - drawn) / (among.sum() - drawn)))
    return np.r_[0, logs][n_inside.astype(int)] <= np.log(chance)
