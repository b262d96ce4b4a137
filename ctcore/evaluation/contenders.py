"""The models of a comparison, and how each predicts one split's test patients."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.baselines import find_learner, fit_baseline, fit_marker
from ctcore.evaluation.columns import feature_of
from ctcore.evaluation.controls import shuffle_features, shuffle_outcomes
from ctcore.evaluation.results import NO_TRANSFER, TRANSFORMER, Role
from ctcore.evaluation.splits import Split
from ctcore.survival.arrays import Floats
from ctcore.survival.calibration import Calibration
from ctcore.training.settings import Settings
from ctcore.training.train import train

# From training patients, test patients and a seed, to the test patients' risks and their meaning.
Predict = Callable[[Cohort, Cohort, int], tuple[Floats, Calibration]]

SHUFFLES = {"features": shuffle_features, "outcomes": shuffle_outcomes}


@dataclass(frozen=True)
class Contender:
    label: str
    role: Role
    predict: Predict


def predict_split(
    shared: tuple[Cohort, Mapping[str, Contender]], job: tuple[str, Split]
) -> tuple[Floats, Calibration]:
    (cohort, contenders), (name, split) = shared, job
    return contenders[name].predict(cohort.take(split.train), cohort.take(split.test), split.seed)


def transformer(label: str, role: Role, settings: Settings, **options: Any) -> Contender:
    """All of `train`, with these options, is repeated on each split's training patients."""
    return Contender(label, role, partial(_transformer, settings=settings, **options))


def transformers(
    settings: Settings, transfer: Mapping[str, Any], device: str
) -> dict[str, Contender]:
    """With `transfer`, the same model also runs without it."""
    if not transfer:
        return {TRANSFORMER: transformer("Transformer", "transformer", settings, device=device)}
    return {
        TRANSFORMER: transformer("Transformer", "transformer", settings, device=device, **transfer),
        NO_TRANSFER: transformer(
            "Transformer (no transfer)", "transformer", settings, device=device
        ),
    }


def shuffled_controls(settings: Settings, device: str) -> dict[str, Contender]:
    """These run without transfer, which would bring in what real outcomes taught."""
    return {
        f"shuffled_{what}": transformer(
            f"Shuffled {what}", "control", settings, device=device, shuffled=what
        )
        for what in SHUFFLES
    }


def tuned_baselines(
    names: Sequence[str], settings: Settings, pooled: Cohort | None
) -> dict[str, Contender]:
    """Ridge Cox always runs. With `pooled` patients, each runs with and without them."""
    contenders = {}
    for name in dict.fromkeys(["cox", *names]):
        label, predict = find_learner(name).label, partial(_baseline, name=name, settings=settings)
        contenders[name] = Contender(label, "baseline", predict)
        if pooled is not None:
            with_others = partial(predict, pooled=pooled)
            contenders[f"{name}_pooled"] = Contender(f"{label} (pooled)", "baseline", with_others)
    return contenders


def single_markers(cohort: Cohort, columns: Sequence[str]) -> dict[str, Contender]:
    features = [feature_of(cohort, column) for column in columns]
    return {
        f"marker:{feature.name}": Contender(
            f"{feature.label} alone", "baseline", partial(_marker, column=feature.name)
        )
        for feature in features
    }


def _transformer(
    training: Cohort, test: Cohort, seed: int, *, shuffled: str | None = None, **options: Any
) -> tuple[Floats, Calibration]:
    model = train(
        SHUFFLES[shuffled](training, seed) if shuffled else training, seed=seed, **options
    )
    return model.using(new_patients=True).predict(test)["risk"].to_numpy(), model.calibration


def _baseline(
    training: Cohort, test: Cohort, seed: int, *, name: str, **options: Any
) -> tuple[Floats, Calibration]:
    baseline = fit_baseline(name, training, seed=seed, **options)
    return baseline.risk(test), baseline.calibration


def _marker(
    training: Cohort, test: Cohort, seed: int, *, column: str
) -> tuple[Floats, Calibration]:
    baseline = fit_marker(column, training)
    return baseline.risk(test), baseline.calibration
