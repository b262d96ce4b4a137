"""What makes a comparison of groups unsure."""

from collections.abc import Iterator

from ctcore.evaluation import strata_tables
from ctcore.evaluation.strata import Strata
from ctcore.lexicon.names import listing
from ctcore.notices import Notice
from ctcore.outcomes.survival import FEWEST_AT_RISK
from ctcore.survival.significance import LEVEL

FEW_EVENTS = 5


def group_cautions(strata: Strata, horizon: float | None) -> Iterator[Notice]:
    """`horizon` is where the user asked the restricted means to end."""
    outcome = strata.cohort.outcome
    each = {name: outcome.take(mask).pooled() for name, mask in strata.masks.items()}
    if few := [name for name, group in each.items() if group.n_informative < FEW_EVENTS]:
        yield Notice(
            "few_events",
            f"Ratios and tests are unreliable without {FEW_EVENTS} {outcome.terms.needed}, "
            f"as in: {listing(few)}.",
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
