"""Judge a saved model as it is, beside the regression that was trained with it and local ones."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.compare import contenders
from ctcore.evaluation.compare.contenders import Contenders
from ctcore.evaluation.compare.estimators import Forecast, Ready, with_column
from ctcore.evaluation.compare.run import Run
from ctcore.evaluation.compare.scoreboard import Scoreboard
from ctcore.evaluation.compare.splits import N_FOLDS, check_size, is_enough
from ctcore.evaluation.compare.transformer import MODEL_RISK, PRIOR_RISK, FittedModel
from ctcore.evaluation.judging import EvaluationTimes, Prediction, averaged
from ctcore.evaluation.results import TRANSFORMER, Evaluation
from ctcore.evaluation.validate.centre import centre_result, shared_horizon
from ctcore.evaluation.validate.clock import time_scale
from ctcore.evaluation.validate.outside import case_mix, recalibrations, training_risk_groups
from ctcore.notices import Notice
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask, Rows
from ctcore.survival.concordance import UNKNOWN
from ctcore.survival.folds import stratified_folds
from ctcore.training.fit.devices import choose_device, n_workers
from ctcore.training.recognition.seen import Recognition
from ctcore.training.ridge import POOLED
from ctcore.training.trained import STATED_NEW, Model

NOT_POOLED = Notice(
    "not_pooled",
    "The transformer also learned from earlier patients who are not at hand, so no baseline did.",
)


def head_start(model: Model) -> list[Notice]:
    """A caution, if the model learned from patients whom its saved regressions did not."""
    if not (transfer := model.summary.transfer):
        return []
    pretrained = transfer.n_pretrained_on and POOLED not in model.ridges
    return [NOT_POOLED] if pretrained or (transfer.start and model.lender is None) else []


def judged_patients(cohort: Cohort, recognition: Recognition) -> Mask:
    """New patients alone make a validation. The model's own stand in only if those are too few."""
    return ~recognition.seen if is_enough(cohort, ~recognition.seen) else recognition.held_out


def validate(run: Run, model: Model) -> Evaluation:
    if run.plan.leave_out:
        raise InputError(
            "Leaving each centre out trains afresh, and a saved model is judged as it is. For its "
            "results by centre, make the centre a subgroup.",
            options=["subgroup"],
        )
    model.require_fit(run.cohort)
    cohort, (scale, unlike) = run.cohort, time_scale(model, run.cohort)
    fitted = FittedModel.of(model, scale)
    recognition, unfit = fitted.recognise(cohort), model.check(cohort)
    judged = judged_patients(cohort, recognition)
    check_size(cohort, judged, recognition.notices)
    # Rounding in the change of unit must not carry the last time past the model's follow-up.
    limit = math.inf if math.isnan(scale) else 0.999 * model.calibration.follow_up / scale
    times = EvaluationTimes.of(cohort, judged, run.plan.horizon, limit)
    n_own = int((recognition.seen & judged).sum())
    if run.plan.horizon is None and not n_own:
        shared = shared_horizon(model, cohort.outcome.take(judged), scale, times.until)
        times = replace(times, horizon=shared or times.horizon)
    own_cohort = n_own >= max(model.summary.n_held_out, 1)
    cross_fit = own_cohort and not math.isnan(scale) and not recalibrations(model)

    ridges = contenders.saved_ridges(fitted)
    saved = contenders.with_parts(Ready(fitted), model.settings) | ridges
    fits = {name: contender.estimator.fit(cohort) for name, contender in saved.items()}
    forecasts = {name: fit.forecast(cohort).take(judged) for name, fit in fits.items()}
    predictions = {
        name: [_as_it_is(run, forecasts[name], fit.order(cohort), times, cross_fit)]
        for name, fit in fits.items()
    }
    run = _with_risks(run, fitted, predictions[TRANSFORMER][0])
    local = replace(run, cohort=_as_chosen(run.cohort, model))
    rivals = local.rivals(model.settings, None, _given_the_prior(local, model))
    if own_cohort:
        rivals = {name: rival for name, rival in rivals.items() if name not in ridges}
    else:
        rivals = contenders.refitted_here(rivals, ridges)
    by_split = local.predict(rivals, times, run.splits(times))
    predictions |= {name: [averaged(splits)] for name, splits in by_split.items()}

    cross_validated = recognition.cross_validated(judged)
    outside = [*contenders.existing_scores(run.scores), *(() if cross_validated else saved)]
    board = Scoreboard(times, predictions, fixed=True, outside=outside)
    notices = [*recognition.notices, *unfit, *unlike, *_overlap(model, recognition, judged, run)]
    evaluation = run.summarise(board, saved | rivals, notices, fair=own_cohort or bool(ridges))
    evaluation = replace(evaluation, saved_baselines=tuple(ridges), cross_fitted=cross_fit)
    if n_own or (model.is_atlas and cross_validated):
        evaluation = _without_calibration(evaluation, saved)
    if n_own:
        return evaluation
    prediction, new = predictions[TRANSFORMER][0], cohort.take(judged)
    if not cross_validated:
        sent = {name: forecasts[name] for name in (TRANSFORMER, *ridges)}
        labels = {name: saved[name].label for name in sent}
        result = centre_result(
            model, new, sent, labels, scale, run.plan.horizon, evaluation.notices
        )
        evaluation = replace(evaluation, centre_result=result)
    return replace(
        evaluation,
        case_mix=case_mix(model, new, prediction.risk),
        risk_groups=training_risk_groups(
            model, new, prediction, times.horizon, cross_validated=cross_validated
        ),
    )


def _as_it_is(
    run: Run, forecast: Forecast, order: Floats | None, times: EvaluationTimes, cross_fit: bool
) -> Prediction:
    """`forecast` is of the judged patients, and `order` of them all."""
    rows = np.flatnonzero(times.judged)
    if cross_fit:
        forecast = _cross_fitted(forecast.risk, times.outcome.take(rows), run.alike.group[rows])
    return times.prediction(rows, forecast, None if order is None else order[rows])


def _cross_fitted(risk: Floats, outcome: Outcome, group: Rows) -> Forecast:
    """The same risks, with each patient's probabilities calibrated on the other folds."""
    folds, parts = stratified_folds(outcome.event, N_FOLDS, 0, group), []
    for tested in folds == np.unique(folds)[:, None]:
        calibration = outcome.take(~tested).calibrate(risk[~tested])
        strata = outcome.take(tested).strata
        parts.append(Forecast.calibrated(calibration.risk(risk[tested]), calibration, strata))
    places = np.argsort(np.argsort(folds, kind="stable"))
    return Forecast(
        risk, lambda times: np.vstack([part.probability(times) for part in parts])[places]
    )


def _without_calibration(evaluation: Evaluation, names: Collection[str]) -> Evaluation:
    """Less what is right by construction for these models, which were calibrated on the patients.

    Even cross-fitted, the slope and observed over expected would be 1. A cross-fitted curve can
    still have the wrong shape, and a subgroup's chances can still be off, so those stay.
    """
    left_out: dict[str, Any] = {
        f"{measure}{end}": math.nan
        for measure in ("calibration_slope", "observed_expected")
        for end in ("", "_low", "_high")
    }
    subgroups = evaluation.subgroups
    if not evaluation.cross_fitted:
        left_out |= {"calibration": (), "calibration_curve": ()}
        subgroups = tuple(replace(group, observed_expected=UNKNOWN) for group in subgroups)
    return replace(
        evaluation,
        calibrated_here=True,
        subgroups=tuple(replace(group, calibration_slope=UNKNOWN) for group in subgroups),
        models={
            name: replace(model, **left_out) if name in names else model
            for name, model in evaluation.models.items()
        },
    )


def _as_chosen(cohort: Cohort, model: Model) -> Cohort:
    """The model's own cohort without the features left out of it, which no baseline may use."""
    if cohort.digest != model.summary.digest:
        return cohort
    left_out = set(model.summary.reading.exclude) - set(model.schema.names)
    return replace(cohort, features=tuple(f for f in cohort.features if f.name not in left_out))


def _borrowed(model: Model) -> bool:
    return not model.is_atlas and model.members.expected() is not None


def _given_the_prior(run: Run, model: Model) -> Contenders:
    """Local baselines from the model's prior knowledge, but for any that was trained with it."""
    if not _borrowed(model):
        return {}
    atlas = model.lender is not None
    names = run.baselines if atlas else ["cox"]
    found = contenders.given_the_prior(run.cohort, names, model.settings, None, atlas=atlas)
    return {name: rival for name, rival in found.items() if name not in model.ridges}


def _with_risks(run: Run, fitted: FittedModel, prediction: Prediction) -> Run:
    """The run that fits the local baselines, with the risks that they may be given as columns."""
    cohort, model = run.cohort, fitted.model
    risk = np.full(len(cohort), np.nan)
    risk[prediction.rows] = prediction.risk
    scored = with_column(cohort, MODEL_RISK, risk)
    if _borrowed(model):
        expected = np.where(np.isnan(risk), np.nan, fitted.expected(cohort))
        scored = with_column(scored, PRIOR_RISK, expected)
    # The baselines must predict every patient, so their folds come in whole rounds.
    plan = replace(run.plan, splits=N_FOLDS * math.ceil(run.plan.splits / N_FOLDS))
    return replace(run, plan=plan, cohort=scored, n_threads=n_workers(choose_device("cpu")))


def _overlap(model: Model, recognition: Recognition, judged: Mask, run: Run) -> list[Notice]:
    notices = []
    if n_own := int((recognition.seen & judged).sum()):
        text = (
            f"{n_own:,} patients are from the model's own cohort, so this is not an external "
            "validation. Each is scored only by fits that left them out."
        )
        notices.append(Notice("own_patients", text))
    elif n_own := int((recognition.held_out & ~judged).sum()):
        text = f"{n_own:,} patients are from the model's own cohort, and are left out."
        notices.append(Notice("own_patients_left_out", text, level="note"))
    if run.pooled is None:
        notices += head_start(model)
    if model.use.new_patients:
        notices.append(STATED_NEW)
    return notices
