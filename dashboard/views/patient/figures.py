"""A patient's figures on a page. The browser draws them, and changes head or layer by itself."""

import streamlit as st

from ctcore.figures.assets import asset
from ctcore.figures.patient import Figure, figure_script, named
from dashboard import state

MOUNT = """
export default function ({ data, parentElement }) {
  drawFigure(parentElement.querySelector("main"), data);
}"""


def show(figure: Figure, name: str) -> None:
    """`name` is unique on the page. The page's notices so far go into the figure's downloads."""
    component = st.components.v2.component(
        "patient_figure", html="<main></main>", css=asset("patient.css"), js=figure_script() + MOUNT
    )
    component(key=f"figure {name}", data=named(figure, name, state.view().notices))
