"""Files to hand on: a report on the cohort, a manuscript's folder, or a page on one patient."""

import base64
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from ctcore.figures.export import file_name
from ctcore.report.options import ReportOptions
from ctcore.report.patient import patient_report
from ctcore.workspace.requests import request_of
from dashboard import job_panel, matching, state, ui
from dashboard.views.patient.search import search
from dashboard.views.report import options

TASK = "report"
PREVIEW_HEIGHT = 760


def made(chosen: ReportOptions, title: str, button: str, *flags: str) -> dict[str, Any] | None:
    """The file names the command that repeats it. One that an earlier version saved does not."""
    request = state.request(TASK, chosen)
    if all(request_of(job).to_json() != request.to_json() for job in job_panel.of_cohort(TASK)):
        request = state.request(TASK, replace(chosen, command=state.command_of(request, *flags)))
    return job_panel.result(request, title=title, button=button, page=TASK, flags=flags)


@st.fragment
@ui.guard()
def one_patient() -> None:
    st.subheader("One patient", anchor=False)
    st.write("One page: their risk and what drives it. It shows their id and values.")
    if patient := search(cohort):
        summary = partial(patient_report, model, cohort, patient)
        ui.download("Download the summary", summary, file_name(f"patient {patient}", ".html"))


cohort, model = ui.need_cohort(), matching.need_model()
model.values(cohort)  # refuse a model that does not fit, before anything is queued
whole, manuscript, single = st.columns(3, border=True)
report, chosen, to_html = None, None, "--out=report.html"

with ui.guard():
    cohort.require_outcome()
    chosen = options.ask(cohort)

with whole:
    st.subheader("The cohort", anchor=False)
    st.write(
        "One HTML file with the patients, methods, results, limits and the TRIPOD+AI items. It "
        "opens without a network and holds no patient's id. For a PDF, print it."
    )
    if chosen and (report := made(chosen, "Report", "Make the report", to_html)):
        name = file_name(f"report {cohort.name}", ".html")
        ui.download("Download the report", report["html"], name)

with manuscript:
    st.subheader("A manuscript", anchor=False)
    st.write(
        "A folder with each figure as PDF, SVG and PNG at a journal's widths, the numbers behind "
        "each as CSV, and the tables and methods in Word."
    )
    how = "Manuscript", "Make the files", "--manuscript=manuscript"
    if chosen and (files := made(replace(chosen, manuscript=True), *how)):
        content, report = partial(base64.b64decode, files["manuscript"]), report or files
        ui.download("Download the folder", content, file_name(f"manuscript {cohort.name}", ".zip"))

with single:
    one_patient()

if chosen and report:
    st.iframe(report["html"], height=PREVIEW_HEIGHT)
    with st.expander("Method"):
        ui.repeat(state.command_of(state.request(TASK, chosen), to_html))
