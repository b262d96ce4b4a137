"""What the names and values in a rule mean for one cohort."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ctcore.cohort.alterations import MUTATION, UNMEASURED, Alterations
from ctcore.cohort.cohort import Cohort
from ctcore.cohort.pathways import any_of, pathway_genes, pathway_notice, pathways
from ctcore.cohort.select import ORDERS, compare_places
from ctcore.errors import InputError
from ctcore.evaluation.columns import MAX_LEVELS, MAX_SCORE_VALUES, feature_of
from ctcore.explain.gene_sets import GeneSets, own_gene_sets, read_gmt, symbol_key
from ctcore.lexicon.genes import current_symbol
from ctcore.lexicon.names import YES_NO, find_column, level_key, listing
from ctcore.markers.variants import carriers, recorded, spelled
from ctcore.notices import Notice
from ctcore.survival.arrays import Floats

# With unknown between no and yes, `and` is the least of its parts and `or` the greatest.
NO, UNKNOWN, YES = 0.0, 0.5, 1.0
OPPOSITE = {">=": "<", ">": "<=", "<=": ">", "<": ">=", "=": "!=", "!=": "="}
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
ALTERATION = re.compile(r"([\w.-]+) ?: ?(p\.\([\w*]+\)|[\w.*?]+)")
NEEDS_QUOTES = re.compile(r"""[()<>=!,&|"'`“”\u2018’≥≤≠]|(^|\s)(and|or|not)(\s|$)""", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Condition:
    """`truth` is NO, UNKNOWN or YES for each patient. `text` and its `opposite` are rules.

    If it is one alteration of a `gene`, `rest` is 0 for the wild type, 1 for those who have only
    other alterations of that gene, and NaN for everyone else.
    """

    text: str
    opposite: str
    truth: Floats
    columns: tuple[str, ...]
    notices: tuple[Notice, ...] = ()
    compound: bool = False
    gene_sets: frozenset[str] = frozenset()
    gene: str | None = None
    rest: Floats | None = None

    @property
    def bracketed(self) -> str:
        return f"({self.text})" if self.compound else self.text

    def negated(self) -> "Condition":
        return replace(
            self,
            text=self.opposite,
            opposite=self.bracketed,
            truth=YES - self.truth,
            compound=False,
            gene=None,
        )


def quoted(name: str) -> str:
    """A name or a value, such that a rule reads it as one."""
    plain = name == name.strip() and not NEEDS_QUOTES.search(name)
    return name if plain else '"' + name.replace('"', '""') + '"'


def rule_for(cohort: Cohort, columns: Sequence[str]) -> str:
    """A column's groups, or the combinations of several, in which each has two groups."""
    parts = []
    for column in dict.fromkeys(columns):
        cells, part = cohort.table.get(column), quoted(column)
        n_values = 0 if cells is None else cells.nunique()
        if n_values > (2 if len(set(columns)) > 1 else MAX_LEVELS) and cells.dtype == object:
            part += f" = {quoted(cells.mode()[0])}"
        elif len(set(columns)) > 1 and 2 < n_values <= MAX_SCORE_VALUES:
            part += f" >= {max(cells.median(), cells[cells > cells.min()].min()):.15g}"
        parts.append(part)
    return ", ".join(parts)


class Vocabulary:
    """A cohort's columns, and the project's gene sets with any `gene_sets`, or a GMT file's."""

    def __init__(self, cohort: Cohort, gene_sets: GeneSets | str | Path | None = None) -> None:
        if isinstance(gene_sets, str | Path):
            gene_sets = read_gmt(Path(gene_sets).expanduser().read_bytes())
        self.cohort, self.gene_sets = cohort, {**own_gene_sets(), **(gene_sets or {})}
        self._sets = {_key(name): name for name in self.gene_sets}

    def meanings(self, text: str) -> list[str]:
        """The columns of this name, label or gene symbol, or else a set, factor or alteration."""
        if text in self.cohort.table:
            return [text]
        key, symbol = _key(text), symbol_key(text)
        columns = self._names.get(key) or self._labels.get(key) or self._symbols.get(symbol)
        other = self._sets.get(key) or self.cohort.aliases.get(key)
        if not (columns or other) and (named := ALTERATION.fullmatch(text)):
            other = f"{current_symbol(named[1])}:{spelled(named[2])}"
        return columns or ([other] if other else [])

    def name(self, text: str) -> str:
        """The one column or gene set that is meant."""
        found = self.meanings(text)
        if len(found) > 1:
            raise InputError(f"{text!r} could be any of the columns {listing(found)}. Name one.")
        known = [*self.cohort.table.columns, *self.gene_sets]
        return found[0] if found else find_column(text, known, self.cohort.labels)

    def column(self, text: str) -> str:
        if (name := self.name(text)) not in self.cohort.table:
            raise InputError(f"{name} is {self._no_column(name)}, and a column is needed here.")
        return name

    def columns(self, texts: Sequence[str]) -> tuple[str, ...]:
        """The columns that are meant, each once. One text stands for a list of one."""
        return tuple(dict.fromkeys(map(self.column, [texts] if isinstance(texts, str) else texts)))

    def is_yes_or_no(self, name: str) -> bool:
        return name not in self.cohort.table or feature_of(self.cohort, name).kind == "flag"

    def levels(self, name: str, text: str) -> list[str]:
        """The values of a column of text that `text` stands for."""
        cells = self.cohort.table.get(name)
        known = [] if cells is None or cells.dtype != object else list(cells.dropna().unique())
        alike = [level for level in known if level_key(_key(level)) == level_key(_key(text))]
        return [text] if text in known else alike

    def alone(self, name: str) -> Condition:
        """A gene, an alteration, a gene set or another yes/no column."""
        text = quoted(name)
        if name not in self.cohort.table:
            return self._any_gene(name) if name in self.gene_sets else self._alteration(name)
        cells = self.cohort.table[name]
        if not self.is_yes_or_no(name):
            known = cells.dropna()
            example = f"= {known.mode()[0]}" if cells.dtype == object else f">= {known.median():g}"
            raise InputError(
                f"{name} is not a yes/no column, so the rule must compare it with a value, as in "
                f"{text} {example}."
            )
        notices: tuple[Notice, ...] = ()
        added = any(
            said.code == "pathway" and name in said.columns for said in self.cohort.warnings
        )
        if _key(name) in self._sets and not added:
            shadowed = f"{name} is read as the column, not as the gene set of that name."
            notices = (Notice("column_or_gene_set", shadowed, columns=[name]),)
        found = Condition(text, f"not {text}", cells.fillna(UNKNOWN).to_numpy(), (name,), notices)
        gene = name.removesuffix("_AMP").removesuffix("_DEL")
        if self.cohort.alterations is None or not (self.alterations.rows["gene"] == gene).any():
            return found
        found = self._of_gene(found, gene)
        if name != gene:
            return found
        # Whoever has only what the column does not count is not wild type either.
        truth = np.where((found.truth == NO) & (found.rest != 0), UNKNOWN, found.truth)
        if np.any(found.rest == 1):
            text = (
                f"{name} stands for the mutations that count in its column. Whoever has only "
                f"other alterations of it is not wild type. {name}:any counts them all."
            )
            notices += (Notice("other_alterations", text, level="note", columns=[name]),)
        return replace(found, truth=truth, notices=notices)

    @cached_property
    def alterations(self) -> Alterations:
        return recorded(self.cohort)

    def compared(self, name: str, sign: str, value: str) -> Condition:
        if name not in self.cohort.table:
            raise InputError(f"{name} is {self._no_column(name)}. Use it alone, or after `not`.")
        cells = self.cohort.table[name]
        by_place = compare_places(cells, self.cohort.meanings.get(name), sign, value)
        if by_place is not None:
            holds, cells = by_place == 1, cells.where(~np.isnan(by_place))
        elif cells.dtype == object and sign not in ORDERS:
            if not (levels := self.levels(name, value)):
                raise _no_such_value(name, value, cells)
            holds, value = cells.isin(levels), levels[0]
        else:
            number, numbers = self._number(name, value), _numbers(cells, sign)
            holds = ORDERS[sign](numbers, number) if sign in ORDERS else numbers == number
            if sign not in ORDERS and not holds.any() and not self.is_yes_or_no(name):
                raise _no_such_value(name, value, cells)
            value = f"{number:.15g}"
        truth = np.where(cells.isna(), UNKNOWN, holds ^ (sign == "!="))
        text, opposite = (f"{quoted(name)} {by} {quoted(value)}" for by in (sign, OPPOSITE[sign]))
        return Condition(text, opposite, truth, (name,))

    def genes_in(self, name: str) -> list[str]:
        """The cohort's yes/no columns for the genes of a set."""
        found = (self._symbols.get(symbol_key(gene), ()) for gene in self.gene_sets[name])
        return sorted(filter(self.is_yes_or_no, set().union(*found)))

    def _no_column(self, name: str) -> str:
        return "a gene set" if name in self.gene_sets else "an alteration"

    def _alteration(self, name: str) -> Condition:
        gene, _, variant = name.partition(":")
        truth = np.nan_to_num(carriers(self.alterations, gene, variant), nan=UNKNOWN)
        columns = tuple(self._symbols.get(gene.upper(), [])[:1])
        notices, classes = [], set(self.alterations.described([gene])["variant"])
        if variant == "fusion" and "rearrangement" in classes:
            text = f"As in cBioPortal, {name} includes rearrangements within the gene."
            notices.append(Notice("intragenic", text))
        text = quoted(name)
        return self._of_gene(Condition(text, f"not {text}", truth, columns, tuple(notices)), gene)

    def _of_gene(self, condition: Condition, gene: str) -> Condition:
        rest = np.where(condition.truth == NO, self.alterations.altered([gene])[:, 0], np.nan)
        return replace(condition, gene=gene, rest=rest)

    def _any_gene(self, name: str) -> Condition:
        genes, text = self.genes_in(name), quoted(name)
        if self.gene_sets[name] == pathways().get(name):
            used = pathway_genes(name, self.cohort.table[genes], self.cohort.alterations)
            if not used.empty:
                truth = any_of(used).fillna(UNKNOWN).to_numpy()
                said = pathway_notice(name, list(used))
                columns = tuple(gene for gene in genes if gene in used)
                return Condition(text, f"not {text}", truth, columns, (said,))
        if not genes:
            raise InputError(f"This cohort records alterations in none of the genes of {name}.")
        notice = Notice(
            "gene_set",
            f"{name} means an alteration in any of the {len(genes):,} of its "
            f"{len(self.gene_sets[name]):,} genes that this cohort records: {listing(genes, 50)}.",
            level="note",
        )
        truth = self.cohort.against_wild_type(genes).fillna(UNKNOWN).to_numpy().max(axis=1)
        if self.cohort.alterations is not None:
            rows, listed = self.alterations.rows, sorted(self.gene_sets[name])
            structural = rows[(rows["assay"] != MUTATION) & (rows["variant"] != UNMEASURED)]
            truth[self.alterations.marked(structural, listed).any(axis=1)] = YES
        return Condition(
            text, f"not {text}", truth, tuple(genes), (notice,), gene_sets=frozenset([name])
        )

    def _number(self, name: str, value: str) -> float:
        if NUMBER.fullmatch(text := value.replace("−", "-")):
            return float(text)
        if self.is_yes_or_no(name) and _key(value) in YES_NO:
            return YES_NO[_key(value)]
        if self.cohort.table[name].dtype == object:
            _numbers(self.cohort.table[name], "an order")
        raise InputError(f"{name} must be compared with a plain number, not with {value!r}.")

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        return _index({name: _key(name) for name in self.cohort.table})

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        labels = self.cohort.labels.items()
        return _index({name: _key(label) for name, label in labels if name in self.cohort.table})

    @cached_property
    def _symbols(self) -> dict[str, list[str]]:
        return _index({name: symbol_key(name) for name in self.cohort.table})


def _numbers(cells: pd.Series, sign: str) -> pd.Series:
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.count() < cells.count():
        raise InputError(
            f"{cells.name} holds text, which cannot be compared by {sign}. Use = or != with one "
            f"of its values: {listing(cells.value_counts().index, 12)}."
        )
    return numbers


def _no_such_value(name: str, value: str, cells: pd.Series) -> InputError:
    values = (cell if isinstance(cell, str) else f"{cell:g}" for cell in cells.value_counts().index)
    return InputError(f"No patient has {name} = {value}. Its values are {listing(values, 12)}.")


def _index(keys: dict[str, str]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for name, key in keys.items():
        index[key].append(name)
    return dict(index)


def _key(text: str) -> str:
    return " ".join(text.casefold().split())
