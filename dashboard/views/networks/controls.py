"""What the Networks page shows: the groups, the features and the edges."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.explain.gene_sets import FeatureSets, feature_sets
from ctcore.explain.graphs import Edges, View, usual_view
from ctcore.explain.groups import COLUMN, paper_limits
from ctcore.explain.results import Explanation
from dashboard import state, ui
from dashboard.views import explanations

NO_GROUPS = "none"
GROUPINGS = {"survival": "Survival group", "risk": "Risk group", NO_GROUPS: "No groups"}
EDGES: dict[Edges, str] = {"risk": "Risk map", "attention": "Attention"}
MOST_NODES = 40
# A wide cohort's thousands of columns would only slow the list.
MOST_COLUMNS = 1000


@dataclass(frozen=True, eq=False)
class Chosen:
    """`flags` repeat the explanation from a terminal."""

    explanation: Explanation
    view: View
    sets: FeatureSets
    flags: list[str]


def choose(source: explanations.Source) -> Chosen:
    cohort = source.subjects.cohort if source.subjects else None
    cells = st.columns([3, 3, 4, 3, 2], vertical_alignment="bottom")
    more = cells[4].popover("More", width="stretch")
    with cells[0]:
        group_by = _group_by(cohort)
    if cohort and group_by == "survival":
        ui.ask_time_unit()
    with more:
        options = _survival_options(cohort) if cohort and group_by == "survival" else {}
        layer = explanations.choose_layer(source.n_layers)
        view_options = st.container()
        gmt = explanations.upload_gmt()
    wanted = "survival" if group_by == NO_GROUPS else group_by
    explanation = source.explain(layer, group_by=wanted, gmt=gmt, **options)
    if group_by == NO_GROUPS:
        explanation = replace(explanation, networks=None)

    sets, usual = _sets(explanation.features, gmt), usual_view(explanation)
    edges = cells[1].selectbox(
        "Edges", EDGES, format_func=EDGES.__getitem__, key=state.key("edges")
    )
    default = [name for name in usual.sets if name in sets]
    names = cells[2].multiselect(
        "Feature sets",
        sets,
        default,
        placeholder="All features",
        key=state.key(f"sets/{hash(gmt)}"),
    )
    hint = "Hides this share of the edges, the weakest first. A supported edge always stays."
    # A model's own results have lost their weak edges already.
    start = round(100 * usual.threshold) if cohort else 0
    threshold = cells[3].slider("Edge threshold", 0, 95, start, 5, format="%d%%", help=hint)
    view = View(edges=edges, sets=tuple(names), threshold=threshold / 100)
    with view_options:
        view = _more(view, explanation)
    flags = [f"--layer={layer}", f"--group-by={wanted}"]
    if options:
        flags += ["--limits", *(f"{limit:g}" for limit in options["limits"])]
        flags += ["--keep-censored"] * options["keep_censored"]
    if gmt:
        flags.append(f"--gene-sets={st.session_state['gmt'].name}")
    return Chosen(explanation, view, sets, flags)


@state.cached
def _sets(features: tuple[Feature, ...], gmt: bytes | None) -> FeatureSets:
    return feature_sets(features, explanations.gene_sets(gmt))


def _group_by(cohort: Cohort | None) -> str:
    if cohort is None:
        names = {key: GROUPINGS[key] for key in ("survival", NO_GROUPS)}
    else:
        genes = {feature.name for feature in cohort.features if feature.gene}
        columns = sorted(cohort.table, key=genes.__contains__)[:MOST_COLUMNS]
        names = GROUPINGS | {COLUMN + name: cohort.labels.get(name, name) for name in columns}
    return st.selectbox("Group by", names, format_func=names.__getitem__, key=state.key("groups"))


def _survival_options(cohort: Cohort) -> dict[str, Any]:
    if cohort.time_unit is None:
        return {}
    usual = paper_limits(cohort.time_unit)
    limits = tuple(
        cell.number_input(
            f"Limit {place} ({cohort.time_unit})",
            value=limit,
            step=1.0,
            format="%g",
            key=state.key(f"limit {place}"),
        )
        for place, (cell, limit) in enumerate(zip(st.columns(3), usual, strict=True), start=1)
    )
    keep = st.toggle("Group censored patients by their last follow-up, as the paper does")
    return {"limits": limits, "keep_censored": keep}


def _more(view: View, explanation: Explanation) -> View:
    left, right = st.columns(2)
    labels = explanation.labels
    focus = left.selectbox(
        "Focus on one feature",
        labels,
        index=None,
        format_func=labels.__getitem__,
        key=state.key("focus"),
    )
    n_nodes = right.slider("Features shown", 4, MOST_NODES, view.n_nodes, 2)
    groups = explanation.networks.names if explanation.networks else ()
    two = st.multiselect("Draw the difference between two groups", groups, max_selections=2)
    collapse = st.toggle("Collapse each feature set into one node")
    return replace(
        view,
        # One set alone would collapse into a single node.
        sets=() if collapse and len(view.sets) == 1 else view.sets,
        collapse=collapse,
        n_nodes=n_nodes,
        focus=focus,
        difference=(two[0], two[1]) if len(two) == 2 else None,
    )
