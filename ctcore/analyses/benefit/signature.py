"""A benefit signature as its held-out scores show it. This loads without torch."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ctcore.analyses.benefit.short_rule import ShortRule, short_rule
from ctcore.analyses.benefit.trial import Trial
from ctcore.markers.inference import finite, ratio_json
from ctcore.notices import Notice
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.resampling import CROSS_VALIDATION_WIDENING
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import interval_text, p_text

BENEFIT, REST = "Predicted to benefit", "The rest"


@dataclass(frozen=True, eq=False)
class Signature:
    """`scores` are held out. They are in standard deviations, and above zero for those who are
    predicted to gain more than the average patient.

    `prognosis` is a held-out risk too. `used` is the share of the members that use each feature.
    One that is not `significant` labels nobody: it has no groups and no rule.
    """

    trial: Trial
    scores: Floats
    prognosis: Floats
    used: dict[str, float]
    notices: tuple[Notice, ...] = ()

    @cached_property
    def z(self) -> float:
        """Wald's, for the treatment's effect growing with the score, as if the score were given.

        Prognosis is in the model: a ratio that ignores it fades faster where events are many.
        """
        treated = self.trial.treated
        x = np.column_stack([treated * self.scores, treated, self.scores, self.prognosis])
        fit = self.trial.cohort.outcome.regress(x, self.trial.weights)
        return float(-fit.coefficients[0] / np.sqrt(fit.covariance[0, 0]))

    @property
    def p(self) -> float:
        """Two-sided, though only one side can be significant: on noise, z has a heavy tail."""
        return float(np.minimum(2 * ndtr(-self.z / CROSS_VALIDATION_WIDENING), 1))

    @property
    def significant(self) -> bool:
        return self.p < LEVEL

    @property
    def masks(self) -> dict[str, Mask]:
        return {BENEFIT: self.scores > 0, REST: self.scores <= 0} if self.significant else {}

    @cached_property
    def effects(self) -> dict[str, Ratio]:
        masks = self.masks.items()
        return {name: _widened(self.trial.effect(rows), float(rows.mean())) for name, rows in masks}

    @cached_property
    def rule(self) -> ShortRule | None:
        if not self.significant:
            return None
        return short_rule(self.trial.cohort, list(self.used), self.masks[BENEFIT])

    def describe(self) -> str:
        if math.isnan(self.p):
            return (
                "The signature cannot be tested, because its scores do not vary within both arms. "
                "It labels nobody."
            )
        if not self.significant:
            return (
                "The signature finds no clear sign that the effect varies between patients "
                f"(held-out {p_text(self.p)}). Its scores may be noise, so it labels nobody."
            )
        return (
            f"The signature shows that the effect varies (held-out {p_text(self.p)}): the "
            f"{effects_text(self.trial, self.effects)}."
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "p": finite(self.p),
            "groups": [ratio_json(*group) for group in self.effects.items()],
            "rule": self.rule and self.rule.text,
            "agreement": self.rule and self.rule.agreement,
            "kappa": self.rule and self.rule.kappa,
            "features": self.used,
        }

    def to_record(self) -> dict[str, Any]:
        """For a job to keep. It follows the order of the trial's patients, and has no ids."""
        arrays = {"scores": self.scores.tolist(), "prognosis": self.prognosis.tolist()}
        return arrays | {"used": self.used, "notices": [*map(Notice.to_record, self.notices)]}

    @classmethod
    def from_record(cls, trial: Trial, record: dict[str, Any]) -> "Signature":
        scores, prognosis = (
            np.array(record[name], dtype=float) for name in ("scores", "prognosis")
        )
        notices = tuple(map(Notice.from_record, record["notices"]))
        return cls(trial, scores, prognosis, record["used"], notices)


def effects_text(trial: Trial, effects: dict[str, Ratio]) -> str:
    """The treatment's effect in a signature's two groups, from the ratio's name on."""
    terms = trial.cohort.outcome.terms
    chosen, rest = map(terms.shown, effects.values())
    return (
        f"{terms.shown_ratio} is {interval_text(chosen, prefix='95% CI ')} among the "
        f"{chosen.n_patients:,} predicted to benefit, and {interval_text(rest)} among the other "
        f"{rest.n_patients:,}"
    )


def _widened(ratio: Ratio, share: float) -> Ratio:
    """Cross-fitting can double the variance of what sets a group apart from the whole trial."""
    if not ratio.bounded:
        return ratio
    wider = math.sqrt(2 - share)
    return ratio.widened(wider, 2 * float(ndtr(ndtri(ratio.p / 2) / wider)))
