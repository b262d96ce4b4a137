"""Write one HTML file on a model and a cohort, or a folder of files for a manuscript."""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path

from ctcore.analyses.arguments import add_model_options, request_from
from ctcore.cli.inputs import MODEL_HELP, add_cohort_options, inputs_from
from ctcore.intake.options import ReadOptions
from ctcore.report.options import ReportOptions
from ctcore.training.use import ScoringOptions

ADDED = ("analyses", "labels", "titles", "x_labels", "y_labels", "group_names", "colours")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add = parser.add_argument_group("what to write").add_argument
    add("--out", type=Path, metavar="FILE.html", help="one file that works offline and prints well")
    add("--manuscript", type=Path, metavar="FOLDER", help="Word files, figures and their numbers")
    add("--choices", type=Path, metavar="FILE", help="repeat a manuscript from its choices.txt")
    add("--patient", metavar="ID", help="one page on this patient instead")
    add("--scheduler", metavar="ADDRESS", help="spread the baselines' splits over Dask workers")
    ReportOptions.add_arguments(parser)
    add_cohort_options(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.choices:
        from ctcore.report.choices import read_choices

        _follow(args, read_choices(args.choices))
    reading = tuple(ReadOptions.from_arguments(args).flags())
    options = ReportOptions.from_arguments(args, reading=reading)
    options = replace(options, command=_command(args, options))

    from ctcore.report.write import write_files

    request = request_from(args, "report", options)
    inputs = inputs_from(args, request, need_outcome=args.patient is None)
    write_files(options, inputs, args.out, args.manuscript, args.patient, args.choices)
    print(f"Saved in {' and '.join(str(path) for path in (args.out, args.manuscript) if path)}")


def _follow(args: argparse.Namespace, choices: argparse.Namespace) -> None:
    """An option of the command replaces the file's, unless it adds an analysis or a name."""
    for name, stated in vars(choices).items():
        given = getattr(args, name)
        if given is None:
            setattr(args, name, stated)
        elif stated and name in ADDED:
            setattr(args, name, [*stated, *given])


def _command(args: argparse.Namespace, options: ReportOptions) -> str:
    places = [f"--{name}={path}" for name in ("out", "manuscript") if (path := getattr(args, name))]
    use = ScoringOptions.from_arguments(args)
    flags = [*options.reading, *use.flags(), *options.flags(), *places]
    return shlex.join(["ctcore", "report", args.model, args.cohort, *flags])
