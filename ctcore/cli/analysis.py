"""The command of any analysis, made from its options and its blocks."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctcore.analyses import ANALYSES
from ctcore.analyses.arguments import add_model_options, request_from
from ctcore.cli.inputs import MODEL_HELP, add_cohort_options, inputs_from
from ctcore.cli.output import notify, print_json
from ctcore.errors import InputError
from ctcore.files import write_atomically
from ctcore.notices import Notice

if TYPE_CHECKING:
    from ctcore.cohort.cohort import Cohort


def configure(parser: argparse.ArgumentParser, name: str) -> None:
    analysis = ANALYSES[name]
    if analysis.model == "argument":
        parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    elif analysis.model:
        parser.add_argument("--model", metavar="MODEL", help=analysis.model_help)
    analysis.options.add_arguments(parser)
    parser.set_defaults(report=None)
    if analysis.has_figures:
        parser.add_argument("--report", type=Path, metavar="FILE.html", help="write its figures")
    parser.add_argument("--json", action="store_true", help="print everything as JSON")
    if analysis.cohort:
        add_cohort_options(parser)
    if analysis.model or analysis.trains:
        add_model_options(parser, training=analysis.trains)


def run(args: argparse.Namespace) -> None:
    analysis = ANALYSES[args.command]
    if analysis.model == "for figures" and args.model and not args.report:
        raise InputError("A model only changes the figures. Add --report FILE.html.")
    if args.report:
        from ctcore.render.html import check_report_path

        check_report_path(args.report)
    options = analysis.options.from_arguments(args)
    if not analysis.cohort:
        show(args, analysis.module("run").run(options), None)
        return
    request = request_from(args, args.command, options)
    inputs = inputs_from(args, request, need_outcome=analysis.needs_outcome)
    show(args, request.run(inputs), inputs.cohort)


def show(args: argparse.Namespace, result: Any, cohort: "Cohort | None") -> None:
    # How the file was read is for `inspect` to say.
    reading_notes = [note for note in (cohort.warnings if cohort else ()) if note.level == "note"]
    notify(notice for notice in result.notices if notice not in reading_notes)
    if args.json and not args.report:
        print_json(result.to_json())
        return

    from ctcore.analyses.blocks import flattened
    from ctcore.figures.options import USUAL
    from ctcore.render.text import as_text

    present = ANALYSES[args.command].module("present")
    blocks = list(flattened(present.blocks(result, USUAL)))
    notify(block for block in blocks if isinstance(block, Notice) and block not in reading_notes)
    if args.report:
        from ctcore.render.html import result_html

        html = result_html(
            present.title(result), blocks, cohort, cohort is None and result.simulated
        )
        args.report.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(args.report, html.encode())
    if args.json:
        print_json(result.to_json())
    else:
        print(as_text(blocks))
