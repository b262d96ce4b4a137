"""The networks of any explanation, with their downloads."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ctcore.analyses.explain import networks
from ctcore.explain.networks.graphs import Drawing, Edges, draw
from ctcore.explain.sharing import shareable
from ctcore.figures.export import csv_bytes
from ctcore.figures.network import network_data, network_height, network_html, set_key
from dashboard import blocks, state, ui
from dashboard.views.groups.link import open_groups
from dashboard.views.networks.controls import Chosen
from dashboard.views.networks.pairs import take_edge

EDGES: dict[Edges, str] = {"risk": "Risk map", "attention": "Attention"}
# The frame's page never changes, so it loads once. This hands it each drawing, and hears clicks.
RELAY = """export default function ({ data, parentElement, setTriggerValue }) {
  const panel = parentElement.host.closest("[class*=st-key-network-panel]");
  const hand = () => panel.querySelector("iframe")?.contentWindow.show?.(data);
  panel.removeEventListener("network-click", panel.relay);
  panel.relay = ({ detail }) => detail.kind === "ready" ? hand() : setTriggerValue("click", detail);
  panel.addEventListener("network-click", panel.relay);
  hand();
}"""


@st.fragment
def show(chosen: Chosen, answer: DeltaGenerator, said: list[str], *, has_patients: bool) -> None:
    """All that depends on the kind of edge. The cautions that were `said` go into every file."""
    edges = chosen.cell.segmented_control(
        "Edges",
        EDGES,
        default="risk",
        required=True,
        format_func=EDGES.__getitem__,
        key=state.kept("networks/edges", per_model=False),
    )
    chosen = replace(chosen, view=replace(chosen.view, edges=edges))
    drawing = draw(chosen.explanation, chosen.view, chosen.sets)
    with answer:
        blocks.draw(networks.answer(chosen.explanation, drawing))
    click = _frame(drawing, said, opens_groups=has_patients and not chosen.view.collapse)
    _downloads(chosen, drawing, said)
    if click and click["kind"] == "groups":
        open_groups(*click["features"])
    if click:
        take_edge(chosen, click["features"])
        st.rerun()


def _frame(drawing: Drawing, said: list[str], *, opens_groups: bool) -> dict[str, Any] | None:
    """Draw, and return a click on an `edge`, or on the button that opens a node in `groups`."""
    data = network_data(drawing, said) | {
        "keeps": state.key("threshold"),
        "opensGroups": opens_groups,
    }
    with st.container(key="network-panel-networks", gap=None):
        st.iframe(_waiting_page(), height=network_height(drawing))
        relay = st.components.v2.component("network_relay", js=RELAY)
        return relay(key="networks relay", data=data, on_click_change=lambda: None).get("click")


def _downloads(chosen: Chosen, drawing: Drawing, said: list[str]) -> None:
    def handed_on() -> str:
        return network_html(draw(shareable(chosen.explanation), chosen.view, chosen.sets), said)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(ui.text(" ".join(drawing.notes)), width="stretch")
        ui.download("HTML", handed_on, "networks.html")
        ui.download("GraphML", partial(drawing.graphml, said), "networks.graphml")
        ui.download(
            "CSV", lambda: csv_bytes(drawing.edge_table(), drawing.said(said)), "networks-edges.csv"
        )
    if key := set_key(drawing):
        st.caption("  \n".join(map(ui.text, key)))


@cache
def _waiting_page() -> str:
    return network_html(None)
