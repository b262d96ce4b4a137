"""A model on a cohort, in full: what a colleague or a reviewer would ask for."""

from collections.abc import Callable
from datetime import date
from functools import partial

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.evaluate import evaluate
from ctcore.evaluation.results import Evaluation
from ctcore.explain.explainer import explain_cohort
from ctcore.progress import OnProgress, Progress
from ctcore.report import findings, methods, patients
from ctcore.report.document import Block, Points, Section, Text, render
from ctcore.training.trained import Model


def cohort_report(
    model: Model,
    cohort: Cohort,
    *,
    rest: Cohort | None = None,
    on_progress: OnProgress | None = None,
) -> str:
    """`rest` are the file's patients outside the cohort's filters.

    A part that this cohort cannot support, as when too few patients are held out, says why.
    """
    cohort.require_outcome()
    report = on_progress or (lambda _: None)
    report(Progress("Explaining", 0, 1))
    explanation = explain_cohort(model, cohort)
    evaluation: Evaluation | None = None
    try:
        evaluation = evaluate(cohort, model=model, others=rest, on_progress=report)
        comparison, calibration = findings.comparison(evaluation), findings.calibration(evaluation)
    except InputError as error:
        comparison = [Text(str(error))]
        calibration = [Text("It cannot be checked, for the same reason.")]
    parts = {
        "Comparison with baselines": comparison,
        "Risk groups": _or_why_not(partial(findings.risk_groups, model, cohort)),
        "Calibration": calibration,
        "Features": findings.features(explanation),
        "Networks": findings.networks(explanation),
    }
    answers = [
        block.words
        for blocks in parts.values()
        for block in blocks
        if isinstance(block, Text) and block.style == "lead"
    ]
    sections: dict[str, list[Block]] = {
        "In short": [Points(answers)],
        "Patient flow": patients.flow(model, cohort, rest),
        "Baseline table": patients.baseline(cohort),
        "Methods": methods.paragraphs(model, evaluation),
        **parts,
        "Limits": methods.limits(model, cohort, explanation, evaluation),
        "Record": methods.record(model, cohort),
    }
    filters = f"Patients with {'; '.join(cohort.selection)}. " if cohort.selection else ""
    return render(
        cohort.name,
        f"{filters}Clinical Transformer report, {date.today():%d %B %Y}.",
        [Section(title, blocks) for title, blocks in sections.items()],
        simulated=cohort.simulated or model.summary.simulated,
    )


def _or_why_not(make: Callable[[], list[Block]]) -> list[Block]:
    try:
        return make()
    except InputError as error:
        return [Text(str(error))]
