"""Starting from a saved model: its card, and which of its features the cohort has."""

from dataclasses import dataclass

import streamlit as st

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.cohort.names import counted, listing
from ctcore.training.manifest import read_manifest
from ctcore.training.schema import Schema
from ctcore.training.settings import Settings
from ctcore.workspace import matching
from dashboard import model_card, state, ui

_SCRATCH = ""


@dataclass(frozen=True)
class Start:
    id: str
    settings: Settings
    rename: dict[str, str]


def key(name: str) -> str:
    """A choice that belongs to the cohort, and stays when a new model opens."""
    entry = state.cohort_entry()
    return f"train/{name}/{entry.id if entry else ''}"


def ask(cohort: Cohort) -> Start | None:
    view = state.view()
    names = {_SCRATCH: "Nothing: learn from this cohort alone"}
    names |= {id: entry.name for id, entry in view.models.items()}
    chosen = st.selectbox(
        "Start from",
        list(names),
        format_func=names.__getitem__,
        width=420,
        key=key("start"),
        help="A small cohort can gain from a model that has learned from similar patients.",
    )
    if chosen not in view.models:
        return None
    manifest = read_manifest(view.workspace.model_folder(chosen))
    with st.container(border=True):
        rename = _match(manifest.schema, cohort, chosen)
        if n_seen := _n_seen(chosen):
            st.warning(
                f"This model saw, or may have seen, {n_seen:,} of these {len(cohort):,} patients. "
                "They will be left out of every held-out figure."
            )
        with st.expander("The starting model's card"):
            model_card.show(view.models[chosen], manifest)
    return Start(chosen, manifest.settings, rename)


@state.cached
def _n_seen(model_id: str) -> int:
    return int(state.saved_model(model_id).recognise(ui.need_cohort()).seen.sum())


def _match(schema: Schema, cohort: Cohort, model_id: str) -> dict[str, str]:
    theirs = sorted(schema.features, key=lambda feature: feature.gene)
    matched = matching.matched_by_name(theirs, cohort.features)
    headline = st.empty()
    taken = set(matched.values())
    rename = _map_the_rest(
        [feature for feature in theirs if feature.name not in matched],
        [feature for feature in cohort.features if feature.name not in taken],
        model_id,
    )
    columns = matched | rename
    words = [f"**{len(columns):,} of the model's {len(theirs):,} features match this cohort.**"]
    if absent := [feature.label for feature in theirs if feature.name not in columns]:
        words.append(f"Not found: {ui.text(listing(absent))}.")
    if n_new := len(cohort.features) - len(columns):
        words.append(f"The cohort has {counted(n_new, 'other feature')}; rare genes are not used.")
    headline.write(" ".join(words))
    for name, new in matching.new_categories(schema, cohort, columns).items():
        st.caption(ui.text(f"Categories of {columns[name]} that are learned afresh: {new}."))
    with st.expander("Which features match"):
        ui.table(matching.match_table(schema, cohort, columns), "matching features")
    return rename


def _map_the_rest(unmatched: list[Feature], free: list[Feature], model_id: str) -> dict[str, str]:
    """Only features of one kind can stand for each other."""
    kinds = {feature.kind for feature in free}
    open_features = {feature.name: feature for feature in unmatched if feature.kind in kinds}
    if not open_features:
        return {}
    rename: dict[str, str] = {}
    for name in st.multiselect(
        "Does the cohort have any of these under another name?",
        list(open_features),
        format_func=lambda name: open_features[name].label,
        placeholder="Choose features of the model",
        key=key(f"unmatched/{model_id}"),
    ):
        feature = open_features[name]
        labels = {
            own.name: own.label
            for own in free
            if own.kind == feature.kind and own.name not in rename.values()
        }
        if column := st.selectbox(
            f"Column for {ui.text(feature.label)}",
            list(labels),
            index=None,
            format_func=labels.__getitem__,
            width=420,
            key=key(f"map/{model_id}/{name}"),
        ):
            rename[name] = column
    return rename
