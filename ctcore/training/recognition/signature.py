"""The few columns by which patients are told apart, and whether two files' values compare."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from ctcore.cohort.cohort import Cohort
from ctcore.lexicon.names import level_key, plain_key
from ctcore.survival.arrays import Floats, Mask, Rows

Cells = NDArray[np.object_]

# The chance below which a likeness is no accident.
UNLIKELY = 1e-3
# Fewer patients cannot show whether a number has kept its unit, or a file is a known cohort.
FEWEST_TO_COMPARE = 10
NEARLY_ALL = 0.8
# Nearness is that of the nearest tenth of the listed, which strangers reach at most twice as often.
NEAR = 0.1
# A value that more patients share is no lead to one of them.
MOST_ALIKE = 20
# These only bound the work.
MOST_COLUMNS, MOST_RANKED, SAMPLE = 64, 16, 200


def signature_columns(cohort: Cohort) -> list[str]:
    """The most varied features, the most varied first."""
    sample = cohort.table.iloc[: 5 * SAMPLE]
    others = [feature.name for feature in cohort.features if feature.kind != "flag"]
    flags = sample[[feature.name for feature in cohort.features if feature.kind == "flag"]]
    tried = [*sorted(others)[:SAMPLE], *flags.sum().astype(float).nlargest(MOST_COLUMNS).index]
    return sorted(tried, key=lambda name: (coincidence(sample[name]), name))[:MOST_COLUMNS]


def coincidence(cells: pd.Series) -> float:
    """The chance that two patients have the same value, or that either has none."""
    shares = np.bincount(pd.factorize(cells)[0] + 1)[1:] / len(cells)
    return float(1 - shares.sum() ** 2 + np.square(shares).sum())


def spelled(cells: pd.Series) -> Cells:
    """Text that is the same however a file spelled the value. Missing is empty."""
    codes, distinct = pd.factorize(cells)
    numbers = pd.to_numeric(pd.Series(distinct), errors="coerce")
    texts = [
        level_key(cell) if math.isnan(number) else f"{number:.5g}"
        for cell, number in zip(distinct, numbers, strict=True)
    ]
    return np.array([*texts, ""], dtype=object)[codes]


def cells_in(table: pd.DataFrame, names: Iterable[str]) -> dict[str, Cells]:
    """Those of the named columns that the table has, whatever their letter case."""
    columns = {plain_key(column): column for column in table.columns}
    return {n: spelled(table[columns[plain_key(n)]]) for n in names if plain_key(n) in columns}


def row_codes(columns: Sequence[NDArray], n_rows: int) -> Rows:
    """The same whole number for rows that agree in every column."""
    codes = np.zeros(n_rows, dtype=np.int64)
    for column in columns:
        codes = pd.factorize(codes * (n_rows + 1) + pd.factorize(column)[0] + 1)[0]
    return codes


def step_of(numbers: Floats) -> float:
    """The power of ten, one at most, to which these were rounded."""
    known = numbers[~np.isnan(numbers)]
    return next((10.0**-n for n in range(9) if np.allclose(known.round(n), known, 1e-9, 0)), 1e-9)


def compared(listed: Sequence[str], given: Cells) -> tuple[Floats, bool]:
    """One column as numbers, the roster's and then the file's, and whether it can be trusted.

    A difference in a trusted column means another patient, and not another unit or coding.
    """
    both = np.append(np.array(listed, dtype=object), given)
    codes, distinct = pd.factorize(np.where(both == "", np.nan, both))
    numbers = pd.to_numeric(distinct, errors="coerce")
    if np.isnan(numbers).any() or set(distinct) <= {"0", "1"}:
        values = np.where(codes < 0, np.nan, codes)
        return values, _shared(*np.split(values, [len(listed)]))
    values = np.append(numbers, np.nan)[codes]
    old, new = (part[~np.isnan(part)] for part in np.split(values, [len(listed)]))
    # The file may be rounded further than the roster. One with more decimals may be converted.
    if (new_step := step_of(new)) < (old_step := step_of(old)) >= UNLIKELY:
        trusted = False
    elif len(new) >= FEWEST_TO_COMPARE:
        trusted = len(old) > 1 and _same_scale(old, new)
    else:
        trusted = _shared(old, new) and pd.Series(old).duplicated(keep=False).mean() >= NEARLY_ALL
    return (values / max(old_step, new_step)).round(), trusted


def _shared(old: Floats, new: Floats) -> bool:
    """A column whose values nearly all occur in the roster is recorded in the same way."""
    return pd.Series(new).dropna().isin(old).mean() >= NEARLY_ALL


def _same_scale(old: Floats, new: Floats) -> bool:
    low, centre, high = np.quantile(old, [0.1, 0.5, 0.9])
    first, middle, last = np.quantile(new, [0.1, 0.5, 0.9])
    width, slack = high - low, 1.3 + 3 / math.sqrt(min(len(old), len(new)))
    as_wide = width / slack <= last - first <= width * slack
    return as_wide and abs(middle - centre) <= width * slack / 3


def too_near(listed: pd.DataFrame, given: pd.DataFrame, asked: Mask) -> bool:
    """Whether those `asked` lie nearer to the listed than these do to each other, beyond chance.

    Each table is standardised by itself, which undoes any change of unit or of origin.
    """
    if (2 * NEAR) ** asked.sum() >= UNLIKELY:  # too few to show it
        return False
    old, new = (((t - t.mean()) / t.std()).fillna(0).to_numpy() for t in (listed, given))
    apart = _squared_distances(old[:SAMPLE], old)
    np.fill_diagonal(apart, apart.max())
    near = np.quantile(apart.min(axis=1).round(9), NEAR)
    nearest = _squared_distances(new[asked][:SAMPLE], old).min(axis=1).round(9)
    return bdtrc((nearest < near).sum() - 1, len(nearest), 2 * NEAR) < UNLIKELY


def _squared_distances(first: Floats, second: Floats) -> Floats:
    """As a product, which is several times faster than SciPy's `cdist`."""
    return -2 * first @ second.T + (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1)
