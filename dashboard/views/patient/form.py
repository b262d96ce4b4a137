"""A form built from a model's features, for a new patient and for what-if edits."""

from itertools import cycle

import numpy as np
import streamlit as st

from ctcore.errors import InputError
from ctcore.explain.budget import strongest
from ctcore.explain.risk.contrasts import OTHER_VARIANT, describe, describe_patient
from ctcore.explain.risk.typical import blank_form
from ctcore.lexicon.meaning import in_order
from ctcore.training.lending.baselines import choose_baselines
from ctcore.training.lending.vocabulary import CANCER, IMMUNOTHERAPY
from ctcore.training.schema import Values
from ctcore.training.trained import Model
from ctcore.training.use import ScoringOptions
from dashboard import matching, state, ui

FIELDS_IN_A_ROW, MOST_LISTED = 4, 10
NOT_KNOWN = "Not known"


def edit(model: Model, start: Values, name: str, others_are: str = "stay as they are") -> Values:
    """`start`, with the user's changes. A wide model has fields for its strongest features."""
    values = start.copy()
    genes = [i for i, f in enumerate(model.features) if f.gene and f.kind == "flag"]
    # An atlas ranks patients within these, so they are no values to try out.
    fixed = [CANCER, IMMUNOTHERAPY] if model.is_atlas else []
    others = np.setdiff1d(strongest(model), [*genes, *fixed]).tolist()
    for first in range(0, len(others), FIELDS_IN_A_ROW):
        cells = st.columns(FIELDS_IN_A_ROW, vertical_alignment="bottom")
        for column, cell in zip(others[first : first + FIELDS_IN_A_ROW], cycle(cells)):
            with cell:
                values[column] = _field(model, column, float(start[column]), f"{name}/{column}")
    if genes:
        left, right = st.columns(2)
        with left:
            mutated = _genes(model, "Mutated genes", genes, start == 1, name)
        with right:
            unknown = _unknown_genes(model, genes, np.isnan(start), name)
        values[genes], values[unknown], values[mutated] = 0, np.nan, 1
        _variants(model, values, start, name)
    if n_hidden := (~model.schema.is_variant).sum() - len(genes) - len(others) - len(fixed):
        st.caption(f"These are the strongest features. The other {n_hidden:,} {others_are}.")
    return values


def typed_patient(model: Model) -> tuple[Values, str]:
    """The values in a blank form, and the patient's stratum."""
    if not model.is_atlas:
        st.caption("The form starts at the usual values. Clear whatever is not known.")
        return edit(model, blank_form(model), "form", "have their usual values"), _stratum(model)
    use, cancers = (
        matching.ask_assumptions(model, ScoringOptions(), "form"),
        model.schema.levels[CANCER],
    )
    values = edit(model, blank_form(model), "form", "count as not known")
    cancer = cancers.index(use.cancer) if use.cancer else len(cancers)
    if use.cancer:
        values[CANCER] = cancer
    if use.treatment:
        values[IMMUNOTHERAPY] = use.treatment == "immunotherapy"
    try:
        return values, choose_baselines(model.calibration.strata, cancers, use)[cancer]
    except InputError:
        return values, ""


def _stratum(model: Model) -> str:
    """Whose baseline a typed patient gets. Empty for that of all the training patients."""
    if model.summary.strata is None:
        return ""
    chosen = st.selectbox(
        f"Baseline ({ui.text(model.summary.strata)})",
        model.calibration.strata,
        index=None,
        placeholder="All together",
        width=320,
        key=state.kept("form/stratum"),
    )
    return chosen or ""


def _field(model: Model, column: int, start: float, name: str) -> float:
    feature, key = model.features[column], state.kept(name)
    label = ui.text(feature.label)
    if feature.kind == "number":
        profile = model.summary.profiles[feature.name]
        usual = f"{profile.low:.4g} to {profile.high:.4g}"
        # A number box can be cleared only if it was made empty.
        st.session_state.setdefault(key, None if np.isnan(start) else start)
        value = st.number_input(label, value=None, step=_step(profile.high - profile.low), key=key,
                                format="%.7g", placeholder=NOT_KNOWN)  # fmt: skip
        if value not in (None, start) and not profile.low <= value <= profile.high:
            st.caption(f":orange[Outside the usual {usual}]")
    else:
        levels = model.schema.levels[column]
        options = [levels.index(level) for level in in_order(levels, feature.meaning)] or [0, 1]
        value = st.selectbox(
            label,
            [*options, -1],
            index=options.index(int(start)) if start >= 0 else len(options),
            format_func=lambda x: describe(model.schema, column, x) if x >= 0 else NOT_KNOWN,
            key=key,
        )
        if value < 0:
            return start if start < 0 else np.nan
    return np.nan if value is None else value


def _step(span: float) -> float:
    return float(10 ** np.floor(np.log10(span / 5))) if span > 0 else 1.0


def _variants(model: Model, values: Values, start: Values, name: str) -> None:
    """Ask which variant each mutated gene has, if the model tells any apart, and set it."""
    schema = model.schema
    values[schema.is_variant] = np.nan
    genes = [gene for gene in np.unique(schema.gene_column[schema.is_variant]) if values[gene] == 1]
    for gene, cell in zip(genes, cycle(st.columns(FIELDS_IN_A_ROW) if genes else ())):
        columns = np.flatnonzero(schema.gene_column == gene)
        choices = {describe(schema, c, 1): 1.0 * (columns == c) for c in columns.tolist()}
        choices |= {OTHER_VARIANT: np.zeros(len(columns)), NOT_KNOWN: np.full(len(columns), np.nan)}
        now = describe_patient(schema, gene, start) if (start[columns] >= 0).any() else NOT_KNOWN
        now = now if start[columns].any() else OTHER_VARIANT
        choices[now] = start[columns]
        label, key = f"{ui.text(schema.features[gene].label)} variant", state.kept(f"{name}/{gene}")
        values[columns] = choices[cell.selectbox(label, choices, [*choices].index(now), key=key)]


def _unknown_genes(model: Model, genes: list[int], unknown: np.ndarray, name: str) -> list[int]:
    """Many are not listed one by one."""
    usual = [gene for gene in genes if unknown[gene]]
    if len(usual) <= MOST_LISTED:
        return _genes(model, "Genes not assayed", genes, unknown, name)
    label = "The other genes" if len(usual) == len(genes) else f"{len(usual):,} of the other genes"
    chosen = st.selectbox(
        label, ["Not assayed", "Wild type"], key=state.kept(f"{name}/other genes")
    )
    return usual if chosen == "Not assayed" else []


def _genes(model: Model, label: str, genes: list[int], chosen: np.ndarray, name: str) -> list[int]:
    return st.multiselect(
        label,
        genes,
        default=[column for column in genes if chosen[column]],
        format_func=lambda column: model.features[column].label,
        placeholder="None",
        wrap=True,
        key=state.kept(f"{name}/{label}"),
    )
