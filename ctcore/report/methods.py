"""How a report's results were made, and how far they go."""

from dataclasses import asdict

import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.names import counted
from ctcore.evaluation.results import Evaluation
from ctcore.evaluation.tables import method_text
from ctcore.explain.results import Explanation
from ctcore.intake.suggest.checks import code_warnings, leak_warnings
from ctcore.report.document import Block, Points, Table, Text
from ctcore.report.transfer import transfer_text
from ctcore.training.trained import Model

_ALWAYS = (
    "Effects and networks are associations. They do not show what a treatment would change.",
    "Competing events count as censoring, which overstates absolute risk where there are any.",
    "Choosing features or settings after seeing held-out results makes those results optimistic.",
)


def paragraphs(model: Model, evaluation: Evaluation | None) -> list[Block]:
    settings, summary = model.settings, model.summary
    n_genes = sum(feature.gene for feature in model.features)
    genes = f", {n_genes:,} of them genes" if n_genes else ""
    linear = ", with a ridge Cox term beside it" if settings.linear_term else ""
    training = (
        "A Clinical Transformer (Kipkogei et al. 2021, medRxiv 10.1101/2021.10.11.21264761) was "
        f"trained with ctcore {summary.versions['ctcore']} on {summary.cohort}: "
        f"{summary.n_patients:,} patients, {summary.n_events:,} events ({summary.endpoint}) and "
        f"{counted(len(model.features), 'feature')}{genes}. It has "
        f"{counted(settings.n_layers, 'layer')} of self-attention with "
        f"{counted(settings.n_heads, 'head')} and a width of {settings.d_model}{linear}. "
        f"{transfer_text(summary)} Its {len(model.members)} members come from "
        f"{counted(settings.n_repeats, 'round')} of {settings.n_folds}-fold cross-validation. "
        "Scaling and the choice of features used only each member's training patients, and a "
        "patient was scored only by members that never saw them. Risk is a log hazard, calibrated "
        "on those held-out scores."
    )
    return [Text(training), *([Text(method_text(evaluation))] if evaluation else [])]


def limits(
    model: Model, cohort: Cohort, explanation: Explanation, evaluation: Evaluation | None
) -> list[Block]:
    """The reader's other warnings are left out, since they may quote an id or a cell."""
    features = cohort.table[[feature.name for feature in cohort.features]]
    points = [*code_warnings(features), *leak_warnings(cohort), *explanation.notices]
    points += evaluation.notices if evaluation else ()
    if cohort.digest == model.summary.digest:
        points += model.summary.notices
        points.append("The model learned from this cohort. It may do worse in another hospital.")
    return [Points(list(dict.fromkeys([*points, *_ALWAYS])))]


def record(model: Model, cohort: Cohort) -> list[Block]:
    summary, settings = model.summary, asdict(model.settings)
    facts = {
        "Cohort's hash": cohort.digest,
        "Training data's hash": summary.digest,
        "Licence of the data": cohort.licence,
        "Settings": ", ".join(f"{k}={v}" for k, v in settings.items() if v is not None),
        "Seed": str(summary.seed),
        "Trained with": ", ".join(f"{name} {number}" for name, number in summary.versions.items()),
    }
    table = pd.DataFrame([fact for fact in facts.items() if fact[1]], columns=["Item", "Value"])
    return [Table(table, "record")]
