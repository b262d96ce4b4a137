"""Find one of a cohort's patients by their id."""

import streamlit as st

from ctcore.cohort.cohort import Cohort
from dashboard import state, ui

# The browser rebuilds the list at every click, so a larger cohort gets a search box.
MOST_LISTED = 100


def search(cohort: Cohort) -> str | None:
    """The chosen patient, who is the same on every page. None if no id matches the search."""
    ids, key = cohort.table.index, state.kept(_name(cohort), per_model=False)
    with st.container(horizontal=True):
        wanted = ""
        if len(ids) > MOST_LISTED:
            wanted = st.text_input(
                "Search by id",
                placeholder=f"All {len(ids):,} patients",
                key=state.kept(f"{_name(cohort)}/search", per_model=False),
                on_change=st.session_state.update,
                args=({key: None},),
            ).strip()
        found = ids[ids.str.contains(wanted, case=False, regex=False)] if wanted else ids
        if found.empty:
            st.info(f"No id contains {ui.text(wanted)}.")
            return None
        listed = [wanted] * (wanted in found) + found[:MOST_LISTED].tolist()
        if st.session_state.get(key) not in found:
            st.session_state[key] = listed[0]
        return st.selectbox(
            "Patient", list(dict.fromkeys([*listed, st.session_state[key]])), key=key
        )


def jump_to(cohort: Cohort, patient_id: str) -> None:
    """For a widget's callback: the search then opens at this patient."""
    st.session_state[state.key(_name(cohort), per_model=False)] = patient_id
    st.session_state[state.key(f"{_name(cohort)}/search", per_model=False)] = ""


def _name(cohort: Cohort) -> str:
    return f"patient/{cohort.digest[:12]}"
