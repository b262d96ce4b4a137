"""An evaluation as tables and as a paragraph of method, for pages, reports and the terminal."""

import pandas as pd

from ctcore.evaluation.results import TRANSFORMER, Evaluation
from ctcore.evaluation.splits import N_FOLDS
from ctcore.survival.wording import interval_text


def performance_table(evaluation: Evaluation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": model.label,
            "Harrell's C": interval_text(model.harrell_c, ".3f"),
            "Transformer's lead in C": ""
            if name == TRANSFORMER
            else interval_text(model.difference, "+.3f"),
            "Uno's C": interval_text(model.uno_c, ".3f"),
            f"AUC at {evaluation.time_text(evaluation.horizon)}": interval_text(model.auc, ".3f"),
            "Integrated Brier score": interval_text(model.brier, ".3f"),
        }
        for name, model in evaluation.models.items()
    )


def subgroup_table(evaluation: Evaluation) -> pd.DataFrame:
    return pd.DataFrame(
        {"Subgroup": group.label, "Patients": group.n_patients, "Events": group.n_events}
        | {evaluation.models[name].label: interval_text(c) for name, c in group.c_index.items()}
        for group in evaluation.subgroups
    )


def sweep_table(evaluation: Evaluation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Setting": point.setting,
            "Value": f"{point.value:g}",
            "Harrell's C": interval_text(point.c_index, ".3f"),
            "Change in C": interval_text(point.gain, "+.3f", unknown=""),
        }
        for point in evaluation.sweep
    )


def method_text(evaluation: Evaluation) -> str:
    n_splits = evaluation.n_splits
    if evaluation.saved_model:
        design = (
            "The saved model scored the patients without any refitting. The baselines learned from "
            f"this cohort, and scored each patient from the other four fifths ({n_splits} splits). "
            "Intervals (95%) come from a jackknife over patients, and hold the models fixed."
        )
    else:
        splits = "split" if n_splits == 1 else f"{n_splits} splits"
        few = ", applied to a jackknife over patients" * (n_splits < N_FOLDS)
        design = (
            f"Every model was trained afresh on the same {splits}, from repeated five-fold "
            "cross-validation. Figures are means over the splits. Intervals (95%) allow for the "
            f"overlap between splits, by Nadeau and Bengio's correction{few}."
        )
    seen = f", leaving out {evaluation.n_seen_before:,} whom the model may have seen before"
    if "cox_pooled" in evaluation.models:
        design += " A pooled baseline also learned from the transformer's pre-training patients."
    return (
        f"{evaluation.n_patients:,} held-out patients with {evaluation.n_events:,} events were "
        f"judged{seen * bool(evaluation.n_seen_before)}. {design} Differences are paired. "
        "Baselines were tuned and calibrated by cross-validation within their training patients. "
        f"Uno's C and the integrated Brier score run up to {evaluation.time_text(evaluation.until)}"
        ". A C-index or AUC of 0.5 is chance. A lower Brier score is better, and one survival "
        f"curve for everyone scores {evaluation.brier_without_features:.3f}."
    )


SWEEP_CAUTION = (
    "A sweep changes one setting at a time, without transfer. The best of many settings is partly "
    "the luckiest, so its C-index is not one to publish."
)
