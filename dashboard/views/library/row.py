"""One saved item in the Library, and what can be done with it."""

import base64
from functools import partial

import streamlit as st

from ctcore.figures.export import file_name
from ctcore.training.saved.manifest import ATLAS, read_manifest
from ctcore.workspace import jobs
from ctcore.workspace.entry import Entry
from ctcore.workspace.exchange import export_entry, export_suffix, import_notice
from ctcore.workspace.store import Unreadable
from dashboard import job_panel, model_card, state, ui
from dashboard.pages import PAGES
from dashboard.views.cohort import draft

_LONGEST_NAME, _REPORT_HEIGHT = 120, 520
_RECORDED = ("cohorts", "models", "jobs")
_row = partial(st.container, border=True, horizontal=True, wrap=False, vertical_alignment="center")


def show(entry: Entry) -> None:
    workspace = state.view().workspace
    saved = "" if entry.shipped else f"{entry.created.astimezone():%d %b %Y, %H:%M}"
    detail = model_card.facts(entry) if entry.shelf == "models" else entry.detail
    facts = " · ".join(filter(None, [detail, "simulated" if entry.simulated else "", saved]))
    key = f"{entry.shelf}-{entry.id}"
    with _row(key=key):
        st.markdown(f"**{ui.text(entry.name)}**  \n:small[{ui.text(facts)} ]", width="stretch")
        button = partial(st.button, type="tertiary")
        if _can_open(entry) and button("Open", key=f"open {key}"):
            _open(entry)
        if entry.shelf in _RECORDED and button("Details", key=f"details {key}"):
            _details(entry)
        if entry.shelf != "uploads":
            st.download_button(
                "Export",
                partial(export_entry, workspace, entry),
                file_name(entry.name, export_suffix(entry)),
                key=f"export {key}",
                on_click="ignore",
                type="tertiary",
            )
        if entry.shelf == "models" and button(
            "Calculator", key=f"calculator {key}", disabled=entry.id == ATLAS
        ):
            _calculator(entry)
        if button("Rename", key=f"rename {key}", disabled=entry.shipped):
            _rename(entry)
        if button("Delete", key=f"delete {key}", disabled=entry.shipped):
            _delete(entry, entry.name)


def show_unreadable(item: Unreadable) -> None:
    with _row():
        st.markdown(f"**{ui.text(item.id)}** cannot be opened. {item.reason}", width="stretch")
        if st.button("Delete", key=f"delete {item.shelf}-{item.id}", type="tertiary"):
            _delete(item, item.id)


def _can_open(entry: Entry) -> bool:
    if entry.shelf == "jobs":
        on_its_page = entry.cohort in state.view().cohorts and entry.page in PAGES
        return on_its_page or entry.task == "report"
    return entry.shelf in _RECORDED


def _open(entry: Entry) -> None:
    if entry.shelf == "cohorts":
        state.choose(entry.id)
        draft.set_aside()
        ui.go("cohort")
    if entry.shelf == "models":
        state.choose(entry.cohort, entry.id)
        ui.go("train" if entry.cohort else "patient")
    if entry.task == "report":
        _report(entry)
        return
    state.choose(entry.cohort, entry.model)
    job_panel.reopen(entry)
    ui.go(entry.page)


@st.dialog("Details", width="large")
def _details(entry: Entry) -> None:
    workspace = state.view().workspace
    st.write(f"**{ui.text(entry.name)}**")
    with ui.guard():
        record = entry.model_dump(include={"digest", "where", "options", "versions"})
        if entry.shelf == "models":
            manifest = read_manifest(workspace.model_folder(entry.id))
            model_card.show(entry, manifest)
            if notice := import_notice(workspace, entry):
                st.info(notice)
            summary = manifest.summary
            record |= {"digest": summary.digest, "versions": summary.versions}
            record |= {"options": vars(manifest.settings) | {"seed": summary.seed}}
        if entry.shelf == "jobs" and entry.task != "report":
            st.json({"Result": jobs.result_of(workspace, entry)}, expanded=1)
        names = {"digest": "Data hash", "where": "Filters", "options": "Settings"}
        st.json({names.get(k, k.title()): v for k, v in record.items() if v}, expanded=1)
        if entry.command:
            ui.repeat(entry.command)


@st.dialog("An offline calculator")
def _calculator(entry: Entry) -> None:
    from ctcore.calculator.page import export_html
    from ctcore.training.saved.storage import load_model

    with ui.guard(), st.spinner("Making the file"):
        page = export_html(load_model(state.view().workspace.model_folder(entry.id)))
        st.write(
            "One file that another centre opens in a browser, with nothing to install. It scores "
            "their patients, validates the model on them, and saves summary figures for you to "
            "pool. It holds no patient's row or id, and sends nothing anywhere."
        )
        ui.download("Download the calculator", page, file_name(entry.name, ".html"))


@st.dialog("A saved report", width="large")
def _report(job: Entry) -> None:
    """As it was made, whatever the Report page's choices are now."""
    result = jobs.result_of(state.view().workspace, job)
    with st.container(horizontal=True):
        ui.download("Download the report", result["html"], file_name(job.name, ".html"))
        if result.get("manuscript"):
            folder = partial(base64.b64decode, result["manuscript"])
            ui.download("Download the folder", folder, file_name(job.name, ".zip"))
    st.iframe(result["html"], height=_REPORT_HEIGHT)


@st.dialog("Rename")
def _rename(entry: Entry) -> None:
    workspace = state.view().workspace
    with st.form("rename", border=False), ui.guard():
        name = st.text_input("New name", entry.name, max_chars=_LONGEST_NAME).strip()
        if st.form_submit_button("Save", type="primary") and name:
            workspace.update(entry, name=workspace.free_name(entry.shelf, name, owner=entry.id))
            st.rerun()


@st.dialog("Delete")
def _delete(entry: Entry | Unreadable, name: str) -> None:
    st.write(f"Delete **{ui.text(name)}**? This cannot be undone.")
    doomed = [other for other in state.view().workspace.dependants(entry) if other.task != "train"]
    if doomed:
        st.write("These were made from it, and go with it. Export first any that you want to keep.")
        st.write("\n".join(f"- {ui.text(other.name)}" for other in reversed(doomed)))
    with ui.guard():
        if st.button("Delete for good", type="primary"):
            state.delete(entry)
            st.rerun()
