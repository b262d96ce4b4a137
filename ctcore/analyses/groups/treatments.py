"""Groups that are treatments, and so are compared as the arms of a trial."""

from dataclasses import replace

from ctcore.analyses.benefit.arms import names_a_treatment, trial_of
from ctcore.analyses.benefit.trial import Trial
from ctcore.evaluation.columns import feature_of
from ctcore.markers.division import Division


def treatments_in(division: Division) -> list[str]:
    """Those of the rule's columns that are named like a treatment."""
    cohort = division.strata.cohort
    return [name for name in division.columns if names_a_treatment(feature_of(cohort, name))]


def as_trial(division: Division) -> Trial | None:
    """None unless one column makes two groups that have events, and that were not searched for."""
    strata, outcome = division.strata, division.strata.cohort.outcome
    if len(division.columns) > 1 or len(strata.names) != 2 or strata.search:
        return None
    if not all(outcome.take(mask).n_informative for mask in strata.masks.values()):
        return None
    cohort, treated = strata.cohort.take(strata.included), strata.group[strata.included] == 1
    trial = trial_of(cohort, division.columns[0], (strata.names[0], strata.names[1]), treated)
    return replace(trial, remedy="adjust")
