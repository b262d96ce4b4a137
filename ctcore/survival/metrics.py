"""Measures of prediction that weigh patients to make up for censoring. None builds pairs.

`censoring` is the Kaplan-Meier curve of staying under observation, from `censoring_curve`. A
higher risk means a worse outcome, and NaN means not estimable.
"""

import math

import numpy as np

from ctcore.survival.concordance import concordance
from ctcore.survival.cox import Floats, Mask
from ctcore.survival.kaplan_meier import Curve, kaplan_meier


def censoring_curve(time: Floats, event: Mask) -> Curve:
    """An event comes just before a censoring at the same time, so it is moved there."""
    return kaplan_meier(np.where(event, np.nextafter(time, -np.inf), time), ~event)


def uno_concordance(
    time: Floats, event: Mask, risk: Floats, censoring: Curve, until: float
) -> float:
    """The C-index among pairs whose earlier event came before `until`. Tied risks count half."""
    counted = event & (time < until)
    return concordance(time, event, risk, _weights(time, counted, censoring) ** 2)


def auc_at(time: Floats, event: Mask, risk: Floats, censoring: Curve, horizon: float) -> float:
    """The chance that a patient with the event by `horizon` has a higher risk than one without."""
    case, controls = event & (time <= horizon), np.sort(risk[time > horizon])
    if not case.any() or not len(controls):
        return math.nan
    below = controls.searchsorted(risk[case]) + controls.searchsorted(risk[case], side="right")
    weights = _weights(time, case, censoring)[case]
    return float(np.average(below, weights=weights)) / (2 * len(controls))


def brier_scores(
    time: Floats, event: Mask, survival: Floats, censoring: Curve, times: Floats
) -> Floats:
    """The mean squared error of `survival`, [patients, times], at each of the `times`."""
    event_free = time[:, None] > times
    weights = _weights(time, event & (time <= times.max()), censoring)[:, None]
    observed = np.where(event_free, censoring.at(times), 1.0)
    return np.where(event_free, (1 - survival) ** 2 / observed, weights * survival**2).mean(axis=0)


def integrated_brier(
    time: Floats, event: Mask, survival: Floats, censoring: Curve, times: Floats
) -> float:
    """The Brier score, averaged from the first of the `times` to the last. Lower is better."""
    scores = brier_scores(time, event, survival, censoring, times)
    span = times[-1] - times[0]
    return float(np.trapezoid(scores, times) / span if span else scores[0])


def _weights(time: Floats, counted: Mask, censoring: Curve) -> Floats:
    """One over the chance of still being observed when the event came, or zero if not counted."""
    weights = np.zeros(len(time))
    weights[counted] = 1 / censoring.at(np.nextafter(time[counted], -np.inf))
    return weights
