"""Open the dashboard in your browser. Only your account, on this computer, can reach it."""

import argparse
import sys
from importlib import import_module

from ctcore.bundle import bundled
from ctcore.errors import InputError

_HIGHEST_PORT = 65535


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, metavar="N", help="default: 8501, or the next one that is free"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> None:
    if args.port is not None and not 0 < args.port <= _HIGHEST_PORT:
        raise InputError(f"--port must be from 1 to {_HIGHEST_PORT}, not {args.port}.")
    from ctcore.workspace.launcher import keep_to_one_thread

    keep_to_one_thread()
    # A wheel keeps the dashboard inside the package, where it is not on the path.
    sys.path.insert(0, str(bundled("dashboard").parent))
    import_module("dashboard.server").serve(port=args.port, open_browser=not args.no_browser)
