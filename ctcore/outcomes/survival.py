"""A right-censored time to one event, with or without delayed entry."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctcore.errors import InputError
from ctcore.notices import Notice
from ctcore.outcomes.base import Outcome, Terms
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.calibration import Baseline
from ctcore.survival.concordance import Estimate
from ctcore.survival.kaplan_meier import Curve, kaplan_meier, log_log_band
from ctcore.survival.metrics import Status
from ctcore.survival.regression.cox import Efron, RiskSets, TimeWeight
from ctcore.survival.regression.ratios import proportional_hazards
from ctcore.survival.wording import NOT_REACHED, interval_text

# An event among fewer patients than this moves the whole later curve by over a tenth.
FEWEST_AT_RISK = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(Outcome):
    """A patient is at risk after their `entry`, up to and at their `time`."""

    kind: ClassVar[str] = "survival"
    terms: ClassVar[Terms] = Terms(
        outcome="survival",
        event="event",
        measure="C-index",
        ratio="hazard ratio",
        risk="log hazard",
        test="log-rank",
        regression="Cox",
        concordance="Harrell's C",
        short_measure="C",
        brier="Integrated Brier score",
        needed="events",
        with_event="event",
        without_event="censored",
        restricted_mean="event-free time",
        cited_measures="Harrell's C (Harrell et al. 1982) and Uno's C (Uno et al. 2011)",
        title="Survival",
        chance="{endpoint}",
        figure="Kaplan-Meier curves, with 95% bands and censoring ticks,",
        fate="Median survival",
        method="Curves are Kaplan-Meier estimates with pointwise 95% log-log bands, and a tick "
        "marks a censored patient. Hazard ratios come from a Cox model with Efron's rule for ties.",
        limitation="Competing events count as censoring, which overstates absolute risk where "
        "there are any.",
    )
    timed: ClassVar[bool] = True
    is_plain_survival: ClassVar[bool] = True

    time: Floats
    entry: Floats | None = None

    def __post_init__(self) -> None:
        if self.entry is not None and (n_late := int((~(self.entry < self.time)).sum())):
            raise InputError(f"Entry must come before exit, and for {n_late:,} patients does not.")

    @property
    def ended(self) -> Mask:
        """Whose follow-up ended with an event of any kind."""
        return self.event

    @property
    def has_delayed_entry(self) -> bool:
        return self.entry is not None

    @property
    def time_at_risk(self) -> Floats:
        return self.time if self.entry is None else self.time - self.entry

    @property
    def total_time_at_risk(self) -> float:
        return round(float(self.time_at_risk.sum()), 6)

    @property
    def has_thin_start(self) -> bool:
        return bool(self._thin_start().any())

    @property
    def usual_horizon(self) -> float:
        return float(f"{np.median(self.time):.2g}")

    def with_times(self) -> Self:
        return self

    def cut_at(self, horizon: float) -> tuple[Mask, Self]:
        rows = np.ones(len(self), dtype=bool) if self.entry is None else self.entry < horizon
        early = self.take(rows)
        events = {name: array for name, array in early.arrays.items() if array.dtype == bool}
        by_then = early.time <= horizon
        return rows, replace(early, **{name: had & by_then for name, had in events.items()})

    def counts(self) -> dict[str, int]:
        return {"event": self.n_events}

    def counts_by(self, horizon: float) -> tuple[int, int]:
        ended = self.time <= horizon
        return int((self.event & ended).sum()), int((~ended).sum())

    def event_times(self) -> Floats:
        return self.time[self.event]

    def history(self, unit: str | None) -> str:
        when = f"at {round(self.time[0], 2):g} {unit or '(unit unknown)'}"
        entry = "" if self.entry is None else f", after entry at {self.entry[0]:g}"
        return f"{super().history(unit)} {when}{entry}"

    def largest_r_squared(self) -> float:
        share = self.n_events / len(self)
        return 1 - math.exp(2 * (share * math.log(share) - share))

    def overall_risk_variance(self) -> float:
        """At the mean follow-up, where a constant hazard adds up to the share with the event."""
        share = self.n_events / len(self)
        return share * math.exp(-2 * share)

    def fate(self, unit: str | None, by: float, style: str = ".1f") -> tuple[str, str]:
        median = interval_text(self.curve.median(), style, unknown=NOT_REACHED)
        return f"Median, {unit or 'time units'} (95% CI)", median

    def describe(self, endpoint: str, unit: str | None) -> str:
        return (
            f"{self._describe_events(endpoint, unit)} "
            f"Median follow-up, by reverse Kaplan-Meier: {_median(self.follow_up(), unit)}."
        )

    def _describe_events(self, endpoint: str, unit: str | None) -> str:
        return f"{endpoint}, median: {_median(self.curve.median(), unit)}."

    def endings(self) -> NDArray[np.str_]:
        return np.select([self.event, self.ended], ["Event", "Competing event"], "Censored")

    def nothing_to_learn(self, column: str) -> InputError:
        return InputError(
            f"No patient has the event in {column}, so there is nothing to learn from. Check any "
            "filters, and how the status is read.",
            options=["event", "event_value"],
        )

    @cached_property
    def curve(self) -> Curve:
        """Of all the patients, whatever their stratum."""
        return self._until_ended

    def weighted_curve(self, weights: Floats) -> Curve:
        """The band is Xie and Liu's (2005). The numbers at risk stay those of real patients."""
        if not self.n_events:
            return self.curve
        sets = self._likelihood()
        at_risk = sets.total(weights)
        hazard = (sets.total_of_events(weights) / at_risk).clip(max=1)
        spread = hazard / np.maximum(1 - hazard, 1e-12) * sets.total(weights**2) / at_risk**2
        passed = sets.times.searchsorted(self.curve.times, side="right")
        survival = np.append(1.0, np.cumprod(1 - hazard))[passed]
        low, high = log_log_band(survival, np.sqrt(np.append(0.0, spread.cumsum())[passed]))
        return replace(self.curve, survival=survival, low=low, high=high)

    def follow_up(self) -> Estimate:
        """The median, by reverse Kaplan-Meier, so that early events do not shorten it."""
        return kaplan_meier(self.time_at_risk, ~self.ended).median()

    def observed(self, horizon: float) -> Estimate:
        return self.curve.estimate_at(horizon).complement()

    def status(self, horizon: float) -> Status:
        """Each patient takes their share of the Kaplan-Meier curve's step, or of what remains.

        With censoring alone, that is the usual inverse probability of censoring.
        """
        ended, free = self.ended & (self.time <= horizon), self.time > horizon
        if self.entry is not None:
            free &= self.entry <= horizon
        remaining = len(self) * float(self._until_ended.at(horizon)) / max(free.sum(), 1)
        weight = np.select([ended, free], [self._weight_at_exit, remaining])
        return Status(self.event & ended, weight)

    def weighted_concordance(
        self, risk: ArrayLike, until: float, rows: ArrayLike | None = None
    ) -> float:
        """Uno's C, among the pairs whose earlier event came before `until`.

        `risk` may be that of the patients at `rows` alone. The weights are still everyone's.
        """
        chosen = np.arange(len(self)) if rows is None else np.asarray(rows)
        right, pairs = self.take(chosen)._weighted_pairs(
            np.asarray(risk, dtype=float), self._weight_at_exit[chosen], until
        )
        return right / pairs if pairs else math.nan

    def proportional_hazards(self, x: ArrayLike, terms: Sequence[Sequence[int]]) -> list[float]:
        """A score test, with time measured as in R's cox.zph."""
        if np.count_nonzero(self.curve.events) < 3:
            return [math.nan] * len(terms)
        return proportional_hazards(
            x,
            terms,
            lambda power: self._stratified(
                lambda part: part._exact_likelihood(lambda times: self.curve.before(times) ** power)
            ),
        )

    def check_horizon(self, horizon: float) -> None:
        if not 0 < horizon < self.time.max():
            raise InputError(
                f"The horizon must be above 0 and before the follow-up ends at "
                f"{self.time.max():g}, not {horizon:g}."
            )

    def _thin_start(self) -> Mask:
        """For each time of the curve: whether it has an event before many patients have entered."""
        curve = self.curve
        early = (curve.events > 0) & (np.arange(len(curve.times)) <= curve.at_risk.argmax())
        return early & (curve.at_risk < FEWEST_AT_RISK) & self.has_delayed_entry

    def cautions(self) -> list[Notice]:
        cautions = super().cautions()
        if self.entry is None:
            return cautions
        if (thin := self._thin_start()).any():
            text = (
                "The early risk set is too small to trust: events happen with as few as "
                f"{self.curve.at_risk[thin].min()} at risk, which makes every later probability "
                "unsure. Start from a later landmark."
            )
            last = f"The last such event is at time {self.curve.times[thin][-1]:g}."
            cautions.append(Notice("thin_start", text, private=last, options=["landmark"]))
        if self.entry.min() > 0:
            text = (
                f"Nobody enters before time {self.entry.min():g}, so curves and probabilities "
                "are those of patients who were event-free until then."
            )
            cautions.append(Notice("late_start", text))
        return cautions

    @cached_property
    def _until_ended(self) -> Curve:
        return kaplan_meier(self.time, self.ended, self.entry)

    @cached_property
    def _weight_at_exit(self) -> Floats:
        """One over the chance of being under observation at each patient's own time."""
        curve = self._until_ended
        at_risk = curve.at_risk[curve.times.searchsorted(self.time)]
        return len(self) * curve.before(self.time) / at_risk

    def _weighted_pairs(self, risk: Floats, weight: Floats, until: float) -> tuple[float, float]:
        counted = (weight**2 * (self.time < until))[self.event]
        right, pairs = self.pairs.of_events(risk)
        return float(right @ counted), float(pairs @ counted)

    def _span(self) -> tuple[Floats | None, Floats]:
        return self.entry, self.time

    def _likelihood(self) -> RiskSets:
        return RiskSets(self.time, self.event, self.entry)

    def _exact_likelihood(self, weight: TimeWeight = np.ones_like) -> RiskSets:
        return Efron(self.time, self.event, self.entry, weight)

    def baseline(self, risk: Floats) -> Baseline:
        return Baseline.breslow(self._likelihood(), risk, float(self.time.max()))


def _median(estimate: Estimate, unit: str | None) -> str:
    """Such as `18.0 months (95% CI 16.0 to 21.0)`. Long times have no decimals."""
    style = ",.0f" if estimate.low >= 100 else ",.1f"
    text = interval_text(estimate, style, unknown=NOT_REACHED, prefix="95% CI ")
    return text.replace(" (", f" {unit} (", 1) if unit and math.isfinite(estimate.value) else text
