"""The Report page's choices."""

from typing import Any

import streamlit as st

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.strata import QUANTILES, RISK_NAMES
from ctcore.figures.style import risk_colours
from ctcore.report.labels import ENDPOINT
from ctcore.report.options import FIGURES, NARROWEST, PAPER, WIDEST, WIDTHS, ReportOptions
from dashboard import kept, state, ui
from dashboard.views.compare import options as compare
from dashboard.views.risk_groups import cutoff

PREFIX = "report"
LABELS = {"titles": "Title", "x_labels": "Horizontal axis", "y_labels": "Vertical axis"}


def ask(cohort: Cohort) -> ReportOptions:
    with st.expander("What it holds", expanded=bool(kept.kept())):
        chosen = _results() | _analysis(cohort) | _column_labels(cohort)
    with st.expander("How its figures look"):
        chosen |= _labels() | _risk_groups(chosen.get("cutoff", "median")) | _sizes(cohort)
    compare.check(cohort, chosen["base"], chosen["horizon"])
    return ReportOptions(**chosen)


def _kept(name: str) -> str:
    return state.kept(f"{PREFIX}/{name}")


def _analysis(cohort: Cohort) -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        base = compare.ask_base((), PREFIX)
        cutoff.link(divided := cutoff.chosen())
    with right:
        subgroups = compare.ask_subgroups((), PREFIX)
        horizon = compare.ask_horizon(cohort, None, PREFIX)
    return {"base": base, "subgroups": subgroups, "horizon": horizon} | divided


def _results() -> dict[str, Any]:
    """Those that were kept are in unless they are unticked, and finished jobs once they are."""
    chosen, pinned = [], kept.kept()
    for result in (*pinned, *kept.finished()):
        left, right = st.columns([9, 1], vertical_alignment="center")
        if left.checkbox(ui.text(result.label), result in pinned, key=_kept(f"with/{result.line}")):
            chosen.append(result)
        if result in pinned:
            key = f"{PREFIX}/forget/{result.line}"
            right.button("Remove", key=key, type="tertiary", on_click=kept.forget, args=(result,))
    attention = st.checkbox(
        "VIS and the groups' networks of attention, as in Kipkogei et al.'s Figures 5 and 6",
        key=_kept("attention"),
    )
    st.caption(
        f"To add a result of Groups, Regression or Benefit, press “{kept.BUTTON}” below it. "
        "Finished comparisons are listed here too."
    )
    return {
        "analyses": [result.line for result in chosen],
        "saved": {result.line: result.job for result in chosen if result.job},
        "attention": attention,
    }


def _column_labels(cohort: Cohort) -> dict[str, Any]:
    """One column's is shown at a time, and all are remembered."""
    usual = {cohort.roles.event or ENDPOINT: f"The endpoint: {cohort.endpoint}"}
    usual |= {feature.name: feature.label for feature in cohort.features if not feature.gene}
    left, right = st.columns(2)
    name = left.selectbox("Column", usual, format_func=usual.__getitem__, key=_kept("column"))
    right.text_input("Call it", placeholder="As it is", key=_kept(f"label/{name}"))
    texts = {name: state.recall(f"{PREFIX}/label/{name}", "").strip() for name in usual}
    return {"labels": {name: text for name, text in texts.items() if text}}


def _labels() -> dict[str, Any]:
    """One figure's are shown at a time, and all are remembered."""
    title = st.text_input("The paper's title", placeholder="As it is", key=_kept("paper")).strip()
    first, *others = st.columns(1 + len(LABELS))
    titles = {name: name.replace("-", " ").capitalize() for name in FIGURES}
    figure = first.selectbox("Figure", FIGURES, format_func=titles.__getitem__, key=_kept("figure"))
    chosen = {}
    for column, (option, label) in zip(others, LABELS.items(), strict=True):
        column.text_input(label, placeholder="As it is", key=_kept(f"{option}/{figure}"))
        texts = {name: state.recall(f"{PREFIX}/{option}/{name}", "").strip() for name in FIGURES}
        chosen[option] = {name: text for name, text in texts.items() if text}
    chosen["titles"] |= {PAPER: title} if title else {}
    return chosen


def _risk_groups(divided_at: str) -> dict[str, Any]:
    usual = [f"{name} risk" for name in RISK_NAMES[QUANTILES.get(divided_at, 2)]]
    names, colours = {}, {}
    for column, name, colour in zip(st.columns(4), usual, risk_colours(len(usual)), strict=False):
        row = column.container(horizontal=True, vertical_alignment="bottom")
        if new := row.text_input(name, placeholder="Its name", key=_kept(f"name/{name}")).strip():
            names[name] = new
        key = _kept(f"colour/{divided_at}/{name}")
        picked = row.color_picker(
            f"Colour of {name}", colour, label_visibility="collapsed", key=key
        )
        if picked.lower() != colour.lower():
            colours[name] = picked
    return {"group_names": names, "colours": colours}


def _sizes(cohort: Cohort) -> dict[str, Any]:
    *first, third, _ = st.columns(4)
    widths = tuple(
        float(column.number_input(label, NARROWEST, WIDEST, round(usual), key=_kept(label)))
        for column, label, usual in zip(
            first, ("One column (mm)", "Two columns (mm)"), WIDTHS, strict=True
        )
    )
    if not cohort.outcome.timed:
        return {"widths": widths}
    end = third.number_input(
        f"Curves end at ({cohort.time_unit or 'time units'})",
        min_value=0.0,
        value=None,
        step=1.0,
        format="%g",
        placeholder="The last follow-up",
        key=_kept("time range"),
    )
    return {"widths": widths, "time_range": end or None}
