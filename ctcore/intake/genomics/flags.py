"""Mutations and copy numbers as one flag for each gene: 1 altered, 0 wild type, NaN not assayed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ctcore.cohort.alterations import COPY_NUMBER, MUTATION, Alterations
from ctcore.errors import InputError
from ctcore.intake.genomics.copy_number import LABELS, CopyNumbers
from ctcore.intake.genomics.coverage import covered_genes
from ctcore.intake.genomics.join import Join
from ctcore.intake.genomics.mutations import Calls, counting
from ctcore.intake.genomics.samples import match_samples
from ctcore.intake.limits import LIMITS
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.sources.source import Assay, SourceFiles
from ctcore.intake.table import GENE_AS_DATE, genes_as_dates
from ctcore.lexicon.genes import ANY_SYMBOL, ENTREZ, Panels, panel_key
from ctcore.lexicon.names import counted, listing
from ctcore.lexicon.variants import FUSION
from ctcore.notices import Level, Notice

WHOLE_EXOME = {"WES", "WXS", "WGS", "WXSWGS"}
# Up to this share of a cohort may lack sequencing without changing a result's reading.
FEW_UNSEQUENCED = 0.02
# Past this many cells, flags take half the memory as single floats, which hold them exactly.
MANY_CELLS = 10_000_000

# An assay's alterations, and each patient's panel.
Assayed = tuple[pd.DataFrame, pd.Series]


@dataclass(frozen=True)
class Genomics:
    """`flags` are tables of patients by alterations."""

    flags: list[pd.DataFrame]
    labels: dict[str, str]
    notices: tuple[Notice, ...]
    alterations: Alterations | None


def read_genomics(
    source: SourceFiles,
    join: Join,
    options: ReadOptions,
    also: Sequence[str],
    same_assay: bool,
) -> Genomics:
    """`also` names a model's genes, which get a column even if no patient has them altered.

    With `same_assay`, the file is expected to come from an assay like that of the model's cohort.
    """
    flags, labels, notices = [], {}, list[Notice]()
    suffixes, assays = tuple(LABELS), dict[str, Assayed]()
    if source.calls is not None:
        genes = [name for name in also if not name.endswith(suffixes)]
        found, assays[MUTATION] = _mutations(
            source.calls, source.sequenced, join, options, genes, same_assay, notices
        )
        flags.append(found)
    if source.copy_number is not None:
        wanted = [name for name in also if name.endswith(suffixes)]
        assays[COPY_NUMBER] = _copy_number(source.copy_number, source.profiled, join, notices)
        if options.copy_number or wanted:
            panel_of = assays[COPY_NUMBER][1]
            flags.append(_copy_number_flags(source.copy_number, panel_of, join, wanted, notices))
            labels = {name: f"{name[:-4]} {LABELS[name[-4:]]}" for name in flags[-1]}
        else:
            said = "The study has copy-number calls, which can be added as features."
            notices.append(note("copy_number_offered", said, options=["copy_number"]))
    if source.fusions is not None:
        sequenced = assays[MUTATION][1] if MUTATION in assays else None
        assays[FUSION] = _fusions(source.fusions, source.searched_for_fusions, join, sequenced)
    if unnamed := [name for part in flags for name in part if name.startswith(ENTREZ)]:
        said = f"Genes outside MSK-IMPACT keep their Entrez id as a name: {listing(unnamed, 3)}."
        notices.append(note("entrez_names", said))
    alterations = Alterations.gathered(assays, join.panels) if assays else None
    pa.default_memory_pool().release_unused()
    return Genomics(flags, labels, tuple(notices), alterations)


def _mutations(
    calls: Calls,
    assay: Assay,
    join: Join,
    options: ReadOptions,
    also: list[str],
    same_assay: bool,
    notices: list[Notice],
) -> tuple[pd.DataFrame, Assayed]:
    join = join.for_samples(list(calls.rows["sample"].unique()), notices)
    calls = replace(calls, rows=join.first_samples(calls.rows, notices))
    samples = list(calls.rows["sample"].unique())
    known = match_samples(samples, join.everyone)
    if samples and not known:
        raise InputError(
            f"No sample in the mutations ({listing(samples, 3)}) matches a patient or sample in "
            f"the clinical table ({listing(join.everyone, 3)}). Use the same ids in both.",
            options=["sample_column"],
        )
    if not samples:
        notices.append(Notice("no_mutations", "The mutation file has no rows."))
    if strangers := [sample for sample in samples if sample not in known]:
        said = f"The mutations of {counted(len(strangers), 'sample')} match no patient."
        notices.append(
            note("unmatched_samples", said, private=f"Such as: {listing(strangers, 3)}.")
        )
    assay = replace(assay, samples=assay.samples or calls.sequenced or None)
    panel_of = join.panel_of(assay, samples, options.all_sequenced)
    rows, class_notices = counting(calls, options.variants)
    named = panel_of.dropna()
    unknown = named[~named.map(panel_key).isin([*join.panels, *WHOLE_EXOME])]
    covered = covered_genes(calls.rows, also, same_assay=same_assay)
    panels = join.panels | dict.fromkeys(map(panel_key, unknown.unique()), covered)
    flags = _flags(join.patients(rows), None, panel_of, panels, also, notices)
    if absent := int(panel_of.isna().sum()):
        said = (
            f"The file has {counted(absent, 'patient')} not known to have been sequenced: their "
            "genes are missing, not wild type."
        )
        if assay.samples is None:
            said += " If everyone was sequenced, say so."
            few = absent <= FEW_UNSEQUENCED * len(panel_of) and not also
            level: Level = "note" if few else "caution"
            notices.append(
                Notice("unsequenced", said, level=level, columns=flags, options=["all_sequenced"])
            )
        else:
            notices.append(note("unsequenced", said))
    notices += [*calls.notices, *class_notices]
    if len(unknown):
        one_assay = panel_of.nunique() == 1 and not also
        notices.append(_unknown_panel(unknown, len(set(also) - covered), list(flags), one_assay))
    if dated := list(filter(GENE_AS_DATE.fullmatch, flags.columns)):
        notices.append(genes_as_dates(dated))
    if odd := [gene for gene in flags if not ANY_SYMBOL.fullmatch(gene) and gene not in dated]:
        said = (
            f"These are not gene symbols, and each counts as a gene of its own: {listing(odd)}. "
            "Keep only the symbol in the column of genes."
        )
        notices.append(Notice("not_symbols", said))
    if options.variants:  # The classes that were not chosen are still alterations.
        rows = calls.rows.loc[rows.index.union(counting(calls, ())[0].index)]
    return flags, (join.patients(rows), panel_of)


def _fusions(rows: pd.DataFrame, assay: Assay, join: Join, sequenced: pd.Series | None) -> Assayed:
    """Unless the study says otherwise, they were looked for where mutations were."""
    panel_of = join.panel_of(assay, list(rows["sample"].unique()), everyone=False)
    if sequenced is not None:
        stated = assay.samples is not None or assay.panel_of
        unnamed = (panel_of == "") & sequenced.notna() if stated else sequenced.notna()
        panel_of = panel_of.mask(unnamed, sequenced)
    return join.patients(rows), panel_of


def _copy_number(found: CopyNumbers, assay: Assay, join: Join, notices: list[Notice]) -> Assayed:
    listed = assay.samples or frozenset(found.seen)
    panel_of = join.panel_of(
        replace(assay, samples=listed & (found.samples or listed)),
        list(found.altered["sample"].unique()),
        everyone=False,
    )
    if panel_of.isna().all():
        said, private = "No sample with copy numbers matches a patient.", listing(found.seen, 3)
        notices.append(Notice("unmatched_samples", said, private=f"Such as: {private}."))
    return join.patients(found.rows), panel_of


def _copy_number_flags(
    found: CopyNumbers, panel_of: pd.Series, join: Join, also: list[str], notices: list[Notice]
) -> pd.DataFrame:
    panels = {
        name: frozenset(gene + suffix for gene in genes for suffix in LABELS)
        for name, genes in join.panels.items()
    }
    altered, unmeasured = join.patients(found.altered), join.patients(found.unmeasured)
    return _flags(altered, unmeasured, panel_of, panels, also, notices)


def _flags(
    altered: pd.DataFrame,
    unmeasured: pd.DataFrame | None,
    panel_of: pd.Series,
    panels: Panels,
    also: list[str],
    notices: list[Notice],
) -> pd.DataFrame:
    """Patients by genes, the most often altered first. The rows given name a patient and a gene."""
    counts = altered.drop_duplicates(["patient", "gene"])["gene"].value_counts().sort_index()
    ranked = counts.sort_values(ascending=False, kind="stable").index
    room = min(LIMITS["columns"], LIMITS["cells"] // max(len(panel_of), 1))
    if len(ranked) > room:
        notices.append(
            note(
                "rare_genes_dropped",
                f"So many patients leave room for the {room:,} most often altered genes, of "
                f"{len(ranked):,}. The others are altered in at most "
                f"{counts[ranked[room]]:,} each.",
            )
        )
    genes = pd.Index(dict.fromkeys([*ranked[:room], *also]), dtype=object)
    precision = np.float32 if len(panel_of) * len(genes) > MANY_CELLS else np.float64
    flags = np.full((len(panel_of), len(genes)), np.nan, precision, order="F")
    for name in panel_of.dropna().unique():
        covered = genes.isin(panels.get(panel_key(name), genes))
        flags[(panel_of == name).to_numpy()] = np.where(covered, 0, np.nan)
    for rows, value in ((unmeasured, np.nan), (altered, 1)):
        if rows is not None:
            row = panel_of.index.get_indexer(rows["patient"])
            column = genes.get_indexer(rows["gene"])
            flags[row[column >= 0], column[column >= 0]] = value
    return pd.DataFrame(flags, index=panel_of.index, columns=genes, copy=False)


def _unknown_panel(
    panel_of: pd.Series, n_uncovered: int, genes: list[str], one_assay: bool
) -> Notice:
    """Routine if the genes are only those that `one_assay` of everyone found mutated."""
    which = listing(sorted(set(panel_of) - {""}))
    said = f"No gene panel is known for {counted(len(panel_of), 'patient')} in the file"
    if which:
        said += f" ({which})"
    if n_uncovered:
        said += (
            f", so the {n_uncovered:,} of the model's genes that the file never names are missing, "
            "not wild type. If the assay covered them, add its gene list."
        )
    else:
        said += (
            ", so a gene without a mutation counts as wild type. If some patients' assay did not "
            "cover every gene, add the panels' gene lists."
        )
    level: Level = "note" if one_assay else "caution"
    return Notice("unknown_panel", said, level=level, columns=genes, options=["panels"])
