"""Read a column as two arms, and decide what they may fairly be compared by."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ctcore.analyses.benefit.balance import unbalanced
from ctcore.analyses.benefit.trial import Trial
from ctcore.cohort.cohort import Cohort, Feature
from ctcore.errors import InputError
from ctcore.evaluation.columns import NOT_BASELINE, column_labels, feature_of
from ctcore.intake.suggest.features import reasons_against
from ctcore.intake.suggest.vocabulary import BEFORE_BASELINE, has
from ctcore.lexicon.names import YES_NO, counted, listing, plain_key, words
from ctcore.markers.timing import comes_later, names_a_therapy
from ctcore.markers.vocabulary import Vocabulary
from ctcore.notices import Notice
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Mask

# A feature that explains more of the arm than this is the arm under another name, such as a dose.
MOST_EXPLAINED = 0.6
MOST_ARMS = 12
ARM_NAME = re.compile(r"\b(arms?\b|trt|treat|rx\b|tx\b|drug|regimen|randomi)")
# With one of these, a name is of what came of a treatment.
RESULT = r"respon\w+|outcome|ongoing|discontinu\w+|stop\w*|end|duration|cycles|toxicity|failure"


def as_trial(
    cohort: Cohort,
    arm: str,
    control: object,
    *,
    randomised: bool = False,
    propensity: bool | Sequence[str] | None = None,
) -> Trial:
    """The two values of the column `arm`. `propensity` asks for weights, and may name columns."""
    cohort.require_outcome()
    vocabulary = Vocabulary(cohort)
    arm = vocabulary.column(arm)
    cells, label, notices = arms_of(cohort, arm), feature_of(cohort, arm).label, []
    names = _two_arms(vocabulary, arm, cells, str(control))
    if n_missing := int(cells.isna().sum()):
        text = f"{counted(n_missing, 'patient')} without a value in {label} are left out."
        notices.append(Notice("no_arm", text, level="note", columns=[arm]))
        cohort = cohort.take(cells.notna().to_numpy())
    treated = (cells.dropna() == names[1]).to_numpy()
    _check_events(cohort, treated, arm, names)
    if isinstance(propensity, bool):
        propensity = () if propensity else None
    confounders = None if propensity is None else vocabulary.columns(propensity)
    if arm in (confounders or ()):
        raise InputError(f"The propensity is the chance of {arm}, so it cannot be learned from it.")
    if cohort.roles.landmark:
        text = (
            "Only patients who reached the landmark are compared. If the treatment changed who "
            "did, the arms are no longer alike, even in a randomised trial."
        )
        notices.append(Notice("arms_at_landmark", text))
    if cohort.table[arm].dtype != object:
        names = f"{label} = {names[0]}", f"{label} = {names[1]}"
    return trial_of(cohort, arm, names, treated, randomised, confounders, notices)


def trial_of(
    cohort: Cohort,
    arm: str,
    names: tuple[str, str],
    treated: Mask,
    randomised: bool = False,
    confounders: tuple[str, ...] | None = None,
    notices: Sequence[Notice] = (),
) -> Trial:
    """`names` are the control's and the treatment's. Unlike arms get weights, unless randomised."""
    features = [feature for feature in cohort.features if feature.name != arm]
    late = _late(cohort, features)
    stand_ins = [name for name in _stand_ins(cohort, features, treated) if name not in late]
    left_out = {
        "may have been measured after treatment began": late,
        "all but tells the arm": stand_ins,
    }
    notes = [
        Notice(
            "no_marker", f"Not used as a marker, since it {why}: {listing(found)}.", level="note"
        )
        for why, found in left_out.items()
        if found
    ]
    dropped = {*late, *stand_ins}
    kept = tuple(feature for feature in features if feature.name not in dropped)
    trial = Trial(
        cohort=replace(cohort, features=kept),
        arm=arm,
        control=names[0],
        treatment=names[1],
        treated=treated,
        randomised=randomised,
        confounders=confounders,
        stand_ins=tuple(name for name in stand_ins if name not in (confounders or ())),
        notices=(*notices, *notes),
    )
    if trial.weighted or randomised or not unbalanced(trial.balance):
        return trial
    return replace(trial, confounders=())


def names_a_treatment(feature: Feature) -> bool:
    """Whether a column's name is that of a treatment, and not of an earlier one or of a result."""
    text = f"{words(feature.name)} {words(feature.label)}"
    named = ARM_NAME.search(text) or names_a_therapy(feature)
    return bool(named) and not feature.gene and not has(f"{RESULT}|{BEFORE_BASELINE}|start", text)


def possible_arms(cohort: Cohort) -> list[str]:
    """The columns with a few values, treatments first. No gene and no outcome is among them."""
    genes = {feature.name for feature in cohort.features if feature.gene}
    names = [name for name in column_labels(cohort) if name not in genes]
    few = [name for name in names if 2 <= cohort.table[name].nunique() <= MOST_ARMS]
    treatments = [name for name in few if names_a_treatment(feature_of(cohort, name))]
    others = [name for name in few if name not in treatments and not comes_later(cohort, name)]
    return [name for name in treatments if name != cohort.roles.event] + others


def arms_of(cohort: Cohort, column: str) -> pd.Series:
    """The column as text."""
    cells = cohort.table[column]
    return cells if cells.dtype == object else cells.map("{:.15g}".format, na_action="ignore")


def _two_arms(vocabulary: Vocabulary, arm: str, cells: pd.Series, control: str) -> tuple[str, str]:
    counts = cells.value_counts()
    arms = listing(f"{name} ({n:,})" for name, n in counts.items())
    if len(counts) < 2:
        raise InputError(f"{arm} needs two arms, and among these patients it has {arms or 'none'}.")
    if len(counts) > 2:
        raise InputError(
            f"{arm} has {len(counts):,} arms, and a third arm cannot be compared: {arms}. Keep two "
            f"with a filter, such as {arm}!={counts.index[-1]}.",
            options=["where"],
        )
    if counts.min() < SMALLEST_CELL:
        raise InputError(f"Each arm needs {SMALLEST_CELL} patients, and {arm} has {arms}.")
    key = plain_key(YES_NO.get(plain_key(control), control))
    found = vocabulary.levels(arm, control) or [name for name in counts.index if name == key]
    if len(found) != 1:
        raise InputError(f"The control {control!r} is not one of the arms of {arm}: {arms}.")
    return found[0], next(name for name in counts.index if name != found[0])


def _check_events(cohort: Cohort, treated: Mask, arm: str, names: tuple[str, str]) -> None:
    outcome = cohort.outcome
    for rows, name in zip((~treated, treated), names, strict=True):
        if not (patients := outcome.take(rows)).n_informative:
            raise InputError(
                f"The arm {arm} = {name} has no {patients.scarcest}s among its "
                f"{counted(len(patients), 'patient')}, so no effect can be estimated."
            )
    if all(len(set(treated[rows])) == 1 for rows in outcome.by_stratum.values()):
        raise InputError(
            f"Patients are compared only within strata of {cohort.roles.strata}, and no stratum "
            "has both arms.",
            options=["strata"],
        )


def _late(cohort: Cohort, features: Sequence[Feature]) -> list[str]:
    """As the reader would judge them at time zero, whatever was included or whatever landmark."""
    kinds = {feature.name: feature.kind for feature in features if not feature.gene}
    reasons = reasons_against(cohort.table[list(kinds)], kinds, cohort.labels, {}, set())
    return [name for name in kinds if NOT_BASELINE.search(reasons.get(name, ""))]


def _stand_ins(cohort: Cohort, features: Sequence[Feature], treated: Mask) -> list[str]:
    arm, found = treated - treated.mean(), []
    for feature in features:
        cells = cohort.table[feature.name].to_numpy()
        if feature.kind == "category":
            codes = pd.factorize(cells)[0] + 1
        else:
            codes = np.where(np.isnan(cells), 0, 1 + (cells > np.fmin.reduce(cells)))
        sizes = np.bincount(codes)
        # A value that few patients share tells their arm by chance.
        explained = (np.bincount(codes, arm)[sizes >= 5] ** 2 / sizes[sizes >= 5]).sum()
        if feature.kind == "number" and (known := ~np.isnan(cells)).any():
            x = cells[known] - cells[known].mean()
            explained = max(explained, (x @ arm[known]) ** 2 / (x @ x or 1.0))
        if explained > MOST_EXPLAINED * (arm @ arm):
            found.append(feature.name)
    return found
