"""Add a cohort, confirm how it was read, and see who is in it."""

import streamlit as st

from dashboard import state
from dashboard.views.cohort import add as cohort_add
from dashboard.views.cohort import confirm, summary
from dashboard.views.cohort import draft as cohort_draft

cohort = state.cohort()
if draft := cohort_draft.current():
    confirm.show(draft)
elif cohort is None:
    st.write("Start with your own patients, a public study or an example.")
    cohort_add.show()
else:
    with st.expander("Add another cohort", icon=":material/add:", key=state.key("add cohort")):
        cohort_add.show()
    summary.show(cohort)
