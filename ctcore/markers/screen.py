"""Test every feature: against the outcome, or for an interaction with the treatment."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.evaluation.columns import MAX_LEVELS, complete_covariates
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask, effective_size
from ctcore.survival.regression.likelihood import fit_ridge
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.significance import LEVEL, q_values
from ctcore.survival.wording import p_text

# A value that fewer patients have is not compared. In a trial, half of them must be in each arm.
# Weighted patients count as their effective number.
FEWEST = 10
# Of more features than this, the others keep the p-value of the score test that ranks them all.
MOST_FITTED, MOST_INTERACTIONS_FITTED = 200, 50


@dataclass(frozen=True, eq=False)
class Marker:
    """`x`, [patients, columns], is NaN where it is not known.

    A number is the normal scores of its ranks. A category has a column for each of its `levels`
    but the first.
    """

    feature: Feature
    x: Floats
    levels: tuple[str, ...] = ()

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.x[:, 0])

    @property
    def contrast(self) -> str:
        if self.feature.kind == "flag":
            return "altered against wild type" if self.feature.gene else "yes against no"
        if self.feature.kind == "number":
            return "one standard deviation higher"
        if len(self.levels) == 2:
            return f"{self.levels[1]} against {self.levels[0]}"
        return f"{len(self.levels)} groups"


@dataclass(frozen=True)
class Finding:
    """`ratio` is that of a fitted feature's one column. `q` allows for all the features tested."""

    feature: str
    label: str
    contrast: str
    n_patients: int
    p: float
    ratio: Ratio | None = None
    q: float = math.nan

    @property
    def supported(self) -> bool:
        return self.q < LEVEL

    @property
    def q_text(self) -> str:
        return "q" + p_text(self.q).removeprefix("p")


def screen(cohort: Cohort, adjust: Sequence[str] = ()) -> list[Finding]:
    """The features that can be tested, strongest first.

    Each is adjusted for the columns in `adjust`, among the patients who have all of those.
    """
    covariates, rows = complete_covariates(cohort, adjust)
    others = tuple(feature for feature in cohort.features if feature.name not in adjust)
    complete = replace(cohort if rows.all() else cohort.take(rows), features=others)
    return _Screen(complete.outcome, covariates[rows]).findings([*markers(complete)], MOST_FITTED)


def screen_interactions(cohort: Cohort, treated: Mask, weights: Floats | None) -> list[Finding]:
    """The same for each feature's interaction with the treatment."""
    tests = _Screen(cohort.outcome, treated[:, None].astype(float), True, weights)
    return tests.findings(list(markers(cohort, treated, weights)), MOST_INTERACTIONS_FITTED)


def ranked(findings: list[Finding]) -> list[Finding]:
    """With their q-values, strongest first."""
    q = q_values(np.array([finding.p for finding in findings])).tolist()
    return by_strength([replace(finding, q=q[place]) for place, finding in enumerate(findings)])


def by_strength(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (math.isnan(finding.p), np.nan_to_num(finding.p)))


def markers(
    cohort: Cohort, treated: Mask | None = None, weights: Floats | None = None
) -> Iterator[Marker]:
    """The features with enough patients on either side. No outcome is looked at."""
    arms = [np.ones(len(cohort), dtype=bool)] if treated is None else [treated, ~treated]

    def size(mask: Mask) -> float:
        return float(mask.sum()) if weights is None else effective_size(weights[mask])

    def is_common(mask: Mask) -> bool:
        return all(size(mask & arm) >= FEWEST / len(arms) for arm in arms)

    genes = cohort.against_wild_type([f.name for f in cohort.features if f.gene])
    for feature in cohort.features:
        cells = (genes if feature.gene else cohort.table)[feature.name]
        if feature.kind == "category":
            codes, seen = pd.factorize(cells, sort=True)
            order = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MAX_LEVELS]
            if len(kept := [code for code in order if is_common(codes == code)]) > 1:
                x = np.where(np.isin(codes, kept)[:, None], codes[:, None] == kept[1:], np.nan)
                yield Marker(feature, x, tuple(str(seen[code]) for code in kept))
            continue
        values = cells.to_numpy(dtype=float)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if is_common(values > low) and is_common(values < high):
            yield Marker(feature, (values if feature.kind == "flag" else _ranks(values))[:, None])


def _ranks(values: Floats) -> Floats:
    known, scores = ~np.isnan(values), values.copy()
    _, place, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    scores[known] = ndtri((counts.cumsum() - counts / 2) / len(place))[place]
    return scores / scores[known].std()


@dataclass(frozen=True, eq=False)
class _Screen:
    """With `interaction`, the one covariate is the treatment, and its product is tested."""

    outcome: Outcome
    covariates: Floats
    interaction: bool = False
    weights: Floats | None = None

    def findings(self, found: list[Marker], most_fitted: int) -> list[Finding]:
        p = self._score_tests(found)
        fitted = set(np.argsort(p, kind="stable")[:most_fitted])
        findings = []
        for place, marker in enumerate(found):
            refit = place in fitted or marker.x.shape[1] > 1
            test = self._fit(marker) if refit else (float(p[place]), None)
            feature, n_known = marker.feature, int(marker.known.sum())
            findings.append(Finding(feature.name, feature.label, marker.contrast, n_known, *test))
        return ranked(findings)

    def _score_tests(self, found: list[Marker]) -> Floats:
        likelihood, covariates = self.outcome.likelihood, self.covariates
        risk = np.zeros(len(covariates))
        if covariates.shape[1]:
            risk = covariates @ fit_ridge(covariates, likelihood, penalty=0.01).coefficients
        residual = self.outcome.event - likelihood.expected_events(risk)
        variance = np.maximum(likelihood.variances(risk), 1e-12)
        if self.interaction:
            treated, weights = covariates[:, 0], 1.0 if self.weights is None else self.weights
            contrast = weights * (treated - np.average(treated, weights=weights * variance))
            residual, variance = contrast * residual, contrast**2 * variance
        p = np.zeros(len(found))
        for place, marker in enumerate(found):
            known = marker.known
            x = marker.x[known, 0] - np.average(marker.x[known, 0], weights=variance[known])
            spread = max(variance[known] @ x**2, residual[known] ** 2 @ x**2)
            p[place] = chdtrc(1, (residual[known] @ x) ** 2 / spread)
        return p

    def _fit(self, marker: Marker) -> tuple[float, Ratio | None]:
        """The larger p-value of the fit's own test and the likelihood ratio's, and the ratio.

        Each of the two errs for rare genes.
        """
        known = marker.known
        outcome, x, base = self.outcome.take(known), marker.x[known], self.covariates[known]
        weights = None if self.weights is None else self.weights[known]
        if self.interaction:
            x, base = x * base, np.hstack([x, base])
        full, n_tested = outcome.regress(np.hstack([x, base]), weights), x.shape[1]
        without = outcome.regress(base if base.size else 0 * x, weights)
        gain = max(full.log_likelihood - without.log_likelihood, 0.0)
        p = np.maximum(full.p(range(n_tested)), chdtrc(n_tested, 2 * gain))
        return float(p), full.ratio(0) if n_tested == 1 else None
