"""Judge the transformer and its baselines on the same held-out patients."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ctcore.cluster import run_each
from ctcore.cohort.cohort import DAYS_IN, Cohort
from ctcore.errors import InputError
from ctcore.evaluation import contenders
from ctcore.evaluation.columns import labelled_subgroups, suggested_subgroups
from ctcore.evaluation.contenders import Contender
from ctcore.evaluation.judging import Judge, Prediction, Scoreboard, averaged
from ctcore.evaluation.plan import Plan
from ctcore.evaluation.results import NO_TRANSFER, TRANSFORMER, Evaluation, Role, SweepPoint
from ctcore.evaluation.scores import learned_from
from ctcore.evaluation.splits import MIN_PATIENTS, N_FOLDS, check_size, is_enough, repeated_splits
from ctcore.evaluation.verdict import failed_controls, transfer_verdict, verdict
from ctcore.progress import OnProgress, Progress
from ctcore.training.members import Members
from ctcore.training.settings import Settings
from ctcore.training.train import MAX_SEED, pool, pretrain, seen_before
from ctcore.training.trained import Model

FEW_EVENTS = 50


def evaluate(
    cohort: Cohort,
    settings: Settings | None = None,
    *,
    plan: Plan | None = None,
    model: Model | None = None,
    start: Model | None = None,
    rename: Mapping[str, str] | None = None,
    pretrain_on: Cohort | None = None,
    snapshot: int = 0,
    others: Cohort | None = None,
    seed: int = 0,
    device: str = "auto",
    scheduler: str | None = None,
    on_progress: OnProgress | None = None,
) -> Evaluation:
    """Train the transformer, as `train` would, and its baselines on identical repeated splits.

    A saved `model` is instead judged as it is, beside baselines cross-validated on this cohort.
    Patients whom `start` or the pre-training saw are never judged. The baselines also run with
    `pretrain_on` pooled in, or else with those `others` whom `model` or `start` learned from.
    `scheduler` is the address of a Dask cluster, to which the cohort is then sent.
    """
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"The seed must be from 0 to {MAX_SEED}, not {seed}.")
    plan = plan or Plan()
    plan = replace(plan, subgroups=plan.subgroups or suggested_subgroups(cohort))
    pooled = pretrain_on or learned_from(model or start, others, cohort)
    run = _Run(cohort, pooled, plan, seed, scheduler, on_progress or (lambda _: None))
    labelled_subgroups(cohort, run.plan.subgroups)  # refuse an unknown column before any training
    if model is None:
        settings = settings or (start.settings if start else Settings())
        return _compare(run, settings, start, rename or {}, pretrain_on, snapshot, device)
    if settings or start or pretrain_on or snapshot or run.plan.controls or run.plan.sweep:
        raise InputError(
            "A saved model is judged as it is. Leave out the training options, controls and "
            "sweep, or leave out the model."
        )
    return _validate(run, model.using(rename=rename) if rename else model)


@dataclass(frozen=True)
class _Run:
    cohort: Cohort
    pooled: Cohort | None
    plan: Plan
    seed: int
    scheduler: str | None
    report: OnProgress

    def rivals(self, settings: Settings) -> dict[str, Contender]:
        baselines = contenders.tuned_baselines(self.plan.baselines, settings, self.pooled)
        return baselines | contenders.single_markers(self.cohort, self.plan.markers)

    def predict(self, field: Mapping[str, Contender], judge: Judge) -> dict[str, list[Prediction]]:
        splits = repeated_splits(judge.outcome.event, judge.judged, self.plan.splits, self.seed)
        jobs = [(name, split) for split in splits for name in field]
        finished = {}
        self.report(Progress("Comparing", 0, len(jobs)))
        shared = (self.cohort, field)
        for position, result in run_each(contenders.predict_split, shared, jobs, self.scheduler):
            finished[position] = judge.prediction(jobs[position][1].test, *result)
            self.report(Progress("Comparing", len(finished), len(jobs)))
        in_order = [finished[position] for position in range(len(jobs))]
        return {name: in_order[index :: len(field)] for index, name in enumerate(field)}


def _compare(
    run: _Run,
    settings: Settings,
    start: Model | None,
    rename: Mapping[str, str],
    pretrain_on: Cohort | None,
    snapshot: int,
    device: str,
) -> Evaluation:
    cohort = run.cohort
    pooled = _with_snapshot(pretrain_on, cohort, snapshot, run.seed)
    start = start.using(rename=rename) if start else None
    before = seen_before(cohort, settings, start, [] if pooled is None else [pooled])[1]
    check_size(cohort, ~before.seen, before.notices)
    judge = Judge.of(cohort, ~before.seen, run.plan.horizon)
    # The snapshot is already among every split's training patients.
    rivals, variants = run.rivals(settings), run.plan.variants(settings)

    transfer: dict[str, Any] = {"start": start} if start else {}
    if pooled is not None:
        transfer["pretrain_on"] = pooled
    if pooled is not None and start is None:
        run.report(Progress("Pre-training", 0, 1))
        once = dict(run_each(_pretrain, pooled, [(settings, run.seed, device)], run.scheduler))
        transfer["pretrained"] = once[0]
    field = contenders.transformers(settings, transfer, device) | rivals
    field |= contenders.shuffled_controls(settings, device) if run.plan.controls else {}
    shown = {name: (own.label, own.role) for name, own in field.items()}

    unchanged = NO_TRANSFER if transfer else TRANSFORMER
    names = {key: unchanged if own == settings else str(key) for key, own in variants.items()}
    for key, name in names.items():
        field.setdefault(name, contenders.transformer(name, "sweep", variants[key], device=device))
    board = Scoreboard(judge, run.predict(field, judge))
    sweep = tuple(
        SweepPoint(*key, board.c_index(name), board.difference(name, unchanged))
        for key, name in names.items()
    )
    notices = list(before.notices)
    if start is not None and run.pooled is None:
        notices.append("The starting model's patients are not at hand, so no baseline pools them.")
    return replace(_summarise(run, board, shown, notices), sweep=sweep)


def _validate(run: _Run, model: Model) -> Evaluation:
    # The baselines must predict every patient, so their folds come in whole rounds.
    run = replace(
        run, plan=replace(run.plan, splits=N_FOLDS * math.ceil(run.plan.splits / N_FOLDS))
    )
    cohort, recognition = run.cohort, model.recognise(run.cohort)
    # New patients alone make a validation. The model's own stand in only if those are too few.
    held_out = ~recognition.seen if is_enough(cohort, ~recognition.seen) else recognition.held_out
    risk = model.risk(model.values(cohort), recognition.members)[held_out]
    check_size(cohort, held_out, recognition.notices)
    scale, cautions = _time_scale(model, cohort)
    # Rounding in the change of unit must not carry the last time past the model's follow-up.
    limit = math.inf if math.isnan(scale) else 0.999 * model.calibration.follow_up / scale
    judge = Judge.of(cohort, held_out, run.plan.horizon, limit)

    rivals = run.rivals(model.settings)
    predictions = {
        TRANSFORMER: [judge.prediction(np.flatnonzero(held_out), risk, model.calibration, scale)],
        **{name: [averaged(own)] for name, own in run.predict(rivals, judge).items()},
    }
    shown: dict[str, tuple[str, Role]] = {TRANSFORMER: ("Transformer", "transformer")}
    shown |= {name: (own.label, own.role) for name, own in rivals.items()}
    if n_own := int((recognition.seen & held_out).sum()):
        cautions.append(
            f"{n_own:,} patients are from the model's own cohort, and are scored by the members "
            "that never saw them. For them this is not an external validation, and their own "
            "outcomes helped to set the model's calibration."
        )
    elif n_own := int((recognition.held_out & ~held_out).sum()):
        cautions.append(f"{n_own:,} patients are from the model's own cohort, and are left out.")
    if n_own and model.summary.transfer and run.pooled is None:
        cautions.append("The model was pre-trained on patients whom no baseline could pool.")
    notices = [*recognition.notices, *model.check(cohort), *cautions]
    evaluation = _summarise(run, Scoreboard(judge, predictions, fixed=True), shown, notices)
    return replace(evaluation, saved_model=True)


def _summarise(
    run: _Run, board: Scoreboard, shown: Mapping[str, tuple[str, Role]], notices: Sequence[str]
) -> Evaluation:
    cohort, judge, rows = run.cohort, board.judge, board.by_patient[TRANSFORMER].rows
    models = {name: board.performance(name, *own, TRANSFORMER) for name, own in shown.items()}
    patients = f"{len(rows):,} {'simulated ' * cohort.simulated}patients"
    n_events = int(judge.outcome.event[rows].sum())
    few = [f"With {n_events} held-out events, every figure is uncertain."] * (n_events < FEW_EVENTS)
    compared = [name for name, own in models.items() if own.role != "control"]
    return Evaluation(
        verdict=verdict(models, patients),
        transfer_verdict=transfer_verdict(models),
        models=models,
        subgroups=board.subgroups(cohort, run.plan.subgroups, compared),
        sweep=(),
        saved_model=False,
        n_patients=len(rows),
        n_events=n_events,
        n_seen_before=int((~judge.judged).sum()),
        n_splits=run.plan.splits,
        horizon=judge.horizon,
        until=judge.until,
        auc_times=judge.auc_times,
        brier_without_features=judge.brier_without_features(),
        time_unit=cohort.time_unit,
        simulated=cohort.simulated,
        seed=run.seed,
        digest=cohort.digest,
        notices=(*notices, *few, *failed_controls(models)),
    )


def _with_snapshot(others: Cohort | None, cohort: Cohort, size: int, seed: int) -> Cohort | None:
    """The patients to pre-train on. One snapshot serves every split."""
    if not size:
        return others
    if others is None:
        raise InputError("A snapshot joins the pre-training patients. Add --pretrain-on-rest.")
    if not 0 < size <= len(cohort) - MIN_PATIENTS:
        raise InputError(
            f"The snapshot must leave at least {MIN_PATIENTS} of the {len(cohort):,} patients to "
            f"judge on, so it cannot be {size}."
        )
    return pool(
        others, cohort.take(np.random.default_rng([seed, 0]).permutation(len(cohort)) < size)
    )


def _pretrain(cohort: Cohort, job: tuple[Settings, int, str]) -> Members:
    settings, seed, device = job
    return pretrain(cohort, settings, seed=seed, device=device)


def _time_scale(model: Model, cohort: Cohort) -> tuple[float, list[str]]:
    """What turns the cohort's times into the model's, and what the user should know of them."""
    theirs, ours, cautions = model.summary.time_unit, cohort.time_unit, []
    if model.summary.endpoint.casefold() != cohort.endpoint.casefold():
        cautions.append(
            f"The model predicts “{model.summary.endpoint}”, and this cohort records "
            f"“{cohort.endpoint}”. If those differ, its Brier score and calibration do not apply."
        )
    if theirs and ours:
        return DAYS_IN[ours] / DAYS_IN[theirs], cautions
    if model.summary.digest == cohort.digest:
        return 1.0, cautions
    cautions.append(
        f"The {'cohort' if theirs else 'model'}'s time unit is unknown, so the model's Brier score "
        f"and calibration are left out. Give --time-unit{'' if theirs else ' when training it'}."
    )
    return math.nan, cautions
