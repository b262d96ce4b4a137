"""A saved signature, tested as it is on another trial. Nothing is learned from that trial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ctcore.analyses.benefit.arms import arms_of, as_trial, possible_arms
from ctcore.analyses.benefit.benefit import FEWEST_EVENTS
from ctcore.analyses.benefit.model import BenefitModel, Card
from ctcore.analyses.benefit.run import with_markers
from ctcore.analyses.benefit.signature import BENEFIT, REST, effects_text
from ctcore.analyses.benefit.trial import Trial
from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.columns import why_not_baseline
from ctcore.lexicon.names import counted, plain_key
from ctcore.markers.inference import finite, interval_json, ratio_json
from ctcore.notices import Notice, concerning
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import p_text, patients_text
from ctcore.training.trained import STATED_NEW


@dataclass(frozen=True, eq=False)
class SignatureValidation:
    """The `scores` are those of the `trial`'s patients, none of whom the signature saw."""

    trial: Trial
    card: Card
    scores: Floats
    notices: tuple[Notice, ...]

    @cached_property
    def interaction(self) -> Ratio:
        """What one more point of the score multiplies the treatment's ratio by."""
        treated = self.trial.treated
        x = np.column_stack([treated * self.scores, treated, self.scores])
        return self.trial.regress(np.ones(len(x), dtype=bool), x).ratio(0)

    @property
    def p(self) -> float:
        """Two-sided, and 1 if those with higher scores gained less."""
        return 1.0 if self.interaction.value > 1 else self.interaction.p

    @property
    def confirmed(self) -> bool:
        return self.p < LEVEL

    @property
    def masks(self) -> dict[str, Mask]:
        """Empty if the signature passed in neither trial, or sets only a handful apart here."""
        chosen, passed = self.scores > 0, self.card.passed
        large = min(chosen.sum(), (~chosen).sum()) >= SMALLEST_CELL
        return {BENEFIT: chosen, REST: ~chosen} if large and (passed or self.confirmed) else {}

    @cached_property
    def effects(self) -> dict[str, Ratio]:
        return {name: self.trial.effect(rows) for name, rows in self.masks.items()}

    def describe(self) -> str:
        """Whether the signature holds in this trial, and the effect in its two groups."""
        cohort = self.trial.cohort
        where = f"in these {patients_text(len(cohort), cohort.simulated)}"
        if math.isnan(self.p):
            return f"The signature cannot be tested {where}: its scores do not vary in both arms."
        test = f"(interaction {p_text(self.interaction.p)})"
        if self.confirmed:
            answer = f"The signature holds {where}: those with higher scores gained more {test}."
        elif self.interaction.value > 1:
            clearly = "clearly" if self.interaction.p < LEVEL else "if anything"
            answer = f"The signature is not confirmed {where}: those with higher scores {clearly} "
            answer += f"gained less {test}."
        else:
            answer = f"The signature is not confirmed {where}: there is no clear sign that those "
            answer += f"with higher scores gained more {test}."
        if not self.effects:
            return answer
        return f"{answer} The {effects_text(self.trial, self.effects)}."

    def to_json(self) -> dict[str, Any]:
        """Every figure, as `ctcore evaluate --json` prints it for a signature."""
        trial = self.trial
        return {
            "verdict": self.describe(),
            **trial.comparison_json(),
            "overall": ratio_json("All patients", trial.overall),
            "signature": {
                "p": finite(self.p),
                "confirmed": self.confirmed,
                "interaction": interval_json(self.interaction, "ratio"),
                "groups": [ratio_json(*group) for group in self.effects.items()],
            },
            "notices": list(self.notices),
        }


def validate_signature(
    model: BenefitModel,
    cohort: Cohort,
    arm: str | None,
    control: object,
    randomised: bool,
    propensity: bool | Sequence[str] | None,
    at_baseline: Sequence[str],
) -> SignatureValidation:
    """See `BenefitModel.validate`."""
    card, scorer = model.card, model.scorer
    cohort.require_outcome()
    scorer.require_fit(cohort)
    recognition, notices = scorer.recognise(cohort), [*scorer.check(cohort)]
    new = cohort.take(~recognition.seen)
    if n_seen := len(cohort) - len(new):
        text = f"The signature saw, or may have seen, {counted(n_seen, 'patient')} here."
        if new.outcome.n_informative < 2 * FEWEST_EVENTS:
            reasons = " ".join(notice.text for notice in recognition.notices)
            raise InputError(
                f"{text} Test it on another trial. {reasons}".strip(),
                options=["new_patients"] if recognition.doubted.any() else [],
            )
        notices.append(Notice("own_patients_left_out", f"{text} Those are left out."))
    control = _value(card.control) if control is None else control
    trial = as_trial(
        new, arm or _arm_of(card, new), control, randomised=randomised, propensity=propensity
    )
    outcome = trial.cohort.outcome
    if trial.fewest_events < FEWEST_EVENTS:
        raise InputError(
            f"To test a signature, each arm needs {FEWEST_EVENTS} {outcome.terms.needed}."
        )
    used = [column for column in scorer.match(cohort).columns.values() if column]
    if trial.arm in used:
        raise InputError(f"The signature goes by {trial.arm}, so that cannot be the arm.")
    notices += [
        *recognition.notices,
        *([STATED_NEW] if scorer.use.new_patients else []),
        *_differences(card, trial),
        *trial.notices,
        *with_markers(trial, (), at_baseline, None).run_notices,
        *trial.confounding,
        *outcome.cautions(),
        *concerning(cohort.warnings, [trial.arm, *used]),
    ]
    for column in used:
        if doubt := why_not_baseline(cohort, column):
            notices.append(
                Notice("late_marker", f"{doubt} The signature goes by it.", columns=[column])
            )
    scores = scorer.risk(scorer.values(cohort))[cohort.table.index.isin(trial.cohort.table.index)]
    return SignatureValidation(trial, card, scores, tuple(dict.fromkeys(notices)))


def _value(arm_name: str) -> str:
    """An arm that is a number is named with its column, as in `Treated = 0`."""
    return arm_name.rpartition(" = ")[2]


def _arm_of(card: Card, cohort: Cohort) -> str:
    """The one column with the signature's own two arms. A 0 and a 1 need its name too."""
    wanted = {plain_key(card.control), plain_key(card.treatment)}

    def names(column: str) -> set[str]:
        label = "" if cohort.table[column].dtype == object else cohort.labels.get(column, column)
        values = arms_of(cohort, column).dropna().unique()
        return {plain_key(f"{label} = {value}" if label else value) for value in values}

    found = [column for column in possible_arms(cohort) if wanted <= names(column)]
    if len(found) != 1:
        raise InputError(
            f"This is a signature of who benefits from {card.treatment} against {card.control}. To "
            "test it, name this trial's treatment column and its control arm.",
            options=["arm", "control"],
        )
    return found[0]


def _differences(card: Card, trial: Trial) -> list[Notice]:
    """Of this trial from the signature's own."""
    learned, here = ([*map(plain_key, (of.treatment, of.control))] for of in (card, trial))
    if learned == here[::-1]:
        raise InputError(
            f"The signature is of who benefits from {card.treatment}, so the control must be "
            f"{card.control}.",
            options=["control"],
        )
    notices = []
    if learned != here:
        text = (
            f"The signature was learned for {card.treatment} against {card.control}, and is tested "
            f"here for {trial.treatment} against {trial.control}."
        )
        notices.append(Notice("other_arms", text))
    if card.endpoint.casefold() != trial.cohort.endpoint.casefold():
        text = (
            f"The signature was learned on “{card.endpoint}”, and this trial records "
            f"“{trial.cohort.endpoint}”."
        )
        notices.append(Notice("other_endpoint", text))
    if not card.passed:
        text = "The signature did not pass its test in its own trial."
        notices.append(Notice("failed_before", text))
    return notices
