"""What makes a comparison of groups impossible, or unsure."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ctcore.errors import InputError
from ctcore.evaluation import strata_tables
from ctcore.evaluation.strata import Strata
from ctcore.lexicon.cancers import patient_types
from ctcore.lexicon.names import listing
from ctcore.markers.division import Division
from ctcore.notices import Notice
from ctcore.outcomes.survival import FEWEST_AT_RISK
from ctcore.survival.significance import LEVEL

FEW_EVENTS = 5
# The p-value below which the groups plainly have different cancers.
UNLIKE_MIX = 0.001


def check_comparable(division: Division) -> None:
    """Raises unless there are events, and some stratum has two of the groups."""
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


def group_cautions(strata: Strata, horizon: float | None) -> Iterator[Notice]:
    """`horizon` is where the user asked the restricted means to end."""
    outcome = strata.cohort.outcome
    each = {name: outcome.take(mask).pooled() for name, mask in strata.masks.items()}
    if few := [name for name, group in each.items() if group.n_informative < FEW_EVENTS]:
        yield Notice(
            "few_events",
            f"A group's ratio and test are unreliable with under {FEW_EVENTS} "
            f"{outcome.terms.needed}, as in: {listing(few)}.",
        )
    if thin := [name for name, group in each.items() if group.has_thin_start]:
        yield Notice(
            "thin_start",
            f"Early events happen with fewer than {FEWEST_AT_RISK} patients at risk in: "
            f"{listing(thin)}. Their curves, medians and restricted means are unsure.",
        )
    if strata.proportional_hazards_p < LEVEL:
        yield Notice("ratio_changes", strata_tables.proportional_hazards_text(strata))
    if horizon and horizon > strata.common_follow_up:
        yield Notice(
            "past_follow_up",
            f"Every group is followed only up to {strata.common_follow_up:.4g}, so some "
            f"restricted means up to {horizon:g} are not estimable.",
            options=["horizon"],
        )


def cancer_mix(strata: Strata, allowed_for: Sequence[str]) -> Iterator[Notice]:
    """A marker may stand only for the cancer type, unless that is among the columns allowed for."""
    cohort = strata.cohort
    types = patient_types(cohort.table, cohort.labels)[strata.included]
    if types.nunique() < 2 or types.name in (*allowed_for, cohort.roles.strata):
        return
    counts = pd.crosstab(strata.group[strata.included], types.to_numpy()).to_numpy()
    expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / counts.sum()
    df = (len(counts) - 1) * (counts.shape[1] - 1)
    if df and chdtrc(df, ((counts - expected) ** 2 / expected).sum()) < UNLIKE_MIX:
        label = cohort.labels.get(str(types.name), types.name)
        said = f"The groups have different cancers, which may explain this. Adjust for {label}."
        yield Notice("cancer_mix", said, options=["adjust"])
