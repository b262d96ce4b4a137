"""The one cut-off of risk. It is chosen on Risk groups, and every other page follows it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from ctcore.analyses.request import Inputs
from ctcore.analyses.risk_groups import run
from ctcore.analyses.risk_groups.options import CutoffOptions, Options
from ctcore.errors import InputError
from ctcore.evaluation.scores import Score
from ctcore.evaluation.strata import OPTIMAL, QUANTILES, Cutoff
from dashboard import state, ui

CUSTOM, USUAL_SHARE = "custom", 50
CUTOFF, SHARE, AS_IN_TRAINING = "cut-off", "share at high risk", "training cut-offs"


def ask(options: Options, score: Score) -> Options:
    cutoff: Any = st.segmented_control(
        "Cut-off",
        [*QUANTILES, CUSTOM, OPTIMAL],
        default="median",
        format_func=str.capitalize,
        required=True,
        key=state.kept(CUTOFF),
    )
    if cutoff == CUSTOM:
        key = state.kept(SHARE)
        st.slider("Share at high risk", 1, 99, USUAL_SHARE, format="%d%%", width=200, key=key)
    elif cutoff != OPTIMAL and score.training_percentiles:
        hint = "A validation keeps the cut-offs of the cohort that the model learned from."
        st.checkbox("As in training", True, help=hint, key=state.kept(AS_IN_TRAINING))
    return replace(options, **chosen())


def chosen() -> dict[str, Any]:
    """As the fields of `CutoffOptions`."""
    cutoff = state.recall(CUTOFF, "median")
    if cutoff == CUSTOM:
        return {"high_share": state.recall(SHARE, USUAL_SHARE)}
    own = cutoff != OPTIMAL and not state.recall(AS_IN_TRAINING, True)
    return {"cutoff": cutoff, "own_cutoffs": own}


def link(divided: dict[str, Any]) -> None:
    """Says where another page's risk groups are divided, and leads to the control."""
    label = f"Risk groups are divided at {CutoffOptions(**divided).describe()}. Change that"
    st.page_link(ui.script("risk_groups"), label=label, icon=":material/edit:")


def in_force() -> dict[str, Any]:
    """What was `chosen`, or what stands in for it in a cohort that cannot be divided so."""
    cutoff = for_patients()
    return {"cutoff": cutoff} if isinstance(cutoff, str) else chosen()


def for_patients() -> Cutoff:
    options = CutoffOptions(**chosen())
    return _for_patients(options) if state.cohort() else _of_training(options)


@state.cached
def _for_patients(options: CutoffOptions) -> Cutoff:
    inputs = Inputs(cohort=ui.need_cohort(), model=state.required_model())
    try:
        return run.cutoff_for_patients(options, inputs)
    except InputError:
        return _of_training(options)


def _of_training(options: CutoffOptions) -> str:
    return options.cutoff if options.cutoff in QUANTILES else "median"
