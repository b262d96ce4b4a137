"""Write one HTML file on a model and a cohort, or a folder of files for a manuscript."""

import argparse
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from ctcore.cli.cohort_options import COLUMNS, add_cohort_options, options_from
from ctcore.cli.groups import _cutoff
from ctcore.cli.model_options import (
    MODEL_HELP,
    add_model_options,
    model_from,
    scored_cohort,
    use_from,
)
from ctcore.cli.output import show_progress
from ctcore.errors import InputError
from ctcore.report.options import CUTOFFS, NAMED, WIDTHS, ReportOptions

EXAMPLES = {
    "--title": ("FIGURE=TEXT", "a figure's title, as in 'risk-groups=Overall survival'"),
    "--x-label": ("FIGURE=TEXT", "the label of its horizontal axis"),
    "--y-label": ("FIGURE=TEXT", "the label of its vertical axis"),
    "--group-name": ("GROUP=NAME", "as in 'High risk=Poor prognosis'"),
    "--colour": ("GROUP=COLOUR", "as in 'High risk=#B2182B'"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_cohort_options(parser)
    add_model_options(parser)
    add = parser.add_argument_group("what to write").add_argument
    add("--out", type=Path, metavar="FILE.html", help="one file that works offline and prints well")
    add("--manuscript", type=Path, metavar="FOLDER", help="figures, their numbers and a Word file")
    add("--patient", metavar="ID", help="one page on this patient instead")
    add("--base", **COLUMNS, default=[], help="established factors, to add to and to adjust for")
    add("--subgroup", action="append", default=[], metavar="COLUMN", help="results within these")
    add("--horizon", type=float, metavar="TIME", help="for the AUC, calibration and net benefit")
    add("--cutoff", choices=CUTOFFS, default=CUTOFFS[0], help="what divides the risk groups")
    add("--scheduler", metavar="ADDRESS", help="spread the baselines' splits over Dask workers")

    add = parser.add_argument_group("marker groups, as in `ctcore groups`").add_argument
    add("--by", action="append", default=[], metavar="RULE", help="also compare these groups")
    add("--adjust", **COLUMNS, default=[], help="adjust their ratios for these")
    add(
        "--by-cutoff",
        type=_cutoff,
        default=CUTOFFS[0],
        metavar="CUTOFF",
        help="for a column of numbers",
    )
    add("--by-horizon", type=float, metavar="TIME", help="where their restricted means end")
    add("--by-subgroup", **COLUMNS, default=[], help="repeat their comparison within these")
    add("--screen", action="store_true", help="also test every feature")
    add("--gene-sets", metavar="FILE.gmt", help="more gene sets for a rule to name")

    add = parser.add_argument_group("treatment benefit, as in `ctcore benefit`").add_argument
    add("--arm", metavar="COLUMN", help="also compare two treatments")
    add("--control", metavar="VALUE", help="the arm to compare the other with")
    add("--marker", action="append", default=[], metavar="RULE", help="one chosen in advance")
    add("--randomised", "--randomized", action="store_true", help="state that the arms were")
    add("--propensity", nargs="*", action="extend", metavar="COLUMN", help="weight the patients")
    add("--no-signature", action="store_true", help="learn no signature of who benefits")

    add = parser.add_argument_group("how it looks").add_argument
    for flag, (form, text) in EXAMPLES.items():
        add(flag, dest=NAMED[flag], action="append", default=[], metavar=form, help=text)
    add("--time-range", type=float, metavar="TIME", help="where the curves end")
    add(
        "--widths", type=float, nargs=2, default=WIDTHS, metavar="MM",
        help="of a journal's single and double column (default 89 183)",
    )  # fmt: skip


def run(args: argparse.Namespace) -> None:
    if args.out and (args.out.suffix.lower() not in (".html", ".htm") or args.out.is_dir()):
        raise InputError(
            f"--out must name a file that ends in .html, not {args.out}. For a PDF, print that "
            "file from a browser."
        )
    options = _options(args)
    options = replace(options, command=_command(args, options))

    from ctcore.report.write import write_report

    model = model_from(args)
    cohort, rest = scored_cohort(args, model, need_outcome=args.patient is None)
    write_report(
        model, cohort, args.out, patient=args.patient, rest=rest, on_progress=show_progress,
        scheduler=args.scheduler, **vars(options) | {"manuscript": args.manuscript},
    )  # fmt: skip
    print(f"Saved in {' and '.join(str(own) for own in (args.out, args.manuscript) if own)}")


def _options(args: argparse.Namespace) -> ReportOptions:
    named: dict[str, Any] = {}
    for flag, option in NAMED.items():
        pairs = getattr(args, option)
        if unclear := [pair for pair in pairs if "=" not in pair]:
            raise InputError(f"Write {flag} as {EXAMPLES[flag][0]}, not {unclear[0]!r}.")
        named[option] = dict(map(_split, pairs))
    return ReportOptions(
        base=args.base,
        subgroups=args.subgroup,
        horizon=args.horizon,
        cutoff=args.cutoff,
        by=", ".join(args.by) or None,
        adjust=args.adjust,
        by_cutoff=args.by_cutoff,
        by_horizon=args.by_horizon,
        by_subgroups=args.by_subgroup,
        screen=args.screen,
        gene_sets=args.gene_sets,
        arm=args.arm,
        control=args.control,
        markers=args.marker,
        randomised=args.randomised,
        propensity=args.propensity,
        signature=not args.no_signature,
        time_range=args.time_range,
        widths=tuple(args.widths),
        **named,
    )


def _split(pair: str) -> list[str]:
    """At the first `=` that is not a part of a group's name, as in `tmb>=16`."""
    parts = re.split(r"(?<![<>!])=", pair, maxsplit=1)
    return parts if len(parts) == 2 else pair.split("=", 1)


def _command(args: argparse.Namespace, options: ReportOptions) -> str:
    places = [f"--{name}={own}" for name in ("out", "manuscript") if (own := getattr(args, name))]
    flags = [*options_from(args).flags(), *use_from(args).flags(), *options.flags(), *places]
    return shlex.join(["ctcore", "report", args.model, args.cohort, *flags])
