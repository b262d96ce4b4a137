"""Explain a cohort: the one function behind the pages, the command and the report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.strata import Cutoff
from ctcore.explain import tables
from ctcore.explain.gene_sets import GeneSets, feature_sets
from ctcore.explain.networks import groups
from ctcore.explain.networks.averages import group_networks
from ctcore.explain.planted import planted_table
from ctcore.explain.results import Explanation
from ctcore.explain.subjects import Subjects, layer_number, subjects_of
from ctcore.notices import Notice
from ctcore.training.trained import Model


def explain_cohort(
    model: Model,
    cohort: Cohort,
    *,
    layer: int | None = None,
    group_by: str = "survival",
    cutoff: Cutoff = "median",
    limits: Sequence[float] | None = None,
    keep_censored: bool = False,
    gene_sets: GeneSets | None = None,
) -> Explanation:
    """Impact, VIS, signed effects, interactions, and networks for each group of patients.

    Another call with the same model and cohort reuses the slow parts.

    Parameters
    ----------
    model, cohort
        A patient whom the model was trained on is explained by the members that never saw them.
    layer
        The layer of attention, from 1. By default the last.
    group_by
        "survival", "risk" or a column. For a response, "survival" is responders and the rest.
    cutoff
        For groups by risk: "median", "tertiles" or "quartiles" of the training patients.
    limits
        Where survival groups end, in the cohort's time unit. By default 6, 12 and 18 months if
        those suit the follow-up, and otherwise the quartiles of the events' times.
    keep_censored
        Group a censored patient by their last follow-up, as the paper does.
    gene_sets
        Sets whose trends are wanted, in place of the built-in ones.
    """
    model.require_fit(cohort)
    subjects, number = subjects_of(model, cohort), layer_number(model, layer)
    sets, by_outcome = feature_sets(subjects.features, gene_sets), group_by.lower() == "survival"
    obstacle = _obstacle(subjects) if by_outcome else None
    grouping = None if obstacle else _grouping(subjects, group_by, cutoff, limits, keep_censored)
    grouping = grouping and grouping.without_small_groups()
    ranking, interactions = tables.ranking(subjects, number), tables.interactions(subjects, number)
    notices = [*subjects.notices, obstacle or (_late_entry(subjects) if by_outcome else None)]
    return Explanation(
        features=subjects.features,
        layer=number,
        k=subjects.attention[number - 1].k,
        n_patients=len(subjects.rows),
        held_out=subjects.held_out,
        ranking=ranking.copy(),
        interactions=interactions.copy(),
        overall=group_networks(subjects, number, groups.everyone(len(subjects.rows)), sets),
        networks=group_networks(subjects, number, grouping, sets)
        if grouping and grouping.masks.any()
        else None,
        notices=tuple(filter(None, notices)),
        levels=tables.levels(subjects).copy(),
        planted=planted_table(subjects, ranking, interactions),
        model_kind=model.summary.outcome,
        cohort_kind=cohort.outcome.kind if cohort.has_outcome else model.summary.outcome,
    )


def _obstacle(subjects: Subjects) -> Notice | None:
    """Why groups by outcome cannot be formed."""
    cohort = subjects.cohort
    if not cohort.has_outcome:
        text = "This file has no outcomes, so there are no survival groups and no supported pairs."
        return Notice("no_outcomes", text, level="note")
    if not subjects.held_out:
        text = "Groups by outcome need patients whom the model never saw."
        return Notice("no_outcome_groups", text, level="note")
    if cohort.outcome.timed and cohort.time_unit is None:
        text = "The time unit is unknown, so survival groups are left out."
        return Notice("no_time_unit", text, level="note", options=["time_unit"])
    return None


def _late_entry(subjects: Subjects) -> Notice | None:
    if not subjects.cohort.outcome.has_delayed_entry:
        return None
    return Notice(
        "late_entry",
        "A patient who entered late cannot be in an early survival group, so the groups also "
        "differ in when their patients entered.",
    )


def _grouping(
    subjects: Subjects,
    group_by: str,
    cutoff: Cutoff,
    limits: Sequence[float] | None,
    keep_censored: bool,
) -> groups.Grouping:
    cohort, rows = subjects.cohort, subjects.rows
    if group_by.lower() == "survival":
        return _outcome_groups(cohort, rows, limits, keep_censored)
    if group_by.lower() == "risk":
        risk = subjects.risk[rows]
        return groups.risk_groups(risk, subjects.model.percentile(risk), cutoff)
    try:
        column = cohort.column(group_by.removeprefix(groups.COLUMN))
    except InputError as error:
        raise InputError(f"Group by survival, risk or a column. {error}") from None
    title = cohort.label_of(column)
    return groups.column_groups(cohort.table[column].iloc[rows], title, cohort.meanings.get(column))


def _outcome_groups(
    cohort: Cohort, rows: NDArray[np.int64], limits: Sequence[float] | None, keep_censored: bool
) -> groups.Grouping:
    if not (cohort.outcome.timed and (unit := cohort.time_unit)):
        if limits is not None:
            raise InputError("Group limits do not apply to a response.", options=["limits"])
        return groups.response_groups(cohort.outcome.take(rows))
    limits = groups.usual_limits(cohort.survival, unit) if limits is None else limits
    outcome = cohort.survival.take(rows)
    found = groups.survival_groups(outcome, unit, limits=limits, keep_censored=keep_censored)
    if not (landmark := cohort.roles.landmark):
        return found
    return replace(found, title=f"{found.title}, from the landmark at {landmark:g} {unit}")
