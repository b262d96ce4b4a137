"""Files to hand on: a report on the cohort, a manuscript's folder, or a page on one patient."""

import base64
from dataclasses import replace
from functools import partial

import streamlit as st

from ctcore.analyses.request import Inputs, Request
from ctcore.figures.export import file_name
from ctcore.render.html import as_html
from ctcore.report.analysis import analyse
from ctcore.report.cohort import cohort_document
from ctcore.report.options import ReportOptions
from ctcore.report.patient import patient_report
from ctcore.workspace.commands import reading_flags
from ctcore.workspace.requests import request_of, same_work
from dashboard import blocks, job_panel, matching, state, ui
from dashboard.job_panel import record_of
from dashboard.views.patient.search import search
from dashboard.views.report import options
from dashboard.views.risk_groups import cutoff

TASK = "report"
TO_HTML, TO_FOLDER = "--out=report.html", "--manuscript=manuscript"
PREVIEW_HEIGHT = 760


def request_for(chosen: ReportOptions, flag: str) -> Request:
    """With the command that repeats it, which its file names."""
    command = state.command_of(state.request(TASK, chosen), flag)
    return state.request(TASK, replace(chosen, command=command))


def html_of(chosen: ReportOptions) -> str | None:
    """A finished report is drawn again in another style. Until there is one, this shows its job."""
    request, entry = request_for(chosen, TO_HTML), state.cohort_entry()
    job = same_work(state.view().workspace, request, entry) if entry else None
    if job and "records" in record_of(job.id):
        same_style = request_of(job).options.flags() == chosen.flags()
        if same_style and not request_of(job).options.manuscript:
            return record_of(job.id)["html"]
        return state.once((job.id, repr(request)), partial(redrawn, job.id, request.options))
    result = job_panel.result(
        request, title="Report", button="Make the report", page=TASK, flags=[TO_HTML]
    )
    return result["html"] if result else None


def redrawn(job_id: str, chosen: ReportOptions) -> str:
    inputs = Inputs(cohort=cohort, rest=state.rest(), model=model, earlier=record_of(job_id))
    analysis = state.once((job_id, "analysis"), partial(analyse, chosen.unstyled(), inputs))
    return as_html(cohort_document(replace(analysis, options=chosen)))


def manuscript_of(chosen: ReportOptions) -> str | None:
    """The folder's zip file, in base 64. Until it is drawn, this shows its job."""
    entry = state.cohort_entry()
    if entry is None or (cohort.outcome.timed and not cohort.time_unit):
        st.info("A manuscript must say what unit its times are in. Choose it above.")
        return None
    added = reading_flags(state.view().workspace, state.request(TASK), entry)
    reading = (*entry.arguments[1:], *added)
    request = request_for(replace(chosen, manuscript=True, reading=reading), TO_FOLDER)
    result = job_panel.result(
        request, title="Manuscript", button="Make the files", page=TASK, flags=[TO_FOLDER]
    )
    return result["manuscript"] if result else None


@st.fragment
@ui.guard()
def one_patient() -> None:
    st.subheader("One patient", anchor=False)
    st.write("One page: their risk and what drives it. It shows their id and values.")
    if patient := search(cohort):
        summary = partial(patient_report, model, cohort, patient, cutoff.for_patients())
        ui.download("Download the summary", summary, file_name(f"patient {patient}", ".html"))


cohort, model = ui.need_cohort(), matching.need_model()
model.values(cohort)  # refuse a model that does not fit, before anything is queued
whole, manuscript, single = st.columns(3, border=True)
html, chosen = None, None

with ui.guard():
    cohort.require_outcome()
    chosen = options.ask(cohort)

with whole, ui.guard():
    st.subheader("The cohort", anchor=False)
    st.write(
        "One HTML file with the patients, methods, results, limits and the TRIPOD+AI items. It "
        "opens without a network and holds no patient's id. For a PDF, print it."
    )
    if chosen and (html := html_of(chosen)):
        name = file_name(f"report {cohort.name}", ".html")
        ui.download("Download the report", html, name)

with manuscript:
    st.subheader("A manuscript", anchor=False)
    st.write(
        "A paper's methods and results in Word, with its supplement. The folder also has each "
        "figure at a journal's widths, its numbers, and your choices, to repeat it from."
    )
    if chosen and (folder := manuscript_of(chosen)):
        content = partial(base64.b64decode, folder)
        ui.download("Download the folder", content, file_name(f"manuscript {cohort.name}", ".zip"))

with single:
    one_patient()

if chosen and html:
    st.iframe(html, height=PREVIEW_HEIGHT)
    blocks.fold([], state.command_of(state.request(TASK, chosen), TO_HTML))
