"""The one step in which a model meets a file: what matches, is absent or looks wrong."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.lexicon.names import listing, words
from ctcore.notices import Notice, Notices, whom
from ctcore.training.schema import Schema, Values
from ctcore.training.strength import Scorer, strengths
from ctcore.training.summary import Profile

# Far outside: by more than this many times the width of the training range.
FAR = 1.0
# Many patients whose values span less than this share of that range may be in a larger unit.
NARROW, MANY = 0.1, 20
MOSTLY = 2 / 3
NEAR_NAME = 0.7
# Fewer patients may all be a little unusual by chance.
FEWEST_TO_DOUBT = 3
# A few zeros are the same in any unit.
NEXT_TO_NONE = 0.05
OFF_SCALE = "off_scale"


@dataclass(frozen=True, eq=False)
class Match:
    """By the model's feature: its `columns`, `near` names for those without one, and any `faults`.

    `absent_share` is how much of the variance of the model's risk comes from features that have no
    value here. `rescaled` names the numbers that seem to be in another unit. `unfamiliar` says
    why, for each column in which no value is like those of training.
    """

    features: tuple[Feature, ...]
    columns: dict[str, str]
    near: dict[str, str]
    faults: Mapping[str, Sequence[Notice]]
    rescaled: tuple[str, ...]
    absent_share: float
    mostly_absent: bool
    notices: Notices
    unfamiliar: dict[str, str] = field(default_factory=dict)

    @property
    def absent(self) -> list[Feature]:
        return [feature for feature in self.features if feature.name not in self.columns]

    def describe(self) -> str:
        return f"{len(self.columns):,} of the model's {len(self.features):,} features match."

    def describe_absence(self) -> str:
        return (
            f"This file lacks the features that carry {self.absent_share:.0%} of the model's "
            "information, so its risks would say little."
        )

    def table(self) -> pd.DataFrame:
        """A row for each of the model's features, with the genes last."""
        return pd.DataFrame(
            {
                "In the model": feature.label,
                "Kind": "gene" if feature.gene else feature.kind,
                "In this file": self.columns.get(feature.name, "absent"),
                "To check": f"Is it {self.near[feature.name]}?"
                if feature.name in self.near
                else " ".join(self.faults.get(feature.name, ())),
            }
            for feature in sorted(self.features, key=lambda feature: feature.gene)
        )


def match(model: Scorer, cohort: Cohort) -> Match:
    schema, profiles = model.schema, model.summary.profiles
    found, values = schema.columns_in(cohort.table), schema.values(cohort.table)
    columns = {
        f.name: c for f, c in zip(schema.features, found, strict=True) if c and not f.variant_of
    }
    wanted = [f for f in schema.features if profiles[f.name].n_known and not f.variant_of]
    absent = [feature for feature in wanted if feature.name not in columns]
    near = near_names(absent, cohort, set(columns.values()))
    faults: dict[str, list[Notice]] = {}
    rescaled, unfamiliar = [], {}
    for feature, levels, read in zip(schema.features, schema.levels, values.T, strict=True):
        if (name := feature.name) in columns:
            cells = cohort.table[columns[name]]
            faults[name] = list(_lost(feature, cells, read))
            if fault := _off_scale(feature, read, profiles[name]):
                faults[name].append(fault)
                rescaled.append(name)
            if reason := _unfamiliar(feature, levels, profiles[name], cells, read):
                unfamiliar[name] = reason

    empty = (np.isnan(values) | ((schema.kinds == "category") & (values < 0))).all(axis=0)
    variance = strengths(model) ** 2 if empty.any() else np.ones(len(empty))
    shares, given = variance / (variance.sum() or 1.0), np.array([*map(bool, found)])
    share = float(shares[empty].sum())
    return Match(
        features=tuple(f for f in schema.features if f.name in columns or f in absent),
        columns=columns,
        near=near,
        faults=dict(faults),
        rescaled=tuple(rescaled),
        absent_share=share,
        mostly_absent=share > MOSTLY,
        notices=(
            *_absence(absent, len(columns) + len(absent), shares[~given].sum(), near),
            *(notice for notices in faults.values() for notice in notices),
            *_blanks(model, values, given),
            *_unknown_variants(schema, values),
        ),
        unfamiliar=unfamiliar,
    )


def _absence(
    absent: Sequence[Feature], n_features: int, share: float, near: dict[str, str]
) -> Iterator[Notice]:
    if absent:
        names = [feature.label for feature in sorted(absent, key=lambda feature: feature.gene)]
        yield Notice(
            "features_absent",
            f"This file lacks {len(absent)} of the model's {n_features} features, with "
            f"{share:.0%} of its information: {listing(names)}. An absent gene counts as not "
            "assayed, and any other feature as typical of the training cohort.",
        )
    if near:
        pairs = listing(f"{name}={column}" for name, column in near.items())
        said = f"These may be the same feature under two names: {pairs}. If so, match them."
        yield Notice("near_names", said, options=["map"])


def near_names(absent: Sequence[Feature], cohort: Cohort, taken: set[str]) -> dict[str, str]:
    """For each absent feature, the free column of its type whose name is most like its own.

    Genes with similar symbols are different genes, so a gene's symbol must be a whole word.
    """
    outcome = {cohort.roles.id, cohort.roles.event, *cohort.roles.time}
    genes = {feature.name for feature in cohort.features if feature.gene}
    free = {name: words(name) for name in cohort.table if name not in taken | outcome | genes}
    numeric = set(cohort.table.select_dtypes("number").columns)
    near = {}
    for feature in absent[:200]:
        wanted, likeness = words(feature.name), {}
        for name, other in list(free.items())[:500]:
            if feature.kind != "category" and name not in numeric:
                continue
            shorter, longer = sorted((set(wanted.split()), set(other.split())), key=len)
            ratio = difflib.SequenceMatcher(None, wanted, other).ratio()
            if (shorter and shorter <= longer) or (ratio >= NEAR_NAME and not feature.gene):
                likeness[name] = ratio
        if likeness:
            near[feature.name] = max(likeness, key=likeness.__getitem__)
    return near


def _lost(feature: Feature, cells: pd.Series, values: Values) -> Iterator[Notice]:
    faults = {"cannot be read": cells.notna().to_numpy() & np.isnan(values)}
    if feature.kind == "category":
        faults["was too rare in training, or unseen"] = values < 0
    for fault, found in faults.items():
        if len(rows := np.flatnonzero(found)):
            yield Notice(
                "values_unknown",
                f"The model makes no use of {feature.label} for {whom(rows, cells)}, whose value "
                f"{fault}.",
                columns=[feature.name],
                private=f"The file says {listing(cells[found].astype(str).unique())}.",
                rows=rows,
            )


def _unfamiliar(
    feature: Feature, levels: Sequence[str], profile: Profile, cells: pd.Series, values: Values
) -> str | None:
    """Why no value of this column is like those of training, if none is."""
    known = values[~np.isnan(values) & ((values >= 0) | (feature.kind != "category"))]
    if not profile.n_known or (feature.kind == "category" and not levels):
        return None
    if not len(known):
        expected = listing(levels) or ("numbers" if feature.kind == "number" else "0 and 1")
        found = listing(cells.dropna().astype(str).unique(), 4)
        enough = cells.count() >= FEWEST_TO_DOUBT
        return f"{feature.name} has {found}, where the model knows {expected}." if enough else None
    margin = 0 if len(known) >= FEWEST_TO_DOUBT else FAR * (profile.high - profile.low)
    inside = (known >= np.float32(profile.low - margin)) & (
        known <= np.float32(profile.high + margin)
    )
    if feature.kind != "number" or inside.mean() > NEXT_TO_NONE:
        return None
    return (
        f"{feature.name} runs from {known.min():.4g} to {known.max():.4g}, where the model knows "
        f"{profile.low:.4g} to {profile.high:.4g}."
    )


def _off_scale(feature: Feature, values: Values, profile: Profile) -> Notice | None:
    known, width = values[~np.isnan(values)], profile.high - profile.low
    if feature.kind != "number" or not len(known):
        return None
    usual = f"the training range (mostly {profile.low:.4g} to {profile.high:.4g})"
    outside = (known < profile.low) | (known > profile.high)
    far = (known < profile.low - FAR * width) | (known > profile.high + FAR * width)
    shifted = (len(known) > 1 and outside.all()) or (len(known) >= MANY and outside.mean() > 1 / 3)
    if shifted or far.any():
        rows = np.flatnonzero(~np.isnan(values))[outside if shifted else far]
        said = f"{feature.label} is far outside {usual} in {whom(rows, values)}."
        marked = () if shifted else rows  # a wrong unit is wrong for those in the range too
        return Notice(OFF_SCALE, f"{said} Check the unit.", columns=[feature.name], rows=marked)
    if len(known) >= MANY and 0 < np.ptp(known) < NARROW * width:
        span = f"{known.min():.4g} to {known.max():.4g}"
        said = f"{feature.label} runs only from {span}, a sliver of {usual}. Check the unit."
        return Notice(OFF_SCALE, said, columns=[feature.name])
    return None


def _unknown_variants(schema: Schema, values: Values) -> Iterator[Notice]:
    genes = schema.gene_column[schema.is_variant]
    unknown = np.isnan(values[:, schema.is_variant]) & (values[:, genes] == 1)
    if len(rows := np.flatnonzero(unknown.any(axis=1))):
        names = listing(dict.fromkeys(np.take(schema.names, genes[unknown.any(axis=0)])))
        yield Notice(
            "variants_unknown",
            f"The model tells variants of {names} apart. For {whom(rows, values)}, the "
            "file gives no protein change or class to do so, so the gene's own effect counts.",
            level="note",
            rows=rows,
        )


def _blanks(model: Scorer, values: Values, given: np.ndarray) -> Iterator[Notice]:
    moving = model.members.learned_blanks & given & np.isnan(values).any(axis=0)
    labels = np.compress(moving, [feature.label for feature in model.schema.features])

    def said_of(blank: Sequence[str]) -> str:
        return (
            f"A missing value moves the risk in {listing(blank)}, by how training patients "
            "without one fared. That may reflect their records and not their disease."
        )

    if moving.any():
        gaps = np.isnan(values[:, moving])
        rows = np.flatnonzero(gaps.any(axis=1)).tolist()
        yield Notice(
            "blanks_matter",
            said_of(labels.tolist()),
            columns=np.compress(moving, model.schema.names).tolist(),
            rows=rows,
            by_row={row: said_of(labels[gaps[row]].tolist()) for row in rows},
        )
    if len(empty := np.flatnonzero(np.isnan(values[:, given]).all(axis=1))):
        said = f"No feature of the model is known for {whom(empty, values)}."
        yield Notice("nothing_known", said, rows=empty)
