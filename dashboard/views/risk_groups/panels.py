"""The Risk groups page's downloads, and the controls in its tabs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from ctcore.analyses.blocks import Block, Chart
from ctcore.analyses.risk_groups import present
from ctcore.analyses.risk_groups.options import Options
from ctcore.analyses.risk_groups.run import RiskGroups
from ctcore.evaluation import strata_tables
from ctcore.figures.export import csv_bytes, file_name
from dashboard import blocks, figures, state, ui
from dashboard.views.compare.options import labelled_columns

HORIZON, ADJUST, SUBGROUPS = (f"risk groups/{name}" for name in ("horizon", "adjust", "subgroups"))


def recalled(options: Options) -> Options:
    """With the values of the controls that are drawn further down, or in a closed tab."""
    return replace(
        options,
        horizon=state.recall(HORIZON) or None,
        adjust=state.recall(ADJUST),
        subgroups=state.recall(SUBGROUPS),
    )


def for_groups(groups: RiskGroups) -> dict[str, blocks.Panel]:
    panels = {
        present.TABLE: _table,
        present.MEANS: _restricted_means,
        present.ADJUSTED: _adjusted,
        present.SUBGROUPS: _subgroups,
    }
    if not groups.strata.cohort.outcome.timed:
        del panels[present.MEANS]
    return {title: partial(panel, groups) for title, panel in panels.items()}


def curves(groups: RiskGroups, chart: Chart) -> None:
    """The figure, whose downloads are those of a manuscript."""
    cautions, simulated = [*state.view().notices], groups.strata.cohort.simulated

    def printed(suffix: str) -> bytes:
        from ctcore.report.manuscript.files import journal_figure
        from ctcore.report.options import ReportOptions

        style = ReportOptions()
        figure = present.curves(groups, style).figure
        return journal_figure(figure, style.widths, cautions, simulated).files[suffix]

    figures.outcomes(chart.figure, chart.name, downloads=False)
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        st.caption("Download for a journal", width="content")
        for suffix in ("pdf", "svg", "png"):
            name = file_name(chart.name, f".{suffix}")
            content = partial(printed, suffix)
            st.download_button(suffix.upper(), content, name, on_click="ignore", type="tertiary")


def below(groups: RiskGroups) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        blocks.offer_report(present.title(groups), partial(present.blocks, groups))
        st.page_link(ui.script("groups"), label="To divide patients by one marker, open Groups")


def _table(groups: RiskGroups, shown: list[Block]) -> None:
    blocks.draw(shown)
    notices = [*state.view().notices]
    ui.download(
        "Each patient's group",
        lambda: csv_bytes(strata_tables.patient_table(groups.strata), notices),
        "patients-by-group.csv",
    )


def _restricted_means(groups: RiskGroups, shown: list[Block]) -> None:
    cohort = groups.strata.cohort
    st.number_input(
        f"Up to ({cohort.time_unit or 'time units'})",
        min_value=0.0,
        max_value=float(f"{0.999 * cohort.survival.time.max():.4g}"),
        value=None,
        step=1.0,
        format="%g",
        placeholder=f"{strata_tables.usual_horizon(groups.strata):g}",
        width=200,
        key=state.kept(HORIZON),
    )
    blocks.draw(shown)


def _adjusted(groups: RiskGroups, shown: list[Block]) -> None:
    _columns("Adjust for", ADJUST, groups.adjusted_for)
    blocks.draw(shown)


def _subgroups(groups: RiskGroups, shown: list[Block]) -> None:
    _columns("Subgroups by", SUBGROUPS, groups.subgroup_columns)
    blocks.draw(shown)


def _columns(question: str, control: str, chosen: Sequence[str]) -> None:
    labels = labelled_columns()
    if state.recall(control) is None:
        state.remember(control, [name for name in chosen if name in labels])
    key = state.kept(control)
    st.multiselect(
        question, labels, format_func=labels.__getitem__, placeholder="Choose columns", key=key
    )
