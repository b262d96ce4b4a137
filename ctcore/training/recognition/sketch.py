"""What a shared model knows of its patients: enough to recognise the cohort, but no one in it.

Each patient sets one bit, chosen by a hash of their values, among twice as many bits as patients.
Any stranger hits a set bit four times in ten, so a hit says next to nothing about a person. A file
that hits far more often holds the model's patients.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from ctcore.cohort.cohort import Cohort
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Mask, Rows
from ctcore.training.recognition.roster import Roster
from ctcore.training.recognition.signature import FEWEST_TO_COMPARE, SAMPLE, UNLIKELY, cells_in

MOST_FLAGS = 500


@dataclass(frozen=True)
class Bits:
    """`chance` is how often a stranger hits: by the hash, or by having a patient's very values."""

    hexadecimal: str
    chance: float

    @classmethod
    def of(cls, keys: Sequence[str]) -> "Bits":
        given = pd.Series([key for key in keys if key], dtype=object)
        bits = np.zeros(8 * (2 * len(given) // 8 + 1), dtype=bool)
        bits[_hashes(given) % len(bits)] = True
        doubles = float(given.duplicated(keep=False).sum() / max(len(given), 1))
        return cls(np.packbits(bits).tobytes().hex(), doubles + (1 - doubles) * float(bits.mean()))

    def suspects(self, keys: Sequence[str]) -> Mask | None:
        """Who may be among the patients. None where these keys cannot tell."""
        bits = np.unpackbits(np.frombuffer(bytes.fromhex(self.hexadecimal), dtype=np.uint8))
        given = np.array([bool(key) for key in keys])
        hit = (bits[_hashes(keys) % len(bits)] == 1) & given
        # Patients with the same key hit or miss together, so each key counts once.
        n_keys, n_hits = len({*keys} - {""}), len({*np.compress(hit, keys)})
        if bdtrc(n_hits - 1, n_keys, self.chance) < UNLIKELY:
            return hit | ~given
        return None if n_hits == n_keys else np.zeros(len(keys), dtype=bool)


@dataclass(frozen=True, kw_only=True)
class Sketch:
    """`by_values` is of the `columns`, and `by_flags` of the keys that `flag_keys` makes.

    `whole` is one hash of all the ids and values. A file with that hash is the training cohort, and
    then `folds` applies: a letter for each patient, in the order of their ids, for each repeat.
    """

    columns: tuple[str, ...] = ()
    by_values: Bits | None = None
    flags: tuple[str, ...]
    rarity: tuple[float, ...] = ()
    by_flags: Bits
    whole: str = ""
    folds: tuple[str, ...] = ()

    @classmethod
    def of_flags(cls, table: pd.DataFrame) -> "Sketch":
        """From a row of flags for each patient. A key is one patient's in ten such cohorts."""
        counts = (table == 1).sum().clip(SMALLEST_CELL).sort_index().nlargest(MOST_FLAGS)
        flags = tuple(counts.index)
        rarity = tuple((np.log(len(table) / counts) / np.log(10 * len(table))).clip(0).round(3))
        return cls(flags=flags, rarity=rarity, by_flags=Bits.of(flag_keys(table, flags, rarity)))

    @classmethod
    def of(cls, cohort: Cohort, roster: Roster) -> "Sketch":
        keys, order = _joined(roster.signature.values()), np.argsort(np.array(cohort.ids))
        letters = (np.array(repeat, dtype=np.uint8)[order] + ord("a") for repeat in roster.folds)
        return replace(
            cls.of_flags(cohort.table[[f.name for f in cohort.features if f.kind == "flag"]]),
            columns=tuple(roster.signature),
            by_values=Bits.of(keys),
            whole=_whole(cohort.ids, keys),
            folds=tuple(repeat.tobytes().decode() for repeat in letters),
        )

    def renamed(self, names: Mapping[str, str]) -> "Sketch":
        columns, flags = (
            [names.get(name, name) for name in old] for old in (self.columns, self.flags)
        )
        return replace(self, columns=tuple(columns), flags=tuple(flags))

    def training_folds(self, cohort: Cohort) -> Rows | None:
        """[repeats, patients], if this is the training cohort, whole and in any order."""
        if not self.folds or _whole(cohort.ids, self._keys(cohort)) != self.whole:
            return None
        folds = np.array([list(repeat.encode()) for repeat in self.folds]) - ord("a")
        return folds[:, np.argsort(np.argsort(np.array(cohort.ids)))]

    def suspects(self, cohort: Cohort, same_units: bool) -> Mask | None:
        """Who may be among the model's patients. None where the file gives no way to tell."""
        keys, answers = flag_keys(cohort.table, self.flags, self.rarity), list[Mask | None]()
        present = np.isin(self.flags, cohort.table.columns)
        if sum(map(bool, keys)) >= FEWEST_TO_COMPARE:
            found = self.by_flags.suspects(keys)
            # A flag that the file lacks can alter a key, and then a miss clears nobody.
            if found is not None and found.any():
                answers.append(found | ~present.all())
            elif present.sum() >= min(len(present), SAMPLE) / 2:
                answers.append(found)
        if self.by_values and same_units and (keys := self._keys(cohort)):
            answers.append(self.by_values.suspects(keys))
        given = [answer for answer in answers if answer is not None]
        return np.logical_or.reduce(given) if given else None

    def _keys(self, cohort: Cohort) -> list[str]:
        cells = cells_in(cohort.table, self.columns)
        return _joined(cells.values()) if len(cells) == len(self.columns) else []


def flag_keys(table: pd.DataFrame, flags: Sequence[str], rarity: Sequence[float] = ()) -> list[str]:
    """Each patient's commonest flags, until their `rarity` adds up to 1. Else the key is empty.

    A file with only the commonest genes thus gives most patients the same key. Earlier formats had
    no rarity: a key was all of a patient's flags, if those were three or more.
    """
    found = table.reindex(columns=table.columns.intersection(flags)) == 1
    carried = found.reindex(columns=flags, fill_value=False).to_numpy(dtype=bool, copy=True)
    enough = carried.sum(axis=1) >= 3
    if len(rarity):
        met = carried.any(axis=0)
        thousandths = carried[:, met] * np.rint(np.multiply(rarity, 1000)).astype(np.int32)[met]
        carried[:, met] &= thousandths.cumsum(axis=1, dtype=np.int32) - thousandths < 1000
        enough = thousandths.sum(axis=1) >= 1000
    return [
        np.packbits(row).tobytes().hex() if kept else ""
        for row, kept in zip(carried, enough, strict=True)
    ]


def _joined(columns: Iterable[Iterable[str]]) -> list[str]:
    return ["\t".join(row) for row in zip(*columns, strict=True)]


def _whole(ids: Sequence[str], keys: Sequence[str]) -> str:
    rows = sorted(zip(ids, keys, strict=False))
    return hashlib.sha256("\n".join(map("\t".join, rows)).encode()).hexdigest()


def _hashes(keys: Iterable[str]) -> Rows:
    digests = (hashlib.sha256(key.encode()).digest() for key in keys)
    return np.array([int.from_bytes(digest[:7]) for digest in digests], dtype=np.int64)
