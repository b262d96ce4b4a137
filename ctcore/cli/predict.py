"""Score patients with a saved model. The file needs no outcome columns."""

import argparse
from pathlib import Path

from ctcore.cli.cohort_options import add_cohort_options, cohort_from
from ctcore.cli.output import notify
from ctcore.errors import InputError
from ctcore.files import write_atomically


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model, pan-cancer or nsclc")
    add_cohort_options(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE.csv")


def run(args: argparse.Namespace) -> None:
    from ctcore.figures.export import csv_bytes
    from ctcore.training.storage import load_model

    if args.out.resolve() == Path(args.cohort).resolve():
        raise InputError("--out would overwrite the cohort. Choose another file.")
    model = load_model(args.model)
    cohort, _ = cohort_from(args, need_outcome=False, model_features=model.features)
    notify([*model.check(cohort), *model.recognise(cohort).notices])
    args.out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(args.out, csv_bytes(model.predict(cohort)))
    print(f"Scored {len(cohort):,} patients in {args.out}")
