"""Work out a centre's result file. What must be the same at every centre comes from the model."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.centre import (
    MAX_NAME,
    CentreResult,
    Figure,
    GroupCurve,
    ModelFigures,
    sendable,
)
from ctcore.evaluation.compare.estimators import Forecast
from ctcore.evaluation.horizon import AtHorizon
from ctcore.evaluation.results import TRANSFORMER
from ctcore.evaluation.strata import RISK_NAMES
from ctcore.notices import Notice
from ctcore.outcomes import KINDS, Outcome
from ctcore.privacy import is_small, withheld
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.concordance import UNKNOWN
from ctcore.survival.resampling import concordance_lead
from ctcore.training.trained import Model

# The curves run, in at most so many round steps, until this share of the training events.
MOST_TIMES, SHARE_OF_EVENTS = 8, 0.9
STEPS = {
    "days": (1, 2, 7, 14, 30, 60, 90, 180, 365, 730, 1825),
    "weeks": (1, 2, 4, 13, 26, 52, 104, 260),
    "months": (0.25, 0.5, 1, 2, 3, 6, 12, 24, 60),
    "years": (0.1, 0.25, 0.5, 1, 2, 5, 10),
}


@dataclass(frozen=True)
class Protocol:
    """What a model fixes for every centre: its `identity`, the curves' `times`, the usual `horizon`
    of its calibration, and the `cuts` between its risk groups.
    """

    identity: str
    times: tuple[float, ...]
    horizon: float
    cuts: tuple[float, ...]

    @classmethod
    def of(cls, model: Model) -> "Protocol":
        """The same for a model, its saved folder and its export, and not after recalibration."""
        summary, fit = model.summary, model.calibration
        numbers = np.array([fit.centre, fit.slope, fit.intercept, model.agreement], dtype="<f8")
        identity = hashlib.sha256(summary.digest.encode() + numbers.tobytes()).hexdigest()[:16]
        cuts = np.interp([100 / 3, 200 / 3], np.arange(101), summary.risk_quantiles)
        times = _times(model) if KINDS[summary.outcome].timed else (0.0,)
        horizon = times[(len(times) - 1) // 2] if times else math.nan
        return cls(identity, times, horizon, tuple(cuts.tolist()))


def _times(model: Model) -> tuple[float, ...]:
    baseline, unit = model.calibration.shareable(), model.summary.time_unit
    if not (unit and baseline.times):
        return ()
    most = np.searchsorted(baseline.n_events, SHARE_OF_EVENTS * baseline.n_events[-1])
    end = min(baseline.times[most], 0.99 * baseline.follow_up)
    step = next((s for s in STEPS[unit] if end // s <= MOST_TIMES), STEPS[unit][-1])
    return tuple((step * np.arange(1.0, end // step + 1)).round(6).tolist())


def centre_result(
    model: Model,
    cohort: Cohort,
    forecasts: Mapping[str, Forecast],
    labels: Mapping[str, str],
    scale: float,
    horizon: float | None,
    notices: Iterable[Notice],
) -> CentreResult:
    """Of patients whom the model never saw. Each figure is the one that `evaluate` gives.

    `scale` turns the cohort's times, and any `horizon` that was chosen, into the model's.
    """
    protocol, outcome = Protocol.of(model), cohort.outcome
    times = np.array(() if math.isnan(scale) else protocol.times)
    chosen = protocol.horizon / scale if horizon is None else horizon
    at = AtHorizon(outcome, chosen)
    calibrated = not math.isnan(chosen * scale) and _may_calibrate(outcome, chosen)
    models = {}
    for name, forecast in forecasts.items():
        risk, slope, ratio, lead = forecast.risk, UNKNOWN, UNKNOWN, UNKNOWN
        if calibrated:
            chance = forecast.probability(np.array([chosen]))[:, 0]
            slope, ratio = at.slope(risk, chance), at.observed_expected(chance)
        if name != TRANSFORMER:
            lead = concordance_lead(outcome.pairs, forecasts[TRANSFORMER].risk, risk, 1.0)
        models[name] = ModelFigures(
            labels[name],
            Figure.of(outcome.concordance_interval(risk), "c_index"),
            Figure.of(slope, "slope"),
            Figure.of(ratio, "observed_expected"),
            Figure.of(lead, "lead"),
            _curves(outcome, forecast, protocol.cuts, times / scale),
        )
    return CentreResult(
        centre=" ".join(cohort.name.split())[:MAX_NAME].strip() or "Cohort",
        model=protocol.identity,
        outcome=outcome.kind,
        endpoint=cohort.endpoint,
        simulated=cohort.simulated,
        patients=len(outcome),
        events=None if is_small(len(outcome) - outcome.n_events) else outcome.n_events,
        time_unit=model.summary.time_unit if outcome.timed else None,
        horizon=float(f"{chosen * scale:.6g}") if outcome.timed else math.nan,
        times=tuple(times.tolist()),
        models=models,
        cautions=sendable(notices),
    )


def shared_horizon(model: Model, outcome: Outcome, scale: float, until: float) -> float | None:
    """The horizon of every centre's result file, on the cohort's clock, if it suits the cohort."""
    horizon = Protocol.of(model).horizon / scale
    suits = 0 < horizon <= until and outcome.counts_by(horizon)[0]
    return horizon if suits and _may_calibrate(outcome, horizon) else None


def _may_calibrate(outcome: Outcome, horizon: float) -> bool:
    """Some are followed past it, and it sets no handful of patients apart."""
    n_events, n_followed = outcome.counts_by(horizon)
    return (
        n_followed > 0 and not is_small([n_events, outcome.n_events - n_events, n_followed]).any()
    )


def _curves(
    outcome: Outcome, forecast: Forecast, cuts: Sequence[float], times: Floats
) -> tuple[GroupCurve, ...]:
    """A point is withheld if a handful had the event since the last one, or are still followed."""
    masks: Mask = np.searchsorted(cuts, forecast.risk) == np.arange(len(cuts) + 1)[:, None]
    groups, sizes = [outcome.take(mask) for mask in masks], masks.sum(axis=1)
    chances, hidden = forecast.probability(times), withheld(sizes)
    points, n_shown = np.full((len(groups), 2, len(times)), np.nan), np.zeros(len(groups), int)
    for place, time in enumerate(times):
        n_events, n_followed = np.array([group.counts_by(time) for group in groups]).T
        left_out = hidden | (sizes == 0) | withheld(n_events - n_shown) | withheld(n_followed)
        for index in np.flatnonzero(~left_out):
            at = AtHorizon(groups[index], time)
            if not math.isnan(at.observed.value):
                predicted = at.expected(chances[masks[index], place])
                points[index, :, place] = at.observed.value, predicted
                n_shown[index] = n_events[index]
    return tuple(
        GroupCurve(f"{name} risk", None if hide else int(size), *map(tuple, lines.tolist()))
        for name, size, hide, lines in zip(RISK_NAMES[3], sizes, hidden, points, strict=True)
    )
