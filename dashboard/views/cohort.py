"""Add a cohort, confirm how it was read, and see who is in it."""

import streamlit as st

from dashboard import state
from dashboard.views import cohort_add, cohort_confirm, cohort_draft, cohort_summary

cohort = state.cohort()
if draft := cohort_draft.current():
    cohort_confirm.show(draft)
elif cohort is None:
    st.write("Start with your own patients, a public study or an example.")
    cohort_add.show()
else:
    with st.expander("Add another cohort", icon=":material/add:", key=state.key("add cohort")):
        cohort_add.show()
    cohort_summary.show(cohort)
