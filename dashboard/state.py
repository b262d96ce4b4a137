"""Which cohort and model are open.

A tab holds only their ids. Entries never change their data, so everything loaded or computed is
cached by id, and a result cannot be shown for the wrong cohort.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import streamlit as st
from streamlit.errors import StreamlitWidgetAlreadyInstantiatedError

from ctcore.analyses.request import NoOptions, Request
from ctcore.cohort.cohort import Cohort, TimeUnit
from ctcore.errors import InputError
from ctcore.notices import Notice
from ctcore.training.use import ScoringOptions
from ctcore.workspace import choices, cohorts, jobs
from ctcore.workspace.commands import command_line
from ctcore.workspace.entry import Entry
from ctcore.workspace.store import Unreadable, Workspace
from dashboard import echo

if TYPE_CHECKING:
    from ctcore.training.trained import Model

FIRST_MODEL = "nsclc"
_AWAITED = "awaited training"

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class View:
    """The workspace as it stood when this run of the page began.

    `notices` are the page's cautions so far, for its downloads, and `notes` wait for its fold.
    """

    workspace: Workspace
    cohorts: dict[str, Entry]
    models: dict[str, Entry]
    cohort: Entry | None
    model: Entry | None
    choices: dict[str, Any]
    notices: list[str] = field(default_factory=list)
    notes: list[Notice] = field(default_factory=list)


def refresh() -> None:
    """Resolve the tab's choice. With no model chosen, the cohort's newest opens, and stays open."""
    workspace = Workspace.default()
    if "choice" not in st.session_state:
        st.session_state.choice = workspace.recall()
    choice = st.session_state.choice
    all_cohorts = {entry.id: entry for entry in workspace.entries("cohorts")}
    models = {entry.id: _paired(entry, all_cohorts) for entry in workspace.entries("models")}
    chosen = all_cohorts.get(choice.get("cohort"))
    if chosen:
        usual = next((entry for entry in models.values() if entry.cohort == chosen.id), None)
    else:
        usual = models.get(FIRST_MODEL)
    model, kept = models.get(choice.get("model"), usual), choices.read_choices(workspace, chosen)
    st.session_state.view = View(workspace, all_cohorts, models, chosen, model, kept)
    if chosen and model and model.id != choice.get("model"):
        _keep_open(chosen.id, model.id)


def _paired(model: Entry, saved: dict[str, Entry]) -> Entry:
    """An imported model belongs to the cohort here that has its training cohort's hash."""
    if model.shipped or model.cohort:
        return model
    same = (cohort.id for cohort in saved.values() if cohort.digest == model.digest)
    return model.model_copy(update={"cohort": next(same, None)})


def _keep_open(cohort_id: str | None, model_id: str | None) -> None:
    st.session_state.choice = {"cohort": cohort_id, "model": model_id}
    with suppress(OSError):  # on a full disk the choice lasts for this tab only
        view().workspace.remember(st.session_state.choice)


def view() -> View:
    return st.session_state.view


def choose(cohort_id: str | None, model_id: str | None = None) -> None:
    _keep_open(cohort_id, model_id)
    refresh()


def choose_model(model_id: str | None) -> None:
    entry = cohort_entry()
    choose(entry.id if entry else None, model_id)
    remember(_AWAITED, None, per_model=False)


def await_model(job: Entry) -> None:
    """Offer this job's model once it is trained, unless the user chooses a model meanwhile."""
    remember(_AWAITED, job.id, per_model=False)


def new_model() -> str | None:
    """The id of the awaited model, if it is ready."""
    workspace, awaited = view().workspace, recall(_AWAITED, per_model=False)
    for job in workspace.entries("jobs") if awaited else ():
        if job.id == awaited and jobs.state_of(workspace, job) == "done":
            trained = jobs.result_of(workspace, job)["model"]
            return (
                trained if trained in {entry.id for entry in workspace.entries("models")} else None
            )
    return None


def cohort_entry() -> Entry | None:
    return view().cohort


def model_entry() -> Entry | None:
    return view().model


def model_folder() -> Path | None:
    entry = model_entry()
    return view().workspace.model_folder(entry.id) if entry else None


def cohort() -> Cohort | None:
    return opened.chosen if (opened := _opened()) else None


def rest() -> Cohort | None:
    return opened.rest if (opened := _opened()) else None


def whole() -> Cohort | None:
    return opened.whole if (opened := _opened()) else None


def model() -> Model | None:
    """The open model, as the user has matched it to the open cohort."""
    return saved_model(entry.id, use_of(entry.id)) if (entry := model_entry()) else None


def required_model() -> Model:
    """For code that runs only after `matching.need_model` has let the page go on."""
    if found := model():
        return found
    raise InputError("That model has been deleted. Choose another.")


def use_of(model_id: str, scope: str = "") -> ScoringOptions:
    return ScoringOptions(**recall(f"use/{model_id}/{scope}", {}, per_model=False))


def saved_model(id: str, use: ScoringOptions | None = None) -> Model:
    entry = view().models.get(id)
    trained_on = view().cohorts.get(entry.cohort or "") if entry else None
    unit = trained_on.time_unit if trained_on else None
    model = _load_model(str(view().workspace.model_folder(id)), unit, trained_on)
    if use is None or use == ScoringOptions():
        return model
    return once(("model", id, unit, repr(use)), lambda: model.using(**vars(use)))


def request(task: str, options: Any = None) -> Request:
    """A request on the open model as it is."""
    entry = model_entry()
    used: dict[str, Any] = {"model": entry.id, "use": use_of(entry.id)} if entry else {}
    return Request(task=task, options=options or NoOptions(), **used)


def add_cohort(whole: Cohort, arguments: Sequence[str] = (), where: Sequence[str] = ()) -> None:
    choose(cohorts.add_cohort(view().workspace, whole, arguments, where).id)


def set_time_unit(unit: TimeUnit) -> None:
    view().workspace.update(_required_cohort(), time_unit=unit)
    refresh()
    cohorts.pass_on_time_unit(view().workspace, _required_cohort())


def delete(entry: Entry | Unreadable) -> None:
    """Remove an entry from the disk, and its patients from memory."""
    jobs.delete(view().workspace, entry)
    st.cache_resource.clear()
    refresh()


def key(name: str, *, per_model: bool = True) -> str:
    """A widget key that changes with the open cohort, and with the open model if `per_model`."""
    entries = (view().cohort, view().model if per_model else None)
    return "/".join([name, *(entry.id if entry else "" for entry in entries)])


def kept(name: str, *, per_model: bool = True) -> str:
    """Declare a control, just before drawing it: `st.selectbox(..., key=kept("name"))`.

    Its value, which JSON must be able to hold, outlasts a change of tab or page, `ui.stop()` and
    a reload. What the browser shows is always what the page computed from.
    """
    control = key(name, per_model=per_model)
    stayed = echo.declare(control)
    if control in st.session_state or control in view().choices:
        value = recall(name, per_model=per_model)
        with suppress(StreamlitWidgetAlreadyInstantiatedError):
            echo.show(control, value, stayed=stayed)
            _save(control, value)
    return control


def remember(name: str, value: object, *, per_model: bool = True) -> None:
    """Keep a choice for `recall`. It also sets the control of that name, if yet to be drawn."""
    control = key(name, per_model=per_model)
    if st.session_state.get(control, value) != value:
        echo.drop(control)
    _save(control, value)


def _save(control: str, value: object) -> None:
    plain = json.loads(json.dumps(value))
    if control not in view().choices or view().choices[control] != plain:
        view().choices[control] = plain
        with suppress(OSError):  # on a full disk the choice lasts for this page only
            choices.save_choice(view().workspace, view().cohort, control, plain)


def recall(name: str, default: Any = None, *, per_model: bool = True) -> Any:
    """A remembered choice, or the value of a control, whether or not that is in view."""
    control = key(name, per_model=per_model)
    return st.session_state.get(control, view().choices.get(control, default))


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Keep the results of `function` for each open cohort and model. They are not copied."""
    name = f"{function.__code__.co_filename}:{function.__qualname__}"

    @wraps(function)
    def recalled(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        entry, model = cohort_entry(), model_entry()
        chosen = (entry and entry.time_unit, model and repr(use_of(model.id)))
        identity = (key(name), chosen, args, tuple(kwargs.items()))
        return once(identity, lambda: function(*args, **kwargs))

    return recalled


def command(name: str) -> str:
    """The command line of a command that takes the open cohort and nothing else."""
    return command_of(Request(task=name))


def command_of(request: Request, *flags: str) -> str:
    """The command line that repeats a request on the open cohort."""
    return command_line(view().workspace, request, cohort_entry(), flags)


def _required_cohort() -> Entry:
    if entry := cohort_entry():
        return entry
    raise InputError("That cohort has been deleted. Choose another.")


def _opened() -> cohorts.OpenCohort | None:
    entry = cohort_entry()
    return _load_cohort(entry.id, entry.time_unit, entry) if entry else None


@st.cache_resource(max_entries=4, show_spinner="Opening the cohort")
def _load_cohort(id: str, time_unit: TimeUnit | None, _entry: Entry) -> cohorts.OpenCohort:
    return cohorts.open_cohort(view().workspace, _entry)


@st.cache_resource(max_entries=4, show_spinner="Opening the model")
def _load_model(folder: str, unit: TimeUnit | None, _trained_on: Entry | None) -> Model:
    """`unit` is that of the model's own cohort, which may have been given after the training."""
    from ctcore.training.saved.storage import load_model  # the first page must not wait for torch

    if unit and _trained_on:
        cohorts.pass_on_time_unit(view().workspace, _trained_on)
    return load_model(Path(folder))


@st.cache_resource(max_entries=128, show_spinner="Working it out")
def once(identity: Hashable, _compute: Callable[[], Any]) -> Any:
    """The result of `_compute`, kept under an `identity` that says all it depends on."""
    return _compute()
