"""Which factors go with the outcome, each alone and allowing for the others?"""

from functools import partial

import streamlit as st

from ctcore.analyses.regress import present
from ctcore.analyses.regress.options import Options
from ctcore.analyses.regress.run import Regressed, run
from ctcore.analyses.request import Inputs, Request
from dashboard import blocks, matching, state, timing, ui
from dashboard.kept import Keeping
from dashboard.views.groups.asked import kept
from dashboard.views.regression import controls

TASK = "regress"


def regressed(options: Options) -> Regressed:
    identity = state.key(TASK), model and repr(model.use), repr(options)
    return state.once(identity, partial(run, options, Inputs(cohort=cohort, model=model)))


cohort, model = ui.need_cohort(), None
cohort.require_outcome()
asked = controls.ask(cohort)
if state.model_entry() and st.checkbox(
    "Test whether the model's risk adds to these factors",
    help="Each patient's risk is from a model that never saw them.",
    key=state.kept("regression/risk"),
):
    model = matching.need_model()
options, result = timing.settled(asked, regressed)
request = state.request(TASK, options) if model else Request(task=TASK, options=options)
make = partial(present.blocks, result)
blocks.show(
    make(),
    tab_key=kept("regression/tab"),
    command=state.command_of(request),
    below=partial(blocks.offer_report, present.title(result), make, keep=Keeping(request)),
)
