"""The private list of a model's patients, and who in another file is, or may be, one of them.

A patient is taken for new only when a value that can be trusted sets them apart from everyone here.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import DAYS_IN, Cohort, TimeUnit
from ctcore.survival.arrays import Floats, Mask, Rows, cumulative
from ctcore.training.recognition.registry import identify, known_ids
from ctcore.training.recognition.signature import (
    FEWEST_TO_COMPARE,
    MOST_ALIKE,
    MOST_RANKED,
    NEARLY_ALL,
    UNLIKELY,
    cells_in,
    compared,
    row_codes,
    signature_columns,
    spelled,
    step_of,
    too_near,
)

# In place of a fold: every member may have seen the patient, or none has.
EVERY_MEMBER, NO_MEMBER = -1, -2
# How often one patient's value differs between two files, and by how much a converted time does:
# a month is 30 days in one file, and 30.44 in another.
DISAGREEMENT = 0.02


@dataclass(frozen=True)
class Outcomes:
    """Each listed patient's time and event. They tell apart patients whose features are alike."""

    endpoint: str
    unit: TimeUnit | None
    time: tuple[float, ...]
    event: tuple[bool, ...]


@dataclass(frozen=True)
class Roster:
    """`folds` is [repeats, patients], or empty. `signature` has the most varied columns."""

    ids: tuple[str, ...]
    folds: tuple[tuple[int, ...], ...]
    signature: dict[str, tuple[str, ...]]
    outcomes: Outcomes | None = None

    @classmethod
    def of(cls, cohort: Cohort, folds: Rows | None) -> "Roster":
        outcomes = None
        if cohort.time is not None:
            columns = (tuple(array.tolist()) for array in (cohort.time, cohort.outcome.event))
            outcomes = Outcomes(cohort.endpoint, cohort.time_unit, *columns)
        return cls(
            tuple(known_ids(cohort)),
            () if folds is None else tuple(map(tuple, folds.tolist())),
            {name: tuple(spelled(cohort.table[name])) for name in signature_columns(cohort)},
            outcomes,
        )

    def renamed(self, names: Mapping[str, str]) -> "Roster":
        signature = {names.get(name, name): cells for name, cells in self.signature.items()}
        return replace(self, signature=signature)

    def find(self, cohort: Cohort) -> tuple[Rows, Mask]:
        """[repeats, patients], the fold of all whom each patient may be; and who surely is one."""
        search = _Search(self, cohort)
        by_id, sure, settled = search.by_id()
        if settled.all():
            return by_id, sure
        by_values, found = search.by_values(~settled)
        return np.where(settled, by_id, _merged(by_id, by_values)), sure | (found & ~settled)


class _Search:
    """Codes of values, [columns, patients]: `listed` for the roster, and `given` for the cohort.

    A key is one code for all of a patient's values.
    """

    def __init__(self, roster: Roster, cohort: Cohort) -> None:
        self.roster, self.cohort, n = roster, cohort, len(roster.ids)
        self.folds = np.array(roster.folds or [[EVERY_MEMBER] * n])
        cells = cells_in(cohort.table, roster.signature)
        shared = [compared(roster.signature[name], cells[name]) for name in cells]
        self.numbers = pd.DataFrame({place: numbers for place, (numbers, _) in enumerate(shared)})
        columns = [pd.factorize(numbers)[0] for numbers, trusted in shared if trusted]
        codes = np.array(columns, dtype=np.int64).reshape(len(columns), n + len(cohort))
        self.listed, self.given = codes[:, :n], codes[:, n:]
        self.listed_key, self.given_key = np.split(row_codes(columns, n + len(cohort)), [n])
        counts = [np.bincount(column + 1)[column + 1] for column in self.listed]
        self.surprise = np.log(n / np.array(counts).reshape(self.listed.shape))

    def by_id(self) -> tuple[Rows, Mask, Mask]:
        """The folds that ids give, who is listed by id, and whose id leaves nothing to look for.

        Two studies may both count from 1, so ids count only where the values bear them out: far
        more often than they would a neighbour's id.
        """
        places = {identify(id)[1]: row for row, id in enumerate(self.roster.ids)}
        places |= {id: row for row, id in enumerate(self.roster.ids)}
        pairs = zip(self.cohort.ids, known_ids(self.cohort), strict=True)
        ids = [stated if stated in places else barcode for stated, barcode in pairs]
        rows = np.array([places.get(id, places.get(identify(id)[1], -1)) for id in ids])
        registries = [identify(id)[0] for id in ids]
        registered, named = np.array([*map(bool, registries)]), ~np.char.isdigit(ids)
        linked = rows >= 0
        alike, by_chance = (
            linked & (self._evidence(other, np.arange(len(rows))) >= 0)
            for other in (rows, (rows - 1) % len(self.listed_key))
        )
        same = linked & (self.listed_key[rows] == self.given_key)
        lead = 2 * alike.sum() - linked.sum() - by_chance.sum()
        sure = linked & (registered | named & (lead >= 0) | alike & (lead > 0))
        enough = named | (linked.sum() >= FEWEST_TO_COMPARE)
        settled = sure & same & enough & (same.sum() >= NEARLY_ALL * linked.sum())
        # An id of the roster's one registry settles who a patient is, listed or not.
        listed_in = {identify(id)[0] for id in self.roster.ids}
        settled |= registered & (linked | [listed_in == {registry} for registry in registries])
        return np.where(sure, self.folds[:, rows], NO_MEMBER), sure, settled

    def by_values(self, unsettled: Mask) -> tuple[Rows, Mask]:
        """The folds that values give, and who is too like a listed patient for chance."""
        folds = self._between(self.listed_key.astype(float), self.given_key, self.given_key)
        possible, by_outcome = folds[0] != NO_MEMBER, self._by_outcome()
        # Many more patients with a double here than the roster's own have: it is that cohort again.
        by_chance = np.mean(np.bincount(self.listed_key)[self.listed_key] > 1)
        again = possible[unsettled].mean() > max((1 + by_chance) / 2, by_chance + 1 - NEARLY_ALL)
        again &= unsettled.sum() >= FEWEST_TO_COMPARE
        if by_outcome is not None:
            compatible = by_outcome[0] != NO_MEMBER
            again |= unsettled.sum() >= FEWEST_TO_COMPARE and compatible[unsettled].all()
            # In that cohort, another time is a later follow-up and not another patient.
            undecided = (folds == EVERY_MEMBER).all(axis=0) & (compatible | (not again))
            folds = np.where(undecided, by_outcome, folds)
        rows, odds = self._nearest()
        found = (odds > math.log(len(rows) / UNLIKELY)) & ~(possible & again)
        sure, unmatched = found | (possible & again), unsettled & ~possible
        edited = unmatched.any() and self._edited(unmatched, odds)
        others = np.where(edited & ~sure, EVERY_MEMBER, NO_MEMBER)
        return _merged(folds, np.where(found, self.folds[:, rows], others)), sure

    def _edited(self, unmatched: Mask, odds: Floats) -> bool:
        """Whether these patients so nearly match the listed that a difference clears nobody."""
        if (odds[unmatched] > math.log(MOST_ALIKE)).mean() >= 1 / 2:
            return True
        listed, given = self.numbers[: -len(odds)], self.numbers[-len(odds) :]
        if too_near(listed, given, unmatched):
            return True
        # Outcomes tell apart those whose features are coarse, and ranks tame a skewed column.
        listed, given = listed.iloc[:, :MOST_RANKED], given.iloc[:, :MOST_RANKED]
        if (outcomes := self.roster.outcomes) and self.cohort.time is not None:
            listed = listed.assign(time=outcomes.time, event=outcomes.event)
            given = given.assign(time=self.cohort.time, event=self.cohort.event)
        return too_near(listed.rank(), given.rank(), unmatched)

    def _by_outcome(self) -> Rows | None:
        """The folds of those with the same values, event and time. None if times do not compare."""
        listed, time, unit = self.roster.outcomes, self.cohort.time, self.cohort.time_unit
        if listed is None or time is None or not len(self.listed):
            return None
        if len({listed.endpoint, self.cohort.endpoint} - {Cohort.endpoint}) > 1:
            return None
        times = np.array(listed.time)
        if listed.unit and unit:
            factor = DAYS_IN[unit] / DAYS_IN[listed.unit]
        elif len(time) >= FEWEST_TO_COMPARE and 1 / 2 < times.mean() / (time.mean() or 1) < 2:
            factor = 1.0
        else:
            return None
        margin = np.full(len(time), (step_of(times) + step_of(time) * factor) / 2 * (1 - UNLIKELY))
        if factor != 1 or step_of(time) < step_of(times):
            margin += DISAGREEMENT * time * factor
        # Each kind of patient has a stretch of its own on one line.
        length = 2 * (max(times.max(), time.max() * factor) + margin.max() + 1)
        middle = (2 * self.given_key + self.cohort.outcome.event) * length + time * factor
        places = (2 * self.listed_key + np.array(listed.event)) * length + times
        return self._between(places, middle - margin, middle + margin)

    def _between(self, places: Floats, low: Rows | Floats, high: Rows | Floats) -> Rows:
        """The fold that all the listed patients from `low` to `high` share, for each range."""
        order = np.argsort(places, kind="stable")
        first, end = places[order].searchsorted(low), places[order].searchsorted(high, "right")
        folds, inside = self.folds[:, order], first.clip(max=len(order) - 1)
        changes = cumulative((folds[:, 1:] != folds[:, :-1]).T).T
        shared = np.where(changes[:, end - 1] == changes[:, inside], folds[:, inside], EVERY_MEMBER)
        return np.where(end > first, shared, NO_MEMBER)

    def _nearest(self) -> tuple[Rows, Floats]:
        """The listed patient who agrees most with each, and the log odds that it is no accident."""
        best, found = np.zeros(len(self.given_key)), np.zeros(len(self.given_key), dtype=int)
        # Candidates share the key, or one of the three most varied values.
        columns = zip(
            [self.listed_key, *self.listed[:3]], [self.given_key, *self.given], strict=False
        )
        for listed, given in columns:
            order = np.argsort(listed, kind="stable")
            first, end = (listed[order].searchsorted(given + more) for more in (0, 1))
            count = np.where((given >= 0) & (end - first <= MOST_ALIKE), end - first, 0)
            for place in range(count.max()):
                patients = np.flatnonzero(count > place)
                rows = order[first[patients] + place]
                evidence = self._evidence(rows, patients)
                better = evidence > best[patients]
                best[patients[better]], found[patients[better]] = evidence[better], rows[better]
        return found, best - math.log(len(self.listed_key))

    def _evidence(self, rows: Rows, patients: Rows) -> Floats:
        """The log odds that each pair is one patient: an agreement counts by its rarity."""
        listed, given = self.listed[:, rows], self.given[:, patients]
        weights = np.where(listed == given, self.surprise[:, rows], math.log(DISAGREEMENT))
        return (weights * (np.minimum(listed, given) >= 0)).sum(axis=0)


def _merged(first: Rows, second: Rows) -> Rows:
    """The fold of a patient who may be either."""
    agreed = np.where(first == second, first, EVERY_MEMBER)
    return np.where(first == NO_MEMBER, second, np.where(second == NO_MEMBER, first, agreed))
