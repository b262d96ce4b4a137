"""The analyses that the author chose for a report, each as its command line without the cohort."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any

from ctcore.analyses import ANALYSES
from ctcore.analyses.arguments import line_of, request_in, words_of
from ctcore.analyses.blocks import Block
from ctcore.analyses.groups.result import Groups
from ctcore.analyses.recipe import Recipe
from ctcore.analyses.regress.options import Formula
from ctcore.analyses.request import DESTINATIONS, Inputs, Request
from ctcore.errors import InputError
from ctcore.figures.options import USUAL, Style
from ctcore.lexicon.names import listing
from ctcore.report.labels import groups_in_words
from ctcore.report.options import DEPENDENT, OWN_MODEL, ReportOptions, choosable


@dataclass(frozen=True, eq=False)
class Chosen:
    """`record` is what a job keeps of a result that took training."""

    line: str
    request: Request
    result: Any
    record: dict[str, Any] | None

    @property
    def title(self) -> str:
        return ANALYSES[self.request.task].module("present").title(self._shown(USUAL)[0])

    def blocks(self, style: Style) -> list[Block]:
        return ANALYSES[self.request.task].module("present").blocks(*self._shown(style))

    def _shown(self, style: Style) -> tuple[Any, Style]:
        is_rule = isinstance(self.result, Groups)
        return groups_in_words(self.result, style) if is_rule else (self.result, style)


def chosen_lines(options: ReportOptions) -> list[str]:
    """Those of `analyses`, after those that the options for one of each kind stand for."""

    def request(task: str, *names: str, **others: Any) -> Request:
        given = {name: getattr(options, name) for name in (*names, "at_baseline")}
        recipe = Recipe() if ANALYSES[task].trains else None
        return Request(task=task, options=ANALYSES[task].options(**given, **others), recipe=recipe)

    requests, formula = [], [field.name for field in fields(Formula)]
    if options.flags(*formula):
        requests.append(request("regress", *formula))
    if options.by is not None:
        renamed = {
            name: getattr(options, f"by_{name}") for name in ("horizon", "cutoff", "subgroups")
        }
        renamed["randomised"] = options.randomised and options.arm in (None, options.by)
        requests.append(request("groups", "by", "adjust", "screen", "gene_sets", **renamed))
    if options.arm is not None:
        names = "arm", "control", "markers", "randomised", "propensity", "gene_sets", "signature"
        requests.append(request("benefit", *names))
    return list(dict.fromkeys([*map(line_of, requests), *options.analyses]))


def without_analyses(options: ReportOptions) -> ReportOptions:
    """Without all that `chosen_lines` stand for."""
    usual = ReportOptions()
    names = ["analyses", "control", "randomised", "gene_sets", "at_baseline", *DEPENDENT]
    names += [*chain(*DEPENDENT.values()), *(field.name for field in fields(Formula))]
    return replace(options, **{name: getattr(usual, name) for name in names})


def checked_request(line: str) -> Request:
    """The line's request. A report writes only its own files, and sends patients nowhere."""
    if (task := next(iter(words_of(line)), "")) not in choosable():
        raise InputError(
            f"{task!r} is no analysis to add to a report. Choose from: {listing(choosable())}.",
            options=["analysis"],
        )
    request = request_in(line)
    if refused := [n for n in (*DESTINATIONS, "scheduler") if getattr(request.options, n, None)]:
        raise InputError(f"In a report, “{line}” cannot have this option.", options=refused)
    return request


def carry_out(line: str, request: Request, inputs: Inputs) -> Chosen:
    """Run it, unless the inputs' `earlier` work has its record at this horizon."""
    record = inputs.earlier.get("records", {}).get(line)
    model = inputs.model if request.model == OWN_MODEL else request.open_model()
    inputs = replace(inputs, model=model, earlier={})
    horizon = getattr(request.options, "horizon", None)
    if record is not None and horizon in (None, record.get("horizon")):
        return Chosen(line, request, request.restore(record, inputs), record)
    result = request.run(inputs)
    record = request.record(result) if ANALYSES[request.task].trains else None
    return Chosen(line, request, result, record)


def at_horizon(request: Request, horizon: float | None) -> Request:
    """With the report's horizon, if it takes one, states none and is not of another model."""
    is_other = request.model not in (None, OWN_MODEL) and not request.recipe
    if is_other or not horizon or getattr(request.options, "horizon", horizon) is not None:
        return request
    return replace(request, options=replace(request.options, horizon=horizon))


def group_names(chosen: Sequence[Chosen]) -> list[str]:
    """Of the groups that a style can rename or colour."""
    return [name for each in chosen for name in getattr(each.result, "names", ())]
