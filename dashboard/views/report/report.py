"""One file to hand to a colleague: on the whole cohort, or on one patient."""

from functools import partial

import streamlit as st

from ctcore.explain.patient import row_of
from ctcore.figures.export import file_name
from ctcore.report.patient import patient_report
from dashboard import job_panel, matching, state, ui

MOST_LISTED = 3000
PREVIEW_HEIGHT = 760

cohort, model = ui.need_cohort(), matching.need_model()
model.values(cohort)  # refuse a model that does not fit, before anything is queued
st.write("A report is one HTML file that opens without a network. For a PDF, print it.")
whole, single = st.columns(2, border=True)
html = None

with whole, ui.guard():
    st.subheader("The cohort", anchor=False)
    st.write(
        "Patient flow, baseline table, methods, comparison with baselines, calibration, curves, "
        "features, networks and limits. It holds no patient's id."
    )
    cohort.require_outcome()
    request, flags = state.request("report"), ["--out=report.html"]
    made = job_panel.result(
        request, title="Report", button="Make the report", page="report", flags=flags
    )
    if made:
        html = made["html"]
        ui.download("Download the report", html, file_name(f"report {cohort.name}", ".html"))

with single, ui.guard():
    st.subheader("One patient", anchor=False)
    st.write("One page: risk, survival curve and what drives them. It shows their id and values.")
    listed = cohort.ids[:MOST_LISTED]
    patient = st.selectbox(
        "Patient", listed, accept_new_options=len(listed) < len(cohort), key=state.key("report on")
    )
    assert patient is not None
    row_of(cohort, patient)
    summary = partial(patient_report, model, cohort, patient)
    ui.download("Download the summary", summary, file_name(f"patient {patient}", ".html"))

if html:
    st.iframe(html, height=PREVIEW_HEIGHT)
    with st.expander("Method"):
        ui.repeat(state.command_of(request, *flags))
