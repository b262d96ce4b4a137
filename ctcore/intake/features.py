"""The patients' table of clinical and molecular columns, and which of them are features."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ctcore.cohort.alterations import Alterations
from ctcore.cohort.cohort import Exclusion, Feature, Kind, Roles
from ctcore.cohort.pathways import any_of, pathway_genes, pathway_notice, pathways
from ctcore.cohort.target import ModelFeatures
from ctcore.errors import InputError
from ctcore.intake.columns import Typed, resolve
from ctcore.intake.genomics.flags import read_genomics
from ctcore.intake.genomics.join import Join
from ctcore.intake.genomics.matrix import read_matrix
from ctcore.intake.notes import about, note
from ctcore.intake.options import ReadOptions
from ctcore.intake.patients import from_later_rows, one_row_each
from ctcore.intake.sources.source import SourceFiles
from ctcore.intake.suggest.features import reasons_against
from ctcore.intake.suggest.leaks import Followed, Leaks, find_leaks
from ctcore.intake.suggest.names import OTHER_OUTCOME, plainly_a_gene
from ctcore.intake.suggest.strong import UNCONFIRMED
from ctcore.lexicon.genes import current_symbol, gene_columns
from ctcore.lexicon.meaning import Meaning
from ctcore.lexicon.names import counted, listing
from ctcore.notices import Notice, concerning

FROM_MATRIX = " (matrix)"
MOST_CONFIRMED = 3


@dataclass(frozen=True)
class FeatureTable:
    """Every column that might be a feature, under its final name.

    `renamed` maps the file's names to those, and `clinical` lists the columns of the clinical
    table.
    """

    table: pd.DataFrame
    kinds: dict[str, Kind]
    labels: dict[str, str]
    genes: set[str]
    clinical: list[str]
    renamed: dict[str, str]
    set_aside: dict[str, str]
    from_later_rows: list[str]
    notices: list[Notice]
    meanings: dict[str, Meaning]
    derived: dict[str, tuple[str, ...]]
    alterations: Alterations | None


@dataclass(frozen=True)
class Choice:
    """The features, the other columns with their reasons, and what the outcome showed of them."""

    features: tuple[Feature, ...]
    unused: tuple[Exclusion, ...]
    notices: list[Notice]
    leaks: Leaks


def feature_table(
    source: SourceFiles,
    typed: Typed,
    join: Join,
    options: ReadOptions,
    wanted: Sequence[Feature],
    matched: dict[str, str],
) -> FeatureTable:
    """`matched` names the column that holds each of a model's `wanted` features."""
    wanted_genes = [feature.name for feature in wanted if feature.gene]
    found = set(matched.values())
    unmatched = [gene for gene in wanted_genes if gene not in found]
    same_assay = not isinstance(wanted, ModelFeatures) or wanted.target.same_assay
    genomics = read_genomics(source, join, options, unmatched, same_assay)
    flags = [name for part in genomics.flags for name in part]
    renamed = _renamed(typed, matched, set(flags))
    clinical = one_row_each(typed.values, join.chosen).rename(columns=renamed)

    def final(name: str) -> str:
        return renamed.get(name, name)

    kinds = {final(name): kind for name, kind in typed.kinds.items()}
    genes = gene_columns(name for name, kind in kinds.items() if kind == "flag")
    genes |= {*flags, *wanted_genes}
    kinds |= dict.fromkeys(flags, "flag")
    notices, parts = list(genomics.notices), [clinical, *genomics.flags]
    if changed := {old: new for old, new in renamed.items() if old.upper() != new.upper()}:
        said = listing(f"{old} as {new}" for old, new in changed.items())
        notices.insert(0, note("renamed", f"Read {said}.", columns=changed.values()))
    asked = pathways() if options.pathways else {feature.name for feature in wanted}
    if names := [name for name in pathways() if name in asked and name not in kinds]:
        gene_flags = pd.concat([part.loc[:, part.columns.isin(genes)] for part in parts], axis=1)
        parts.append(_pathways(names, gene_flags, genomics.alterations, notices))
        kinds |= dict.fromkeys(parts[-1], "flag")
    for name, matrix in source.matrices.items():
        values = read_matrix(name, matrix, join, options, notices)
        parts.append(_apart(values, {*kinds, *genes}, wanted, notices))
        kinds |= dict.fromkeys(parts[-1], "number")
    if source.matrix_files and not source.matrices:
        said = f"The study's {listing(source.matrix_files, 4)} can be added."
        notices.append(note("matrix_offered", said, options=["matrix"]))
    labels = {final(name): label for name, label in source.table.labels.items()} | genomics.labels
    places = dict(zip(join.chosen.rows, join.index.get_indexer(join.chosen.ids), strict=True))
    of_cells = [about(said, map(final, said.columns)).moved(places) for said in typed.notices]
    return FeatureTable(
        pd.concat(parts, axis=1, copy=False),
        kinds,
        {name: label for name, label in labels.items() if name in kinds},
        genes,
        list(clinical),
        renamed,
        {final(name): reason for name, reason in source.table.hints.set_aside.items()},
        [final(name) for name in from_later_rows(typed.values, join.chosen)],
        [*of_cells, *notices],
        {final(name): m for name, m in typed.meanings.items() if final(name) not in genes},
        {name: tuple(map(final, parts)) for name, parts in typed.derived.items()},
        genomics.alterations,
    )


def _pathways(
    names: list[str], flags: pd.DataFrame, alterations: Alterations | None, notices: list[Notice]
) -> pd.DataFrame:
    found = {name: pathway_genes(name, flags, alterations) for name in names}
    found = {name: genes for name, genes in found.items() if not genes.empty}
    notices += [pathway_notice(name, list(genes), [name]) for name, genes in found.items()]
    if absent := [name for name in names if name not in found]:
        notices.append(
            note("no_pathway", f"The file has no altered gene of: {listing(absent, 10)}.")
        )
    return pd.DataFrame({name: any_of(genes) for name, genes in found.items()}, flags.index)


def choose_features(
    found: FeatureTable,
    outcomes: list[str],
    roles: Roles,
    followed: Followed | None,
    options: ReadOptions,
    wanted: Sequence[Feature],
) -> Choice:
    table, kinds, labels = found.table, found.kinds, found.labels
    known_by = followed.landmark_days if followed else 0
    known = found.set_aside | dict.fromkeys(outcomes, OTHER_OUTCOME)
    molecular = kinds.keys() - found.clinical
    symbols = {name for name in molecular if plainly_a_gene(name) or name in pathways()}
    reasons = reasons_against(table, kinds, labels, known, found.genes | symbols, known_by)
    fixed = {found.renamed.get(name, name): reason for name, reason in _fixed(roles).items()}
    leaks = Leaks()
    if followed:
        genetic = found.genes | (molecular & pathways().keys())
        names = [name for name in kinds if name not in fixed and name not in genetic]
        safe = {name for name, meaning in found.meanings.items() if meaning.baseline}
        leaks = find_leaks(table, names, followed, reasons, safe, labels)
    needed = {feature.name for feature in wanted}
    reasons = {name: why for name, why in (reasons | leaks.reasons).items() if name not in needed}
    reasons = _chosen(list(kinds), labels, reasons, fixed, options)
    asked = {name.casefold() for name in (*options.features, *options.include, *needed)}
    for name, parts in found.derived.items():
        if name.casefold() not in asked and reasons.keys() & parts:
            reasons.setdefault(name, "Derived from a column that is no feature")

    notices = []
    if aside := [n for n, why in leaks.reasons.items() if reasons.get(n) == why != UNCONFIRMED]:
        said = (
            f"Set aside, since their values show that they come from follow-up: {listing(aside)}. "
            "Switch on any that was known at baseline."
        )
        notices.append(note("set_aside", said, options=["include"]))
    settled = {*reasons, *symbols, *needed}
    strongest = [n for n in leaks.strongest if n not in settled and n.casefold() not in asked]
    if strongest := strongest[:MOST_CONFIRMED]:
        said = (
            f"The strongest features that are no established factors are {listing(strongest)}. "
            "Leave out any that was not known when follow-up began."
        )
        notices.append(note("strong_unknown", said, columns=strongest, options=["exclude"]))
    if roles.id is None:
        notices += _nameless(table)
    if later := [name for name in found.from_later_rows if name not in reasons]:
        said = (
            f"Some values of {listing(later)} come from a patient's later row. Leave out "
            "what was recorded after follow-up began."
        )
        notices.append(Notice("from_later_rows", said, columns=later, options=["exclude"]))
    features = tuple(
        Feature(name, kind, labels.get(name, name), kind == "flag" and name in found.genes)
        for name, kind in kinds.items()
        if name not in reasons
    )
    unused = tuple(Exclusion(name, reasons[name]) for name in kinds if name in reasons)
    notices += concerning(found.notices, kinds.keys() - reasons.keys())
    return Choice(features, unused, notices, leaks)


def _renamed(typed: Typed, matched: dict[str, str], genes: set[str]) -> dict[str, str]:
    """Columns to rename: to a model's names, to current symbols, and apart from the genes."""
    names = {column: name for column, name in matched.items() if column != name}
    taken = {*typed.kinds, *names.values()}
    for column, kind in typed.kinds.items():
        if kind == "flag" and column.isupper() and column not in matched:
            symbol = current_symbol(column)
            if symbol.upper() != column and symbol not in taken:
                names[column] = symbol
                taken.add(symbol)
        if names.get(column, column) in genes:
            names[column] = f"{column} (clinical)"
    return names


def _apart(
    values: pd.DataFrame, taken: set[str], wanted: Sequence[Feature], notices: list[Notice]
) -> pd.DataFrame:
    """So that a gene's expression is never taken for its mutation."""
    learned, names = {feature.name for feature in wanted}, {}
    for column in values:
        marked = column + FROM_MATRIX
        name = marked if marked in learned and column not in learned else column
        while name in taken:
            name += FROM_MATRIX
        names[column] = name
    if changed := [name for column, name in names.items() if name != column]:
        said = f"To keep them apart from other features, read as {listing(changed, 3)}."
        notices.append(note("renamed", said, columns=changed))
    return values.set_axis(list(names.values()), axis=1, copy=False)


def _nameless(table: pd.DataFrame) -> list[Notice]:
    said = "No id column was found, so each row is one patient, named by position."
    notices = [note("no_id", said, options=["id"])]
    if repeats := int(pd.util.hash_pandas_object(table, index=False).duplicated().sum()):
        rows = counted(repeats, "row")
        said = f"Check for patients entered twice: {rows} exactly like an earlier one."
        notices.append(Notice("repeated_rows", said))
    return notices


def _chosen(
    columns: list[str],
    labels: dict[str, str],
    reasons: dict[str, str],
    fixed: dict[str, str],
    options: ReadOptions,
) -> dict[str, str]:
    """The reasons that remain once the user's lists are applied."""
    only, include, exclude = (
        resolve(names, columns, labels)
        for names in (options.features, options.include, options.exclude)
    )
    asked = {*only, *include}
    for name in asked & fixed.keys():
        raise InputError(f"{name} is {fixed[name].lower()}, so it cannot be a feature.")
    if only:
        reasons = dict.fromkeys(columns, "Not among the chosen features") | reasons
    reasons = {name: reason for name, reason in reasons.items() if name not in asked}
    return reasons | dict.fromkeys(exclude, "Switched off") | fixed


def _fixed(roles: Roles) -> dict[str, str]:
    """The columns that cannot be features."""
    fixed = dict.fromkeys((roles.start, *roles.time, roles.event), "The outcome")
    fixed |= {roles.entry: "The entry time", roles.strata: "The column of strata"}
    return {name: reason for name, reason in (fixed | {roles.id: "The patient id"}).items() if name}
