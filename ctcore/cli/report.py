"""Write one HTML file on a model and a cohort, which works offline and prints well."""

import argparse
from pathlib import Path

from ctcore.cli.cohort_options import add_cohort_options, cohort_from
from ctcore.cli.output import show_progress
from ctcore.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model, pan-cancer or nsclc")
    add_cohort_options(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE.html")
    parser.add_argument("--patient", metavar="ID", help="one page on this patient instead")


def run(args: argparse.Namespace) -> None:
    if args.out.suffix.lower() not in (".html", ".htm") or args.out.is_dir():
        raise InputError(
            f"--out must name a file that ends in .html, not {args.out}. For a PDF, print that "
            "file from a browser."
        )

    from ctcore.report.write import write_report
    from ctcore.training.storage import load_model

    model = load_model(args.model)
    need_outcome = args.patient is None
    cohort, rest = cohort_from(args, need_outcome=need_outcome, model_features=model.features)
    write_report(
        model, cohort, args.out, patient=args.patient, rest=rest, on_progress=show_progress
    )
    print(f"Saved in {args.out}")
