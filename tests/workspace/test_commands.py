import json
import os
import shlex

import pytest

from ctcore import preset, read_cohort, train
from ctcore.analyses.arguments import request_from
from ctcore.analyses.recipe import Changes, Recipe
from ctcore.analyses.request import Inputs, Request
from ctcore.analyses.risk_groups.options import Options as RiskGroupOptions
from ctcore.analyses.train.options import Options
from ctcore.cli import build_parser, main
from ctcore.cohort.simulate import simulate
from ctcore.training.saved.manifest import read_summary
from ctcore.training.use import ScoringOptions
from ctcore.workspace.cohorts import add_cohort
from ctcore.workspace.commands import command_line, quote_for_powershell
from ctcore.workspace.entry import Entry
from ctcore.workspace.models import add_model

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are split as sh would")


def test_users_text_stays_one_word(workspace):
    cohort = Entry(shelf="cohorts", name="", arguments=("it's $(here).csv",), where=("a=b; c",))
    assert shlex.split(command_line(workspace, Request(task="train"), cohort)) == [
        "ctcore",
        "train",
        "it's $(here).csv",
        "--where=a=b; c",
    ]


def test_powershell_quoting():
    assert quote_for_powershell("--seed=3") == "--seed=3"
    assert quote_for_powershell("it's $x.csv") == "'it''s $x.csv'"


def test_a_page_a_command_and_a_job_hold_the_same_request():
    changes = dict.fromkeys(vars(Changes()), 4)
    changes |= {
        "min_gene_frequency": 0.25,
        "learning_rate": 0.5,
        "attention": "linear",
        "shared_embedding": True,
        "whole_genes": True,
    }
    recipe = Recipe(preset="paper", changes=changes, pretrain_on_rest=True, snapshot=9)
    use = ScoringOptions(rename={"a": "b=c"}, new_patients=True, cancer="Lung", treatment="other")
    request = Request(
        task="train", options=Options(), recipe=recipe, model="start", use=use, seed=5
    )
    args = build_parser().parse_args(["train", "a.csv", "--out=m", *request.arguments()[1]])
    assert request_from(args, "train", Options()) == request == Request.from_json(request.to_json())


def test_the_command_of_an_example_trains_on_the_same_patients(workspace, tmp_path):
    entry = add_cohort(workspace, simulate(150), where=["cancer_type=Lung"])
    request = Request(task="train", recipe=Recipe(changes={"epochs": 1}))
    flags = [f"--out={tmp_path / 'model'}"]
    assert main(shlex.split(command_line(workspace, request, entry, flags))[1:]) == 0
    assert read_summary(tmp_path / "model").digest == entry.digest


def test_a_command_reads_another_models_cohort_as_the_page_has_it(workspace, tmp_path, capsys):
    def read(name, seed, unit, days, **options):
        cohort, file = simulate(150, seed=seed), tmp_path / name
        outcome = {f"os_{unit}": cohort.survival.time * days, "dead": cohort.survival.event * 1}
        cohort.table[["age", "sex", "ecog"]].assign(**outcome).to_csv(file)
        return read_cohort(file, **options)

    theirs = read("theirs.csv", 0, "days", 30, exclude=["ecog"])
    model, cohort = train(theirs, preset(epochs=1, n_repeats=1)), read("ours.csv", 1, "months", 1)
    entry = add_cohort(workspace, cohort, [str(tmp_path / "ours.csv")])
    asked = Request(
        task="risk-groups", options=RiskGroupOptions(), model=add_model(workspace, model, "M").id
    )
    shown = asked.run(Inputs(cohort=cohort, model=model))
    assert "ecog" in shown.adjusted_for
    assert main(shlex.split(command_line(workspace, asked, entry, ["--json"]))[1:]) == 0
    assert json.loads(capsys.readouterr().out) == shown.to_json()
