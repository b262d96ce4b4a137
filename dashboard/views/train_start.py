"""Starting from a saved model: its card, and which of its features the cohort has."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.training.manifest import Manifest, read_manifest
from ctcore.training.settings import Settings
from ctcore.workspace.recipe import matched_by_name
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
        rename = _match(manifest, cohort, chosen)
        with st.expander("The starting model's card"):
            model_card.show(view.models[chosen], manifest)
    return Start(chosen, manifest.settings, rename)


def _match(manifest: Manifest, cohort: Cohort, model_id: str) -> dict[str, str]:
    theirs = manifest.schema.features
    matched = matched_by_name(theirs, cohort.features)
    headline = st.empty()
    taken = set(matched.values())
    rename = _map_the_rest(
        [feature for feature in theirs if feature.name not in matched],
        [feature for feature in cohort.features if feature.name not in taken],
        model_id,
    )
    columns = matched | rename
    headline.write(
        f"**{len(columns):,} of the model's {len(theirs):,} features match this cohort.** "
        f"The cohort's other {len(cohort.features) - len(columns):,} are learned afresh."
    )
    with st.expander("Which features match"):
        table = pd.DataFrame(
            {
                "In the model": [feature.label for feature in theirs],
                "Kind": ["gene" if feature.gene else feature.kind for feature in theirs],
                "In this cohort": [columns.get(feature.name, "no match") for feature in theirs],
            }
        )
        ui.table(table, "matching features")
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
