"""Risk groups of held-out patients."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ctcore.analyses.request import Inputs
from ctcore.analyses.risk_groups.options import CutoffOptions, Options
from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation import risk_scores, strata_tables
from ctcore.evaluation.columns import (
    covariate_matrix,
    labelled_subgroups,
    suggested_subgroups,
    usual_adjusters,
)
from ctcore.evaluation.regression.table import RatioTable, table_of_groups
from ctcore.evaluation.scores import Score
from ctcore.evaluation.strata import QUANTILES, Cutoff, Strata, stratify
from ctcore.evaluation.validate.validation import judged_patients
from ctcore.markers.inference import finite, interval_json
from ctcore.notices import Notice, concerning, option_in
from ctcore.training.trained import Model

CHOSEN_CUTOFF = Notice(
    "chosen_cutoff", "The p-value holds only for a cut-off chosen before seeing the results."
)
OWN_CUTOFFS = Notice(
    "own_cutoffs",
    "At the training cohort's cut-offs all of these patients would be in one group, so they are "
    "divided at their own.",
)


@dataclass(frozen=True, eq=False)
class RiskGroups:
    """The groups, and what was asked of them. Ratios are against the lowest risk group."""

    strata: Strata
    options: Options
    adjusted_for: tuple[str, ...]
    subgroup_columns: tuple[str, ...]
    notices: tuple[Notice, ...]

    @cached_property
    def factors(self) -> RatioTable:
        return table_of_groups(self.strata, "Risk group", self.adjusted_for)

    def to_json(self) -> dict[str, Any]:
        strata, outcome = self.strata, self.strata.cohort.outcome
        groups = [
            {"name": name, "patients": int(mask.sum()), "events": int(outcome.event[mask].sum())}
            for name, mask in strata.masks.items()
        ]
        described: list[dict[str, Any]] = [groups[0]]
        for group, crude, adjusted in zip(
            groups[1:], strata.ratios, self.factors.adjusted(0), strict=True
        ):
            ratios = interval_json(crude, "hazard_ratio")
            described.append(group | ratios | {"adjusted": interval_json(adjusted, "hazard_ratio")})
        return {
            "risk": strata.score.label,
            "cutoffs": list(strata.cuts),
            "groups": described,
            "ratio": outcome.terms.ratio,
            "p": finite(strata.log_rank_p),
            "adjusted_for": list(self.adjusted_for),
            "notices": list(self.notices),
        }


def run(options: Options, inputs: Inputs) -> RiskGroups:
    return divide(inputs.cohort, score_of(options.risk, inputs), options, inputs.model)


def score_of(risk: str | None, inputs: Inputs) -> Score:
    """The held-out risks of the patients whom a validation would judge, and NaN for the others."""
    cohort, model = inputs.cohort, inputs.model
    if model is None:
        if risk == "transformer":
            raise InputError("The transformer's risks need a saved model.", options=["model"])
        return risk_scores.cox_score(cohort)
    if risk == "cox":
        score = risk_scores.cox_score(cohort, model, inputs.rest)
    else:
        score = risk_scores.model_score(model, cohort)
    judged = judged_patients(cohort, model.recognise(cohort))
    return replace(score, values=np.where(judged, score.values, np.nan)) if judged.any() else score


def divide(cohort: Cohort, score: Score, options: Options, model: Model | None) -> RiskGroups:
    """Another cohort's model keeps that cohort's cut-offs, as it does for a single patient."""
    covariate_matrix(cohort, options.adjust or ())
    labelled_subgroups(cohort, options.subgroups or ())
    if options.horizon is not None:
        cohort.outcome.check_horizon(options.horizon)
    strata, notices = _strata(cohort, score, options)
    adjust, subgroups = options.adjust, options.subgroups
    if adjust is None:
        adjust = usual_adjusters(cohort.take(strata.included), len(strata.ratios))
    if subgroups is None:
        subgroups = suggested_subgroups(cohort)
    used = model.features_among(cohort) if model else [f.name for f in cohort.features]
    used += map(cohort.column, (*adjust, *subgroups))
    notices += strata_tables.cautions(strata)
    notices += concerning(cohort.warnings, used)
    said = tuple(dict.fromkeys(notices))
    return RiskGroups(strata, options, tuple(adjust), tuple(subgroups), said)


def cutoff_for_patients(options: CutoffOptions, inputs: Inputs) -> Cutoff:
    """What puts each patient, of this cohort or a new one, in the group that `run` would.

    The training patients' quantiles need no outcomes, so they serve any cohort.
    """
    model = inputs.model
    if model and model.summary.digest == inputs.cohort.digest and not options.cutoff_flags():
        return options.cutoff
    try:
        strata, _ = _strata(inputs.cohort, score_of("transformer", inputs), options)
    except InputError as error:
        if options.cutoff in QUANTILES and not options.flags("high_share", "own_cutoffs"):
            return options.cutoff
        raise InputError(
            f"These patients cannot be divided at {options.describe()}. {error}",
            options=[*map(option_in, options.cutoff_flags())],
        ) from None
    return options.cutoff if strata.as_in_training else strata.boundaries


def _strata(cohort: Cohort, score: Score, options: CutoffOptions) -> tuple[Strata, list[Notice]]:
    if not score.known.any():
        raise InputError(
            "This model may have seen all of these patients, so none of them can test it."
        )
    if options.high_share is not None:
        lowest_high = float(np.nextafter(score.percentile(100 - options.high_share), np.inf))
        return stratify(cohort, score, lowest_high), [CHOSEN_CUTOFF]
    if options.own_cutoffs or options.cutoff not in QUANTILES or not score.training_percentiles:
        return stratify(cohort, score, options.cutoff), []
    try:
        return stratify(cohort, score, options.cutoff, as_in_training=True), []
    except InputError:
        return stratify(cohort, score, options.cutoff), [OWN_CUTOFFS]
