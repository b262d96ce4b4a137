"""What is asked on the Regression page."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from ctcore.analyses.regress.options import Options
from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.columns import MAX_SCORE_VALUES, usual_adjusters
from ctcore.evaluation.regression.terms import term_of
from ctcore.markers.variants import common_variants
from dashboard import state, ui
from dashboard.views.groups.asked import kept, labels

N_IMPUTATIONS = 20
LINE, CURVE, LEVELS = "A straight line", "A curve", "Levels"


def ask(cohort: Cohort) -> Options:
    left, right = st.columns([3, 2])
    with left:
        columns = _choose("Factors", "columns", _factors(), _usual())
    with right:
        added = _choose("Test what these add", "added", _factors(), [])
    chosen = list(dict.fromkeys([*columns, *added]))
    if not columns:
        st.info("Choose at least one factor.")
        ui.stop()
    forms: dict[str, Any] = {"per": {}, "reference": {}, "cutoffs": {}, "spline": []}
    with st.expander("Steps, reference levels and more", key="regression forms"):
        for column in chosen:
            if column in cohort.table:  # An alteration is compared with the wild type.
                _form(cohort, column, forms)
        first, second, third = st.columns(3, vertical_alignment="bottom")
        with first:
            pair = _choose("An interaction of two", "interaction", chosen, [], max_selections=2)
        endpoints = [name for name in cohort.roles.endpoints if name != "other"]
        endpoint = None
        if len(endpoints) > 1:
            key = kept("regression/endpoint")
            endpoint = second.selectbox("A second endpoint", endpoints, index=None, key=key)
        impute = third.checkbox("Impute missing values", key=kept("regression/impute"))
    return Options(
        columns=columns, added=added, interaction=pair if len(pair) == 2 else (),
        impute=N_IMPUTATIONS if impute else 0, second_endpoint=endpoint, **forms,
    )  # fmt: skip


def _choose(label: str, name: str, among: Any, first: Sequence[str], **options: Any) -> list[str]:
    key = kept(f"regression/{name}", list(first))
    st.session_state[key] = [column for column in st.session_state[key] if column in among]
    return st.multiselect(
        label, among, format_func=_factors().__getitem__, key=key, wrap=True, **options
    )


def _form(cohort: Cohort, column: str, forms: dict[str, Any]) -> None:
    """One row of controls, whose answers go into `forms`."""
    term, name = term_of(cohort, column), f"regression/{column}"
    left, right = st.columns(2)
    label, n_values = ui.text(term.label), cohort.table[column].nunique()
    if term.levels:
        if len(term.levels) > 1:
            key = kept(f"{name}/reference", term.levels[term.reference])
            level = left.selectbox(f"{label}: compare with", term.levels, key=key)
            if level != term.levels[term.reference]:
                forms["reference"][column] = level
        return
    few = n_values <= MAX_SCORE_VALUES
    shapes = [LINE, LEVELS] if few else [LINE, CURVE, LEVELS]
    shape = left.selectbox(f"{label}: as", shapes, key=kept(f"{name}/shape"))
    if shape == CURVE:
        forms["spline"].append(column)
    elif shape == LINE:
        key = kept(f"{name}/step")
        if step := right.text_input(f"{label}: step", placeholder=f"{term.step:g}", key=key):
            forms["per"][column] = step
    elif few:
        levels = [f"{value:g}" for value in sorted(cohort.table[column].dropna().unique())]
        key = kept(f"{name}/reference")
        forms["reference"][column] = right.selectbox(f"{label}: compare with", levels, key=key)
    else:
        median, key = f"{term.centre:.4g}", kept(f"{name}/cutoffs")
        cuts = right.text_input(f"{label}: cut-offs, with commas", placeholder=median, key=key)
        forms["cutoffs"][column] = cuts or median


@state.cached
def _factors() -> dict[str, str]:
    """The columns, and then the alterations that several patients have."""
    variants = common_variants(ui.need_cohort()).items()
    return labels() | {
        name: f"{name} ({n:,} patients)" for name, n in variants if name not in labels()
    }


@state.cached
def _usual() -> list[str]:
    return [name for name in usual_adjusters(ui.need_cohort()) if name in labels()]
