"""Filters that make a sub-cohort. The other patients stay at hand for pre-training."""

from collections import defaultdict
from contextlib import suppress
from functools import partial

import streamlit as st

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.select import conditions_on, split
from ctcore.cohort.summary import counts_text
from ctcore.errors import InputError
from ctcore.lexicon.meaning import in_order
from ctcore.workspace.cohorts import add_subcohort
from ctcore.workspace.entry import Entry
from dashboard import state, ui

MAX_CHOICES = 500
FEW_NUMBERS = 6
BOUNDS = {">=": "at least", "<=": "at most"}
GENE_STATES = {"0": "wild type", "1": "altered"}


def show() -> None:
    whole, entry = state.whole(), state.cohort_entry()
    if whole is None or entry is None:
        return
    title = "Make a sub-cohort"
    begun = bool(state.recall("filter columns", per_model=False))
    with st.expander(title, begun, icon=":material/filter_alt:", key=state.key(title)), ui.guard():
        columns = st.multiselect(
            "Filter by",
            _filterable(),
            format_func=lambda name: whole.labels.get(name, name),
            placeholder="A column or a gene",
            key=state.kept("filter columns", per_model=False),
        )
        if entry.where:
            st.checkbox(
                "Keep the present filters too", True, key=state.kept("narrow", per_model=False)
            )
        for name in columns:
            _ask(whole, name)
        if where := _filters(entry):
            chosen, rest = split(whole, where)
            others = f"The other {len(rest):,} stay at hand for pre-training."
            st.write(f"{counts_text(chosen)}. {others}")
            st.button("Use this sub-cohort", type="primary", on_click=_use, args=(entry,))


def _use(entry: Entry) -> None:
    """A callback sees the controls as they were clicked, before another change can interrupt it."""
    with suppress(InputError):  # the page says that nobody passes
        if where := _filters(entry):
            made = add_subcohort(state.view().workspace, entry, where)
            state.remember("filter columns", [], per_model=False)
            state.choose(made.id)


def worded(cohort: Cohort) -> list[str]:
    """The cohort's filters under their columns' labels, with a column's alternatives together."""
    conditions = conditions_on(cohort.selection, list(cohort.table), cohort.labels)
    if len(conditions) < len(cohort.selection):
        return list(cohort.selection)
    genes = {feature.name for feature in cohort.features if feature.gene}
    values = defaultdict[str, list[str]](list)
    for condition in conditions:
        column, sign, value = condition.column, condition.sign, condition.value
        value = GENE_STATES.get(value, value) if column in genes else value
        values[f"{cohort.labels.get(column, column)} {sign}"].append(value)
    return [
        f"{start} {(' or ' if start.endswith(' =') else ' and ').join(each)}"
        for start, each in values.items()
    ]


@state.cached
def _filterable() -> list[str]:
    """Choosing patients by their outcome would bias every later figure, so that is not offered."""
    whole = state.whole()
    assert whole is not None
    roles = whole.roles
    text = whole.table.select_dtypes(object).nunique()
    hidden = [*text.index[~text.between(2, MAX_CHOICES)], roles.id, roles.event, *roles.time]
    return list(whole.table.columns.difference(hidden, sort=False))


def _ask(whole: Cohort, name: str) -> None:
    cells, label = whole.table[name], ui.text(whole.labels.get(name, name))
    counts = cells.value_counts()
    if cells.dtype == object or len(counts) <= FEW_NUMBERS:
        gene = any(feature.gene and feature.name == name for feature in whole.features)
        others = gene and whole.against_wild_type([name])[name].count() < cells.count()
        zero = "Wild type, or another kind" if others else "Wild type"
        names = {1: "Altered", 0: zero} if gene else {v: _spelled(v) for v in counts.index}
        meaning = whole.meanings.get(name)
        ordered = meaning and cells.dtype == object
        st.multiselect(
            label,
            in_order(counts.index, meaning) if ordered else counts.index.tolist(),
            format_func=lambda value: f"{names[value]} ({counts[value]:,})",
            key=state.kept(f"filter:{name}", per_model=False),
        )
        return
    limits = cells.min(), cells.max()
    for column, (sign, wording), limit in zip(st.columns(2), BOUNDS.items(), limits, strict=True):
        key = state.kept(f"filter:{name}{sign}", per_model=False)
        column.number_input(
            f"{label}, {wording}", value=None, format="%g", placeholder=f"{limit:g}", key=key
        )


def _filters(entry: Entry) -> list[str]:
    """What the controls say, after any present filters. Empty if they add nothing."""
    recall = partial(state.recall, per_model=False)
    columns, added = recall("filter columns", []), []
    for name in columns:
        added += [f"{name}={_spelled(value)}" for value in recall(f"filter:{name}", [])]
        bounds = {sign: recall(f"filter:{name}{sign}") for sign in BOUNDS}
        added += [f"{name}{sign}{_spelled(x)}" for sign, x in bounds.items() if x is not None]
    if not (added and recall("narrow", True)):
        return added
    # Values of one column are alternatives, so a new choice replaces the earlier one.
    return [text for text in entry.where if text.partition("=")[0] not in columns] + added


def _spelled(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"
