"""Is the transformer better than Cox on this cohort?"""

import streamlit as st

from ctcore.evaluation import tables
from ctcore.evaluation.results import Evaluation
from ctcore.figures import comparison
from dashboard import matching, state, ui
from dashboard.views.compare import job, options


def show(evaluation: Evaluation) -> None:
    st.markdown(f"**{ui.text(evaluation.verdict)}** {ui.text(evaluation.transfer_verdict)}")
    ui.figure(comparison.c_index_figure(evaluation), "C-index by model")
    ui.notices(evaluation.notices)
    names = ["All measures", "Calibration and AUC", "Subgroups", "Sweep"]
    measures, curves, subgroups, sweep = st.tabs(names, key="compare tab", on_change="rerun")
    if measures.open:
        with measures:
            ui.table(tables.performance_table(evaluation), "comparison")
    if curves.open:
        with curves:
            show_curves(evaluation)
    if subgroups.open:
        with subgroups:
            if evaluation.subgroups:
                ui.figure(comparison.subgroup_figure(evaluation), "C-index by subgroup")
                ui.table(tables.subgroup_table(evaluation), "subgroups")
            st.caption("Choose the columns under Settings. A subgroup needs 10 events.")
    if sweep.open:
        with sweep:
            if evaluation.sweep:
                ui.figure(comparison.sweep_figure(evaluation), "sweep")
                ui.table(tables.sweep_table(evaluation), "sweep")
            st.caption(f"Choose what to vary under Settings. {tables.SWEEP_CAUTION}")


def show_curves(evaluation: Evaluation) -> None:
    names = st.multiselect(
        "Models shown",
        evaluation.models,
        comparison.USUAL_PAIR,
        format_func=lambda name: evaluation.models[name].label,
        key=state.key(f"shown:{list(evaluation.models)}"),
    )
    left, right = st.columns(2)
    with left:
        ui.figure(comparison.calibration_figure(evaluation, names), "calibration")
    with right:
        ui.figure(comparison.auc_figure(evaluation, names), "time-dependent AUC")
    st.caption("On the left, points near the diagonal mean that predicted chances came true.")


cohort = ui.need_cohort()
cohort.require_outcome()
entry = state.model_entry()
if entry and (own := state.cohort_entry()) and entry.cohort != own.id:
    matching.fit(entry.id, cohort, scoring=False)
answer = st.container()
with st.expander("Settings"):
    request = options.ask(cohort)
with answer:
    invitation = st.empty()
    evaluation = job.result(request, button="Run the comparison")
    if evaluation:
        show(evaluation)
    else:
        how = (
            f"Every model is trained afresh on the same {request.options.splits} splits, and "
            "judged on the patients it did not see. On a few hundred patients this takes a minute "
            "or two."
            if request.recipe
            else "The open model is judged as it is, on the patients it did not see, beside "
            "baselines that learn from this cohort."
        )
        invitation.write(f"Is the transformer better than Cox on these patients? {how}")
if evaluation:
    with st.expander("Method"):
        st.markdown(ui.text(tables.method_text(evaluation)))
        ui.repeat(state.command_of(request))
