"""Compare the groups that a rule makes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ctcore.analyses.benefit.trial import may_be_confounded
from ctcore.analyses.groups.cautions import check_comparable
from ctcore.analyses.groups.options import Options
from ctcore.analyses.groups.result import Groups
from ctcore.analyses.groups.treatments import as_trial, treatments_in
from ctcore.analyses.request import Inputs
from ctcore.cohort.cohort import Cohort
from ctcore.explain.gene_sets import GeneSets
from ctcore.markers.division import MEDIAN, divide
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
    check_comparable(division)
    if randomised:
        vouched += division.columns
    notices = check_timing(
        cohort, vouched, compared=division.columns, covariates=[*adjust, *subgroups]
    )
    trial = None
    if not (randomised or adjust) and (treatments := treatments_in(division)):
        trial = as_trial(division)
        notices += trial.confounding if trial else [may_be_confounded(treatments, "adjust")]
    return Groups(division, adjust, horizon, subgroups, screen, trial=trial, design_notices=notices)
