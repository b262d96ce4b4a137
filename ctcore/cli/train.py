"""Train a model on a cohort, and report its held-out C-index."""

import argparse

from ctcore.cli.cohort_options import add_cohort_options, cohort_from
from ctcore.cli.output import notify, show_progress
from ctcore.cli.training_options import add_training_options, settings_from, transfer_from


def configure(parser: argparse.ArgumentParser) -> None:
    add_cohort_options(parser)
    parser.add_argument("--out", required=True, metavar="MODEL", help="the folder to save it in")
    add_training_options(parser)


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args)
    cohort, rest = cohort_from(args)

    from ctcore.training.storage import check_destination, save_model
    from ctcore.training.train import train

    check_destination(args.out)
    model = train(
        cohort, settings, **transfer_from(args, rest), seed=args.seed, device=args.device,
        on_progress=show_progress,
    )  # fmt: skip
    save_model(model, args.out)
    notify(model.summary.notices)
    print(model.summary.describe())
    print(f"Saved in {args.out}")
