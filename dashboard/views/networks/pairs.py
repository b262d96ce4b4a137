"""One pair of features: what the model says of it, and how its patients fared."""

from collections.abc import Sequence

import streamlit as st
from plotly.graph_objects import Figure

from ctcore.analyses.explain import networks
from ctcore.analyses.genes import REPLICATION, replication
from ctcore.explain.networks.graphs import draw, strongest_pair
from ctcore.explain.outcomes import combinations
from ctcore.explain.results import Explanation
from ctcore.explain.subjects import Subjects, subjects_of
from ctcore.explain.wording import with_scales
from ctcore.figures.outcomes import outcome_figure
from ctcore.figures.style import ACCENT, CATEGORIES, MIDDLE, NEUTRAL
from ctcore.markers.replication import AND
from dashboard import blocks, figures, state, ui
from dashboard.views.explanations import needs_patients
from dashboard.views.groups.link import open_pair
from dashboard.views.networks.controls import Chosen

COLOURS = (NEUTRAL, ACCENT, MIDDLE, CATEGORIES[1])
TITLES = ("Feature (or click an edge above)", "With")
WAYS = {"Either": " or ", "Both": " and ", "Four groups": ", "}
TAB, PAIRS = "networks tab", "Pairs and outcomes"
N_CLICKS = "edges clicked"
SCROLL = """export default function ({ data: nClicks, parentElement: { host } }) {
  if (nClicks && nClicks !== window.edgesShown) {
    host.closest("[data-testid=stTabs]").scrollIntoView({ block: "start" });
  }
  window.edgesShown = nClicks;
}"""


def take_edge(chosen: Chosen, ends: Sequence[str]) -> None:
    """Choose the pair that was clicked, and bring its result into view."""
    between = list(ends) if chosen.view.collapse else []
    state.remember("pair", {"ends": _pair_of(chosen, ends), "between": between})
    state.remember(TAB, PAIRS, per_model=False)
    st.session_state[N_CLICKS] = st.session_state.get(N_CLICKS, 0) + 1


@st.fragment
def show(chosen: Chosen, subjects: Subjects | None) -> None:
    """Until a pair is chosen, that of the risk map's leading edge."""
    explanation, table = chosen.explanation, chosen.explanation.interactions
    if table.empty:
        st.markdown("A pair needs two features in which enough of the patients differ.")
        return
    leading = draw(explanation, chosen.view, chosen.sets).leading()
    usual = {"ends": _pair_of(chosen, leading), "between": leading * chosen.view.collapse}
    kept = state.recall("pair", usual)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ends = _choose(explanation, kept["ends"])
        for label, joiner in WAYS.items():
            if subjects and st.button(
                label, icon=":material/arrow_forward:", help="Open on the Groups page"
            ):
                open_pair(subjects, ends, joiner)
    if kept["between"] and ends == kept["ends"]:
        st.caption(ui.text("The strongest pair between {} and {}.".format(*kept["between"])))
    blocks.draw(networks.pair(explanation, ends))
    if subjects is None:
        needs_patients("The outcomes of a pair's four combinations need")
    elif subjects.cohort.has_outcome:
        figures.outcomes(_combinations(*ends), "four combinations")
        genes = {feature.name for feature in subjects.cohort.features if feature.gene}
        if genes >= set(ends) and not subjects.cohort.simulated:
            st.markdown(f"**{REPLICATION}**")
            blocks.draw(replication(subjects.cohort, [AND.join(ends)]))
    key = state.kept("all pairs", per_model=False)
    fold = st.expander(f"All {len(table):,} pairs", key=key, on_change="rerun")
    if fold.open:
        with fold:
            _table(explanation)
    st.components.v2.component("pair_scroll", js=SCROLL)(data=st.session_state.get(N_CLICKS, 0))


def _pair_of(chosen: Chosen, ends: Sequence[str]) -> list[str]:
    """An edge between two sets stands for their strongest pair."""
    if not (chosen.view.collapse and ends):
        return list(ends)
    return strongest_pair(chosen.explanation, chosen.view, *(chosen.sets[end] for end in ends))


@state.cached
def _combinations(a: str, b: str) -> Figure:
    cohort = ui.need_cohort()
    groups = combinations(subjects_of(state.required_model(), cohort), a, b)
    return outcome_figure(cohort, groups, colours=COLOURS)


def _choose(explanation: Explanation, start: Sequence[str]) -> list[str]:
    """The boxes only show the kept pair, so a click on an edge always decides what they hold."""
    table, labels = explanation.interactions, explanation.labels
    names = sorted({*table["a"], *table["b"]}, key=lambda name: labels[name].casefold())
    if not (start and set(start) <= set(names)):
        start = table.iloc[0][["a", "b"]].tolist()
    keys = [state.key(title) for title in TITLES]

    def keep() -> None:
        state.remember("pair", {"ends": [st.session_state[key] for key in keys], "between": []})

    ends: list[str] = []
    for title, key, wanted in zip(TITLES, keys, start, strict=True):
        options = [name for name in names if name not in ends]
        st.session_state[key] = wanted if wanted in options else options[0]
        ends.append(
            st.selectbox(title, options, format_func=labels.__getitem__, key=key, on_change=keep)
        )
    return ends


def _table(explanation: Explanation) -> None:
    table, number = explanation.interactions, st.column_config.NumberColumn
    columns = {
        "a": "Feature",
        "b": "With",
        "effect": number("Model", format="%+.3f", help=f"A log {explanation.terms.shown_ratio}"),
        "stability": number("Fits agreeing", format="percent"),
        "n_both": number("With both"),
        "cox": number(
            "Outcomes", format="%+.2f", help=f"A log {explanation.cohort_terms.shown_ratio}"
        ),
        "cox_low": number("95% from", format="%+.2f"),
        "cox_high": number("To", format="%+.2f"),
        "q": number("q-value", format="%.3f"),
        "supported": "Supported",
        "attention": number("Attention", format="%.4f"),
    }
    shown = explanation.shown(table)[list(columns)]
    shown = shown.assign(**{end: table[end].map(explanation.labels) for end in "ab"})
    ui.table(shown, "pairs", download=with_scales(explanation, table), column_config=columns)
