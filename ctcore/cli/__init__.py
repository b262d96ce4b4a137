"""The `ctcore` command.

Each of `ANALYSES` is a command. Any other is a module here with `configure(parser)` and
`run(args)`, whose docstring is its help. It imports the engine inside `run`, so that `--help` does
not wait for it.
"""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from ctcore.analyses import ANALYSES
from ctcore.cli import analysis
from ctcore.cli.destination import refuse_overwriting
from ctcore.cli.output import SAID
from ctcore.errors import InputError

COMMANDS = ("dashboard", "inspect", "reproduce", "report", "export", "atlas", "download")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ctcore", description="Learn from your own cohort who is at risk, and why."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"ctcore.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run=module.run)
    for name in (name for name in ANALYSES if name not in COMMANDS):
        summary = ANALYSES[name].module("options").__doc__
        command = commands.add_parser(name, help=summary, description=summary)
        analysis.configure(command, name)
        command.set_defaults(run=analysis.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Torch's imports make many lasting objects. Searching them for garbage, as they are made
        # and again at exit, takes a tenth of a usual run.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
        # Windows gives redirected output a code page that lacks signs such as ≥.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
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
