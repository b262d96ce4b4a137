"""Which of a file's columns an atlas knows, and their values in its terms."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.cohort.meanings import with_meanings
from ctcore.errors import InputError
from ctcore.lexicon.cancers import require_cancer_type, type_columns, types_in_column
from ctcore.lexicon.genes import current_symbol
from ctcore.lexicon.levels import answer
from ctcore.lexicon.meaning import Meaning
from ctcore.lexicon.names import counted, level_key, listing, words
from ctcore.notices import Notice
from ctcore.survival.arrays import Floats, Rows
from ctcore.training.lending.clinical import (
    FACTORS,
    columns_of,
    levels_of,
    named_like,
    stated_meaning,
)
from ctcore.training.lending.vocabulary import (
    AGE,
    CANCER,
    GENE_COLUMN,
    IMMUNOTHERAPY,
    N_CLINICAL,
    TMB,
)
from ctcore.training.schema import Schema, Values
from ctcore.training.use import ScoringOptions

PERCENTILES = np.linspace(1, 99, 50)
FEWEST_TO_RANK = 15


@dataclass(frozen=True)
class Link:
    """A column for the atlas's feature at `target`.

    `levels` gives the meaning of each value, by its `level_key`. A number is multiplied by
    `factor`. A gene that counts only `if_carried` is otherwise unknown. A burden that
    is not for each megabase `only_ranks` the patients of its own cohort.
    """

    column: str
    target: int
    levels: dict[str, float] | None = None
    factor: float = 1.0
    if_carried: bool = False
    only_ranks: bool = False


@dataclass(frozen=True)
class ColumnMapping:
    """`assumed` gives everyone's level of the features at some positions."""

    width: int
    links: tuple[Link, ...]
    assumed: dict[int, float] = field(default_factory=dict)
    # These may quote a file's cells, so a saved model leaves them out.
    notices: tuple[Notice, ...] = field(default=(), metadata={"exclude": True})

    @cached_property
    def columns(self) -> dict[int, str]:
        return {link.target: link.column for link in self.links}

    @property
    def informs(self) -> bool:
        """Whether the atlas can tell these patients apart at all."""
        return bool(self.columns.keys() - {CANCER})

    @property
    def counts_mutations(self) -> bool:
        """Whether the file's burden is on another scale than mutations for each megabase."""
        return any(link.only_ranks for link in self.links)

    @property
    def n_genes(self) -> int:
        return sum(link.target >= N_CLINICAL for link in self.links)

    def assuming(self, atlas: Schema, use: ScoringOptions) -> "ColumnMapping":
        """What the user states wins over a column."""
        links, assumed, notices = self.links, dict(self.assumed), self.notices
        if use.treatment is not None:
            assumed[IMMUNOTHERAPY] = float(use.treatment == "immunotherapy")
        if use.cancer is not None:
            cancer, known = require_cancer_type(use.cancer), atlas.levels[CANCER]
            links = tuple(link for link in links if link.target != CANCER)
            assumed.pop(CANCER, None)
            if cancer in known:
                assumed[CANCER] = float(known.index(cancer))
            else:
                said = (
                    f"The atlas has too few patients with {cancer}, so it uses what all cancers "
                    "share."
                )
                notices += (Notice("atlas_cancer_rare", said),)
        return replace(self, links=links, assumed=assumed, notices=notices)

    def describe_assumptions(self, atlas: Schema) -> str:
        """What holds for every patient, whatever the file says."""
        treatment = {
            None: "No treatment is stated, so half of what the atlas knows of "
            "immunotherapy applies.",
            0.0: "The atlas takes no patient to be on immunotherapy.",
            1.0: "The atlas takes every patient to be on immunotherapy.",
        }[self.assumed.get(IMMUNOTHERAPY)]
        if CANCER not in self.assumed:
            return treatment
        return f"{treatment} The cancer type is {atlas.levels[CANCER][int(self.assumed[CANCER])]}."

    def renamed(self, names: Mapping[str, str]) -> "ColumnMapping":
        links = (replace(link, column=names.get(link.column, link.column)) for link in self.links)
        return replace(self, links=tuple(links))

    def translate(self, schema: Schema, values: Values) -> Values:
        """From values under a schema that has the linked columns. TMB is not yet ranked."""
        position = {name: index for index, name in enumerate(schema.names)}
        translated = np.full((len(values), self.width), np.nan, dtype=np.float32)
        plain = [link for link in self.links if link.levels is None]
        factors = np.array([link.factor for link in plain], dtype=np.float32)
        sources = [position[link.column] for link in plain]
        translated[:, [link.target for link in plain]] = values[:, sources] * factors
        rare = [link.target for link in plain if link.if_carried]
        translated[:, rare] = np.where(translated[:, rare] == 1, 1, np.nan)
        for link in (link for link in self.links if link.levels is not None):
            cells, names = values[:, position[link.column]], schema.levels[position[link.column]]
            keys = [*map(level_key, names)]
            for key, meaning in (link.levels or {}).items():
                codes = [i for i, k in enumerate(keys) if k == key] if names else _number(key)
                for code in codes:
                    translated[cells == code, link.target] = meaning
        for target, level in self.assumed.items():
            translated[:, target] = level
        return translated

    def read(self, table: pd.DataFrame) -> Values:
        """`translate`, straight from a table."""
        features = {link.column: describe(link.column, table) for link in self.links}
        levels = (
            tuple(map(str, table[name].dropna().unique())) if feature.kind == "category" else ()
            for name, feature in features.items()
        )
        schema = Schema(tuple(features.values()), tuple(levels))
        return self.translate(schema, schema.values(table))


def describe(column: str, table: pd.DataFrame) -> Feature:
    return Feature(column, "category" if table[column].dtype == object else "number", column)


def map_columns(atlas: Schema, cohort: Cohort, use: ScoringOptions) -> ColumnMapping:
    """By the user's own matches, and then by what the columns mean.

    Only features are taken, since the other columns are outcomes or were switched off. But a column
    with one value was set aside for that alone, and the cancer type may be a stratum.
    """
    table, notices = cohort.table, list[Notice]()
    features = {feature.name for feature in cohort.features}
    declined = features | set(table if cohort.reading.features else cohort.reading.exclude)
    others = [name for name in table if name not in declined]
    usable = features | {name for name in others if table[name].nunique() == 1}
    given = {atlas.names.index(old): cohort.column(new) for old, new in use.rename.items()}
    if IMMUNOTHERAPY in given:
        raise InputError(
            "The atlas takes one treatment for all the patients. State it.", options=["treatment"]
        )

    was_read = cohort.meanings or cohort.reading.factor
    meanings = (cohort if was_read else with_meanings(cohort)).meanings
    links = {
        target: _stated_link(atlas, target, table[column], meanings.get(column))
        for target, column in given.items()
    }
    for target, link in links.items():
        if link is None:
            raise InputError(_unreadable(atlas, target, table[given[target]]))
    genes = {*atlas.names[N_CLINICAL:], *(f.name for f in cohort.features if f.gene)}
    free = [name for name in table if name not in given.values()]
    clinical = [name for name in free if name not in genes]
    types = type_columns(clinical, cohort.labels)
    links[CANCER] = links.get(CANCER) or _first(_type_link(atlas, table[name]) for name in types)
    # A column called `type` or `cohort` may well hold something else.
    if types and not links[CANCER] and "cancer" in words(types[0]):
        notices.append(_unreadable(atlas, CANCER, table[types[0]]))
    clinical = [name for name in clinical if name in usable]
    known = {name: meanings[name] for name in clinical if name in meanings}
    corrected = {name for name, _ in cohort.reading.factor}
    unnamed = named_like([name for name in clinical if name not in corrected], cohort.labels)
    for target in (target for target in FACTORS if target not in links):
        columns = columns_of(target, known)
        links[target] = _first(_factor_link(target, table[name], known[name]) for name in columns)
        if not links[target] and target in unnamed:
            notices.append(_unreadable(atlas, target, table[unnamed[target]]))
    gene_links, unread = _gene_links(atlas, cohort, [name for name in free if name in usable])
    links = gene_links | links
    if unread:
        said = (
            f"The atlas reads a gene only as mutated or not, so it goes without {listing(unread)}, "
            "whose values are not 0 and 1."
        )
        notices.append(Notice("atlas_genes_unread", said, columns=unread))
    notices += _type_notices(table, links[CANCER], use.cancer)
    kept = sorted(filter(None, links.values()), key=lambda link: link.target)
    return ColumnMapping(len(atlas.features), tuple(kept), notices=tuple(notices)).assuming(
        atlas, use
    )


def commonest_cancer(atlas: Schema, cohort: Cohort) -> str | None:
    """Of the atlas's types, by the cohort's own column."""
    known = pd.Series(
        map_columns(atlas, cohort, ScoringOptions()).read(cohort.table)[:, CANCER]
    ).dropna()
    return atlas.levels[CANCER][int(known.mode()[0])] if len(known) else None


def _first(links: Iterable[Link | None]) -> Link | None:
    return next(filter(None, links), None)


def _stated_link(
    atlas: Schema, target: int, cells: pd.Series, known: Meaning | None
) -> Link | None:
    if target not in FACTORS:
        return _type_link(atlas, cells) if target == CANCER else _gene_link(target, cells)
    meaning = stated_meaning(target, cells, known)
    return _factor_link(target, cells, meaning) if meaning else None


def _factor_link(target: int, cells: pd.Series, meaning: Meaning) -> Link | None:
    """None for groups of a number. Only a TMB's rank counts, so its logarithm serves as well."""
    name = str(cells.name)
    if target == AGE:
        return Link(name, target, factor=meaning.size) if meaning.size else None
    if target == TMB:
        ranks = cells.dtype != object and (meaning.form == "measure" or (cells % 1 > 0).any())
        return Link(name, target, only_ranks=meaning.size is None) if ranks else None
    levels = levels_of(target, meaning)
    return Link(name, target, levels) if levels else None


def _type_link(atlas: Schema, cells: pd.Series) -> Link | None:
    """None where under half of the column's values are cancer types."""
    counts = cells.value_counts().groupby(level_key).sum()
    types = {key: main for key, main in types_in_column(counts.index).items() if main}
    position = {main: float(index) for index, main in enumerate(atlas.levels[CANCER])}
    levels = {key: position[main] for key, main in types.items() if main in position}
    mostly = 2 * counts[list(types)].sum() >= counts.sum()
    return Link(str(cells.name), CANCER, levels) if mostly else None


def _gene_link(target: int, cells: pd.Series) -> Link | None:
    """None unless most values are a yes or a no. Among 1 and 2, the 1 need not mean yes."""
    if cells.dtype != object:
        return Link(str(cells.name), target) if cells.dropna().isin([0, 1]).all() else None
    counts = cells.value_counts().groupby(level_key).sum()
    levels = {key: yes for key in counts.index if (yes := answer(words(key))) is not None}
    coded = any(key.isdigit() for key in counts.index.difference(list(levels)))
    mostly = 2 * counts[list(levels)].sum() >= counts.sum()
    return Link(str(cells.name), target, levels) if mostly and not coded else None


def _gene_links(
    atlas: Schema, cohort: Cohort, names: Sequence[str]
) -> tuple[dict[int, Link | None], list[str]]:
    """Columns named by a symbol come first, and then those such as `TP53_mut`.

    Also returns the columns of the genes that could not be read.
    """
    position = {name.upper(): at for at, name in enumerate(atlas.names) if at >= N_CLINICAL}
    flags = {feature.name for feature in cohort.features if feature.kind == "flag"}
    # In lower case, `met` is a metastasis and `ar` anything at all.
    bare = [(name, name) for name in names if name.isupper() or not re.fullmatch(r"\D{,3}", name)]
    worded = [(name, found[1]) for name in names if (found := GENE_COLUMN.fullmatch(name))]
    links: dict[int, Link | None] = {}
    tried: dict[int, str] = {}
    for name, symbol in (*bare, *worded):
        target = position.get(current_symbol(symbol).upper())
        if target and not links.get(target):
            links[target] = (
                Link(name, target) if name in flags else _gene_link(target, cohort.table[name])
            )
            tried[target] = name
    return links, [name for target, name in tried.items() if not links[target]]


def _type_notices(table: pd.DataFrame, link: Link | None, stated: str | None) -> Iterator[Notice]:
    if link is None:
        if stated is None:
            said = (
                "No cancer type is known, so the atlas uses only what all cancers share. Name it "
                "to use what it knows of that type."
            )
            yield Notice("atlas_no_cancer", said, level="note", options=["cancer"])
        return
    cells = table[link.column]
    if stated is None:
        odd = ~cells.map(level_key).isin(link.levels or {})
        said = (
            f"The atlas does not know the cancer type of {counted(odd.sum(), 'patient')}, and uses "
            "what all cancers share for them."
        )
    else:
        types = cells.astype(str).map(types_in_column(cells.dropna().astype(str).unique()))
        odd = types.notna() & (types != require_cancer_type(stated))
        said = f"The stated cancer type overrules {link.column} in {counted(odd.sum(), 'patient')}."
    if odd.any():
        values = f"Their values: {listing(cells[odd].fillna('blank').unique(), 4)}."
        yield Notice("atlas_cancer_type", said, private=values, rows=np.flatnonzero(odd))


def _unreadable(atlas: Schema, target: int, cells: pd.Series) -> Notice:
    wanted = listing(atlas.levels[target], 4) or ("numbers" if target < N_CLINICAL else "0 and 1")
    return Notice(
        "atlas_column_unread",
        f"The atlas cannot read {cells.name} as {atlas.names[target]}, and goes without it.",
        columns=[str(cells.name)],
        private=f"It has {listing(cells.dropna().unique(), 4) or 'no usable value'}, in place of "
        f"{wanted}.",
    )


def _number(key: str) -> list[float]:
    return [float(key)] if re.fullmatch(r"\d+", key) else []


def burden_scale(translated: Values, n_cancers: int, usual: Floats | None = None) -> Floats:
    """[cancer types + 1, PERCENTILES]: these patients' TMB at each percentile.

    Every assay has a scale of its own, so only ranks compare. A type with few patients, and the
    last row, take all the patients'. If those are few too, the `usual` scale applies.
    """
    tmb, cancer = translated[:, TMB], cancer_rows(translated, n_cancers)
    known = ~np.isnan(tmb)
    if known.sum() < FEWEST_TO_RANK:
        return np.full((n_cancers + 1, len(PERCENTILES)), np.nan) if usual is None else usual
    scale = np.tile(np.percentile(tmb[known].astype(float), PERCENTILES), (n_cancers + 1, 1))
    for row in np.flatnonzero(np.bincount(cancer[known])[:n_cancers] >= FEWEST_TO_RANK):
        scale[row] = np.percentile(tmb[known & (cancer == row)].astype(float), PERCENTILES)
    return scale


def ranked(translated: Values, scale: Floats) -> Values:
    """With each TMB as its percentile on that scale. Tied values take their middle one."""
    values, cancer = translated.copy(), cancer_rows(translated, len(scale) - 1)
    for row in np.unique(cancer):
        knots, tie = np.unique(scale[row].astype(np.float32), return_inverse=True)
        middle = np.bincount(tie, PERCENTILES) / np.bincount(tie)
        inside = (cancer == row) & ~np.isnan(values[:, TMB])
        known = len(knots) > 1
        values[inside, TMB] = np.interp(values[inside, TMB], knots, middle) if known else np.nan
    return values


def cancer_rows(values: Values, n_cancers: int) -> Rows:
    """Each patient's position among the cancer types. One whose type is unknown comes last."""
    return np.where(values[:, CANCER] >= 0, values[:, CANCER], n_cancers).astype(np.int64)
