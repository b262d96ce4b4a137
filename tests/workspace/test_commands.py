import os
import shlex

import pytest

from ctcore.cli import build_parser, main
from ctcore.cli.training_options import SETTINGS, settings_from
from ctcore.cohort.simulate import simulate
from ctcore.training.manifest import read_summary
from ctcore.workspace.cohorts import add_cohort
from ctcore.workspace.commands import command_line, quote_for_powershell
from ctcore.workspace.entry import Entry
from ctcore.workspace.recipe import Recipe

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are split as sh would")


def test_users_text_stays_one_word(workspace):
    cohort = Entry(shelf="cohorts", name="", arguments=("it's $(here).csv",), where=("a=b; c",))
    assert shlex.split(command_line(workspace, "inspect", cohort)) == [
        "ctcore",
        "inspect",
        "it's $(here).csv",
        "--where=a=b; c",
    ]


def test_powershell_quoting():
    assert quote_for_powershell("--seed=3") == "--seed=3"
    assert quote_for_powershell("it's $x.csv") == "'it''s $x.csv'"


def test_a_recipes_flags_give_its_settings():
    values = {int: 4, float: 0.25, str: "linear"}
    changes = {name: values[kind] for _, name, kind, _ in SETTINGS} | {"shared_embedding": True}
    recipe = Recipe(preset="paper", changes=changes, seed=5, pretrain_on_rest=True, snapshot=9)
    args = build_parser().parse_args(["train", "a.csv", "--out=m", *recipe.flags()])
    assert settings_from(args) == recipe.settings()
    assert (args.seed, args.pretrain_on_rest, args.snapshot) == (5, True, 9)


def test_the_command_of_an_example_trains_on_the_same_patients(workspace, tmp_path):
    entry = add_cohort(workspace, simulate(150), where=["cancer_type=Lung"])
    flags = [*Recipe(changes={"epochs": 1}).flags(), f"--out={tmp_path / 'model'}"]
    assert main(shlex.split(command_line(workspace, "train", entry, flags=flags))[1:]) == 0
    assert read_summary(tmp_path / "model").digest == entry.digest
