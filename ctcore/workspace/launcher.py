"""Start the processes that run jobs, one of them ahead of its job.

Importing torch takes about as long as training on a few hundred patients, so a page that offers a
job has a spare worker do that while the user chooses. The spare ends with the process that made it.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from ctcore.workspace.entry import new_id

WARM = "--warm"
THREADS = "OMP_NUM_THREADS"

_not_inherited: set[str] = set()


def keep_to_one_thread() -> None:
    """For this process and not its workers, unless the user chose. Call before NumPy is imported.

    A page's calculations are small, and idle threads would spin on the cores of the browser.
    """
    if THREADS not in os.environ:
        os.environ[THREADS] = "1"
        _not_inherited.add(THREADS)


class Worker:
    """A process that waits to be told its job. Without one, it ends when its input closes."""

    def __init__(self, *flags: str) -> None:
        detached = 0
        if sys.platform == "win32":
            detached = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        name = new_id()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ctcore.workspace.worker", name, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env={name: text for name, text in os.environ.items() if name not in _not_inherited},
            start_new_session=True,
            creationflags=detached,
        )
        self.address = f"{self.process.pid} {name}"

    def run(self, root: Path, job_id: str) -> int:
        """Hand over a job of the workspace at `root`, and return the exit code once it ends."""
        self.process.communicate(json.dumps([str(root), job_id]).encode())
        return self.process.returncode

    def dismiss(self) -> None:
        self.process.kill()
        self.process.communicate()


_spares: list[Worker] = []
_turn = threading.Lock()


def warm_up() -> Worker:
    """Have a spare worker load what a job needs, unless there is one already."""
    with _turn:
        if not _spares:
            _spares.append(Worker(WARM))
        return _spares[0]


def next_worker() -> Worker:
    """The spare one, or else a new one."""
    with _turn:
        spare = _spares.pop() if _spares else None
    if spare and spare.process.poll() is None:
        return spare
    if spare:
        spare.dismiss()
    return Worker()


@atexit.register
def dismiss_spare() -> None:
    with _turn:
        while _spares:
            _spares.pop().dismiss()


def process_at(address: str) -> psutil.Process | None:
    """Process numbers are reused, so the worker's name must be on the command line too."""
    with suppress(ValueError, psutil.Error):
        pid, name = address.split()
        if name in (process := psutil.Process(int(pid))).cmdline():
            return process
    return None
