"""The options that every command with a COHORT shares."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from ctcore.cli.output import notify
from ctcore.intake.options import CHOICES, ReadOptions

if TYPE_CHECKING:
    from ctcore.cohort.cohort import Cohort, Feature

COLUMN: dict[str, Any] = {"metavar": "COLUMN"}
COLUMNS: dict[str, Any] = {"metavar": "COLUMN", "nargs": "+", "action": "extend"}
VALUES: dict[str, Any] = {"metavar": "VALUE", "action": "append"}
FILTER: dict[str, Any] = {"metavar": "COLUMN=VALUE", "action": "append"}


def add_cohort_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "cohort", metavar="COHORT", help="a table, or a cBioPortal study's folder or archive"
    )
    add = parser.add_argument_group("patients and outcome").add_argument
    add("--id", **COLUMN, help="the patient's id")
    add("--endpoint", metavar="NAME", help="OS, PFS and so on (default: overall survival)")
    add("--time", **COLUMN, help="time to the event or to last contact")
    add("--start", **COLUMN, help="the date at which follow-up starts, in place of --time")
    add("--end", **COLUMN, action="append", help="the date at which it ends; repeat for death")
    add("--last-contact", **COLUMN, help="the time of those who have none in --time")
    add("--time-unit", choices=CHOICES["time_unit"], help="the unit of time")
    add("--event", **COLUMN, help="the status column")
    add("--event-value", **VALUES, help="a status that means the event")
    add("--blank-status", choices=CHOICES["blank_status"], help="what an empty status means")
    add("--where", **FILTER, help="keep these patients; also != < <= > >=; may be repeated")

    add = parser.add_argument_group("other outcomes").add_argument
    add("--entry", **COLUMN, help="when a patient came under observation, on the scale of --time")
    add("--competing", **VALUES, help="a status that is a competing event; may be repeated")
    add("--response", **COLUMN, help="a yes/no or RECIST outcome, in place of survival")
    add("--response-value", **VALUES, help="a value that means a response; may be repeated")
    add("--strata", **COLUMN, help="compare patients only within these groups")
    add("--landmark", metavar="TIME", type=float, help="start the clock at this later time")

    add = parser.add_argument_group("features").add_argument
    add("--features", **COLUMNS, help="use only these")
    add("--include", **COLUMNS, help="use these too, though they are off by default")
    add("--exclude", **COLUMNS, help="do not use these")
    add("--categories", **COLUMNS, help="read these as categories")
    add("--numbers", **COLUMNS, help="read these as numbers")
    add("--missing", **FILTER, help="a code that means missing, such as age=999")

    add = parser.add_argument_group("file format").add_argument
    add("--sheet", metavar="NAME", help="the sheet of an Excel workbook")
    add("--decimal", choices=CHOICES["decimal"], help="the mark before decimals")
    add("--date-order", choices=CHOICES["date_order"], help="how to read 01/02/2020")

    add = parser.add_argument_group("genes").add_argument
    add("--mutations", metavar="FILE", help="a MAF, or a list of samples and genes")
    add(
        "--variants",
        metavar="CLASS",
        action="append",
        help="nonsynonymous (default), truncating, all, or a Variant_Classification",
    )
    add(
        "--panels", metavar="PATH", action="append", help="a gene panel's file, or a folder of them"
    )
    add("--all-sequenced", action="store_true", help="a patient with no mutation is wild type")
    add("--copy-number", action="store_true", help="add amplifications and deep deletions")
    add(
        "--matrix",
        metavar="FILE",
        action="append",
        help="expression or other numbers, joined by sample; may be repeated",
    )


def options_from(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**{field.name: getattr(args, field.name) for field in fields(ReadOptions)})


def cohort_from(
    args: argparse.Namespace,
    *,
    need_outcome: bool = True,
    model_features: Sequence["Feature"] = (),
) -> tuple["Cohort", "Cohort"]:
    """The patients that `--where` chooses, and the rest. Warnings go to standard error."""
    from ctcore.intake.read import read_split

    chosen, rest = read_split(args.cohort, options_from(args), need_outcome, model_features)
    notify(chosen.warnings)
    return chosen, rest
