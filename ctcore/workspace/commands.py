"""The command line that repeats what a page did."""

import re
import shlex
import sys
from collections.abc import Sequence

from ctcore.workspace.entry import Entry
from ctcore.workspace.store import COHORT_FILE, SHIPPED, Workspace


def command_line(
    workspace: Workspace,
    name: str,
    cohort: Entry | None,
    model: Entry | None = None,
    flags: Sequence[str] = (),
) -> str:
    words = ["ctcore", name]
    if model:
        words.append(model_word(workspace, model.id))
    if cohort:
        words += cohort.arguments or [str(workspace.folder(cohort) / COHORT_FILE)]
        words += [f"--where={condition}" for condition in cohort.where]
        if cohort.time_unit:
            words.append(f"--time-unit={cohort.time_unit}")
    quote = quote_for_powershell if sys.platform == "win32" else shlex.quote
    return " ".join(map(quote, [*words, *flags]))


def model_word(workspace: Workspace, model_id: str) -> str:
    return model_id if model_id in SHIPPED else str(workspace.model_folder(model_id))


def quote_for_powershell(word: str) -> str:
    """PowerShell expands nothing between single quotes, and counts curly ones among them."""
    if re.fullmatch(r"[\w=-]+", word):
        return word
    return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"
