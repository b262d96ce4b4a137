"""Joining a source's mutations and copy-number calls to its patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctcore.cohort.genes import ANY_SYMBOL, Panels, impact_panels
from ctcore.cohort.names import counted, listing
from ctcore.errors import InputError
from ctcore.intake.mutations import (
    AMPLIFIED,
    DELETED,
    Assay,
    copy_number_calls,
    counting,
    gene_flags,
    match_samples,
    panel_notes,
)
from ctcore.intake.options import ReadOptions
from ctcore.intake.patients import Patients, sample_column
from ctcore.intake.sources.source import Source
from ctcore.intake.table import GENE_AS_DATE, Table

PANEL_COLUMN = r"(gene |sequencing )?panel( id)?|seq assay id"
COPY_NUMBER_LABELS = {AMPLIFIED: "amplification", DELETED: "deep deletion"}


@dataclass(frozen=True)
class Genomics:
    """A flag for each patient and alteration."""

    flags: pd.DataFrame
    labels: dict[str, str]
    notes: tuple[str, ...]


def with_genomic_data(source: Source) -> np.ndarray:
    """Which rows are of a sequenced sample, as far as that is known."""
    column = sample_column(source.table)
    if column is None or source.calls is None:
        return np.ones(len(source.table), dtype=bool)
    samples = source.table.text(column)
    known = {*source.calls["sample"], *(source.sequenced.samples or ())}
    return samples.isin(match_samples(known, {s: s for s in samples.dropna()}).values()).to_numpy()


def read_genomics(
    source: Source, ids: pd.Series, patients: Patients, options: ReadOptions, also: Sequence[str]
) -> Genomics:
    """`also` names genes that get a column even if no patient has them altered."""
    join = _Join(source, ids, patients, one_panel=len(options.panels) > 0)
    parts = [pd.DataFrame(index=join.index)]
    labels: dict[str, str] = {}
    notes: list[str] = []
    suffixes = tuple(COPY_NUMBER_LABELS)
    if source.calls is not None:
        genes = [name for name in also if not name.endswith(suffixes)]
        parts.append(_mutations(source, source.calls, join, options, genes, notes))
    if source.copy_number is not None:
        wanted = [name for name in also if name.endswith(suffixes)]
        parts.append(_copy_number(source.copy_number, source.profiled, join, wanted))
        labels = {name: f"{name[:-4]} {COPY_NUMBER_LABELS[name[-4:]]}" for name in parts[-1]}
    elif source.has_copy_number:
        notes.append("The study has copy-number calls, which can be added (--copy-number).")
    return Genomics(pd.concat(parts, axis=1), labels, tuple(notes))


class _Join:
    """Who each sample belongs to, and which panel each patient had."""

    def __init__(self, source: Source, ids: pd.Series, patients: Patients, one_panel: bool) -> None:
        table = source.table
        self.index = pd.Index(pd.unique(patients.ids), dtype=object)
        self.panels: Panels = impact_panels() | source.panels
        self.everyone: dict[str, str | None] = {name: name for name in ids}
        self.owners: dict[str, str | None] = dict.fromkeys(self.everyone)
        self.owners |= {name: name for name in self.index}
        if column := sample_column(table):
            samples = table.text(column)
            self.everyone |= {sample: sample for sample in samples.dropna()}
            self.owners = dict.fromkeys(samples.dropna()) | self.owners
            used = pd.Series(patients.ids, index=samples[patients.rows])
            self.owners |= used[used.index.notna()].to_dict()
        self.stated = pd.Series(np.nan, index=self.index, dtype=object)
        for name in table.named(PANEL_COLUMN)[:1]:
            self.stated = table.text(name)[patients.rows].groupby(patients.ids).first()
        only = one_panel and len(source.panels) == 1
        self.default_panel = next(iter(source.panels)) if only else ""

    def patients(self, rows: pd.DataFrame) -> pd.DataFrame:
        owners = match_samples(rows["sample"].unique(), self.owners)
        return rows.assign(patient=rows["sample"].map(owners)).dropna(subset="patient")

    def panel_of(self, assay: Assay, seen: pd.Series, everyone: bool) -> pd.Series:
        """By patient: the panel's name, "" if unknown, and NaN if not assayed."""
        owners = match_samples(assay.panel_of, self.owners)
        named = {patient: assay.panel_of[sample] for sample, patient in owners.items()}
        names = self.index.to_series().map(lambda p: named.get(p) or self.stated.get(p))
        listed = match_samples({*seen, *(assay.samples or ())}, self.owners).values()
        assayed = self.index.isin(listed) | everyone | (names.notna() & (assay.samples is None))
        return names.astype(object).where(names.notna(), self.default_panel).where(assayed)


def _mutations(
    source: Source,
    calls: pd.DataFrame,
    join: _Join,
    options: ReadOptions,
    also: list[str],
    notes: list[str],
) -> pd.DataFrame:
    samples = calls["sample"].unique()
    known = match_samples(samples, join.everyone)
    if len(samples) and not known:
        raise InputError(
            f"No sample in the mutations ({listing(samples, 3)}) matches a patient or sample in "
            f"the clinical table ({listing(join.everyone, 3)}). Use the same ids in both."
        )
    if not len(samples):
        notes.append("The mutation file has no rows.")
    if strangers := [sample for sample in samples if sample not in known]:
        notes.append(
            f"The mutations of {counted(len(strangers), 'sample')} match no patient and were "
            f"left out: {listing(strangers, 3)}."
        )
    panel_of = join.panel_of(source.sequenced, calls["sample"], options.all_sequenced)
    if absent := int(panel_of.isna().sum()):
        advice = " If everyone was sequenced, say so (--all-sequenced)."
        notes.append(
            f"{counted(absent, 'patient')} not known to have been sequenced: their genes are "
            f"missing, not wild type.{advice if source.sequenced.samples is None else ''}"
        )
    counted_calls, class_notes = counting(calls, options.variants)
    notes += [*class_notes, *panel_notes(panel_of, join.panels)]
    flags = gene_flags(join.patients(counted_calls), panel_of, join.panels, also)
    if dated := list(filter(GENE_AS_DATE.fullmatch, flags.columns)):
        notes.append(f"A spreadsheet seems to have turned genes into dates: {listing(dated)}.")
    if odd := [gene for gene in flags if not ANY_SYMBOL.fullmatch(gene) and gene not in dated]:
        notes.append(
            f"These are not gene symbols, and each counts as a gene of its own: {listing(odd)}. "
            "Keep only the symbol in the column of genes."
        )
    return flags


def _copy_number(table: Table, assay: Assay, join: _Join, also: list[str]) -> pd.DataFrame:
    calls, unmeasured = map(join.patients, copy_number_calls(table))
    panels = {
        name: frozenset(gene + suffix for gene in genes for suffix in COPY_NUMBER_LABELS)
        for name, genes in join.panels.items()
    }
    measured = Assay(frozenset(assay.samples or table.columns) & {*table.columns}, assay.panel_of)
    flags = gene_flags(calls, join.panel_of(measured, calls["sample"], False), panels, also)
    unmeasured = unmeasured[unmeasured["gene"].isin(flags.columns)]
    gaps = np.zeros(flags.shape, dtype=bool)
    rows = flags.index.get_indexer(unmeasured["patient"])
    gaps[rows, flags.columns.get_indexer(unmeasured["gene"])] = True
    return flags.mask(gaps)
