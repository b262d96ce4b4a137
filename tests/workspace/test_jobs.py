import errno
import json
import os
import time

import psutil
import pytest

from ctcore.analyses.recipe import Recipe
from ctcore.analyses.request import Request
from ctcore.training.saved.manifest import read_summary
from ctcore.workspace import jobs, launcher, worker

ENDLESS = Request(task="train", recipe=Recipe(changes={"epochs": 10_000}))
QUICK = Request(task="train", recipe=Recipe(changes={"epochs": 2}), seed=7)


def submit(workspace, cohort, request):
    job = jobs.describe_job(request, name="Training", cohort=cohort, command="ctcore …")
    return jobs.submit(workspace, job)


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def unstarted(workspace, cohort, request=QUICK):
    job = jobs.describe_job(request, name="Training", cohort=cohort)
    with workspace.adding(job):
        return job


def test_jobs_take_turns_and_a_killed_one_runs_again(workspace, saved):
    first, second, third = (submit(workspace, saved, how) for how in (ENDLESS, QUICK, QUICK))

    def states():
        return [jobs.state_of(workspace, job) for job in (first, second, third)]

    wait_until(lambda: states()[0] == "running")
    assert states() == ["running", "queued", "queued"]
    for job in (second, third):
        assert jobs.timeline(workspace, job).steps == []
    jobs.cancel(workspace, third)
    jobs.process_of(workspace, second).kill()
    wait_until(lambda: "killed" in jobs.cause_of_failure(workspace, second))
    again = jobs.run_again(workspace, second)
    jobs.cancel(workspace, first)
    wait_until(lambda: not jobs.active(workspace))

    assert [jobs.state_of(workspace, job) for job in workspace.entries("jobs")] == [
        "done",
        "cancelled",
        "cancelled",
    ]
    model = workspace.get("models", jobs.result_of(workspace, again)["model"])
    summary = read_summary(workspace.model_folder(model.id))
    assert (summary.seed, summary.digest) == (7, saved.digest)
    assert (model.cohort, model.options, model.command) == (saved.id, QUICK.to_json(), "ctcore …")
    assert jobs.timeline(workspace, again).steps[-1].done == 2


def test_a_spare_worker_takes_one_job_and_a_dead_one_is_replaced(workspace, saved):
    spare = launcher.warm_up()
    assert launcher.warm_up() is spare
    job = submit(workspace, saved, ENDLESS)
    assert jobs.process_of(workspace, job).pid == spare.process.pid
    wait_until(lambda: jobs.state_of(workspace, job) == "running")

    dead = launcher.warm_up().process
    dead.kill()
    dead.wait()
    assert jobs.state_of(workspace, submit(workspace, saved, QUICK)) == "queued"


@pytest.mark.parametrize(("chosen", "of_pages"), [(None, "1"), ("3", "3")])
def test_a_worker_does_not_inherit_the_pages_one_thread(monkeypatch, chosen, of_pages):
    others = {name: text for name, text in os.environ.items() if name != launcher.THREADS}
    monkeypatch.setattr(os, "environ", others | ({launcher.THREADS: chosen} if chosen else {}))
    monkeypatch.setattr(launcher, "_not_inherited", set())
    launcher.keep_to_one_thread()
    idle = launcher.Worker()
    wait_until(lambda: launcher.process_at(idle.address))
    inherited = psutil.Process(idle.process.pid).environ().get(launcher.THREADS)
    idle.dismiss()
    assert (os.environ[launcher.THREADS], inherited) == (of_pages, chosen)


def test_a_worker_without_a_job_ends_when_its_maker_does():
    process = launcher.Worker().process
    process.communicate()  # closes its input, as the system does for a maker that is killed
    assert process.returncode == 0


def test_a_job_that_cannot_be_done_says_why(workspace, saved):
    job = unstarted(workspace, saved, Request(task="train", recipe=Recipe(snapshot=5)))
    worker.carry_out(workspace, job)
    assert jobs.state_of(workspace, job) == "failed"
    assert "snapshot" in jobs.cause_of_failure(workspace, job)


def test_a_disk_that_fills_up_leaves_no_half_model(workspace, saved, monkeypatch):
    def sync(descriptor):
        if os.fstat(descriptor).st_size > 5000:
            raise OSError(errno.ENOSPC, "No space left on device")

    job = unstarted(workspace, saved)
    monkeypatch.setattr(os, "fsync", sync)
    worker.carry_out(workspace, job)
    assert jobs.state_of(workspace, job) == "failed"
    assert "No space left" in jobs.cause_of_failure(workspace, job)
    assert not list(workspace.root.glob("models/*"))


def test_deleting_a_cohort_stops_its_job(workspace, saved):
    process = jobs.process_of(workspace, submit(workspace, saved, ENDLESS))
    jobs.delete(workspace, saved)
    wait_until(lambda: not process.is_running())
    assert not list(workspace.root.glob("*/*"))


def test_a_reused_process_number_is_neither_followed_nor_killed(workspace, saved):
    job = unstarted(workspace, saved)
    (workspace.folder(job) / "worker").write_text(f"{os.getpid()} {job.id}")
    jobs.cancel(workspace, job)
    assert jobs.state_of(workspace, job) == "failed"
    assert "shut down" in jobs.cause_of_failure(workspace, job)


def test_time_left_follows_the_pace_of_the_stage_in_hand(workspace, saved):
    job = unstarted(workspace, saved)
    steps = [
        ("Pre-training", 1, 0),
        ("Pre-training", 10, 90),
        ("Tuning", 1, 99),
        ("Tuning", 3, 103),
    ]
    lines = [
        json.dumps({"stage": stage, "done": done, "total": 10, "clock": clock})
        for stage, done, clock in steps
    ]
    (workspace.folder(job) / jobs.PROGRESS_FILE).write_text("\n".join([*lines, '{"half a li']))
    timeline = jobs.timeline(workspace, job)
    assert len(timeline.steps) == 4
    assert timeline.seconds_left == pytest.approx(14)
