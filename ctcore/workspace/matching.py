"""What a cohort has in common with a starting model. This loads without torch."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.cohort.names import level_key, listing, plain_key
from ctcore.training.schema import Schema


def matched_by_name(theirs: Sequence[Feature], ours: Sequence[Feature]) -> dict[str, str]:
    """Which of a starting model's features a cohort has, and under what name."""
    names = {(plain_key(feature.name), feature.kind): feature.name for feature in ours}
    found = {feature.name: names.get((plain_key(feature.name), feature.kind)) for feature in theirs}
    return {old: new for old, new in found.items() if new is not None}


def new_categories(schema: Schema, cohort: Cohort, columns: Mapping[str, str]) -> dict[str, str]:
    """For each matched feature, the cohort's categories that the model has not learned.

    A matching name alone transfers nothing when one file says `Male` and the other `1`.
    """
    found = {}
    for name, levels in zip(schema.names, schema.levels, strict=True):
        if levels and name in columns:
            known = set(map(level_key, levels))
            ours = cohort.table[columns[name]].value_counts().index
            if new := [level for level in ours if level_key(level) not in known]:
                found[name] = f"{listing(new)} (the model has {listing(levels)})"
    return found


def match_table(schema: Schema, cohort: Cohort, columns: Mapping[str, str]) -> pd.DataFrame:
    """`columns` maps the model's features to the cohort's. Genes come last."""
    labels = {feature.name: feature.label for feature in cohort.features}
    rows = [
        (
            feature.label,
            "gene" if feature.gene else feature.kind,
            labels[columns[feature.name]] if feature.name in columns else "no match",
        )
        for feature in sorted(schema.features, key=lambda feature: feature.gene)
    ]
    return pd.DataFrame(rows, columns=["In the model", "Kind", "In this cohort"])
