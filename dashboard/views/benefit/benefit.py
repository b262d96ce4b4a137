"""Who benefits from the treatment?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from ctcore.analyses.benefit import present
from dashboard import blocks, state, timing, ui
from dashboard.kept import Keeping
from dashboard.views.benefit import asked, controls, panels

cohort = ui.need_cohort()
cohort.require_outcome()
options = controls.ask()
if options is None:
    st.info(
        "Choose the column that says which of two treatments each patient had, and the control "
        "arm. A risk score cannot say whom to treat: that takes both arms."
    )
    ui.stop()

options, benefit = timing.settled(options, asked.benefit_of)
request = asked.request_for(options)
job = asked.finished_job(options)
keep = Keeping(
    asked.request_for(replace(options, signature=job is not None)), job.id if job else None
)
make = partial(present.blocks, benefit)
blocks.show(
    present.blocks(benefit, marker=panels.chosen_marker(benefit)),
    tab_key=state.kept("benefit/tab", per_model=False),
    panels=panels.for_benefit(benefit, options),
    command=state.command_of(request),
    below=partial(blocks.offer_report, present.title(benefit), make, keep=keep),
)
