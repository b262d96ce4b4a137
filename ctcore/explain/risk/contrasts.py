"""The two values of each feature that an effect compares."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ctcore.cohort.cohort import Feature
from ctcore.training.schema import MIN_PATIENTS, Schema, Values

# Wider pairs serve numbers whose quartiles coincide.
QUANTILE_PAIRS = ((0.25, 0.75), (0.05, 0.95), (0.0, 1.0))
GENE_STATES = ("wild type", "mutated")
MISSING, OTHER_VARIANT = "missing", "other mutation"
GENE_CONTRAST = " vs ".join(reversed(GENE_STATES))


@dataclass(frozen=True)
class Contrast:
    """An effect is the risk at `high` less the risk at `low`. Above `cut`, a number is high."""

    column: int
    feature: Feature
    low: float
    high: float
    cut: float
    text: str
    high_side: str

    def side(self, values: Values) -> NDArray[np.float64]:
        """Each patient's side: 0 for low, 1 for high, NaN for missing or any other level."""
        cells = values[:, self.column]
        if self.feature.kind == "number":
            return np.where(np.isnan(cells), np.nan, cells > self.cut)
        return np.select([cells == self.low, cells == self.high], [0.0, 1.0], np.nan)

    def position(self, values: Values, among: Values) -> NDArray[np.float64]:
        """Each patient's place on a scale that rises by one from `low` to `high`, or NaN.

        A number goes by its normal score `among` the cohort, so that no outlier decides.
        """
        if self.feature.kind != "number":
            return self.side(values)
        cells = among[:, self.column]
        distinct, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        scores = ndtri((counts.cumsum() - (counts - 1) / 2) / (counts.sum() + 1))
        low, high = np.interp([self.low, self.high], distinct, scores)
        return (np.interp(values[:, self.column], distinct, scores) - low) / ((high - low) or 1.0)


def contrast_of(
    schema: Schema, values: Values, column: int, reference: float = np.nan
) -> Contrast | None:
    """A flag's 1 and 0, a number's quartiles, or a category's `reference` and next commonest.

    A reference that no one has gives way to the commonest level. None if these patients do not
    differ in the feature.
    """
    feature, cells = schema.features[column], values[:, column]
    seen = cells[cells >= 0] if feature.kind == "category" else cells[~np.isnan(cells)]
    distinct, counts = np.unique(seen, return_counts=True)
    if len(distinct) < 2:
        return None
    if feature.kind == "number":
        pairs = np.quantile(seen, QUANTILE_PAIRS, method="nearest")
        low, high = next(pair for pair in pairs if pair[0] < pair[1])
    elif feature.kind == "category":
        low, high = distinct[np.lexsort((-counts, distinct != reference))[:2]]
    else:
        low, high = distinct
    cut = min(np.quantile(seen, 0.5, method="lower"), distinct[-2])
    high_side = describe(schema, column, high)
    text = f"{high_side} vs {describe(schema, column, low)}"
    if feature.kind == "number":
        high_side = f"over {_number(float(cut))}"
    return Contrast(column, feature, float(low), float(high), float(cut), text, high_side)


def level_contrasts(schema: Schema, values: Values, contrast: Contrast) -> list[Contrast]:
    """A category's every level that someone has against its reference, or a gene's variants."""
    if contrast.feature.kind != "category":
        columns = np.flatnonzero(schema.gene_column == contrast.column)
        others = (values[:, columns] == 0).all(axis=1).sum()
        found = (contrast_of(schema, values, c) for c in columns.tolist() if others >= MIN_PATIENTS)
        return list(filter(None, found))
    cells, reference = values[:, contrast.column], describe(schema, contrast.column, contrast.low)
    levels = np.unique(cells[(cells >= 0) & (cells != contrast.low)]).tolist()
    names = {level: describe(schema, contrast.column, level) for level in levels}
    return [
        replace(contrast, high=level, high_side=name, text=f"{name} vs {reference}")
        for level, name in names.items()
    ]


def describe(schema: Schema, column: int, value: float) -> str:
    """One cell of a matrix of values, in words."""
    feature = schema.features[column]
    if np.isnan(value):
        return "not assayed" if feature.gene else MISSING
    if feature.kind == "category":
        return schema.levels[column][int(value)] if value >= 0 else "rare or new value"
    if feature.variant_of:
        return feature.label.rpartition(" ")[2] if value else OTHER_VARIANT
    if feature.is_yes_or_no:
        return (GENE_STATES if feature.gene else ("no", "yes"))[int(value)]
    return _number(value)


def describe_patient(schema: Schema, column: int, values: Values) -> str:
    """As `describe`, for one patient's row of values, in which a gene has its variant's name."""
    variants = np.flatnonzero(schema.gene_column == column)
    if carried := [describe(schema, c, 1) for c in variants.tolist() if values[c] == 1]:
        return " and ".join(carried)
    return describe(schema, column, values[column])


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
