"""Tabs of which only the open one is worked out and drawn."""

from collections.abc import Callable, Mapping

import streamlit as st

from dashboard import state, ui


@st.fragment
def show_tabs(name: str, panels: Mapping[str, Callable[[], None]]) -> None:
    """A click in here leaves the rest of the page as it is."""
    tabs = st.tabs(list(panels), key=state.kept(name), on_change="rerun")
    for tab, panel in zip(tabs, panels.values(), strict=True):
        if tab.open:
            with tab, ui.guard():
                panel()
