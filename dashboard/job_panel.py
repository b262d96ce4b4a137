"""Jobs on a page: start one, follow it, cancel it, or learn why it failed."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from ctcore.analyses.request import Request
from ctcore.errors import InputError
from ctcore.progress import Progress
from ctcore.workspace import jobs, launcher
from ctcore.workspace.entry import Entry
from ctcore.workspace.requests import request_of
from dashboard import state, ui

# A job's end is looked for more often than its charts are drawn.
_DRAW_SECONDS, _POLL_SECONDS = 1.0, 0.35

ShowSteps = Callable[[list[Progress]], None]

TIMES_OPENED = "jobs opened"


def result(
    request: Request, *, title: str, button: str | None, page: str, flags: Sequence[str] = ()
) -> dict[str, Any] | None:
    """The saved result of this very work. Until there is one, show its button or its progress."""
    cohort, wanted = state.cohort_entry(), request.to_json()
    same_unit = (j for j in of_cohort(request.task) if cohort and j.time_unit == cohort.time_unit)
    job = next((j for j in same_unit if request_of(j).to_json() == wanted), None)
    if job is None:
        if button is None or st.button(button, type="primary", key=f"start:{request.task}:{title}"):
            start(request, title=title, page=page, flags=flags)
            st.rerun()
        expect_job()
        return None
    if jobs.state_of(state.view().workspace, job) == "done":
        return jobs.result_of(state.view().workspace, job)
    follow(job)
    return None


@state.cached
def record_of(job_id: str) -> dict[str, Any]:
    """What a finished job kept of its result."""
    workspace = state.view().workspace
    return jobs.result_of(workspace, workspace.get("jobs", job_id))


def expect_job() -> None:
    """A job is on offer, so have its worker ready. One that is under way keeps the processor."""
    if not jobs.active(state.view().workspace):
        launcher.warm_up()


def bring_forward(job: Entry) -> None:
    st.session_state["foremost job"] = job.id


def reopen(job: Entry) -> None:
    """Have its page show this job, whatever was chosen there since it ran."""
    state.remember(TIMES_OPENED, state.recall(TIMES_OPENED, 0) + 1)
    bring_forward(job)


def of_cohort(task: str) -> list[Entry]:
    """The open cohort's jobs, newest first."""
    cohort = state.cohort_entry()
    return [
        job
        for job in state.view().workspace.entries("jobs")
        if cohort and (job.task, job.cohort) == (task, cohort.id)
    ]


def start(request: Request, *, title: str, page: str, flags: Sequence[str] = ()) -> None:
    """`flags` complete the command that repeats it, such as by saying where to write."""
    cohort = state.cohort_entry()
    if cohort is None:
        raise InputError("This needs a cohort. Add one on the Cohort page.")
    # A comparison that only started from a model stays when that model is deleted.
    needs_model = request.recipe is None or request.task == "train"
    model = state.view().models.get(request.model or "") if needs_model else None
    job = jobs.describe_job(
        request,
        name=title,
        cohort=cohort,
        model=model,
        command=state.command_of(request, *flags),
        page=page,
    )
    bring_forward(jobs.submit(state.view().workspace, job))


def follow(job: Entry, show_steps: ShowSteps | None = None) -> None:
    """A job that is not done: its progress, or why it stopped."""
    workspace = state.view().workspace
    if (now := jobs.state_of(workspace, job)) in ("failed", "cancelled"):
        _stopped(job, now)
    else:
        _live(job, show_steps)


def _stopped(job: Entry, how: jobs.State) -> None:
    workspace = state.view().workspace
    if how == "cancelled":
        st.info(f"**{ui.text(job.name)}** was cancelled.")
    else:
        cause = jobs.cause_of_failure(workspace, job)
        st.error(f"**{ui.text(job.name)}** failed. {ui.text(cause)}")
    with st.container(horizontal=True):
        if st.button("Run again", key=f"again:{job.id}"):
            jobs.run_again(workspace, job)
            st.rerun()
        if st.button("Dismiss", key=f"dismiss:{job.id}", type="tertiary"):
            jobs.delete(workspace, job)
            st.rerun()


@st.fragment(run_every=_DRAW_SECONDS)
def _live(job: Entry, show_steps: ShowSteps | None) -> None:
    workspace = state.view().workspace
    if jobs.state_of(workspace, job) not in jobs.ACTIVE:
        st.rerun()
    timeline = jobs.timeline(workspace, job)
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            _bar(job, timeline)
            st.button("Cancel", key=f"cancel:{job.id}", on_click=jobs.cancel, args=(workspace, job))
        if show_steps:
            show_steps(timeline.steps)
        st.caption("You can use other pages meanwhile, or close the browser.")


def watch() -> None:
    """While jobs are under way, show the first, and refresh the page when any of them ends."""
    if queue := jobs.active(state.view().workspace):
        _watch([job.id for job in queue])


@st.fragment(run_every=_POLL_SECONDS)
def _watch(ids: list[str]) -> None:
    workspace = state.view().workspace
    queue = jobs.active(workspace)
    if [job.id for job in queue] != ids:
        st.rerun()
    _bar(queue[0], jobs.timeline(workspace, queue[0]))
    if len(queue) > 1:
        st.caption(f"{len(queue) - 1} more waiting")


def _bar(job: Entry, timeline: jobs.Timeline) -> None:
    share, status = 0.0, "Waiting for its turn"
    if timeline.steps:
        step = timeline.steps[-1]
        share, status = min(step.done / max(step.total, 1), 1.0), step.stage
    if timeline.seconds_left:
        status += f", about {_duration(timeline.seconds_left)} left"
    st.progress(share, f"**{ui.text(job.name)}** · {ui.text(status)}")


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
