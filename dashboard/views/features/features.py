"""Which features move the model's risk, in what direction, and which it attends to."""

import streamlit as st

from dashboard import state, ui
from dashboard.views import explanations
from dashboard.views.features import panels
from dashboard.views.features import ranking as features_ranking

source = explanations.source()
ranking, enrichment, clusters = st.tabs(
    ["Ranking", "Gene-set enrichment", "Patient clusters"],
    key=state.kept("features tab", per_model=False),
    on_change="rerun",
)
notices = st.container(gap="xsmall")
with st.expander("Method and settings"):
    with st.columns(4)[0]:
        layer = explanations.choose_layer(source.n_layers)
    explanation = source.explain(layer)
    terms = explanation.cohort_terms
    st.markdown(
        "- **Impact** is the standard deviation, over patients, of what a feature adds to their "
        "risk: the sum of its row in their risk maps. Its 95% interval allows for the patients and "
        "for the members' disagreement. It describes the model, and is no test.\n"
        f"- **VIS** adds up the k = {explanation.k} largest attention weights from a feature to "
        "the others. Over all patients, an absent mutation counts as zero. Its 95% interval comes "
        "from resampling patients.\n"
        f"- **Held-out importance** is the fall in the {terms.measure} when the feature is "
        "shuffled.\n"
        f"- **The effect** is the model's log {explanation.terms.ratio} between two values: "
        "mutated and wild type, a number's quartiles, or a category's level and its reference. Its "
        "line is the range across members. Above zero is worse.\n"
        f"- **The {terms.regression} coefficient** is the log {terms.ratio} between the same two "
        "values, with all these features in one lightly penalised model.\n"
        "- A gene that was not assayed is left out of that gene's figures."
    )
    if source.subjects:
        ui.repeat(state.command("explain", f"--layer={layer}", "--json", model=True))
with notices:
    source.notify(explanation)

if ranking.open:
    with ranking:
        features_ranking.show(explanation, opens_groups=source.subjects is not None)
if enrichment.open:
    with enrichment:
        panels.enrichment(explanation)
if clusters.open:
    with clusters:
        panels.clusters(source.subjects, layer)
