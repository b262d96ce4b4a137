"""The training options that `train` and `evaluate` share."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ctcore.errors import InputError
from ctcore.training.settings import PRESETS, Settings

if TYPE_CHECKING:
    from ctcore.cohort.cohort import Cohort

# Flag, setting, type and help.
SETTINGS: tuple[tuple[str, str, type, str], ...] = (
    ("--min-gene-frequency", "min_gene_frequency", float, "leave out rarer genes (default 0.05)"),
    ("--max-features", "max_features", int, "how many features a member keeps (default 500)"),
    ("--epochs", "epochs", int, "default: chosen by the cohort's size; 100 for the paper preset"),
    ("--learning-rate", "learning_rate", float, "Adam's learning rate"),
    ("--layers", "n_layers", int, "attention layers"),
    ("--heads", "n_heads", int, "attention heads in each layer"),
    ("--width", "d_model", int, "the size of a feature's embedding"),
    ("--attention", "attention", str, "auto, softmax or linear"),
    ("--folds", "n_folds", int, "cross-validation folds (default 5)"),
    ("--repeats", "n_repeats", int, "how often the folds are drawn (default 2)"),
)


def add_training_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("training")
    group.add_argument("--preset", choices=list(PRESETS), help="default: that of --from, if any")
    group.add_argument(
        "--from", dest="start_model", metavar="MODEL", help="a saved model, pan-cancer or nsclc"
    )
    group.add_argument(
        "--map", action="append", default=[], metavar="MODEL_FEATURE=COLUMN",
        help="match a feature of --from to a column with another name",
    )  # fmt: skip
    group.add_argument(
        "--pretrain-on-rest", action="store_true", help="pre-train on those --where leaves out"
    )
    group.add_argument(
        "--snapshot", type=int, default=0, metavar="N", help="add N patients to the pre-training"
    )
    for flag, setting, kind, text in SETTINGS:
        group.add_argument(flag, dest=setting, type=kind, metavar=flag[2].upper(), help=text)
    group.add_argument(
        "--shared-embedding", action="store_true", default=None,
        help="embed every feature with one dense layer, the paper's other reading",
    )  # fmt: skip
    group.add_argument("--seed", type=int, default=0)
    group.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")


def settings_from(args: argparse.Namespace) -> Settings:
    settings = PRESETS[args.preset or "default"]
    if args.start_model and not args.preset:
        from ctcore.training.manifest import read_manifest

        settings = read_manifest(args.start_model).settings
    names = [*(setting for _, setting, _, _ in SETTINGS), "shared_embedding"]
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    return replace(settings, **given)


def transfer_from(args: argparse.Namespace, rest: "Cohort | None") -> dict[str, Any]:
    """`train`'s `start`, `rename`, `pretrain_on` and `snapshot`."""
    from ctcore.training.storage import load_model

    if args.pretrain_on_rest and not rest:
        raise InputError("--pretrain-on-rest needs a --where that leaves some patients out.")
    if args.map and not args.start_model:
        raise InputError("--map matches the features of a starting model. Add --from MODEL.")
    if unclear := [pair for pair in args.map if "=" not in pair]:
        raise InputError(f"Write --map as MODEL_FEATURE=COLUMN, not {unclear[0]!r}.")
    return {
        "start": load_model(args.start_model) if args.start_model else None,
        "rename": dict(pair.split("=", 1) for pair in args.map),
        "pretrain_on": rest if args.pretrain_on_rest else None,
        "snapshot": args.snapshot,
    }
