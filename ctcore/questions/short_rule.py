"""A rule of a few conditions that picks out nearly the same patients as a signature."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.columns import MAX_LEVELS, feature_of
from ctcore.questions.rules import joined
from ctcore.questions.vocabulary import UNKNOWN, YES, Condition, Vocabulary
from ctcore.survival.arrays import Mask

MOST_CONDITIONS = 3
# Another condition must put right this share of the patients.
LEAST_GAIN = 0.02
SHARES = np.linspace(0.05, 0.95, 19)


@dataclass(frozen=True)
class ShortRule:
    """`agreement`, and Cohen's `kappa`, are among the `n_patients` for whom the rule is known."""

    text: str
    agreement: float
    kappa: float
    n_patients: int


def short_rule(cohort: Cohort, features: Sequence[str], chosen: Mask) -> ShortRule | None:
    """Grown one condition at a time. None if no condition does better than saying one thing."""
    conditions = list(_conditions(Vocabulary(cohort), features))
    best, reached = None, max(chosen.mean(), 1 - chosen.mean())
    for _ in range(MOST_CONDITIONS):
        tried = conditions
        if best is not None:
            tried = [joined([best, own], word) for own in conditions for word in ("and", "or")]
        # An unknown value is half right, as a guess would be.
        agreements = [1 - np.abs(own.truth - chosen).mean() for own in tried]
        if not tried or max(agreements) < reached + LEAST_GAIN * (best is not None) + 1e-9:
            break
        best, reached = tried[int(np.argmax(agreements))], max(agreements)
    if best is None:
        return None
    known = best.truth != UNKNOWN
    says, is_chosen = best.truth[known] == YES, chosen[known]
    agreement = float((says == is_chosen).mean())
    by_chance = says.mean() * is_chosen.mean() + (1 - says.mean()) * (1 - is_chosen.mean())
    kappa = float((agreement - by_chance) / (1 - by_chance or 1.0))
    return ShortRule(best.text, agreement, kappa, int(known.sum()))


def _conditions(vocabulary: Vocabulary, features: Sequence[str]) -> Iterator[Condition]:
    for name in features:
        kind, cells = feature_of(vocabulary.cohort, name).kind, vocabulary.cohort.table[name]
        if kind == "flag":
            found = [vocabulary.alone(name)]
        elif kind == "category":
            levels = cells.value_counts().index[:MAX_LEVELS]
            found = [vocabulary.compared(name, "=", level) for level in levels]
        else:
            cuts = dict.fromkeys(f"{cut:.3g}" for cut in cells.quantile(SHARES, "nearest"))
            found = [vocabulary.compared(name, ">=", cut) for cut in cuts]
        yield from found
        yield from (condition.negated() for condition in found)
