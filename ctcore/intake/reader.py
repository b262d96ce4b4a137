"""A source's rows to patients, with their outcome and their features."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import DAYS_IN, Cohort, Exclusion, Feature, Kind, Roles
from ctcore.cohort.reading import Reading
from ctcore.cohort.select import conditions_on
from ctcore.cohort.target import ModelFeatures
from ctcore.errors import InputError, Question
from ctcore.intake.columns import file_decimal_mark, model_names, present, read_columns
from ctcore.intake.dates import as_dates
from ctcore.intake.features import choose_features, feature_table
from ctcore.intake.genomics.join import Join, with_molecular_data
from ctcore.intake.genomics.samples import by_title, without_suffixes
from ctcore.intake.later import on_model_clock
from ctcore.intake.meanings import with_factors
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.outcome.follow_up import OutcomeRows, read_outcome
from ctcore.intake.outcome.found_endpoints import FoundEndpoint, endpoints_found, wanted_endpoint
from ctcore.intake.outcome.response import read_response
from ctcore.intake.outcome.risk_sets import left_out, outcome_of, strata_labels
from ctcore.intake.outcome.tallies import losses, status_values
from ctcore.intake.patients import (
    Patients,
    gather,
    id_column,
    identified,
    one_row_each,
    patient_ids,
    sample_column,
)
from ctcore.intake.sources.source import SourceFiles
from ctcore.intake.suggest.clocks import Clock
from ctcore.intake.suggest.endpoints import endpoints_in, outcome_columns
from ctcore.intake.suggest.leaks import Followed, Leaks
from ctcore.intake.suggest.periods import interval_columns
from ctcore.intake.suggest.vocabulary import endpoint_in
from ctcore.lexicon.meaning import aliases
from ctcore.lexicon.names import counted, listing, words
from ctcore.notices import Notice

# Without these, a file is read for its usual endpoint.
NO_CHOICE: dict[str, Any] = dict.fromkeys(
    ("endpoint", "event_value", "competing", "response", "response_value", "landmark")
)
NO_COLUMNS: dict[str, Any] = dict.fromkeys(("time", "start", "end", "last_contact", "event"))


class Reader:
    def __init__(
        self, source: SourceFiles, options: ReadOptions, wanted: Sequence[Feature], *, scoring: bool
    ) -> None:
        self.id = id_column(source.table, options.id)
        self.table = table = identified(source.table, self.id, keep=scoring)
        self.source, self.options, self.wanted = replace(source, table=table), options, wanted
        self.mark = file_decimal_mark(table, options.decimal)
        named = (options.time, options.event, options.response, options.last_contact, *options.end)
        found = (*outcome_columns(table), *(present(table, name) for name in named))
        self.outcomes = list(dict.fromkeys(filter(None, found)))
        self.ids, self.samples = patient_ids(table, self.id), sample_column(table)
        if self.id and self.samples in (None, self.id):
            witnesses = [*self.outcomes, *table.named(r"age( .*)?|.*\b(date|birth|dob)\b.*")]
            self.ids = by_title(without_suffixes(self.ids, table, witnesses), table, witnesses)
            if table.text(self.id).str.casefold().nunique() > self.ids.nunique():
                self.samples = self.id
        self.names = model_names(table, wanted)
        # A stage that the model knows as 4 may be written IV here.
        kinds = {
            f.name: f.kind
            for f in wanted
            if f.kind == "category" or not (f.meaning and f.meaning.itself and f.meaning.places)
        }
        expected: dict[str, Kind] = {c: kinds[n] for c, n in self.names.items() if n in kinds}
        expected |= {self.id: "category"} if self.id else {}
        reading = wanted.target.reading if isinstance(wanted, ModelFeatures) else Reading()
        self.typed = with_factors(
            read_columns(table, options, self.mark, expected), table, options, self.mark, wanted,
            reading, {self.id, *self.outcomes},
        )  # fmt: skip

    def with_outcome(self) -> Cohort:
        return self._with_outcome()[0]

    def _with_outcome(self) -> tuple[Cohort, dict[str, FoundEndpoint]]:
        """The cohort, and the other endpoints that the values of its columns show."""
        options, landmark = self.options, None
        if options.response:
            found = read_response(self.table, options)
        else:
            found, landmark = self._on_clock(self._follow_up())
        patients = self._gather(found)
        if not len(patients.rows):
            reasons = listing(Counter(row.reason for row in patients.excluded))
            raise InputError(f"No row has a usable outcome ({reasons}). Check the columns chosen.")
        usable = patients.eligible & (found.rows["problem"] == "")
        rows = found.rows[usable].groupby(self.ids, sort=False).first()
        rows = rows.loc[pd.unique(patients.ids)]
        lost = losses(found, self.ids, rows)

        roles = self._roles(found, landmark)
        if roles.strata:
            values = one_row_each(self.typed.values[[roles.strata]], patients)
            rows["stratum"] = strata_labels(values[roles.strata])
        absent, notices = left_out(rows, roles)
        rows = rows.drop(absent.index)
        outcome = outcome_of(rows, roles.landmark, bool(found.rows["competing"].any()))
        patients = patients.without(absent)
        followed = self._followed(found, rows, patients, roles)
        cohort, leaks = self._cohort(patients, roles, followed)
        others = {}
        if "time" in rows:
            others = endpoints_found(
                leaks, cohort.table, found.endpoint, followed.clocks[0], self.outcomes
            )
        named = [key or "other" for key in endpoints_in(self.table)]
        endpoints = tuple(dict.fromkeys([*named, *others]))
        rest = [key for key in endpoints if key not in (found.endpoint.key, "other")]
        if rest and not options.response:
            said = f"Other endpoints in the file: {listing(rest)}."
            notices.append(note("other_endpoints", said, options=["endpoint"]))
        return replace(
            cohort.with_outcome(outcome),
            time_unit=found.unit,
            endpoint=found.label,
            roles=replace(cohort.roles, status=status_values(rows), endpoints=endpoints),
            warnings=(*found.notices, *lost, *notices, *cohort.warnings),
        ), others

    def _follow_up(self) -> OutcomeRows:
        """An endpoint that the names do not show is looked for beside the usual one."""
        table, options, wanted = self.table, self.options, self.options.endpoint or ""
        key, named = endpoint_in(words(wanted))[0], endpoints_in(table)
        stated = options.time or options.event or options.start or options.end
        if not wanted or wanted == "other" or (key and (stated or key in named)):
            return read_outcome(table, self.ids, options, self.mark)
        usual, others = copy(self), dict[str, FoundEndpoint]()
        usual.options = replace(options, **NO_CHOICE)
        with suppress(InputError):
            others = usual._with_outcome()[1]
        if not (chosen := wanted_endpoint(others, table, wanted)):
            choices = dict.fromkeys([*(key or "other" for key in named), *others])
            raise Question(
                f"The file has no endpoint {wanted}. Which is meant?", "endpoint", choices
            )
        options = replace(options, **NO_COLUMNS, time_unit=options.time_unit or chosen.unit)
        return read_outcome(table, self.ids, options, self.mark, chosen.endpoint)

    def for_scoring(self) -> Cohort:
        """Everyone who can be scored, with outcomes only if that loses nobody."""
        options, table = self.options, self.table
        strata, entry = (present(table, name) for name in (options.strata, options.entry))
        patients = self._gather(None)
        ended = self._ended_by_landmark(patients)
        roles = Roles(self.id, entry=entry, strata=strata)
        everyone = self._cohort(patients.without(ended), roles)[0]
        unscored: tuple[Notice, ...] = ()
        if len(ended):
            said = (
                "The model holds only for patients who are event-free at the landmark, so it does "
                f"not score {counted(len(ended), 'patient')} with an earlier event."
            )
            unscored = (Notice("before_landmark", said),)
            everyone = replace(everyone, warnings=(*everyone.warnings, *unscored))
        has_outcomes = bool(outcome_columns(table))
        if not (options.event or options.start or options.response or has_outcomes):
            return everyone
        try:
            cohort = self.with_outcome()
        except InputError as error:
            named = filter(None, (options.time, options.event))
            if has_outcomes and not all(present(table, name) for name in named):
                raise
            problem = error.text
        else:
            if len(cohort) == len(everyone):
                return replace(cohort, warnings=(*cohort.warnings, *unscored))
            problem = f"They are unusable for {counted(len(everyone) - len(cohort), 'patient')}."
        unread = note("outcomes_not_read", "Outcomes not read.", private=problem)
        return replace(everyone, warnings=(*everyone.warnings, unread))

    def _on_clock(self, found: OutcomeRows) -> tuple[OutcomeRows, float | None]:
        """The rows and the landmark, in the unit of the model that the file is read for."""
        if isinstance(self.wanted, ModelFeatures) and self.wanted.target.timed:
            return on_model_clock(found, self.options.landmark, self.wanted.target)
        return found, self.options.landmark

    def _ended_by_landmark(self, patients: Patients) -> pd.Series:
        """By id, the reason for each patient whose event came before the model's clock starts."""
        nobody = pd.Series(dtype=object)
        if not (isinstance(self.wanted, ModelFeatures) and self.wanted.target.landmark):
            return nobody
        try:
            found = self._follow_up()
        except InputError:
            return nobody
        found, landmark = self._on_clock(found)
        if not landmark:
            return nobody
        rows = found.rows
        early = ((rows["event"] == 1) | rows["competing"]) & (rows["time"] <= landmark)
        chosen = pd.Index(pd.unique(patients.ids))
        if (ended := chosen.isin(self.ids[early])).all():
            raise InputError(
                f"Every patient had the event by the model's landmark of {landmark:g}, so it can "
                "score none of them."
            )
        return pd.Series(f"Follow-up ended by the landmark of {landmark:g}", chosen[ended])

    def _roles(self, found: OutcomeRows, landmark: float | None) -> Roles:
        endpoint, options, table = found.endpoint, self.options, self.table
        strata = options.strata and table.find(options.strata)
        if strata in endpoint.columns:
            raise InputError(
                f"{strata} is the outcome, so it cannot give the strata.", options=["strata"]
            )
        return Roles(
            self.id,
            endpoint.time,
            endpoint.event,
            start=endpoint.start,
            entry=endpoint.entry,
            strata=strata or None,
            landmark=float(landmark) if landmark else None,
        )

    def _gather(self, outcome: OutcomeRows | None) -> Patients:
        table, values = self.table, self.typed.values
        preferred = with_molecular_data(self.source, self.samples)
        for name in table.hints.preferred:
            preferred = preferred & (values[name] == 1).to_numpy()
        if intervals := interval_columns(table, self.ids, self.options):
            start = pd.to_numeric(values[intervals[0]], errors="coerce")
            preferred = preferred & (start == start.groupby(self.ids).transform("min")).to_numpy()
        names = aliases(self.typed.meanings)
        conditions = conditions_on(self.options.where, list(table.columns), table.labels, names)
        rows = None if outcome is None else outcome.rows
        return gather(table, self.ids, values, rows, conditions, preferred, self.samples)

    def _followed(
        self, found: OutcomeRows, rows: pd.DataFrame, patients: Patients, roles: Roles
    ) -> Followed:
        """Beside a response or another endpoint, overall survival shows what came later too."""
        options, clocks, time, start = self.options, [], None, None
        if "time" in rows:
            time = (rows["time"] - (rows["entry"].clip(lower=0) if roles.entry else 0)).to_numpy()
            clocks.append(
                Clock(time, (rows["event"].eq(1) | rows["competing"]).to_numpy(), found.unit)
            )
            # Other times may count from the same zero as a short wait does, but not as an age does.
            if roles.entry and rows["entry"].median() < np.median(time):
                clocks.append(replace(clocks[0], time=rows["time"].to_numpy()))
        plain = replace(options, **NO_CHOICE, **({} if options.endpoint else NO_COLUMNS))
        with suppress(InputError):
            usual = (
                found if plain == options else read_outcome(self.table, self.ids, plain, self.mark)
            )
            if usual.endpoint.time != found.endpoint.time and not usual.endpoint.entry:
                known = usual.rows[usual.rows["problem"] == ""]
                known = known.groupby(self.ids).first().reindex(rows.index)
                clocks.append(
                    Clock(known["time"].to_numpy(), known["event"].eq(1).to_numpy(), usual.unit)
                )
        if roles.start:
            start = as_dates(one_row_each(self.typed.values[[roles.start]], patients)[roles.start])
        # With delayed entry the clock may be an age, on which `week 12` means nothing.
        days = (roles.landmark or 0) * DAYS_IN[found.unit] if found.unit and not roles.entry else 0
        return Followed(rows["event"].eq(1).to_numpy(), time, clocks, start, days)

    def _cohort(
        self, patients: Patients, roles: Roles, followed: Followed | None = None
    ) -> tuple[Cohort, Leaks]:
        source, options = self.source, self.options
        join = Join(source, self.ids, self.samples, patients, bool(options.panels))
        found = feature_table(source, self.typed, join, options, self.wanted, self.names)
        chosen = choose_features(found, self.outcomes, roles, followed, options, self.wanted)
        return Cohort(
            found.table,
            chosen.features,
            name=source.name,
            study=source.study,
            licence=source.licence,
            excluded=(*self.table.skipped, *patients.excluded),
            unused=chosen.unused,
            warnings=(
                *self.table.notices,
                *patients.notices,
                *_skipped(self.table.skipped),
                *chosen.notices,
            ),
            roles=replace(roles, strata=found.renamed.get(roles.strata or "", roles.strata)),
            labels=found.labels,
            meanings=found.meanings,
            alterations=found.alterations,
        ), chosen.leaks


def _skipped(rows: Sequence[Exclusion]) -> list[Notice]:
    names: dict[str, list[str]] = {}
    for row in rows:
        names.setdefault(row.reason, []).append(row.name)
    return [
        note(
            "rows_skipped",
            f"{reason}: {counted(len(lines), 'row')} left out ({listing(lines, 3)}).",
        )
        for reason, lines in names.items()
    ]
