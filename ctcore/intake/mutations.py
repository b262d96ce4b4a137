"""Mutation calls to one flag for each gene: 1 altered, 0 wild type, NaN not assayed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ctcore.cohort.genes import Panels, current_symbol, panel_key
from ctcore.cohort.names import counted, listing, words
from ctcore.errors import InputError
from ctcore.intake.cells import read_column
from ctcore.intake.formats.tables import read_table
from ctcore.intake.limits import check_shape
from ctcore.intake.table import GENE_AS_DATE, Table

# For each field of a call, its usual column names in order of preference.
FIELDS = {
    "sample": (
        r"tumou?r sample( barcode| id)?", r"sample( ?id| name| barcode)?",
        r"(patient|case|subject)( ?id)?|id",
    ),
    "gene": (r"hugo symbol", r"(gene|hgnc)( ?symbol| ?name)?|genes|symbol|gene ref gene"),
    "variant": (
        r"variant classification", r"mutation type|consequence|exonic func( ref gene)?",
        r"variant class|effect",
    ),
    "status": (r"mutation status",),
}  # fmt: skip
NOT_CODING = (
    r"silent|synonymous( \w+)?|intron(ic| variant)?|[35] ?(prime )?(utr|flank)( variant)?|igr|rna"
    r"|lincrna|intergenic( \w+)?|(up|down)stream gene variant|non coding.*"
)
TRUNCATING = (
    r"nonsense.*|stop ?gain(ed)?|frame ?shift.*|splice (site|donor|acceptor).*|nonstop.*"
    r"|translation start site|start lost"
)
VARIANT_SETS = ("nonsynonymous", "truncating", "all")
WHOLE_EXOME = {"WES", "WXS", "WGS", "WXSWGS"}
SEPARATORS = str.maketrans("._ ", "---")
# TCGA's `01A` is a vial of sample `01`, and `17T` is the tumour of patient `17`.
SAMPLE_SUFFIX = re.compile(r"(^tcga-\w\w-\w{4}-\d\d(?=[a-z])|\d(?=t(umou?r)?\d?$))")
AMPLIFIED, DELETED = "_AMP", "_DEL"


@dataclass(frozen=True)
class Assay:
    """What was looked for in whom. `samples` is None where no list of them came with the data."""

    samples: frozenset[str] | None = None
    panel_of: Mapping[str, str] = field(default_factory=dict)


def read_calls(name: str, content: bytes) -> tuple[pd.DataFrame, frozenset[str] | None]:
    """A MAF or a plain list: sample, gene and variant for each row, and who was sequenced."""
    wanted = re.compile("|".join(pattern for options in FIELDS.values() for pattern in options))
    table = read_table(name, content, keep=lambda text: bool(wanted.fullmatch(text)))
    found = {
        key: next((column for pattern in options for column in table.named(pattern)), None)
        for key, options in FIELDS.items()
    }
    if not found["sample"] or not found["gene"]:
        raise InputError(
            f"{name} needs a column of samples (Tumor_Sample_Barcode, sample or patient_id) and "
            "a column of genes (Hugo_Symbol or gene), with one row for each mutation."
        )
    calls = pd.DataFrame({key: table.text(column) for key, column in found.items() if column})
    if "status" in calls:
        calls.loc[calls["status"].str.casefold().isin(["wildtype", "none"]), "gene"] = None
    calls = calls.dropna(subset="sample")
    calls = calls.assign(gene=calls["gene"].str.split(r"\s*[;,]\s*", regex=True)).explode("gene")
    symbols = {gene: _symbol(gene) for gene in calls["gene"].dropna().unique()}
    listed = re.search(r"#sequenced_samples:(.*)", "\n".join(table.remarks))
    return (
        calls.assign(gene=calls["gene"].map(symbols)).reset_index(drop=True),
        frozenset(listed[1].split()) if listed else None,
    )


def _symbol(gene: str) -> str | None:
    if gene.casefold() in ("", "-", "none", "wt"):
        return None
    return gene if GENE_AS_DATE.fullmatch(gene) else current_symbol(gene)


def counting(calls: pd.DataFrame, variants: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """The calls of the wanted classes: by default, protein changes and TERT's promoter."""
    calls = calls.dropna(subset="gene")
    wanted = [part.strip() for text in variants for part in text.split(",")]
    if "variant" not in calls:
        if set(wanted) - {"all", "nonsynonymous"}:
            raise InputError("The mutations have no Variant_Classification column to choose by.")
        return calls, []
    classes = calls["variant"].fillna("unclassified")
    # Annotators that give several consequences put the most severe first.
    severest = {text: words(re.split("[,;&]", text)[0]) for text in classes.unique()}
    kinds = classes.map(severest).astype(object)
    keep = pd.Series(False, index=calls.index)
    for choice in map(words, wanted or ["nonsynonymous"]):
        if choice == "nonsynonymous":
            keep |= ~kinds.str.fullmatch(NOT_CODING)
            keep |= (calls["gene"] == "TERT") & kinds.str.fullmatch("5 ?flank|upstream.*")
        elif choice == "truncating":
            keep |= kinds.str.fullmatch(TRUNCATING)
        elif choice == "all" or (kinds == choice).any():
            keep |= (kinds == choice) | (choice == "all")
        else:
            raise InputError(
                f"No mutation has the class {choice!r}. Choose from {', '.join(VARIANT_SETS)}, "
                f"or {listing(sorted(classes.unique()), 30)}."
            )
    if keep.all():
        return calls, []
    left = classes[~keep].value_counts().index
    return calls[keep], [
        f"Not counted: {counted((~keep).sum(), 'mutation')} of class {listing(left)}."
    ]


def match_samples(samples: Iterable[str], owners: Mapping[str, str | None]) -> dict[str, str]:
    """Each sample's patient. `owners` maps known ids to patients, or to None for unused samples.

    A barcode may be longer than the id, as TCGA's are, and a number may have lost its zeros.
    """
    keys: dict[str, set[str | None]] = {}
    for name, patient in owners.items():
        keys.setdefault(_sample_key(name), set()).add(patient)
    matched = {}
    for sample in samples:
        if sample in owners:
            patients = {owners[sample]}
        else:
            patients = next((keys[start] for start in _starts(sample) if start in keys), set())
        if len(patients) == 1 and (patient := next(iter(patients))) is not None:
            matched[sample] = patient
    return matched


def _sample_key(name: str) -> str:
    return name.casefold().translate(SEPARATORS).lstrip("0")


def _starts(sample: str) -> list[str]:
    """A barcode and its leading parts, longest first."""
    parts = SAMPLE_SUFFIX.sub(r"\1-", _sample_key(sample)).split("-")
    return [_sample_key(sample), *("-".join(parts[:n]) for n in range(len(parts) - 1, 0, -1))]


def gene_flags(
    altered: pd.DataFrame, panel_of: pd.Series, panels: Panels, also: Iterable[str] = ()
) -> pd.DataFrame:
    """Patients by genes, the most often altered first.

    `altered` has the columns patient and gene. `panel_of` is indexed by patient: a panel's name,
    "" where the panel is unknown, and NaN for a patient who was not assayed at all.
    """
    counts = altered.drop_duplicates(["patient", "gene"])["gene"].value_counts().sort_index()
    ranked = counts.sort_values(ascending=False, kind="stable").index
    genes = pd.Index(dict.fromkeys([*ranked, *also]), dtype=object)
    check_shape("The table of patients by genes", len(panel_of), len(genes))
    flags = np.full((len(panel_of), len(genes)), np.nan)
    for name in panel_of.dropna().unique():
        covered = genes.isin(panels.get(panel_key(name), genes))
        flags[(panel_of == name).to_numpy()] = np.where(covered, 0, np.nan)
    flags[panel_of.index.get_indexer(altered["patient"]), genes.get_indexer(altered["gene"])] = 1
    return pd.DataFrame(flags, index=panel_of.index, columns=genes)


def panel_notes(panel_of: pd.Series, panels: Panels) -> list[str]:
    names = panel_of.dropna()
    unknown = names[~names.map(panel_key).isin({*panels, *WHOLE_EXOME})]
    if unknown.empty:
        return []
    which = listing(sorted(set(unknown) - {""}))
    return [
        f"No gene panel is known for {counted(len(unknown), 'patient')}"
        f"{f' ({which})' if which else ''}, so all their genes count as assayed. That is right "
        "for whole exomes; for a targeted panel, add its gene list (--panels)."
    ]


def copy_number_calls(table: Table) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Amplifications (2) and deep deletions (-2) as calls, and the pairs that were not measured."""
    symbol = next(iter(table.named("hugo symbol|gene( symbol)?")), None)
    if symbol is None:
        raise InputError("The study's copy-number file has no Hugo_Symbol column.")
    genes = table.text(symbol).map(current_symbol, na_action="ignore")
    about = table.named("hugo symbol|gene( symbol)?|entrez gene id|cytoband|locus id")
    samples = [name for name in table.columns if name not in about]
    levels = pd.DataFrame(
        {s: read_column(s, table.columns[s], ".", "number").values for s in samples}
    )
    by_gene = levels.groupby(genes)

    def pairs(mask: pd.DataFrame, suffix: str) -> pd.DataFrame:
        rows, columns = np.nonzero(mask.to_numpy())
        return pd.DataFrame({"sample": mask.columns[columns], "gene": mask.index[rows] + suffix})

    highest, lowest = by_gene.max(), by_gene.min()
    calls = pd.concat([pairs(highest >= 2, AMPLIFIED), pairs(lowest <= -2, DELETED)])
    return calls, pd.concat([pairs(highest.isna(), suffix) for suffix in (AMPLIFIED, DELETED)])
