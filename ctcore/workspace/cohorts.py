"""Cohorts in the workspace. Each is kept whole, so that the rest is at hand for pre-training."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.select import split
from ctcore.cohort.storage import load_cohort, save_cohort
from ctcore.cohort.summary import counts_text
from ctcore.files import write_atomically
from ctcore.intake.suggest.checks import with_leak_warnings
from ctcore.training.saved.manifest import MANIFEST
from ctcore.workspace.entry import Entry
from ctcore.workspace.store import COHORT_FILE, Workspace


@dataclass(frozen=True)
class OpenCohort:
    """`chosen` passes the entry's filters. `rest` is None if they leave nobody out."""

    whole: Cohort
    chosen: Cohort
    rest: Cohort | None


def add_cohort(
    workspace: Workspace,
    whole: Cohort,
    arguments: Sequence[str] = (),
    where: Sequence[str] = (),
    *,
    derived_from: Sequence[str] = (),
) -> Entry:
    chosen = _filtered(whole, where).chosen
    entry = Entry(
        shelf="cohorts",
        name=workspace.free_name("cohorts", _name(whole, where)),
        detail=counts_text(chosen),
        simulated=whole.simulated,
        arguments=tuple(arguments),
        where=tuple(where),
        digest=chosen.digest,
        derived_from=tuple(derived_from),
    )
    with workspace.adding(entry) as folder:
        save_cohort(whole, folder / COHORT_FILE)
    return entry


def add_subcohort(workspace: Workspace, source: Entry, where: Sequence[str]) -> Entry:
    """The same file under other filters. It is deleted with the cohort that was first read."""
    unit = [f"--time-unit={source.time_unit}"] if source.time_unit else []
    return add_cohort(
        workspace,
        open_cohort(workspace, source).whole,
        [*source.arguments, *unit] if source.arguments else (),
        where,
        derived_from=source.derived_from or [source.id],
    )


def open_cohort(workspace: Workspace, entry: Entry) -> OpenCohort:
    whole = load_cohort(workspace.folder(entry) / COHORT_FILE)
    return _filtered(replace(whole, time_unit=entry.time_unit or whole.time_unit), entry.where)


def pass_on_time_unit(workspace: Workspace, cohort: Entry) -> None:
    """Give the unit to each of the cohort's models that was trained before it was stated."""
    with workspace.locked():
        for model in workspace.entries("models"):
            if model.cohort != cohort.id or not cohort.time_unit:
                continue
            path = workspace.model_folder(model.id) / MANIFEST
            # A damaged model is reported when it is opened.
            with suppress(OSError, ValueError, KeyError):
                record = json.loads(path.read_bytes())
                if not record["summary"]["time_unit"]:
                    record["summary"]["time_unit"] = cohort.time_unit
                    write_atomically(path, json.dumps(record, indent=1).encode())


def _filtered(whole: Cohort, where: Sequence[str]) -> OpenCohort:
    if not where:
        return OpenCohort(whole, whole, None)
    chosen, rest = split(whole, where)
    if whole.has_outcome:
        stale = whole.outcome.cautions()
        others = [said for said in whole.warnings if said not in stale]
        chosen = with_leak_warnings(replace(chosen, warnings=(*others, *chosen.outcome.cautions())))
    return OpenCohort(whole, chosen, rest or None)


def _name(whole: Cohort, where: Sequence[str]) -> str:
    """The filters come first, since a narrow list shows only the start of a name."""
    return f"{', '.join(map(_short, where))} · {whole.name}" if where else whole.name


def _short(condition: str) -> str:
    """`CANCER_TYPE=Melanoma` needs only its value; `TP53=1` and `AGE>=65` need their column."""
    column, _, value = condition.partition("=")
    return value if len(value) > 3 and value[0].isalpha() and column[-1].isalnum() else condition
