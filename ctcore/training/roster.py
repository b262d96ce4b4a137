"""The private list of a model's patients, and how they are found again in another file.

An id such as 17 is not enough, so a few of each patient's values must agree as well.
"""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.names import level_key, plain_key
from ctcore.survival.arrays import Floats

Cells = NDArray[np.object_]
Rows = NDArray[np.int64]

EVERY_MEMBER = -1
N_SIGNATURE_COLUMNS = 24
# The chance that one patient's value differs between two files.
DISAGREEMENT = 0.02
# Values alone identify a patient when a coincidence anywhere in the roster is this rare.
COINCIDENCE = 1e-4
RENAMED_SHARE = 0.05

# Ids that mean the same patient in any file. A sample's id starts with its patient's.
REGISTRIES = {
    "MSK-IMPACT": re.compile(r"(?:genie-msk-)?(p-\d{7})(?:-.*)?"),
    "TCGA": re.compile(r"(tcga[-.]\w\w[-.]\w{4})(?:[-.].*)?"),
    "GENIE": re.compile(r"(genie-.+)"),
    "UUID": re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"),
}


def registry_of(patient: str) -> str | None:
    return _identify(patient)[0]


def _identify(patient: str) -> tuple[str | None, str]:
    key = plain_key(patient)
    for registry, pattern in REGISTRIES.items():
        if found := pattern.fullmatch(key):
            return registry, found[1].replace(".", "-")
    return None, key.lstrip("0")


@dataclass(frozen=True)
class Roster:
    """`folds` is [repeats, patients], or empty. `signature` has the most varied columns."""

    ids: tuple[str, ...]
    folds: tuple[tuple[int, ...], ...]
    signature: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, cohort: Cohort, folds: NDArray[np.int64] | None) -> "Roster":
        names = sorted(feature.name for feature in cohort.features)
        sample = cohort.table.iloc[:1000]
        names.sort(key=lambda name: _coincidence(sample[name]))
        return cls(
            tuple(cohort.ids),
            () if folds is None else tuple(tuple(repeat) for repeat in folds.tolist()),
            {name: tuple(_cells(cohort.table[name])) for name in names[:N_SIGNATURE_COLUMNS]},
        )

    def find(self, cohort: Cohort) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """Which of a cohort's patients are listed here, and their folds, [repeats, patients]."""
        columns = {plain_key(column): column for column in cohort.table.columns}
        names = [name for name in self.signature if plain_key(name) in columns]
        ours = np.empty((len(names), len(self.ids)), dtype=object)
        theirs = np.empty((len(names), len(cohort)), dtype=object)
        surprise = np.empty(ours.shape)
        for index, name in enumerate(names):
            ours[index] = self.signature[name]
            theirs[index] = _cells(cohort.table[columns[plain_key(name)]])
            codes = pd.factorize(ours[index])[0]
            surprise[index] = -np.log(np.bincount(codes)[codes] / len(codes))
        # Values go missing together, as the genes of one panel do, so that marks nobody out.
        surprise[ours == ""] = 0
        rows = self._by_id(cohort.ids, ours, theirs, surprise)
        if names and (rows < 0).any():
            rows[rows < 0] = _by_values(ours, theirs[:, rows < 0], surprise)
        folds = np.array(self.folds or [[EVERY_MEMBER] * len(self.ids)])
        return rows >= 0, folds[:, rows]

    def _by_id(self, ids: list[str], ours: Cells, theirs: Cells, surprise: Floats) -> Rows:
        """Weigh each agreement by its rarity, as in record linkage."""
        exact = {patient: row for row, patient in enumerate(self.ids)}
        loose = {_identify(patient)[1]: row for row, patient in enumerate(self.ids)}
        rows = np.array([exact.get(own, loose.get(_identify(own)[1], -1)) for own in ids])
        comparable = (ours[:, rows] != "") & (theirs != "")
        evidence = np.where(ours[:, rows] == theirs, surprise[:, rows], math.log(DISAGREEMENT))
        agrees = ((evidence * comparable).sum(axis=0) >= 0) & (rows >= 0)
        if agrees.sum() < (rows >= 0).sum() / 2:
            # Two studies that both number their patients: nothing short of full agreement counts.
            agrees &= (ours[:, rows] == theirs).all(axis=0)
        registered = np.array([registry_of(patient) is not None for patient in ids])
        return np.where(agrees | registered, rows, -1)


def _by_values(ours: Cells, theirs: Cells, surprise: Floats) -> Rows:
    """Patients under new ids. Common rows count only in a file where many rare ones match."""
    position = {tuple(cells): row for row, cells in enumerate(ours.T)}
    rows = np.array([position.get(tuple(cells), -1) for cells in theirs.T])
    telling = (surprise.sum(axis=0) > math.log(ours.shape[1] / COINCIDENCE))[rows] & (rows >= 0)
    return rows if telling.sum() > RENAMED_SHARE * len(rows) else np.where(telling, rows, -1)


def _coincidence(cells: pd.Series) -> float:
    """The chance that two patients have the same value, or that either has none."""
    shares = np.bincount(pd.factorize(cells)[0] + 1)[1:] / len(cells)
    return float(1 - shares.sum() ** 2 + np.square(shares).sum())


def _cells(cells: pd.Series) -> Cells:
    """Text that is the same however a file spelled or rounded the value. Missing is empty."""
    codes, distinct = pd.factorize(cells)
    numbers = pd.to_numeric(pd.Series(distinct), errors="coerce")
    spelled = [
        level_key(cell) if math.isnan(number) else f"{number:.5g}"
        for cell, number in zip(distinct, numbers, strict=True)
    ]
    return np.array([*spelled, ""], dtype=object)[codes]
