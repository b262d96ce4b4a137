"""Make a rule's groups, and refuse a comparison of them that could not be trusted."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ctcore.analyses.benefit.arms import names_a_treatment, trial_of
from ctcore.analyses.benefit.trial import Trial, may_be_confounded
from ctcore.analyses.groups.options import Options
from ctcore.analyses.groups.result import Groups
from ctcore.analyses.request import Inputs
from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.columns import feature_of
from ctcore.explain.gene_sets import GeneSets
from ctcore.markers.division import MEDIAN, Division, divide
from ctcore.markers.timing import check_timing
from ctcore.markers.vocabulary import Vocabulary


def run(options: Options, inputs: Inputs) -> Groups:
    groups = compare_groups(inputs.cohort, **vars(options))
    if inputs.model is None:
        return groups
    from ctcore.evaluation.risk_scores import model_score  # only a model needs torch

    return replace(groups, risk=model_score(inputs.model, inputs.cohort))


def compare_groups(
    cohort: Cohort,
    by: str,
    *,
    adjust: Sequence[str] = (),
    horizon: float | None = None,
    cutoff: str | float = MEDIAN,
    subgroups: Sequence[str] = (),
    screen: bool = False,
    gene_sets: GeneSets | str | Path | None = None,
    at_baseline: Sequence[str] = (),
    randomised: bool = False,
) -> Groups:
    """The comparison of the groups that a rule makes.

    Parameters
    ----------
    cohort
        Patients with outcomes.
    by
        The rule, such as `STK11 or KEAP1`, `tmb>=16` or `KRAS, STK11`.
    adjust
        Columns to adjust the ratios and the test for.
    horizon
        Where the restricted means end.
    cutoff
        What divides a column of numbers: `median`, `tertiles`, `quartiles`, `optimal`, or numbers,
        as in `1,50`.
    subgroups
        Columns within whose groups the comparison is repeated.
    screen
        Whether to test every feature too.
    gene_sets
        More gene sets for the rule to name, or a GMT file of them.
    at_baseline
        Columns that were known when follow-up began, although they seem to come later.
    randomised
        Whether the groups are the arms of a randomised trial. Two treatments that are not, and
        whose patients differ, are compared with propensity weights unless you `adjust`.
    """
    outcome = cohort.outcome
    if horizon is not None:
        outcome.check_horizon(horizon)
    vocabulary = Vocabulary(cohort, gene_sets)
    division = divide(vocabulary, by, cutoff)
    adjust, subgroups, vouched = map(vocabulary.columns, (adjust, subgroups, at_baseline))
    _check(division)
    if randomised:
        vouched += division.columns
    notices = check_timing(
        cohort, vouched, compared=division.columns, covariates=[*adjust, *subgroups]
    )
    trial = None
    if not (randomised or adjust) and (treatments := treatments_in(division)):
        trial = _as_trial(division)
        notices += trial.confounding if trial else [may_be_confounded(treatments, "adjust")]
    return Groups(division, adjust, horizon, subgroups, screen, trial=trial, design_notices=notices)


def treatments_in(division: Division) -> list[str]:
    """Those of the rule's columns that are named like a treatment."""
    cohort = division.strata.cohort
    return [name for name in division.columns if names_a_treatment(feature_of(cohort, name))]


def _as_trial(division: Division) -> Trial | None:
    """None unless one column makes two groups that have events, and that were not searched for."""
    strata, outcome = division.strata, division.strata.cohort.outcome
    if len(division.columns) > 1 or len(strata.names) != 2 or strata.search:
        return None
    if not all(outcome.take(mask).n_informative for mask in strata.masks.values()):
        return None
    cohort, treated = strata.cohort.take(strata.included), strata.group[strata.included] == 1
    trial = trial_of(cohort, division.columns[0], (strata.names[0], strata.names[1]), treated)
    return replace(trial, remedy="adjust")


def _check(division: Division) -> None:
    strata, cohort = division.strata, division.strata.cohort
    outcome, group = cohort.outcome.take(strata.included), strata.group[strata.included]
    if not outcome.n_informative:
        raise InputError(
            f"All {len(outcome):,} patients for whom {division.rule} is known have the same "
            "outcome, with no events to compare."
        )
    if all(np.ptp(group[rows]) == 0 for rows in outcome.by_stratum.values()):
        raise InputError(
            f"Patients are compared only within strata of {cohort.roles.strata}, and no stratum "
            "has two of these groups.",
            options=["strata"],
        )
