"""Judge the transformer and its baselines on the same held-out patients."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ctcore.cluster import run_each
from ctcore.cohort.cohort import Cohort
from ctcore.cohort.select import pool
from ctcore.errors import InputError
from ctcore.evaluation.columns import feature_of, suggested_subgroups
from ctcore.evaluation.compare import contenders
from ctcore.evaluation.compare.contenders import Contender, Contenders
from ctcore.evaluation.compare.run import Run
from ctcore.evaluation.compare.scoreboard import Scoreboard
from ctcore.evaluation.compare.splits import MIN_PATIENTS, Split, centre_splits, check_size
from ctcore.evaluation.compare.transformer import Transformer
from ctcore.evaluation.judging import EvaluationTimes
from ctcore.evaluation.plan import Plan
from ctcore.evaluation.results import NO_TRANSFER, TRANSFORMER, Evaluation, Subgroup, SweepPoint
from ctcore.evaluation.risk_scores import learned_from
from ctcore.evaluation.validate.validation import NOT_POOLED, validate
from ctcore.progress import OnProgress, Progress
from ctcore.training.checks import check_seed
from ctcore.training.fit.knowledge import unlearned
from ctcore.training.fit.members import Members
from ctcore.training.prior import prior_for
from ctcore.training.settings import Settings
from ctcore.training.start import Start, Starting, choose_start
from ctcore.training.train import draw_snapshot, pretrain, seen_before
from ctcore.training.trained import Model
from ctcore.training.use import ScoringOptions

ALL_CENTRES = "All, each within its own"


def evaluate(
    cohort: Cohort,
    settings: Settings | None = None,
    *,
    plan: Plan | None = None,
    model: Model | None = None,
    start: Starting = None,
    rename: Mapping[str, str] | None = None,
    cancer: str | None = None,
    treatment: str | None = None,
    setting: str | None = None,
    pretrain_on: Cohort | None = None,
    snapshot: int = 0,
    others: Cohort | None = None,
    seed: int = 0,
    device: str = "auto",
    scheduler: str | None = None,
    on_progress: OnProgress | None = None,
) -> Evaluation:
    """Compare the transformer with tuned baselines on held-out patients, or validate a model.

    Returns the `verdict`, each of the `models`' figures, and the `notices`.

    Parameters
    ----------
    cohort
        The patients to judge on. Those whom `start` or the pre-training saw are never judged.
    settings, start, rename, cancer, treatment, setting, pretrain_on, snapshot, device
        As for `train`, which is run afresh on each split.
    plan
        The splits, the baselines and what else is measured.
    model
        A saved model to judge as it is, beside the ridge regression that was trained with it and
        baselines that are refitted on this cohort.
    others
        Patients outside the cohort. Baselines also pool those whom `model` or `start` learned from.
    seed
        Deals the splits, and seeds every fit.
    scheduler
        The address of a Dask cluster, to which the cohort is then sent.
    on_progress
        Called as each fit finishes.
    """
    check_seed(seed)
    if not isinstance(model, Model | None):
        raise InputError(
            "`model` must come from `train` or `load_model`. A benefit signature is tested by its "
            "own `model.validate(cohort)`."
        )
    stated: dict[str, Any] = {"cancer": cancer, "treatment": treatment, "setting": setting}
    stated = {name: choice for name, choice in stated.items() if choice is not None}
    if rename or stated:
        model = model and model.using(rename=rename or {}, **stated)
        start = start.using(rename=rename or {}, **stated) if isinstance(start, Model) else start
    plan = plan or Plan()
    plan = replace(plan, subgroups=plan.subgroups or suggested_subgroups(cohort))
    run = Run(cohort, pretrain_on, plan, seed, scheduler, on_progress or (lambda _: None))
    if model is None:
        settings = settings or (start.settings if isinstance(start, Model) else Settings())
        begin = choose_start(cohort, settings, start, ScoringOptions(**stated))
        named = None if begin.by_default else begin.model
        pooled = pretrain_on or learned_from(named, others, cohort)
        run = replace(run, pooled=pooled, prior=begin.prior)
        return _compare(run, settings, begin, pretrain_on, snapshot, device)
    if settings or start or pretrain_on or snapshot or run.plan.controls or run.plan.sweep:
        raise InputError(
            "A saved model is judged as it is. Leave out the training options, controls and "
            "sweep, or leave out the model."
        )
    prior = prior_for(cohort, model.use) if plan.points else None
    return validate(replace(run, pooled=learned_from(model, others, cohort), prior=prior), model)


def _compare(
    run: Run,
    settings: Settings,
    begin: Start,
    pretrain_on: Cohort | None,
    snapshot: int,
    device: str,
) -> Evaluation:
    cohort, plan, start = run.cohort, run.plan, begin.model
    pooled = _with_snapshot(pretrain_on, cohort, snapshot, run.seed)
    before = seen_before(cohort, settings, start, [] if pooled is None else [pooled])[1]
    check_size(cohort, ~before.seen, before.notices)
    times = EvaluationTimes.of(cohort, ~before.seen, plan.horizon)
    notices = [*begin.notices, *before.notices]
    if start is not None and not start.is_atlas and run.pooled is None:
        notices.append(NOT_POOLED)
    run.rivals(settings, None)  # refuse an unknown column before any training
    variants, centres = plan.variants(settings), {}
    if plan.leave_out:
        centres = centre_splits(cohort, plan.leave_out, times.judged, run.alike.group, run.seed)

    whole = plain = Transformer(settings, _training(run, settings, begin, pooled, device))
    shown, unchanged = contenders.with_parts(whole, settings), TRANSFORMER
    if pooled is not None or (start is not None and not begin.by_default):
        plain, unchanged = contenders.without_transfer(settings, device), NO_TRANSFER
        shown[NO_TRANSFER] = Contender("Transformer (no transfer)", "transformer", plain)
    # The snapshot is already among every split's training patients.
    shown |= run.rivals(settings, whole, _given_the_prior(run, settings, begin, whole))
    shown |= contenders.shuffled_controls(settings, device) if plan.controls else {}
    names = {key: unchanged if varied == settings else str(key) for key, varied in variants.items()}
    swept = {
        name: Contender(name, "sweep", replace(plain, settings=variants[key]))
        for key, name in names.items()
        if name != unchanged
    }
    board = Scoreboard(times, run.predict(shown | swept, times, run.splits(times)))
    return replace(
        run.summarise(board, shown, notices),
        sweep=tuple(
            SweepPoint(*key, board.c_index(name), board.difference(name, unchanged))
            for key, name in names.items()
        ),
        left_out=feature_of(cohort, plan.leave_out).label if plan.leave_out else "",
        centres=_leave_each_out(run, shown, times, centres) if centres else (),
    )


def _training(
    run: Run, settings: Settings, begin: Start, pooled: Cohort | None, device: str
) -> dict[str, Any]:
    """The options of `train`. Without a saved model, one pre-training serves every split."""
    options: dict[str, Any] = {"start": begin, "device": device}
    if pooled is not None:
        options["pretrain_on"] = pooled
    if pooled is not None and (begin.model is None or begin.model.is_atlas):
        run.report(Progress("Pre-training", 0, 1))
        job = settings, begin, run.seed, device
        options["pretrained"] = dict(run_each(_pretrain, pooled, [job], run.scheduler))[0]
    return options


def _given_the_prior(run: Run, settings: Settings, begin: Start, whole: Transformer) -> Contenders:
    """Cox gets whatever the transformer does. An atlas that was asked for goes to all."""
    atlas = bool(begin.model and begin.model.lender)
    learned = begin.model.schema if begin.model else None
    if not (atlas or (begin.prior and unlearned(begin.prior.effects, learned))):
        return {}
    names = run.baselines if atlas and not begin.by_default else ["cox"]
    return contenders.given_the_prior(run.cohort, names, settings, whole, atlas=atlas)


def _leave_each_out(
    run: Run, shown: Contenders, times: EvaluationTimes, splits: Mapping[str, Split]
) -> tuple[Subgroup, ...]:
    """A centre's models never saw it. Taken together, the centres are a cross-validation."""
    entered = {
        name: rival for name, rival in shown.items() if rival.role not in ("control", "part")
    }
    predictions = run.predict(entered, times, list(splits.values()), "Leaving each out")
    centre = np.full(len(run.cohort), -1)
    for index, split in enumerate(splits.values()):
        centre[split.test] = index
    each = Scoreboard(times, predictions, outside=entered)
    together = Scoreboard(replace(times, outcome=times.outcome.within(centre)), predictions)
    return (
        *(each.subgroup(name, centre == index, [*entered]) for index, name in enumerate(splits)),
        together.subgroup(ALL_CENTRES, centre >= 0, [*entered]),
    )


def _with_snapshot(others: Cohort | None, cohort: Cohort, size: int, seed: int) -> Cohort | None:
    """The patients to pre-train on. One snapshot serves every split."""
    if not size:
        return others
    if others is None:
        raise InputError(
            "A snapshot joins the pre-training patients, and there are none.",
            options=["pretrain_on_rest"],
        )
    if not 0 < size <= len(cohort) - MIN_PATIENTS:
        raise InputError(
            f"The snapshot must leave at least {MIN_PATIENTS} of the {len(cohort):,} patients to "
            f"judge on, so it cannot be {size}."
        )
    return pool(others, draw_snapshot(cohort, size, seed))


def _pretrain(cohort: Cohort, job: tuple[Settings, Start, int, str]) -> Members:
    settings, begin, seed, device = job
    return pretrain(cohort, settings, prior=begin.prior, seed=seed, device=device)
