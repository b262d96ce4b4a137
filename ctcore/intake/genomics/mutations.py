"""A file of mutations, and which of its rows count."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import pandas as pd

from ctcore.cohort.alterations import TEXT
from ctcore.errors import InputError, Question
from ctcore.intake.formats.file import File
from ctcore.intake.formats.tables import read_table
from ctcore.intake.genomics.samples import id_columns, match_samples
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.patients import PATIENT_IDS
from ctcore.intake.table import GENE_AS_DATE, Table
from ctcore.lexicon.genes import ENTREZ, cancer_genes, current_symbol, entrez_symbol
from ctcore.lexicon.names import counted, listing, words
from ctcore.lexicon.variants import (
    FUSION,
    NOT_CODING,
    PROMOTER,
    TRUNCATING,
    annovar_classes,
    any_term,
)
from ctcore.notices import Notice

# For each field of a call, its usual column names in order of preference.
FIELDS = {
    "sample": (
        r"tumou?r sample( barcode| id)?", r"sample( ?id| name| barcode)?",
        r"(patient|case|subject)( ?id)?|id",
    ),
    "gene": (
        r"hugo( gene)? symbol", r"((gene|hgnc) ?)?symbol|gene ?name|hgnc",
        r"genes?|gene (ref|known) gene.*",
    ),
    "entrez": (r"entrez( gene)?( id)?|locus id",),
    "variant": (
        r"variant classification", r"mutation type|consequence|exonic func.*",
        r"variant class|effect",
    ),
    "change": (
        r"hgv ?s ?p short", r"hgv ?s ?p", r"(protein|amino acid) (change|variant)",
        r"aa ?change.*|aa mutation",
    ),
    "amino acids": (r"amino acids",),
    "position": (r"protein position",),
    "region": (r"func( \w+ gene.*)?",),
    "extra": (r"extra",),
    "moment": (r"(sample )?time ?point|visit", r"(sample|specimen) (type|class)"),
    "status": (r"mutation status",),
    "validation": (r"validation status",),
}  # fmt: skip
NOT_CALLS = {"status": r"none|loh|wild ?type", "validation": r"redacted|wild ?type"}
SAMPLED = 200
VARIANT_SETS = ("nonsynonymous", "truncating", "all")
SEVERAL_GENES = re.compile(r"\s*[;,]\s*")


@dataclass(frozen=True)
class Calls:
    """`rows` has a sample and a gene, and perhaps a class and a change, for each mutation. Their
    specimen tells a patient's samples apart, where `sample` may only name the patient.

    A row without a gene shows only that its sample was sequenced, as do the `sequenced` samples.
    `filtered` are the classes that a study leaves out, if it says.
    """

    rows: pd.DataFrame
    sequenced: frozenset[str] = frozenset()
    notices: tuple[Notice, ...] = ()
    filtered: tuple[str, ...] | None = None


def read_calls(file: File, clinical: Table, options: ReadOptions) -> Calls:
    """A MAF or a plain list, whose samples are among the ids of the `clinical` table."""
    wanted = re.compile("|".join(pattern for patterns in FIELDS.values() for pattern in patterns))
    named = options.sample_column or options.gene_column
    table = read_table(file, keep=None if named else lambda text: bool(wanted.fullmatch(text)))
    sample, genes = _sample_column(table, clinical, options), _genes(table, options)
    if (sample is None or genes is None) and not named:
        table = read_table(file)
        sample, genes = _sample_column(table, clinical, options), _genes(table, options)
    sample = sample or next(iter(_named(table, "sample")), None)
    if sample is None or genes is None:
        what, option = ("sample", "sample_column") if sample is None else ("gene", "gene_column")
        raise Question(
            f"{file.name} needs a column of samples and a column of genes, with one row for each "
            f"mutation. Which column names the {what}?",
            option,
            table.columns,
        )
    rows = pd.DataFrame({"sample": table.shared_text(sample), "gene": genes})
    rows["specimen"], notices = _specimens(table, sample), []
    variant = field(table, "variant")
    if (region := field(table, "region")) is not None:
        variant = annovar_classes(region, variant)
    if variant is not None:
        rows["variant"] = variant
    rows["change"] = _changes(table)
    for key, pattern in NOT_CALLS.items():
        if (cells := field(table, key)) is not None and (void := any_term(cells, pattern)).any():
            rows.loc[void, "gene"] = None
            marks = f"{cells.name} {listing(cells[void].unique())}"
            notices.append(
                note("not_calls", f"Not counted: {counted(void.sum(), 'row')} with {marks}.")
            )
    for kind, cells in (("germline", field(table, "status")), ("fusion", variant)):
        if cells is not None and (n := (any_term(cells, kind) & rows["gene"].notna()).sum()):
            said = f"Counted as mutations, as cBioPortal does: {counted(n, f'{kind} row')}."
            notices.append(note("counted_as_mutations", said))
    rows = _one_gene_each(rows.dropna(subset="sample"))
    listed = re.search(r"#sequenced_samples:(.*)", "\n".join(table.remarks))
    return Calls(rows, frozenset(listed[1].split() if listed else ()), tuple(notices))


def read_fusions(table: Table) -> pd.DataFrame:
    """A row for each gene of each structural variant, from `data_sv` or `data_fusions`."""
    ends = [table.text(name) for name in table.named(r"site ?[12] hugo symbol|hugo symbol")]
    samples = field(table, "sample")
    if samples is None or not ends:
        raise InputError(
            "The study's file of fusions needs a column of samples, and Hugo_Symbol or "
            "Site1_Hugo_Symbol."
        )
    within = ends[0] == ends[-1].where(ends[-1].notna(), ends[0]) if len(ends) > 1 else False
    for name in table.named("fusion"):
        within |= table.text(name).map(lambda text: "intragenic" in str(text).lower())
    classes = pd.Series(within, samples.index).map({True: "rearrangement", False: FUSION})
    rows = pd.concat(pd.DataFrame({"sample": samples, "gene": g, "variant": classes}) for g in ends)
    return rows.assign(gene=_each(rows["gene"], symbol_of)).dropna().drop_duplicates()


def field(table: Table, key: str) -> pd.Series | None:
    return next((table.shared_text(name) for name in _named(table, key)), None)


def genes_of(table: Table) -> pd.Series | None:
    """Each row's gene as written, or by its Entrez id where the symbol is absent or a former one:
    MLL4 has been the name of both KMT2B and KMT2D.
    """
    symbols, ids = field(table, "gene"), field(table, "entrez")
    if (extra := field(table, "extra")) is not None and extra.notna().any():  # VEP's own output
        stated = extra.str.extract(r"\bSYMBOL=([^;]+)", expand=False)
        symbols = stated if symbols is None else stated.where(stated.notna(), symbols)
    if ids is None:
        return symbols
    by_id = _each(ids, entrez_symbol)
    if symbols is None:
        return by_id
    former = _each(symbols, lambda text: current_symbol(text) != text.upper()).eq(True)
    known = _each(by_id, lambda text: not text.startswith(ENTREZ)).eq(True)
    return symbols.where(symbols.notna() & ~(former & known), by_id)


def _changes(table: Table) -> pd.Series | None:
    """Each row's protein change as written, from the first column that has one for it."""
    found = [pd.Series(table.columns[name], dtype=TEXT) for name in _named(table, "change")]
    if (extra := field(table, "extra")) is not None and extra.notna().any():
        found.append(extra.str.extract(r"\bHGVSp=([^;]+)", expand=False))
    acids = None if any(cells.count() for cells in found) else field(table, "amino acids")
    if acids is not None and (position := field(table, "position")) is not None:  # `G/C` at `12`
        pairs = zip(acids.fillna(""), position.fillna(""), strict=True)
        spelled = (re.fullmatch(r"([A-Z*])/([A-Z*]) (\d+)(/\d+)?", f"{a} {at}") for a, at in pairs)
        found.append(pd.Series([m and m[1] + m[3] + m[2] for m in spelled], dtype=object))
    return reduce(pd.Series.fillna, (cells.astype(TEXT) for cells in found)) if found else None


def _named(table: Table, key: str) -> list[str]:
    return [name for pattern in FIELDS[key] for name in table.named(pattern)]


def _sample_column(table: Table, clinical: Table, options: ReadOptions) -> str | None:
    """The column with the most ids of the clinical table. Numbers count only under a usual name."""
    if options.sample_column:
        return table.find(options.sample_column)
    ids = {cell: cell for _, cells in id_columns(clinical) for cell in cells}
    for name in clinical.named("|".join(PATIENT_IDS)):
        ids |= {cell: cell for cell in clinical.text(name).dropna()}
    usual, shares = _named(table, "sample"), {}
    for name in dict.fromkeys([*usual, *table.columns]):
        values = table.columns[name].drop_null().unique()[:SAMPLED].to_pylist()
        if name in usual or not any(map(str.isdigit, values)):
            shares[name] = len(match_samples(values, ids)) / max(len(values), 1)
            if shares[name] >= 0.5:
                return name
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best and shares[best] else None


def _genes(table: Table, options: ReadOptions) -> pd.Series | None:
    """From the column that is named so, or else from one that is mostly cancer genes."""
    if options.gene_column:
        return table.shared_text(table.find(options.gene_column))
    if (genes := genes_of(table)) is not None:
        return genes
    columns = (table.shared_text(name) for name in table.columns)
    return next((cells for cells in columns if cells.isin(cancer_genes()).mean() > 0.5), None)


def _specimens(table: Table, sample: str) -> pd.Series:
    """Each row's sample, with what else in the file tells one of a patient's from another."""
    names = table.shared_text(sample)
    usual = [name for name in _named(table, "sample")[:1] if name != sample]
    for other in [*usual, *_named(table, "moment")[:1]]:
        cells = table.shared_text(other)
        names = names.where(cells.isna(), names + " " + cells.fillna(""))
    return names


def symbol_of(gene: str) -> str | None:
    if gene.casefold() in ("", "-", "none", "wt"):
        return None
    if gene.isdigit():
        return entrez_symbol(gene)
    return gene if GENE_AS_DATE.fullmatch(gene) else current_symbol(gene)


def counting(calls: Calls, variants: Sequence[str]) -> tuple[pd.DataFrame, list[Notice]]:
    """The rows of the wanted classes: by default, protein changes and TERT's promoter."""
    rows = calls.rows.dropna(subset="gene")
    wanted = [part.strip() for text in variants for part in text.split(",")]
    if "variant" not in rows:
        if set(wanted) - {"all", "nonsynonymous"}:
            raise InputError("The mutations have no Variant_Classification column to choose by.")
        return rows, []
    classes = rows["variant"].fillna("unclassified")
    keep = pd.Series(False, index=rows.index)
    if not wanted and calls.filtered is not None:
        keep = ~classes.isin(calls.filtered)
    elif not wanted:
        wanted = ["nonsynonymous"]
    for choice in map(words, wanted):
        if choice == "nonsynonymous":
            keep |= any_term(classes, NOT_CODING, matching=False)
            keep |= (rows["gene"] == "TERT") & any_term(classes, PROMOTER)
        elif choice in ("truncating", "all"):
            keep |= any_term(classes, TRUNCATING if choice == "truncating" else ".*")
        elif (chosen := any_term(classes, choice)).any():
            keep |= chosen
        else:
            raise InputError(
                f"No mutation has the class {choice!r}. Choose from {', '.join(VARIANT_SETS)}, "
                f"or {listing(sorted(classes.unique()), 30)}."
            )
    if keep.all():
        return rows, []
    left = listing(classes[~keep].value_counts().index)
    said = f"Not counted: {counted((~keep).sum(), 'mutation')} of class {left}."
    return rows[keep], [note("classes_not_counted", said, options=["variants"])]


def _one_gene_each(rows: pd.DataFrame) -> pd.DataFrame:
    parts = _each(rows["gene"], SEVERAL_GENES.split)
    rows = rows.assign(gene=parts).explode("gene", ignore_index=True)
    return rows.assign(gene=_each(rows["gene"], symbol_of))


def _each(cells: pd.Series, function: Callable[[str], object]) -> pd.Series:
    """Calls `function` once for each different text."""
    return cells.map({text: function(text) for text in cells.dropna().unique()}).astype(object)
