"""What patients can be grouped by: a model's held-out risk, ridge Cox's, or one feature."""

from dataclasses import dataclass, replace

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.baselines import Tuned
from ctcore.evaluation.columns import MAX_SCORE_VALUES, feature_of, subgroups
from ctcore.evaluation.estimators import Estimator
from ctcore.evaluation.learners import LEARNERS
from ctcore.evaluation.splits import N_FOLDS, check_size, repeated_splits
from ctcore.evaluation.transformer import FittedModel
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.lookalikes import lookalikes
from ctcore.training.trained import Model

# Up to this size, a second round of folds steadies Cox's risks, as it does the transformer's.
MOST_PATIENTS_FOR_TWO_ROUNDS = 5000


@dataclass(frozen=True, eq=False)
class Score:
    """A value for each of a cohort's patients, or NaN for one who is left out.

    A feature with `levels` needs no cut-off: its values are positions among them. The first is
    the reference, and `ordered` says whether the others follow it in rising order.

    A model that learned from another cohort has that one's `training_percentiles` of risk.
    """

    label: str
    values: Floats
    is_risk: bool = False
    levels: tuple[str, ...] = ()
    ordered: bool = True
    notices: tuple[str, ...] = ()
    cross_validated: bool = False
    training_percentiles: tuple[float, ...] = ()

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.values)

    def percentile(self, share: float) -> float:
        """The lowest value that leaves at least `share` percent of the patients at or below it."""
        return float(np.percentile(self.values[self.known], share, method="inverted_cdf"))


def model_score(model: Model, cohort: Cohort) -> Score:
    """Only held-out patients have a risk, each from the members that never saw them."""
    fitted = FittedModel.of(model)
    recognition, own = fitted.recognise(cohort), cohort.digest == model.summary.digest
    return Score(
        "Transformer",
        np.where(recognition.held_out, fitted.risk(cohort), np.nan),
        is_risk=True,
        notices=(*recognition.notices, *model.check(cohort)),
        cross_validated=fitted.is_cross_validated(cohort),
        training_percentiles=() if own else model.summary.risk_quantiles,
    )


def cross_validated_risk(estimator: Estimator, cohort: Cohort, judged: Mask) -> Floats:
    """Each judged patient's mean risk from the fits that left them out. NaN for the others."""
    n_rounds = 2 if len(cohort) <= MOST_PATIENTS_FOR_TWO_ROUNDS else 1
    values, group = np.where(judged, 0.0, np.nan), lookalikes(cohort).group
    for split in repeated_splits(cohort.outcome, judged, group, n_rounds * N_FOLDS, seed=0):
        fitted = estimator.fit(cohort.take(split.train), split.seed)
        values[split.test] += fitted.risk(cohort.take(split.test)) / n_rounds
    return values


def learned_from(model: Model | None, others: Cohort | None, cohort: Cohort) -> Cohort | None:
    """Those `others`, outside the cohort, whom the model saw. A fair baseline pools them."""
    if model is None or not others:
        return None
    seen = model.recognise(others).seen & ~others.table.index.isin(cohort.ids)
    return others.take(seen) if seen.any() else None


def cox_score(cohort: Cohort, model: Model | None = None, others: Cohort | None = None) -> Score:
    """The tuned ridge regression's risk, from folds that leave each patient out.

    Beside a `model`, it scores the same patients and learns from the same `others`.
    """
    judged, settings = np.ones(len(cohort), dtype=bool), None
    if model is not None:
        held_out, settings = model.recognise(cohort).held_out, model.settings
        judged = held_out if held_out.any() else judged
    check_size(cohort, judged)
    pooled = learned_from(model, others, cohort)
    values = cross_validated_risk(Tuned("cox", settings, pooled), cohort, judged)
    label = LEARNERS["cox"].label(cohort.outcome.terms)
    score = Score(label, values, is_risk=True, cross_validated=True)
    if pooled is None:
        return score
    notice = f"Like the transformer, {label} also learned from {len(pooled):,} other patients."
    return replace(score, label=f"{label} (pooled)", notices=(notice,))


def feature_score(cohort: Cohort, column: str) -> Score:
    """A category's reference is its commonest level. A number with few values has levels too."""
    feature = feature_of(cohort, column)
    cells = cohort.table[feature.name]
    if cells.nunique() < 2:
        raise InputError(f"{feature.label} does not vary among these patients. Choose another.")
    n_missing = int(cells.isna().sum())
    notices = (f"{n_missing:,} patients have no {feature.label}, and are left out.",)
    notices_if_any = notices if n_missing else ()
    if feature.kind == "number" and cells.nunique() > MAX_SCORE_VALUES:
        return Score(feature.label, cells.to_numpy(dtype=float), notices=notices_if_any)
    masks, ordered = subgroups(cohort, column), feature.kind != "category"
    levels = list(masks) if ordered else sorted(masks, key=lambda level: -masks[level].sum())
    values = np.select([masks[level] for level in levels], list(range(len(levels))), np.nan)
    return Score(feature.label, values, False, tuple(levels), ordered, notices_if_any)
