"""From a cohort to a calibrated ensemble with honest held-out scores."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.select import pool
from ctcore.errors import InputError
from ctcore.lexicon.names import listing, plain_key
from ctcore.notices import Notice
from ctcore.outcomes import Outcome
from ctcore.progress import OnProgress, Progress
from ctcore.survival.arrays import Floats
from ctcore.survival.concordance import Estimate
from ctcore.survival.resampling import (
    CROSS_VALIDATION_WIDENING,
    concordance_lead,
    cross_validated_concordance,
)
from ctcore.training.checks import (
    MAX_SEED,
    MIN_EVENTS,
    check_request,
    check_size,
    outlook_cautions,
    training_cautions,
)
from ctcore.training.fit.devices import n_workers_on, thread_pool, with_fallback
from ctcore.training.fit.fitting import fit_members
from ctcore.training.fit.knowledge import Knowledge, unlearned
from ctcore.training.fit.members import Members
from ctcore.training.folds import deal_folds
from ctcore.training.hotspots import with_hotspots, with_variant_columns
from ctcore.training.lending.borrowers import Borrowers
from ctcore.training.lending.borrowing import Borrowing
from ctcore.training.lending.mapping import ColumnMapping
from ctcore.training.prior import Prior, prior_for
from ctcore.training.profiles import profiles_of
from ctcore.training.recognition.lookalikes import lookalikes
from ctcore.training.recognition.seen import TrainingCohort
from ctcore.training.ridge import Ridge, fit_ridges
from ctcore.training.schema import Values
from ctcore.training.settings import Settings
from ctcore.training.start import Starting, choose_start, seen_before
from ctcore.training.summary import PriorUsed, Summary, Transfer
from ctcore.training.trained import Model
from ctcore.training.use import ScoringOptions
from ctcore.versions import versions

WHOLE, UNAIDED = "whole", "unaided"


def train(
    cohort: Cohort,
    settings: Settings | None = None,
    *,
    start: Starting = None,
    rename: Mapping[str, str] | None = None,
    cancer: str | None = None,
    treatment: str | None = None,
    setting: str | None = None,
    pretrain_on: Cohort | None = None,
    snapshot: int = 0,
    seed: int = 0,
    device: str = "auto",
    on_progress: OnProgress | None = None,
    pretrained: Members | None = None,
) -> Model:
    """An ensemble with a member for each cross-validation fold, calibrated on held-out scores.

    Parameters
    ----------
    cohort
        The patients, with their outcomes.
    settings
        From `preset`. By default the starting model's, or else the default preset.
    start
        A saved model or an atlas to start from. By default that is the shipped atlas, if it knows
        the cohort's genes. The lexicon's prior is added to either. "none" turns all of it off.
    rename
        Maps the starting model's features to the cohort's columns.
    cancer, treatment, setting
        What prior knowledge is to assume: a cancer's name or code, "immunotherapy" or "other", and
        "early" or "advanced". By default, what the cohort's columns suggest.
    pretrain_on, snapshot
        Other patients to learn from first, and how many of the cohort's to add to them. Patients
        seen in this way, or by the starting model, are left out of the held-out figures.
    seed
        The same seed gives the same model on the same machine.
    device
        "auto", "cpu", "cuda" or "cuda:N".
    on_progress
        Called after each epoch.
    pretrained
        A finished `pretrain` on `pretrain_on`, for callers that fine-tune it many times.
    """
    stated: dict[str, Any] = {"cancer": cancer, "treatment": treatment, "setting": setting}
    stated = {name: choice for name, choice in stated.items() if choice is not None}
    if isinstance(start, Model):
        start = start.using(rename=rename or {}, **stated)
        settings = settings or start.settings
    settings = settings or Settings()
    check_size(cohort, "The cohort")
    check_request(cohort, pretrain_on, snapshot, seed)
    begin = choose_start(cohort, settings, start, ScoringOptions(**stated))
    start, outcome, as_read = begin.model, cohort.outcome, cohort
    if start and (cohort := start.in_its_terms(cohort, nearest=False).cohort) is not as_read:
        begin = replace(begin, prior=begin.prior and prior_for(cohort, start.use))
    if start and pretrain_on is not None:
        pretrain_on = start.in_its_terms(pretrain_on, nearest=False).cohort
    curve: list[Progress] = []

    def report(progress: Progress) -> None:
        curve.append(progress)
        if on_progress is not None:
            on_progress(progress)

    mapping = _mapping(start, cohort, settings)
    parent = _parent(start, cohort) if start and not start.is_atlas else None
    earlier = [] if pretrain_on is None else [pretrain_on]
    if snapshot:
        earlier.append(draw_snapshot(cohort, snapshot, seed))
    if earlier:
        parent = pretrained or pretrain(
            pool(*earlier) if snapshot else earlier[0], settings, start=parent, prior=begin.prior,
            seed=seed, device=device, on_progress=report,
        )  # fmt: skip
    sources, before = seen_before(cohort, settings, start, earlier)
    fresh, alike = ~before.seen, lookalikes(cohort)
    hashed = sorted({registry for source in sources for registry in source.hashed})

    folds = deal_folds(cohort, fresh, alike.group, hashed, settings, seed)
    unseen = (folds[:, None] == np.arange(settings.n_folds)[:, None]).reshape(-1, len(cohort))
    rows = [np.flatnonzero(~held_out) for held_out in unseen]
    borrowing = None
    if start and start.lender and mapping and mapping.informs:
        borrowing = Borrowing.of(cohort, rows, start.lender, mapping, hashed)
    knowledge = _knowledge(cohort, begin.prior, borrowing)
    by_variant = with_hotspots(cohort, settings, parent.schema if parent else None)
    fit = partial(
        fit_members, by_variant, rows, settings, seed=seed, start=parent, knowledge=knowledge,
        on_progress=report, stage="Fine-tuning" if parent else "Training",
        watch=[np.flatnonzero(held_out & fresh) for held_out in unseen],
    )  # fmt: skip
    members, fell_back = with_fallback(lambda chosen: fit(device=chosen), device)
    trusts = [member.prior.trust for member in members.each if member.prior]
    trust = np.mean(trusts, axis=0) if trusts else np.zeros(1)
    transfer = _transfer(members, parent, start, pretrain_on, snapshot)
    if borrowing and mapping and transfer:
        members = borrowing.borrowers(members)
        matched = tuple(mapping.columns.values())
        transfer = replace(transfer, matched=matched, trust=(float(trust[1]), float(trust[2])))
    guessed = unlearned(knowledge.effects, parent.schema if parent else None)
    factors = tuple(name for name in members.schema.names if name in guessed)
    prior = None
    if begin.prior and factors and trust[0]:
        prior = PriorUsed(factors, begin.prior.setting, float(trust[0]))

    values = members.schema.values(by_variant.table)
    honest = outcome.take(fresh).n_informative >= MIN_EVENTS
    judged = fresh if honest else np.ones(len(cohort), dtype=bool)
    pooled = None if pretrain_on is None else with_variant_columns(pretrain_on, members.schema)
    ridges = fit_ridges(members, values, outcome, rows, pooled, knowledge.lent)
    scores = _held_out_scores(members, ridges, values, unseen & judged)
    scores = {name: each[:, judged] for name, each in scores.items()}
    by_repeat = np.sum([scores[name] for name in members.parts() or [WHOLE]], axis=0)
    means = {name: each.mean(axis=0) for name, each in scores.items()}
    held_out = outcome.take(judged)
    calibration = held_out.calibrate(by_repeat.mean(axis=0)).shareable()
    risk = calibration.risk(by_repeat.mean(axis=0))
    gain = None
    if UNAIDED in means and honest:
        gain = c_index_gain(held_out, means["linear"], means[UNAIDED])
    summary = Summary(
        cohort=cohort.name,
        simulated=cohort.simulated or bool(start and start.summary.simulated),
        endpoint=cohort.endpoint,
        time_unit=cohort.time_unit,
        digest=as_read.digest,
        seed=seed,
        versions=versions(),
        n_patients=len(cohort),
        n_events=outcome.n_events,
        n_held_out=int(fresh.sum()),
        n_seen_before=int(before.seen.sum()),
        held_out_c=cross_validated_concordance(held_out.pairs, risk) if honest else None,
        risk_quantiles=tuple(np.percentile(risk, np.arange(101)).tolist()),
        profiles=profiles_of(members.schema, values),
        curve=tuple(curve),
        transfer=transfer,
        prior=prior,
        gain=gain,
        notices=(
            *begin.notices,
            *before.notices,
            *fell_back,
            *alike.notices,
            *(_atlas_notices(mapping, members) if mapping else ()),
            *training_cautions(cohort, members, outcome.take(fresh).n_informative),
        ),
        allows_for_folds=True,
        outlook_cautions=outlook_cautions(cohort),
        outcome=outcome.kind,
        strata=as_read.roles.strata,
        landmark=cohort.roles.landmark,
        reading=cohort.reading,
        pooled_c=cross_validated_concordance(held_out.pooled().pairs, risk)
        if honest and outcome.strata is not None
        else None,
    )
    sources += (TrainingCohort.of(cohort, folds, hashed),)
    parts = {
        name: held_out.calibrate(means[name]).shareable() for name in (*members.parts(), *ridges)
    }
    return Model(
        members, calibration, _agreement(by_repeat), sources, summary, parts, ridges=ridges
    )


def draw_snapshot(cohort: Cohort, size: int, seed: int) -> Cohort:
    """Those of the cohort's patients who join the pre-training."""
    return cohort.take(np.random.default_rng([seed, 0]).permutation(len(cohort)) < size)


def pretrain(
    cohort: Cohort,
    settings: Settings,
    *,
    start: Members | None = None,
    prior: Prior | None = None,
    seed: int = 0,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> Members:
    """Members to fine-tune from, one for each repeat. Each learns from every patient."""
    check_size(cohort, "The pre-training cohort")
    by_variant = with_hotspots(cohort, settings, start.schema if start else None)
    fit = partial(
        fit_members, by_variant, [np.arange(len(cohort))] * settings.n_repeats, settings,
        seed=seed + MAX_SEED + 1, start=start, on_progress=on_progress, stage="Pre-training",
        knowledge=_knowledge(cohort, prior, None),
    )  # fmt: skip
    return with_fallback(lambda chosen: fit(device=chosen), device)[0]


def _knowledge(cohort: Cohort, prior: Prior | None, borrowing: Borrowing | None) -> Knowledge:
    """The atlas has measured the effects of the factors that it reads, so those need no guess."""
    effects = prior.effects if prior else {}
    if borrowing is None:
        return Knowledge(effects)
    factors = {f.name: f.meaning.factor for f in cohort.features if f.meaning and f.meaning.factor}
    measured = {factors.get(name) for name in borrowing.read.names} - {None}
    effects = {name: size for name, size in effects.items() if factors.get(name) not in measured}
    return Knowledge(effects, borrowing.lent, borrowing.read)


def _mapping(start: Model | None, cohort: Cohort, settings: Settings) -> ColumnMapping | None:
    if start is None or start.lender is None:
        return None
    if not settings.linear_term:
        raise InputError(
            "An atlas lends its score to the linear term, which these settings (as the paper's "
            "preset) leave out. Use the default preset."
        )
    return start.mapping(cohort)


def _atlas_notices(mapping: ColumnMapping, members: Members) -> tuple[Notice, ...]:
    if isinstance(members, Borrowers):
        assumed = Notice("atlas_assumed", members.describe_assumptions(), level="note")
        return (*mapping.notices, assumed)
    said = "The cohort shares no feature with the atlas, so the model learned nothing from it."
    return (Notice("atlas_unused", said, level="note"),)


def c_index_gain(outcome: Outcome, risk: Floats, other: Floats) -> Estimate:
    """One cross-validated C-index less another, on the same patients."""
    return concordance_lead(outcome.pairs, risk, other, CROSS_VALIDATION_WIDENING)


def _parent(start: Model, cohort: Cohort) -> Members:
    """The starting model's members, with their features spelled as the cohort's are."""
    columns = {(plain_key(feature.name), feature.kind): feature.name for feature in cohort.features}
    names = {
        f.name: columns[key]
        for f in start.features
        if (key := (plain_key(f.name), f.kind)) in columns
    }
    kinds = {feature.name: feature.kind for feature in start.features}
    for old, new in start.use.rename.items():
        if new not in names:
            raise InputError(f"{old!r} is a {kinds[new]}; the cohort has no {kinds[new]} {new!r}.")
    if not names:
        raise InputError(
            f"The cohort has none of the starting model's features: {listing(kinds)}. "
            "Match them to its columns.",
            options=["map"],
        )
    return Members(start.members.renamed(names).each)


def _held_out_scores(
    members: Members, ridges: Mapping[str, Ridge], values: Values, unseen: NDArray[np.bool_]
) -> dict[str, Floats]:
    """[repeats, patients] for each term and rival, from the members that never saw the patient."""
    scorers = {name: part.score for name, part in (members.parts() or {WHOLE: members}).items()}
    scorers |= {name: partial(ridge.score, members) for name, ridge in ridges.items()}
    if unaided := members.unaided():
        scorers[UNAIDED] = unaided.score
    with thread_pool(n_workers_on(values)) as each:
        by_member = each(lambda score: score(values, unseen), scorers.values())
        return {
            name: np.nansum(scores.reshape(members.settings.n_repeats, -1, len(values)), axis=1)
            for name, scores in zip(scorers, by_member, strict=True)
        }


def _agreement(by_repeat: Floats) -> float:
    if len(by_repeat) == 1 or not by_repeat.var(axis=1).all():
        return 1.0
    correlations = np.asarray(np.corrcoef(by_repeat))
    return float(correlations[np.triu_indices(len(by_repeat), 1)].mean().clip(0, 1))


def _transfer(
    members: Members,
    parent: Members | None,
    start: Model | None,
    rest: Cohort | None,
    snapshot: int,
) -> Transfer | None:
    if start is None and rest is None:
        return None
    kept, offered = set(members.schema.feature_keys), parent.schema.feature_keys if parent else []
    return Transfer(
        start=start.summary.cohort if start else None,
        n_pretrained_on=0 if rest is None else len(rest) + snapshot,
        snapshot=snapshot,
        matched=tuple(key[0] for key in offered if key in kept),
        unmatched=tuple(key[0] for key in offered if key not in kept),
    )
