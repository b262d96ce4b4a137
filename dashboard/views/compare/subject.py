"""What is compared: a transformer that is trained afresh, or the open model as it is."""

from dataclasses import replace
from typing import NoReturn

import streamlit as st

from ctcore.analyses.compare.options import Options
from ctcore.analyses.recipe import Recipe
from ctcore.analyses.request import NoOptions, Request
from ctcore.workspace.entry import Entry
from ctcore.workspace.requests import request_of
from dashboard import job_panel, state, ui
from dashboard.views.compare import pooled

TASK = "evaluate"
AFRESH, SAVED, ELSEWHERE, EARLIER = (
    "Train afresh on this cohort",
    "Validate the open model as it is",
    "Validate it on another cohort",
    "Train as in the comparison that was opened",
)


def ask() -> tuple[Request, Options, str]:
    """The request without its options, those of the last comparison that fits, and their prefix.

    A request without a recipe judges the open model as it is.
    """
    subjects = _subjects()
    job = _last_job(list(subjects.values()))
    usual, chosen = Options(), next(iter(subjects))
    if job:
        usual, earlier = request_of(job).options, _subject_of(job)
        chosen = next((name for name, request in subjects.items() if request == earlier), EARLIER)
        subjects[chosen] = earlier
    prefix = f"compare:{job.id if job else ''}{state.recall(job_panel.TIMES_OPENED) or ''}"
    model = state.model_entry()
    choices = [*subjects, *([ELSEWHERE] if model else []), pooled.POOLED]
    chosen = st.radio(
        "The transformer", choices, choices.index(chosen), horizontal=True,
        label_visibility="collapsed", key=state.kept(prefix),
    )  # fmt: skip
    if chosen == pooled.POOLED:
        pooled.show()
    if model and chosen == ELSEWHERE:
        _another_cohort(model, prefix)
    return subjects[chosen], usual, prefix


def _another_cohort(model: Entry, prefix: str) -> NoReturn:
    """Open one of the Library's other cohorts, and keep the model open."""
    view = state.view()
    others = {
        id: entry.name
        for id, entry in view.cohorts.items()
        if entry != view.cohort and id != model.cohort
    }
    st.write(
        "The strongest test of a model is on patients from elsewhere, such as another hospital. "
        "It scores them as it is, with no more training."
    )
    if not others:
        message = "Add their file first. Then choose this model in the sidebar, and come back."
        ui.empty(message, "Add a cohort", "cohort")
    key = state.kept("compare/other cohort")
    other = st.selectbox("Cohort", others, format_func=others.__getitem__, width=420, key=key)
    if st.button("Open it with this model", type="primary"):
        state.remember(prefix, next(iter(_subjects())))
        state.choose(other, model.id)
        st.rerun()
    ui.stop()


def _subjects() -> dict[str, Request]:
    """The usual one comes first: this cohort's model is repeated, and another's is validated."""
    cohort, model = state.cohort_entry(), state.model_entry()
    afresh = Request(task=TASK, recipe=Recipe())
    if not cohort or not model:
        return {AFRESH: afresh}
    if cohort.id in model.derived_from:
        return {AFRESH: _subject_of(model), SAVED: state.request(TASK)}
    return {SAVED: state.request(TASK), AFRESH: afresh}


def _subject_of(entry: Entry) -> Request:
    """The request that made a model or a comparison, as a comparison without its options."""
    return replace(request_of(entry), task=TASK, options=NoOptions())


def _last_job(subjects: list[Request]) -> Entry | None:
    """The one just started or opened, until another model is chosen. Otherwise the newest."""
    model, pair = state.model_entry(), state.key("")
    jobs = [job for job in job_panel.of_cohort(TASK) if job.model in (None, model and model.id)]
    for job in jobs:
        if job.id == st.session_state.get("foremost job"):
            if st.session_state.get("compared", [None])[0] != job.id:
                st.session_state.compared = (job.id, pair)
            if st.session_state.compared[1] == pair:
                return job
    return next((job for job in jobs if _subject_of(job) == subjects[0]), None)
