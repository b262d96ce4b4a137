"""What a comparison says beside its verdict, and its method."""

import math

from ctcore.evaluation.compare.splits import N_FOLDS
from ctcore.evaluation.results import BASE, TRANSFORMER, WITH_BASE, Evaluation
from ctcore.lexicon.names import counted, listing
from ctcore.survival.concordance import Estimate
from ctcore.survival.wording import interval_text, number_text


def network(evaluation: Evaluation) -> str:
    """What the network adds to the linear term. Empty when the model is no blend."""
    if (linear := evaluation.models.get("linear_only")) is None:
        return ""
    change = linear.difference
    effect = "adds to" if change.low > 0 else "takes from" if change.high < 0 else None
    figures = interval_text(change, "+.3f", prefix="95% CI ")
    return (
        f"The transformer blends a network with a linear term, which is a regression. The network "
        f"{effect or 'does not clearly add to'} it: the change in {evaluation.terms.measure} is "
        f"{figures}."
    )


def added_value(evaluation: Evaluation) -> str:
    """Empty without established factors."""
    if (added := evaluation.added_value) is None:
        return ""
    before, after = (evaluation.models[name].c_index for name in (BASE, WITH_BASE))
    gain = Estimate(added.c_index, added.low, added.high)
    effect = "adds to" if gain.low > 0 else "does not clearly add to"
    return (
        f"The transformer {effect} {listing(evaluation.base)}: with it, the "
        f"{evaluation.terms.measure} goes from {number_text(before, '.3f')} to "
        f"{number_text(after, '.3f')}, a change of {interval_text(gain, '+.3f', prefix='95% CI ')}."
    )


def calibration(evaluation: Evaluation) -> str:
    transformer = evaluation.models[TRANSFORMER]
    slope, ratio = transformer.slope, evaluation.shown_observed_ratio(transformer.observed_ratio)
    if evaluation.calibrated_here:
        curve = (
            " The curve is cross-fitted: each patient's chance is calibrated on the others."
            if evaluation.cross_fitted
            else ""
        )
        return (
            "These patients helped to calibrate the model, so they cannot test whether its chances "
            f"are too high or too extreme. That needs other patients.{curve}"
        )
    if math.isnan(ratio.value):
        return "The transformer's calibration is not estimable."
    faults = calibration_faults(slope, ratio)
    return (
        f"The transformer's probabilities of {evaluation.event_text} are "
        f"{faults or 'not clearly off'}: observed over expected is "
        f"{interval_text(ratio, prefix='95% CI ')}, and the calibration slope is "
        f"{interval_text(slope)}. Both should be 1."
    )


def calibration_faults(slope: Estimate, observed_expected: Estimate) -> str:
    """What the probabilities of the event clearly are, such as `too low`. Empty if nothing."""
    found = {
        "too low": observed_expected.low > 1,
        "too high": observed_expected.high < 1,
        "too extreme": slope.high < 1,
        "too cautious": slope.low > 1,
    }
    return " and ".join(fault for fault, shown in found.items() if shown)


def method_text(evaluation: Evaluation) -> str:
    models, terms, timed = evaluation.models, evaluation.terms, evaluation.timed
    seen = f", leaving out {evaluation.n_seen_before:,} whom the model may have seen before"
    n_shown = terms.n_shown(evaluation.n_patients, evaluation.n_events)
    plain_brier = number_text(evaluation.brier_without_features, ".3f")
    sentences = [
        f"{evaluation.n_patients:,} held-out patients with {counted(n_shown, terms.shown_event)} "
        f"were judged{seen if evaluation.n_seen_before else ''}.",
        _validation(evaluation) if evaluation.saved_model else _splits(evaluation.n_splits),
        "Differences are paired.",
        "cox_pooled" in models
        and "A pooled baseline also learned from the transformer's pre-training patients.",
        models.keys() & {"cox_atlas", "cox_prior"}
        and "A baseline with prior knowledge took the risk that the transformer starts from, by "
        "established factors and any atlas, as an offset with a fitted weight.",
        evaluation.base
        and f"For the added value, a ridge {terms.regression} regression on the established "
        "factors was fitted with and without the transformer's risk, from models that never saw "
        "the patient.",
        evaluation.left_out
        and f"Each value of {evaluation.left_out} was also left out in turn, and scored by models "
        "that were trained on all the others.",
        terms.convention,
        evaluation.delayed_entry and "Every measure counts a patient only after their entry.",
        evaluation.landmark and f"Time counts from a landmark at {evaluation.landmark:g}.",
        evaluation.strata and f"Unless pooled, pairs are formed only within {evaluation.strata}.",
        timed
        and "Uno's C and the integrated Brier score run up to "
        f"{evaluation.time_text(evaluation.until)}.",
        f"{'A C-index or' if timed else 'An'} AUC of 0.5 is chance. A lower Brier score is better, "
        f"and one {'curve' if timed else 'probability'} for everyone scores {plain_brier}.",
        evaluation.treat_all
        and f"Observed over expected and net benefit concern {evaluation.event_text}. The "
        "calibration curve is a logistic regression on a three-knot restricted cubic spline"
        f"{', weighted for censoring' if timed else ''}.",
        evaluation.cross_fitted
        and "As these are the model's own patients, each fifth of them had its probabilities "
        "calibrated on the other four.",
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)


def _validation(evaluation: Evaluation) -> str:
    baselines = "The baselines"
    if evaluation.saved_baselines:
        baselines = (
            f"So did the ridge {evaluation.terms.regression} regression that was trained with it, "
            "on the same patients and features, with the penalty of the highest marginal "
            "likelihood. Any other baselines"
        )
    allowance = (
        "hold the models fixed"
        if evaluation.fixed_models
        else "double the variance of cross-validated risks, or triple that of two such models' "
        "difference"
    )
    return (
        f"The saved model scored the patients without any refitting. {baselines} were refitted on "
        "this cohort, with tuning and calibration by cross-validation, and scored each patient "
        f"from the other four fifths ({evaluation.n_splits} splits). Intervals (95%) come from a "
        f"jackknife over patients, and {allowance}."
    )


def _splits(n_splits: int) -> str:
    splits = "split" if n_splits == 1 else f"{n_splits} splits"
    few = ", applied to a jackknife over patients" if n_splits < N_FOLDS else ""
    return (
        f"Every model was trained afresh on the same {splits}, from repeated five-fold "
        "cross-validation. Baselines were tuned and calibrated by cross-validation within their "
        "training patients. Figures are means over the splits. Intervals (95%) allow for the "
        f"overlap between splits, by Nadeau and Bengio's correction{few}."
    )
