"""A patient's risk: how high it is, what makes it up, and what would change it."""

import hashlib

import numpy as np
import streamlit as st

from ctcore.analyses.explain import patient as present
from ctcore.analyses.explain.run import Patient
from ctcore.explain.attention.heads import every_layer
from ctcore.explain.outcomes import similar_patients
from ctcore.explain.patient import Prediction, predict_edited
from ctcore.explain.risk.contrasts import MISSING
from ctcore.explain.risk.prognosis import Prognosis, percent
from ctcore.figures.patient import maps_figure, outlook_figure, waterfall_figure
from dashboard import blocks, figures, state, ui
from dashboard.views.patient import form, tables
from dashboard.views.patient.choice import Choice
from dashboard.views.risk_groups import cutoff


def what_if(patient: Patient) -> Prediction | None:
    """The patient with the user's edits, if the fold is open and there are any."""
    fold = st.expander("What if…", key=state.kept("what if", per_model=False), on_change="rerun")
    if not fold.open:
        return None
    model, before = patient.model, patient.explanation
    name = f"what-if/{hashlib.sha256(before.values.tobytes()).hexdigest()[:12]}"
    n_resets = state.recall(name, 0)
    with fold:
        answer, reset = st.columns([6, 1])
        values = form.edit(model, before.values, f"{name}/{n_resets}")
        st.caption(
            "These are associations that the model has learned, not treatment effects. Changing a "
            "drug here does not tell you what another drug would do."
        )
    if np.array_equal(values, before.values, equal_nan=True):
        answer.markdown("Change a value to see how the prediction moves.")
        return None
    reset.button("Reset", on_click=state.remember, args=(name, n_resets + 1), width="stretch")
    edited = predict_edited(model, before, values)
    with answer:
        blocks.draw(present.what_if(patient, edited, _times(before.prognosis)))
    return edited


def outlook(patient: Prediction, edited: Prediction | None) -> None:
    if not patient.prognosis.known:
        return
    prognosis, (curve, side) = patient.prognosis, st.columns([5, 2], gap="medium")
    with curve:
        figures.show(outlook_figure(patient, edited), "predicted outlook")
    side.markdown(
        "\n\n".join(
            f":gray[Not estimable: follow-up ends at {prognosis.times[-1]:g} {prognosis.clock}.]"
            if np.isnan(row.chance)
            else f"**{ui.text(prognosis.describe(row.chance, row.time))}**  \n"
            f":gray[95% interval {percent(row.low)} to {percent(row.high)}  \n"
            f"Average patient {row.cohort:.0%}]"
            for row in prognosis.shown(_times(prognosis)).itertuples()
        )
    )
    if prognosis.timed:
        label, key = f"Another time ({prognosis.clock})", state.kept(tables.HORIZON)
        side.number_input(label, min_value=0.0, value=None, format="%g", key=key)


def _times(prognosis: Prognosis) -> list[float]:
    asked = state.recall(tables.HORIZON) if prognosis.timed else None
    return sorted({*prognosis.usual_times(), *([asked] if asked else [])})


def maps(choice: Choice) -> None:
    model, patient = choice.patient.model, choice.patient.explanation
    if not patient.contributions.empty:
        st.subheader("What makes up the risk", anchor=False)
        figures.show(waterfall_figure(patient), "contributions to risk")
        if sources := present.sources(choice.patient):
            st.subheader("What was borrowed, and what was found", anchor=False)
            blocks.draw(sources)
    elif patient.tokens.empty:
        return
    st.subheader("The risk map, and attention", anchor=False)
    st.markdown(
        "On the left, each feature's own effect is on the diagonal, and each pair's interaction is "
        "split over its two cells. Red harms and blue protects. The cells add up to the steps from "
        "a typical patient's risk to this one's. On the right, a row shows how that feature "
        "divides its attention, which says where the model looks and not what harms. VIS, the "
        "paper's score, adds up the row's strongest cells."
    )
    figures.show(maps_figure(patient, every_layer(model, patient, choice.reference)), "maps")
    if (patient.contributions["value"] == MISSING).any():
        st.caption(
            "A missing value moves the risk too, by how training patients without that value "
            "fared. That may reflect their hospital's records and not their disease."
        )


def similar(choice: Choice) -> None:
    if choice.reference is None:
        st.caption("A model holds no patients. Open a cohort with its features to search among.")
        return
    st.caption("The closest in the features that move the risk most. So few prove nothing.")
    table = similar_patients(
        choice.reference,
        choice.patient.explanation.values,
        but=choice.patient.id if choice.command else None,
        cutoff=cutoff.for_patients(),
    )
    bar = st.column_config.ProgressColumn("Similarity", format="%.2f", max_value=1)
    tables.show(choice.reference, table, "similar patients", {"similarity": bar})
