"""Who a report is about, in counts that name no one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ctcore.analyses.blocks import Block, Chart, Sentence, Table
from ctcore.analyses.regress.run import Regressed
from ctcore.analyses.risk_groups.run import RiskGroups
from ctcore.cohort.cohort import Cohort, Feature
from ctcore.cohort.summary import MAX_LEVELS, baseline_table, commonest_genes
from ctcore.evaluation.columns import MAX_SCORE_VALUES, feature_of, level_text, likely_factors
from ctcore.figures.flow import Step, flow_figure
from ctcore.lexicon.meaning import in_order
from ctcore.lexicon.names import counted, joined
from ctcore.outcomes import Outcome
from ctcore.privacy import (
    OTHERS,
    SMALL_CELLS,
    SMALLEST_CELL,
    count_text,
    is_small,
    withheld,
    without_rare_levels,
)
from ctcore.render.document import filters_text
from ctcore.report.analysis import Analysis
from ctcore.report.methods import endpoint_text
from ctcore.survival.arrays import Mask
from ctcore.survival.concordance import Estimate
from ctcore.survival.wording import NOT_REACHED, interval_text

MOST_FEATURES, MOST_GENES, MOST_REASONS = 40, 10, 8
MOST_MAIN_ROWS, MOST_MAIN_GENES, N_LEADING = 30, 4, 6
CI, TOO_FEW = "95% CI ", "too few values"
HIDDEN = (count_text(1), count_text(SMALLEST_CELL, hidden=True), TOO_FEW)


def flow(analysis: Analysis) -> list[Block]:
    """No figure, if nobody is left out."""
    steps, event = _steps(analysis), analysis.cohort.outcome.terms.shown_event
    if not (leaving := leaving_text(analysis)):
        return [Sentence(f"All {len(analysis.cohort):,} patients were used to judge the model.")]
    rows: list[tuple[str, int, int | str]] = []
    for step in steps:
        rows += [(why, n, "") for why, n in step.leaving]
        rows.append((step.label, step.n_patients, "" if step.n_events is None else step.n_events))
    table = pd.DataFrame(rows, columns=["Step", "Number", f"{event.capitalize()}s"])
    caption = "The flow of patients, from the records to the analysis."
    return [
        Sentence(leaving),
        Chart(partial(flow_figure, steps, event), "patient flow", caption, table),
    ]


def leaving_text(analysis: Analysis) -> str:
    """Who does not judge the model, and why. Empty if nobody."""
    steps = _steps(analysis)
    reasons = [
        f"{why[0].lower()}{why[1:]} (n = {n:,})" for step in steps for why, n in step.leaving
    ]
    use = "used to develop and" if analysis.is_internal else "held out and used to"
    text = (
        f"Of {steps[0].n_patients:,} records, {steps[-1].n_patients:,} were "
        f"{use} judge the model. The others were left out: {'; '.join(reasons)}."
    )
    return text if reasons else ""


def description(analysis: Analysis) -> list[str]:
    """The cohort's counts, and then how its patients fared."""
    cohort, outcome = analysis.cohort, analysis.cohort.outcome
    counts = joined(counted(n, noun) for noun, n in outcome.counts().items())
    texts = [f"The cohort had {len(cohort):,} patients, with {counts}."]
    if not analysis.horizon:
        rate = interval_text(outcome.observed(0).complement(), ".0%", prefix=CI)
        return [*texts, f"The response rate was {rate}."]
    survival, unit = cohort.survival, f" {cohort.time_unit or ''}".rstrip()

    def median(estimate: Estimate) -> str:
        text = interval_text(estimate, _time_style(cohort), unknown=NOT_REACHED, prefix=CI)
        return text if text.startswith(NOT_REACHED) else text.replace(" (", f"{unit} (", 1)

    texts.append(f"Median follow-up was {median(survival.follow_up())}.")
    if not outcome.has_competing_events:
        return [*texts, f"Median {endpoint_text(cohort)} was {median(survival.curve.median())}."]
    share = interval_text(outcome.observed(analysis.horizon), ".0%", prefix=CI)
    by = f"{analysis.horizon:g}{unit}"
    return [*texts, f"The cumulative incidence of {endpoint_text(cohort)} by {by} was {share}."]


def _time_style(cohort: Cohort) -> str:
    return ",.0f" if cohort.time_unit == "days" else ",.1f"


def _steps(analysis: Analysis) -> list[Step]:
    """A step that nobody leaves before is left out."""
    cohort, rest, judged = analysis.cohort, analysis.rest, analysis.judged
    held_out, terms = analysis.recognition.held_out, cohort.outcome.terms

    def step(label: str, outcomes: Sequence[Outcome], leaving: Sequence[tuple[str, int]]) -> Step:
        n_patients, n_events = sum(map(len, outcomes)), sum(each.n_events for each in outcomes)
        leaving = [(why, n) for why, n in leaving if n]
        return Step(label, n_patients, terms.n_shown(n_patients, n_events), leaving)

    reasons = Counter(row.reason.rstrip(".") for row in cohort.excluded).most_common()
    reasons[MOST_REASONS:] = [("Other reasons", sum(n for _, n in reasons[MOST_REASONS:]))]
    steps = []
    if rest:
        steps.append(step("Patients with an outcome", [cohort.outcome, rest.outcome], reasons))
        reasons = [(f"Not meeting {filters_text(cohort)}", len(rest))]
    steps.append(step("Patients in the cohort", [cohort.outcome], reasons))
    unjudged = [
        ("Seen, or possibly seen, by the model as it learned", int((~held_out).sum())),
        ("From the model's own cohort", int((held_out & ~judged).sum())),
    ]
    steps.append(step("Used to judge the model", [cohort.outcome.take(judged)], unjudged))
    first = Step("Records", len(cohort) + len(rest or ()) + len(cohort.excluded))
    return [first, *(step for step in steps if step.leaving)]


def baseline(analysis: Analysis) -> list[Block]:
    """All the patients, and then each risk group."""
    cohort = analysis.cohort
    features = [feature for feature in cohort.features if not feature.gene][:MOST_FEATURES]
    which = (
        f"Of the genes, only those most often altered are shown, and of other features at most "
        f"{MOST_FEATURES}."
    )
    genes = commonest_genes(cohort, MOST_GENES)
    return [
        Sentence(" ".join(description(analysis))),
        _table(analysis, [*features, *genes], "baseline table", which),
    ]


def main_baseline(analysis: Analysis) -> Table:
    """A paper's Table 1: the factors of its regressions, the model's leading features, and then
    other established factors and the commonest genes.
    """
    cohort, by_risk = analysis.cohort, analysis.risk_groups
    results = (each.result for each in analysis.chosen if isinstance(each.result, Regressed))
    used = [term.column for result in results for term in result.table.terms]
    used = [name if name in cohort.table else name.partition(":")[0] for name in used]  # its gene
    used += by_risk.adjusted_for if isinstance(by_risk, RiskGroups) else ()
    leading = analysis.explanation.top("impact", N_LEADING)["feature"]
    wanted = [feature_of(cohort, name) for name in (*used, *leading) if name in cohort.table]
    wanted += [*likely_factors(cohort), *commonest_genes(cohort, MOST_GENES)[:MOST_MAIN_GENES]]
    features, n_rows, masks = [], 0, list(_columns(analysis).values())
    for feature in dict.fromkeys(wanted):
        rows = [*_feature_rows(cohort, feature, masks)]
        if n_rows + len(rows) <= MOST_MAIN_ROWS and (feature.name in used or not _hides(rows)):
            features.append(feature)
            n_rows += len(rows)
    features.sort(key=_place)
    return _table(analysis, features, "patients", "The supplement has the other features.")


def _place(feature: Feature) -> int:
    """Age and sex come first, and genes last."""
    return {"age": 0, "sex": 1}.get(_factor(feature), 2 + feature.gene)


def _factor(feature: Feature) -> str:
    return feature.meaning.factor if feature.meaning else ""


def _hides(rows: Iterable[Sequence[str]]) -> bool:
    return any(cell in HIDDEN for row in rows for cell in row)


def _columns(analysis: Analysis) -> dict[str, Mask]:
    groups = {}
    if isinstance(analysis.risk_groups, RiskGroups):
        strata = analysis.risk_groups.strata
        groups = dict(zip(analysis.options.named(strata.names), strata.masks.values(), strict=True))
    return {"All patients": np.ones(len(analysis.cohort), dtype=bool), **groups}


def _table(analysis: Analysis, features: Sequence[Feature], name: str, which: str) -> Table:
    cohort, columns = analysis.cohort, _columns(analysis)
    outcomes = pd.DataFrame(
        [_outcome_cells(cohort, cohort.outcome.take(m)) for m in columns.values()]
    )
    rows = [(heading, "", *cells) for heading, cells in outcomes.items()]
    for feature in features:
        described = _feature_rows(cohort, feature, list(columns.values()))
        rows += [("" if place else feature.label, *row) for place, row in enumerate(described)]
    caption = (
        f"The patients, overall{' and by risk group' if len(columns) > 1 else ''}. {which} "
        f"Percentages are of those with a value.{f' {SMALL_CELLS}' if _hides(rows) else ''}"
    )
    if cohort.outcome.timed:
        caption += " Follow-up is by reverse Kaplan-Meier."
    return Table(pd.DataFrame(rows, columns=["Characteristic", "Value", *columns]), name, caption)


def _outcome_cells(cohort: Cohort, outcome: Outcome) -> dict[str, str]:
    def share(count: int) -> str:
        return f"{count:,} ({count / len(outcome):.0%})"

    cells = {"Patients": f"{len(outcome):,}"}
    cells |= {f"{noun.capitalize()}s": share(n) for noun, n in outcome.counts().items()}
    if outcome.timed:
        label = f"Median follow-up, {cohort.time_unit or 'unit unknown'} (95% CI)"
        follow_up = outcome.with_times().follow_up()
        cells[label] = interval_text(follow_up, _time_style(cohort), unknown=NOT_REACHED)
    return cells


def _feature_rows(cohort: Cohort, feature: Feature, masks: list[Mask]) -> Iterator[tuple[str, ...]]:
    """The first mask is that of all the patients, and the others divide them."""
    cells = cohort.table[feature.name]
    if cells.isna().all():
        yield "Not recorded", *[""] * len(masks)
    elif feature.kind == "number" and not _is_a_score(cells, masks):
        yield "Median (quartiles)", *(_quartiles(feature, cells[mask]) for mask in masks)
    elif feature.is_yes_or_no:
        yield "Altered" if feature.gene else "Yes", *_counts(cells, [1, 0], masks)[0]
    else:
        if feature.kind == "category":
            order = in_order(cells.dropna().unique(), feature.meaning)
        else:
            order = [f"{value:g}" for value in sorted(cells.dropna().unique())]
            cells = cells.map("{:g}".format, na_action="ignore")
        cells = without_rare_levels(cells, MAX_LEVELS)
        levels = [level for level in dict.fromkeys([*order, OTHERS]) if (cells == level).any()]
        for level, texts in zip(levels, _counts(cells, levels, masks), strict=True):
            yield level_text(feature.label, level), *texts
    if cells.isna().any():
        gaps = (f"{cells[mask].isna().sum():,}" for mask in masks)
        yield "Not assayed" if feature.gene else "Missing", *gaps


def _is_a_score(cells: pd.Series, masks: list[Mask]) -> bool:
    """Whether a number has few values, whose counts can all be given."""
    counts = (cells[mask].value_counts() for mask in masks)
    return cells.nunique() <= MAX_SCORE_VALUES and not any(is_small(n).any() for n in counts)


def _quartiles(feature: Feature, cells: pd.Series) -> str:
    if cells.count() < SMALLEST_CELL:
        return TOO_FEW if cells.count() else "not recorded"
    return baseline_table(Cohort(cells.to_frame(), (feature,)))["Patients"][0]


def _counts(cells: pd.Series, levels: Sequence[object], masks: list[Mask]) -> list[list[str]]:
    """[levels][masks]: each count, with its share of those who have a value."""
    counts = np.array([[(cells[mask] == level).sum() for mask in masks] for level in levels])
    hidden = np.column_stack([withheld(counts[:, 0]), withheld(counts[:, 1:])])
    hidden |= hidden[:, :1]
    totals = counts.sum(axis=0)
    return [
        [count_text(n, of, hidden=hide) for n, of, hide in zip(row, totals, hides, strict=True)]
        for row, hides in zip(counts, hidden, strict=True)
    ]
