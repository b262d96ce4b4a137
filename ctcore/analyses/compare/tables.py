"""A comparison's tables."""

import math
from collections.abc import Sequence

import pandas as pd

from ctcore.evaluation.results import TRANSFORMER, Evaluation, Subgroup
from ctcore.evaluation.strata_tables import REFERENCE
from ctcore.outcomes.base import Terms
from ctcore.privacy import is_small
from ctcore.survival.wording import interval_text, number_text

TABLE_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7)


def performance_table(evaluation: Evaluation) -> pd.DataFrame:
    c, rows = evaluation.terms.concordance, []
    for name, model in evaluation.models.items():
        cells = {f"{c} within {evaluation.strata}" if evaluation.strata else c: model.harrell_c}
        cells |= {f"{c}, pooled": model.pooled_c} if evaluation.strata else {}
        lead = f"Transformer's lead in {evaluation.terms.short_measure}"
        cells[lead] = model.difference
        if evaluation.timed:
            cells["Uno's C"] = model.uno_c
            cells[f"AUC at {evaluation.time_text(evaluation.horizon)}"] = model.auc
        cells[evaluation.terms.brier] = model.brier
        texts = {heading: interval_text(estimate, ".3f") for heading, estimate in cells.items()}
        texts[lead] = "" if name == TRANSFORMER else interval_text(model.difference, "+.3f")
        rows.append({"Model": model.label, **texts})
    return pd.DataFrame(rows)


def calibration_table(evaluation: Evaluation) -> pd.DataFrame:
    """Where the patients calibrated the model, it has only the scaled Brier score."""
    table = pd.DataFrame(
        {
            "Model": model.label,
            "Observed over expected": interval_text(
                evaluation.shown_observed_ratio(model.observed_ratio)
            ),
            "Calibration slope": interval_text(model.slope),
            "Scaled Brier score": interval_text(model.scaled_brier, ".1%"),
        }
        for model in evaluation.models.values()
    )
    return table[["Model", "Scaled Brier score"]] if evaluation.calibrated_here else table


def net_benefit_table(evaluation: Evaluation) -> pd.DataFrame:
    """At a few thresholds. Empty if it was not measured."""
    curves = [
        (m.label, evaluation.shown_net_benefit(name)) for name, m in evaluation.models.items()
    ]
    curves, rows = [(label, points) for label, points in curves if points], []
    if evaluation.treat_all:
        curves.append(("Treat all", evaluation.shown_net_benefit(None)))
    for label, points in curves:
        known = {point.threshold: point.net_benefit for point in points}
        cells = {f"{t:.0%}": number_text(known.get(t, math.nan), ".3f") for t in TABLE_THRESHOLDS}
        rows.append({"Net benefit at a threshold of": label, **cells})
    return pd.DataFrame(rows)


def subgroup_table(
    evaluation: Evaluation, groups: Sequence[Subgroup], names: Sequence[str], heading: str
) -> pd.DataFrame:
    """For the models of these `names`. A measure of calibration that no group has is left out."""
    terms, models = evaluation.terms, evaluation.models
    measures = {
        "Observed over expected": [
            evaluation.shown_observed_ratio(group.observed_expected, group) for group in groups
        ],
        "Calibration slope": [group.calibration_slope for group in groups],
    }
    noted = any(group.note for group in groups)
    rows = []
    for place, group in enumerate(groups):
        row = {heading: group.label, **_counts(terms, group.n_patients, group.n_events)}
        row |= {
            models[name].label: interval_text(c)
            for name, c in group.c_index.items()
            if name in names
        }
        for measure, estimates in measures.items():
            if not all(math.isnan(estimate.value) for estimate in estimates):
                row[measure] = interval_text(estimates[place])
        rows.append(row | ({"Note": group.note} if noted else {}))
    return pd.DataFrame(rows)


def case_mix_table(evaluation: Evaluation) -> pd.DataFrame:
    rows = [(row.label, row.training, row.here) for row in evaluation.case_mix]
    return pd.DataFrame(rows, columns=["Characteristic", "Training cohort", "This cohort"])


def risk_group_table(evaluation: Evaluation) -> pd.DataFrame:
    terms, heading = evaluation.terms, evaluation.terms.shown_ratio.capitalize()
    return pd.DataFrame(
        {
            "Group, at the training tertiles": group.name,
            **_counts(terms, group.n_patients, group.n_events),
            f"Predicted chance of {evaluation.event_text}": number_text(
                1 - group.predicted if terms.opposite else group.predicted, ".0%"
            ),
            "Observed": interval_text(
                group.observed.complement() if terms.opposite else group.observed, ".0%"
            ),
            heading: interval_text(terms.shown(group.ratio)) if place else REFERENCE,
        }
        for place, group in enumerate(evaluation.risk_groups)
        if not is_small(group.n_patients)
    )


def _counts(terms: Terms, n_patients: int, n_events: int) -> dict[str, int]:
    n_shown = terms.n_shown(n_patients, n_events)
    return {"Patients": n_patients, f"{terms.shown_event.capitalize()}s": n_shown}


def sweep_table(evaluation: Evaluation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Setting": point.setting,
            "Value": f"{point.value:g}",
            evaluation.terms.concordance: interval_text(point.c_index, ".3f"),
            "Change": interval_text(point.gain, "+.3f", unknown=""),
        }
        for point in evaluation.sweep
    )
