"""Which patient each sample of a molecular file belongs to, and which panel they had."""

import re
from collections.abc import Iterator, Mapping
from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from ctcore.intake.genomics.samples import AFTER_START, id_columns, match_samples, sample_order
from ctcore.intake.notes import note
from ctcore.intake.patients import ROW_NAMES, Patients
from ctcore.intake.sources.source import Assay, SourceFiles
from ctcore.lexicon.genes import Panels, impact_panels, panel_key
from ctcore.lexicon.names import counted, listing, words
from ctcore.notices import Notice

PANEL_COLUMN = r"(gene |sequencing )?panel( id)?|seq assay id"
MAY_NAME_PANEL = r".*\b(panel|assay|platform|ngs|sequencing)\b.*"
NO_ASSAY = r"(?i).*\b(not?|none|un(sequenced|tested)|qns|fail\w*|insufficient|inadequate)\b.*"

Owners = Mapping[str, str | None]


def with_molecular_data(source: SourceFiles, samples: str | None) -> np.ndarray:
    """Which rows are of a sample that was sequenced or measured, as far as that is known."""
    if source.calls is not None:
        listed = source.sequenced.samples or source.calls.sequenced
        known = {*source.calls.rows["sample"].unique(), *listed}
    else:
        known = {name for matrix in source.matrices.values() for name in matrix.columns}
        known |= {name for matrix in source.matrices.values() for name in matrix.first().dropna()}
    if samples is None or not known:
        return np.ones(len(source.table), dtype=bool)
    cells = source.table.text(samples)
    return cells.isin(match_samples(known, {s: s for s in cells.dropna()}).values()).to_numpy()


class Join:
    """`owners` has the ids that stand for a patient, and `everyone` all those in the table."""

    def __init__(
        self,
        source: SourceFiles,
        ids: pd.Series,
        samples: str | None,
        patients: Patients,
        panels_given: bool,
    ) -> None:
        """With `panels_given`, the user gave panel files, and a single one applies to everyone."""
        table = source.table
        self.table, self.chosen = table, patients
        self.index = pd.Index(pd.unique(patients.ids), dtype=object)
        self.panels: Panels = impact_panels() | source.panels
        self.everyone: dict[str, str | None] = {name: name for name in ids}
        self.owners: dict[str, str | None] = dict.fromkeys(self.everyone)
        self.owners |= {name: name for name in self.index}
        if samples:
            self.everyone |= {sample: sample for sample in table.text(samples).dropna()}
            self.owners = self.owners_by(samples) | self.owners
        self.stated = pd.Series(np.nan, index=self.index, dtype=object)
        naming_one = (
            name
            for name in table.named(MAY_NAME_PANEL)
            if any(panel_key(cell) in self.panels for cell in table.text(name).dropna().unique())
        )
        for name in [*table.named(PANEL_COLUMN), *naming_one][:1]:
            self.stated = table.text(name)[patients.rows].groupby(patients.ids).first()
        self.default_panel = (
            next(iter(source.panels)) if panels_given and len(source.panels) == 1 else ""
        )

    def keys(self) -> Iterator[tuple[str | None, Owners, Owners]]:
        """The ways to name patients, as `everyone` and `owners`: the usual ids, and then each other
        column of ids. Row numbers are none, since any numbered samples would match them.
        """
        yield None, self.everyone, self.owners
        for column, cells in id_columns(self.table):
            if not re.fullmatch(ROW_NAMES, words(column)):
                yield column, {cell: cell for cell in cells}, self.owners_by(column)

    def for_samples(self, samples: list[str], notices: list[Notice]) -> Self:
        """The join by whichever of the table's columns has the most of these samples."""
        best, most = self, 0
        for column, everyone, owners in self.keys():
            found = match_samples(samples, everyone)
            # A few numbers are found in any column of numbers.
            numbers = column and all(map(str.isdigit, found)) and len(found) < 0.8 * len(samples)
            if len(found) > most and not numbers:
                best, most, chosen = copy(self), len(found), column
                best.everyone, best.owners = dict(everyone), dict(owners)
            if most >= 0.9 * len(samples):
                break
        if most and chosen:
            notices.append(note("joined_on", f"Samples were matched to patients by {chosen}."))
        return best

    def first_samples(self, rows: pd.DataFrame, notices: list[Notice]) -> pd.DataFrame:
        """The mutations of one sample for each patient, and those of nobody's samples.

        Where most patients have a sample from the start, one from a relapse stands for nobody.
        """
        samples = self.patients(rows[["sample", "specimen"]].drop_duplicates())
        later = samples["specimen"].map(AFTER_START.fullmatch).notna()
        later &= ~samples["specimen"].isin(self.owners)
        if 2 * samples["patient"][~later].nunique() <= samples["patient"].nunique():
            later[:] = False
        several = samples[~later & samples["patient"].duplicated(keep=False)]
        several = several.sort_values("specimen", key=lambda names: names.map(sample_order))
        spare = [*samples["specimen"][later], *several["specimen"][several["patient"].duplicated()]]
        if spare:
            said = (
                f"Not counted: the mutations of {counted(len(spare), 'further or later sample')}."
            )
            notices.append(note("spare_samples", said, private=f"Such as: {listing(spare, 3)}."))
        return rows[~rows["specimen"].isin(spare)]

    def owners_by(self, column: str) -> dict[str, str | None]:
        """The patient of each id in this column, or None for a row that stands for nobody."""
        cells = self.table.text(column)
        used = pd.Series(self.chosen.ids, index=cells[self.chosen.rows])
        return dict.fromkeys(cells.dropna()) | used[used.index.notna()].to_dict()

    def patients(self, rows: pd.DataFrame) -> pd.DataFrame:
        owners = match_samples(rows["sample"].unique(), self.owners)
        return rows.assign(patient=rows["sample"].map(owners)).dropna(subset="patient")

    def panel_of(self, assay: Assay, seen: list[str], everyone: bool) -> pd.Series:
        """By patient: the panel's name, "" if unknown, and NaN if not assayed."""
        owners = match_samples(assay.panel_of, self.owners)
        named = {patient: assay.panel_of[sample] for sample, patient in owners.items()}
        names = self.index.to_series().map(named).astype(object)
        names = names.where(names.notna(), self.stated.reindex(self.index))
        listed = self.index.isin(
            match_samples({*seen, *(assay.samples or ())}, self.owners).values()
        )
        said_not = names.str.fullmatch(NO_ASSAY).eq(True) if names.notna().any() else names.notna()
        # A word that is no known panel, and whose patients have not one call, names no assay.
        known = [name for name in names.dropna().unique() if panel_key(name) in self.panels]
        had_panel = names.notna() & names.isin([*names[listed], *known]) & (assay.samples is None)
        assayed = listed | ((had_panel | everyone) & ~said_not)
        usual = assay.panel or self.default_panel
        return names.where(names.notna() & ~said_not, usual).where(assayed)
