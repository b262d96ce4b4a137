"""One regression from its fits to several imputed cohorts, as R's mice pools them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from ctcore.survival.regression.ratios import Ratio, Regression

# Keeps the degrees of freedom finite where nothing was missing.
LEAST_MISSING = 1e-4


class Pooled:
    """Rubin's rules. A column that one of the fits cannot estimate is not estimable."""

    def __init__(self, fits: Sequence[Regression]) -> None:
        self.fits, self.n_patients, self.n_events = fits, fits[0].n_patients, fits[0].n_events
        each = np.array([fit.coefficients for fit in fits])
        self.coefficients = each.mean(axis=0)
        self._within = np.mean([fit.covariance for fit in fits], axis=0)
        self._between = (1 + 1 / len(fits)) * np.atleast_2d(np.cov(each.T))
        self.covariance = self._within + self._between

    def ratio(self, column: int) -> Ratio:
        """With a t interval, on Barnard and Rubin's degrees of freedom."""
        value, variance = self.coefficients[column], self.covariance[column, column]
        missing = np.maximum(self._between[column, column] / variance, LEAST_MISSING)
        complete = max(self.n_events - len(self.coefficients), 1)
        observed = complete * (complete + 1) / (complete + 3) * (1 - missing)
        freedom = 1 / (missing**2 / (len(self.fits) - 1) + 1 / observed)
        p = float(2 * stdtr(freedom, -abs(value) / np.sqrt(variance)))
        margin = stdtrit(freedom, 0.975) * np.sqrt(variance)
        with np.errstate(over="ignore"):
            value, low, high = np.exp([value, value - margin, value + margin]).tolist()
        firth = any(fit.separated[column] for fit in self.fits)
        obstacle = max(fit.obstacles[column] for fit in self.fits)
        return Ratio(value, low, high, p, self.n_patients, self.n_events, firth, obstacle)

    def p(self, columns: Iterable[int]) -> float:
        """The pooled Wald test that these are all zero: D1, of Li, Raghunathan and Rubin."""
        known = [column for column in columns if not np.isnan(self.coefficients[column])]
        if len(known) < 2:
            return self.ratio(known[0]).p if known else math.nan
        beta, block, n = self.coefficients[known], np.ix_(known, known), len(known)
        inverse, t = np.linalg.inv(self._within[block]), n * (len(self.fits) - 1)
        increase = max(np.trace(self._between[block] @ inverse) / n, LEAST_MISSING)
        freedom = t * (1 + 1 / n) * (1 + 1 / increase) ** 2 / 2
        if t > 4:
            freedom = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
        return float(fdtrc(n, freedom, beta @ inverse @ beta / (n * (1 + increase))))
