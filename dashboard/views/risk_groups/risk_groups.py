"""How groups by held-out risk, by a regression's risk, or by one feature fared."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from ctcore.evaluation import risk_scores, scores, strata_tables
from ctcore.evaluation.strata import OPTIMAL, QUANTILES, Strata, stratify
from ctcore.figures.strata import strata_figure
from dashboard import matching, state, ui
from dashboard.views.compare.options import labelled_columns
from dashboard.views.risk_groups import panels

TRANSFORMER, FEATURE = "Transformer", "One feature"
CUSTOM = "custom"


@state.cached
def score_of(source: str, column: str | None) -> scores.Score:
    cohort = ui.need_cohort()
    if column is not None:
        return scores.feature_score(cohort, column)
    if source == TRANSFORMER:
        return risk_scores.model_score(state.required_model(), cohort)
    return risk_scores.cox_score(cohort, state.model(), state.rest())


@state.cached
def groups_of(
    source: str, column: str | None, cutoff: str | float, as_in_training: bool
) -> tuple[Strata, go.Figure]:
    score = score_of(source, column)
    strata = stratify(ui.need_cohort(), score, cutoff, as_in_training=as_in_training)
    return strata, strata_figure(strata)


def ask_cutoff(score: scores.Score) -> tuple[str | float, bool]:
    """The cut-off, and whether it is the training cohort's."""
    if score.levels:
        return "median", False
    cutoff = st.segmented_control(
        "Cut-off",
        [*QUANTILES, CUSTOM, OPTIMAL],
        default="median",
        format_func=str.capitalize,
        required=True,
        key=state.kept("cut-off"),
    )
    if cutoff == CUSTOM:
        return ask_custom(score), False
    if cutoff == OPTIMAL or not score.training_percentiles:
        return cutoff, False
    hint = "A validation keeps the cut-offs of the cohort that the model learned from."
    return cutoff, st.checkbox("As in training", help=hint, key=state.kept("as in training"))


def ask_custom(score: scores.Score) -> float:
    key = state.kept(f"custom:{score.label}")
    if score.is_risk:
        share = st.slider("Share at high risk", 1, 99, 50, format="%d%%", width=200, key=key)
        return float(np.nextafter(score.percentile(100 - share), np.inf))
    label = "Upper group starts at"
    return st.number_input(label, value=score.percentile(50), format="%g", width=160, key=key)


@st.fragment
@ui.guard()
def show(notices: list[str]) -> None:
    """`notices` are those of the frame around the page."""
    cohort, column, labels = ui.need_cohort(), None, labelled_columns()
    controls = st.container(horizontal=True, gap="medium", vertical_alignment="bottom")
    sources = TRANSFORMER, f"Ridge {cohort.outcome.terms.regression}", FEATURE
    source = controls.segmented_control(
        "Group by", sources, default=TRANSFORMER, required=True, key=state.kept("group by")
    )
    if source == TRANSFORMER:
        matching.need_model()
    with controls:
        if source == FEATURE:
            key = state.kept("group by feature", per_model=False)
            column = st.selectbox(
                "Feature", labels, format_func=labels.__getitem__, width=260, key=key
            )
    score = score_of(source, column)
    if not score.known.any():
        message = "This model may have seen all of these patients, so none of them can test it."
        ui.empty(f"{message} Train a model on this cohort.", "Train a model", "train")
    with controls:
        cutoff, as_in_training = ask_cutoff(score)

    strata, figure = groups_of(source, column, cutoff, as_in_training)
    st.markdown(ui.text(strata_tables.describe(strata)))
    ui.figure(figure, "risk groups")
    cautions = strata_tables.cautions(strata)
    if not isinstance(cutoff, str):
        cautions.append("The p-value holds only for a cut-off chosen before seeing the results.")
    # A fragment runs again without the page, which must not keep the last grouping's notices.
    state.view().notices[:] = notices
    ui.notices(cautions, shown=False)
    for caution in cautions:
        st.caption(ui.text(caution))
    panels.show(strata, {name: text for name, text in labels.items() if name != column})
    with st.expander("Method"):
        st.markdown(ui.text(strata_tables.method_text(strata)))


ui.need_cohort().require_outcome()
show([*state.view().notices])
