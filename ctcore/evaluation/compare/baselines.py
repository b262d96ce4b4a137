"""The models to beat, each tuned and calibrated by cross-validation on its training patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.select import pool
from ctcore.errors import InputError
from ctcore.evaluation.columns import feature_of
from ctcore.evaluation.compare.design import Design, usable_features
from ctcore.evaluation.compare.estimators import Estimator, Fitted, Forecast, percentiles
from ctcore.evaluation.learners import find_learner
from ctcore.evaluation.learners.base import Learner, Option, Path, Training
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.calibration import Calibration
from ctcore.survival.folds import stratified_folds
from ctcore.training.hotspots import with_hotspots, with_variant_columns
from ctcore.training.recognition.lookalikes import lookalikes
from ctcore.training.ridge import fit_trust
from ctcore.training.schema import Schema, Values
from ctcore.training.settings import Settings


@dataclass(frozen=True, eq=False)
class _FittedPath:
    design: Design
    path: Path
    trust: Floats

    def __call__(self, values: Values, extra: Floats) -> Floats:
        """[steps, patients], for patients of the cohort itself rather than pooled ones."""
        x = np.column_stack([self.design(values), extra, np.zeros(len(values))])
        return self.path(x) + extra @ self.trust


@dataclass(frozen=True, eq=False)
class FittedBaseline(Fitted):
    """Its risk is a calibrated log hazard, or log odds. `extra` has a column's name and mean."""

    schema: Schema
    extra: dict[str, float]
    fitted: _FittedPath
    centre: float
    calibration: Calibration

    def forecast(self, cohort: Cohort) -> Forecast:
        score = self.fitted(self._values(cohort), _centred(cohort, self.extra))[-1]
        risk = self.calibration.risk(score - self.centre)
        return Forecast.calibrated(risk, self.calibration, cohort.outcome_arrays.get("strata"))

    def order(self, cohort: Cohort) -> Floats:
        return percentiles(self.risk(cohort))

    def importance(self, cohort: Cohort) -> dict[str, float]:
        """For a linear model: the standard deviation of what each feature adds to the score."""
        design, names = self.fitted.design, self.schema.names
        n_columns = len(design.feature)
        coefficients = self.fitted.path(np.eye(n_columns, n_columns + len(self.extra) + 1))[-1]
        parts = design(self._values(cohort)) * coefficients
        by_feature = parts @ (design.feature[:, None] == np.arange(len(names)))
        return dict(zip(names, by_feature.std(axis=0).tolist(), strict=True))

    def _values(self, cohort: Cohort) -> Values:
        return self.schema.values(with_variant_columns(cohort, self.schema).table)


@dataclass(frozen=True, eq=False)
class Tuned(Estimator):
    """One of the `LEARNERS`. Of `settings`, only the filter on features applies.

    `pooled` patients are always trained on, with a column that marks them, and never judged:
    tuning serves the cohort's own patients. `extra` names a column with another model's risk. It is
    an offset, with a fitted weight that tuning cannot shrink, and also a feature. With `columns`,
    it learns from those alone, as for a single marker.
    """

    name: str = "cox"
    settings: Settings | None = None
    pooled: Cohort | None = None
    extra: str | None = None
    columns: Sequence[str] = ()

    def fit(self, cohort: Cohort, seed: int = 0) -> FittedBaseline:
        """Lookalikes share a tuning fold."""
        learner, outcome = find_learner(self.name), cohort.outcome
        if obstacle := learner.obstacle():
            raise InputError(obstacle)
        group, settings = lookalikes(cohort).group, self.settings or Settings()
        folds = stratified_folds(outcome.event, learner.n_folds, [seed, 2], group)
        if self.columns:
            settings = Settings(min_gene_frequency=0, whole_genes=True)
            cohort = replace(cohort, features=tuple(feature_of(cohort, c) for c in self.columns))
        both = with_hotspots(cohort if self.pooled is None else pool(cohort, self.pooled), settings)
        schema, in_cohort = Schema.of(both), np.arange(len(both)) < len(cohort)
        means = {self.extra: float(cohort.table[self.extra].mean())} if self.extra else {}
        values, known = schema.values(both.table), _centred(both, means)
        data = _TuningData(learner, schema, values, known, both.outcome, in_cohort, settings, seed)
        option, n_steps, held_out = data.tuned(folds == np.arange(learner.n_folds)[:, None])
        fitted = data.fit(option, n_steps, np.zeros(len(cohort), dtype=bool))
        centre = float(data.cohort_scores(fitted)[-1].mean())
        return FittedBaseline(schema, means, fitted, centre, outcome.calibrate(held_out))


@dataclass(frozen=True, eq=False)
class _TuningData:
    learner: Learner
    schema: Schema
    values: Values
    extra: Floats
    outcome: Outcome
    in_cohort: Mask
    settings: Settings
    seed: int

    def tuned(self, folds: Mask) -> tuple[Option, int, Floats]:
        """The best option and number of steps over [folds, patients], and their held-out scores."""
        learner, outcome = self.learner, self.outcome.take(self.in_cohort)
        # [options, steps, patients]. Centring on its training patients puts each fold on one scale.
        scores = np.zeros((len(learner.options), learner.n_steps, len(outcome)))
        merit = np.zeros(scores.shape[:2])
        merit_of = _added_likelihood if learner.tuned_by == "likelihood" else _concordance
        for unseen in folds:
            for index, option in enumerate(learner.options):
                path = self.cohort_scores(self.fit(option, learner.n_steps, unseen))
                path -= path[:, ~unseen].mean(axis=1, keepdims=True)
                scores[index][:, unseen] = path[:, unseen]
                merit[index] += merit_of(path, outcome, unseen)
        best, step = np.unravel_index(merit.argmax(), merit.shape)
        return learner.options[best], int(step) + 1, scores[best, step]

    def fit(self, option: Option, n_steps: int, unseen: Mask) -> _FittedPath:
        """On everyone but the cohort's own patients who are `unseen`."""
        rows = np.append(~unseen, ~self.in_cohort[len(unseen) :])
        values, extra, outcome = self.values[rows], self.extra[rows], self.outcome.take(rows)
        used = usable_features(self.schema, values, outcome, self.settings)
        design = Design.fit(self.schema, values, used, ranks=bool(option.get("ranks", True)))
        x = np.column_stack([design(values), extra, ~self.in_cohort[rows]])
        trust = np.array([fit_trust(column, outcome.likelihood) for column in extra.T])
        path = self.learner.fit(Training(x, outcome, extra @ trust), option, n_steps, self.seed)
        return _FittedPath(design, path, trust)

    def cohort_scores(self, fitted: _FittedPath) -> Floats:
        return fitted(self.values[self.in_cohort], self.extra[self.in_cohort])


def _centred(cohort: Cohort, means: dict[str, float]) -> Floats:
    """[patients, columns], where a missing value is the mean."""
    return np.nan_to_num(cohort.table[list(means)].to_numpy(dtype=float) - list(means.values()))


def _added_likelihood(path: Floats, outcome: Outcome, unseen: Mask) -> list[float]:
    """What the unseen patients add to the likelihood, at each step.

    Unlike the partial likelihood of a small fold alone, this is defined however few events it has.
    """
    everyone, seen = outcome.likelihood, outcome.take(~unseen).likelihood
    return [everyone.log_likelihood(risk) - seen.log_likelihood(risk[~unseen]) for risk in path]


def _concordance(path: Floats, outcome: Outcome, unseen: Mask) -> list[float]:
    """The unseen patients' C-index at each step, or zero throughout if they have no pair."""
    judged = outcome.take(unseen)
    each = [judged.concordance(risk[unseen]) for risk in path]
    return np.nan_to_num(each).tolist()
