"""Whether a cohort is large enough, by the criteria of Riley et al. 2019 and 2020.

This loads without torch, so that the answer can come before the work.
"""

import math
from dataclasses import dataclass

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.compare.design import usable_features
from ctcore.lexicon.names import counted
from ctcore.notices import Level, Notice
from ctcore.survival.concordance import Z_95
from ctcore.training.schema import Schema
from ctcore.training.settings import Settings

# Where no earlier model says otherwise, they advise expecting this share of the largest R-squared.
EXPLAINED = 0.15
SHRINKAGE, OPTIMISM, MARGIN = 0.9, 0.05, 0.05
# The fewest events for an outside validation (Collins et al. 2016).
EVENTS_TO_VALIDATE = 100
# How often each feature varies is plain from so many patients.
MOST_PROFILED = 5000


@dataclass(frozen=True)
class SampleSize:
    """`advice` is empty when there are `enough` patients."""

    enough: bool
    n_needed: int
    verdict: str
    advice: tuple[str, ...] = ()
    options: tuple[str, ...] = ()

    def describe(self) -> str:
        return " ".join([self.verdict, *self.advice])

    @property
    def notice(self) -> Notice:
        level: Level = "note" if self.enough else "caution"
        return Notice("sample_size", self.describe(), level=level, options=self.options)


def check_sample_size(
    cohort: Cohort, settings: Settings | None = None, *, transfer: bool = False
) -> SampleSize:
    """For training on the cohort. With `transfer`, the model has also learned from others."""
    settings, outcome = settings or Settings(), cohort.outcome
    if not outcome.n_informative:
        verdict = f"With {outcome.informative_text()}, nothing can be learned."
        return SampleSize(False, 0, verdict, ("Check how the outcome was read.",))
    n_terms, n_genes = _count_terms(cohort, settings)
    largest = outcome.largest_r_squared()
    per_term = patients_per_term(EXPLAINED * largest, largest)
    for_overall = math.ceil((Z_95 / MARGIN) ** 2 * outcome.overall_risk_variance())
    n_needed = max(math.ceil(n_terms * per_term), for_overall)
    enough = len(outcome) >= n_needed
    verdict = (
        f"{len(outcome):,} patients with {outcome.informative_text()} are "
        f"{'enough' if enough else 'too few'} for a stable estimate of "
        f"{counted(n_terms, 'effect')}: a published rule (Riley et al. 2020) asks for about "
        f"{n_needed:,} patients."
    )
    if enough:
        return SampleSize(True, n_needed, verdict)
    n_allowed = math.floor(len(outcome) / per_term)
    advice = ["The model will be unstable, though its accuracy is still measured fairly."]
    options: tuple[str, ...] = ()
    if len(outcome) < for_overall:
        advice.append(f"Even the overall risk needs {for_overall:,} to be known within 5 points.")
    advice.append(
        "Any knowledge that the model borrows is not counted here."
        if transfer
        else f"More patients{' or longer follow-up' if outcome.timed else ''} would help."
    )
    if 0 < n_allowed < n_terms:
        genes = ", or leave out rare genes" if n_genes else ""
        options = ("features", "min_gene_frequency") if n_genes else ("features",)
        advice.append(
            f"These patients support about {counted(n_allowed, 'effect')}: choose fewer "
            f"features from what is already known{genes}."
        )
    return SampleSize(False, n_needed, verdict, tuple(advice), options)


def check_validation_size(cohort: Cohort) -> SampleSize:
    """For judging a saved model on the cohort."""
    outcome = cohort.outcome
    enough = outcome.n_informative >= EVENTS_TO_VALIDATE
    n_needed = math.ceil(EVENTS_TO_VALIDATE * len(outcome) / max(outcome.n_informative, 1))
    verdict = (
        f"With {outcome.informative_text()}, this cohort is "
        f"{'large enough' if enough else 'small'} "
        f"for a validation, which needs {EVENTS_TO_VALIDATE} "
        f"{'of each class' if len(outcome.informative) > 1 else 'events'}."
    )
    advice = (f"Expect wide intervals. About {n_needed:,} such patients would be enough.",)
    return SampleSize(enough, n_needed, verdict, () if enough else advice)


def patients_per_term(r_squared: float, largest: float) -> float:
    """Enough for little shrinkage, and for little optimism in the explained variation."""
    shrinkage = max(SHRINKAGE, r_squared / (r_squared + OPTIMISM * largest))
    return 1 / ((shrinkage - 1) * math.log(1 - r_squared / shrinkage))


def _count_terms(cohort: Cohort, settings: Settings) -> tuple[int, int]:
    """Of a regression on the candidate features, and how many are genes.

    Features that a member would screen by the outcome count, as they are candidates too.
    """
    few = cohort.take(np.arange(0, len(cohort), len(cohort) // MOST_PROFILED + 1))
    schema = Schema.of(few)
    unscreened = Settings(min_gene_frequency=settings.min_gene_frequency, max_features=100_000)
    used = usable_features(schema, schema.values(few.table), few.outcome, unscreened)
    terms = np.array([max(len(levels) - 1, 1) for levels in schema.levels], dtype=int)
    genes = np.array([feature.gene for feature in schema.features], dtype=bool)
    return int(terms[used].sum()), int((used & genes).sum())
