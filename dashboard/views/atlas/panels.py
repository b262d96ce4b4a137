"""The Atlas page's networks, and a cohort beside the atlas."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from ctcore.atlas.findings import (
    TREATMENTS,
    Findings,
    beside_notices,
    describe_agreement,
    networks_folder,
    with_cancer,
)
from ctcore.figures.atlas import beside_figure
from ctcore.training.lending.mapping import commonest_cancer
from ctcore.training.saved.manifest import ATLAS
from ctcore.training.schema import Schema
from dashboard import state, ui

FIRST_CONTEXT = "Non-Small Cell Lung Cancer", "immunotherapy"
BESIDE_HEADINGS = [
    "Gene", "Your carriers", "Your ratio", "Yours, from", "Yours, to",
    "The atlas's carriers", "The atlas's ratio", "The atlas's, from", "The atlas's, to",
]  # fmt: skip
EDGES = {"risk": "Risk map", "attention": "Attention, as in the paper"}


def kept(name: str) -> str:
    return state.kept(f"atlas/{name}", per_model=False)


def networks(findings: Findings, folder: Path) -> None:
    from ctcore.explain.networks.graphs import draw, usual_view
    from ctcore.explain.storage import load_explanations
    from ctcore.figures.network import network_height, network_html

    drawn = [pair for pair in findings.contexts if networks_folder(folder, *pair).is_dir()]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        context = _choose_context(drawn, FIRST_CONTEXT, "networks") or FIRST_CONTEXT
        edges: Any = st.segmented_control(
            "Edges",
            EDGES,
            default="risk",
            required=True,
            format_func=EDGES.__getitem__,
            key=kept("edges"),
        )
    path = networks_folder(folder, *context)
    explanation = state.once(("atlas networks", str(path)), lambda: load_explanations(path)[-1])
    drawing = draw(explanation, replace(usual_view(explanation), edges=edges))
    st.write(
        f"**{ui.text(explanation.describe_support())}** {ui.text(drawing.describe())} These are "
        f"{explanation.n_patients:,} patients, each explained by a copy of the model that never "
        "saw them."
    )
    page = network_html(drawing, explanation.notices)
    st.iframe(page, height=network_height(drawing))
    st.caption(ui.text(" ".join(drawing.said(explanation.notices))))
    ui.download("Download as HTML", page, "atlas-networks.html")


def beside(findings: Findings, schema: Schema) -> None:
    cohort = ui.need_cohort()
    cohort.require_outcome()
    if not any(feature.gene for feature in cohort.features):
        st.write("This compares genes, and the open cohort has none.")
        return
    use = state.use_of(ATLAS)
    stated = use.cancer or commonest_cancer(schema, cohort), use.treatment
    context = _choose_context(findings.contexts, stated, "beside")
    if context is None:
        st.write("Choose the cancer type and treatment that are most like your patients'.")
        return
    patients = with_cancer(cohort, context[0])
    identity = (state.key("beside the atlas", per_model=False), context)
    ratios = state.once(identity, lambda: findings.beside(patients, *context))
    some = f"Yours are the {len(patients):,} patients with {context[0]}."
    st.write(f"**{describe_agreement(ratios)}** {some if len(patients) < len(cohort) else ''}")
    ui.notices(beside_notices(patients))
    ui.figure(beside_figure(ratios, cohort.outcome.terms.ratio), "beside the atlas")
    st.caption("Both are crude ratios of mutated against wild type, and are associations.")
    with st.expander("The numbers"):
        ui.table(ratios.set_axis(BESIDE_HEADINGS, axis=1), "beside the atlas")


def _choose_context(
    contexts: list[tuple[str, str]], usual: tuple[str | None, str | None], name: str
) -> tuple[str, str] | None:
    """It starts empty unless the `usual` cancer type and treatment are both known."""
    contexts = sorted(contexts, key=lambda pair: pair[0] != usual[0])
    labelled = {f"{pair[0]}, {TREATMENTS[pair[1]]}": pair for pair in contexts}
    first = next((place for place, pair in enumerate(contexts) if pair == usual), None)
    chosen = st.selectbox("The atlas's patients", labelled, first, width=460, key=kept(name))
    return labelled[chosen] if chosen else None
