"""A regression as blocks."""

import math
from dataclasses import replace
from functools import partial

import pandas as pd

from ctcore.analyses.blocks import Block, Chart, Sentence, Table, supplements
from ctcore.analyses.regress.run import Regressed
from ctcore.cohort.summary import design_text
from ctcore.evaluation.columns import level_text
from ctcore.evaluation.regression.imputation import N_ROUNDS
from ctcore.evaluation.regression.table import RatioTable
from ctcore.figures.options import USUAL, Style
from ctcore.figures.regression import ratios_figure, spline_figure
from ctcore.lexicon.names import in_a_sentence, joined, listing
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import interval_text, p_number, p_text

FOREST, SPLINES, TESTS = "Forest plot", "Curves", "Tests of each factor"


def title(result: Regressed) -> str:
    return "Multivariable regression"


def blocks(result: Regressed, style: Style = USUAL) -> list[Block]:
    curved = any(term.knots for term in result.table.terms)
    makers = {FOREST: _forests, SPLINES: curved and _curves, TESTS: _tests}
    return [
        Sentence(result.describe(), "answer"),
        *(Sentence(" ".join(_findings(each, result))) for each in _endpoints(result)),
        *result.notices,
        _table(result),
        *supplements(result, makers),
        Sentence(method_text(result), "method"),
    ]


def ratio_blocks(table: RatioTable, name: str) -> list[Block]:
    """The table and the forest plot of a regression that another analysis holds."""
    if table.outcome.terms.opposite:
        table = replace(table, outcome=table.outcome.as_reported())
    return [Table(table.frame(), f"crude and {name}", caption(table)), *forest(table, name)]


def forest(table: RatioTable, name: str, endpoint: str = "") -> list[Block]:
    """No figure, if no ratio is estimable."""
    numbers = pd.DataFrame(
        {"factor": table.labels[row.term], "level": row.name, **vars(row.adjusted)}
        for row in table.rows
        if row.adjusted and not row.adjusted.obstacle
    )
    text = f"Each factor's adjusted {table.outcome.terms.ratio}{endpoint}, with its 95% interval."
    return [] if numbers.empty else [Chart(partial(ratios_figure, table), name, text, numbers)]


def caption(table: RatioTable) -> str:
    name, outcome = table.outcome.terms.ratio.replace("ratio", "ratios"), table.analysed
    who = f"the {len(outcome):,} patients who have them all"
    if table.is_imputed:
        who = (
            f"all {len(outcome):,} patients, with {table.n_imputations} imputations. "
            f"{table.complete.sum():,} are complete cases"
        )
    text = (
        f"Crude and adjusted {name}, with 95% intervals. Counts and crude ratios are of all who "
        f"have that factor. Adjusted ones are from one regression on all of these, among {who}."
    )
    if table.interaction:
        parts = [table.terms[part] for part in table.interaction]
        where = [
            f"{term.label} is {term.levels[term.reference] if term.levels else f'{term.centre:g}'}"
            for term in parts
        ]
        text += (
            f" The adjusted ratio of {parts[0].label} holds where {where[1]}, and that of "
            f"{parts[1].label} where {where[0]}. Their product's ratio multiplies these."
        )
    return text


def method_text(result: Regressed) -> str:
    table, outcome = result.table, result.table.outcome
    sentences = [
        f"Crude and adjusted {outcome.terms.ratio.replace('ratio', 'ratios')} came from "
        f"{outcome.terms.regression} regression, with Wald intervals and no selection of factors.",
        design_text(result.cohort),
    ]
    sentences += [
        f"{term.label} was a restricted cubic spline with knots at "
        f"{listing(f'{knot:.4g}' for knot in term.knots)}."
        for term in table.terms
        if term.knots
    ]
    if table.is_imputed:
        sentences.append(
            f"Missing values were taken to be missing at random, and imputed {table.n_imputations} "
            f"times by chained equations ({N_ROUNDS} rounds of predictive mean matching), from the "
            "other factors and the outcome. Estimates were pooled by Rubin's rules."
        )
    if table.proportional_hazards:
        sentences.append(
            "Proportional hazards were checked for each factor by a score test of a trend in time, "
            "among the complete cases."
        )
    if result.risk:
        sentences.append("Each patient's risk is from a model that never saw them.")
    if result.risk and result.risk.cross_validated:
        sentences.append(
            "Since each patient's outcome helped to score the others, the variances of the risk's "
            "ratio and of its test were doubled."
        )
    return " ".join(filter(None, sentences))


def _endpoints(result: Regressed) -> list[Regressed]:
    return [result, result.second] if result.second else [result]


def _findings(result: Regressed, first: Regressed) -> list[str]:
    """The ratios that are clear, and what was asked besides."""
    table, found = result.table, [] if result is first else [result.describe()]
    if ratios := [text for place in result.clear if (text := _ratio_text(table, place))]:
        found.append(f"The adjusted {table.outcome.terms.ratio} is {'; '.join(ratios)}.")
    if added := result.added:
        names = joined(in_a_sentence(table.labels[term]) for term in result.tested)
        verdict = "improves" if added.p < LEVEL else "does not clearly improve"
        found.append(
            f"Adding {names} changes nothing, since the other factors already hold all of that."
            if math.isnan(added.p)
            else f"Adding {names} {verdict} the fit ({added.test} χ² = "
            f"{added.statistic:.1f} on {added.df} df, {p_text(added.p)})."
        )
    for place, term in enumerate(table.terms):
        if term.knots and not math.isnan(p := result.linearity_p(place)):
            verdict = "is not" if p < LEVEL else "does not clearly depart from"
            label = in_a_sentence(term.label)
            found.append(f"The effect of {label} {verdict} a straight line ({p_text(p)}).")
    if table.interaction:
        p, labels = (
            result.term_p(len(table.terms)),
            [in_a_sentence(table.labels[i]) for i in table.interaction],
        )
        verdict = "depends" if p < LEVEL else "does not clearly depend"
        found.append(
            f"The interaction of {labels[0]} with {labels[1]} cannot be tested."
            if math.isnan(p)
            else f"The effect of {labels[0]} {verdict} on {labels[1]} ({p_text(p)})."
        )
    return found


def _ratio_text(table: RatioTable, place: int) -> str:
    """Empty unless one ratio says all of a term's effect."""
    term, ratios = table.terms[place], table.adjusted(place)
    rows = [row for row in table.rows if row.term == place]
    if term.knots or len(ratios) != 1 or ratios[0].obstacle or len(rows) < len(term.levels):
        return ""
    how = term.per
    if term.levels:
        levels = term.names[0], term.levels[term.reference]
        names = (level_text(term.label, level).removeprefix(f"{term.label} ") for level in levels)
        how = " against ".join(names)
    return f"{interval_text(ratios[0], prefix='95% CI ')} for {in_a_sentence(term.label)}, {how}"


def _table(result: Regressed) -> Table:
    frame, text = result.table.frame(), caption(result.table)
    if second := result.second:
        halves = [
            each.table.frame()
            .set_axis([(row.term, row.name) for row in each.table.rows])
            .drop(columns=["Factor", "Level", "Crude p"])
            .add_prefix(f"{each.cohort.endpoint}: ")
            for each in (result, second)
        ]
        both = pd.concat(halves, axis=1).reindex(halves[0].index).fillna("")
        frame = frame[["Factor", "Level"]].join(both.reset_index(drop=True))
        n_patients = len(second.table.analysed)
        text += f" For {second.cohort.endpoint}, they rest on {n_patients:,} patients."
    return Table(frame, "regression", text)


def _forests(result: Regressed) -> list[Block]:
    is_named = result.table.outcome.timed or result.second  # else the ratio's name has it
    endpoint = f" for {in_a_sentence(result.cohort.endpoint)}" if is_named else ""
    charts = forest(result.table, "regression", endpoint)
    if second := result.second:
        charts += forest(
            second.table, "second regression", f" for {in_a_sentence(second.cohort.endpoint)}"
        )
    return charts


def _curves(result: Regressed) -> list[Block]:
    return [
        Chart(
            partial(spline_figure, each.table, place),
            f"{'' if each is result else 'second '}spline of {term.column}",
            f"The adjusted {each.table.outcome.terms.ratio} ({each.cohort.endpoint}) along "
            f"{term.label}, against its median of {term.centre:.4g}, with a 95% band.",
        )
        for each in _endpoints(result)
        for place, term in enumerate(each.table.terms)
        if term.knots and not math.isnan(each.term_p(place))
    ]


def _tests(result: Regressed) -> list[Block]:
    table = result.table
    frame = pd.DataFrame({"Factor": table.labels, "Terms": map(len, table.places)})
    for each in _endpoints(result):
        prefix = f"{each.cohort.endpoint}: " if result.second else ""
        frame[f"{prefix}Overall p"] = [p_number(each.term_p(term)) for term in frame.index]
        if checks := each.table.proportional_hazards:
            frame[f"{prefix}Proportional hazards p"] = [*map(p_number, checks)]
    text = "Each factor's terms are tested together, after adjustment."
    if table.proportional_hazards:
        text += " A small p for proportional hazards says that its ratio changes over time."
    return [Table(frame, "regression tests", text)]
