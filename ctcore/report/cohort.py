"""A model on a cohort, in full: what a colleague or a reviewer would ask for."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any, TypeVar

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.strata import Strata
from ctcore.figures.survival import drawn_with
from ctcore.progress import OnProgress
from ctcore.report import findings, look, methods, patients, references, tripod
from ctcore.report.analysis import Analysis, analyse
from ctcore.report.asked import with_own_names
from ctcore.report.document import Block, Chart, Document, Points, Section, Text
from ctcore.report.options import ReportOptions
from ctcore.report.questions import benefit_blocks, groups_blocks
from ctcore.training.trained import Model

# Enough for every step of most curves.
MOST_POINTS = 3000

Found = TypeVar("Found")


def cohort_report(model: Model, cohort: Cohort, **how: Any) -> str:
    """The `cohort_document` as HTML."""
    return cohort_document(model, cohort, **how).html()


def cohort_document(
    model: Model,
    cohort: Cohort,
    options: ReportOptions | None = None,
    *,
    rest: Cohort | None = None,
    on_progress: OnProgress | None = None,
    scheduler: str | None = None,
) -> Document:
    """`rest` are the file's patients outside the cohort's filters.

    A part that this cohort cannot support, as when too few patients are held out, says why.
    """
    cohort.require_outcome()
    options, report = options or ReportOptions(), on_progress or (lambda _: None)
    analysis = analyse(model, cohort, rest, options, report, scheduler)
    names: tuple[str, ...] = ()
    if isinstance(strata := analysis.strata, Strata):
        analysis = replace(
            analysis, strata=replace(strata, names=look.renamed(strata.names, options))
        )
        names = strata.names
    if groups := analysis.groups:
        analysis = replace(analysis, groups=with_own_names(groups, options))
        names += groups.names
    with drawn_with(until=options.time_range, most_points=MOST_POINTS):
        sections = [
            Section(title, _captioned(own)) for title, own in _parts(analysis).items() if own
        ]
    filters = f"Patients with {'; '.join(cohort.selection)}. " if cohort.selection else ""
    return Document(
        cohort.name,
        f"{filters}Clinical Transformer report, {date.today():%d %B %Y}.",
        look.restyled(_said_once(sections), options, names),
        simulated=cohort.simulated or model.summary.simulated,
        numbered=True,
        names=_names(model, cohort),
    )


def _parts(analysis: Analysis) -> dict[str, list[Block]]:
    evaluation, strata = analysis.evaluation, analysis.strata
    results = {
        "Risk groups": _or_why_not(findings.risk_groups, strata),
        "Crude and adjusted ratios": _if_any(
            partial(findings.ratios, base=analysis.options.base), strata
        ),
        "Comparison with baselines": _or_why_not(findings.comparison, evaluation),
        "Calibration": _if_any(findings.calibration, evaluation),
        "Decision curves": _if_any(findings.decisions, evaluation),
        "Subgroups": _if_any(findings.subgroups, evaluation),
        "Outside cohort": _if_any(findings.outside, evaluation),
        "Features": findings.features(analysis.explanation),
        "Networks": findings.networks(analysis.explanation),
    }
    if groups := analysis.groups:
        risk = strata.score.values if isinstance(strata, Strata) else None
        results[f"Groups by {groups.division.rule}"] = groups_blocks(groups, risk)
    if benefit := analysis.benefit:
        results[f"Who benefits from {benefit.trial.treatment}?"] = benefit_blocks(benefit)
    texts = [block for blocks in results.values() for block in blocks if isinstance(block, Text)]
    method = methods.paragraphs(analysis)
    cited = references.cited_in(" ".join(own.words for own in method if isinstance(own, Text)))
    return {
        "In short": [Points([own.words for own in texts if own.style == "lead"], notices=False)],
        "Methods": method,
        "Patient flow": patients.flow(analysis),
        "Baseline table": patients.baseline(analysis.cohort, getattr(strata, "masks", {})),
        **results,
        "Limits": methods.limits(analysis),
        "TRIPOD+AI": tripod.checklist(analysis),
        "References": [Points(cited, notices=False)],
        "Record": methods.record(analysis.model, analysis.cohort),
    }


def _names(model: Model, cohort: Cohort) -> list[str]:
    """Of the features and their levels."""
    labels = [feature.label for feature in (*model.features, *cohort.features) if not feature.gene]
    return [*labels, *(level for levels in model.schema.levels for level in levels)]


def _or_why_not(make: Callable[[Found], list[Block]], found: Found | str) -> list[Block]:
    return [Text(found)] if isinstance(found, str) else make(found)


def _if_any(make: Callable[[Found], list[Block]], found: Found | str) -> list[Block]:
    return [] if isinstance(found, str) else make(found)


def _captioned(blocks: Sequence[Block]) -> list[Block]:
    """A note that follows a figure without a caption becomes its caption."""
    kept: list[Block] = []
    for block in blocks:
        last = kept[-1] if kept else None
        bare = isinstance(last, Chart) and not last.caption and block is not blocks[-1]
        if isinstance(last, Chart) and bare and isinstance(block, Text) and block.style == "note":
            kept[-1] = replace(last, caption=f"{last.title} {block.words}")
        else:
            kept.append(block)
    return kept


def _said_once(sections: Sequence[Section]) -> list[Section]:
    """A notice that concerns the whole report is not repeated in any one section."""
    general = {notice for section in sections if section.general for notice in section.notices}

    def unsaid(block: Block, said: Container[str]) -> Block:
        if not (isinstance(block, Points) and block.notices):
            return block
        return Points([own for own in dict.fromkeys(block.items) if own not in said])

    return [
        replace(own, blocks=[unsaid(block, () if own.general else general) for block in own.blocks])
        for own in sections
    ]
