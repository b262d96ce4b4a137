"""What a user typed or chose on the pages. It is kept with the open cohort, and deleted with it."""

import json
from pathlib import Path
from typing import Any

from ctcore.files import write_atomically
from ctcore.workspace.entry import Entry
from ctcore.workspace.store import Workspace

_FILE = "choices.json"


def read_choices(workspace: Workspace, cohort: Entry | None) -> dict[str, Any]:
    try:
        return dict(json.loads(_path(workspace, cohort).read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):
        return {}


def save_choice(workspace: Workspace, cohort: Entry | None, key: str, value: object) -> None:
    with workspace.locked():
        choices = read_choices(workspace, cohort) | {key: value}
        write_atomically(_path(workspace, cohort), json.dumps(choices).encode())


def _path(workspace: Workspace, cohort: Entry | None) -> Path:
    return (workspace.folder(cohort) if cohort else workspace.root) / _FILE
