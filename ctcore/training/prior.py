"""What the lexicon expects of a cohort's columns. No outcome's value has any part in it."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.lexicon.cancers import require_cancer_type, types_in_column
from ctcore.lexicon.factors import SETTINGS, Setting
from ctcore.lexicon.meaning import Meaning
from ctcore.lexicon.names import words
from ctcore.training.fit.constants import OTHER_CAUSES_SHARE
from ctcore.training.lending.member import UNSTATED_IMMUNOTHERAPY
from ctcore.training.use import ScoringOptions

BLOOD_CANCER = re.compile(r"Leukemia|Lymphoma|Myelo|Mature|Histiocytosis|Mastocytosis")
CANCER_COLUMN = re.compile(r"cancer|(tumou?r|cancer) type|oncotree.*|disease|diagnosis")
NOT_ANY_DEATH = re.compile(
    r"progress|relaps|recur|disease|specific|metasta|event|failure|\b([pdre]|dm)f[si]\b|\b[cd]ss\b"
)
# The position from which a factor says that the cancer has spread, and how many make it advanced.
SPREAD_FROM = {"stage": 4, "m_stage": 1, "metastasis": 1, "extent": 2}
MOSTLY = 0.5


@dataclass(frozen=True)
class Prior:
    """Each recognised column's expected log hazard ratio, for one standard deviation.

    With no `setting`, the effects lie between those of early and of advanced solid cancer.
    """

    effects: dict[str, float]
    setting: Setting | None


def prior_for(cohort: Cohort, use: ScoringOptions) -> Prior:
    """The effects in the setting that `use` states, or else in the one that the columns suggest.

    For a file without outcomes, they are the effects on death.
    """
    meanings = {feature.name: feature.meaning for feature in cohort.features if feature.meaning}
    if not meanings:
        return Prior({}, None)
    setting = _setting(cohort, meanings, use)
    weights = np.array([0.5, 0.5, 0]) if setting is None else np.equal(SETTINGS, setting)
    on_immunotherapy = float(use.treatment == "immunotherapy")
    if use.treatment is None and setting in (None, "advanced"):
        on_immunotherapy = UNSTATED_IMMUNOTHERAPY
    outcome = cohort.known_outcome
    any_death = outcome is None or (
        outcome.is_plain_survival and not NOT_ANY_DEATH.search(words(cohort.endpoint))
    )
    effects = {}
    for name, meaning in meanings.items():
        effect = float(weights @ meaning.effect) + on_immunotherapy * meaning.immunotherapy
        if meaning.other_causes and not any_death:
            effect *= OTHER_CAUSES_SHARE
        if effect:
            effects[name] = effect
    return Prior(effects, setting)


def _setting(cohort: Cohort, meanings: dict[str, Meaning], use: ScoringOptions) -> Setting | None:
    cancer = require_cancer_type(use.cancer) if use.cancer else _commonest_cancer(cohort)
    hints = {meaning.setting for meaning in meanings.values()}
    if BLOOD_CANCER.search(cancer) if cancer else "blood" in hints and "advanced" not in hints:
        return "blood"
    if use.setting:
        return "early" if use.setting == "early" else "advanced"
    if use.treatment == "immunotherapy" or "advanced" in hints:
        return "advanced"
    spread = []
    for name, meaning in meanings.items():
        amounts = meaning.amounts(cohort.table[name])
        # Two groups of stages, coded 0 and 1, do not say which stages they are.
        placed = meaning.form == "levels" or meaning.factor != "stage" or np.nanmax(amounts) > 2
        if meaning.factor in SPREAD_FROM and placed and np.isfinite(amounts).any():
            spread.append(np.mean(amounts[np.isfinite(amounts)] >= SPREAD_FROM[meaning.factor]))
    if not spread:
        return None
    return "advanced" if max(spread) >= MOSTLY else "early"


def _commonest_cancer(cohort: Cohort) -> str | None:
    counts: Counter[str] = Counter()
    for name in cohort.table.select_dtypes(object):
        if CANCER_COLUMN.fullmatch(words(name)):
            cells = cohort.table[name].dropna().astype(str)
            counts.update(cells.map(types_in_column(cells.unique())).dropna())
    return counts.most_common(1)[0][0] if counts else None
