"""A patient's risk: how high it is, what makes it up, and what would change it."""

import hashlib
import math

import numpy as np
import streamlit as st

from ctcore.explain.contrasts import MISSING
from ctcore.explain.outcomes import similar_patients
from ctcore.explain.patient import PatientExplanation, explain_values, patient_table
from ctcore.figures.patient import survival_figure, waterfall_figure
from ctcore.training.trained import Model
from dashboard import state, ui
from dashboard.views.patient import form
from dashboard.views.patient.choice import Choice, show_patients


def headline(model: Model, patient: PatientExplanation, choice: Choice) -> None:
    st.subheader(patient.risk_group, anchor=False)
    st.markdown(
        f"This patient's risk is higher than that of **{patient.percentile:.0f}%** of the training "
        f"cohort, and their hazard is {math.exp(patient.risk):.2f} times the average patient's. "
        + _outcome(choice)
    )
    st.caption(f"How well the model ranks patients: {ui.text(model.summary.describe())}")
    curve, side = st.columns([5, 2], gap="medium")
    with curve:
        ui.figure(survival_figure(patient), "predicted survival")
    with side:
        _survival_at_times(patient)


def _outcome(choice: Choice) -> str:
    if not (choice.in_cohort and choice.reference) or not choice.reference.cohort.has_outcome:
        return ""
    table, unit = patient_table(choice.reference), choice.reference.cohort.time_unit
    row = table.loc[table["patient_id"] == choice.patient_id].iloc[0]
    return f"Observed: {row['outcome'].lower()} at {row['time']:g} {unit or '(unit unknown)'}."


def _survival_at_times(patient: PatientExplanation) -> None:
    prognosis = patient.prognosis
    unit, usual = prognosis.time_unit or "time units", prognosis.usual_times()
    figures = st.container(gap="xsmall")
    other = st.number_input(
        f"Another time ({unit})", min_value=0.0, value=None, format="%g", key=state.key("horizon")
    )
    for row in prognosis.at(usual if other is None else [*usual, other]).itertuples():
        if np.isnan(row.survival):
            st.caption(f"Not estimable: follow-up ends at {prognosis.times[-1]:g} {unit}.")
        else:
            figures.markdown(
                f"**{row.survival:.0%} at {row.time:g} {unit}**  \n"
                f":gray[95% interval {row.low:.0%} to {row.high:.0%}  \nCohort {row.cohort:.0%}]"
            )


def contributions(patient: PatientExplanation) -> None:
    st.subheader("What makes up the risk", anchor=False)
    table = patient.contributions
    if table.empty:
        st.markdown("This patient is the typical one, so no feature moves their risk.")
        return
    top = table.iloc[0]
    verb = "raises" if top["effect"] > 0 else "lowers"
    value = f" ({ui.text(top['value'])})" if top["value"] else ""
    st.markdown(
        f"**{ui.text(top['label'])}**{value} matters most: it {verb} the risk. "
        "The steps lead from a typical patient's risk to this patient's."
    )
    ui.figure(waterfall_figure(patient), "contributions to risk")
    if (table["value"] == MISSING).any():
        st.caption(
            "A missing value moves the risk too, by how training patients without that value "
            "fared. That may reflect their hospital's records and not their disease."
        )


@st.fragment
def what_if(model: Model, patient: PatientExplanation) -> None:
    st.info(
        "These are associations that the model has learned, not treatment effects. Changing a "
        "drug here does not tell you what another drug would do."
    )
    name = f"what-if/{hashlib.sha256(patient.values.tobytes()).hexdigest()}"
    values = form.edit(model, patient.values, name)
    if np.array_equal(values, patient.values, equal_nan=True):
        st.caption("Change a value to see how the model's prediction moves.")
        return
    edited = explain_values(model, values, patient.members)
    st.markdown(
        f"With your edits the hazard is **{math.exp(edited.risk - patient.risk):.2f} times** this "
        f"patient's, and the percentile goes from {patient.percentile:.0f} to "
        f"{edited.percentile:.0f} ({edited.risk_group.lower()})."
    )
    ui.figure(survival_figure(patient, edited), "what-if survival")


def similar(patient: PatientExplanation, choice: Choice) -> None:
    if choice.reference is None:
        st.caption("A model holds no patients. Open a cohort with its features to search among.")
        return
    but = choice.patient_id if choice.in_cohort else None
    st.caption("The closest in the features that move the risk most. So few prove nothing.")
    table = similar_patients(choice.reference, patient.values, but=but)
    show_patients(table, choice.reference.cohort, "similar patients")
