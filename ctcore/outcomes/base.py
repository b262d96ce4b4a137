"""What every outcome can do. The rest of the engine asks an outcome, and never takes it apart."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctcore.errors import InputError
from ctcore.survival.arrays import Floats, Mask, Rows
from ctcore.survival.calibration import Baseline, Calibration, fit_slope
from ctcore.survival.concordance import Estimate, Pairs
from ctcore.survival.likelihood import Likelihood, Stratified
from ctcore.survival.log_rank import ChiSquared, log_rank
from ctcore.survival.metrics import Status
from ctcore.survival.ratios import Ratio, Regression, regress


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What an outcome's statistics are called, for the middle of a sentence."""

    outcome: str
    event: str
    measure: str
    ratio: str
    risk: str
    test: str
    regression: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome(ABC):
    """Every field has one entry for each patient, or is None.

    `event` marks those to whom the bad thing happened, so a higher risk is always worse. With
    `strata`, patients are compared only with those of the same label. A `horizon` is a time, and
    an outcome without times ignores it.

    An outcome that tells little about each patient is soon learned by heart. The network then has
    half its usual share at `n_to_trust_network` informative patients, and a gene's effect is
    expected to be `gene_spread` of its usual size.
    """

    kind: ClassVar[str]
    terms: ClassVar[Terms]
    n_to_trust_network: ClassVar[int] = 0
    gene_spread: ClassVar[float] = 1.0

    event: Mask
    strata: NDArray[np.str_] | None = None

    @abstractmethod
    def observed(self, horizon: float) -> Estimate:
        """The share of all the patients who have the event by then. NaN past the follow-up."""

    @abstractmethod
    def status(self, horizon: float) -> Status:
        """Who had the event by then, weighted to stand for all the patients."""

    @abstractmethod
    def _span(self) -> tuple[Floats | None, Floats]:
        """When each patient begins and ceases to be a comparison for another's event."""

    @abstractmethod
    def _likelihood(self) -> Likelihood:
        """Of these patients as one stratum."""

    @abstractmethod
    def baseline(self, risk: Floats) -> Baseline:
        """Of these patients as one stratum."""

    def _exact_likelihood(self) -> Likelihood:
        """The one that published ratios use, where it is slower than `_likelihood`."""
        return self._likelihood()

    def __len__(self) -> int:
        return len(self.event)

    @property
    def n_events(self) -> int:
        return int(self.event.sum())

    @property
    def n_informative(self) -> int:
        """The count that limits what can be learned from these patients."""
        return self.n_events

    @property
    def arrays(self) -> dict[str, NDArray]:
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in named.items() if array is not None}

    def take(self, rows: ArrayLike) -> Self:
        """The patients at these positions, or where this mask is true."""
        return replace(self, **{name: own[np.asarray(rows)] for name, own in self.arrays.items()})

    def joined(self, other: "Outcome") -> Self:
        """These patients, and then the other's."""
        ours, theirs = self.arrays, other.arrays
        if self.kind != other.kind or ours.keys() != theirs.keys():
            raise InputError(
                "The two cohorts have different kinds of outcome. Read both with the same options."
            )
        return replace(self, **{name: np.append(ours[name], theirs[name]) for name in ours})

    def pooled(self) -> Self:
        """The same patients as one stratum."""
        return self if self.strata is None else replace(self, strata=None)

    def within(self, labels: ArrayLike) -> Self:
        """With each stratum divided further by these labels, such as folds."""
        text = np.asarray(labels).astype(str)
        return replace(self, strata=text if self.strata is None else self.strata + "/" + text)

    @cached_property
    def by_stratum(self) -> dict[str, Rows]:
        """Each stratum's rows. Without strata, one with an empty name has everyone."""
        if self.strata is None:
            return {"": np.arange(len(self))}
        return {str(name): np.flatnonzero(self.strata == name) for name in np.unique(self.strata)}

    @cached_property
    def ranks(self) -> tuple[Rows | None, Rows]:
        """Entries and exits as whole numbers, with one stratum after another.

        Patient j is a comparison for the event of i when `entry[j] < exit[i] < exit[j]`.
        """
        start, end = self._span()
        distinct = np.unique(end)
        exits = distinct.searchsorted(end) + 1
        entries = None if start is None else distinct.searchsorted(start, side="right")
        if self.strata is None:
            return entries, exits
        first = np.unique(self.strata, return_inverse=True)[1] * (len(distinct) + 1)
        return first if entries is None else first + entries, first + exits

    @cached_property
    def pairs(self) -> Pairs:
        entries, exits = self.ranks
        return Pairs(exits, self.event, entries)

    def concordance(self, risk: ArrayLike) -> float:
        """Harrell's C within strata, which for a yes/no outcome is the AUC. NaN without a pair."""
        return self.pairs.concordance(risk)

    def concordance_interval(self, risk: ArrayLike) -> Estimate:
        return self.pairs.interval(risk)

    @cached_property
    def likelihood(self) -> Likelihood:
        """What a linear term is fitted to."""
        return self._stratified(lambda part: part._likelihood())

    def residuals(self) -> Floats:
        """Each patient's event, less what is expected of the average patient of their stratum."""
        return self.event - self.likelihood.expected_events(np.zeros(len(self)))

    def regress(self, x: ArrayLike) -> Regression:
        """One model of the columns of `x`, [patients, columns], fitted as R would."""
        return regress(x, self._stratified(lambda part: part._exact_likelihood()))

    def ratio(self, x: ArrayLike, covariates: ArrayLike | None = None) -> Ratio:
        """Where `x` is true over where it is false, or for one unit of a number.

        `covariates`, [patients, columns], are adjusted for.
        """
        columns = [np.asarray(part, dtype=float) for part in (x, covariates) if part is not None]
        return self.regress(np.column_stack(columns)).ratios[0]

    def test(self, group: ArrayLike) -> ChiSquared:
        """Whether groups fare alike within strata. `group` is any label for each patient."""
        entries, exits = self.ranks
        return log_rank(exits, self.event, group, entries)

    def calibrate(self, score: ArrayLike) -> Calibration:
        """Fit a slope and the baselines. The scores must be held-out ones."""
        scores = np.asarray(score, dtype=float)
        centre, (slope, slope_error) = float(scores.mean()), fit_slope(scores, self.likelihood)
        intercept = self._intercept(slope * (scores - centre))
        risk = slope * (scores - centre) + (intercept or 0.0)
        strata = {} if self.strata is None else self.by_stratum
        return Calibration(
            **vars(self.baseline(risk)),
            centre=centre,
            slope=slope,
            slope_error=slope_error,
            intercept=intercept or 0.0,
            odds=intercept is not None,
            strata={name: self.take(rows).baseline(risk[rows]) for name, rows in strata.items()},
        )

    def cautions(self) -> list[str]:
        """What a reader of any result on these patients should know."""
        idle = [name for name, rows in self.by_stratum.items() if not self.take(rows).n_informative]
        if self.strata is None or not idle:
            return []
        return [
            f"Nothing can be learned from or measured in a stratum without {self._needed}: "
            f"{_named(idle)}. Merge it with another, or leave it out."
        ]

    @property
    def _needed(self) -> str:
        return "events"

    def _intercept(self, risk: Floats) -> float | None:
        """What makes a centred risk the log odds. None where it is a hazard, and so relative."""
        return None

    def _stratified(self, make: Callable[[Self], Likelihood]) -> Likelihood:
        if self.strata is None:
            return make(self)
        parts = [(rows, make(self.take(rows))) for rows in self.by_stratum.values()]
        return Stratified(self.event, parts)


def _named(strata: Sequence[str], most: int = 8) -> str:
    return ", ".join(strata[:most]) + f" and {len(strata) - most} more" * (len(strata) > most)
