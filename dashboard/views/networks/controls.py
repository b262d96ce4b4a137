"""What the Networks page shows: the groups, the features and the edges."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ctcore.analyses.explain.options import Options
from ctcore.cohort.cohort import Cohort
from ctcore.explain.gene_sets import FeatureSets
from ctcore.explain.networks.graphs import View, usual_view
from ctcore.explain.networks.groups import COLUMN, usual_limits
from ctcore.explain.results import Explanation
from ctcore.outcomes import KINDS
from dashboard import state
from dashboard.views import explanations
from dashboard.views.risk_groups import cutoff

NO_GROUPS = "none"
GROUPINGS = {"survival": "Survival group", "risk": "Risk group", NO_GROUPS: "No groups"}
MOST_NODES = 40
# A wide cohort's thousands of columns would only slow the list.
MOST_COLUMNS = 1000


@dataclass(frozen=True, eq=False)
class Chosen:
    """The `view` has the risk map's edges. The choice of edges is yet to be drawn in `cell`."""

    cell: DeltaGenerator
    options: Options
    explanation: Explanation
    view: View
    sets: FeatureSets


def choose(explainer: explanations.Explainer) -> Chosen:
    cohort = explainer.subjects.cohort if explainer.subjects else None
    cells = st.columns([10, 11, 12, 11, 7, 5], vertical_alignment="bottom", gap="xsmall")
    with cells[4].popover("Gene sets", width="stretch"):
        gmt = explanations.choose_gmt()
    more = cells[5].popover("More", width="stretch")
    with cells[0]:
        group_by = _group_by(cohort)
    options = Options(group_by="survival" if group_by == NO_GROUPS else group_by, gene_sets=gmt)
    if cohort and cohort.has_outcome and cohort.outcome.timed and group_by == "survival":
        with more:
            options = replace(options, **_survival_options(cohort))
    if group_by == "risk":
        cutoff.link(divided := cutoff.in_force())
        options = replace(options, **divided)
    with more:
        options = replace(options, layer=explainer.choose_layer())
    explanation = explainer.explain(options)
    if group_by == NO_GROUPS:
        explanation = replace(explanation, networks=None)

    sets, usual = explanations.sets_of(explanation, gmt), usual_view(explanation)
    groups = explanation.networks.names if explanation.networks else ()
    two = cells[1].multiselect(
        "Compare two groups",
        groups,
        max_selections=2,
        placeholder="Side by side",
        key=state.kept(f"networks/difference/{groups}"),
    )
    names = cells[3].multiselect(
        "Feature sets",
        sets,
        [name for name in usual.sets if name in sets],
        placeholder="All features",
        key=state.kept(f"networks/sets/{gmt and Path(gmt).parent.name}"),
    )
    view = View(
        sets=tuple(names),
        # A model's stored results have lost their weak edges already.
        threshold=usual.threshold if cohort else 0,
        difference=(two[0], two[1]) if len(two) == 2 else None,
    )
    with more:
        return Chosen(cells[2], options, explanation, _more(view, explanation), sets)


def _group_by(cohort: Cohort | None) -> str:
    if cohort is None:
        names = {key: GROUPINGS[key] for key in ("survival", NO_GROUPS)}
    else:
        genes = {feature.name for feature in cohort.features if feature.gene}
        columns = sorted(cohort.table, key=genes.__contains__)[:MOST_COLUMNS]
        names = GROUPINGS | {COLUMN + name: cohort.labels.get(name, name) for name in columns}
    outcome = cohort.known_outcome if cohort else KINDS[state.required_model().summary.outcome]
    if outcome is not None and not outcome.timed:
        names["survival"] = outcome.terms.title
    return st.selectbox(
        "Group by", names, format_func=names.__getitem__, key=state.kept("networks/group by")
    )


def _survival_options(cohort: Cohort) -> dict[str, Any]:
    if cohort.time_unit is None:
        return {}
    usual = usual_limits(cohort.survival, cohort.time_unit)
    limits = tuple(
        cell.number_input(
            f"Limit {place} ({cohort.time_unit})",
            value=limit,
            step=1.0,
            format="%g",
            key=state.kept(f"networks/limit {place}/{cohort.time_unit}"),
        )
        for place, (cell, limit) in enumerate(
            zip(st.columns(len(usual)), usual, strict=True), start=1
        )
    )
    keep = st.toggle(
        "Group censored patients by their last follow-up, as the paper does",
        key=state.kept("networks/keep censored"),
    )
    return {"limits": limits, "keep_censored": keep}


def _more(view: View, explanation: Explanation) -> View:
    left, right = st.columns(2)
    labels = explanation.labels
    focus = left.selectbox(
        "Focus on one feature",
        labels,
        index=None,
        format_func=labels.__getitem__,
        key=state.kept("networks/focus"),
    )
    n_nodes = right.slider(
        "Features shown", 4, MOST_NODES, view.n_nodes, 2, key=state.kept("networks/nodes")
    )
    collapse = st.toggle(
        "Collapse each feature set into one node", key=state.kept("networks/collapse")
    )
    return replace(
        view,
        # One set alone would collapse into a single node.
        sets=() if collapse and len(view.sets) == 1 else view.sets,
        collapse=collapse,
        n_nodes=n_nodes,
        focus=focus,
    )
