"""The author's choices as a readable file, from which a report is repeated."""

import re
import shlex
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from ctcore.analyses.arguments import LineParser, words_of
from ctcore.errors import InputError
from ctcore.intake.options import ReadOptions
from ctcore.privacy import last_name
from ctcore.report.options import ReportOptions
from ctcore.training.use import ScoringOptions

CHOICES = "choices.txt"
HEADING = f"""\
# The choices behind this manuscript: an option of `ctcore report`, or an analysis, on each line.
# This repeats it, also on updated data:
#   ctcore report MODEL COHORT --choices {CHOICES} --manuscript FOLDER
"""
# An analysis's own files, which are centres' results and gene sets, are copied under such names.
COPY = re.compile(r"input-\d\d+-(.*\.(?:json|gmt))", re.IGNORECASE)
_FLAG_AND_VALUE = re.compile(r"(--[\w-]+=)?(.*)", re.DOTALL)


def choices_files(flags: Sequence[str], lines: Sequence[str]) -> tuple[str, dict[str, bytes]]:
    """The file's text, with each path cut to its last name, and the copies that go beside it."""
    copies: dict[str, bytes] = {}

    def handed_on(word: str) -> str:
        flag, value = _parts(word)
        path = Path(value).expanduser()
        if path.suffix.lower() not in (".json", ".gmt") or not path.is_file():
            return last_name(word)
        original = found[1] if (found := COPY.fullmatch(path.name)) else path.name
        copies[name := f"input-{len(copies) + 1:02}-{original}"] = path.read_bytes()
        return flag + name

    rows: list[list[str]] = []
    for word in map(last_name, flags):
        rows += [[]] if word.startswith("--") else []
        rows[-1].append(word)
    rows += [[*map(handed_on, words_of(line))] for line in lines]
    texts = (" ".join(map(_quoted, row)).replace("\n", " ") for row in rows)
    return HEADING + "".join(f"{text}\n" for text in texts), copies


def read_choices(path: Path) -> Namespace:
    """As the command's own arguments. What the file leaves out is None."""
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is no list of choices in plain UTF-8 text.") from None
    arguments = []
    for line in (line for line in lines if line and not line.startswith("#")):
        if "=…" in line:
            raise InputError(
                f"{path.name} leaves out what would name a patient. Write it in again: {line}"
            )
        words = [_beside(word, path) for word in words_of(line)]
        arguments += words if words[0].startswith("-") else [f"--analysis={shlex.join(words)}"]
    parser = LineParser(path.name)
    for options in (ReadOptions, ScoringOptions, ReportOptions):
        options.add_arguments(parser)
    return parser.parse_args(arguments)


def _parts(word: str) -> tuple[str, str]:
    found = _FLAG_AND_VALUE.fullmatch(word)
    assert found
    return found[1] or "", found[2]


def _quoted(word: str) -> str:
    flag, value = _parts(word)
    return flag + shlex.quote(value)


def _beside(word: str, choices: Path) -> str:
    flag, value = _parts(word)
    return f"{flag}{choices.resolve().parent / value}" if COPY.fullmatch(value) else word
