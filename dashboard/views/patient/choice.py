"""The three ways to name a patient: from the cohort, from a new file, or in a form."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ctcore.cohort.cohort import Cohort
from ctcore.explain.patient import patient_table, row_of
from ctcore.explain.subjects import Subjects, subjects_of
from ctcore.figures.export import csv_bytes
from ctcore.intake.options import Question
from ctcore.intake.read import read_cohort
from ctcore.survival.arrays import Mask
from ctcore.training.schema import Values
from ctcore.training.strength import typical_patient
from ctcore.training.trained import Model
from dashboard import state, ui
from dashboard.views.cohort.draft import without_flags
from dashboard.views.patient import form
from dashboard.views.patient.search import jump_to, search

COHORT, UPLOAD, FORM = "From the cohort", "Upload new patients", "Fill in a form"


@dataclass(frozen=True, eq=False)
class Choice:
    """`reference` is the open cohort, to compare the patient with."""

    values: Values
    reference: Subjects | None
    members: Mask | None = None
    held_out: bool = True
    patient_id: str | None = None
    in_cohort: bool = False


def choose(model: Model) -> Choice:
    cohort, reference = state.cohort(), None
    if cohort is not None and any(model.schema.columns_in(cohort.table)):
        reference = subjects_of(model, cohort)
    sources = [UPLOAD, FORM] if cohort is None else [COHORT, UPLOAD, FORM]
    left, right = st.columns([5, 4], vertical_alignment="bottom")
    source = left.segmented_control(
        "Which patient",
        sources,
        default=FORM if reference is None else COHORT,
        required=True,
        key=state.key("patient source"),
        label_visibility="collapsed",
    )
    if source == FORM:
        with st.container(border=True):
            st.caption("The form starts at a typical patient. Clear whatever is not known.")
            return Choice(form.edit(model, typical_patient(model), "form"), reference)
    own = cohort if source == COHORT and cohort is not None else _uploaded(model)
    subjects = subjects_of(model, own)
    patient_id = _pick(subjects, right if own is cohort else st.columns(2)[0])
    row, recognition = row_of(own, patient_id), subjects.recognition
    members, held_out = recognition.members[:, row], bool(recognition.held_out[row])
    return Choice(subjects.values[row], reference, members, held_out, patient_id, own is cohort)


def _pick(subjects: Subjects, box: DeltaGenerator) -> str:
    table, key = patient_table(subjects), state.key(f"patient/{subjects.cohort.digest}")
    ui.notices(subjects.faults)
    with box:
        chosen = search(subjects.cohort) or st.stop()

    def take_row() -> None:
        for row in st.session_state[f"{key}/table"].selection.rows:
            jump_to(subjects.cohort, table["patient_id"].iloc[row])

    label = f"Sort and pick from all {len(table):,} patients"
    fold = st.expander(label, key="patient table", on_change="rerun")
    if fold.open:
        with fold:
            options = {"selection_mode": "single-row", "on_select": take_row, "key": f"{key}/table"}
            show_patients(table, subjects.cohort, "patients", height=320, **options)
    return str(chosen)


def show_patients(table: pd.DataFrame, cohort: Cohort, name: str, **options: object) -> None:
    number = st.column_config.NumberColumn
    columns = {
        "patient_id": "Patient",
        "similarity": st.column_config.ProgressColumn("Similarity", format="%.2f", max_value=1),
        "risk": number("Risk", format="%+.2f"),
        "percentile": number("Percentile", format="%.0f"),
        "risk_group": "Risk group",
        "held_out": "Held out",
        "time": number(f"Time ({cohort.time_unit or 'unit unknown'})", format="%.1f"),
        "outcome": "Outcome",
    }
    ui.table(table, name, download=table, column_config=columns, **options)


def _uploaded(model: Model) -> Cohort:
    left, right = st.columns(2)
    table = left.file_uploader("A table with a row for each patient. It needs no outcomes.")
    mutations = None
    if any(feature.gene for feature in model.features):
        mutations = right.file_uploader("Their MAF, unless the table has a column for each gene")
    if table is None:
        ui.download("An example with the model's columns", _example(model), "patients.csv")
        st.stop()
    identity = f"{state.key('upload')}/{table.file_id}/{mutations and mutations.file_id}"
    if st.session_state.get("new patients", (None,))[0] != identity:
        with TemporaryDirectory() as first, TemporaryDirectory() as second:
            options = {"mutations": str(_saved(mutations, second))} if mutations else {}
            cohort = _read(_saved(table, first), model, identity, options)
        st.session_state["new patients"] = (identity, cohort)
    cohort = st.session_state["new patients"][1]
    ui.notices(map(without_flags, cohort.warnings))
    return cohort


def _read(path: Path, model: Model, key: str, options: dict[str, str]) -> Cohort:
    """Stops the page at a question about the file, until it is answered."""
    try:
        return read_cohort(path, need_outcome=False, model_features=model.features, **options)
    except Question as question:
        if question.option in options:
            raise
        st.info(ui.text(question.prompt), icon=":material/help:")
        answer = st.selectbox(
            "Your answer", question.choices, index=None, key=f"{key}/{question.option}"
        )
        if answer is None:
            st.stop()
        return _read(path, model, key, options | {question.option: answer})


def _example(model: Model) -> bytes:
    """One typical patient, who shows how the values are spelled."""
    cells = zip(model.schema.names, model.schema.levels, typical_patient(model), strict=True)
    row = {name: levels[int(x)] if levels and x >= 0 else x for name, levels, x in cells}
    return csv_bytes(pd.DataFrame([{"patient_id": "example", **row}]))


def _saved(upload: UploadedFile, folder: str) -> Path:
    path = Path(folder) / Path(upload.name).name
    path.write_bytes(upload.getvalue())
    return path
