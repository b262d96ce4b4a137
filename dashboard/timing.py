"""Ask whether a column was known at baseline, on the pages that compare groups or arms."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import streamlit as st

from ctcore.analyses.benefit.options import Options as BenefitOptions
from ctcore.analyses.groups.options import Options as GroupOptions
from ctcore.analyses.regress.options import Options as RegressionOptions
from ctcore.errors import Question
from ctcore.markers.timing import OPTION
from dashboard import state, ui

Options = TypeVar("Options", BenefitOptions, GroupOptions, RegressionOptions)
Result = TypeVar("Result")


def settled(options: Options, run: Callable[[Options], Result]) -> tuple[Options, Result]:
    """The options with the user's word in them, and their result. The page stops without it."""
    try:
        return options, run(options)
    except Question as question:
        if question.option != OPTION:
            raise
        _ask(question)
        options = replace(options, at_baseline=question.choices)
    return options, run(options)


def _ask(question: Question) -> None:
    labels = ui.need_cohort().labels
    controls = {f"at baseline/{column}": labels.get(column, column) for column in question.choices}
    answered = all(state.recall(name, per_model=False) for name in controls)
    prompt = st.empty()
    for name, label in controls.items():
        key = state.kept(name, per_model=False)
        st.checkbox(f"{ui.text(label)} was known when follow-up began", key=key)
    if answered:
        return
    prompt.warning(ui.text(question.prompt))
    if "landmark" in question.options and st.button("Set a landmark on the Cohort page"):
        ui.go("cohort")
    ui.stop()
