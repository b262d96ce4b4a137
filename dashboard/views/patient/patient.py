"""One patient: their risk, and what the model makes of each of their features."""

from functools import lru_cache, partial

import streamlit as st

from ctcore.analyses.explain import patient as present
from ctcore.analyses.explain.run import Patient
from ctcore.figures.export import file_name
from ctcore.report.patient import patient_page
from dashboard import blocks, state, ui
from dashboard.views.patient import risk
from dashboard.views.patient.choice import choose

# While only the fragment runs, an edit or a fold does not explain the same patient again.
explain = lru_cache(maxsize=1)(Patient.of)


def show_patient() -> None:
    choice = choose(explain)
    patient, name = choice.patient, present.name(choice.patient)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(ui.text(name), anchor=False, width="stretch")
        page = partial(patient_page, patient, choice.cohort)
        ui.download("One-page summary", page, file_name(name, ".html"))
    blocks.draw([*present.answer(patient), *present.drivers(patient), *patient.explanation.notices])
    edited = risk.what_if(patient) if choice.cohort else None
    risk.outlook(patient.explanation, edited)
    risk.maps(choice)

    key = state.kept("similar patients", per_model=False)
    similar = st.expander("The most similar patients", key=key, on_change="rerun")
    if similar.open:
        with similar:
            risk.similar(choice)
    blocks.fold(present.method(patient), choice.command)


ui.run_as_fragment(show_patient)
