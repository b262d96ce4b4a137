"""The controls in the Groups page's tabs."""

from contextlib import suppress
from functools import partial

import streamlit as st

from ctcore.analyses.blocks import Block, Table
from ctcore.analyses.groups import present, tables
from ctcore.analyses.groups.result import Groups
from ctcore.errors import InputError
from ctcore.evaluation import strata_tables
from ctcore.evaluation.risk_scores import model_score
from ctcore.evaluation.scores import Score
from ctcore.figures.export import csv_bytes
from ctcore.markers.vocabulary import quoted
from dashboard import blocks, matching, state, ui
from dashboard.views.groups import asked
from dashboard.views.groups.link import set_rule

TAB, HORIZON, SUBGROUPS, ORDER = (
    f"groups/{name}" for name in ("tab", "horizon", "subgroups", "order")
)
BY_RISK = "Predicted risk"


def for_groups(groups: Groups) -> dict[str, blocks.Panel]:
    panels = {
        present.TABLE: _table,
        present.MEANS: _restricted_means,
        present.SUBGROUPS: _subgroups,
        present.SCREEN: _screen,
        present.ONCOPRINT: _oncoprint,
    }
    if groups.division.gene:
        panels[present.LOLLIPOP] = _lollipop
    if not groups.cohort.outcome.timed:
        del panels[present.MEANS]
    if not tables.has_alterations(groups.cohort):
        del panels[present.ONCOPRINT]
    return {title: partial(panel, groups) for title, panel in panels.items()}


def chosen_risk() -> Score | None:
    """The held-out risk that orders the oncoprint. Its tab says why there can be none."""
    if state.model_entry() and state.recall(ORDER) == BY_RISK:
        with suppress(InputError):
            return _risk()
    return None


def _table(groups: Groups, shown: list[Block]) -> None:
    blocks.draw(shown)
    content = partial(csv_bytes, tables.patient_table(groups), state.view().notices)
    ui.download("Each patient's group", content, "patients-by-group.csv")


def _restricted_means(groups: Groups, shown: list[Block]) -> None:
    st.number_input(
        f"Up to ({groups.cohort.time_unit or 'time units'})",
        min_value=0.0,
        max_value=float(f"{0.999 * groups.cohort.survival.time.max():.4g}"),
        value=None,
        step=1.0,
        format="%g",
        placeholder=f"{strata_tables.usual_horizon(groups.strata):g}",
        width=200,
        key=asked.kept(HORIZON),
    )
    blocks.draw(shown)


def _subgroups(groups: Groups, shown: list[Block]) -> None:
    labels = asked.labels()
    key = asked.kept(SUBGROUPS, list(groups.subgroup_columns))
    st.multiselect("Subgroups by", labels, format_func=labels.__getitem__, key=key)
    blocks.draw(shown)


def _screen(groups: Groups, shown: list[Block]) -> None:
    key = state.key("groups/screen")

    def open_row() -> None:
        for row in st.session_state[key].selection.rows:
            set_rule(quoted(groups.screen[row].feature))

    for block in shown:
        if isinstance(block, Table):
            options = {"selection_mode": "single-row", "on_select": open_row, "key": key}
            ui.table(block.frame, block.name, height=320, **options)
            st.caption(f"{ui.text(block.caption)} Tick a row to see its groups above.")
        else:
            blocks.draw([block])


def _oncoprint(groups: Groups, shown: list[Block]) -> None:
    if state.model_entry():
        key = state.kept(ORDER)
        if st.radio("Order patients by", ["Group", BY_RISK], horizontal=True, key=key) == BY_RISK:
            matching.need_model()
            _risk()
    blocks.draw(shown)


def _lollipop(groups: Groups, shown: list[Block]) -> None:
    if not st.toggle("Show rare sites too, on this screen only", key=asked.kept("groups/rare")):
        blocks.draw(shown)
        return
    whole = present.lollipop(groups, to_share=False)
    blocks.draw(whole, lambda chart: ui.figure(chart.figure, chart.name, downloads=False))


@state.cached
def _risk() -> Score:
    score = model_score(state.required_model(), ui.need_cohort())
    tables.check_held_out(score.values)
    return score
