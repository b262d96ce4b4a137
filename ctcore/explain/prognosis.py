"""A patient's calibrated survival curve, and how unsure it is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ctcore.cohort.cohort import DAYS_IN, TimeUnit
from ctcore.survival.arrays import Floats
from ctcore.survival.concordance import Z_95
from ctcore.training.trained import Model

USUAL_MONTHS = ((6, 12, 24), (12, 36, 60))
# Follow-up past which the longer of those are the usual times.
LONG_FOLLOW_UP_IN_MONTHS = 120


@dataclass(frozen=True, eq=False)
class Prognosis:
    """Steps from time zero to the end of the training cohort's follow-up.

    `low` and `high` are a pointwise 95% band, and `cohort` is the training cohort's average curve.
    """

    times: Floats
    survival: Floats
    low: Floats
    high: Floats
    cohort: Floats
    time_unit: TimeUnit | None
    endpoint: str

    def at(self, times: ArrayLike) -> pd.DataFrame:
        """A row for each time. NaN outside the follow-up."""
        wanted = np.atleast_1d(np.asarray(times, dtype=float))
        step = self.times.searchsorted(wanted, side="right") - 1
        known = (wanted >= 0) & (wanted <= self.times[-1])
        lines = ("survival", "low", "high", "cohort")
        return pd.DataFrame(
            {"time": wanted} | {n: np.where(known, getattr(self, n)[step], np.nan) for n in lines}
        )

    def usual_times(self) -> list[float]:
        """Times within the follow-up that a clinician would ask about."""
        end = self.times[-1]
        times = [float(f"{share * end:.1g}") for share in (0.15, 0.3, 0.6)]
        if self.time_unit:
            month = DAYS_IN["months"] / DAYS_IN[self.time_unit]
            months = USUAL_MONTHS[int(end > LONG_FOLLOW_UP_IN_MONTHS * month)]
            usual = [round(count * month, 0 if month > 1 else 1) for count in months]
            times = [time for time in usual if time <= end] or times
        return sorted(set(times))


def prognosis(model: Model, member_risks: Floats) -> Prognosis:
    """The band allows for the baseline hazard, the calibration slope and the members' spread.

    Their variances are added on the scale of the log cumulative hazard.
    """
    calibration, risk = model.calibration, member_risks.mean()
    times = np.unique([0.0, *calibration.times, calibration.follow_up])
    n_events = np.append(1, calibration.n_events)[
        np.searchsorted(calibration.times, times, "right")
    ]
    variance = 1 / n_events + (risk * calibration.slope_error / calibration.slope) ** 2
    if len(member_risks) > 1:
        variance += member_risks.var(ddof=1)
    survival = calibration.survival([risk], times)[0]
    widening = np.exp(Z_95 * np.sqrt(variance))
    return Prognosis(
        times=times,
        survival=survival,
        low=survival**widening,
        high=survival ** (1 / widening),
        cohort=calibration.survival(model.summary.risk_quantiles, times).mean(axis=0),
        time_unit=model.summary.time_unit,
        endpoint=model.summary.endpoint,
    )
