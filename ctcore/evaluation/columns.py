"""A cohort's columns as markers, covariates and subgroups, whether or not they are features."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort, Feature, Kind
from ctcore.errors import InputError
from ctcore.lexicon.meaning import in_order
from ctcore.lexicon.names import level_key
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Floats, Mask

MAX_LEVELS = 20
# A number with no more values than this, such as a performance status, has a subgroup for each.
MAX_SCORE_VALUES = 5
MAX_SUGGESTED, MAX_ADJUSTERS, MAX_ADJUSTED_LEVELS, MAX_CANDIDATES = 4, 6, 12, 30
MOST_MISSING, EVENTS_PER_TERM = 0.2, 10
# Above this rank correlation, a factor repeats another.
SAME_RANKS = 0.7
CANCER = re.compile(r"(cancer|tumou?r)[ _.]?type", re.IGNORECASE)
# In the reasons that the reader gives for setting a column aside.
NOT_BASELINE = re.compile(r"outcome|event|follow-up|after baseline|after treatment", re.IGNORECASE)


def feature_of(cohort: Cohort, column: str) -> Feature:
    """The column of this name or display name, described as a feature."""
    name = cohort.column(column)
    for feature in cohort.features:
        if feature.name == name:
            return feature
    cells = cohort.table[name]
    kind: Kind = "category"
    if pd.api.types.is_numeric_dtype(cells):
        kind = "flag" if cells.dropna().isin([0, 1]).all() else "number"
    return Feature(name, kind, cohort.label_of(name), meaning=cohort.meanings.get(name))


def subgroups(cohort: Cohort, column: str) -> dict[str, Mask]:
    """A mask for each value, or for each side of a number's median. Missing is in none.

    A value of only a handful of patients has none: nothing can be estimated in it, or handed on.
    """
    feature = feature_of(cohort, column)
    cells = cohort.table[feature.name]
    if feature.kind == "flag":
        no, yes = ("wild type", "altered") if feature.gene else ("0", "1")
        cells = cohort.against_wild_type([feature.name])[feature.name] if feature.gene else cells
        masks = {no: cells == 0, yes: cells == 1}
    elif feature.kind == "category":
        masks = {str(level): cells == level for level in levels_of(cells, feature)}
    elif cells.nunique() <= MAX_SCORE_VALUES:
        masks = {f"{value:g}": cells == value for value in sorted(cells.dropna().unique())}
    else:
        median = cells.median()
        masks = {f"up to {median:.4g}": cells <= median, f"over {median:.4g}": cells > median}
    return {level: mask.to_numpy() for level, mask in masks.items() if mask.sum() >= SMALLEST_CELL}


def labelled_subgroups(cohort: Cohort, columns: Sequence[str]) -> list[tuple[str, Mask]]:
    """The subgroups of several columns, with labels such as `Sex: Female`."""
    return [
        (f"{feature_of(cohort, column).label}: {level}", mask)
        for column in dict.fromkeys(columns)
        for level, mask in subgroups(cohort, column).items()
    ]


def covariate_matrix(cohort: Cohort, columns: Sequence[str]) -> Floats:
    """[patients, columns], with a column for each level but the commonest. NaN is missing."""
    parts = [np.empty((len(cohort), 0))]
    for column in columns:
        feature = feature_of(cohort, column)
        cells = cohort.table[feature.name]
        if feature.kind != "category":
            parts.append(cells.to_numpy(dtype=float)[:, None])
            continue
        levels = levels_by_size(cohort, column)
        indicators = cells.to_numpy()[:, None] == np.array(levels[1:], dtype=object)
        parts.append(np.where(cells.isna().to_numpy()[:, None], np.nan, indicators))
    return np.hstack(parts)


def complete_covariates(
    cohort: Cohort, columns: Sequence[str], among: Mask | bool = True
) -> tuple[Floats, Mask]:
    """The `covariate_matrix`, and who `among` the patients has every value. Someone must."""
    covariates = covariate_matrix(cohort, columns)
    rows = np.asarray(among & ~np.isnan(covariates).any(axis=1))
    if not rows.any():
        raise InputError("No patient has a value in all of these columns. Remove one.")
    return covariates, rows


def levels_by_size(cohort: Cohort, column: str) -> list[str]:
    """A category's levels. The commonest comes first, and is the reference."""
    feature = feature_of(cohort, column)
    cells = cohort.table[feature.name]
    counts = cells.value_counts()
    return sorted(levels_of(cells, feature), key=lambda level: -counts[level])


def why_not_baseline(cohort: Cohort, column: str) -> str | None:
    """A sentence, if the column is an outcome or was set aside as one that follows from it."""
    feature, roles = feature_of(cohort, column), cohort.roles
    if feature.name in (roles.event, *roles.time):
        return f"{feature.label} is the outcome itself."
    reason = next((unused.reason for unused in cohort.unused if unused.name == feature.name), "")
    if NOT_BASELINE.search(reason):
        return f"{feature.label} was set aside ({reason[0].lower()}{reason[1:]})."
    return None


def established_factors(cohort: Cohort, columns: Sequence[str]) -> list[Feature]:
    """The columns that a model must add to. An outcome among them would make that meaningless."""
    for column in columns:
        if reason := why_not_baseline(cohort, column):
            raise InputError(
                f"{reason} An established factor must be known at the start. Choose another "
                "column or, if it is known then, make it a feature.",
                options=["base", "include"],
            )
        feature = feature_of(cohort, column)
        if cohort.table[feature.name].nunique() < 2:
            raise InputError(f"{feature.label} does not vary, so it is no factor to add to.")
    return list(dict.fromkeys(feature_of(cohort, column) for column in columns))


def column_labels(cohort: Cohort) -> dict[str, str]:
    """The columns that can group or adjust, by name: clinical features, genes, then the others."""
    features = sorted(cohort.features, key=lambda feature: feature.gene)
    labels = {feature.name: feature.label for feature in features}
    labels |= {name: cohort.label_of(name) for name in cohort.table if name not in labels}
    text = cohort.table.select_dtypes(exclude="number").nunique()
    unfit = set(text.index[(text < 2) | (text > MAX_LEVELS)])
    return {name: label for name, label in labels.items() if name not in unfit}


def suggested_subgroups(cohort: Cohort) -> list[str]:
    """A few of the `likely_factors` that make a handful of groups."""
    few = (
        feature
        for feature in likely_factors(cohort)
        if feature.kind != "category" or cohort.table[feature.name].nunique() <= MAX_SCORE_VALUES
    )
    return _in_file_order(cohort, islice(few, MAX_SUGGESTED))


def usual_adjusters(cohort: Cohort, n_terms: int = 0, apart_from: Sequence[str] = ()) -> list[str]:
    """The `likely_factors` that most patients have, as far as the events allow beside `n_terms`."""
    chosen, complete = [], np.ones(len(cohort), dtype=bool)
    for feature in likely_factors(cohort, apart_from):
        cells = cohort.table[feature.name]
        n_more = cells.nunique() - 1 if feature.kind == "category" else 1
        left = complete & cells.notna().to_numpy()
        spare = cohort.outcome.take(left).n_informative // EVENTS_PER_TERM - n_terms
        if left.mean() >= 1 - MOST_MISSING and n_more <= min(MAX_ADJUSTED_LEVELS - 1, spare):
            chosen.append(feature)
            complete, n_terms = left, n_terms + n_more
        if len(chosen) == MAX_ADJUSTERS:
            break
    return _in_file_order(cohort, chosen)


def likely_factors(cohort: Cohort, apart_from: Sequence[str] = ()) -> Iterator[Feature]:
    """The established factors, the weightiest first, without those that repeat an earlier one.

    The outcomes have no say. If the lexicon knows none, they are the first clinical features.
    """
    clinical = [feature for feature in cohort.features if not feature.gene]
    known = [feature for feature in clinical if feature.meaning and feature.meaning.factor]
    if known:
        known += [feature for feature in clinical if CANCER.fullmatch(feature.name)]
    earlier = [feature_of(cohort, name) for name in apart_from]
    for feature in sorted(known, key=_weight, reverse=True) or clinical[:MAX_CANDIDATES]:
        cells = cohort.table[feature.name]
        usable = cells.value_counts().iloc[1:].sum() >= SMALLEST_CELL
        if usable and not any(_repeats(cohort, feature, other) for other in earlier):
            yield feature
            if cells.isna().mean() <= MOST_MISSING:
                earlier.append(feature)


def _weight(feature: Feature) -> tuple[float, bool]:
    """Readers look for the cancer type, age and sex, whatever their size."""
    if (meaning := feature.meaning) is None:
        return 1.0, True
    size = max(map(abs, meaning.effect)) + abs(meaning.immunotherapy)
    return 1.0 if meaning.factor in ("age", "sex") else size, meaning.itself


def _repeats(cohort: Cohort, first: Feature, second: Feature) -> bool:
    if first.name == second.name:
        return True
    if not (first.meaning and second.meaning):
        numbers = cohort.table[[first.name, second.name]].select_dtypes("number")
    elif first.meaning.factor == second.meaning.factor:
        return True
    else:
        amounts = [f.meaning.amounts(cohort.table[f.name]) for f in (first, second) if f.meaning]
        numbers = pd.DataFrame(np.transpose(amounts))
    return numbers.shape[1] == 2 and abs(numbers.corr("spearman").to_numpy()[0, 1]) > SAME_RANKS


def _in_file_order(cohort: Cohort, features: Iterable[Feature]) -> list[str]:
    return sorted((feature.name for feature in features), key=list(cohort.table).index)


def level_text(label: str, level: str) -> str:
    """A level in a paper: not `m` for a sex, nor a code that the label explains."""
    if "=" in label and (
        found := re.search(rf"[(,] *([^(,=]+?) *= *{re.escape(level)} *[,)]", label)
    ):
        return found[1]
    is_initial = label == "Sex" and level.lower() in ("m", "f")
    return level_key(level).capitalize() if is_initial else level


def levels_of(cells: pd.Series, feature: Feature) -> list[str]:
    """A category's levels, from the lowest up where they have an order."""
    levels = in_order(cells.dropna().unique(), feature.meaning)
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"{feature.label} has {len(levels):,} different values, too many to form groups. "
            f"Choose a column with at most {MAX_LEVELS}."
        )
    return levels
