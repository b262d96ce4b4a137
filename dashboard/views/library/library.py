"""Everything that is saved: cohorts, models, results, and the jobs that make them."""

import streamlit as st

from ctcore.workspace import jobs
from ctcore.workspace.entry import Entry, Shelf
from ctcore.workspace.exchange import import_entry
from dashboard import job_panel, state, ui
from dashboard.views.library import row


def shelf(name: Shelf, title: str, entries: list[Entry], note: str) -> None:
    st.subheader(title, anchor=False)
    st.caption(note if entries else "None yet.")
    for entry in entries:
        row.show(entry)
    for unreadable in workspace.unreadable(name):
        row.show_unreadable(unreadable)


view = state.view()
workspace = view.workspace
states = [(job, jobs.state_of(workspace, job)) for job in workspace.entries("jobs")]

if unfinished := [job for job, now in reversed(states) if now != "done"]:
    st.subheader("Jobs", anchor=False)
    for job in unfinished:
        st.caption(ui.text(job.detail))
        job_panel.follow(job)

shelf(
    "cohorts", "Cohorts", [*view.cohorts.values()], "An exported cohort holds its patients' data."
)
if not view.cohorts and st.button("Add a cohort", type="primary"):
    ui.go("cohort")
shelf("models", "Models", [*view.models.values()], "An exported model holds no patient row or id.")
shelf(
    "jobs",
    "Results",
    # The result of training is its model.
    [job for job, now in states if now == "done" and job.task != "train"],
    "Each is kept with its data's hash, settings, seed and versions.",
)

st.subheader("Import", anchor=False)
n_imported = st.session_state.setdefault("n_imported", 0)
upload = st.file_uploader("An exported cohort, model or result", "zip", key=f"import {n_imported}")
if upload:
    with ui.guard(), st.spinner("Checking the file"):
        import_entry(workspace, upload.name, upload.getvalue())
        st.session_state.n_imported += 1  # a new key empties the uploader
        st.rerun()
st.caption(f"All of this is kept in {ui.text(workspace.root)}, on this computer only.")
