"""How groups by the transformer's held-out risk, or by a regression's, fared."""

from functools import partial

import streamlit as st

from ctcore.analyses.blocks import Block
from ctcore.analyses.request import Inputs
from ctcore.analyses.risk_groups import present, run
from ctcore.analyses.risk_groups.options import Options
from ctcore.evaluation.scores import Score
from dashboard import blocks, matching, state, ui
from dashboard.views.risk_groups import cutoff, panels

TRANSFORMER = "Transformer"


@state.cached
def score_of(risk: str) -> Score:
    inputs = Inputs(cohort=ui.need_cohort(), rest=state.rest(), model=state.model())
    return run.score_of(risk, inputs)


@state.cached
def result_of(options: Options) -> tuple[run.RiskGroups, list[Block]]:
    groups = run.divide(ui.need_cohort(), score_of(options.risk or ""), options, state.model())
    return groups, present.blocks(groups)


def show_groups() -> None:
    controls = st.container(horizontal=True, gap="medium", vertical_alignment="bottom")
    sources = TRANSFORMER, f"Ridge {ui.need_cohort().outcome.terms.regression}"
    source = controls.segmented_control(
        "Risk from", sources, default=TRANSFORMER, required=True, key=state.kept("risk from")
    )
    if source == TRANSFORMER or state.model_entry():
        matching.need_model()
    options = panels.recalled(Options(risk="transformer" if source == TRANSFORMER else "cox"))
    if not (score := score_of(options.risk or "")).known.any():
        message = "This model may have seen all of these patients, so none of them can test it."
        ui.empty(f"{message} Train a model on this cohort.", "Train a model", "train")
    with controls:
        options = cutoff.ask(options, score)
    groups, result = result_of(options)
    blocks.show(
        result,
        tab_key=state.kept("risk groups tab"),
        panels=panels.for_groups(groups),
        command=state.command_of(state.request("risk-groups", options)),
        chart=partial(panels.curves, groups),
        below=partial(panels.below, groups),
    )


ui.need_cohort().require_outcome()
ui.run_as_fragment(show_groups)
