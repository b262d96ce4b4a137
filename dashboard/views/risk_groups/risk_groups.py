"""Kaplan-Meier curves of groups by held-out risk, by Cox's risk, or by one feature."""

import numpy as np
import streamlit as st

from ctcore.evaluation import scores, strata_tables
from ctcore.evaluation.strata import OPTIMAL, QUANTILES, stratify
from ctcore.figures.strata import strata_figure
from dashboard import matching, state, ui
from dashboard.views.compare.options import labelled_columns
from dashboard.views.risk_groups import panels

TRANSFORMER, COX, FEATURE = SOURCES = ("Transformer", "Ridge Cox", "One feature")
CUSTOM = "custom"


@state.cached
def score_of(source: str, column: str | None = None) -> scores.Score:
    cohort = ui.need_cohort()
    if column is not None:
        return scores.feature_score(cohort, column)
    if source == COX:
        return scores.cox_score(cohort, state.model(), state.rest())
    return scores.model_score(state.required_model(), cohort)


def ask_custom(score: scores.Score) -> float:
    if score.is_risk:
        share = st.slider("Share at high risk", 1, 99, 50, format="%d%%", width=200)
        return float(np.nextafter(score.percentile(100 - share), np.inf))
    label, key = "Upper group starts at", state.key(f"custom:{score.label}")
    return st.number_input(label, value=score.percentile(50), format="%g", width=160, key=key)


@st.fragment
@ui.guard()
def show() -> None:
    cohort, column, labels = ui.need_cohort(), None, labelled_columns()
    cutoff: str | float = "median"
    controls = st.container(horizontal=True, gap="medium")
    source = controls.segmented_control("Group by", SOURCES, default=TRANSFORMER, required=True)
    if source == TRANSFORMER:
        matching.need_model()
    with controls:
        if source == FEATURE:
            column = st.selectbox("Feature", labels, format_func=labels.__getitem__, width=260)
        score = score_of(source, column)
        if not score.levels:
            choices = [*QUANTILES, CUSTOM, OPTIMAL]
            cutoff = st.segmented_control(
                "Cut-off", choices, default="median", format_func=str.capitalize, required=True
            )
            cutoff = ask_custom(score) if cutoff == CUSTOM else cutoff
    if not score.known.any():
        message = "This model may have seen all of these patients, so none of them can test it."
        ui.empty(f"{message} Train a model on this cohort.", "Train a model", "train")

    strata = stratify(cohort, score, cutoff)
    st.markdown(ui.text(strata_tables.describe(strata)))
    ui.figure(strata_figure(strata), "risk groups")
    for caution in strata_tables.cautions(strata):
        st.caption(ui.text(caution))
    if not isinstance(cutoff, str):
        st.caption("The p-value holds only for a cut-off that was chosen before seeing the curves.")
    panels.show(strata, {name: text for name, text in labels.items() if name != column})
    with st.expander("Method"):
        st.markdown(ui.text(strata_tables.method_text(strata)))


ui.need_cohort().require_outcome()
show()
