"""What a model starts from: prior knowledge, nothing, or a saved model."""

import streamlit as st

from ctcore.analyses.recipe import Recipe
from ctcore.analyses.request import Request
from ctcore.cohort.cohort import Cohort
from ctcore.lexicon.names import counted
from ctcore.training.lending.mapping import map_columns
from ctcore.training.saved.manifest import ATLAS, read_manifest
from ctcore.training.settings import NOTHING
from ctcore.training.use import SETTINGS, TREATMENTS, ScoringOptions
from dashboard import matching, model_card, state, ui

_TASK, _KNOWN = "train", ""


def kept(name: str) -> str:
    """A choice that belongs to the cohort, and stays when a new model opens."""
    return state.kept(f"train/{name}", per_model=False)


def ask(cohort: Cohort) -> Request:
    """A request to train that says only where to start."""
    view = state.view()
    names = {
        _KNOWN: "What is already known (recommended)",
        NOTHING: "Nothing: learn from this cohort alone",
    }
    names |= {id: entry.name for id, entry in view.models.items()}
    chosen = st.selectbox(
        "Start from",
        list(names),
        format_func=names.__getitem__,
        width=420,
        key=kept("start"),
        help="A small cohort gains from what is known of similar patients.",
    )
    if chosen == NOTHING:
        return Request(task=_TASK, recipe=Recipe(), alone=True)
    if chosen not in view.models:
        return _from_knowledge(cohort)
    use = matching.fit(chosen, cohort, scoring=False)
    if n_seen := _n_seen(chosen, repr(use)):
        st.warning(
            f"This model saw, or may have seen, {n_seen:,} of these {len(cohort):,} patients. "
            "They will be left out of every held-out figure."
        )
    with st.expander("The starting model's card"):
        model_card.show(view.models[chosen], read_manifest(view.workspace.model_folder(chosen)))
    return Request(task=_TASK, recipe=Recipe(), model=chosen, use=use)


def _from_knowledge(cohort: Cohort) -> Request:
    known, n_genes = [], _n_genes_in_atlas()
    if n_factors := _n_known_factors():
        # The atlas speaks for some of them, so the result would give another count.
        factors = "clinical factors" if n_genes else counted(n_factors, "clinical factor")
        known.append(f"the usual effects of {factors}")
    if n_genes:
        known.append(f"the atlas, which knows {counted(n_genes, 'gene')}")
    st.caption(
        f"For this cohort, that is {' and '.join(known)}. Your patients decide how far to trust "
        "it, and the result says whether it helped."
        if known
        else "Nothing is known of these columns, so the model learns from this cohort alone."
    )
    use = matching.fit(ATLAS, cohort, scoring=False) if n_genes else ScoringOptions()
    if n_genes and not use.treatment:
        st.caption("State the treatment if you can: TMB and some genes act differently on each.")
    if n_factors and not n_genes:
        with st.container(horizontal=True):
            use = ScoringOptions(
                setting=_stated("Disease", SETTINGS, "As the columns suggest"),
                treatment=_stated("Treatment", TREATMENTS, "Not stated"),
            )
    # Columns can be matched only to a model that is named.
    return Request(task=_TASK, recipe=Recipe(), model=ATLAS if use.rename else None, use=use)


def _stated(label: str, choices: tuple[str, ...], otherwise: str) -> str | None:
    return st.selectbox(
        label, choices, None, str.capitalize, placeholder=otherwise, width=240, key=kept(label)
    )


@state.cached
def _n_known_factors() -> int:
    from ctcore.training.prior import prior_for

    return len(prior_for(ui.need_cohort(), ScoringOptions()).effects)


@state.cached
def _n_genes_in_atlas() -> int:
    """Zero for simulated patients, whose genes only borrow the names of real ones."""
    cohort, atlas = ui.need_cohort(), read_manifest(ATLAS).schema
    return 0 if cohort.simulated else map_columns(atlas, cohort, ScoringOptions()).n_genes


@state.cached
def _n_seen(model_id: str, use: str) -> int:
    from ctcore.training.train import seen_before

    start = state.saved_model(model_id, state.use_of(model_id))
    return int(seen_before(ui.need_cohort(), start.settings, start, [])[1].seen.sum())
