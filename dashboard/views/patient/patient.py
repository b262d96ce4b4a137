"""One patient: their risk, and what the model makes of each of their features."""

import streamlit as st

from ctcore.explain.patient import explain_values
from dashboard import matching, state, ui
from dashboard.views.patient import attention
from dashboard.views.patient import choice as patient_choice
from dashboard.views.patient import risk as patient_risk

model = matching.need_model()
choice = patient_choice.choose(model)
patient = explain_values(model, choice.values, choice.members, held_out=choice.held_out)

ui.notices(patient.notices)
patient_risk.headline(model, patient, choice)
patient_risk.contributions(patient)
attention.show(model, patient, choice.reference)

what_if = st.expander("What if…", key="patient what-if", on_change="rerun")
if what_if.open:
    with what_if:
        patient_risk.what_if(model, patient)

similar = st.expander("The most similar patients", key="similar patients", on_change="rerun")
if similar.open:
    with similar:
        patient_risk.similar(patient, choice)

with st.expander("Method"):
    st.markdown(
        f"- {patient.members.sum()} of the model's {len(patient.members)} members explain this "
        "patient. Someone from the training cohort gets only the members that never saw them.\n"
        "- **Risk groups** are thirds of the training cohort's held-out risk.\n"
        "- **The band** allows for the baseline hazard, the calibration and the members' "
        "disagreement. It cannot allow for a patient unlike those the model learned from.\n"
        "- **Contributions** are Shapley values. The typical patient has the training cohort's "
        "medians and commonest categories, and no mutation.\n"
        "- **Attention** shows where the model looks. It does not say whether risk rises or falls."
    )
    if choice.in_cohort:
        flags = (f"--patient={choice.patient_id}", "--json")
        ui.repeat(state.command("explain", *flags, model=True))
