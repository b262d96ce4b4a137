"""Tell the browser a control's value only when it may not have it.

A control that is drawn afresh shows its default unless it is told otherwise. But a browser takes
whatever it is told, so a value that comes back after the user's next change undoes that change.
"""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.state import get_session_state

_RECORD, _UNKNOWN = "echoes", object()


@dataclass
class _Record:
    """The run that last `drew` each control, and the values that may be `on_the_way` to one."""

    run: int = 0
    drew: dict[str, int] = field(default_factory=dict)
    on_the_way: dict[str, object] = field(default_factory=dict)


def begin_run() -> None:
    _record().run += 1


def declare(control: str) -> bool:
    """Note that this run draws the control, and say whether the one before did."""
    record = _record()
    stayed = record.drew.get(control) in (record.run - 1, record.run)
    record.drew[control] = record.run
    return stayed


def show(control: str, value: object, *, stayed: bool) -> None:
    """Make the control that is about to be drawn show `value`."""
    record, reported = _record(), _reported(control)
    waiting = control in record.on_the_way
    arrived = record.on_the_way.pop(control, value) == value
    if reported and stayed and arrived:
        # Streamlit sends this only if new arguments have made the control another one.
        _inner()._old_state[control] = value
        return
    if reported or (stayed and waiting):
        # It may arrive after a newer change, which must then be sent too.
        record.on_the_way[control] = value
    st.session_state[control] = value  # which raises if it has been drawn already
    # This drops Streamlit's older copy, which would return once the control is hidden.
    del st.session_state[control]
    st.session_state[control] = value


def drop(control: str) -> None:
    """Forget the browser's value, which the next `show` replaces."""
    if _reported(control):
        _record().on_the_way[control] = _UNKNOWN
    st.session_state.pop(control, None)


def _record() -> _Record:
    return st.session_state.setdefault(_RECORD, _Record())


def _reported(control: str) -> bool:
    """Whether its value came with the browser's request. Streamlit has no public way to ask."""
    try:
        inner = _inner()
        id = inner.get_widget_id_from_key(control)
        return id in inner._old_state and id in inner._new_widget_state.states
    except AttributeError:  # then every value is sent on every run
        return False


def _inner() -> Any:
    return get_session_state()._state
