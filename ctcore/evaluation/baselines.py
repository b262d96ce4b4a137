"""The models to beat, each tuned and calibrated by cross-validation on its training patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.columns import feature_of
from ctcore.evaluation.design import Design, usable_features
from ctcore.evaluation.learners import LEARNERS, Learner, Path
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.calibration import Calibration
from ctcore.survival.folds import stratified_folds
from ctcore.training.schema import Schema, Values
from ctcore.training.settings import Settings
from ctcore.training.train import pool


@dataclass(frozen=True, eq=False)
class _Fitted:
    design: Design
    path: Path

    def __call__(self, values: Values) -> Floats:
        """[steps, patients], for patients of the cohort itself rather than pooled ones."""
        return self.path(np.column_stack([self.design(values), np.zeros(len(values))]))


@dataclass(frozen=True, eq=False)
class Baseline:
    schema: Schema
    fitted: _Fitted
    centre: float
    calibration: Calibration

    def risk(self, cohort: Cohort) -> Floats:
        """A calibrated log hazard: higher is worse."""
        score = self.fitted(self.schema.values(cohort.table))[-1]
        return self.calibration.risk(score - self.centre)

    def importance(self, cohort: Cohort) -> dict[str, float]:
        """For a linear model: the standard deviation of what each feature adds to the score."""
        design, names = self.fitted.design, self.schema.names
        coefficients = self.fitted.path(np.eye(len(design.feature) + 1))[-1, :-1]
        parts = design(self.schema.values(cohort.table)) * coefficients
        by_feature = parts @ (design.feature[:, None] == np.arange(len(names)))
        return dict(zip(names, by_feature.std(axis=0).tolist(), strict=True))


def fit_baseline(
    name: str,
    cohort: Cohort,
    *,
    pooled: Cohort | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> Baseline:
    """Fit `cox`, `xgboost` or `deepsurv`. Of `settings`, only the filter on features applies.

    `pooled` patients are always trained on, with a column that marks them, and never judged:
    tuning serves the cohort's own patients.
    """
    learner = find_learner(name)
    everyone = cohort if pooled is None else pool(cohort, pooled)
    schema = Schema.of(everyone)
    outcome = everyone.outcome
    own = np.arange(len(everyone)) < len(cohort)
    data = _Data(schema, schema.values(everyone.table), outcome, own, settings or Settings())

    folds = np.full(len(everyone), -1)
    folds[own] = stratified_folds(outcome.event[own], learner.n_folds, [seed, 2])
    # [options, steps, patients]. Centring on its training patients puts each fold on one scale.
    scores = np.zeros((len(learner.options), learner.n_steps, len(everyone)))
    merit = np.zeros(scores.shape[:2])
    judge = _added_likelihood if learner.tuned_by == "likelihood" else _concordance
    for fold in range(learner.n_folds):
        unseen = folds == fold
        for index, option in enumerate(learner.options):
            path = data.fit(learner, option, learner.n_steps, ~unseen, seed)(data.values[own])
            path -= path[:, ~unseen[own]].mean(axis=1, keepdims=True)
            scores[index][:, unseen] = path[:, unseen[own]]
            merit[index] += judge(path, outcome.take(own), unseen[own])
    best, step = np.unravel_index(merit.argmax(), merit.shape)

    all_rows = np.ones(len(everyone), dtype=bool)
    fitted = data.fit(learner, learner.options[best], int(step) + 1, all_rows, seed)
    centre = float(fitted(data.values[own])[-1].mean())
    return Baseline(schema, fitted, centre, outcome.take(own).calibrate(scores[best, step, own]))


def fit_marker(column: str, cohort: Cohort) -> Baseline:
    """One column alone. Its direction, or the order of its levels, comes from these patients."""
    alone = replace(cohort, features=(feature_of(cohort, column),))
    return fit_baseline("cox", alone, settings=Settings(min_gene_frequency=0))


def find_learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise InputError(f"There is no baseline {name!r}. Choose from: {', '.join(LEARNERS)}.")
    return LEARNERS[name]


@dataclass(frozen=True, eq=False)
class _Data:
    schema: Schema
    values: Values
    outcome: Outcome
    own: Mask
    settings: Settings

    def fit(
        self, learner: Learner, option: Mapping[str, float], n_steps: int, rows: Mask, seed: int
    ) -> _Fitted:
        values, outcome = self.values[rows], self.outcome.take(rows)
        used = usable_features(self.schema, values, outcome, self.settings)
        design = Design.fit(self.schema, values, used, ranks=bool(option.get("ranks", True)))
        x = np.column_stack([design(values), ~self.own[rows]])
        return _Fitted(design, learner.fit((x, outcome), option, n_steps, seed))


def _added_likelihood(path: Floats, outcome: Outcome, unseen: Mask) -> list[float]:
    """What the unseen patients add to the partial likelihood, at each step.

    Unlike the likelihood of a small fold alone, this is defined however few events it has.
    """
    everyone, seen = outcome.likelihood, outcome.take(~unseen).likelihood
    return [everyone.log_likelihood(risk) - seen.log_likelihood(risk[~unseen]) for risk in path]


def _concordance(path: Floats, outcome: Outcome, unseen: Mask) -> list[float]:
    """The unseen patients' C-index at each step, or zero throughout if they have no pair."""
    judged = outcome.take(unseen)
    each = [judged.concordance(risk[unseen]) for risk in path]
    return np.nan_to_num(each).tolist()
