"""Write one HTML file on a model and a cohort, which works offline and prints well."""

import argparse
from pathlib import Path

from ctcore.cli.cohort_options import add_cohort_options
from ctcore.cli.model_options import MODEL_HELP, add_model_options, model_from, scored_cohort
from ctcore.cli.output import show_progress
from ctcore.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_cohort_options(parser)
    add_model_options(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE.html")
    parser.add_argument("--patient", metavar="ID", help="one page on this patient instead")


def run(args: argparse.Namespace) -> None:
    if args.out.suffix.lower() not in (".html", ".htm") or args.out.is_dir():
        raise InputError(
            f"--out must name a file that ends in .html, not {args.out}. For a PDF, print that "
            "file from a browser."
        )

    from ctcore.report.write import write_report

    model = model_from(args)
    need_outcome = args.patient is None
    cohort, rest = scored_cohort(args, model, need_outcome=need_outcome)
    write_report(
        model, cohort, args.out, patient=args.patient, rest=rest, on_progress=show_progress
    )
    print(f"Saved in {args.out}")
