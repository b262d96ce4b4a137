"""What training refuses, and what it warns of."""

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.lexicon.names import listing
from ctcore.notices import Notice
from ctcore.training.fit.members import Members

MIN_PATIENTS, MIN_EVENTS = 10, 5
FEW_EVENTS = 50
MAX_SEED = 2**32 - 1


def check_size(cohort: Cohort, called: str) -> None:
    outcome = cohort.outcome
    if len(cohort) < MIN_PATIENTS or outcome.n_informative < MIN_EVENTS:
        counted = f"{outcome.scarcest}s"
        raise InputError(
            f"{called} has {len(cohort)} patients and {outcome.n_informative} {counted}. Training "
            f"needs at least {MIN_PATIENTS} patients and {MIN_EVENTS} {counted}."
        )


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"The seed must be from 0 to {MAX_SEED}, not {seed}.")


def check_request(cohort: Cohort, pretrain_on: Cohort | None, snapshot: int, seed: int) -> None:
    check_seed(seed)
    if snapshot and pretrain_on is None:
        raise InputError(
            "A snapshot joins the pre-training patients, so it needs some.",
            options=["pretrain_on_rest"],
        )
    if not 0 <= snapshot <= len(cohort) - MIN_PATIENTS:
        raise InputError(
            f"The snapshot must be from 0 to {len(cohort) - MIN_PATIENTS} patients, to leave some "
            f"held out, not {snapshot}."
        )


def outlook_cautions(cohort: Cohort) -> tuple[Notice, ...]:
    """Those that concern every probability from a baseline fitted to this cohort."""
    censored = (notice for notice in cohort.warnings if notice.code == "censored_values")
    return (*cohort.outcome.cautions(), *censored)


def training_cautions(cohort: Cohort, members: Members, n_held_out_events: int) -> list[Notice]:
    notices = [*cohort.outcome.cautions()]
    if n_held_out_events < MIN_EVENTS:
        said = (
            "Too few patients are held out for a C-index. Risks are calibrated on patients whom "
            "the starting model may have seen, and may be too extreme."
        )
        notices.append(Notice("few_events", said))
    elif n_held_out_events < FEW_EVENTS:
        said = f"With {n_held_out_events} held-out events, every figure is uncertain."
        notices.append(Notice("few_events", said))
    kept = set(members.schema.names)
    dropped = [feature for feature in cohort.features if feature.name not in kept]
    if dropped:
        said = (
            f"{len(dropped):,} of {len(cohort.features):,} features were not used: constant, too "
            f"rare (for a gene, altered in under {members.settings.min_gene_frequency:.0%} of "
            f"patients), or not among the strongest {members.settings.max_features:,}."
        )
        if others := [feature.name for feature in dropped if not feature.gene]:
            said += f" Those that are not genes are {listing(others)}."
        notices.append(Notice("features_unused", said, level="note"))
    return notices
