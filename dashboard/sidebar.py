"""What stays in view on every page: the open cohort and model, and any job under way."""

from collections.abc import Callable

import streamlit as st

from ctcore.workspace.entry import Entry
from dashboard import job_panel, state, ui

_NONE = ""


def show() -> None:
    view = state.view()
    _picker("Cohort", view.cohorts, view.cohort, state.choose, may_close=True)
    _picker("Model", view.models, view.model, state.choose_model, may_close=False)
    if view.cohort and view.model and view.model.cohort != view.cohort.id:
        st.caption("This model was made from another cohort.")
    trained = state.new_model()
    if trained and not (view.model and view.model.id == trained):
        st.button("Open the new model", on_click=state.choose_model, args=(trained,))
    job_panel.watch()


def _picker(
    label: str,
    entries: dict[str, Entry],
    current: Entry | None,
    choose: Callable[[str | None], None],
    *,
    may_close: bool,
) -> None:
    """The key follows the choice, so the box also shows a choice that was made elsewhere."""
    names = {id: entry.name for id, entry in entries.items()}
    if may_close or not current:
        names[_NONE] = f"No {label.lower()}"
    key = state.key(f"{label}:{current.name if current else ''}")
    st.session_state[key] = current.id if current else _NONE
    st.selectbox(
        label,
        list(names),
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: choose(st.session_state[key] or None),
    )
    if current and current.detail:
        st.caption(ui.text(current.detail))
