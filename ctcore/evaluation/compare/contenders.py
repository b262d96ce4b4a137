"""The models of a comparison, by their names in its result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.columns import feature_of
from ctcore.evaluation.compare.baselines import Tuned
from ctcore.evaluation.compare.controls import SHUFFLES, Shuffled
from ctcore.evaluation.compare.estimators import Estimator, Ready
from ctcore.evaluation.compare.existing import ExistingScore
from ctcore.evaluation.compare.points import PointsScore
from ctcore.evaluation.compare.transformer import (
    MODEL_RISK,
    PRIOR_RISK,
    AddedTo,
    FittedModel,
    GivenThePrior,
    Part,
    Transformer,
)
from ctcore.evaluation.learners import find_learner
from ctcore.evaluation.results import BASE, POINTS, TRANSFORMER, WITH_BASE, Role
from ctcore.training.prior import Prior
from ctcore.training.ridge import ALONE, POOLED, WITH_ATLAS, WITH_PRIOR
from ctcore.training.settings import NOTHING, Settings

PRIOR_KNOWLEDGE = "with prior knowledge"
SAVED_AS = {
    ALONE: "trained with the model",
    POOLED: "pooled, trained with the model",
    **dict.fromkeys([WITH_PRIOR, WITH_ATLAS], PRIOR_KNOWLEDGE),
}
PARTS = {"network": "Network only", "linear": "Linear term only"}


@dataclass(frozen=True)
class Contender:
    label: str
    role: Role
    estimator: Estimator


Contenders = dict[str, Contender]


def with_parts(whole: Estimator, settings: Settings) -> Contenders:
    """The transformer and, if it is a blend, each of its two terms from the same fit."""
    parts = PARTS if settings.linear_term else {}
    return {TRANSFORMER: Contender("Transformer", "transformer", whole)} | {
        f"{name}_only": Contender(label, "part", Part(whole, name)) for name, label in parts.items()
    }


def without_transfer(settings: Settings, device: str) -> Transformer:
    """The transformer that learns from the cohort alone."""
    return Transformer(settings, {"start": NOTHING, "device": device})


def shuffled_controls(settings: Settings, device: str) -> Contenders:
    """These run without transfer, which would bring in what real outcomes taught."""
    alone = without_transfer(settings, device)
    return {
        f"shuffled_{what}": Contender(f"Shuffled {what}", "control", Shuffled(alone, what))
        for what in SHUFFLES
    }


def tuned_baselines(
    cohort: Cohort, names: Sequence[str], settings: Settings, pooled: Cohort | None
) -> Contenders:
    """Each also runs with the `pooled` patients."""
    found = {}
    for name in names:
        label, alone = find_learner(name).label(cohort.outcome.terms), Tuned(name, settings)
        found[name] = Contender(label, "baseline", alone)
        if pooled is not None:
            with_others = replace(alone, pooled=pooled)
            found[f"{name}_pooled"] = Contender(f"{label} (pooled)", "baseline", with_others)
    return found


def given_the_prior(
    cohort: Cohort,
    names: Sequence[str],
    settings: Settings,
    transformer: Estimator | None,
    *,
    atlas: bool,
) -> Contenders:
    """These baselines, each from the risk that the transformer's prior knowledge expects.

    Without a `transformer` to fit, that risk is a column of the cohort.
    """
    found = {}
    for name in names:
        label, baseline = find_learner(name).label(cohort.outcome.terms), Tuned(name, settings)
        estimator: Estimator = replace(baseline, extra=PRIOR_RISK)
        if transformer:
            estimator = GivenThePrior(transformer, baseline)
        key = f"{name}_atlas" if atlas else f"{name}_prior"
        found[key] = Contender(f"{label} ({PRIOR_KNOWLEDGE})", "baseline", estimator)
    return found


def saved_ridges(fitted: FittedModel) -> Contenders:
    """The plain regressions that were trained with a model. An older model has none."""
    label = find_learner("cox").label(fitted.model.summary.terms)
    return {
        name: Contender(f"{label} ({SAVED_AS[name]})", "baseline", Ready(fitted.ridge(name)))
        for name in fitted.model.ridges
    }


def refitted_here(rivals: Contenders, saved: Contenders) -> Contenders:
    """The `rivals`, named for what they are beside a model that learned elsewhere.

    One whose name a `saved` baseline has gives it up.
    """
    found = {}
    for name, rival in rivals.items():
        label = rival.label
        if name == POINTS or (isinstance(rival.estimator, Tuned) and not rival.estimator.columns):
            stem = f"{label[:-1]}, " if label.endswith(")") else f"{label} ("
            label = f"{stem}refitted here)"
        found[f"{name}_local" if name in saved else name] = replace(rival, label=label)
    return found


def single_markers(cohort: Cohort, columns: Sequence[str]) -> Contenders:
    features = [feature_of(cohort, column) for column in columns]
    return {
        f"marker:{f.name}": Contender(f"{f.label} alone", "baseline", Tuned(columns=[f.name]))
        for f in features
    }


def existing_scores(scores: Sequence[ExistingScore]) -> Contenders:
    return {
        f"score:{score.feature.name}": Contender(score.label, "baseline", score) for score in scores
    }


def points_score(settings: Settings, prior: Prior | None) -> Contenders:
    score = PointsScore(settings, prior.effects if prior else {})
    return {POINTS: Contender("Points score", "baseline", score)}


def added_value(base: Sequence[str], transformer: Estimator | None) -> Contenders:
    """The established factors, alone and with the transformer's risk.

    Without a `transformer` to fit, that risk is a column of the cohort.
    """
    if not base:
        return {}
    both = AddedTo(transformer, base) if transformer else Tuned(columns=base, extra=MODEL_RISK)
    return {
        BASE: Contender("Established factors", "baseline", Tuned(columns=base)),
        WITH_BASE: Contender("Established factors and transformer", "transformer", both),
    }
