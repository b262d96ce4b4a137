"""Which features the model attends to, which it relies on, and in what direction."""

import streamlit as st

from ctcore.explain.gene_sets import feature_sets
from ctcore.figures.features import N_FEATURES, measures_of, ranking_figure
from dashboard import state, ui
from dashboard.views import explanations
from dashboard.views.features import panels

source = explanations.source()
ranking, enrichment, clusters = st.tabs(
    ["Ranking", "Gene-set enrichment", "Patient clusters"], key="features tab", on_change="rerun"
)
with st.expander("Method and settings"):
    with st.columns(4)[0]:
        layer = explanations.choose_layer(source.n_layers)
    explanation = source.explain(layer)
    st.markdown(
        f"- **VIS** adds up the k = {explanation.k} largest attention weights from a feature to "
        "the others. Over all patients, an absent mutation counts as zero. Its 95% interval comes "
        "from resampling patients.\n"
        "- **Held-out importance** is the fall in the C-index when the feature is shuffled.\n"
        "- **The effect** compares the model's risk at two values: mutated and wild type, a "
        "number's quartiles, or a category's two commonest levels. Its line is the range across "
        "members. Above zero is worse.\n"
        "- **The Cox coefficient** is for the same two values, with all these features in one "
        "lightly penalised model.\n"
        "- A gene that was not assayed is left out of that gene's figures."
    )
    if source.subjects:
        ui.repeat(state.command("explain", f"--layer={layer}", "--json", model=True))

if ranking.open:
    with ranking:
        st.markdown(ui.text(f"{explanation.describe_vis()} {explanation.describe_importance()}"))
        st.caption(
            "VIS, the variable interaction score, shows where the model looks. To see what it "
            "relies on, rank by held-out importance."
        )
        MEASURES = measures_of(explanation)
        known = [name for name in MEASURES if explanation.ranking[name].notna().any()]
        left, middle, right = st.columns(3)
        by = left.selectbox("Rank by", known, format_func=lambda name: MEASURES[name].name)
        sets = feature_sets(explanation.features)
        among = middle.selectbox("Among", sets, index=None, placeholder="All features")
        n = right.number_input("Features shown", min_value=1, value=N_FEATURES, step=5)
        shown = explanation.among(sets[among]) if among else explanation
        if shown.top(by).empty:
            st.markdown("None of these features has that measure.")
        else:
            ui.figure(ranking_figure(shown, known, by=by, n=n), "feature ranking")
        panels.table(shown, by)
if enrichment.open:
    with enrichment:
        panels.enrichment(explanation)
if clusters.open:
    with clusters:
        panels.clusters(source.subjects, layer)
ui.notices(explanation.notices if source.subjects else ())
