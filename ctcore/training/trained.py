"""A trained model: members, their calibration, and who they saw."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ctcore.cohort.align import Alignment, align
from ctcore.cohort.cohort import Cohort, Feature
from ctcore.cohort.target import ModelFeatures
from ctcore.errors import InputError, Question
from ctcore.lexicon.meaning import aliases
from ctcore.lexicon.names import SHOWN, find_column, level_key, listing, plain_key
from ctcore.notices import Notice, Notices, whom
from ctcore.survival.arrays import Floats
from ctcore.survival.calibration import Calibration
from ctcore.training.fit.members import Members
from ctcore.training.hotspots import with_variant_columns
from ctcore.training.lending.borrowers import Borrowers
from ctcore.training.lending.lender import Lender
from ctcore.training.lending.mapping import ColumnMapping, map_columns
from ctcore.training.lending.vocabulary import N_CLINICAL
from ctcore.training.matching import Match, match
from ctcore.training.recognition.seen import Recognition, TrainingCohort, recognise
from ctcore.training.ridge import Ridge
from ctcore.training.schema import Schema, Values
from ctcore.training.settings import Settings
from ctcore.training.summary import Summary
from ctcore.training.use import ScoringOptions

STATED_NEW = Notice(
    "stated_new", "The user stated that the model was not trained on these patients."
)


@dataclass(frozen=True, eq=False)
class Model:
    """`risk` is a calibrated log hazard, or log odds of not responding: higher is worse.

    `agreement` is the correlation between two members' held-out scores. `part_calibrations` has
    one for the `linear` term and one for the `network`, each taken alone, and one for each of the
    `ridges`: the plain regressions that a validation compares it with. Older models have none.
    """

    is_atlas: ClassVar[bool] = False

    members: Members
    calibration: Calibration
    agreement: float
    sources: tuple[TrainingCohort, ...]
    summary: Summary
    part_calibrations: dict[str, Calibration] = field(default_factory=dict)
    use: ScoringOptions = field(default_factory=ScoringOptions)
    ridges: dict[str, Ridge] = field(default_factory=dict)

    @property
    def schema(self) -> Schema:
        return self.members.schema

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        """Pass these to `read_cohort`, and a file is read as this model's cohort was."""
        return ModelFeatures(self.schema.features, self.summary.target)

    @property
    def known_features(self) -> tuple[Feature, ...]:
        """Those for which some training patient had a value, and so those to seek in a file."""
        known = (f for f in self.schema.features if self.summary.profiles[f.name].n_known)
        return ModelFeatures(known, self.summary.target)

    def features_among(self, cohort: Cohort) -> list[str]:
        """The cohort's features, but for those that were left out of this model's training."""
        left_out = set(self.summary.reading.exclude) - set(self.schema.names)
        return [feature.name for feature in cohort.features if feature.name not in left_out]

    @property
    def settings(self) -> Settings:
        return self.members.settings

    @property
    def lender(self) -> Lender | None:
        """The atlas that this model is, or borrows from."""
        return self.members.lender if isinstance(self.members, Borrowers) else None

    def mapping(self, cohort: Cohort) -> ColumnMapping:
        """How that atlas reads a cohort. What this model assumed holds, unless told otherwise."""
        assert isinstance(self.members, Borrowers)
        atlas, earlier = self.members.lender.schema, self.members.mapping
        features = {feature.name for feature in cohort.features}
        rename = {
            atlas.names[target]: name
            for target, name in earlier.columns.items()
            if name in features and target < N_CLINICAL
        }
        mapping = map_columns(atlas, cohort, replace(self.use, rename=rename))
        assumed = {
            target: level
            for target, level in earlier.assumed.items()
            if target not in mapping.columns
        }
        return replace(mapping, assumed=assumed | mapping.assumed, notices=())

    def using(self, **choices: Any) -> "Model":
        """A copy of this model, with what you say of how it is to meet a file.

        Parameters
        ----------
        rename
            Maps its features to columns with other names.
        ignore
            Features to score without, as if the file lacked them.
        as_is
            Score a file although it was read otherwise, or has a wholly unfamiliar column.
        new_patients
            It was not trained on the file's patients. This counts only where that cannot be known.
        cancer, treatment
            What the atlas is to assume.
        """
        given = self._own_names(choices.pop("rename", {}))
        if len(set(map(plain_key, given.values()))) < len(given):
            raise InputError("Two of the model's features are matched to one column. Choose one.")
        # A feature whose own column is given to another must not match that column too.
        taken = set(map(plain_key, given.values()))
        names = {
            old: f"{old} (replaced)" for old in self.schema.names if plain_key(old) in taken
        } | given
        profiles = {names.get(name, name): kept for name, kept in self.summary.profiles.items()}
        reading = self.summary.reading
        missing = tuple((names.get(name, name), code) for name, code in reading.missing)
        use = replace(self.use, rename=self.use.rename | given, **choices)
        members = self.members.renamed(names)
        if isinstance(members, Borrowers):
            members = replace(members, mapping=members.mapping.assuming(members.lender.schema, use))
        return replace(
            self,
            members=members,
            sources=tuple(source.renamed(names) for source in self.sources),
            summary=replace(
                self.summary, profiles=profiles, reading=replace(reading, missing=missing)
            ),
            use=use,
        )

    def _own_names(self, rename: Mapping[str, str]) -> dict[str, str]:
        labels = {feature.name: feature.label for feature in self.features}
        others = aliases({f.name: f.meaning for f in self.features if f.meaning})
        try:
            return {find_column(old, labels, labels, others): new for old, new in rename.items()}
        except InputError as error:
            raise InputError(error.text.replace("column", "model feature")) from None

    def parts(self) -> dict[str, "Model"]:
        """The `linear` term and the `network` as models of their own. Empty if it is no blend.

        A model of the first format kept no calibration for them, so they take the blend's.
        """
        return {
            name: replace(
                self, members=part, calibration=self.part_calibrations.get(name, self.calibration)
            )
            for name, part in self.members.parts().items()
        }

    def predict(self, cohort: Cohort, *, horizon: float | None = None) -> pd.DataFrame:
        """A table of `patient_id`, `risk`, `percentile` and `held_out`, in the cohort's order.

        A training patient is scored by the members that never saw them, and a new one by all. A
        response model adds `response_probability`.

        Parameters
        ----------
        cohort
            Best read with `model_features=model.features`. It needs no outcomes.
        horizon
            12 adds `event_by_12`, the probability of the event by then. It is in the model's time
            unit and counts from its landmark, as the table's `attrs["horizon"]` says in words.
        """
        self.require_fit(cohort, judged=False)
        recognition = self.recognise(cohort)
        risk = self.risk(self.values(cohort), recognition.members)
        table = pd.DataFrame(
            {
                "patient_id": cohort.ids,
                "risk": risk,
                "percentile": self.percentile(risk),
                "held_out": recognition.held_out,
                **self.probabilities(risk, cohort, horizon),
            }
        )
        if horizon is not None:
            table.attrs["horizon"] = self.summary.target.time_text(horizon)
        return table

    def probabilities(
        self, risk: Floats, cohort: Cohort, horizon: float | None
    ) -> dict[str, Floats]:
        """The column that `predict` adds for these patients' risks, if any."""
        strata = self.strata_in(cohort)
        if horizon is not None:
            self._check_horizon(horizon, strata)
            survival = self.calibration.survival(self.outlook_risk(risk, cohort), horizon, strata)
            return {f"event_by_{horizon:.10g}": 1 - survival[:, 0]}
        if self.calibration.odds:
            return {"response_probability": self.calibration.survival(risk, 0, strata)[:, 0]}
        return {}

    def outlook_risk(self, risk: Floats, cohort: Cohort) -> Floats:
        """The risk that goes with each patient's baseline. Only an atlas's differs from `risk`."""
        return risk

    def _check_horizon(self, horizon: float, strata: NDArray[np.str_] | None) -> None:
        if self.calibration.odds:
            raise InputError(
                "A horizon does not apply to a model of response.", options=["horizon"]
            )
        baselines, present = self.calibration.strata, {""} if strata is None else {*strata.tolist()}
        ends = {name: baselines.get(name, self.calibration).follow_up for name in present}
        first = min(sorted(ends), key=ends.__getitem__)
        if not 0 < horizon <= ends[first]:
            end = self.summary.target.time_text(float(f"{ends[first]:.4g}"))
            where = f" in {first}" if first else ""
            raise InputError(
                "The horizon must be above 0 and within the model's follow-up, which ends at "
                f"{end}{where}, not {horizon:g}."
            )

    def strata_in(self, cohort: Cohort) -> NDArray[np.str_] | None:
        """Each patient's stratum as the calibration names it, or "" for one that it lacks."""
        if self.summary.strata is None:
            return None
        columns = {plain_key(column): column for column in map(str, cohort.table)}
        if (found := columns.get(plain_key(self.summary.strata))) is None:
            return np.full(len(cohort), "")
        known = {level_key(name): name for name in self.calibration.strata}
        return np.array([known.get(level_key(cell), "") for cell in cohort.table[found]])

    def values(self, cohort: Cohort) -> Values:
        """An absent column takes a typical value: unlike a blank cell, it tells of no one."""
        table = self.aligned(cohort).cohort.table
        columns = self.schema.columns_in(table)
        if not any(columns):
            raise InputError(
                f"This file has none of the model's features: {listing(self.schema.names)}. "
                "Match them to its columns.",
                options=["map"],
            )
        for mapped in self.use.rename.values():
            find_column(mapped, cohort.table.columns, {})
        values = self.schema.values(table)
        for index, (feature, column) in enumerate(zip(self.features, columns, strict=True)):
            if column is None and feature.kind != "flag":
                values[:, index] = self.summary.profiles[feature.name].typical
        return values

    def aligned(self, cohort: Cohort) -> Alignment:
        """The cohort in this model's names, units and levels, with its hotspots and classes.

        It lacks the training cohort's codes for missing values, and the columns to ignore.
        """
        table = self.summary.reading.without_codes(cohort.table)
        cohort = cohort if table is cohort.table else replace(cohort, table=table)
        alignment = self.in_its_terms(cohort)
        cohort = with_variant_columns(alignment.cohort, self.schema)
        if not self.use.ignore:
            return replace(alignment, cohort=cohort)
        ignored = self._own_names({n: n for n in self.use.ignore})
        columns = zip(self.schema.features, self.schema.columns_in(cohort.table), strict=True)
        dropped = [c for f, c in columns if c and (f.name in ignored or f.variant_of in ignored)]
        table = cohort.table.drop(columns=dropped)
        return replace(alignment, cohort=replace(cohort, table=table, meanings={}))

    def in_its_terms(self, cohort: Cohort, *, nearest: bool = True) -> Alignment:
        """As `aligned`, with every column kept. An unseen level may take its `nearest`."""
        return align(cohort, self.schema.features, self.schema.levels, nearest=nearest)

    def recognise(self, cohort: Cohort) -> Recognition:
        """Who scores each patient, and who is held out."""
        return recognise(
            self.sources,
            self.in_its_terms(cohort, nearest=False).cohort,
            self.members.settings.n_folds,
            self.members.settings.n_repeats,
            stated_new=range(len(self.sources)) if self.use.new_patients else (),
            same_units=self.same_units(cohort),
        )

    def same_units(self, cohort: Cohort) -> bool:
        """Only a source that is known by a sketch of its values depends on this."""
        sketched = any(not s.roster and s.sketch and s.sketch.by_values for s in self.sources)
        return not (sketched and self.match(cohort).rescaled)

    def risk(self, values: Values, members: NDArray[np.bool_] | None = None) -> Floats:
        """Each patient's mean over the members that the mask, [members, patients], allows."""
        return np.nanmean(self.member_risk(values, members), axis=0)

    def member_risk(self, values: Values, members: NDArray[np.bool_] | None = None) -> Floats:
        """[members, patients], NaN where the mask is false."""
        return self.calibration.risk(self.members.score(values, members), self.stretch(members))

    def stretch(self, members: NDArray[np.bool_] | None = None) -> Floats:
        """What multiplies the mean score of the members that the mask allows, for each patient.

        A mean of more members varies less than the held-out means that were calibrated. It is
        stretched to their spread, so that cut-offs and percentiles hold for new patients too.
        """
        n_members = len(self.members) if members is None else members.sum(axis=0)
        noise = 1 - self.agreement
        held_out = self.agreement + noise / self.settings.n_repeats
        return np.asarray(np.sqrt(held_out / (self.agreement + noise / n_members)))

    def percentile(self, risk: ArrayLike) -> Floats:
        """The share of the training cohort, from 0 to 100, with a lower held-out risk."""
        risks, tie = np.unique(self.summary.risk_quantiles, return_inverse=True)
        middle = np.bincount(tie, np.linspace(0, 100, len(tie))) / np.bincount(tie)
        return np.interp(np.asarray(risk, dtype=float), risks, middle)

    def match(self, cohort: Cohort) -> Match:
        alignment = self.aligned(cohort)
        found = match(self, alignment.cohort)
        columns = {name: alignment.columns.get(name, c) for name, c in found.columns.items()}
        return replace(found, columns=columns, notices=(*alignment.notices, *found.notices))

    def require_fit(self, cohort: Cohort, *, judged: bool = True) -> None:
        """Stop where its risks would mislead: if it is `judged`, against the outcome too."""
        if self.use.as_is:
            return
        differences = " and ".join(self.summary.target.differences(cohort, judged=judged))
        unfamiliar = self.match(cohort).unfamiliar
        reasons = " ".join([*unfamiliar.values()][:SHOWN])
        if not (differences or unfamiliar) or cohort.digest == self.summary.digest:
            return
        if differences:
            raise InputError(
                f"{reasons} The model's cohort was read with {differences}, and this one was not. "
                "Read its file again in that way, or have it scored as it is.".lstrip(),
                options=["as_is"],
            )
        raise Question(
            f"{reasons} Put the file in the model's units and codes, or name what to score "
            "without. If the values are right, have it scored as it is.",
            "ignore",
            unfamiliar,
            instead=["as_is"],
        )

    def check(self, cohort: Cohort) -> Notices:
        """Notices of where a file does not fit the model. Its own cohort always fits.

        Parameters
        ----------
        cohort
            The patients to score.
        """
        self.values(cohort)
        if cohort.digest == self.summary.digest:
            return ()
        notices, strata = [*self.match(cohort).notices], self.strata_in(cohort)
        if differences := list(self.summary.target.differences(cohort, judged=True)):
            said = f"Only the model's cohort was read with {' and '.join(differences)}."
            notices.append(Notice("read_otherwise", said))
        if strata is not None and len(rows := np.flatnonzero(strata == "")):
            said = (
                f"For {whom(rows, cohort)}, {self.summary.strata} is not one of the "
                "model's strata, so their probabilities come from all its strata together."
            )
            notices.append(Notice("stratum_unknown", said, rows=rows))
        return tuple(notices)

    def notices(self, cohort: Cohort, *, horizon: float | None = None) -> Notices:
        """All that must travel with these patients' risks: `check`, and who was seen.

        Parameters
        ----------
        cohort
            The patients to score.
        horizon
            That of `predict`, to say what its probability is of.
        """
        recognition, notices = self.recognise(cohort), []
        if horizon is not None:
            said = (
                f"event_by_{horizon:.10g} is the probability of the event "
                f"({self.summary.endpoint}) by {self.summary.target.time_text(horizon)}."
            )
            notices += [Notice("horizon", said), *self.summary.outlook_cautions]
        if n_seen := int((recognition.seen & recognition.held_out).sum()):
            said = (
                f"{n_seen:,} of {len(cohort):,} patients were seen in training. Each is scored "
                "only by those of the model's fits that never saw them."
            )
            notices.append(Notice("cross_validated", said, level="note"))
        told = self.use.cancer or self.use.treatment
        if told and self.lender is None:
            said = "This model uses no atlas, so stating a cancer or a treatment changes nothing."
            notices.append(Notice("no_atlas", said, level="note", options=["cancer", "treatment"]))
        elif told and isinstance(self.members, Borrowers):
            assumed = self.members.describe_assumptions()
            said = f"What was stated here replaces what the model was trained with. {assumed}"
            notices.append(Notice("assumptions_replaced", said))
        if self.use.new_patients:
            notices.append(STATED_NEW)
        return (*self.check(cohort), *recognition.notices, *notices)
