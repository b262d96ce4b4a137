"""New patients from a file, which is kept until it is replaced or removed."""

from pathlib import Path

import pandas as pd
import streamlit as st

from ctcore.cohort.cohort import Cohort
from ctcore.errors import Question
from ctcore.explain.patient import patient_table
from ctcore.explain.subjects import subjects_of
from ctcore.figures.export import csv_bytes
from ctcore.intake.read import read_cohort
from ctcore.lexicon.names import counted, joined
from ctcore.notices import concerning
from ctcore.training.strength import typical_patient
from ctcore.training.trained import Model
from ctcore.workspace.entry import Entry
from ctcore.workspace.uploads import add_upload, find_upload, upload_path
from dashboard import matching, state, ui
from dashboard.views.patient import tables
from dashboard.views.risk_groups import cutoff


def uploaded(model_id: str) -> tuple[Model, Cohort]:
    """The model as the user has matched it to the file, and the file's patients, in a table.

    Stops the page until there is a file that can be scored.
    """
    model, workspace = state.saved_model(model_id), state.view().workspace
    scores = st.container()
    left, right = st.columns(2)
    with left:
        table = _kept_file("table", "A table with a row for each patient. It needs no outcomes.")
    options = {}
    if any(feature.gene for feature in model.features):
        with right:
            maf = _kept_file("mutations", "Their MAF, unless the table has a column for each gene")
        options = {"mutations": str(upload_path(workspace, maf))} if maf else {}
    if table is None:
        ui.download("An example with the model's columns", _example(model), "patients.csv")
        ui.stop()
    cohort = _read(upload_path(workspace, table), model_id, f"upload/{table.id}", options)
    model = state.saved_model(model_id, matching.fit(model_id, cohort, f"upload {table.id}"))
    subjects = subjects_of(model, cohort)
    groups = patient_table(subjects, cutoff.for_patients())["risk_group"].value_counts()
    counts = joined(f"{count:,} at {name.lower()}" for name, count in groups.items())
    with scores:
        st.markdown(f"**{counted(len(cohort), 'patient')} scored: {counts}.**")
        used = model.match(cohort).columns.values()
        ui.notices(said for said in concerning(cohort.warnings, used) if not said.rows)
        ui.notices(subjects.file_notices, shown=False)
        tables.everyone(subjects)
    return model, cohort


def _kept_file(role: str, label: str) -> Entry | None:
    workspace, cohort = state.view().workspace, state.cohort_entry()
    if upload := ui.uploaded_once(label, f"patients {role}"):
        add_upload(workspace, cohort, role, upload.name, upload.getvalue())
        ui.empty_uploader(f"patients {role}")
    if entry := find_upload(workspace, cohort, role):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Using {ui.text(entry.name)}", width="content")
            if st.button("Remove", key=f"remove {role}", type="tertiary"):
                state.delete(entry)
                st.rerun()
    return entry


def _read(path: Path, model_id: str, name: str, options: dict[str, str]) -> Cohort:
    """Stops the page at a question about the file, until it is answered."""

    def attempt() -> Cohort | Question:
        features = state.saved_model(model_id).known_features
        try:
            return read_cohort(path, need_outcome=False, model_features=features, **options)
        except Question as question:
            return question

    found = state.once((name, model_id, tuple(options.items())), attempt)
    if not isinstance(found, Question):
        return found
    if found.option in options:
        raise found
    st.info(ui.text(found.prompt), icon=":material/help:")
    key = state.kept(f"{name}/{found.option}", per_model=False)
    if (answer := st.selectbox("Your answer", found.choices, index=None, key=key)) is None:
        ui.stop()
    return _read(path, model_id, name, options | {found.option: answer})


def _example(model: Model) -> bytes:
    """One typical patient, who shows how the values are spelled."""
    cells = zip(model.schema.names, model.schema.levels, typical_patient(model), strict=True)
    row = {name: levels[int(x)] if levels and x >= 0 else x for name, levels, x in cells}
    if model.summary.strata and not model.is_atlas:
        row.setdefault(model.summary.strata, next(iter(model.calibration.strata)))
    return csv_bytes(pd.DataFrame([{"patient_id": "example", **row}]))
