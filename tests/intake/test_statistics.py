"""The own files of SPSS, Stata, SAS and R."""

from pathlib import Path

import numpy as np
import pyreadstat
import pytest

from ctcore.errors import InputError
from ctcore.intake.formats import readstat
from ctcore.intake.limits import LIMITS
from ctcore.intake.read import read_cohort
from tests.intake.support import CLEAN, assert_same, clean_frame, read, reasons

FOLDER = Path(__file__).parent / "statistics"
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta}
MEANINGS = {"sex": {1: "Male", 2: "Female"}, "os_status": {1: "Dead", 2: "Alive"}}
NAMES = ["a.sav", "a.dta", "a.xpt", "clean.sas7bdat.gz", "haven.rds", "surv.rds", "workspace.RData"]


def coded():
    frame = clean_frame()
    return frame.assign(sex=(frame["sex"] == "Female") + 1, os_status=2 - frame["os_status"])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("statistics")
    for suffix, write in WRITERS.items():
        write(coded(), folder / f"a.{suffix}", variable_value_labels=MEANINGS)
    pyreadstat.write_xport(clean_frame(), folder / "a.xpt")
    return {path.name: path for path in (*folder.iterdir(), *FOLDER.iterdir())}


@pytest.mark.parametrize("name", NAMES)
def test_each_reads_as_the_text_does(files, name):
    assert_same(read_cohort(files[name]), read_cohort(CLEAN))


@pytest.mark.parametrize("name", ["a.sav", "a.xpt", "surv.rds"])
def test_a_file_that_is_cut_short_is_refused(files, name, tmp_path):
    content = files[name].read_bytes()
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path, content[: len(content) * 3 // 4 + 3], name)


@pytest.mark.parametrize(
    ("name", "limit", "amount"),
    [
        ("a.sav", "rows", 20),
        ("a.dta", "columns", 7),
        ("a.xpt", "cells", 100),
        ("surv.rds", "rows", 20),
        ("workspace.RData", "cells", 100),
        ("haven.rds", "bytes", 900),
    ],
)
def test_limits_are_enforced(files, monkeypatch, name, limit, amount):
    monkeypatch.setitem(LIMITS, limit, amount)
    with pytest.raises(InputError, match=f"limit of {amount} {limit}"):
        read_cohort(files[name])


def test_a_crash_of_the_library_is_a_message(files, tmp_path, monkeypatch):
    (tmp_path / "crash.py").write_text("import os; os._exit(139)")
    monkeypatch.setattr(readstat, "CONVERTER", tmp_path / "crash.py")
    with pytest.raises(InputError, match=r"SPSS file a\.sav is damaged"):
        read_cohort(files["a.sav"])


def test_labels_name_columns_and_missing_codes_are_missing(tmp_path):
    frame = coded()
    frame.loc[:2, "age"], frame["long_id"] = [998, 999, -1], 12345678900.0 + np.arange(24) * 7
    pyreadstat.write_sav(
        frame.drop(columns="patient_id"),
        tmp_path / "a.sav",
        column_labels={"age": "Age in years", "tmb": "Best response"},
        variable_value_labels=MEANINGS | {"age": {998: "Refused", 999: "Unknown"}},
        missing_ranges={"age": [-1]},
    )
    cohort = read_cohort(tmp_path / "a.sav", event_value=2)
    np.testing.assert_array_equal(cohort.table["age"], [np.nan] * 3 + list(frame["age"][3:]))
    assert (cohort.features[0].label, cohort.ids[0]) == ("Age in years", "12345678900")
    assert "tmb" in reasons(cohort.unused)
    assert list(cohort.event) == list(frame["os_status"] == 2)


def test_statas_single_precision_and_lettered_missing_values(tmp_path):
    clean_frame().astype({"tmb": "float32"}).to_stata(tmp_path / "old.dta", write_index=False)
    assert list(read_cohort(tmp_path / "old.dta").table["tmb"]) == list(clean_frame()["tmb"])
    frame = coded().astype({"age": object})
    frame.loc[0, "age"] = "a"
    meanings = MEANINGS | {"age": {"a": "Refused"}}
    pyreadstat.write_dta(
        frame,
        tmp_path / "a.dta",
        missing_user_values={"age": ["a"]},
        variable_value_labels=meanings,
    )
    assert read_cohort(tmp_path / "a.dta").table["age"].count() == 23


def test_one_workspace_gives_the_table_and_the_matrix(files):
    cohort = read_cohort(files["workspace.RData"], matrix=files["workspace.RData"])
    assert list(cohort.table.loc["0002", ["CD8A", "GZMB"]]) == [0.75, 1]
