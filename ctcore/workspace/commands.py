"""The command line that repeats what a page did."""

import re
import shlex
import sys
from collections.abc import Sequence

from ctcore.analyses.request import Request
from ctcore.intake.options import ReadOptions
from ctcore.workspace.entry import Entry
from ctcore.workspace.requests import with_model_path
from ctcore.workspace.store import COHORT_FILE, Workspace


def command_line(
    workspace: Workspace, request: Request, cohort: Entry | None, flags: Sequence[str] = ()
) -> str:
    """The request on this cohort, with the `flags` after it, quoted for this system's shell."""
    before, after = with_model_path(workspace, request).arguments()
    words = ["ctcore", request.task, *before]
    if cohort:
        words += cohort.arguments or [str(workspace.folder(cohort) / COHORT_FILE)]
        words += reading_flags(workspace, request, cohort)
    quote = quote_for_powershell if sys.platform == "win32" else shlex.quote
    return " ".join(map(quote, [*words, *after, *flags]))


def reading_flags(workspace: Workspace, request: Request, cohort: Entry) -> list[str]:
    """What a command needs besides the cohort's own arguments, to read it as the page has it.

    A page reads a cohort once, for all models. A command would read it as the model's own was.
    """
    scored = bool(request.model and not request.recipe and cohort.arguments)
    is_other = scored and not any(
        (model.id, model.digest) == (request.model, cohort.digest)
        for model in workspace.entries("models")
    )
    return ReadOptions(where=cohort.where, time_unit=cohort.time_unit, own_reading=is_other).flags()


def quote_for_powershell(word: str) -> str:
    """PowerShell expands nothing between single quotes, and counts curly ones among them."""
    if re.fullmatch(r"[\w=-]+", word):
        return word
    return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"
