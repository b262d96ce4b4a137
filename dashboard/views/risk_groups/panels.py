"""What lies under the curves on the Risk groups page."""

from functools import partial

import streamlit as st

from ctcore.evaluation import strata_tables
from ctcore.evaluation.columns import suggested_subgroups
from ctcore.evaluation.strata import Strata
from ctcore.figures.export import csv_bytes
from ctcore.figures.strata import adjusted_figure, subgroup_ratio_figure
from ctcore.outcomes import Competing, Response
from dashboard import state, ui
from dashboard.views.compare.tabs import show_tabs


def show(strata: Strata, labels: dict[str, str]) -> None:
    """`labels` names the columns that can adjust or divide."""
    if strata.cohort.kind == Response.kind:
        first, ratio = {"Response rates": partial(_table, strata)}, "odds ratio"
    else:
        title = "Incidence" if strata.cohort.kind == Competing.kind else "Median survival"
        first = {
            title: partial(_table, strata),
            "Restricted mean": partial(_restricted_means, strata),
        }
        ratio = "hazard ratio"
    panels = {
        f"Adjusted {ratio}": partial(_adjusted, strata, labels),
        "Subgroups": partial(_subgroups, strata, labels),
    }
    show_tabs("risk groups tab", first | panels)


def _table(strata: Strata) -> None:
    ui.table(strata_tables.group_table(strata), "risk groups")
    st.markdown(ui.text(strata_tables.proportional_hazards_text(strata)))
    notices = state.view().notices
    ui.download(
        "Each patient's group",
        lambda: csv_bytes(strata_tables.patient_table(strata), notices),
        "patients-by-group.csv",
    )


def _restricted_means(strata: Strata) -> None:
    unit = strata.cohort.time_unit or "time units"
    horizon = st.number_input(
        f"Up to ({unit})",
        min_value=0.0,
        value=None,
        step=1.0,
        format="%g",
        placeholder=f"{strata_tables.usual_horizon(strata):g}",
        width=200,
        key=state.kept("restricted mean"),
    ) or strata_tables.usual_horizon(strata)
    ui.table(strata_tables.restricted_mean_table(strata, horizon), "restricted means")
    st.caption(
        "The area under each curve, which needs no proportional hazards. Every group is followed "
        f"up to {strata.common_follow_up:.4g} {unit}."
    )


def _adjusted(strata: Strata, labels: dict[str, str]) -> None:
    if columns := _choose("Adjust for", strata, labels):
        ratios = strata.adjusted_ratios(columns)
        st.markdown(ui.text(strata_tables.describe_adjusted(strata, ratios, len(columns))))
        ui.figure(adjusted_figure(strata, ratios), "adjusted ratios")
        st.caption("The adjusted ratio is what the groups tell beyond these columns.")


def _subgroups(strata: Strata, labels: dict[str, str]) -> None:
    ui.figure(
        subgroup_ratio_figure(strata, _choose("Subgroups by", strata, labels)),
        "ratios by subgroup",
    )
    st.caption(
        "Judge a difference between subgroups by its interaction test, not by which intervals "
        "cross 1. Among many subgroups, one in twenty differs by chance."
    )


def _choose(question: str, strata: Strata, labels: dict[str, str]) -> list[str]:
    return st.multiselect(
        question,
        labels,
        [name for name in suggested_subgroups(strata.cohort) if name in labels],
        format_func=labels.__getitem__,
        placeholder="Choose columns",
        key=state.kept(f"{question}:{'' if strata.score.is_risk else strata.score.label}"),
    )
