"""A workspace and its exports as the first release wrote them. They must always open."""

import shutil
from pathlib import Path

import pytest

from ctcore.workspace import jobs
from ctcore.workspace.cohorts import open_cohort
from ctcore.workspace.exchange import import_entry
from ctcore.workspace.requests import request_of
from ctcore.workspace.store import Workspace

FIXTURE = Path(__file__).parent / "format_1"
COHORT, JOB = "0123456789ab", "ba9876543210"


@pytest.fixture
def old(tmp_path):
    return Workspace(shutil.copytree(FIXTURE, tmp_path / "old"))


def exported(old, tmp_path, folder):
    return Path(shutil.make_archive(tmp_path / "export", "zip", old.root / folder)).read_bytes()


def test_its_cohort_opens(old):
    entry = old.get("cohorts", old.recall()["cohort"])
    opened = open_cohort(old, entry)
    assert (len(opened.chosen), len(opened.rest), opened.chosen.time_unit) == (15, 15, "weeks")
    assert (entry.id, entry.arguments) == (COHORT, ("trial.csv",))


def test_its_job_keeps_its_recipe_and_progress(old):
    job = old.get("jobs", JOB)
    assert jobs.state_of(old, job) == "done"
    assert jobs.timeline(old, job).steps[-1].loss == 0.4
    assert request_of(job).arguments()[1] == [
        "--from=pan-cancer", "--map=AGE=age", "--pretrain-on-rest", "--snapshot=5", "--epochs=2",
        "--seed=7",
    ]  # fmt: skip
    assert old.dependants(old.get("cohorts", COHORT)) == [job]


def test_its_exports_import(old, workspace, tmp_path):
    cohort = import_entry(workspace, "cohort.zip", exported(old, tmp_path, f"cohorts/{COHORT}"))
    assert len(open_cohort(workspace, cohort).chosen) == 15
    result = import_entry(workspace, "result.zip", exported(old, tmp_path, f"jobs/{JOB}"))
    assert jobs.result_of(workspace, result) == {"model": "aaaaaaaaaaaa"}
