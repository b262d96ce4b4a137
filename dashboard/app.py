"""The frame around every page. Start it with `ctcore dashboard`."""

import streamlit as st

from ctcore.analyses.blocks import SIMULATED
from dashboard import blocks, echo, pages, sidebar, state, ui

# A survival curve. Streamlit would fetch a named icon from the internet.
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<path d="M1 2h4v4h4v4h3v4h3" fill="none" stroke="#009E73" stroke-width="2"/></svg>'
)

st.set_page_config(page_icon=ICON, layout="wide", initial_sidebar_state=280)
page = st.navigation(
    {
        question: [
            st.Page(ui.script(name), title=title, icon=f":material/{icon}:")
            for name, (title, icon) in section.items()
        ]
        for question, section in pages.SECTIONS.items()
    },
    expanded=True,
)
echo.begin_run()
state.refresh()
with st.sidebar:
    sidebar.show()
    ui.install_assets()
with st.container(horizontal=True, vertical_alignment="center"):
    st.title(page.title, anchor=False, width="stretch")
    if any(entry and entry.simulated for entry in (state.cohort_entry(), state.model_entry())):
        ui.notices([SIMULATED], shown=False)
        st.badge("Simulated data, not real patients", color="violet")
    st.caption("For research only. Not a medical device.", width="content")
with ui.guard():
    if page.url_path in pages.TIMED:
        ui.ask_time_unit()
    page.run()
blocks.fold([])  # any notes that the page's own fold did not take
