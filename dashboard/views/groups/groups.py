"""Do the patients who meet a rule fare differently from the rest?"""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from ctcore.analyses.groups import present
from ctcore.analyses.groups.options import Options
from ctcore.analyses.groups.treatments import treatments_in
from ctcore.analyses.request import Request
from ctcore.evaluation.columns import suggested_subgroups
from ctcore.evaluation.strata import OPTIMAL, QUANTILES
from ctcore.markers.division import MEDIAN, divide
from dashboard import blocks, state, timing, ui
from dashboard.kept import Keeping
from dashboard.views.groups import asked, builder, panels, sets
from dashboard.views.groups.link import RULE

NUMBERS = "numbers"


def ask() -> Options:
    labels = asked.labels()
    cutoff: Any = MEDIAN
    left, right = st.columns([3, 2])
    key = asked.kept(RULE, builder.first_rule())
    rule = left.text_input("Rule", key=key, placeholder="KRAS and not TP53")
    adjust = right.multiselect(
        "Adjust for", labels, format_func=labels.__getitem__, key=asked.kept("groups/adjust")
    )
    with st.expander("Build a rule", key="groups builder"), ui.guard():
        builder.show(rule)
    division = divide(sets.vocabulary(), rule)
    if division.strata.cuts:
        cutoff = st.segmented_control(
            "Cut-off",
            [*QUANTILES, OPTIMAL, NUMBERS],
            format_func=str.capitalize,
            required=True,
            key=asked.kept("groups/cutoff", MEDIAN),
        )
        if cutoff == NUMBERS:
            key = asked.kept(f"groups/numbers/{division.columns}")
            cutoff = st.text_input("Cut-offs, with commas", key=key, width=300) or MEDIAN
    randomised = bool(treatments_in(division)) and st.checkbox(
        "The treatment was randomised", key=asked.kept(f"groups/randomised/{division.columns}")
    )
    usual = [name for name in suggested_subgroups(cohort) if name not in division.columns]
    screened = recalled(panels.TAB) == present.SCREEN or recalled(asked.ASKED, {}).get("screen")
    return Options(
        by=rule,
        adjust=adjust,
        horizon=recalled(panels.HORIZON) or None,
        cutoff=cutoff,
        subgroups=recalled(panels.SUBGROUPS, usual),
        screen=bool(screened),
        gene_sets=sets.gmt_for(rule),
        randomised=randomised,
    )


def recalled(name: str, default: Any = None) -> Any:
    """The value of a widget that is drawn further down, or in a closed tab."""
    return state.recall(name, default, per_model=False)


cohort = ui.need_cohort()
cohort.require_outcome()
screen_in_view = recalled(panels.TAB) == present.SCREEN
options, groups = timing.settled(ask(), partial(asked.groups_of, screened=screen_in_view))
state.remember(asked.ASKED, vars(options), per_model=False)
if risk := panels.chosen_risk():
    groups = replace(groups, risk=risk)
request, make = Request(task="groups", options=options), partial(present.blocks, groups)
blocks.show(
    present.blocks(groups),
    tab_key=asked.kept(panels.TAB),
    panels=panels.for_groups(groups),
    command=state.command_of(request),
    below=partial(blocks.offer_report, present.title(groups), make, keep=Keeping(request)),
)
