"""A source's rows to patients, with their outcome and their features."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import DAYS_IN, Cohort, Exclusion, Feature, Kind, Roles, StatusValue
from ctcore.cohort.genes import current_symbol, gene_columns
from ctcore.cohort.names import counted, find_column, listing
from ctcore.cohort.select import conditions_on
from ctcore.errors import InputError
from ctcore.intake.columns import (
    Typed,
    file_decimal_mark,
    model_names,
    present,
    read_columns,
    resolve,
)
from ctcore.intake.genomics import read_genomics, with_genomic_data
from ctcore.intake.options import ReadOptions
from ctcore.intake.outcome import OutcomeRows, read_outcome
from ctcore.intake.patients import (
    Patients,
    from_later_rows,
    gather,
    id_column,
    identified,
    one_row_each,
    patient_ids,
)
from ctcore.intake.response import read_response
from ctcore.intake.risk_sets import left_out, outcome_of, strata_labels
from ctcore.intake.sources.source import Source
from ctcore.intake.suggest.checks import recorded_after_event
from ctcore.intake.suggest.endpoints import outcome_columns
from ctcore.intake.suggest.features import reasons_against

# If leaving rows out takes this much more of one status than of the other, results are biased.
LOPSIDED = 0.2


class Reader:
    def __init__(
        self, source: Source, options: ReadOptions, wanted: Sequence[Feature], *, scoring: bool
    ) -> None:
        self.id = id_column(source.table, options.id)
        self.table = identified(source.table, self.id, keep=scoring)
        self.source, self.options, self.wanted = replace(source, table=self.table), options, wanted
        self.mark = file_decimal_mark(self.table, options.decimal)
        self.ids = patient_ids(self.table, self.id)
        self.names = model_names(self.table, wanted)
        kinds = {feature.name: feature.kind for feature in wanted}
        expected: dict[str, Kind] = {column: kinds[name] for column, name in self.names.items()}
        expected |= {self.id: "category"} if self.id else {}
        self.typed: Typed = read_columns(self.table, options, self.mark, expected)

    def with_outcome(self) -> Cohort:
        options = self.options
        if options.response:
            found = read_response(self.table, options)
        else:
            found = read_outcome(self.table, self.ids, options, self.mark)
        patients = self._gather(found)
        if not len(patients.rows):
            reasons = listing(Counter(row.reason for row in patients.excluded))
            raise InputError(f"No row has a usable outcome ({reasons}). Check the columns chosen.")
        usable = patients.eligible & (found.rows["problem"] == "")
        rows = found.rows[usable].groupby(self.ids, sort=False).first()
        rows = rows.loc[pd.unique(patients.ids)]
        losses = _losses(found, self.ids, rows)

        roles = self._roles(found)
        if roles.strata:
            values = one_row_each(self.typed.values[[roles.strata]], patients)
            rows["stratum"] = strata_labels(values[roles.strata])
        absent, notes = left_out(rows, roles)
        rows = rows.drop(absent.index)
        outcome = outcome_of(rows, roles.landmark, bool(options.competing))
        known_by = roles.landmark * DAYS_IN[found.unit] if roles.landmark and found.unit else 0
        cohort = self._cohort(
            patients.without(absent),
            replace(roles, status=_status_values(rows)),
            outcome.event,
            0 if roles.entry else known_by,
        )
        return replace(
            cohort.with_outcome(outcome),
            time_unit=found.unit,
            endpoint=found.label,
            warnings=(*found.notes, *losses, *notes, *cohort.warnings),
        )

    def for_scoring(self) -> Cohort:
        """Everyone, with outcomes only if that loses nobody."""
        options, table = self.options, self.table
        strata, entry = (present(table, name) for name in (options.strata, options.entry))
        everyone = self._cohort(self._gather(None), Roles(self.id, entry=entry, strata=strata))
        has_outcomes = bool(outcome_columns(table))
        if not (options.event or options.start or options.response or has_outcomes):
            return everyone
        try:
            cohort = self.with_outcome()
        except InputError as error:
            named = filter(None, (options.time, options.event))
            if has_outcomes and not all(present(table, name) for name in named):
                raise
            problem = str(error)
        else:
            if len(cohort) == len(everyone):
                return cohort
            problem = f"they are unusable for {counted(len(everyone) - len(cohort), 'patient')}."
        return replace(everyone, warnings=(*everyone.warnings, f"Outcomes not read: {problem}"))

    def _roles(self, found: OutcomeRows) -> Roles:
        endpoint, options, table = found.endpoint, self.options, self.table
        strata = options.strata and find_column(options.strata, table.columns, table.labels)
        if strata in endpoint.columns:
            raise InputError(f"{strata} is the outcome, so it cannot give the strata (--strata).")
        return Roles(
            self.id,
            endpoint.time,
            endpoint.event,
            start=endpoint.start,
            entry=endpoint.entry,
            strata=strata or None,
            landmark=float(options.landmark) if options.landmark else None,
        )

    def _gather(self, outcome: OutcomeRows | None) -> Patients:
        preferred = with_genomic_data(self.source)
        for name in self.table.named("diagnosis is primary disease"):
            preferred = preferred & (self.typed.values[name] == 1).to_numpy()
        conditions = conditions_on(self.options.where, list(self.table.columns), self.table.labels)
        rows = None if outcome is None else outcome.rows
        return gather(self.table, self.ids, self.typed.values, rows, conditions, preferred)

    def _cohort(
        self, patients: Patients, roles: Roles, event: np.ndarray | None = None, known_by: float = 0
    ) -> Cohort:
        """What was measured within `known_by` days of the start counts as baseline."""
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

        options = self.options
        named = (options.time, options.event, options.response, *options.end)
        outcomes = {*outcome_columns(self.table), *(present(self.table, n) or "" for n in named)}
        reasons = reasons_against(table, kinds, labels, outcomes, genes, known_by)
        fixed = {names.get(name, name): reason for name, reason in _fixed(roles).items()}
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
            roles=replace(roles, strata=names.get(roles.strata or "", roles.strata)),
            labels=labels,
        )

    def _notes(self, table: pd.DataFrame, names: dict[str, str], unused: set[str]) -> list[str]:
        notes = [
            note
            for name, found in self.typed.notes.items()
            if names.get(name, name) not in unused
            for note in found
        ]
        notes += _skipped(self.table.skipped)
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


def _fixed(roles: Roles) -> dict[str, str]:
    """The columns that cannot be features."""
    fixed = dict.fromkeys((roles.start, *roles.time, roles.event), "The outcome")
    fixed |= {roles.entry: "The entry time", roles.strata: "The column of strata"}
    return {name: reason for name, reason in (fixed | {roles.id: "The patient id"}).items() if name}


def _status_values(rows: pd.DataFrame) -> tuple[StatusValue, ...]:
    counts = rows.groupby(["event", "competing", "status"]).size()
    return tuple(
        StatusValue(text, event == 1, int(n), bool(competing))
        for (event, competing, text), n in counts.sort_index(ascending=[False, False, True]).items()
    )


def _skipped(rows: Sequence[Exclusion]) -> list[str]:
    names: dict[str, list[str]] = {}
    for row in rows:
        names.setdefault(row.reason, []).append(row.name)
    return [
        f"{reason}: {counted(len(own), 'row')} left out ({listing(own, 3)})."
        for reason, own in names.items()
    ]


def _losses(outcome: OutcomeRows, ids: pd.Series, kept: pd.DataFrame) -> list[str]:
    """Say how many patients have no outcome, and whether losing them tilts the cohort."""
    lost = outcome.rows["event"][~ids.isin(kept.index)].groupby(ids).first()
    if lost.empty:
        return []
    if "time" not in kept:
        return [
            f"{counted(len(lost), 'patient')} not evaluable or without a response left out. Trials "
            "count them as non-responders, so the response rate here is higher than theirs."
        ]
    note = f"{counted(len(lost), 'patient')} without a usable outcome left out."
    counts = np.array([[(part == e).sum() for e in (0, 1)] for part in (lost, kept["event"])])
    censored, events = counts[0] / np.maximum(counts.sum(axis=0), 1)
    if abs(censored - events) >= LOPSIDED:
        note += (
            f" That is {censored:.0%} of the censored and {events:.0%} of those with the event, "
            "which biases survival. Is their time in another column?"
        )
    return [note]
