"""The paper's Figure 6: how features attend to each other in each group of patients."""

from functools import partial

import streamlit as st

from ctcore.cohort.names import counted
from ctcore.explain.graphs import draw
from ctcore.figures.export import csv_bytes
from ctcore.figures.features import vis_figure
from ctcore.figures.network import network_height, network_html
from dashboard import state, ui
from dashboard.views import explanations
from dashboard.views.networks import controls
from dashboard.views.networks import pairs as networks_pairs
from dashboard.views.networks import trends as networks_trends

source = explanations.source()
chosen = controls.choose(source)
explanation = chosen.explanation
drawing = draw(explanation, chosen.view, chosen.sets)

st.markdown(ui.text(drawing.describe() + " " + explanation.describe_support()))
page = network_html(drawing)
st.iframe(page, height=network_height(drawing))
with st.container(horizontal=True, vertical_alignment="center"):
    notes = [] if source.subjects else list(explanation.notices)
    if (groups := explanation.networks) and groups.n_set_aside:
        notes.insert(0, f"Set aside: {counted(groups.n_set_aside, 'patient')} {groups.reason}.")
    st.caption(ui.text(" ".join(notes)), width="stretch")
    ui.download("HTML", page, "networks.html")
    ui.download("GraphML", drawing.graphml, "networks.graphml")
    ui.download("CSV", partial(csv_bytes, drawing.edge_table()), "network-edges.csv")
ui.notices(explanation.notices if source.subjects else ())

pairs, trends, ranking = st.tabs(
    ["Pairs and outcomes", "Feature sets across the groups", "VIS ranking"],
    key="networks tab",
    on_change="rerun",
)
networks_pairs.listen("networks tab", "Pairs and outcomes")
if pairs.open:
    with pairs:
        networks_pairs.show(explanation, drawing, source.subjects)
if trends.open:
    with trends:
        networks_trends.show(explanation, chosen.view.sets)
if ranking.open:
    with ranking:
        st.markdown(ui.text(explanation.describe_vis()))
        ui.figure(vis_figure(explanation), "VIS ranking")

with st.expander("Method"):
    st.markdown(
        "- **Attention** edges average both directions, over heads, members and the group's "
        "patients. An absent mutation counts as zero, so genes that often occur together get "
        "wide edges whatever their effect.\n"
        "- **What-if** edges show how far the model's risk for two features together is from the "
        "sum of their own effects. One is drawn in each group where someone has both, if at least "
        "five patients in all do.\n"
        "- **Supported** means that a Cox test finds an interaction of the model's sign, at a "
        "false discovery rate of 5% over all testable pairs, allowing for the main effects, "
        "TMB and cancer type.\n"
        "- A node's **size** is the share of patients with the feature, or a number's mean "
        "percentile. Its **colour** is the attention it gives itself."
    )
    if source.subjects:
        ui.repeat(state.command("explain", *chosen.flags, "--json", model=True))
