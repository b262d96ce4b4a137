"""A saved model on an outside cohort: how its patients differ, and the model fitted to them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.compare.splits import check_size
from ctcore.evaluation.compare.transformer import FittedModel
from ctcore.evaluation.horizon import AtHorizon
from ctcore.evaluation.judging import Prediction
from ctcore.evaluation.results import CaseMix, RiskGroup
from ctcore.evaluation.scores import Score
from ctcore.evaluation.strata import stratify
from ctcore.notices import Notice
from ctcore.survival.arrays import Floats
from ctcore.survival.calibration import LOWEST_SLOPE, Calibration
from ctcore.survival.concordance import UNKNOWN, Estimate
from ctcore.survival.wording import patients_text
from ctcore.training.checks import outlook_cautions
from ctcore.training.recognition.seen import TrainingCohort
from ctcore.training.trained import Model

MOST_FEATURES, MOST_GENES = 30, 10


def case_mix(model: Model, cohort: Cohort, risk: Floats) -> tuple[CaseMix, ...]:
    """A model keeps no rows, so the training cohort is known only by its profiles."""
    summary, outcome = model.summary, cohort.outcome
    quartiles = np.take(summary.risk_quantiles, [50, 25, 75]), np.percentile(risk, [50, 25, 75])
    events = (summary.n_events, summary.n_patients), (outcome.n_events, len(outcome))
    return (
        CaseMix("Patients", f"{summary.n_patients:,}", f"{len(cohort):,}"),
        CaseMix(
            f"{outcome.terms.event.capitalize()}s",
            *(f"{count:,} ({count / total:.0%})" for count, total in events),
        ),
        CaseMix(
            "Risk, median (quartiles)", *("{:.2f} ({:.2f} to {:.2f})".format(*q) for q in quartiles)
        ),
        *_feature_rows(model, cohort),
    )


def _feature_rows(model: Model, cohort: Cohort) -> Iterator[CaseMix]:
    """An atlas translates a file into its own features, and profiles only some of its patients."""
    cohort = model.aligned(cohort).cohort
    values = model.values(cohort) if model.is_atlas else model.schema.values(cohort.table)
    profiles, columns = model.summary.profiles, model.schema.columns_in(cohort.table)
    genes = [i for i, feature in enumerate(model.features) if feature.gene]
    genes.sort(key=lambda index: -profiles[model.features[index].name].typical)
    others = [i for i, f in enumerate(model.features) if not (f.gene or f.variant_of)]
    for index in [*others[:MOST_FEATURES], *genes[:MOST_GENES]]:
        feature, known = model.features[index], values[~np.isnan(values[:, index]), index]
        profile, levels = profiles[feature.name], model.schema.levels[index]
        if feature.kind == "number":
            what = "median (1st to 99th percentile)"
            training = _with_range(profile.typical, profile.low, profile.high)
            here = _with_range(*np.percentile(known, [50, 1, 99])) if len(known) else ""
        elif feature.kind == "flag":
            what, training = "altered" if feature.gene else "yes", f"{profile.typical:.0%}"
            here = f"{known.mean():.0%}" if len(known) else ""
        else:
            what, training = "commonest", levels[int(profile.typical)] if levels else ""
            place = int(pd.Series(known).mode()[0]) if len(known) else 0
            here = (
                str(cohort.table[columns[index]].mode()[0]) if place < 0 and columns[index] else ""
            )
            here = here or [*levels, "another"][place]
        yield CaseMix(
            f"{feature.label}, {what}",
            training
            if model.is_atlas
            else training + _missing(profile.n_known, model.summary.n_patients),
            here + _missing(len(known), len(cohort)) if len(known) else "not recorded",
        )


def _with_range(*median_and_limits: float) -> str:
    texts = (f"{float(f'{number:.3g}'):,.10g}" for number in median_and_limits)
    return "{} ({} to {})".format(*texts)


def _missing(n_known: int, n_patients: int) -> str:
    return f"; {1 - n_known / n_patients:.0%} missing" if n_known < 0.995 * n_patients else ""


def training_risk_groups(
    model: Model, cohort: Cohort, prediction: Prediction, horizon: float, *, cross_validated: bool
) -> tuple[RiskGroup, ...]:
    """At the training cohort's tertiles. Empty if all of these patients fall in one."""
    score = Score(
        "Transformer", prediction.risk, is_risk=True, cross_validated=cross_validated,
        training_percentiles=model.summary.risk_quantiles,
    )  # fmt: skip
    try:
        strata = stratify(cohort, score, "tertiles", as_in_training=True)
    except InputError:
        return ()
    ratios = [UNKNOWN, *(Estimate(ratio.value, ratio.low, ratio.high) for ratio in strata.ratios)]
    groups = []
    for (name, inside), ratio in zip(strata.masks.items(), ratios, strict=True):
        at = AtHorizon(cohort.outcome.take(inside), horizon)
        counts = len(at.outcome), at.outcome.n_events
        predicted = at.expected(prediction.chance[inside])
        groups.append(RiskGroup(name, *counts, predicted, at.observed, ratio))
    return tuple(groups)


def recalibrations(model: Model) -> list[Notice]:
    """The notice of each time that the model was recalibrated."""
    return [notice for notice in model.summary.notices if notice.code == "recalibrated"]


def check_recalibration(model: Model, cohort: Cohort) -> None:
    if model.is_atlas:
        raise InputError(
            "An atlas is not recalibrated. Training from it fits it to a cohort.", options=["from"]
        )
    if cohort.digest == model.summary.digest:
        raise InputError("This is the model's own cohort, to which it is calibrated already.")


def recalibrate(model: Model, cohort: Cohort) -> Model:
    """The same ranking, with a slope and a baseline that are fitted to this cohort's outcomes.

    It has then learned from these patients, so it never counts them as held out.
    """
    check_recalibration(model, cohort)
    fitted = FittedModel.of(model)
    recognition = fitted.recognise(cohort)
    check_size(cohort, recognition.held_out, recognition.notices)
    outcome = cohort.outcome.take(recognition.held_out)

    def fit_again(part: FittedModel) -> Calibration:
        return outcome.calibrate(part.risk(cohort)[recognition.held_out]).shareable()

    update, spread = fit_again(fitted), fitted.risk(cohort)[recognition.held_out].std()
    if update.slope * spread <= 1.001 * LOWEST_SLOPE:
        raise InputError(
            "The model does not rank these patients better than chance, and recalibration cannot "
            "mend that. Train a new model from it.",
            options=["from"],
        )
    patients = patients_text(len(outcome), cohort.simulated)
    notice = Notice(
        "recalibrated",
        f"Recalibrated on {patients}, with {outcome.informative_text()}: the "
        f"risk's slope is {update.slope:.2f} times what it was, and the baseline is theirs. Its "
        "held-out figure is still that of its training cohort, and its new calibration needs other "
        "patients to test.",
    )
    before = model.summary.reading
    codes = (*before.missing, *cohort.reading.missing)
    parts = {name: fitted.part(name) for name in model.parts()}
    parts |= {name: fitted.ridge(name) for name in model.ridges}
    summary = replace(
        model.summary,
        simulated=model.summary.simulated or cohort.simulated,
        endpoint=cohort.endpoint,
        time_unit=cohort.time_unit,
        outcome=outcome.kind,
        strata=cohort.roles.strata,
        landmark=cohort.roles.landmark,
        reading=replace(
            cohort.reading, missing=tuple(dict.fromkeys(codes)), variants=before.variants
        ),
        outlook_cautions=outlook_cautions(cohort),
        risk_quantiles=tuple(update.risk(model.summary.risk_quantiles).tolist()),
        notices=(*model.summary.notices, notice),
    )
    return replace(
        model,
        calibration=_composed(model.calibration, update),
        part_calibrations={
            name: _composed(part.model.calibration, fit_again(part)) for name, part in parts.items()
        },
        summary=summary,
        sources=(TrainingCohort.of(cohort), *model.sources),
    )


def _composed(first: Calibration, update: Calibration) -> Calibration:
    """From a score straight to the risk that `update` makes of the one that `first` gives."""
    return replace(
        update,
        centre=first.centre,
        slope=update.slope * first.slope,
        slope_error=update.slope_error * first.slope,
        intercept=float(update.risk(first.intercept)),
    )
