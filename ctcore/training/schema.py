"""A model's features by name, and how a table becomes a matrix of their values."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.lexicon.names import level_key, plain_key
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Mask, Rows

Values = NDArray[np.float32]

# A rarer level cannot be learned, and naming it in a shared model could point at a patient.
MIN_PATIENTS = SMALLEST_CELL
AT_ONCE = 200
CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Schema:
    """`levels` has each feature's categories, and is empty for numbers and flags.

    A feature owns consecutive slots: one for its value, or one for each level, and then one for
    its missing value.
    """

    features: tuple[Feature, ...]
    levels: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, cohort: Cohort) -> "Schema":
        """Sorted by name, so that nothing depends on the order of a file's columns."""
        features = tuple(sorted(cohort.features, key=lambda feature: feature.name))
        levels = tuple(
            _common_levels(cohort.table[feature.name]) if feature.kind == "category" else ()
            for feature in features
        )
        return cls(features, levels)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        return np.array([feature.kind for feature in self.features])

    @cached_property
    def gene_column(self) -> NDArray[np.int64]:
        """For a hotspot or a class, its gene's position. For any other feature, -1."""
        place: dict[str | None, int] = {name: index for index, name in enumerate(self.names)}
        return np.array([place.get(f.variant_of, -1) for f in self.features], dtype=np.int64)

    @cached_property
    def is_variant(self) -> NDArray[np.bool_]:
        return self.gene_column >= 0

    @cached_property
    def missing_slot(self) -> NDArray[np.int64]:
        return np.cumsum([max(len(levels), 1) + 1 for levels in self.levels]) - 1

    @cached_property
    def first_slot(self) -> NDArray[np.int64]:
        return np.append(0, self.missing_slot[:-1] + 1)

    @cached_property
    def slot_feature(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.features)), self.missing_slot - self.first_slot + 1)

    @cached_property
    def feature_keys(self) -> list[tuple[str, str]]:
        """What identifies a feature between models."""
        return [(feature.name, feature.kind) for feature in self.features]

    @cached_property
    def slot_keys(self) -> list[tuple[str, str, str | None]]:
        """What identifies a slot between models."""
        return [
            (name, kind, level)
            for (name, kind), levels in zip(self.feature_keys, self.levels, strict=True)
            for level in [*(map(level_key, levels) if levels else [""]), None]
        ]

    def take(self, columns: Iterable[int]) -> "Schema":
        chosen = list(columns)
        return Schema(
            tuple(self.features[i] for i in chosen), tuple(self.levels[i] for i in chosen)
        )

    def renamed(self, names: Mapping[str, str]) -> "Schema":
        features = (
            replace(
                f,
                name=names.get(f.name, f.name),
                variant_of=f.variant_of and names.get(f.variant_of, f.variant_of),
            )
            for f in self.features
        )
        return Schema(tuple(features), self.levels)

    def with_levels_of(self, other: "Schema") -> "Schema":
        """Also keep the levels that another model has learned for the same features."""
        learned = dict(zip(other.feature_keys, other.levels, strict=True))
        levels = (
            _distinct([*known, *learned.get(key, ())])
            for key, known in zip(self.feature_keys, self.levels, strict=True)
        )
        return Schema(self.features, tuple(levels))

    def with_ordered_levels(self, cohort: Cohort, factors: Container[str]) -> "Schema":
        """Also keep each level of these factors that has a place in its order, however rare."""
        levels = list(self.levels)
        for index, feature in enumerate(self.features):
            if feature.kind == "category" and feature.meaning and feature.name in factors:
                placed = dict(feature.meaning.order)
                cells = map(str, cohort.table[feature.name].dropna().unique())
                spelled = [cell for cell in cells if level_key(cell) in placed]
                levels[index] = _distinct([*levels[index], *spelled, *placed])
        return Schema(self.features, tuple(levels))

    def extended(self, other: "Schema") -> "Schema":
        """With the other's features that this one lacks, after its own."""
        names = set(self.names)
        added = other.take(index for index, name in enumerate(other.names) if name not in names)
        return Schema((*self.features, *added.features), (*self.levels, *added.levels))

    def columns_in(self, table: pd.DataFrame) -> list[str | None]:
        """The table's column for each feature, or None."""
        loose = {plain_key(column): column for column in table.columns}
        return [name if name in table else loose.get(plain_key(name)) for name in self.names]

    def values(self, table: pd.DataFrame) -> Values:
        """[patients, features]: numbers, 0/1 flags and positions in `levels`.

        NaN is missing, or a cell that cannot be read. An unknown level is -1.
        """
        values = np.full((len(table), len(self.features)), np.nan, dtype=np.float32)
        floats, plain = set(table.select_dtypes("floating").columns), {}
        for index, column in enumerate(self.columns_in(table)):
            if column in floats and self.kinds[index] != "category":
                plain[index] = column
            elif column is not None:
                values[:, index] = _read(table[column], self.features[index], self.levels[index])
        # Columns that are numbers already, a few hundred at once.
        for part in np.array_split(np.array(list(plain), dtype=int), len(plain) // AT_ONCE + 1):
            numbers = table[[plain[index] for index in part]].to_numpy(dtype=float, na_value=np.nan)
            values[:, part] = _fitting(numbers, self.kinds[part] == "flag")
        return values


def blocks(values: Values, rows: Rows | Mask | None = None) -> list[Rows]:
    """These rows, by default all, in blocks that are small enough to copy several times."""
    chosen = np.arange(len(values))[slice(None) if rows is None else rows]
    step = max(CELLS_AT_ONCE // values.shape[1], 1)
    return [chosen[first : first + step] for first in range(0, len(chosen), step)]


def _read(cells: pd.Series, feature: Feature, levels: Sequence[str]) -> NDArray[np.float64]:
    if feature.kind == "category":
        position = {level_key(level): index for index, level in enumerate(levels)}
        codes, seen = pd.factorize(cells)
        return np.array([*(position.get(level_key(cell), -1) for cell in seen), np.nan])[codes]
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return _fitting(numbers, feature.kind == "flag")


def _fitting(numbers: NDArray[np.float64], flag: NDArray[np.bool_] | bool) -> NDArray[np.float64]:
    fits = np.where(flag, (numbers == 0) | (numbers == 1), np.abs(numbers) < np.finfo("f4").max)
    return np.where(fits, numbers, np.nan)


def _common_levels(cells: pd.Series) -> tuple[str, ...]:
    counts = cells.value_counts()
    return _distinct(str(level) for level in counts.index[counts >= MIN_PATIENTS])


def _distinct(levels: Iterable[str]) -> tuple[str, ...]:
    spelling: dict[str, str] = {}
    for level in levels:
        spelling.setdefault(level_key(level), level)
    return tuple(spelling[key] for key in sorted(spelling))
