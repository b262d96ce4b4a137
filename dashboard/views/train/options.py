"""The Train page's choices: where to start from, and the settings."""

from dataclasses import replace
from typing import Any

import streamlit as st

from ctcore.analyses.recipe import Recipe
from ctcore.analyses.request import Request
from ctcore.analyses.train.options import Options
from ctcore.cohort.cohort import Cohort
from ctcore.training.saved.manifest import ATLAS, read_manifest
from ctcore.training.settings import LIMITS, PRESETS, Settings
from dashboard import state, ui
from dashboard.views.train import start

_PRESET_NAMES = {"default": "Default", "paper": "As in the paper (slower)"}
_ALL, _ALL_BUT, _ONLY = "All", "All but these", "Only these"
_DEVICES = {"auto": "A GPU if there is one", "cpu": "The processor"}

# Setting, label and step, whose type is the control's.
_LEARNING = (
    ("epochs", "Epochs", 1),
    ("learning_rate", "Learning rate", 0.001),
    ("min_gene_frequency", "Lowest gene frequency", 0.01),
    ("max_features", "Most features", 100),
    ("n_folds", "Folds", 1),
    ("n_repeats", "Repeats of the folds", 1),
)
_SHAPE = ("n_layers", "Layers", 1), ("n_heads", "Heads", 1), ("d_model", "Width", 2)


def ask(cohort: Cohort) -> Request:
    request = start.ask(cohort)
    recipe = _pretraining(Recipe(exclude=_excluded(cohort)), cohort)
    options = Options(test_transfer=recipe.pretrain_on_rest or request.model not in (None, ATLAS))
    return _settings(replace(request, options=options), recipe)


def settings_of(request: Request) -> Settings:
    folder = request.model and state.view().workspace.model_folder(request.model)
    return (request.recipe or Recipe()).settings(
        read_manifest(folder).lent_settings if folder else None
    )


def _excluded(cohort: Cohort) -> tuple[str, ...]:
    labels = {feature.name: feature.label for feature in cohort.features}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        which = st.selectbox(
            "Features", (_ALL, _ALL_BUT, _ONLY), width=200, key=start.kept("which features"),
            help="Choose from what is already known. Choosing by results flatters the model.",
        )  # fmt: skip
        if which == _ALL:
            return ()
        chosen = st.multiselect(
            "These features", labels, format_func=labels.__getitem__, key=start.kept(which)
        )
    if which == _ONLY and not chosen:
        st.info("Choose the features to learn from.")
        ui.stop()
    return tuple(name for name in labels if (name in chosen) == (which == _ALL_BUT))


def _pretraining(recipe: Recipe, cohort: Cohort) -> Recipe:
    rest = state.rest()
    if rest is None:
        st.caption("To learn first from a file's other patients, filter it on the Cohort page.")
        return recipe
    if not st.checkbox(
        f"Pre-train on the other {len(rest):,} patients",
        key=start.kept("pre-train"),
        help="Learn first from those that the cohort's filters leave out, then fine-tune.",
    ):
        return recipe
    snapshot = st.number_input(
        "Patients of this cohort who join the pre-training",
        0,
        len(cohort),
        0,
        step=10,
        width=420,
        key=start.kept("snapshot"),
        help="The paper's snapshot of 50. They no longer count when the model is judged.",
    )
    return replace(recipe, pretrain_on_rest=True, snapshot=snapshot)


def _settings(request: Request, recipe: Recipe) -> Request:
    with st.expander("Settings"):
        first, second, third = st.columns(3)
        seed = first.number_input("Seed", 0, 2**32 - 1, 0, key=start.kept("seed"))
        device = second.selectbox(
            "Run on", list(_DEVICES), format_func=_DEVICES.__getitem__, key=start.kept("device")
        )
        if request.model:
            third.caption("The layers, heads and width are those of the starting model.")
        else:
            name = third.selectbox(
                "Preset",
                list(PRESETS),
                format_func=_PRESET_NAMES.__getitem__,
                key=start.kept("preset"),
            )
            recipe = replace(recipe, preset=None if name == "default" else name)
        usual = settings_of(replace(request, recipe=recipe))
        fields = _LEARNING if request.model else _LEARNING + _SHAPE
        changes = _changes(usual, fields, f"{request.model}/{recipe.preset}")
    return replace(request, recipe=replace(recipe, changes=changes, device=device), seed=seed)


def _changes(
    usual: Settings, fields: tuple[tuple[str, str, Any], ...], basis: str
) -> dict[str, Any]:
    changes, columns = {}, st.columns(3)
    for position, (setting, label, step) in enumerate(fields):
        default, (low, high) = getattr(usual, setting), map(type(step), LIMITS[setting])
        value = columns[position % 3].number_input(
            label,
            low,
            high,
            default if default is None else type(step)(default),
            step,
            format="%g" if isinstance(step, float) else "%d",
            placeholder="Chosen by the cohort's size",
            key=start.kept(f"{basis}/{setting}"),
        )
        if value is not None and value != default:
            changes[setting] = value
    return changes
