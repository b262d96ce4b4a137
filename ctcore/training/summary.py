"""What a model says about itself. It holds aggregates only, and loads without torch."""

import math
from dataclasses import dataclass, field

from ctcore.cohort.cohort import TimeUnit
from ctcore.cohort.reading import Reading
from ctcore.cohort.target import Target
from ctcore.lexicon.factors import Setting
from ctcore.lexicon.names import counted, listing
from ctcore.notices import Notices
from ctcore.outcomes import KINDS, Survival
from ctcore.outcomes.base import Terms
from ctcore.progress import Progress
from ctcore.survival.concordance import CHANCE, Estimate
from ctcore.survival.resampling import CROSS_VALIDATION_WIDENING
from ctcore.survival.wording import helped_or_hurt, interval_text, patients_text

SETTING_NAMES: dict[Setting | None, str] = {
    None: "a solid cancer", "early": "an early cancer", "advanced": "an advanced cancer",
    "blood": "a blood cancer",
}  # fmt: skip


@dataclass(frozen=True)
class Profile:
    """A feature among the training patients.

    `typical` is a number's median, a flag's frequency, or the position of a category's most common
    level. `low` and `high` are a number's 1st and 99th percentiles.
    """

    typical: float
    low: float
    high: float
    n_known: int


@dataclass(frozen=True)
class Transfer:
    """`matched` features started from what was learned before; `unmatched` ones had no column.

    From an atlas: the members' mean `trust` in its general knowledge and in that of immunotherapy,
    where one is full trust. If tested, `pretraining_gain` is the change in held-out C from a
    model that had only prior knowledge to start from.
    """

    start: str | None
    n_pretrained_on: int
    snapshot: int
    matched: tuple[str, ...]
    unmatched: tuple[str, ...]
    trust: tuple[float, float] | None = None
    pretraining_gain: Estimate | None = None


@dataclass(frozen=True)
class PriorUsed:
    """The columns that started from the lexicon's effects, and the members' mean trust in those."""

    factors: tuple[str, ...]
    setting: Setting | None
    trust: float


@dataclass(frozen=True, kw_only=True)
class Summary:
    """`n_patients` is `n_held_out` plus `n_seen_before`, the patients used in pre-training.

    `held_out_c` is None when no patient was held out. `risk_quantiles` are the held-out risk's
    percentiles, 0 to 100. `curve` has one entry for each epoch of each stage. With a column of
    `strata`, `held_out_c` compares patients within them, and `pooled_c` across them too. The
    interval in a model of the first format never `allows_for_folds` sharing their patients.
    `gain` is what the `prior` and an atlas together add to the linear term's held-out C. An atlas
    that `adds_factors` also scores the lexicon's factors that it does not read itself.
    """

    cohort: str
    simulated: bool
    endpoint: str
    time_unit: TimeUnit | None
    digest: str
    seed: int
    versions: dict[str, str]
    n_patients: int
    n_events: int
    n_held_out: int
    n_seen_before: int
    held_out_c: Estimate | None
    risk_quantiles: tuple[float, ...]
    profiles: dict[str, Profile]
    curve: tuple[Progress, ...]
    transfer: Transfer | None
    notices: Notices
    allows_for_folds: bool = False
    outcome: str = Survival.kind
    strata: str | None = None
    landmark: float | None = None
    pooled_c: Estimate | None = None
    outlook_cautions: Notices = ()
    prior: PriorUsed | None = None
    gain: Estimate | None = None
    adds_factors: bool = False
    reading: Reading = field(default_factory=Reading)

    @property
    def target(self) -> Target:
        """How a file is read for this model. One of an older format has only what is above."""
        return Target(
            reading=self.reading,
            endpoint=self.endpoint,
            timed=KINDS[self.outcome].timed,
            time_unit=self.time_unit,
            landmark=self.landmark,
            strata=self.strata,
            digest=self.digest,
        )

    @property
    def terms(self) -> Terms:
        return KINDS[self.outcome].terms

    @property
    def n_features(self) -> int:
        """Those for which some training patient had a value, as in `Model.known_features`."""
        return sum(profile.n_known > 0 for profile in self.profiles.values())

    @property
    def beats_chance(self) -> bool:
        """Allowing for its members' shared training patients."""
        c, widening = self.held_out_c, 1 if self.allows_for_folds else CROSS_VALIDATION_WIDENING
        return c is not None and c.value - widening * (c.value - c.low) > CHANCE

    def verdict(self) -> str:
        """Whether the model beats chance, in a sentence."""
        if self.beats_chance:
            return "The model ranks patients better than chance."
        return "The model is not shown to beat chance, so treat its risks with doubt."

    def describe_atlas(self) -> str:
        """How far the atlas was trusted, and whether borrowing helped. Empty without an atlas."""
        return self.describe_prior() if self.transfer and self.transfer.trust else ""

    def describe_prior(self) -> str:
        """What prior knowledge was used, how far it was trusted, and whether it helped.

        Empty if the model used none.
        """
        return f"{self.describe_borrowing()} {self.describe_trust()}".strip()

    def describe_borrowing(self) -> str:
        """Whether prior knowledge helped. Empty if the model used none."""
        sources = []
        if prior := self.prior:
            factors = counted(len(prior.factors), "clinical factor")
            disease = SETTING_NAMES[prior.setting]
            sources.append(f"what is known of {factors} (assuming that the disease is {disease})")
        if self.transfer and self.transfer.trust:
            sources.append("the atlas")
        if not sources:
            return ""
        start = " and from ".join(sources)
        if not (gain := self.gain):
            return f"The model started from {start}."
        change = interval_text(gain, "+.3f", prefix="95% interval ")
        return (
            f"Starting from {start} {helped_or_hurt(gain)}: the held-out {self.terms.measure} "
            f"changed by {change}."
        )

    def describe_trust(self) -> str:
        """How far each kind of prior knowledge was trusted. Empty if the model used none."""
        weights = []
        if prior := self.prior:
            weights.append(f"{prior.trust:.2f} in the known factors ({listing(prior.factors, 4)})")
        if self.transfer and self.transfer.trust:
            general, immunotherapy = self.transfer.trust
            weights.append(f"{general:.2f} in the atlas's general knowledge")
            weights.append(f"{immunotherapy:.2f} in its knowledge of immunotherapy")
        if not weights:
            return ""
        return f"Where 1 is full trust and 0 is none, these patients put {', '.join(weights)}."

    def describe(self) -> str:
        """The held-out result, in a sentence."""
        c, measure = self.held_out_c, self.terms.measure
        if c is None or math.isnan(c.value):
            return f"The held-out {measure} is not estimable."
        interval = "not estimable" if math.isnan(c.low) else f"{c.low:.3f} to {c.high:.3f}"
        pooled = f" (pooled: {self.pooled_c.value:.3f})" if self.pooled_c else ""
        within = f", within {self.strata}{pooled}" if self.strata else ""
        patients = patients_text(self.n_held_out, self.simulated)
        return (
            f"Held-out {measure} {c.value:.3f} (95% interval {interval}) on {patients}{within}; "
            "0.5 is chance."
        )
