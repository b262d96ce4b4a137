"""Who benefits from a treatment? The overall effect, markers of it, and a signature."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from ctcore.analyses.benefit.model import BenefitModel
from ctcore.analyses.benefit.signature import Signature
from ctcore.analyses.benefit.trial import Trial
from ctcore.evaluation.columns import feature_of, subgroups
from ctcore.evaluation.strata_tables import firth_notices
from ctcore.lexicon.names import listing
from ctcore.markers.division import Division
from ctcore.markers.inference import finding_json, finite, interval_json, ratio_json
from ctcore.markers.screen import MOST_INTERACTIONS_FITTED, Finding, by_strength, markers, ranked
from ctcore.notices import Notice, concerning
from ctcore.survival.arrays import Mask
from ctcore.survival.concordance import Z_95
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import (
    cannot_be_tested,
    interval_text,
    number_text,
    p_text,
    patients_text,
)

POWER, CARRIERS = 0.8, 1 / 3
# A cohort that would miss an effect that differs by this factor is too small to say who gains.
WORTH_FINDING = 1.5
# In each arm, for a signature.
FEWEST_EVENTS = 10


@dataclass(frozen=True, eq=False)
class Benefit:
    """`named` has the markers that were named in advance, by their rules.

    `signature` is None where none was asked for or could be learned. `model` scores others.
    `run_notices` are of the columns' timing, and of what was saved.
    """

    trial: Trial
    named: dict[str, Division]
    run_notices: tuple[Notice, ...] = ()
    signature: Signature | None = None
    model: BenefitModel | None = None

    @property
    def overall(self) -> Ratio:
        return self.trial.overall

    @property
    def names(self) -> tuple[str, str]:
        """Of the arms."""
        return self.trial.control, self.trial.treatment

    @cached_property
    def markers(self) -> list[Finding]:
        """Strongest first. The false discovery rate is controlled among the named, and the rest."""
        named = [self._named_finding(rule) for rule in self.named]
        # A feature that a named rule is no more than is listed once.
        listed = {*self.named, *(rule.columns[0] for rule in self.named.values() if rule.bare)}
        screened = [finding for finding in self.trial.interactions if finding.feature not in listed]
        return by_strength([*ranked(named), *screened])

    def marker_groups(self, marker: str) -> dict[str, Mask]:
        """Those without and with it, a number's two halves, or a category's levels."""
        if marker in self.named:
            return self.named[marker].strata.masks
        trial, feature = self.trial, feature_of(self.trial.cohort, marker)
        if feature.kind == "category":
            alone = replace(trial.cohort, features=(feature,))
            levels = next(markers(alone, trial.treated, trial.weights)).levels
            groups = {level: (alone.table[marker] == level).to_numpy() for level in levels}
        else:
            groups = subgroups(trial.cohort, marker)
        return {f"{feature.label} {name}": rows for name, rows in groups.items()}

    def effects(self, marker: str) -> dict[str, Ratio]:
        """The treatment's effect in each of the marker's groups."""
        if marker not in self._effects:
            groups = self.marker_groups(marker).items()
            self._effects[marker] = {name: self.trial.effect(rows) for name, rows in groups}
        return self._effects[marker]

    @property
    def found(self) -> bool:
        return self._by_signature or any(finding.supported for finding in self.markers)

    def detectable(self, n_tests: int = 1) -> float:
        """By what factor the effect must differ, in a third of the patients, to be likely found."""
        error = math.log(self.overall.high / self.overall.low) / 2 / Z_95
        z = ndtri(1 - LEVEL / 2 / max(n_tests, 1)) + ndtri(POWER)
        with np.errstate(over="ignore"):
            return float(np.exp(z * error / math.sqrt(CARRIERS * (1 - CARRIERS))))

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        """The cautions that change how to read the result, and notes of what was done."""
        return tuple(dict.fromkeys(self._notices()))

    def describe(self) -> str:
        """The answer, in two sentences: did the treatment help, and can this cohort say whom?"""
        return f"{self._describe_overall()} {self._describe_who()}"

    def to_json(self) -> dict[str, Any]:
        """Every figure, as `ctcore benefit --json` prints it."""
        trial = self.trial
        counts = {"patients": self.overall.n_patients, "events": self.overall.n_events}
        overall, crude = (
            interval_json(ratio, "hazard_ratio") | counts | {"p": finite(ratio.p)}
            for ratio in (self.overall, trial.crude)
        )
        return {
            "verdict": self.describe(),
            **trial.comparison_json(),
            "overall": overall,
            "crude": crude,
            "markers": [self._marker_json(*numbered) for numbered in enumerate(self.markers)],
            "signature": self.signature.to_json() if self.signature else {"p": None},
            "detectable": {
                "named": finite(self.detectable()),
                "screened": finite(self.detectable(len(trial.interactions))),
            },
            "balance": [
                {"name": gap.label, "difference": gap.plain, "weighted": finite(gap.weighted)}
                for gap in trial.balance
            ],
            "notices": list(self.notices),
        }

    @cached_property
    def _effects(self) -> dict[str, dict[str, Ratio]]:
        return {}

    @property
    def _by_signature(self) -> bool:
        return self.signature is not None and self.signature.significant

    @property
    def _helped(self) -> bool:
        return self.overall.p < LEVEL and self.overall.value < 1

    def _describe_overall(self) -> str:
        trial, ratio, cohort = self.trial, self.overall, self.trial.cohort
        if math.isnan(ratio.p):
            return f"{trial.treatment} against {trial.control} {cannot_be_tested(ratio)}."
        fared = "better" if self._helped else "worse"
        patients = patients_text(len(cohort), cohort.simulated)
        terms = cohort.outcome.terms
        estimate = f"{terms.shown_ratio} {interval_text(terms.shown(ratio), prefix='95% CI ')}"
        if trial.weighted:
            patients += ", weighted to make the arms alike"
            estimate += f", against {number_text(terms.shown(trial.crude).value)} without weights"
        if ratio.p >= LEVEL:
            return (
                f"Among {patients}, there is no clear difference between {trial.treatment} and "
                f"{trial.control}: {estimate}."
            )
        return (
            f"Among {patients}, those with {trial.treatment} did {fared} than those with "
            f"{trial.control}: {estimate}."
        )

    def _describe_who(self) -> str:
        if supported := [finding.label for finding in self.markers if finding.supported]:
            more = ", and a signature picks out who gains most" if self._by_signature else ""
            return f"The effect differs with {listing(supported, 3)}{more}."
        if self._by_signature:
            return "A signature picks out who gains most."
        question = "who gains most" if self._helped else "whether some patients gain"
        if self.detectable() <= WORTH_FINDING:
            return f"No recorded feature clearly shows {question}."
        return (
            f"This {'trial' if self.trial.randomised else 'cohort'} is too small to say {question}."
        )

    def _notices(self) -> Iterator[Notice]:
        trial, cohort = self.trial, self.trial.cohort
        yield from (*trial.notices, *self.run_notices, *cohort.outcome.cautions())
        p = cohort.outcome.proportional_hazards_p(trial.treated[:, None])
        if p < LEVEL:
            yield Notice(
                "ratio_changes",
                "The treatment's effect changes over time (proportional-hazards check, "
                f"{p_text(p)}), so every ratio here is an average over the follow-up.",
            )
        yield from trial.confounding
        used = [trial.arm, *(trial.confounders or ())]
        used += [finding.feature for finding in self.markers if finding.supported]
        if self.signature and self.signature.significant:
            used += self.signature.used
        for division in self.named.values():
            yield from division.notices
            yield from firth_notices(self.effects(division.rule).values())
            used += division.columns
        yield from concerning(cohort.warnings, used)
        if self.signature:
            yield from self.signature.notices
        elif reason := obstacle(trial):
            yield Notice("no_signature", reason, level="note")

    def _marker_json(self, place: int, finding: Finding) -> dict[str, Any]:
        named, name = finding.feature in self.named, finding.feature
        result = finding_json(replace(finding, ratio=None)) | {"named": named}
        if named or place < MOST_INTERACTIONS_FITTED:
            result["groups"] = [ratio_json(*group) for group in self.effects(name).items()]
        return result

    def _named_finding(self, rule: str) -> Finding:
        """The plain model of arm, marker and their product. A number is taken as it is."""
        strata = self.named[rule].strata
        rows, treated = strata.included, self.trial.treated[strata.included, None]
        x = strata.group[rows, None] == np.arange(1, len(strata.names))
        if strata.cuts:
            x = strata.score.values[rows, None]
        fit = self.trial.regress(rows, np.hstack([x * treated, x, treated]))
        return Finding(rule, rule, "named in advance", int(rows.sum()), fit.p(range(x.shape[1])))


def obstacle(trial: Trial) -> str | None:
    """Why no signature can be learned."""
    if trial.fewest_events < FEWEST_EVENTS:
        needed = f"{FEWEST_EVENTS} {trial.cohort.outcome.terms.needed}"
        return f"No signature is learned: that needs {needed} in each arm."
    if next(markers(trial.cohort), None) is None:
        return "No signature is learned: no baseline feature varies in enough patients."
    return None
