"""Each group's network: signed, from the risk map, or of attention, as in the paper's Figure 6."""

import streamlit as st

from ctcore.analyses import genes
from ctcore.analyses.explain import features, networks
from ctcore.figures.features import vis_figure
from dashboard import blocks, state, ui
from dashboard.views import explanations
from dashboard.views.networks import controls, panel
from dashboard.views.networks import pairs as networks_pairs
from dashboard.views.networks import trends as networks_trends
from dashboard.views.networks.pairs import PAIRS, TAB

explainer = explanations.explainer()
answer = st.container(gap=None)
chosen = controls.choose(explainer)
explanation = chosen.explanation
panel.show(chosen, answer, [*state.view().notices], has_patients=bool(explainer.subjects))

pairs, together, trends, ranking = st.tabs(
    [PAIRS, genes.COOCCURRENCE, "Feature sets across the groups", "VIS ranking"],
    key=state.kept(TAB, per_model=False),
    on_change="rerun",
)
if pairs.open:
    with pairs:
        networks_pairs.show(chosen, explainer.subjects)
        blocks.draw(features.planted(explanation))
if together.open:
    with together:
        if explainer.subjects:
            cohort = explainer.subjects.cohort
            blocks.draw(state.once(("co-occurrence", cohort.digest), lambda: genes.pairs(cohort)))
        else:
            explanations.needs_patients("Co-occurrence needs")
if trends.open:
    with trends:
        networks_trends.show(explanation, chosen.view.sets)
if ranking.open:
    with ranking:
        st.markdown(ui.text(explanation.describe_vis()))
        ui.figure(vis_figure(explanation), "VIS ranking")

blocks.fold(networks.method(explanation), explainer.command(chosen.options))
