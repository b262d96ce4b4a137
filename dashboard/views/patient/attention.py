"""A patient's attention heatmap, and their own VIS."""

import streamlit as st

from ctcore.explain.patient import (
    PatientExplanation,
    attention_difference,
    explain_values,
    head_attention,
)
from ctcore.explain.subjects import Subjects
from ctcore.figures.patient import MOST_TOKENS, attention_figure, patient_vis_figure
from ctcore.training.trained import Model
from dashboard import state, ui
from dashboard.views.explanations import choose_layer

AVERAGE, HEAD = "Average", "One member's head"
DIFFERENCE, VIS = "Difference from the cohort", "This patient's VIS"


@st.fragment
def show(model: Model, patient: PatientExplanation, reference: Subjects | None) -> None:
    st.subheader("Attention", anchor=False)
    views = [AVERAGE, HEAD, VIS] if reference is None else [AVERAGE, HEAD, DIFFERENCE, VIS]
    left, right = st.columns([6, 1], vertical_alignment="bottom")
    view = left.segmented_control(
        "Show", views, default=AVERAGE, required=True, key=state.key("attention view")
    )
    with right:
        layer = choose_layer(model.settings.n_layers)
    if layer != patient.layer:
        patient = explain_values(model, patient.values, patient.members, layer=layer)
    if patient.tokens.empty:
        st.markdown("This patient has no mutation and no other value for the model to attend to.")
        return

    caption = "Each row shows how that feature divides its attention among the patient's features."
    if view == VIS:
        figure = patient_vis_figure(patient)
        caption = f"VIS adds up the {patient.k} strongest links from a feature to the others."
    elif view == DIFFERENCE and reference is not None:
        figure = attention_figure(patient, attention_difference(reference, patient), signed=True)
        caption = "Orange is more attention than in the cohort's patients who have both features."
    elif view == HEAD:
        cells = st.columns(7)
        member = cells[0].selectbox("Member", (patient.members.nonzero()[0] + 1).tolist())
        head = cells[1].selectbox("Head", range(1, model.settings.n_heads + 1))
        figure = attention_figure(patient, head_attention(model, patient, member - 1, head - 1))
    else:
        figure = attention_figure(patient)
    if len(patient.tokens) > MOST_TOKENS:
        caption += f" These are the {MOST_TOKENS} features with the highest VIS."
    st.markdown(caption)
    ui.figure(figure, "attention")
