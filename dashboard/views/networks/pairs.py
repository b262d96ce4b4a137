"""One pair of features: what the model says of it, and how its patients fared."""

import math
from collections.abc import Sequence

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from ctcore.explain.graphs import Drawing
from ctcore.explain.outcomes import combinations
from ctcore.explain.results import Explanation
from ctcore.explain.subjects import Subjects, subjects_of
from ctcore.explain.support import MIN_EVENTS
from ctcore.figures.outcomes import outcome_figure
from ctcore.figures.style import ACCENT, CATEGORIES, MIDDLE, NEUTRAL
from ctcore.survival.wording import p_number
from dashboard import state, ui
from dashboard.views.explanations import needs_patients

COLOURS = (NEUTRAL, ACCENT, MIDDLE, CATEGORIES[1])
RELAY = """export default function ({ setTriggerValue }) {
  const relay = (event) => setTriggerValue("edge", event.detail.features);
  document.addEventListener("network-click", relay);
  return () => document.removeEventListener("network-click", relay);
}"""


def listen(tabs: str, own_tab: str) -> None:
    """A click on an edge, inside the network's frame, chooses that pair and opens its tab."""

    def choose() -> None:
        st.session_state[state.key("clicked")] = st.session_state["edge relay"]["edge"]
        st.session_state[tabs] = own_tab

    st.components.v2.component("edge_relay", js=RELAY)(key="edge relay", on_edge_change=choose)


@st.fragment
def show(explanation: Explanation, drawing: Drawing, subjects: Subjects | None) -> None:
    table = explanation.interactions
    if table.empty:
        st.markdown("A pair needs two features in which the patients differ.")
        return
    pair = _choose(explanation, st.session_state.get(state.key("clicked")) or drawing.leading())
    st.markdown(_verdict(pair))
    if subjects is None:
        needs_patients("The Kaplan-Meier curves of a pair's four combinations need")
    elif subjects.cohort.has_outcome:
        ui.figure(_curves(pair["a"], pair["b"]), "four combinations")
    fold = st.expander(f"All {len(table):,} pairs", key="all pairs", on_change="rerun")
    if fold.open:
        with fold:
            _table(explanation)


@state.cached
def _curves(a: str, b: str) -> Figure:
    cohort = ui.need_cohort()
    groups = combinations(subjects_of(state.required_model(), cohort), a, b)
    return outcome_figure(cohort, groups, colours=COLOURS)


def _choose(explanation: Explanation, start: Sequence[str]) -> pd.Series:
    """A row of the interactions. The boxes go back to `start` whenever that changes."""
    table, labels = explanation.interactions, explanation.labels
    names = sorted({*table["a"], *table["b"]}, key=lambda name: labels[name].casefold())
    if not (start and set(start) <= set(names)):
        start = table.iloc[0][["a", "b"]].tolist()
    chosen: list[str] = []
    titles = ("Feature (or click an edge above)", "With")
    for box, title, first in zip(st.columns(3), titles, start, strict=False):
        options = [name for name in names if name not in chosen]
        index = options.index(first) if first in options else 0
        key = state.key(f"{title}/{list(start)}")
        chosen.append(box.selectbox(title, options, index, format_func=labels.__getitem__, key=key))
    return table[table["a"].isin(chosen) & table["b"].isin(chosen)].iloc[0]


def _verdict(pair: pd.Series) -> str:
    model = (
        f"In the model, having both multiplies the hazard by {math.exp(pair['effect']):.2f} beyond "
        f"their separate effects, and {pair['stability']:.0%} of members agree on the direction."
    )
    if round(math.exp(pair["effect"]), 2) == 1:
        model = "In the model, having both adds nothing to their separate effects."
    if math.isnan(pair["q"]):
        return f"**Not tested:** each combination needs {MIN_EVENTS} events. {model}"
    ratio, low, high = (math.exp(pair[name]) for name in ("cox", "cox_low", "cox_high"))
    return (
        f"**{'Supported' if pair['supported'] else 'Not supported'} by outcomes.** {model} A Cox "
        f"model gives {ratio:.2f} (95% interval {low:.2f} to {high:.2f}; {pair['n_both']:,.0f} "
        f"patients with both; q-value {ui.text(p_number(pair['q']))})."
    )


def _table(explanation: Explanation) -> None:
    table, number = explanation.interactions, st.column_config.NumberColumn
    columns = {
        "a": "Feature",
        "b": "With",
        "effect": number("What-if", format="%+.3f", help="A log hazard ratio"),
        "stability": number("Members agreeing", format="percent"),
        "n_both": number("With both"),
        "cox": number("Cox", format="%+.2f", help="A log hazard ratio"),
        "q": number("q-value", format="%.3f"),
        "supported": "Supported",
        "attention": number("Attention", format="%.4f"),
    }
    shown = table[list(columns)].assign(**{end: table[end].map(explanation.labels) for end in "ab"})
    ui.table(shown, "pairs", download=table, column_config=columns)
