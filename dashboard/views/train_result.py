"""How the open model did on the patients that it never saw."""

import streamlit as st

from ctcore.figures.learning import CHANCE, learning_figure
from ctcore.training.manifest import read_summary
from ctcore.training.summary import Summary
from ctcore.workspace.entry import Entry
from dashboard import state, ui


def show(entry: Entry) -> None:
    summary = read_summary(state.view().workspace.model_folder(entry.id))
    st.write(f"**{_reading(summary)}** {summary.describe()}")
    ui.figure(learning_figure(summary.curve), "learning curves")
    if summary.transfer:
        st.write(ui.text(_transfer(summary)))
    for notice in summary.notices:
        st.caption(ui.text(notice))
    with st.container(horizontal=True):
        if st.button("See the risk groups", type="primary"):
            ui.go("risk_groups")
        if st.button("Compare with Cox"):
            ui.go("compare")
    with st.expander("Method"):
        st.write(
            "The C-index is the share of pairs of patients that the model puts in the right "
            "order: the one with the higher risk has the event first. The model has one member "
            "for each cross-validation fold, and a patient is scored only by the members that did "
            "not train on them. The held-out curve is only for watching: it decides nothing."
        )
        ui.repeat(entry.command)


def _transfer(summary: Summary) -> str:
    transfer, parts = summary.transfer, []
    if transfer and transfer.start:
        parts.append(f"It started from a model of {transfer.start}.")
    if transfer and transfer.n_pretrained_on:
        parts.append(f"It was pre-trained on {transfer.n_pretrained_on:,} patients.")
    if summary.n_seen_before:
        parts.append(
            f"{summary.n_seen_before:,} of this cohort's patients were seen in that way, and are "
            "left out of every held-out figure."
        )
    return " ".join(parts)


def _reading(summary: Summary) -> str:
    if summary.held_out_c and summary.held_out_c.low > CHANCE:
        return "The model ranks patients better than chance."
    return "The model is not shown to beat chance, so treat its risks with doubt."
