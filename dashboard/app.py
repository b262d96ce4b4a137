"""The frame around every page. Start it with `ctcore dashboard`."""

import streamlit as st

from dashboard import sidebar, state, ui

st.set_page_config(page_icon=":material/monitor_heart:", layout="wide", initial_sidebar_state=280)
page = st.navigation(
    [
        st.Page(ui.script(name), title=title, icon=f":material/{icon}:")
        for name, (title, icon) in ui.PAGES.items()
        if ui.script(name).exists()
    ]
)
state.refresh()
with st.sidebar:
    sidebar.show()
    ui.install_assets()
st.title(page.title, anchor=False)
sidebar.flag_simulation()
with ui.guard():
    page.run()
