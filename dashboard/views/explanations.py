"""Where the Networks and Features pages get their results: the open cohort, or the model's own."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from ctcore.explain.explainer import explain_cohort
from ctcore.explain.gene_sets import GeneSets, read_gmt
from ctcore.explain.results import Explanation
from ctcore.explain.storage import load_explanations
from ctcore.explain.subjects import Subjects, subjects_of
from dashboard import matching, state, ui


@dataclass(frozen=True, eq=False)
class Source:
    """`subjects` is None for the aggregates that a model carries, which hold no patients."""

    subjects: Subjects | None
    n_layers: int

    def explain(self, layer: int, **options: Any) -> Explanation:
        """`options` are those of `explain_cohort`, with `gmt` the bytes of a GMT file."""
        return (_computed(**options) if self.subjects else _carried())[layer - 1]


def source() -> Source:
    """Stops the page if there is nothing to explain."""
    model, cohort = matching.need_model(), state.cohort()
    subjects = None if cohort is None else subjects_of(model, cohort)
    if not (subjects and subjects.held_out) and _carried():
        why = "It may have seen the open cohort's patients" if subjects else "No cohort is open"
        st.caption(
            f"{why}, so these are the held-out results that came with the model: "
            f"{ui.text(model.summary.cohort)}, {_carried()[0].n_patients:,} patients."
        )
        return Source(None, model.settings.n_layers)
    return Source(subjects_of(model, ui.need_cohort()), model.settings.n_layers)


def choose_layer(n_layers: int) -> int:
    layers = range(1, n_layers + 1)
    return st.selectbox("Layer", layers, index=n_layers - 1, key=state.key("layer"))


def upload_gmt() -> bytes | None:
    """A file that cannot be read gives a message, and the project's own sets stay."""
    upload = st.file_uploader("Your own gene sets, as a GMT file", key="gmt")
    if upload is not None:
        with ui.guard():
            gene_sets(upload.getvalue())
            return upload.getvalue()
    return None


@state.cached
def gene_sets(gmt: bytes | None) -> GeneSets | None:
    return None if gmt is None else read_gmt(gmt, state.required_model().features)


def needs_patients(what: str) -> None:
    st.info(
        f"{what} patients' own rows, which a model does not hold. Add a cohort and train on it."
    )
    if st.button("Add a cohort", key=what):
        ui.go("cohort")


@state.cached
def _computed(gmt: bytes | None = None, **options: Any) -> tuple[Explanation, ...]:
    """Every layer at once, so that changing the layer costs nothing."""
    model, cohort, sets = state.required_model(), ui.need_cohort(), gene_sets(gmt)
    return tuple(
        explain_cohort(model, cohort, layer=layer + 1, gene_sets=sets, **options)
        for layer in range(model.settings.n_layers)
    )


@state.cached
def _carried() -> tuple[Explanation, ...]:
    folder = state.model_folder()
    return load_explanations(folder) if folder else ()
