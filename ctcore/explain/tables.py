"""An explanation's tables: of features, of levels and variants, and of pairs."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.explain.budget import affordable
from ctcore.explain.networks.support import (
    OutcomeTests,
    confounders,
    outcome_tests,
)
from ctcore.explain.results import INTERACTION_COLUMNS, LEVEL_COLUMNS, RANKING_COLUMNS
from ctcore.explain.risk.borrowed import NOTHING, disagreements, prior_of, without_prior
from ctcore.explain.risk.burden import burden_effect, burdens
from ctcore.explain.risk.contrasts import Contrast, describe, level_contrasts
from ctcore.explain.risk.effects import main_effects, permutation_importance
from ctcore.explain.subjects import Subjects, kept, sample
from ctcore.survival.significance import LEVEL
from ctcore.training.strength import Scorer

FEWEST_FOR_EFFECTS, MOST_FOR_EFFECTS = 30, 400
# Prior knowledge is nearly additive, so a few patients tell its effects.
MOST_FOR_PRIOR = 16
FEWEST_FOR_IMPORTANCE = 400
MOST_TESTED = 20_000


@kept
def ranking(subjects: Subjects, layer: int) -> pd.DataFrame:
    attention = subjects.attention[layer - 1]
    table = pd.DataFrame({"feature": [feature.name for feature in subjects.features]})
    estimates = {
        "impact": subjects.maps.impact(),
        "vis": attention.vis_estimate(),
        "vis_carriers": attention.vis_estimate(carriers=True),
    }
    for name, estimate in estimates.items():
        table[[name, f"{name}_low", f"{name}_high"]] = estimate.T
    table["n_carriers"] = attention.carries.sum(axis=0)
    table["used"] = subjects.model.members.used[:, subjects.columns].mean(axis=0)
    frequency = table["n_carriers"] / attention.assayed.sum(axis=0)
    table["frequency"] = frequency.where([f.kind == "flag" for f in subjects.features])
    if contrasts := list(subjects.contrasts.values()):
        effects = _effects_of(subjects, contrasts).join(_importance(subjects))
        table = table.join(effects.set_axis(list(subjects.contrasts)), on="feature")
    table = _unflattered(subjects, table.reindex(columns=RANKING_COLUMNS))
    return _strongest_first(table, "impact")


@kept
def levels(subjects: Subjects) -> pd.DataFrame:
    if not (contrasts := _levels(subjects)):
        return pd.DataFrame(columns=LEVEL_COLUMNS)
    return _unflattered(
        subjects,
        _effects_of(subjects, contrasts)
        .assign(
            feature=[level.feature.variant_of or level.feature.name for level in contrasts],
            level=[level.high_side for level in contrasts],
            reference=[
                describe(subjects.model.schema, level.column, level.low) for level in contrasts
            ],
            patients=[(level.side(subjects.values) == 1).sum() for level in contrasts],
        )
        .reindex(columns=LEVEL_COLUMNS),
    )


@kept
def interactions(subjects: Subjects, layer: int) -> pd.DataFrame:
    """For the pairs of features in which the patients differ."""
    attention, names = subjects.attention[layer - 1], np.array([f.name for f in subjects.features])
    (a, b), mean = np.triu_indices(len(names), 1), attention.mean()
    table = subjects.maps.pair_effects(subjects.distance).assign(
        a=names[a].tolist(),
        b=names[b].tolist(),
        attention=(mean[a, b] + mean[b, a]) / 2,
        attention_stability=attention.stability(),
    )
    varies = np.isin(names, list(subjects.contrasts))
    table = table[varies[a] & varies[b]].reset_index(drop=True)
    if tests := _outcome_tests(subjects):
        table = table.join(tests.pairs)
    table = table.reindex(columns=INTERACTION_COLUMNS)
    return _strongest_first(table.assign(supported=table["q"] < LEVEL), "effect")


def _unflattered(subjects: Subjects, table: pd.DataFrame) -> pd.DataFrame:
    """With no figure from outcomes for a feature that they picked, and with `disagrees`."""
    judged = table.filter(regex="^(importance|cox)").columns
    table.loc[table["feature"].isin(subjects.chosen_by_outcomes), judged] = np.nan
    return table.assign(disagrees=disagreements(table))


def _strongest_first(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.sort_values(column, key=np.abs, ascending=False, kind="stable", ignore_index=True)


def _levels(subjects: Subjects) -> list[Contrast]:
    schema, contrasts = subjects.model.schema, subjects.contrasts.values()
    return [
        level
        for contrast in contrasts
        for level in level_contrasts(schema, subjects.values, contrast)
    ]


def _effects_of(subjects: Subjects, contrasts: list[Contrast]) -> pd.DataFrame:
    wanted = [(contrast.column, contrast.high) for contrast in contrasts]
    return _effects(subjects).loc[wanted].reset_index(drop=True)


@kept
def _effects(subjects: Subjects) -> pd.DataFrame:
    """The model's and the regression's, by a feature's column and the high value."""
    contrasts = {(c.column, c.high): c for c in [*subjects.contrasts.values(), *_levels(subjects)]}
    few = sample(
        subjects.rows, np.clip(_n_affordable(subjects), FEWEST_FOR_EFFECTS, MOST_FOR_EFFECTS)
    )
    table = _scored(subjects.model, subjects, few, list(contrasts.values()))
    if prior := prior_of(subjects.model):
        rows = sample(few, MOST_FOR_PRIOR)
        expected = _scored(prior, subjects, rows, list(contrasts.values()))["effect"]
        unknown = np.isin(
            [c.feature.name for c in contrasts.values()], without_prior(subjects.model)
        )
        table["prior"] = expected.where((expected.abs() > NOTHING) & ~unknown)
    table["contrast"] = [contrast.text for contrast in contrasts.values()]
    table.index, tests = pd.MultiIndex.from_tuples(contrasts), _outcome_tests(subjects)
    return table.assign(**tests.main.reindex(table.index)) if tests else table


def _scored(
    model: Scorer, subjects: Subjects, rows: NDArray[np.int64], contrasts: list[Contrast]
) -> pd.DataFrame:
    """Each contrast's effect in these patients, by the model or by its prior knowledge alone."""
    table = main_effects(model, *subjects.take(rows), contrasts)
    # Each takes one other patient's mutations, and among a few those alone would decide the sign.
    many = subjects.take(sample(subjects.rows, MOST_FOR_EFFECTS))
    counts = burdens(model.schema.features)
    for row, contrast in enumerate(contrasts):
        if contrast.feature.name in counts:
            table.loc[row] = burden_effect(model, *many, contrast, subjects.values)
    return table


@kept
def _importance(subjects: Subjects) -> pd.DataFrame:
    if not (subjects.held_out and _outcome_tests(subjects)):
        return pd.DataFrame()
    rows = sample(subjects.rows, max(3 * _n_affordable(subjects), FEWEST_FOR_IMPORTANCE))
    contrasts, outcome = list(subjects.contrasts.values()), subjects.cohort.outcome.take(rows)
    return permutation_importance(subjects.model, *subjects.take(rows), contrasts, outcome)


def _n_affordable(subjects: Subjects) -> float:
    """How many patients one budget can score with each feature changed."""
    n_members = subjects.recognition.members[:, subjects.rows].sum(axis=0).mean()
    return affordable(subjects.model) / (len(subjects.contrasts) * n_members)


@kept
def _outcome_tests(subjects: Subjects) -> OutcomeTests | None:
    """These ignore the model's scores, so patients whom it saw count too."""
    cohort, contrasts = subjects.cohort, list(subjects.contrasts.values())
    if not (contrasts and cohort.has_outcome and cohort.outcome.n_informative):
        return None
    rows = sample(np.arange(len(cohort)), MOST_TESTED)
    cohort = cohort.take(rows)
    values, counts = subjects.values[rows], burdens(subjects.model.features)
    variants = [level for level in _levels(subjects) if level.feature.variant_of]
    return outcome_tests(contrasts, values, cohort.outcome, confounders(cohort), counts, variants)
