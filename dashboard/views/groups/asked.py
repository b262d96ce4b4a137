"""What was last asked on the Groups page, and its results."""

from dataclasses import replace

import streamlit as st

from ctcore.analyses.groups.options import Options
from ctcore.analyses.groups.result import Groups
from ctcore.analyses.groups.run import run
from ctcore.analyses.request import Inputs
from ctcore.evaluation.columns import column_labels
from ctcore.markers.screen import Finding, screen
from dashboard import state, ui

# The fields of the analysis's `Options`.
ASKED = "groups/asked"


def groups_of(options: Options, *, screened: bool) -> Groups:
    """With its screen if that is to be shown, which is kept for every rule."""
    return _screened(options) if screened else _compared(options)


def kept(name: str, first: object = None) -> str:
    """The key of a widget whose value stays with the cohort, and is at `first` to begin with."""
    key = state.kept(name, per_model=False)
    if first is not None:
        st.session_state.setdefault(key, first)
    return key


@state.cached
def labels() -> dict[str, str]:
    """The columns that can group or adjust."""
    return column_labels(ui.need_cohort())


@state.cached
def _compared(options: Options) -> Groups:
    return run(options, Inputs(cohort=ui.need_cohort()))


@state.cached
def _screened(options: Options) -> Groups:
    groups = _compared(options)
    return replace(groups, findings=_findings(groups.adjust))


@state.cached
def _findings(adjust: tuple[str, ...]) -> list[Finding]:
    return screen(ui.need_cohort(), adjust)
