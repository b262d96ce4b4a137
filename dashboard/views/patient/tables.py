"""Tables of patients, with their risks."""

from typing import Any

import pandas as pd
import streamlit as st

from ctcore.explain.patient import patient_table
from ctcore.explain.risk.prognosis import prognosis
from ctcore.explain.subjects import Subjects
from ctcore.figures.export import with_cautions
from dashboard import state, ui
from dashboard.views.patient.search import jump_to
from dashboard.views.risk_groups import cutoff

HORIZON = "patient/horizon"
ROW_HEIGHT, MOST_ROWS = 35, 8


def everyone(subjects: Subjects) -> None:
    """A click on a row chooses that patient. The download has the columns of `ctcore predict`."""
    model, cohort = subjects.model, subjects.cohort
    table = patient_table(subjects, cutoff.for_patients())
    key = state.key(f"patient table/{cohort.digest}")
    typical, horizon = prognosis(model, subjects.risk[:1]), None
    if typical.timed and typical.known:
        times = typical.usual_times()
        horizon = state.recall(HORIZON) or times[len(times) // 2]
    chances: dict[str, Any] = {}
    with ui.guard():
        chances = model.probabilities(subjects.risk, cohort, horizon)
    label = f"Event by {horizon:g} {typical.clock}" if horizon else typical.title

    scored = pd.concat([table.iloc[:, :4].assign(**chances), table.iloc[:, 4:]], axis=1)
    notices = [*(said for said in cohort.warnings if said.rows), *subjects.file_notices]
    notices += model.summary.outlook_cautions
    marked = with_cautions(scored, [said for said in notices if said.rows])

    def take_row() -> None:
        for row in st.session_state[key].selection.rows:
            jump_to(cohort, table["patient_id"].iloc[row])

    show(
        subjects,
        marked.round(dict.fromkeys(chances, 2)),
        "patients",
        dict.fromkeys(chances, st.column_config.NumberColumn(label, format="percent")),
        download=with_cautions(scored, notices),
        height=ROW_HEIGHT * (min(len(table), MOST_ROWS) + 1) + 2,
        selection_mode="single-row",
        on_select=take_row,
        key=key,
    )


def show(
    subjects: Subjects, table: pd.DataFrame, name: str, more: dict[str, Any], **options: Any
) -> None:
    """`more` says how to show any columns that `patient_table` does not have."""
    number, unit = st.column_config.NumberColumn, subjects.cohort.time_unit or "unit unknown"
    columns = more | {
        "patient_id": "Patient",
        "risk": None,
        "percentile": number("Percentile of risk", format="%.0f"),
        "risk_group": "Risk group",
        "held_out": None if subjects.recognition.held_out.all() else "New to the model",
        "entry": number(f"Entry ({unit})", format="%.1f"),
        "time": number(f"Time ({unit})", format="%.1f"),
        "outcome": subjects.cohort.endpoint,
        "notices": "Cautions",
    }
    ui.table(table, name, column_config=columns, **options)
