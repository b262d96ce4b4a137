"""Jobs: each runs in a process of its own, one at a time, and outlives the dashboard.

A job's state is read from its folder and from whether its process lives. It is never stored, so a
job that was killed cannot go on claiming to run.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import psutil

from ctcore.analyses.request import Request
from ctcore.errors import InputError
from ctcore.files import write_atomically
from ctcore.progress import Progress
from ctcore.versions import versions
from ctcore.workspace import launcher
from ctcore.workspace.entry import Entry
from ctcore.workspace.store import Unreadable, Workspace

RESULT_FILE = "result.json"
ERROR_FILE = "error.txt"
PROGRESS_FILE = "progress.jsonl"
_WORKER_FILE = "worker"
_EXIT_FILE = "exit"
_CANCELLED_FILE = "cancelled"
_SECONDS_TO_DIE = 3

State = Literal["queued", "running", "done", "failed", "cancelled"]
ACTIVE: tuple[State, ...] = ("queued", "running")


@dataclass(frozen=True)
class Timeline:
    """Every step reported so far, and an estimate for the stage in hand."""

    steps: list[Progress]
    seconds_left: float | None


def describe_job(
    request: Request,
    *,
    name: str,
    cohort: Entry,
    model: Entry | None = None,
    command: str = "",
    page: str = "",
) -> Entry:
    sources = [cohort, model] if model else [cohort]
    return Entry(
        shelf="jobs",
        name=name,
        detail=cohort.name,
        task=request.task,
        page=page,
        options=request.to_json(),
        cohort=cohort.id,
        model=model.id if model else None,
        derived_from=tuple(id for source in sources for id in (source.id, *source.derived_from)),
        digest=cohort.digest,
        simulated=cohort.simulated,
        time_unit=cohort.time_unit,
        command=command,
        versions=versions(),
    )


def submit(workspace: Workspace, job: Entry) -> Entry:
    """The worker is told of the job only once that is saved."""
    worker = launcher.next_worker()
    try:
        with workspace.adding(job) as folder:
            write_atomically(folder / _WORKER_FILE, worker.address.encode())
    except BaseException:
        worker.dismiss()
        raise
    attend = partial(_attend, worker, workspace, job)
    threading.Thread(target=attend, name=job.id, daemon=True).start()
    return job


def _attend(worker: launcher.Worker, workspace: Workspace, job: Entry) -> None:
    if code := worker.run(workspace.root, job.id):
        with suppress(OSError):  # the job was deleted, or the disk is full
            write_atomically(workspace.folder(job) / _EXIT_FILE, str(code).encode())


def process_of(workspace: Workspace, job: Entry) -> psutil.Process | None:
    return launcher.process_at(_text(workspace.folder(job) / _WORKER_FILE))


def state_of(workspace: Workspace, job: Entry) -> State:
    folder = workspace.folder(job)
    if not (folder / RESULT_FILE).exists() and process_of(workspace, job):
        return "running" if (folder / PROGRESS_FILE).exists() else "queued"
    if (folder / RESULT_FILE).exists():  # asked again: the worker may have finished just now
        return "done"
    return "cancelled" if (folder / _CANCELLED_FILE).exists() else "failed"


def active(workspace: Workspace) -> list[Entry]:
    """The queue, in the order in which it runs."""
    jobs = reversed(workspace.entries("jobs"))
    return [job for job in jobs if state_of(workspace, job) in ACTIVE]


def timeline(workspace: Workspace, job: Entry) -> Timeline:
    lines = _text(workspace.folder(job) / PROGRESS_FILE).split("\n")[:-1]  # whole lines only
    records = [json.loads(line) for line in lines]
    clock = [record.pop("clock") for record in records]
    steps = [Progress(**record) for record in records]
    first = len(steps) - 1
    while first > 0 and _same_stage(steps[first - 1], steps[first]):
        first -= 1
    if not steps or steps[-1].done == steps[first].done:
        return Timeline(steps, None)
    pace = (clock[-1] - clock[first]) / (steps[-1].done - steps[first].done)
    return Timeline(steps, pace * (steps[-1].total - steps[-1].done))


def _same_stage(before: Progress, after: Progress) -> bool:
    return before.stage == after.stage and before.done <= after.done


def cause_of_failure(workspace: Workspace, job: Entry) -> str:
    folder = workspace.folder(job)
    if message := _text(folder / ERROR_FILE):
        return message
    for attendant in threading.enumerate():
        if attendant.name == job.id:  # it writes the exit code just after the process has gone
            attendant.join(_SECONDS_TO_DIE)
    if not (code := int(_text(folder / _EXIT_FILE) or 0)):
        return "Its process ended early. The computer may have shut down, or the disk may be full."
    how = f"signal {-code}" if code < 0 else f"exit code {code}"
    return f"Its process was killed ({how}), as happens when the computer runs out of memory."


def result_of(workspace: Workspace, job: Entry) -> dict[str, Any]:
    try:
        return json.loads((workspace.folder(job) / RESULT_FILE).read_bytes())
    except ValueError as error:
        raise InputError("This result is damaged. Delete it in the Library.") from error


def cancel(workspace: Workspace, job: Entry) -> None:
    if process := process_of(workspace, job):
        with suppress(OSError):  # a full disk must not keep a job from stopping
            write_atomically(workspace.folder(job) / _CANCELLED_FILE, b"")
        family = [process]  # on Windows, an environment's Python only starts the real one
        with suppress(psutil.NoSuchProcess):
            family += process.children(recursive=True)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        # Until they are gone they may still write, and Windows cannot remove their folder.
        psutil.wait_procs(family, timeout=_SECONDS_TO_DIE)


def run_again(workspace: Workspace, job: Entry) -> Entry:
    """Queue the same work under a new id, in place of the job that failed."""
    fresh = Entry(**job.model_dump(exclude={"id", "created", "versions"}), versions=versions())
    submit(workspace, fresh)
    workspace.remove(job)
    return fresh


def delete(workspace: Workspace, entry: Entry | Unreadable) -> None:
    """Remove an entry and all that derives from it, after stopping any job among them."""
    for other in [entry, *workspace.dependants(entry)]:
        if isinstance(other, Entry) and other.shelf == "jobs":
            cancel(workspace, other)
    workspace.remove(entry)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        return ""
