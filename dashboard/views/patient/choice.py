"""The three ways to name a patient: from the cohort, from a new file, or in a form."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import streamlit as st

from ctcore.analyses.explain.options import Options
from ctcore.analyses.explain.run import Patient
from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.strata import Cutoff
from ctcore.explain.patient import explain_values
from ctcore.explain.subjects import Subjects, subjects_of
from ctcore.training.trained import Model
from dashboard import matching, state, ui
from dashboard.views.patient import form, tables
from dashboard.views.patient.search import search
from dashboard.views.patient.upload import uploaded
from dashboard.views.risk_groups import cutoff

COHORT, UPLOAD, FORM = "From the cohort", "Upload new patients", "Fill in a form"


@dataclass(frozen=True, eq=False)
class Choice:
    """`cohort` is the patient's file, if any. `reference` is the open cohort, to compare with.

    Only a patient of the open cohort has a `command`.
    """

    patient: Patient
    reference: Subjects | None
    cohort: Cohort | None = None
    command: str = ""


@state.cached
def _has_its_features() -> bool:
    model = state.required_model()
    return any(model.schema.columns_in(model.aligned(ui.need_cohort()).cohort.table))


def choose(explain: Callable[[Model, Cohort, str, Cutoff], Patient]) -> Choice:
    """Only the open cohort's own patients need the model to fit that cohort."""
    entry, cohort = state.model_entry(), state.cohort()
    model, reference = state.required_model() if entry else matching.need_model(), None
    assert entry is not None
    if cohort is not None and _has_its_features():
        reference = subjects_of(model, cohort)
    left, right = st.columns([5, 4], vertical_alignment="bottom")
    source = left.segmented_control(
        "Which patient",
        [UPLOAD, FORM] if cohort is None else [COHORT, UPLOAD, FORM],
        default=FORM if reference is None else COHORT,
        required=True,
        key=state.kept("patient source"),
        label_visibility="collapsed",
    )
    if source == FORM:
        with st.container(border=True):
            values, stratum = form.typed_patient(model)
        typed = explain_values(model, values, stratum=stratum)
        return Choice(Patient(model, replace(typed, cutoff=cutoff.for_patients())), reference)
    if source == COHORT:
        model, cohort = matching.need_model(), ui.need_cohort()
        key = state.kept("patient table", per_model=False)
        listed = st.expander(
            f"Sort and pick from all {len(cohort):,} patients", key=key, on_change="rerun"
        )
        if listed.open:
            with listed:
                tables.everyone(subjects_of(model, cohort))
    else:
        model, cohort = uploaded(entry.id)
        right = st.columns(2)[0]
    with right:
        patient_id = search(cohort) or ui.stop()
    patient = explain(model, cohort, patient_id, cutoff.for_patients())
    request = state.request("explain", Options(patient=patient_id, **cutoff.in_force()))
    command = state.command_of(request, "--json") if source == COHORT else ""
    return Choice(patient, reference, cohort, command)
