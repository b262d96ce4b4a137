"""The ranking of features, as a figure and a table."""

from typing import Any

import streamlit as st

from ctcore.analyses.blocks import Sentence
from ctcore.analyses.explain import features
from ctcore.explain.results import Explanation
from ctcore.explain.wording import with_scales
from ctcore.figures.features import N_FEATURES, measures_of, ranking_figure
from dashboard import blocks, state, ui
from dashboard.views import explanations
from dashboard.views.groups.link import open_groups

# More panels than these would be too narrow to read. Any other measure joins them when it ranks.
USUAL_PANELS = ("impact", "vis", "importance", "effect", "cox")
BORROWED_PANELS = ("impact", "effect", "prior", "cox")

Number = st.column_config.NumberColumn


def show(explanation: Explanation, *, opens_groups: bool) -> None:
    measures = measures_of(explanation)
    known = [name for name in measures if explanation.ranking[name].notna().any()]
    cells = st.columns([3, 3, 2, 2], vertical_alignment="bottom")
    with cells[3].popover("Gene sets", width="stretch"):
        gmt = explanations.choose_gmt()
    sets = explanations.sets_of(explanation, gmt)
    by = cells[0].selectbox(
        "Rank by", known, format_func=lambda name: measures[name].name, key=state.kept("rank by")
    )
    among = cells[1].selectbox(
        "Among", sets, index=None, placeholder="All features", key=state.kept("among")
    )
    n = cells[2].number_input(
        "Features shown", min_value=1, value=N_FEATURES, step=5, key=state.kept("features shown")
    )
    shown = explanation.among(sets[among]) if among in sets else explanation
    if shown.top(by).empty:
        st.markdown("None of these features has that measure.")
    else:
        usual = BORROWED_PANELS if explanation.borrowed else USUAL_PANELS
        panels = [name for name in known if name in (*usual, by)]
        ui.figure(ranking_figure(shown, panels, by=by, n=n), "feature ranking")
        blocks.draw([features.legend(explanation), Sentence(explanation.describe_vis(), "legend")])
    _table(shown, by, opens_groups)
    blocks.draw([*features.planted(explanation), *features.levels(shown)])


def _table(explanation: Explanation, by: str, opens_groups: bool) -> None:
    terms, ranking = explanation.cohort_terms, explanation.ranking
    columns: dict[str, Any] = {
        "feature": st.column_config.Column("Feature", width=220),
        "impact": Number("Impact", format="%.3f", help="How much it moves patients' risks"),
        "vis": Number("VIS", format="%.3f", help="How much the model attends through it"),
        "n_carriers": Number("Have it", help="The patients with the mutation, or with a yes"),
        "importance": Number("Importance", format="%.4f", help="The accuracy lost by shuffling it"),
        "contrast": "Effect of",
        "effect": Number("Model", format="%+.3f", help=f"A log {explanation.terms.shown_ratio}"),
        "prior": Number("Prior knowledge", format="%+.3f") if explanation.borrowed else None,
        "cox": Number(
            "Cohort's outcomes",
            format="%+.3f",
            help=f"A log {terms.shown_ratio} ({terms.regression})",
        ),
    }
    rows = ranking.loc[explanation.top(by).index.union(ranking.index, sort=False), list(columns)]
    shown, key = (
        explanation.shown(rows).assign(feature=rows["feature"].map(explanation.labels)),
        state.key("to groups"),
    )
    shown["n_carriers"] = shown["n_carriers"].where(ranking["frequency"].notna())
    if opens_groups:
        shown.insert(1, "groups", "Open")
        columns["groups"] = st.column_config.ButtonColumn("In Groups", type="tertiary", key=key)
    ui.table(shown, "features", download=with_scales(explanation, ranking), column_config=columns)
    if opens_groups and (click := st.session_state.get(key)):
        open_groups(rows["feature"].iloc[click["row"]])
