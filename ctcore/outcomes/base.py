"""What every outcome can do. The rest of the engine asks an outcome, and never takes it apart."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctcore.errors import InputError
from ctcore.lexicon.names import counted, listing
from ctcore.notices import Notice
from ctcore.survival.arrays import Floats, Mask, Rows
from ctcore.survival.calibration import Baseline, Calibration, fit_slope
from ctcore.survival.concordance import Estimate, Pairs
from ctcore.survival.log_rank import ChiSquared, log_rank
from ctcore.survival.metrics import Status
from ctcore.survival.regression.likelihood import Likelihood, Stratified
from ctcore.survival.regression.ratios import Ratio, Regression, regress

if TYPE_CHECKING:
    from ctcore.outcomes.survival import Survival

Interval = TypeVar("Interval", Ratio, Estimate)


@dataclass(frozen=True, kw_only=True)
class Terms:
    """An outcome's own words. `Survival.terms` shows what each is for.

    Names are for the middle of a sentence. `title`, `chance`, `figure` and `fate` start one, and
    `method`, `convention` and `limitation` are whole sentences, or empty.

    Every ratio is worked out for the event, so that above 1 is worse. Where papers report its
    opposite, as they do responders, that has the `opposite` names of the event and of the ratio.
    Whatever is put in words, a table or a figure takes the `shown` names and values.
    """

    outcome: str
    event: str
    measure: str
    concordance: str
    short_measure: str
    brier: str
    ratio: str
    risk: str
    test: str
    regression: str
    needed: str
    with_event: str
    without_event: str
    restricted_mean: str
    cited_measures: str
    title: str
    chance: str
    figure: str
    fate: str
    method: str
    convention: str = ""
    limitation: str = ""
    opposite: tuple[str, str] | None = None

    @property
    def shown_event(self) -> str:
        return self.opposite[0] if self.opposite else self.event

    @property
    def shown_ratio(self) -> str:
        return self.opposite[1] if self.opposite else self.ratio

    def n_shown(self, n_patients: int, n_events: int) -> int:
        """How many of these patients had the `shown_event`."""
        return n_patients - n_events if self.opposite else n_events

    def shown_exp(self, log: float) -> float:
        """The `shown_ratio` for a difference in risk."""
        return math.exp(-log if self.opposite else log)

    def shown(self, ratio: Interval) -> Interval:
        """The ratio, turned round if the `shown_ratio` is its opposite."""
        if not self.opposite:
            return ratio
        with np.errstate(divide="ignore"):
            value, low, high = (1 / np.array([ratio.value, ratio.high, ratio.low])).tolist()
        return replace(ratio, value=value, low=low, high=high)


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome(ABC):
    """Every field has one entry for each patient, or is None.

    `event` marks those to whom the bad thing happened, so a higher risk is always worse. With
    `strata`, patients are compared only with those of the same label. A `horizon` is a time, and
    an outcome that is not `timed` ignores it. `kind` names the class in stored files.

    An outcome that tells little about each patient is soon learned by heart. The network then has
    half its usual share at `n_to_trust_network` informative patients, and a gene's effect is
    expected to be `gene_spread` of its usual size.
    """

    kind: ClassVar[str]
    terms: ClassVar[Terms]
    timed: ClassVar[bool]
    # Whether readers expect the chance of the event, and not that of being free of it.
    shown_rising: ClassVar[bool] = False
    has_competing_events: ClassVar[bool] = False
    # Whether it is a time to an event that nothing else can prevent, as death from any cause is.
    is_plain_survival: ClassVar[bool] = False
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
    def counts(self) -> dict[str, int]:
        """What a reader expects beside the number of patients, by its singular noun."""

    @abstractmethod
    def fate(self, unit: str | None, by: float, style: str = ".1f") -> tuple[str, str]:
        """A heading and a cell for how these patients fared: a median, incidence or rate.

        An incidence is taken `by` that time, and a time is written in the `style` of `format`.
        """

    @abstractmethod
    def describe(self, endpoint: str, unit: str | None) -> str:
        """How the patients fared, in a sentence or two."""

    @abstractmethod
    def endings(self) -> NDArray[np.str_]:
        """What became of each patient, such as `Event` or `Censored`."""

    @abstractmethod
    def nothing_to_learn(self, column: str) -> InputError:
        """The error for a file whose outcome, in this column, has no informative patient."""

    @abstractmethod
    def largest_r_squared(self) -> float:
        """Cox and Snell's R-squared of a perfect model (Riley et al. 2019)."""

    @abstractmethod
    def overall_risk_variance(self) -> float:
        """That of the share with the event, times the number of patients (Riley et al. 2020)."""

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
        return min(int(patients.sum()) for patients in self.informative.values())

    @property
    def informative(self) -> dict[str, Mask]:
        """Each class of patient that a comparison needs enough of, by its singular noun."""
        return {self.terms.event: self.event}

    @property
    def scarcest(self) -> str:
        """The singular noun of those whom `n_informative` counts."""
        return min(self.informative, key=lambda noun: self.informative[noun].sum())

    def informative_text(self) -> str:
        """Such as `8 events`, or `8 responders` where those are the fewer."""
        return counted(self.n_informative, self.scarcest)

    @property
    def has_delayed_entry(self) -> bool:
        return False

    @property
    def has_thin_start(self) -> bool:
        """Whether events happen before many patients have entered."""
        return False

    @property
    def total_time_at_risk(self) -> float | None:
        return None

    @property
    def usual_horizon(self) -> float:
        """The median time, to two digits. Zero without times."""
        return 0.0

    def with_times(self) -> "Survival":
        """This outcome, for work that cannot do without times. Raises unless it is `timed`."""
        raise InputError(f"This needs survival times, not a {self.terms.outcome}.")

    def check_horizon(self, horizon: float) -> None:
        """Raises unless the patients can be measured at a time that a user chose."""
        text = f"A horizon does not apply to a {self.terms.outcome}."
        raise InputError(text, options=["horizon"])

    def counts_by(self, horizon: float) -> tuple[int, int]:
        """How many had the event by then, and how many were still followed without any."""
        return self.n_events, len(self) - self.n_events

    def event_times(self) -> Floats:
        """When each event happened. Empty without times."""
        return np.empty(0)

    def history(self, unit: str | None) -> str:
        """What became of the first patient, such as `censored at 12 months`."""
        return str(self.endings()[0]).lower()

    def weighted_concordance(
        self, risk: ArrayLike, until: float, rows: ArrayLike | None = None
    ) -> float:
        """Uno's C, which allows for censoring. NaN without times."""
        return math.nan

    def proportional_hazards(self, x: ArrayLike, terms: Sequence[Sequence[int]]) -> list[float]:
        """For each term's columns of `x`: a small p-value says that its ratio changes with time.

        Empty without times.
        """
        return []

    def proportional_hazards_p(self, x: ArrayLike) -> float:
        """The same for all of `x`, [patients, columns], together. NaN without times."""
        return next(iter(self.proportional_hazards(x, [range(np.shape(x)[1])])), math.nan)

    def cause_specific(self) -> "Survival | None":
        """The outcome with competing events censored. None if it has no such events."""
        return None

    def competitor(self) -> "Survival | None":
        """The outcome with the event and the competing event swapped. None without any."""
        return None

    def as_reported(self) -> "Outcome":
        """The outcome whose event is the one that papers give ratios of, good or bad."""
        return self

    def cut_at(self, horizon: float) -> tuple[Mask, Self]:
        """Who had entered by the horizon, and their outcome with what came later censored."""
        return np.ones(len(self), dtype=bool), self

    def columns(self) -> dict[str, NDArray]:
        """The columns of a table of patients, with 1 and 0 for yes and no."""
        named = sorted(self.arrays.items(), key=lambda item: item[0] != "time")
        return {name: array.astype(int) if array.dtype == bool else array for name, array in named}

    @property
    def arrays(self) -> dict[str, NDArray]:
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in named.items() if array is not None}

    def take(self, rows: ArrayLike) -> Self:
        """The patients at these positions, or where this mask is true."""
        chosen = np.asarray(rows)
        return replace(self, **{name: array[chosen] for name, array in self.arrays.items()})

    def joined(self, other: "Outcome") -> Self:
        """These patients, and then the other's."""
        first, second = self.arrays, other.arrays
        if self.kind != other.kind or first.keys() != second.keys():
            raise InputError(
                "The two cohorts have different kinds of outcome. Read both with the same options."
            )
        return replace(self, **{name: np.append(first[name], second[name]) for name in first})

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

    def regress(self, x: ArrayLike, weights: Floats | None = None) -> Regression:
        """One model of the columns of `x`, [patients, columns], fitted as R would.

        With `weights` for the patients, its errors are robust ones.
        """
        return regress(x, self._stratified(lambda part: part._exact_likelihood()), weights)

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

    def cautions(self) -> list[Notice]:
        """What a reader of any result on these patients should know."""
        idle = [name for name, rows in self.by_stratum.items() if not self.take(rows).n_informative]
        if self.strata is None or not idle:
            return []
        return [
            Notice(
                "idle_stratum",
                f"Nothing can be learned from or measured in a stratum without {self._needed}. "
                "Merge it with another, or leave it out.",
                private=f"That concerns {listing(idle)}.",
            )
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
