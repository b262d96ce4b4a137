"""Everything that a report on a cohort works out, before any of it is put in words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ctcore.analyses import ANALYSES
from ctcore.analyses.pool.run import Pool
from ctcore.analyses.recipe import Recipe
from ctcore.analyses.request import Inputs, Request
from ctcore.analyses.risk_groups import run as run_risk_groups
from ctcore.analyses.risk_groups.run import RiskGroups
from ctcore.cohort.cohort import DAYS_IN, Cohort
from ctcore.errors import InputError, Question
from ctcore.evaluation.columns import established_factors, labelled_subgroups
from ctcore.evaluation.compare.evaluate import evaluate
from ctcore.evaluation.compare.splits import N_FOLDS, is_enough
from ctcore.evaluation.judging import EvaluationTimes
from ctcore.evaluation.plan import Plan
from ctcore.evaluation.results import Evaluation
from ctcore.evaluation.risk_scores import rounds_of_folds
from ctcore.evaluation.sample_size import SampleSize, check_sample_size, check_validation_size
from ctcore.evaluation.validate.centre import Protocol
from ctcore.evaluation.validate.validation import judged_patients
from ctcore.explain.explainer import explain_cohort
from ctcore.explain.results import Explanation
from ctcore.explain.sharing import shareable
from ctcore.progress import Progress
from ctcore.report.chosen import Chosen, at_horizon, carry_out, checked_request, chosen_lines
from ctcore.report.labels import labelled_like, with_endpoint, with_labels
from ctcore.report.options import OWN_MODEL, ReportOptions
from ctcore.report.retraining import retrained
from ctcore.survival.arrays import Mask
from ctcore.training.recognition.seen import Recognition
from ctcore.training.trained import Model

COMPARISON = "evaluate"

Found = TypeVar("Found")


@dataclass(frozen=True, eq=False)
class Analysis:
    """`rest` are the file's patients outside the cohort's filters.

    Where the cohort cannot support an `evaluation` or `risk_groups`, a sentence says why. The
    evaluation is the author's, if one that they chose is of this model, and `chosen` has the rest.
    `records` has what took training, by its line. `horizon` is None for a response.
    """

    model: Model
    cohort: Cohort
    rest: Cohort | None
    options: ReportOptions
    recognition: Recognition
    judged: Mask
    horizon: float | None
    evaluation: Evaluation | str
    risk_groups: RiskGroups | str
    explanation: Explanation
    size: SampleSize
    chosen: Sequence[Chosen]
    records: dict[str, Any]
    is_retrained: bool

    @property
    def is_internal(self) -> bool:
        """Whether the patients who judge the model are those that it learned from."""
        return bool((self.recognition.seen & self.judged).any())

    @property
    def is_own_cohort(self) -> bool:
        return self.cohort.digest == self.model.summary.digest


def analyse(options: ReportOptions, inputs: Inputs) -> Analysis:
    """Run each analysis that the report holds. Those that are quick come first, and fail first."""
    given, read = inputs.model, inputs.cohort
    assert given is not None
    read.require_outcome()
    if options.manuscript and read.outcome.timed and read.time_unit is None:
        raise Question("A manuscript must say what unit its times are in.", "time_unit", DAYS_IN)
    requests = {line: checked_request(line) for line in chosen_lines(options)}
    cohort = with_labels(read, options.labels)
    trained = retrained(given, inputs) if options.retrain else given
    if given.summary.digest == cohort.digest:  # so the model's unit is no guess
        said = (notice for notice in cohort.warnings if notice.code != "unit_of_model")
        cohort = replace(cohort, warnings=tuple(said))
    model = with_endpoint(trained, read.endpoint, cohort.endpoint)
    inputs = replace(inputs, cohort=cohort, model=model)
    recognition = model.recognise(cohort)
    judged = judged_patients(cohort, recognition)
    _check(cohort, judged, options)

    comparison = next((line for line in requests if _judges(requests[line], model, cohort)), "")
    others = {line: request for line, request in requests.items() if line != comparison}
    chosen = [
        carry_out(line, at_horizon(request, options.horizon), inputs)
        for line, request in others.items()
    ]
    for pooled in (each.result for each in chosen if isinstance(each.result, Pool)):
        _check_pooled(pooled, model)
    asked = options.risk_groups
    by_risk = _or_why_not(lambda: run_risk_groups.run(asked, inputs))
    if isinstance(by_risk, RiskGroups):
        options.named(by_risk.strata.names)  # refuse names that clash, before the long work
    evaluation, record = _evaluation(comparison, requests.get(comparison), options, inputs)
    records = {each.line: each.record for each in chosen if each.record} | {comparison: record}

    horizon = None
    if cohort.outcome.timed:
        horizon = options.horizon or cohort.outcome.usual_horizon
        horizon = evaluation.horizon if isinstance(evaluation, Evaluation) else horizon
    if isinstance(by_risk, RiskGroups):
        by_risk = replace(by_risk, options=replace(asked, horizon=horizon))
    finished = replace(inputs, earlier={"records": records})
    chosen = [_finished(each, horizon, finished, scored=bool(judged.any())) for each in chosen]

    if inputs.on_progress:
        inputs.on_progress(Progress("Explaining", 0, 1))
    size = check_validation_size(cohort.take(judged))
    if (recognition.seen & judged).any():
        borrows = bool(model.summary.transfer or model.summary.prior)
        candidates = Recipe(exclude=model.summary.reading.exclude).restricted(cohort)
        size = check_sample_size(candidates, model.settings, transfer=borrows)
    explanation = shareable(explain_cohort(model, cohort))
    explanation = replace(explanation, features=labelled_like(explanation.features, cohort))
    return Analysis(
        model, cohort, inputs.rest, options, recognition, judged, horizon, evaluation, by_risk,
        explanation, size, chosen, records, trained is not given,
    )  # fmt: skip


def _check(cohort: Cohort, judged: Mask, options: ReportOptions) -> None:
    """A mistake in the request is an error, unlike a cohort that is too small for some part."""
    established_factors(cohort, options.base)
    labelled_subgroups(cohort, options.subgroups)
    if is_enough(cohort, judged):
        EvaluationTimes.of(cohort, judged, options.horizon)


def _check_pooled(pooled: Pool, model: Model) -> None:
    if pooled.centres[0].model != Protocol.of(model).identity:
        raise InputError(
            "The pooled centres validated another model than this report's. One that is trained "
            "again is another model. Leave them out, or report on the model that they validated."
        )


def _judges(request: Request, model: Model, cohort: Cohort) -> bool:
    """Whether it is a comparison of this model: as it is, or trained afresh as it was."""
    recipe, summary, transfer = request.recipe, model.summary, model.summary.transfer
    if request.task != COMPARISON or recipe is None:
        return request.task == COMPARISON and request.model == OWN_MODEL
    has_parent = bool(transfer and transfer.start and not transfer.trust)
    return (
        summary.digest == recipe.restricted(cohort).digest
        and recipe.settings(model.settings if has_parent else None) == model.settings
        and recipe.pretrain_on_rest == bool(transfer and transfer.n_pretrained_on)
        and (request.model is not None or not has_parent)
        and not (request.alone and (summary.prior or model.lender))
    )


def _evaluation(
    line: str, request: Request | None, options: ReportOptions, inputs: Inputs
) -> tuple[Evaluation | str, Any]:
    """The author's comparison or else the usual one, whose line is empty, and its record."""
    if request is not None:
        if options.horizon is not None:
            request = replace(request, options=replace(request.options, horizon=options.horizon))
        found = carry_out(line, request, inputs)
        return found.result, found.record
    if earlier := inputs.earlier.get("records", {}).get(line):
        return earlier if isinstance(earlier, str) else Evaluation.from_json(earlier), earlier
    plan = Plan(
        splits=rounds_of_folds(inputs.cohort) * N_FOLDS,
        base=options.base,
        subgroups=options.subgroups,
        horizon=options.horizon,
    )
    usual = _or_why_not(
        lambda: evaluate(
            inputs.cohort, model=inputs.model, plan=plan, others=inputs.rest,
            scheduler=inputs.scheduler, on_progress=inputs.on_progress,
        )
    )  # fmt: skip
    return usual, usual if isinstance(usual, str) else usual.to_json()


def _finished(chosen: Chosen, horizon: float | None, inputs: Inputs, *, scored: bool) -> Chosen:
    """At the report's horizon, and with held-out risks for figures that can use them."""
    request = at_horizon(chosen.request, horizon)
    if scored and ANALYSES[request.task].model == "for figures" and not request.model:
        request = replace(request, model=OWN_MODEL)
    return chosen if request == chosen.request else carry_out(chosen.line, request, inputs)


def _or_why_not(make: Callable[[], Found]) -> Found | str:
    try:
        return make()
    except InputError as error:
        return error.text
