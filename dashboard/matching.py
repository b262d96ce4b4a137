"""Where a model meets a file: what matches, what is absent, and what the user says of both."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.errors import InputError, Question
from ctcore.lexicon.names import listing
from ctcore.training.lending.vocabulary import CANCER
from ctcore.training.use import SETTINGS, TREATMENTS, ScoringOptions
from dashboard import state, ui

if TYPE_CHECKING:
    from ctcore.training.matching import Match
    from ctcore.training.trained import Model


def need_model() -> "Model":
    """The open model, matched to the open cohort. The page stops if it cannot score it yet."""
    entry, cohort = state.model_entry(), state.cohort()
    if entry is None:
        ui.need_cohort()
        message = "This cohort has no model yet. Train one, or choose a model in the sidebar."
        ui.empty(message, "Train a model", "train")
    if cohort is None:
        return state.saved_model(entry.id)
    return state.saved_model(entry.id, fit(entry.id, cohort))


def fit(model_id: str, cohort: Cohort, scope: str = "", *, scoring: bool = True) -> ScoringOptions:
    """Show how the model meets this cohort, and return what the user says of that.

    `scope` tells apart a file other than the open cohort. A model that is only to be trained on,
    and is not `scoring`, may lack any features.
    """
    model, name = state.saved_model(model_id), f"{model_id}/{scope}"
    if model.summary.digest == cohort.digest and model.sources[-1].roster:
        return ScoringOptions()
    before = state.use_of(model_id, scope)
    if before == ScoringOptions() and not model.is_atlas and _is_plain(model_id, cohort):
        return before
    match = _match(model_id, before, cohort)
    label = f"How the model meets this file: {match.describe()}"
    assumed = before
    if model.is_atlas:
        column = _match(model_id, ScoringOptions(), cohort).columns.get(model.schema.names[CANCER])
        assumed = ask_assumptions(model, before, name, cohort.labels.get(column or "", column))
    with st.expander(label, key=f"matching {name}"):
        rename = _renames(_match(model_id, ScoringOptions(), cohort), cohort, partial(_kept, name))
        ui.table(match.table(), f"matching features {scope}", height=240)
    use = _ask_if_new(model_id, cohort, replace(assumed, rename=rename), name)
    if scoring and use == before and not match.columns:
        model.values(cohort)  # says that nothing fits
    if scoring and match.mostly_absent and not use.allow_absent:
        no_genes = any(f.gene for f in match.absent) and not any(f.gene for f in cohort.features)
        remedy = "Add the patients' mutations" if no_genes else "Match its features above"
        st.warning(f"{match.describe_absence()} {remedy}, or choose another model.")
        if st.button("Score these patients all the same", key=f"allow {name}"):
            use = replace(use, allow_absent=True)
        elif use == before:
            ui.stop()
    if scoring and not (match.mostly_absent and not use.allow_absent):
        use = _settle(model_id, cohort, use, name, judged=not scope)
    if use != before:
        state.remember(f"use/{name}", vars(use), per_model=False)
        st.rerun()
    return use


def _settle(
    model_id: str, cohort: Cohort, use: ScoringOptions, name: str, *, judged: bool
) -> ScoringOptions:
    """Where the model's risks would mislead, the page stops until the user has chosen a way on."""
    use = replace(use, ignore=(), as_is=False)

    def objection() -> InputError | None:
        try:
            state.saved_model(model_id, use).require_fit(cohort, judged=judged)
        except InputError as error:
            return error
        return None

    if not (error := state.once(("fit", model_id, repr(use), cohort.digest, judged), objection)):
        return use
    columns = error.choices if isinstance(error, Question) else ()
    labels = listing(cohort.labels.get(column, column) for column in columns)
    ways = {f"Score without {labels}": {"ignore": columns}} if columns else {}
    choices: dict[str, Any] = ways | {"Score it as it is": {"as_is": True}}
    st.warning(ui.text(error.text))
    way = st.radio("How to go on", choices, index=None, format_func=ui.text, key=_kept(name, "way"))
    if way is None:
        ui.stop()
    return replace(use, **choices[way])


def _is_plain(model_id: str, cohort: Cohort) -> bool:
    """Whether there is nothing to show or to ask."""
    target, match = (
        state.saved_model(model_id).summary.target,
        _match(model_id, ScoringOptions(), cohort),
    )
    unlike = any(target.differences(cohort, judged=True))
    return not (
        unlike
        or match.notices
        or match.unfamiliar
        or _n_doubted(model_id, ScoringOptions(), cohort)
    )


def ask_assumptions(
    atlas: "Model", before: ScoringOptions, name: str, column: str | None = None
) -> ScoringOptions:
    """The stated cancer type, treatment and setting. A `column` may give the type."""
    with st.container(horizontal=True):
        cancer = st.selectbox(
            "Cancer type",
            atlas.schema.levels[CANCER],
            index=None,
            placeholder=f"As in the column {column}" if column else "Not stated",
            width=340,
            key=_kept(name, "cancer"),
        )
        stated = partial(
            st.selectbox,
            index=None,
            format_func=str.capitalize,
            placeholder="Not stated",
            width=220,
        )
        treatment = stated("Treatment", TREATMENTS, key=_kept(name, "treatment"))
        advice = "Only for survival percentages. Early is newly diagnosed, and mostly resected."
        setting = stated("Setting", SETTINGS, help=advice, key=_kept(name, "setting"))
    return replace(before, cancer=cancer, treatment=treatment, setting=setting)


def _kept(name: str, what: str) -> str:
    return state.kept(f"matching/{name}/{what}", per_model=False)


def _ask_if_new(model_id: str, cohort: Cohort, use: ScoringOptions, name: str) -> ScoringOptions:
    if not (n_doubted := _n_doubted(model_id, replace(use, new_patients=False), cohort)):
        return use
    new = st.checkbox(
        "These are new patients: the model was not trained on any of them",
        key=_kept(name, "new"),
        help=f"It cannot tell whether it saw {n_doubted:,} of them. Until you say that it did "
        "not, they are left out when the model is judged.",
    )
    return replace(use, new_patients=new)


def _renames(match: "Match", cohort: Cohort, kept: Callable[[str], str]) -> dict[str, str]:
    absent = {
        f.name: f for f in sorted(match.absent, key=lambda f: (f.name not in match.near, f.gene))
    }
    if not absent:
        return {}
    rename: dict[str, str] = {}
    for name in st.multiselect(
        "Does the file have any of these under another name?",
        list(absent),
        format_func=lambda name: absent[name].label,
        placeholder="Choose features of the model",
        key=kept("absent"),
    ):
        taken = {*match.columns.values(), *rename.values()}
        free = sorted(
            _fitting(absent[name], cohort, taken), key=lambda c: c != match.near.get(name)
        )
        if column := st.selectbox(
            f"Column for {ui.text(absent[name].label)}",
            free,
            index=None,
            format_func=lambda column: cohort.labels.get(column, column),
            width=420,
            key=kept(f"column/{name}"),
        ):
            rename[name] = column
    return rename


def _fitting(feature: Feature, cohort: Cohort, taken: set[str]) -> list[str]:
    """The free columns that could hold this feature. An outcome is none of them."""
    table = cohort.table if feature.kind == "category" else cohort.table.select_dtypes("number")
    outcome = {cohort.roles.id, cohort.roles.event, *cohort.roles.time}
    return [column for column in table if column not in taken | outcome]


def _match(model_id: str, use: ScoringOptions, cohort: Cohort) -> "Match":
    model = state.saved_model(model_id, use)
    return state.once(("match", model_id, repr(use), cohort.digest), lambda: model.match(cohort))


def _n_doubted(model_id: str, use: ScoringOptions, cohort: Cohort) -> int:
    model = state.saved_model(model_id, use)
    identity = ("doubted", model_id, repr(use), cohort.digest)
    return state.once(identity, lambda: int(model.recognise(cohort).doubted.sum()))
