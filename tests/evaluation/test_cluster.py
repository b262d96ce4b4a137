"""A real scheduler and two workers, each a process of its own, on loopback."""

import logging
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from distributed import Client

from ctcore import cluster
from ctcore.errors import InputError
from ctcore.evaluation.compare.evaluate import evaluate
from ctcore.evaluation.plan import Plan
from ctcore.reproduce.results import Results
from ctcore.reproduce.run import run_splits
from tests.browser.driver import PATIENCE, free_port
from tests.evaluation.examples import QUICK, patients
from tests.reproduce.examples import study


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address, and its process followed by the workers'."""
    port = free_port()
    address, local = f"tcp://127.0.0.1:{port}", ["--host=127.0.0.1", "--no-dashboard"]
    http = "--dashboard-address=127.0.0.1:0"
    worker = ["worker", address, "--no-nanny", "--nthreads=1", f"--local-directory={tmp_path}"]
    with ExitStack() as stack:
        processes = []
        for words in (["scheduler", f"--port={port}"], worker, worker):
            command = [sys.executable, "-m", "dask", *words, *local, http]
            options = {"stderr": subprocess.DEVNULL, "env": os.environ | {"OMP_NUM_THREADS": "1"}}
            processes.append(stack.enter_context(subprocess.Popen(command, **options)))
            stack.callback(processes[-1].kill)
        with Client(address, timeout=PATIENCE, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
        yield address, processes


def test_results_equal_a_local_run_also_when_a_worker_is_killed(dask, tmp_path):
    address, (_, *workers) = dask
    wanted = {"paper-tl": 2, "cox": 3}
    for folder, scheduler in (("here", None), ("there", address)):
        run_splits(study(), Results(tmp_path / folder), wanted, scheduler=scheduler)
    here, there = (Results(tmp_path / folder).finished() for folder in ("here", "there"))
    for name in wanted:
        for ours, theirs in zip(here[name], there[name], strict=True):
            assert theirs.test_risk == pytest.approx(ours.test_risk, abs=1e-4)

    def kill_one(progress):
        if progress.stage == "Comparing" and progress.done == 2:
            workers[0].kill()

    options = {"plan": Plan(splits=3, sweep={"epochs": [1]}), "pretrain_on": patients(60, seed=1)}
    spread = evaluate(patients(80), QUICK, scheduler=address, on_progress=kill_one, **options)
    assert workers[0].wait(PATIENCE) != 0
    local = evaluate(patients(80), QUICK, **options)
    assert (spread.verdict, spread.sweep) == (local.verdict, local.sweep)
    for name, ours in local.models.items():
        assert spread.models[name].by_split == ours.by_split
        assert spread.models[name].brier.value == pytest.approx(ours.brier.value, abs=1e-5)


def test_large_data_outlives_its_worker_and_a_lost_scheduler_gives_a_message(dask, caplog):
    """Dask warns of a graph over 10 MB, and warnings are errors here."""

    def work(data, seconds):
        time.sleep(seconds)
        return os.getpid(), len(data)

    address, (scheduler, *workers) = dask
    results = cluster.run_each(work, bytes(12_000_000), [0, 1, 1, 1], address)
    first, (pid, _) = next(results)
    next(worker for worker in workers if worker.pid == pid).kill()
    sizes = {position: size for position, (_, size) in results}
    assert sizes == dict.fromkeys({0, 1, 2, 3} - {first}, 12_000_000)

    results = cluster.run_each(work, b"", [0, 30], address)
    next(results)
    logging.getLogger("distributed.client").addHandler(caplog.handler)
    scheduler.terminate()
    with pytest.raises(InputError, match="was lost"):
        next(results)
    assert "Traceback" not in caplog.text


def test_an_address_with_no_scheduler_gives_a_message(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            list(cluster.run_each(max, 1, [2], f"tcp://127.0.0.1:{silent.getsockname()[1]}"))
