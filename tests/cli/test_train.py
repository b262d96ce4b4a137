import pandas as pd
import pytest

from ctcore import load_model, simulate
from ctcore.cli import main

QUICK = ["--epochs", "2", "--folds", "2"]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort = simulate(200)
    table = cohort.table.drop(columns="true_risk").rename_axis("patient_id")
    table.assign(time=cohort.time, event=cohort.event.astype(int)).to_csv("cohort.csv")
    return table


def test_train_with_transfer_then_predict_without_outcomes(table, capsys):
    transfer = ["--where", "cancer_type=Lung", "--pretrain-on-rest", "--snapshot", "20"]
    assert main(["train", "cohort.csv", "--out", "model", *transfer, *QUICK]) == 0
    printed, n_held_out = capsys.readouterr(), (table.cancer_type == "Lung").sum() - 20
    assert f"on {n_held_out} patients" in printed.out
    assert "Pre-training" in printed.err

    table.iloc[:, ::-1].to_csv("new.csv", sep=";")
    assert main(["predict", "model", "new.csv", "--out", "new-risks.csv"]) == 0
    assert main(["predict", "model", "cohort.csv", "--out", "risks.csv"]) == 0
    risks, new = (pd.read_csv(f"{n}.csv").drop(columns="notices") for n in ("risks", "new-risks"))
    assert risks.equals(new)
    assert risks.patient_id.tolist() == table.index.tolist()
    assert risks.held_out.sum() == n_held_out


def test_a_starting_model_brings_its_settings(table):
    assert main(["train", "cohort.csv", "--out", "first", "--preset", "paper", *QUICK]) == 0
    assert main(["train", "cohort.csv", "--out", "second", "--from", "first"]) == 0
    assert load_model("second").settings == load_model("first").settings


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train cohort.csv --out model --pretrain-on-rest", "needs a filter"),
        ("train cohort.csv --out model --map a=b", "none is named (--map, --from)"),
        ("train cohort.csv --out model --from none --cancer NSCLC", "off (--cancer, --from)"),
        ("train cohort.csv --out model --epochs 0", "epochs must be"),
        ("train cohort.csv --out cohort.csv", "overwrite"),
        ("train cohort.csv --out .", "is not a model"),
        ("train absent.csv --out model", "absent.csv"),
        ("predict absent cohort.csv --out risks.csv", "no model at absent"),
        ("predict cohort.csv cohort.csv --out risks.csv", "is not a model"),
        ("predict nsclc cohort.csv --out cohort.csv", "overwrite"),
    ],
)
def test_bad_input_exits_2_and_names_its_cause(table, capsys, line, message):
    assert main(line.split()) == 2
    assert message in capsys.readouterr().err
