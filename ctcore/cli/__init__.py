"""The `ctcore` command.

Each command is a module with `configure(parser)` and `run(args)`, whose docstring is its help.
They import the engine inside `run`, so that `--help` does not wait for it.
"""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from ctcore.cli.destination import refuse_overwriting
from ctcore.cli.output import SAID
from ctcore.errors import InputError

COMMANDS = (
    "dashboard", "inspect", "train", "predict", "explain", "evaluate", "groups", "benefit",
    "reproduce", "report", "atlas", "download",
)  # fmt: skip


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ctcore", description="Learn from your own cohort who is at risk, and why."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"ctcore.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Torch's imports make many lasting objects. Searching them for garbage, as they are made
        # and again at exit, takes a tenth of a usual run.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
    args = build_parser().parse_args(argv)
    SAID.clear()
    try:
        refuse_overwriting(args)
        args.run(args)
    except (InputError, OSError) as error:
        print(f"ctcore: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
