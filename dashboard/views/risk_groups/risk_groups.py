"""How groups by the transformer's held-out risk, or by a regression's, fared."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from ctcore.analyses.blocks import Block
from ctcore.analyses.request import Inputs
from ctcore.analyses.risk_groups import present, run
from ctcore.analyses.risk_groups.options import Options
from ctcore.evaluation.scores import Score
from ctcore.evaluation.strata import OPTIMAL, QUANTILES
from dashboard import blocks, matching, state, ui
from dashboard.views.risk_groups import panels

TRANSFORMER, CUSTOM = "Transformer", "custom"


@state.cached
def score_of(risk: str) -> Score:
    inputs = Inputs(cohort=ui.need_cohort(), rest=state.rest(), model=state.model())
    return run.score_of(risk, inputs)


@state.cached
def result_of(options: Options) -> tuple[run.RiskGroups, list[Block]]:
    groups = run.divide(ui.need_cohort(), score_of(options.risk or ""), options)
    return groups, present.blocks(groups)


def ask_cutoff(options: Options, score: Score) -> Options:
    cutoff: Any = st.segmented_control(
        "Cut-off",
        [*QUANTILES, CUSTOM, OPTIMAL],
        default="median",
        format_func=str.capitalize,
        required=True,
        key=state.kept("cut-off"),
    )
    if cutoff == CUSTOM:
        key = state.kept("share at high risk")
        share = st.slider("Share at high risk", 1, 99, 50, format="%d%%", width=200, key=key)
        return replace(options, high_share=share)
    if cutoff == OPTIMAL or not score.training_percentiles:
        return replace(options, cutoff=cutoff)
    hint = "A validation keeps the cut-offs of the cohort that the model learned from."
    kept = st.checkbox("As in training", True, help=hint, key=state.kept("training cut-offs"))
    return replace(options, cutoff=cutoff, own_cutoffs=not kept)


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
        options = ask_cutoff(options, score)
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
