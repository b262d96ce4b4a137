"""Fetch a public cBioPortal study, and show its licence."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from ctcore.cli.output import show_progress
from ctcore.intake.limits import MEGABYTE
from ctcore.progress import Progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY_ID", help="such as tmb_mskcc_2018, the paper's")
    parser.add_argument(
        "--out", metavar="FOLDER", type=Path, default=Path(), help="default: the current folder"
    )


def run(args: argparse.Namespace) -> None:
    from ctcore.intake.download import download_study

    shown = -1

    def in_megabytes(progress: Progress) -> None:
        nonlocal shown
        done, total = -(-progress.done // MEGABYTE), -(-progress.total // MEGABYTE)
        if done > shown:
            shown = done
            stage = f"{progress.stage}, MB"
            show_progress(replace(progress, stage=stage, done=done, total=max(total, done)))

    download = download_study(args.study, args.out, in_megabytes)
    print(f"Licence: {download.licence}", file=sys.stderr)
    print(download.path)
