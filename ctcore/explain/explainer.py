"""Explain a cohort: the one function behind the pages, the command and the report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.names import find_column
from ctcore.errors import InputError
from ctcore.explain import groups
from ctcore.explain.attention import CohortAttention
from ctcore.explain.effects import across_members, permutation_importance
from ctcore.explain.gene_sets import GeneSets, feature_sets
from ctcore.explain.networks import group_networks
from ctcore.explain.results import INTERACTION_COLUMNS, RANKING_COLUMNS, Explanation, Networks
from ctcore.explain.subjects import Subjects, kept, layer_number, sample, subjects_of
from ctcore.explain.support import FALSE_DISCOVERY_RATE, OutcomeTests, confounders, outcome_tests
from ctcore.explain.what_if import affordable, main_effects, pair_effects
from ctcore.training.trained import Model

FEWEST_FOR_EFFECTS, MOST_FOR_EFFECTS = 30, 400
FEWEST_FOR_IMPORTANCE = 400
MOST_TESTED = 20_000


def explain_cohort(
    model: Model,
    cohort: Cohort,
    *,
    layer: int | None = None,
    group_by: str = "survival",
    limits: Sequence[float] | None = None,
    keep_censored: bool = False,
    gene_sets: GeneSets | None = None,
) -> Explanation:
    """VIS, signed effects, interactions, and a network for each group of patients.

    `layer` counts from 1, and is by default the last. `group_by` is "survival", "risk" or a
    column. Survival groups end at `limits`, in the cohort's time unit; `keep_censored` groups a
    censored patient by their last follow-up, as the paper does. Another call with the same model
    and cohort reuses the slow parts.
    """
    subjects, number = subjects_of(model, cohort), layer_number(model, layer)
    attention, rows = subjects.attention[number - 1], subjects.rows
    sets = feature_sets(subjects.features, gene_sets)

    def networks(grouping: groups.Grouping) -> Networks:
        return group_networks(attention, grouping, subjects.level[rows], subjects.high[rows], sets)

    obstacle = _obstacle(subjects) if group_by.lower() == "survival" else None
    grouping = None if obstacle else _grouping(subjects, group_by, limits, keep_censored)
    ranking, interactions = _tables(subjects, number)
    return Explanation(
        features=subjects.features,
        layer=number,
        k=attention.k,
        n_patients=len(rows),
        held_out=subjects.held_out,
        ranking=ranking.copy(),
        interactions=interactions.copy(),
        overall=networks(groups.everyone(len(rows))),
        networks=networks(grouping) if grouping and grouping.masks.any() else None,
        notices=(*subjects.notices, *filter(None, [obstacle])),
    )


def _obstacle(subjects: Subjects) -> str | None:
    """Why survival groups cannot be formed."""
    if not subjects.cohort.has_outcome:
        return "This file has no outcomes, so there are no survival groups and no supported pairs."
    if not subjects.held_out:
        return "Survival groups need patients whom the model never saw."
    if subjects.cohort.time_unit is None:
        return "The time unit is unknown, so survival groups are left out. Set it (--time-unit)."
    return None


def _grouping(
    subjects: Subjects, group_by: str, limits: Sequence[float] | None, keep_censored: bool
) -> groups.Grouping:
    cohort, rows = subjects.cohort, subjects.rows
    if group_by.lower() == "survival" and cohort.time_unit:
        return groups.survival_groups(
            cohort.survival.take(rows), cohort.time_unit, limits=limits, keep_censored=keep_censored
        )
    if group_by.lower() == "risk":
        return groups.risk_groups(subjects.model.percentile(subjects.risk[rows]))
    try:
        column = find_column(group_by.removeprefix(groups.COLUMN), cohort.table, cohort.labels)
    except InputError as error:
        raise InputError(f"Group by survival, risk or a column. {error}") from None
    return groups.column_groups(cohort.table[column].iloc[rows], cohort.labels.get(column, column))


@kept
def _tables(subjects: Subjects, layer: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    attention, names = subjects.attention[layer - 1], [f.name for f in subjects.features]
    effects, pairs = _effects(subjects)
    ranking = _vis_table(subjects, attention).join(effects, on="feature")
    a, b = np.triu_indices(len(names), 1)
    mean = attention.mean()
    attended = pd.DataFrame(
        {"attention": (mean[a, b] + mean[b, a]) / 2, "attention_stability": attention.stability()},
        index=pd.MultiIndex.from_arrays([np.take(names, a), np.take(names, b)]),
    )
    pairs = pairs.join(attended, on=["a", "b"]) if len(pairs) else pairs
    pairs = pairs.reindex(columns=INTERACTION_COLUMNS)
    backed = (pairs["q"] <= FALSE_DISCOVERY_RATE) & (pairs["cox"] * pairs["effect"] > 0)
    ranking = ranking.reindex(columns=RANKING_COLUMNS)
    return _strongest_first(ranking, "vis"), _strongest_first(
        pairs.assign(supported=backed), "effect"
    )


def _strongest_first(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.sort_values(column, key=np.abs, ascending=False, kind="stable", ignore_index=True)


def _vis_table(subjects: Subjects, attention: CohortAttention) -> pd.DataFrame:
    table = pd.DataFrame({"feature": [feature.name for feature in subjects.features]})
    for name, carriers in (("vis", False), ("vis_carriers", True)):
        table[[name, f"{name}_low", f"{name}_high"]] = attention.vis_estimate(carriers=carriers).T
    table["n_carriers"] = attention.carries.sum(axis=0)
    table["used"] = subjects.model.members.used[:, subjects.columns].mean(axis=0)
    frequency = table["n_carriers"] / attention.assayed.sum(axis=0)
    return table.assign(frequency=frequency.where([f.kind == "flag" for f in subjects.features]))


@kept
def _effects(subjects: Subjects) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What no layer changes: a table by feature name, and a table of pairs."""
    model, contrasts = subjects.model, list(subjects.contrasts.values())
    names = list(subjects.contrasts)
    if not contrasts:
        return pd.DataFrame(index=pd.Index([], dtype=object)), pd.DataFrame()
    values, members = subjects.take(subjects.rows)
    n_patients = affordable(model) / (len(contrasts) * members.sum(axis=0).mean())
    few = sample(subjects.rows, np.clip(n_patients, FEWEST_FOR_EFFECTS, MOST_FOR_EFFECTS))
    effects = across_members(main_effects(model, *subjects.take(few), contrasts))
    effects["contrast"] = [contrast.text for contrast in contrasts]
    a, b = np.triu_indices(len(names), 1)
    pairs = across_members(pair_effects(model, values, members, contrasts))
    pairs = pairs.assign(a=np.take(names, a), b=np.take(names, b))

    if subjects.cohort.has_outcome and subjects.cohort.outcome.n_informative:
        tests = _outcome_tests(subjects)
        effects, pairs = effects.join(tests.main), pairs.join(tests.pairs)
        if subjects.held_out:
            rows = sample(subjects.rows, max(3 * n_patients, FEWEST_FOR_IMPORTANCE))
            effects = effects.join(
                permutation_importance(
                    model, *subjects.take(rows), contrasts, subjects.cohort.outcome.take(rows)
                )
            )
    return effects.set_axis(names), pairs


def _outcome_tests(subjects: Subjects) -> OutcomeTests:
    """These ignore the model's scores, so patients whom it saw count too."""
    rows = sample(np.arange(len(subjects.cohort)), MOST_TESTED)
    cohort, contrasts = subjects.cohort.take(rows), list(subjects.contrasts.values())
    return outcome_tests(contrasts, subjects.values[rows], cohort.outcome, confounders(cohort))
