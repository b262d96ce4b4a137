"""The established factors among a file's columns: each in one unit, without impossible values."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ctcore.cohort.cohort import Cohort, Feature, Kind
from ctcore.cohort.reading import Reading
from ctcore.errors import InputError
from ctcore.intake.cells import Column, read_column
from ctcore.intake.columns import Typed
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.table import Table
from ctcore.lexicon.cleaning import cleaned
from ctcore.lexicon.factors import Factor, Lexicon, read_lexicon, shipped_lexicon
from ctcore.lexicon.genes import gene_columns
from ctcore.lexicon.headings import Candidate
from ctcore.lexicon.meaning import Meaning, chief
from ctcore.lexicon.names import counted
from ctcore.lexicon.recognise import headings_of, recognise_columns
from ctcore.lexicon.sexes import SEX, spelled_out
from ctcore.lexicon.stated import stated_direction, stated_factor, statements
from ctcore.lexicon.units import scaled, unit_named
from ctcore.lexicon.values import meaning_of

# The unit starts with a letter, or with a power of ten: `38 g/L`, `4.1 x10^9/L`.
WITH_UNIT = re.compile(r"([<>≤≥=\s]*[\d.,]*\d)\s*((?:[^\W\d]|[/%×*]|(?<=\s)10\D).*)")


def with_factors(
    typed: Typed,
    table: Table,
    options: ReadOptions,
    mark: str | None,
    wanted: Sequence[Feature],
    reading: Reading,
    skipped: Collection[str | None],
) -> Typed:
    """The columns with their `meanings`, and with the ratios that can be derived from them.

    `wanted` and `reading` are those of a model for which the file is read. The `skipped` columns
    give the id and the outcome.
    """
    lexicon = _lexicon(options, wanted)
    genes = gene_columns(name for name, kind in typed.kinds.items() if kind == "flag")
    names = [name for name in typed.kinds if name not in genes and name not in skipped]
    labels = {name: table.labels.get(name, name) for name in names}
    columns, headings = _with_units_in_cells(table, options, mark, lexicon, labels)
    factors = {table.find(column): text for column, text in statements(options.factor, "factor")}
    for name in _sex_columns(typed, labels, factors, wanted, lexicon):
        cells, said = spelled_out(typed.values[name], labels[name], _learned_sexes(wanted))
        columns[name] = Column("category", cells.to_numpy(), tuple(said))
    values = _with_columns(typed.values, columns)
    meanings = recognise_columns(values, labels | headings, lexicon, names)
    meanings |= {name: replace(meanings[name], heading=labels[name]) for name in meanings}
    for name, text in factors.items():
        meanings.pop(name, None)
        try:
            if stated := stated_factor(text, labels.get(name, name), values[name], lexicon):
                meanings[name] = stated
        except InputError:
            # Whether this file fits the model is asked later, of all its columns together.
            if text not in dict(reading.factor).values():
                raise

    notices = [notice for notice in typed.notices if not columns.keys() & notice.columns]
    notices += [notice for column in columns.values() for notice in column.notices]
    kinds = typed.kinds | {name: column.kind for name, column in columns.items()}
    for name, meaning in meanings.items():
        if kinds[name] == "number":
            numbers, said = cleaned(name, values[name].to_numpy(), meaning)
            if said:
                kinds[name] = _kind(numbers, meaning)
                columns[name], notices = Column(kinds[name], numbers), notices + said
    values, derived = _with_columns(values, columns), {}
    for key, factor, parts in _derivable(meanings, lexicon):
        name = key.upper()
        if name.casefold() not in {column.casefold() for column in kinds}:
            values = values.assign(**{name: _ratio(values, parts, meanings)})
            if ratio := meaning_of(
                Candidate(key, factor.label), factor, name, values[name], lenient=True
            ):
                meanings[name] = ratio
            kinds[name], derived[name] = "number", parts
            text = f"{name} ({factor.label.lower()}) is derived: {parts[0]} over {parts[1]}."
            notices.append(note("derived", text, columns=[name]))
    return replace(
        typed, values=values, kinds=kinds, notices=tuple(notices), meanings=meanings,
        derived=derived,
    )  # fmt: skip


def with_directions(cohort: Cohort, options: ReadOptions, reading: Reading) -> Cohort:
    """The cohort with the directions that the user, or a model's `reading`, states."""
    meanings = dict(cohort.meanings)
    for column, text in (*reading.direction, *statements(options.direction, "direction")):
        try:
            name = cohort.column(column)
            heading, known = cohort.labels.get(name, name), cohort.meanings.get(name)
            meanings[name] = stated_direction(text, heading, cohort.table[name], known)
        except InputError:
            if (column, text) not in reading.direction:
                raise
    return replace(cohort, meanings=meanings)


def _lexicon(options: ReadOptions, wanted: Sequence[Feature]) -> Lexicon:
    """A centre's entries come first, and replace any of the same key."""
    meanings = (feature.meaning for feature in wanted if feature.meaning)
    added = {meaning.factor: meaning.entry for meaning in meanings if meaning.entry}
    if options.lexicon:
        added |= read_lexicon(options.lexicon)
    return added | dict(shipped_lexicon()) | added if added else shipped_lexicon()


def _sex_columns(
    typed: Typed,
    labels: Mapping[str, str],
    stated: Mapping[str, str],
    wanted: Sequence[Feature],
    lexicon: Lexicon,
) -> Iterator[str]:
    """Those that the user or their headings call so. A model that took one for plain categories
    gets it as it is written.
    """
    index, plain = headings_of(lexicon), {f.name for f in wanted if not f.meaning}
    for name, label in labels.items():
        if typed.kinds[name] == "category" and name not in plain:
            found = [match.key for text in (label, name) for match in index.candidates(text)]
            if SEX in ([stated[name].casefold()] if name in stated else found):
                yield name


def _learned_sexes(wanted: Sequence[Feature]) -> list[str]:
    meanings = (f.meaning for f in wanted if f.meaning and f.meaning.factor == SEX)
    return [level for meaning in meanings for level, _ in meaning.order]


def _with_columns(values: pd.DataFrame, columns: Mapping[str, Column]) -> pd.DataFrame:
    if not columns:
        return values
    values = values.copy(deep=False)
    for name, column in columns.items():
        values[name] = column.values
    return values


def _kind(numbers: np.ndarray, meaning: Meaning) -> Kind:
    """Without its 9s, a column of 0, 1 and 9 is a yes or no."""
    binary = np.isin(numbers[~np.isnan(numbers)], (0, 1)).all()
    return "flag" if binary and meaning.form == "codes" else "number"


def _with_units_in_cells(
    table: Table, options: ReadOptions, mark: str | None, lexicon: Lexicon, labels: dict[str, str]
) -> tuple[dict[str, Column], dict[str, str]]:
    """The columns whose cells name a factor's units, read again, and headings with their unit."""
    index, columns, headings = headings_of(lexicon), {}, {}
    for name, label in labels.items():
        candidates = index.candidates(label) if name not in options.categories else []
        factors = [lexicon[candidate.key] for candidate in candidates if not candidate.side]
        for factor in (factor for factor in factors if factor.sizes):
            if found := _in_commonest_unit(name, table.text(name), factor, mark):
                columns[name], unit = found
                headings[name] = f"{candidates[0].label or label} ({unit})"
                break
    return columns, headings


def _in_commonest_unit(
    name: str, cells: pd.Series, factor: Factor, mark: str | None
) -> tuple[Column, str] | None:
    """None unless cells name units, and only the factor's. Those that name none keep theirs."""
    parts = {text: found for text in set(cells.dropna()) if (found := WITH_UNIT.fullmatch(text))}
    units = {text: unit_named(found[2], factor) for text, found in parts.items()}
    if not units or None in units.values():
        return None
    stated = cells.map(units)
    unit = str(stated.mode()[0])
    bare = cells.replace({text: found[1] for text, found in parts.items()})
    column = read_column(name, pa.array(bare, pa.large_string(), from_pandas=True), mark, "number")
    ratios = stated.map(factor.sizes).fillna(factor.sizes[unit]).to_numpy() / factor.sizes[unit]
    notices = column.notices
    if n_moved := int((ratios != 1).sum()):
        said = f"In {name}, {counted(n_moved, 'value')} in another unit became {unit}."
        notices += (note("units_mixed", said, columns=[name]),)
    return Column("number", scaled(column.values, ratios), notices), unit


def _derivable(
    meanings: Mapping[str, Meaning], lexicon: Lexicon
) -> Iterator[tuple[str, Factor, tuple[str, str]]]:
    """Each ratio that the file lacks, and its two columns: counts, or else shares of one whole."""

    def column_of(key: str) -> str | None:
        found = {name: m for name, m in meanings.items() if m.factor == key and m.itself and m.unit}
        return chief(found)

    present = {meaning.factor for meaning in meanings.values() if meaning.itself}
    for key, factor in lexicon.items():
        pairs = ((column_of(top), column_of(bottom)) for top, bottom in factor.ratio)
        parts = next(((top, bottom) for top, bottom in pairs if top and bottom), None)
        if parts and key not in present:
            yield key, factor, parts


def _ratio(
    values: pd.DataFrame, parts: tuple[str, str], meanings: Mapping[str, Meaning]
) -> pd.Series:
    top, bottom = (values[name] * meanings[name].size for name in parts)
    return (top / bottom.where(bottom > 0)).round(6)
