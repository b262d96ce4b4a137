"""Figures that the browser draws without plotly, which takes longer than a click may last."""

import streamlit as st
from plotly import graph_objects as go

from ctcore.figures.patient import Figure, figure_script, named
from ctcore.figures.survival import plain_curves
from ctcore.figures.web.assets import asset
from dashboard import state, ui

MOUNT = """
export default function ({ data, parentElement }) {
  drawFigure(parentElement.querySelector("main"), data);
}"""
# The browser lays out and paints a picture only once it is nearly in view.
STYLE = ".figure > div { content-visibility: auto; }"


def show(figure: Figure, name: str, *, downloads: bool = True) -> None:
    """`name` is unique on the page. The page's notices so far go into the figure's downloads."""
    script = figure_script() + asset("survival.js") + MOUNT
    component = st.components.v2.component(
        "figure", html="<main></main>", css=asset("patient.css") + STYLE, js=script
    )
    data = named(figure, name, state.view().notices) if downloads else figure | {"name": name}
    component(key=f"figure {name}", data=data)


def outcomes(figure: go.Figure, name: str, *, downloads: bool = True) -> None:
    """An `outcome_figure`. Rates of response are left to plotly."""
    if curves := plain_curves(figure):
        show(curves, name, downloads=downloads)
    else:
        ui.figure(figure, name, downloads=downloads)
