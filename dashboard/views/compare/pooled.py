"""Join one model's validations: the result files of other centres, and those that were run here."""

import hashlib
import shlex
from functools import partial
from typing import Any, NoReturn

import streamlit as st

from ctcore.analyses.pool import present
from ctcore.analyses.pool.options import Options
from ctcore.analyses.pool.run import run
from ctcore.analyses.request import Request
from ctcore.evaluation.centre import CentreResult
from ctcore.figures.export import file_name
from ctcore.workspace.validations import local_validations, refuse_overlap
from dashboard import blocks, state, ui
from dashboard.kept import Keeping

POOLED = "Pool validations from several centres"
SENT, UPLOADER = "pool/sent", "result files"


def show() -> NoReturn:
    st.write(
        "Another centre validates your model with its exported page, or on this page, and sends "
        "back a small result file with no patient in it. Add those files here."
    )
    files, listed = st.columns(2)
    with files:
        _receive()
    with listed:
        chosen = _choose()
    if chosen:
        pool = run(Options(given=tuple(result.to_json() for result in chosen)))
        names = [file_name(result.centre, ".json") for result in chosen]
        make = partial(present.blocks, pool)
        blocks.show(
            make(),
            tab_key=state.kept("pool/tab", per_model=False),
            command=shlex.join(["ctcore", "pool", *names]),
            below=partial(
                blocks.offer_report, present.title(pool), make, pool.simulated, _keeping(chosen)
            ),
        )
    ui.stop()


def _keeping(results: list[CentreResult]) -> Keeping | None:
    """A manuscript's choices name files, so each result gets one beside the open cohort."""
    if (cohort := state.cohort_entry()) is None:
        return None
    folder, files = state.view().workspace.folder(cohort) / "pooled", {}
    for result in results:
        content = result.to_bytes()
        name = file_name(result.centre, ".json")
        files[folder / hashlib.sha256(content).hexdigest()[:12] / name] = content
    return Keeping(Request(task="pool", options=Options(results=[*map(str, files)])), files=files)


def _sent() -> list[dict]:
    return state.recall(SENT, [], per_model=False)


def _receive() -> None:
    """A file is kept only once all that came with it can be read."""
    files: Any = ui.uploaded_once("Result files", UPLOADER, accept_multiple_files=True)
    if files:
        with ui.guard():
            new = [CentreResult.read(file.getvalue(), file.name).to_json() for file in files]
            kept = _sent()
            kept = kept + [one for i, one in enumerate(new) if one not in kept + new[:i]]
            state.remember(SENT, kept, per_model=False)
            ui.empty_uploader(UPLOADER)


def _choose() -> list[CentreResult]:
    """Every file that was sent, and at first this workspace's validations of the same model."""
    view, sent, chosen = state.view(), _sent(), []
    for place, record in enumerate(sent):
        chosen.append(result := CentreResult.read(record, "A result file"))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(ui.text(_label(result, f"model {result.model[:6]}")))
            if st.button("Remove", key=f"pool/remove {place}", type="tertiary"):
                state.remember(SENT, sent[:place] + sent[place + 1 :], per_model=False)
                st.rerun()
    sent_for, jobs = {result.model for result in chosen}, []
    for job, result in local_validations(view.workspace):
        model = view.models.get(job.model or "")
        usual = result.model in sent_for if sent_for else model == view.model
        label = _label(result, f"validated here with {model.name if model else 'a model'}")
        key = state.kept(f"pool/local/{job.id}/{usual}", per_model=False)
        if st.checkbox(ui.text(label), usual, key=key):
            chosen.append(result)
            jobs.append(job)
    state.once(("apart", *(job.id for job in jobs)), partial(refuse_overlap, view.workspace, jobs))
    return chosen


def _label(result: CentreResult, more: str) -> str:
    return f"{result.centre}: {result.patients:,} patients, {more}"
