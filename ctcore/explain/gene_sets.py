"""Named sets of features: the project's own gene sets, and a user's GMT file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ctcore.bundle import bundled
from ctcore.cohort.cohort import Feature
from ctcore.cohort.pathways import pathways
from ctcore.errors import InputError
from ctcore.intake.formats.file import File
from ctcore.intake.formats.tables import read_table
from ctcore.intake.formats.text import decode
from ctcore.lexicon.genes import current_symbol, gene_columns
from ctcore.lexicon.names import words

GeneSets = Mapping[str, frozenset[str]]
FeatureSets = dict[str, NDArray[np.bool_]]

ALL_GENES, CLINICAL = "All genes", "Clinical features"
PAPER_SETS = ("Tumour suppressors", "Growth pathways", ALL_GENES, CLINICAL)
MAX_GMT_BYTES = 50 * 2**20
BETWEEN_GENES = re.compile(r"[,;]|///")
SET_HEADING = re.compile(r"(core )?(pathway|gene ?set|set|signature|term|gs)s?( name)?")
GENE_HEADING = re.compile(r"((gene|hugo|hgnc) )?symbols?|genes?( names?)?")
WORKBOOKS, MOST_TITLE_LINES = (b"PK\3\4", b"\xd0\xcf\x11\xe0"), 5
GMT_LAYOUT = "Each line needs a name, a description and then genes, all separated by tabs."


def own_gene_sets() -> GeneSets:
    """The sets in `data/gene_sets.gmt`, and the pathways. Each names its source there."""
    return {**read_gmt((bundled("data") / "gene_sets.gmt").read_bytes()), **pathways()}


def read_gmt(content: bytes, features: Sequence[Feature] = ()) -> GeneSets:
    """Each set's current symbols, from a GMT file or from a table of pathway and gene.

    If a model's `features` are given, some set must hold one.
    """
    if len(content) > MAX_GMT_BYTES:
        raise InputError(f"The GMT file is over {MAX_GMT_BYTES >> 20} MB. Keep fewer sets.")
    sets: dict[str, frozenset[str]] = {}
    descriptions = set()
    for number, line in enumerate(decode("The GMT file", as_gmt(content)).splitlines(), start=1):
        cells = [" ".join(cell.split()).strip(' "\0\ufeff') for cell in line.split("\t")]
        if not any(cells) or cells[0].startswith("#"):
            continue
        listed = BETWEEN_GENES.split(",".join(cells[2:]))
        name, genes = cells[0], frozenset(map(symbol_key, listed)) - {""}
        if not name or not genes:
            raise InputError(f"Line {number} of the GMT file is not a gene set. {GMT_LAYOUT}")
        if sets.setdefault(name, genes) != genes:
            raise InputError(f"The GMT file has two different sets named {name}. Rename one.")
        descriptions.add(cells[1])
    if not sets:
        raise InputError(f"The GMT file holds no gene set. {GMT_LAYOUT}")
    if 2 * len(gene_columns(descriptions - sets.keys())) > len(descriptions):
        raise InputError(f"The GMT file has genes where its descriptions belong. {GMT_LAYOUT}")
    names = {symbol_key(feature.name) for feature in features}
    if names and all(map(names.isdisjoint, sets.values())):
        raise InputError(
            "None of the GMT file's genes is among the model's features. "
            "Name genes by their symbols, such as TP53."
        )
    return sets


def as_gmt(content: bytes) -> bytes:
    """A table of pathway and gene as a GMT file. Anything else is left as it is."""
    if not content.startswith(WORKBOOKS):
        lines = [line for line in decode("The GMT file", content).splitlines() if line.strip()]
        rows = [[cell.strip(' "') for cell in re.split(r"[\t,;]", line)] for line in lines]
        if not any(_headings(row) for row in rows[:MOST_TITLE_LINES]):
            if not rows or any(len(row) != 2 for row in rows):
                return content
            first, second = (len(gene_columns(cells)) for cells in zip(*rows, strict=True))
            if not (first or second):
                return content
            return _gmt((row[::-1] if first > second else row) for row in rows)
    table = read_table(File.of("The table of gene sets", content))
    if not (headings := _headings(table.columns)):
        raise InputError(
            "A table of gene sets needs one column headed Pathway and one headed Gene."
        )
    return _gmt(zip(*(table.columns[name].to_pylist() for name in headings), strict=True))


def _headings(names: Iterable[str]) -> tuple[str, str] | None:
    """Those of the sets and of the genes."""
    set_names = [name for name in names if SET_HEADING.fullmatch(words(name))]
    gene_names = [name for name in names if GENE_HEADING.fullmatch(words(name))]
    return (set_names[0], gene_names[0]) if set_names and gene_names else None


def _gmt(rows: Iterable[Sequence[str | None]]) -> bytes:
    """A row without a set belongs to the one above it, as under a merged cell."""
    sets: dict[str, list[str]] = {}
    above = ""
    for name, genes in rows:
        above = name or above
        if genes:
            sets.setdefault(above, []).append(genes)
    return "".join(f"{name}\tna\t{','.join(genes)}\n" for name, genes in sets.items()).encode()


def feature_sets(features: Sequence[Feature], gene_sets: GeneSets | None = None) -> FeatureSets:
    """A mask over `features` for each set that has any, the paper's four first.

    `gene_sets` replace the project's own. A number named for a gene, such as its expression, is in
    that gene's sets.
    """
    chosen = own_gene_sets() if gene_sets is None else gene_sets
    symbols = [symbol_key(feature.name) for feature in features]
    masks = {name: np.array([s in genes for s in symbols]) for name, genes in chosen.items()}
    is_gene = np.any([np.array([feature.gene for feature in features]), *masks.values()], axis=0)
    masks |= {ALL_GENES: is_gene, CLINICAL: ~is_gene}
    order = [*(name for name in PAPER_SETS if name in masks), *masks]
    return {name: masks[name] for name in order if masks[name].any()}


@cache
def symbol_key(text: str) -> str:
    """The same for every spelling and former symbol of a gene."""
    return current_symbol(text).upper()
