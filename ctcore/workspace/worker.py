"""The process that runs one job, which it reads from its input. `launcher` starts it."""

import gc
import json
import os
import sys
import time
import traceback
from dataclasses import asdict
from importlib import import_module
from typing import Any

from filelock import FileLock

from ctcore.errors import InputError
from ctcore.files import write_atomically
from ctcore.progress import Progress
from ctcore.workspace import jobs, launcher
from ctcore.workspace.entry import Entry
from ctcore.workspace.store import Workspace

_POLL_SECONDS = 0.3
_USUAL_MODULES = (
    "ctcore.workspace.requests",
    "ctcore.workspace.models",
    "ctcore.analyses.train.run",
    "ctcore.analyses.train.present",
)


def main() -> None:
    os.umask(0o077)
    if launcher.WARM in sys.argv:
        warm_up()
    if not (order := sys.stdin.read()):
        return
    os.environ["CTCORE_HOME"], job_id = json.loads(order)
    workspace = Workspace.default()
    job = workspace.get("jobs", job_id)
    while any(other.created < job.created for other in jobs.active(workspace)):
        time.sleep(_POLL_SECONDS)
    with FileLock(workspace.root / ".running", mode=0o600):
        carry_out(workspace, job)


def warm_up() -> None:
    """Load what a usual job needs, whatever its cohort."""
    from ctcore.lexicon.factors import shipped_lexicon
    from ctcore.training.start import shipped_atlas

    for module in _USUAL_MODULES:
        import_module(module)
    shipped_lexicon()
    shipped_atlas()
    # The garbage collector need not go through all that again and again.
    gc.freeze()


def carry_out(workspace: Workspace, job: Entry) -> None:
    """Leave the job's result in its folder, or else why there is none."""
    folder = workspace.folder(job)
    try:
        result = json.dumps(_run(workspace, job), allow_nan=False)
        write_atomically(folder / jobs.RESULT_FILE, result.encode())
    except Exception as error:
        write_atomically(folder / jobs.ERROR_FILE, _explain(error).encode())


def _run(workspace: Workspace, job: Entry) -> dict[str, Any]:
    def report(progress: Progress) -> None:
        # Opened for each line, since Windows cannot delete a folder with an open file in it.
        with (workspace.folder(job) / jobs.PROGRESS_FILE).open("a", encoding="utf-8") as log:
            log.write(json.dumps(asdict(progress) | {"clock": time.monotonic()}) + "\n")

    report(Progress("Starting", 0, 1))
    from ctcore.workspace import requests  # a job that waits in the queue stays small

    return requests.carry_out(workspace, job, report)


def _explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return error.text
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or use fewer features."
    if isinstance(error, OSError):
        return f"A file could not be read or written: {error.strerror or error}."
    traceback.print_exception(error)
    return f"An unexpected error stopped it ({type(error).__name__}: {error})."


if __name__ == "__main__":
    main()
