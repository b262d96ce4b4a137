"""Fine and Gray's (1999) likelihood of the subdistribution hazard, as R's cmprsk fits it."""

import numpy as np

from ctcore.survival.arrays import Floats, Mask, cumulative
from ctcore.survival.kaplan_meier import kaplan_meier
from ctcore.survival.regression.cox import RiskSets, TimeWeight


class SubdistributionSets(RiskSets):
    """A patient stays at risk after a competing event, weighted by the chance of being followed."""

    def __init__(
        self, time: Floats, event: Mask, competing: Mask, weight: TimeWeight = np.ones_like
    ) -> None:
        super().__init__(time, event, None, weight)
        self._time, self._censored = time, ~event & ~competing
        self._censoring = kaplan_meier(time, self._censored)
        self._gone = np.flatnonzero(competing)[np.argsort(time[competing], kind="stable")]
        self._n_gone = time[self._gone].searchsorted(self.times)
        self._followed = self._censoring.before(self.times)
        self._followed_when_gone = self._censoring.before(time[self._gone])

    def total(self, values: Floats) -> Floats:
        kept = self._gone_so_far(values)[self._n_gone]
        return super().total(values) + (self._followed * kept.T).T

    def exposure(self, increments: Floats) -> Floats:
        exposure = super().exposure(increments)
        later = self._from_now_on(increments)[self.n_passed[self._gone]]
        exposure[self._gone] += (later.T / self._followed_when_gone).T
        return exposure

    def score_variance(self, x: Floats, risk: Floats) -> Floats:
        """Always the robust one, since this is only a weighted stand-in for a likelihood."""
        shares = self.score_shares(x, risk)
        return shares.T @ shares

    def score_shares(self, x: Floats, risk: Floats) -> Floats:
        """With each patient's part in the estimate of the censoring curve."""
        hazard, totals, events = self._terms(risk)
        increments = events / totals
        moments = self._means(x, hazard, totals) * increments[:, None]
        curve = self._censoring
        gone = self._time[self._gone].searchsorted(curve.times)
        ahead = self.times.searchsorted(curve.times)
        pull = (
            self._gone_so_far(x * hazard[:, None])[gone]
            * self._from_now_on(increments)[ahead, None]
            - self._gone_so_far(hazard)[gone, None] * self._from_now_on(moments)[ahead]
        ) / curve.at_risk[:, None]
        step = curve.times.searchsorted(self._time)
        expected = (pull * (curve.events / curve.at_risk)[:, None]).cumsum(axis=0)
        return super().score_shares(x, risk) + self._censored[:, None] * pull[step] - expected[step]

    def _gone_so_far(self, values: Floats) -> Floats:
        return cumulative((values[self._gone].T / self._followed_when_gone).T)

    def _from_now_on(self, increments: Floats) -> Floats:
        return cumulative((self._followed * increments.T).T[::-1])[::-1]
