"""A workspace of the second format. It must always open."""

import shutil
from pathlib import Path

from ctcore.workspace.choices import read_choices
from ctcore.workspace.cohorts import open_cohort
from ctcore.workspace.gene_sets import gmt_path
from ctcore.workspace.requests import request_of
from ctcore.workspace.store import Workspace
from ctcore.workspace.uploads import find_upload, upload_path


def test_everything_in_it_opens(tmp_path):
    old = Workspace(shutil.copytree(Path(__file__).parent / "format_2", tmp_path / "old"))
    entry = old.get("cohorts", old.recall()["cohort"])
    opened = open_cohort(old, entry)
    assert len(opened.chosen) + len(opened.rest) == 45 and opened.chosen.outcome.entry.any()
    assert read_choices(old, entry) == {"rule": "KRAS"}
    assert upload_path(old, find_upload(old, entry, "table")).read_text().split()[1] == "A,61"
    assert "NRAS" in gmt_path(old, old.entries("gene_sets")[0]).read_text()
    assert request_of(old.entries("jobs")[0]).arguments()[1] == [
        "--from=atlas", "--map=age=age", "--cancer=NSCLC", "--treatment=immunotherapy",
        "--epochs=2", "--seed=7",
    ]  # fmt: skip
