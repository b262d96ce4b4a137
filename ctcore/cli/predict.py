"""Score patients with a saved model. The file needs no outcome columns."""

import argparse
from pathlib import Path

from ctcore.cli.cohort_options import add_cohort_options
from ctcore.cli.model_options import MODEL_HELP, add_model_options, model_from, scored_cohort
from ctcore.cli.output import notify
from ctcore.files import write_atomically


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_cohort_options(parser)
    add_model_options(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE.csv")
    parser.add_argument(
        "--horizon", type=float, metavar="T", help="add the probability of the event by this time"
    )


def run(args: argparse.Namespace) -> None:
    from ctcore.figures.export import csv_bytes

    model = model_from(args)
    cohort, _ = scored_cohort(args, model, need_outcome=False)
    risks, notices = model.predict(cohort, horizon=args.horizon), model.notices(cohort)
    notify(notices)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(args.out, csv_bytes(risks, [*cohort.warnings, *notices]))
    print(f"Scored {len(cohort):,} patients in {args.out}")
