"""A cohort as two arms, with only what was known of its patients before they were treated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ctcore.analyses.benefit.balance import SMALL_DIFFERENCE, Difference, differences, unbalanced
from ctcore.analyses.benefit.standard import StandardColumns, ridge, strongest
from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.columns import feature_of
from ctcore.lexicon.names import listing
from ctcore.markers.screen import Finding, screen_interactions
from ctcore.notices import Notice
from ctcore.outcomes import Response
from ctcore.survival.arrays import Floats, Mask, effective_size
from ctcore.survival.regression.ratios import NO_RATIO, Ratio, Regression
from ctcore.training.schema import Schema
from ctcore.training.settings import Settings

PATIENTS_PER_TERM = 10
PROPENSITY_PENALTY, PROGNOSTIC_Z = 1.0, 2.0
LEAST_CHANCE = 1e-6
LEAST_OVERLAP = 0.5
WEIGHTS_METHOD = (
    "Each patient is weighted by their chance of the other arm (an overlap weight), from a ridge "
    "logistic model. Ratios and curves take these weights, with robust errors. Medians, response "
    "rates and numbers at risk do not."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial:
    """`cohort` has the patients whose arm is known, and their baseline features.

    With `confounders`, patients are weighted by their propensity, which is learned from those
    columns. If that is empty, from the features that go most with the arm or the outcome.
    `stand_ins` are features that were dropped for all but telling the arm. `remedy` is the option
    that allows for confounders.
    """

    cohort: Cohort
    arm: str
    control: str
    treatment: str
    treated: Mask
    randomised: bool = False
    confounders: tuple[str, ...] | None = None
    stand_ins: tuple[str, ...] = ()
    remedy: str = "propensity"
    notices: tuple[Notice, ...] = ()

    @property
    def weighted(self) -> bool:
        return self.confounders is not None

    @property
    def fewest_events(self) -> int:
        """The informative events of the arm that has fewer."""
        outcome = self.cohort.outcome
        return min(outcome.take(arm).n_informative for arm in (self.treated, ~self.treated))

    def among(self, cohort: Cohort) -> Self:
        """The trial of some of its patients, whose propensities are learned from them alone."""
        rows = self.cohort.table.index.get_indexer(cohort.table.index)
        if (rows < 0).any():
            raise ValueError("Only a patient of the trial has an arm.")
        return replace(self, cohort=cohort, treated=self.treated[rows])

    @property
    def propensity(self) -> Floats:
        """Each patient's chance of the treatment. Without weights, that of their stratum."""
        return self._propensity_model[0]

    @cached_property
    def weights(self) -> Floats | None:
        """An overlap weight is the chance of the other arm (Li, Morgan and Zaslavsky 2018)."""
        return np.abs(self.treated - self.propensity) if self.weighted else None

    @property
    def effective_share(self) -> float:
        """The weighted patients' worth, as a share of them all."""
        return 1.0 if self.weights is None else effective_size(self.weights) / len(self.weights)

    @cached_property
    def balance(self) -> list[Difference]:
        return differences(self.cohort, self.treated, self.weights)

    @cached_property
    def interactions(self) -> list[Finding]:
        return screen_interactions(self.cohort, self.treated, self.weights)

    @cached_property
    def overall(self) -> Ratio:
        return self.effect(np.ones(len(self.cohort), dtype=bool))

    @cached_property
    def crude(self) -> Ratio:
        """The overall effect without any weights."""
        return self.cohort.outcome.ratio(self.treated)

    def effect(self, rows: Mask) -> Ratio:
        """Treatment against control, among these patients."""
        if not rows.any():
            return NO_RATIO
        return self.regress(rows, self.treated[rows, None]).ratio(0)

    def regress(self, rows: Mask, x: np.ndarray) -> Regression:
        """A model of these patients, with their weights. `x` has a row for each of them."""
        weights = None if self.weights is None else self.weights[rows]
        return self.cohort.outcome.take(rows).regress(x, weights)

    @cached_property
    def confounding(self) -> list[Notice]:
        """What else than the treatment may explain a difference between the arms."""
        unlike = unbalanced(self.balance)
        if self.weighted:
            return list(self._weighting_notices(unlike))
        if unlike:
            text = (
                f"The arms differ in {listing((gap.label for gap in unlike), 5)} by more than "
                "randomisation would explain, so the result may be confounded."
            )
            return [Notice("unbalanced", text, options=[self.remedy])]
        if self.randomised:
            return []
        return [may_be_confounded([self.arm], self.remedy, self._stand_in_text)]

    @property
    def _stand_in_text(self) -> str:
        if not self.stand_ins:
            return ""
        labels = listing(feature_of(self.cohort, name).label for name in self.stand_ins)
        return f" The arm goes so closely with {labels} that their effects cannot be told apart."

    def _weighting_notices(self, unlike: list[Difference]) -> Iterator[Notice]:
        why = "Patients are weighted by their chance of each arm."
        if unlike:
            labels = listing((gap.label for gap in unlike), 5)
            why = f"The arms differ in {labels}, so patients are weighted to make them alike."
        yield Notice(
            "weighted",
            f"{why} The effect is that among patients who might have had either arm, and may "
            f"still be confounded by what was not recorded.{self._stand_in_text}",
        )
        columns = listing(self._propensity_model[1], 50) or "no column"
        yield Notice("propensity", f"The weights are learned from {columns}.", level="note")
        if self.effective_share < LEAST_OVERLAP:
            yield Notice(
                "little_overlap",
                "The arms overlap little: once weighted, the patients are worth "
                f"{self.effective_share:.0%} of their number.",
            )
        if left := [gap.label for gap in unlike if abs(gap.weighted) > SMALL_DIFFERENCE]:
            yield Notice("unbalanced", f"Even with weights, the arms differ in {listing(left, 5)}.")

    @cached_property
    def _propensity_model(self) -> tuple[Floats, list[str]]:
        arm = Response(event=self.treated, strata=self.cohort.outcome.strata)
        log_odds, labels = np.zeros(len(arm)), []
        features = self.cohort.features if self.weighted else ()
        settings = Settings(min_gene_frequency=0) if self.confounders else Settings()
        if self.confounders:
            features = tuple(feature_of(self.cohort, column) for column in self.confounders)
        if features:
            schema = Schema.of(replace(self.cohort, features=features))
            values = schema.values(self.cohort.table)
            columns = StandardColumns.fit(schema, values, arm, settings)
            x, most = columns(values), max(arm.n_informative // PATIENTS_PER_TERM, 1)
            chosen = strongest(x, arm, x.shape[1] if self.confounders else most)
            # A strong prognostic factor confounds even when the arms differ only a little in it.
            prognostic = strongest(x, self.cohort.outcome, most // 2, PROGNOSTIC_Z)
            chosen = pd.unique(np.append(chosen, prognostic))
            log_odds = x[:, chosen] @ ridge(x[:, chosen], arm, PROPENSITY_PENALTY)
            places = dict.fromkeys(columns.feature[chosen])
            labels = [schema.features[place].label for place in places]
        chance = arm.likelihood.expected_events(log_odds)
        return chance.clip(LEAST_CHANCE, 1 - LEAST_CHANCE), labels

    def comparison_json(self) -> dict[str, str | bool]:
        """Which arms are compared, and by what kind of ratio."""
        return {
            "ratio": self.cohort.outcome.terms.ratio,
            "treatment": self.treatment,
            "control": self.control,
            "weighted": self.weighted,
        }


def may_be_confounded(columns: Sequence[str], remedy: str, more: str = "") -> Notice:
    """For treatments that are not stated to be randomised."""
    return Notice(
        "not_randomised",
        "Unless the treatment was randomised, the result may be confounded by whatever decided who "
        f"got it.{more}",
        columns=columns,
        options=["randomised", remedy],
    )
