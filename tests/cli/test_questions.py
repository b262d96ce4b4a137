import gzip
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from lifelines import CoxPHFitter

from benchmarks.benefit import simulated_trial
from ctcore import compare_groups, read_cohort
from ctcore.cli import main
from tests.analyses.examples import interval, ratio_in, write

MANUAL = (Path(__file__).resolve().parents[2] / "docs" / "questions.md").read_text("utf-8")
TRIAL = simulated_trial("One gene", 0, 200, 6)
ARMS = ["benefit", "trial.csv", "--arm", "arm", "--control", "control"]
QUICK = ["--epochs=1", "--repeats=1", "--folds=2"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(TRIAL, "trial.csv")


def printed(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_groups_prints_what_python_gives(capsys):
    Path("own.gmt").write_text("My pair\tfor a test\tC\tD\n")
    options = ["--by=my pair", "--by=A", "--adjust", "age", "sex", "--horizon=12"]
    result = printed(capsys, "groups", "trial.csv", *options, "--gene-sets=own.gmt")
    same = compare_groups(read_cohort("trial.csv"), "C or D, A", adjust=["age", "sex"], horizon=12)
    assert result["p"] == same.p
    assert [ratio_in(own) for own in result["groups"]] == [
        [1, None, None],
        *([own.value, own.low, own.high] for own in same.ratios),
    ]


def test_groups_writes_tables_and_a_report_in_which_names_stay_text(capsys):
    table = pd.read_csv("trial.csv").rename(columns={"A": "<b>A</b>"})
    table.assign(B=table["B"].where(table["age"] < 75)).to_csv("trial.csv", index=False)
    options = ["--by=<b>A</b> and B", "--subgroup=sex", "--screen", "--report=groups.html"]
    assert main(["groups", "trial.csv", *options, "--landmark=2"]) == 0
    out, report = capsys.readouterr().out, Path("groups.html").read_text("utf-8")
    for words in ("Unknown", "Mean event-free time", "Sex: Male", "PROGNOSTIC"):
        assert words in out
        assert words in report
    assert "landmark at 2" in report
    assert "<b>A</b>" not in report


def test_groups_does_not_wait_for_torch():
    code = "from ctcore.cli import main; main(['groups', 'trial.csv', '--by=A'])"
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert "torch" not in subprocess.check_output(command, text=True).split()


def test_benefit_saves_a_model_that_only_predict_takes(capsys):
    assert (
        main(
            [
                *ARMS,
                *QUICK,
                "--marker=MARKER",
                "--landmark=1",
                "--out=model",
                "--report=benefit.html",
            ]
        )
        == 0
    )
    assert "MARKER, named in advance" in capsys.readouterr().out
    assert "labels nobody" in Path("benefit.html").read_text("utf-8")
    pd.read_csv("trial.csv").drop(columns=["arm", "os_months", "os_event"]).to_csv("new.csv")
    assert main(["predict", "model", "new.csv", "--out=scores.csv"]) == 0
    scores = pd.read_csv("scores.csv")
    assert list(scores) == ["patient_id", "benefit", "held_out", "notices"]
    assert "may be confounded" in scores["notices"][0]
    assert "reached the landmark" in scores["notices"][0]
    assert main(["predict", "model", "new.csv", "--out=scores.csv", "--horizon=12"]) == 2
    assert main(["explain", "model", "trial.csv"]) == 2
    assert main(["train", "trial.csv", "--from=model", "--out=other"]) == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["groups", "trial.csv", "--by=A and"], "does not parse"),
        (["groups", "trial.csv", "--by=age", "--cutoff=best"], "no cut-off 'best'"),
        (["groups", "trial.csv", "--by=A", "--report=trial.csv"], "would overwrite"),
        (["groups", "trial.csv", "--by=A", "--model=nsclc"], "--report"),
        ([*ARMS, "--from=nsclc"], "two arms alone"),
        ([*ARMS, "--seed=-1"], "seed must be"),
        ([*ARMS, "--out=."], "not a benefit model"),
        ([*ARMS, "--where=age>80", "--out=model"], "No signature is learned"),
    ],
)
def test_bad_input_exits_2_with_its_cause(capsys, words, cause):
    assert main(words) == 2
    assert cause in capsys.readouterr().err


def test_the_walkthrough_gives_its_figures_on_poplar(shared, capsys):
    Path("poplar.csv").write_bytes(
        gzip.decompress((shared / "cohorts/poplar/clinical.csv.gz").read_bytes())
    )
    commands = re.findall(r"^ctcore (benefit poplar.*)", MANUAL.replace("\\\n", " "), re.MULTILINE)
    everyone = pd.read_csv("poplar.csv", na_values=".")
    high = everyone[(everyone["BEP"] == "Y") & (everyone["btmb"] >= 16)]
    cases = [(everyone, "OS", 0.675), (high, "OS", 0.556), (high, "PFS", 0.573)]
    for command, (table, time, expected) in zip(commands, cases, strict=True):
        result = printed(capsys, *shlex.split(command), *QUICK)
        named = [marker for marker in result["markers"] if marker["feature"] == "btmb>=16"]
        ours = named[0]["groups"][1] if named else result["overall"]
        frame = table[[time]].assign(
            event=1 - table[f"{time}.CNSR"], drug=table["TRT01P"] != "Docetaxel"
        )
        theirs = CoxPHFitter().fit(frame, time, "event").summary.loc["drug"]
        assert ratio_in(ours) == pytest.approx(interval(theirs), 1e-4)
        assert ours["patients"] == len(table)
        test = f" {named[0]['p']:.2g}" if named else ""
        assert f"| {expected} ({ours['low']:.2f} to {ours['high']:.2f}) |{test} |" in MANUAL
        assert round(ours["hazard_ratio"], 3) == expected
