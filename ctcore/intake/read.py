"""Files to a cohort. The dashboard, the command line and the API all come through here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort, Exclusion, Feature, Kind, Roles, StatusValue
from ctcore.cohort.genes import current_symbol, gene_columns
from ctcore.cohort.names import counted, listing
from ctcore.cohort.select import conditions_on, split
from ctcore.cohort.storage import SUFFIX, load_cohort
from ctcore.errors import InputError
from ctcore.intake.columns import (
    Typed,
    file_decimal_mark,
    model_names,
    read_columns,
    resolve,
    with_missing,
)
from ctcore.intake.genomics import COPY_NUMBER_LABELS, read_genomics, with_genomic_data
from ctcore.intake.options import ReadOptions
from ctcore.intake.outcome import Outcome, read_outcome
from ctcore.intake.patients import (
    Patients,
    from_later_rows,
    gather,
    id_column,
    identified,
    one_row_each,
    patient_ids,
)
from ctcore.intake.sources.cdisc import one_parameter
from ctcore.intake.sources.source import Source, load_source
from ctcore.intake.suggest.checks import code_warnings, leak_warnings, recorded_after_event
from ctcore.intake.suggest.endpoints import Endpoint, outcome_columns
from ctcore.intake.suggest.features import reasons_against

# If leaving rows out takes this much more of one status than of the other, results are biased.
LOPSIDED = 0.2


def read_cohort(
    path: Path | str,
    *,
    need_outcome: bool = True,
    model_features: Sequence[Feature] = (),
    **options: Any,
) -> Cohort:
    """Read a table, or a cBioPortal folder or archive. `options` are those of `ReadOptions`.

    To score patients, pass `need_outcome=False` and the model's features. Every patient is then
    kept, and the cohort has outcomes only if all of them do.
    """
    return read_split(path, ReadOptions(**options), need_outcome, model_features)[0]


def read_split(
    path: Path | str,
    options: ReadOptions,
    need_outcome: bool = True,
    model_features: Sequence[Feature] = (),
) -> tuple[Cohort, Cohort]:
    """The patients who pass `options.where`, and the rest."""
    if Path(path).suffix == SUFFIX:
        return _reopen(Path(path), options)
    needed = any(f.gene and f.name.endswith(tuple(COPY_NUMBER_LABELS)) for f in model_features)
    reading = replace(options, copy_number=options.copy_number or needed)
    source = load_source(Path(path).expanduser(), reading)
    if options.copy_number and source.copy_number is None:
        raise InputError(f"{source.name} has no discrete copy-number calls (data_cna.txt).")
    return from_source(source, options, need_outcome, model_features)


def _reopen(path: Path, options: ReadOptions) -> tuple[Cohort, Cohort]:
    if fixed := replace(options, where=(), time_unit=None).flags():
        raise InputError(f"A saved cohort has been read already, so {listing(fixed)} cannot apply.")
    cohort = load_cohort(path)
    return split(replace(cohort, time_unit=options.time_unit or cohort.time_unit), options.where)


def from_source(
    source: Source,
    options: ReadOptions,
    need_outcome: bool = True,
    model_features: Sequence[Feature] = (),
) -> tuple[Cohort, Cohort]:
    table, options, endpoint = one_parameter(with_missing(source.table, options.missing), options)
    reader = _Reader(replace(source, table=table), options, model_features)
    cohort = reader.with_outcome() if need_outcome else reader.for_scoring()
    chosen, rest = split(replace(cohort, endpoint=endpoint or cohort.endpoint), options.where)
    if need_outcome:
        _check_outcome(chosen)
        used = chosen.table[[*(feature.name for feature in chosen.features), *chosen.roles.time]]
        found = (*code_warnings(used), *leak_warnings(chosen))
        chosen = replace(chosen, warnings=(*chosen.warnings, *found))
    return chosen, rest


class _Reader:
    def __init__(self, source: Source, options: ReadOptions, wanted: Sequence[Feature]) -> None:
        self.id = id_column(source.table, options.id)
        self.table = identified(source.table, self.id)
        self.source, self.options, self.wanted = replace(source, table=self.table), options, wanted
        self.mark = file_decimal_mark(self.table, options.decimal)
        self.ids = patient_ids(self.table, self.id)
        self.names = model_names(self.table, wanted)
        kinds = {feature.name: feature.kind for feature in wanted}
        expected: dict[str, Kind] = {column: kinds[name] for column, name in self.names.items()}
        expected |= {self.id: "category"} if self.id else {}
        self.typed: Typed = read_columns(self.table, options, self.mark, expected)

    def with_outcome(self) -> Cohort:
        outcome = read_outcome(self.table, self.ids, self.options, self.mark)
        patients = self._gather(outcome)
        if not len(patients.rows):
            reasons = listing(Counter(row.reason for row in patients.excluded))
            raise InputError(f"No row has a usable outcome ({reasons}). Check the columns chosen.")
        usable = patients.eligible & (outcome.rows["problem"] == "")
        rows = outcome.rows[usable].groupby(self.ids, sort=False).first()
        rows = rows.loc[pd.unique(patients.ids)]
        event = rows["event"].to_numpy() == 1
        cohort = self._cohort(patients, outcome.endpoint, event)
        return replace(
            cohort,
            time=rows["time"].to_numpy(dtype=float),
            event=event,
            time_unit=outcome.unit,
            endpoint=outcome.label,
            roles=_roles(self.id, outcome, rows),
            warnings=(*outcome.notes, *_losses(outcome, self.ids, rows), *cohort.warnings),
        )

    def for_scoring(self) -> Cohort:
        """Everyone, with outcomes only if that loses nobody."""
        everyone = self._cohort(self._gather(None))
        if not (self.options.event or self.options.start or outcome_columns(self.table)):
            return everyone
        try:
            cohort = self.with_outcome()
        except InputError as error:
            if self.options.time or self.options.event:
                raise
            problem = str(error)
        else:
            if len(cohort) == len(everyone):
                return cohort
            problem = f"{counted(len(everyone) - len(cohort), 'patient')} would be left out."
        return replace(everyone, warnings=(*everyone.warnings, f"Outcomes not read: {problem}"))

    def _gather(self, outcome: Outcome | None) -> Patients:
        preferred = with_genomic_data(self.source)
        for name in self.table.named("diagnosis is primary disease"):
            preferred = preferred & (self.typed.values[name] == 1).to_numpy()
        conditions = conditions_on(self.options.where, list(self.table.columns), self.table.labels)
        rows = None if outcome is None else outcome.rows
        return gather(self.table, self.ids, self.typed.values, rows, conditions, preferred)

    def _cohort(
        self, patients: Patients, endpoint: Endpoint | None = None, event: np.ndarray | None = None
    ) -> Cohort:
        wanted_genes = [feature.name for feature in self.wanted if feature.gene]
        also = [gene for gene in wanted_genes if gene not in self.names.values()]
        genomics = read_genomics(self.source, self.ids, patients, self.options, also)
        names = self._names(set(genomics.flags))
        clinical = one_row_each(self.typed.values, patients).rename(columns=names)
        table = pd.concat([clinical, genomics.flags], axis=1)
        kinds = {names.get(name, name): kind for name, kind in self.typed.kinds.items()}
        genes = gene_columns(name for name, kind in kinds.items() if kind == "flag")
        genes |= {*genomics.flags, *wanted_genes}
        kinds |= dict.fromkeys(genomics.flags, "flag")
        labels = {names.get(name, name): label for name, label in self.table.labels.items()}
        labels = {n: text for n, text in (labels | genomics.labels).items() if n in kinds}

        fixed = dict.fromkeys(endpoint.columns if endpoint else (), "The outcome")
        fixed |= {self.id: "The patient id"} if self.id else {}
        reasons = reasons_against(table, kinds, labels, set(outcome_columns(self.table)), genes)
        if event is not None:
            late = recorded_after_event(clinical, event)
            reasons = dict.fromkeys(late, "Recorded only for patients who had the event") | reasons
        for feature in self.wanted:
            reasons.pop(feature.name, None)
        reasons = _chosen(list(kinds), labels, reasons, fixed, self.options)
        notes = self._notes(table, names, set(reasons))
        later = [names.get(name, name) for name in from_later_rows(self.typed.values, patients)]
        if later := [name for name in later if name not in reasons]:
            notes.append(
                f"Some values of {listing(later)} come from a patient's later row. Leave out "
                "what was recorded after follow-up began."
            )
        return Cohort(
            table,
            tuple(
                Feature(name, kind, labels.get(name, name), name in genes)
                for name, kind in kinds.items()
                if name not in reasons
            ),
            name=self.source.name,
            study=self.source.study,
            excluded=(*self.table.skipped, *patients.excluded),
            unused=tuple(Exclusion(name, reasons[name]) for name in kinds if name in reasons),
            warnings=(*self.table.notes, *patients.notes, *notes, *genomics.notes),
            roles=Roles(self.id),
            labels=labels,
        )

    def _notes(self, table: pd.DataFrame, names: dict[str, str], unused: set[str]) -> list[str]:
        notes = [
            note
            for name, found in self.typed.notes.items()
            if names.get(name, name) not in unused
            for note in found
        ]
        renamed = [f"{old} as {new}" for old, new in names.items() if old.upper() != new.upper()]
        if renamed:
            notes.append(f"Read {listing(renamed)}.")
        if self.id is None:
            notes.append("No id column was found, so each row is one patient, named by position.")
            if repeats := int(pd.util.hash_pandas_object(table, index=False).duplicated().sum()):
                rows = counted(repeats, "row")
                notes.append(
                    f"Check for patients entered twice: {rows} exactly like an earlier one."
                )
        return notes

    def _names(self, genes: set[str]) -> dict[str, str]:
        """Columns to rename: to a model's names, to current symbols, and apart from the genes."""
        names = {column: name for column, name in self.names.items() if column != name}
        taken = {*self.table.columns, *names.values()}
        for column, kind in self.typed.kinds.items():
            if kind == "flag" and column.isupper() and column not in self.names:
                symbol = current_symbol(column)
                if symbol.upper() != column and symbol not in taken:
                    names[column] = symbol
                    taken.add(symbol)
            if names.get(column, column) in genes:
                names[column] = f"{column} (clinical)"
        return names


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


def _roles(id_: str | None, outcome: Outcome, rows: pd.DataFrame) -> Roles:
    endpoint = outcome.endpoint
    counts = rows.groupby(["event", "status"]).size().sort_index(ascending=[False, True])
    status = tuple(StatusValue(text, event == 1, int(n)) for (event, text), n in counts.items())
    return Roles(id_, endpoint.time, endpoint.event, status, endpoint.start)


def _losses(outcome: Outcome, ids: pd.Series, kept: pd.DataFrame) -> list[str]:
    """Say how many patients have no outcome, and whether losing them tilts the cohort."""
    lost = outcome.rows["event"][~ids.isin(kept.index)].groupby(ids).first()
    if lost.empty:
        return []
    note = f"{counted(len(lost), 'patient')} without a usable outcome left out."
    counts = np.array([[(part == e).sum() for e in (0, 1)] for part in (lost, kept["event"])])
    censored, events = counts[0] / np.maximum(counts.sum(axis=0), 1)
    if abs(censored - events) >= LOPSIDED:
        note += (
            f" That is {censored:.0%} of the censored and {events:.0%} of those with the event, "
            "which biases survival. Is their time in another column?"
        )
    return [note]


def _check_outcome(cohort: Cohort) -> None:
    if not cohort.outcome.event.any():
        raise InputError(
            f"No patient has the event in {cohort.roles.event or 'this file'}, so there is nothing "
            "to learn from. Check how the status is read (--event, --event-value), and any filters."
        )
