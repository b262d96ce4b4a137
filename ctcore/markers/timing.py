"""Whether the columns that a comparison rests on were known when follow-up began.

A patient has to live long enough to get a later treatment or to respond to one, so a comparison by
such a column flatters it. That cannot be put right without knowing when the column was known, and
so the work stops for a landmark or for the user's word.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ctcore.cohort.cohort import DAYS_IN, Cohort, Feature
from ctcore.cohort.select import filters_in, parse
from ctcore.errors import InputError, Question
from ctcore.evaluation.columns import MAX_LEVELS, NOT_BASELINE, feature_of, why_not_baseline
from ctcore.intake.suggest.features import reasons_against
from ctcore.intake.suggest.names import known_at_start, reason_by_name
from ctcore.intake.suggest.responses import meaning_of
from ctcore.intake.suggest.vocabulary import days_in_name, has
from ctcore.lexicon.names import YES_NO, level_key, words
from ctcore.notices import Notice
from ctcore.survival.arrays import Mask
from ctcore.survival.immortal_time import MARKER, TREATMENT, spared_at_first
from ctcore.survival.regression.cox import RiskSets

OPTION = "at_baseline"
# What is given or not in the course of care, unlike a trial's `arm` or `drug`.
THERAPY = (
    r"\w*therapy|chemo\w*|radio|radiation|c?c?rt|xrt|surgery|resect(ed|ion)(?! status| margin)"
    r"|\w+(ectomy|[uiol]mab|[ie]nib|parib|platin|taxel|domide?|rubicin|citabine|citidine|xifen)"
    r"|transplant\w*|(allo|auto)?h?sct|tpl|maintenance|consolidation|adjuvant|salvage"
)
BEFOREHAND = r"neo ?adjuvant|history|past"
ABSENT = {"none", "never", "negative", "absent", "untreated", "not given", "observation"}


@dataclass(frozen=True)
class _Doubt:
    """`sign` is a clause. One that is `shown` by the outcomes stands whatever the landmark."""

    feature: Feature
    sign: str
    shown: bool = False


def check_timing(
    cohort: Cohort,
    at_baseline: Sequence[str],
    *,
    arm: str | None = None,
    compared: Sequence[str] = (),
    covariates: Sequence[str] = (),
) -> list[Notice]:
    """What must be said of the columns that may come after baseline, or else a `Question`.

    The `arm` and the columns `compared` make groups, and are judged by their early events as well
    as their names. The `covariates` and the cohort's filters are judged by name. `at_baseline` are
    the columns that the user vouches for.
    """
    vouched = {feature_of(cohort, column).name for column in at_baseline}
    doubts = list(_filter_doubts(cohort))
    for column in dict.fromkeys([*filter(None, [arm]), *compared, *covariates]):
        feature, grouping = feature_of(cohort, column), column == arm or column in compared
        by_events = _by_early_events(cohort, feature, column == arm) if grouping else None
        if doubt := by_events or _by_name(cohort, feature, therapies=grouping):
            doubts.append(doubt)

    landmark = cohort.roles.landmark
    unsettled = [
        doubt
        for doubt in doubts
        if doubt.feature.name not in vouched and (doubt.shown or not landmark)
    ]
    if unsettled:
        raise _question(cohort, unsettled)
    return [_notice(doubt, None if doubt.feature.name in vouched else landmark) for doubt in doubts]


def comes_later(cohort: Cohort, column: str) -> bool:
    """Whether the reader would take it for an outcome or a later measurement, with no landmark."""
    feature = feature_of(cohort, column)
    if _always_at_baseline(cohort, feature):
        return False
    name, values = feature.name, cohort.table[feature.name].dropna().unique()
    if len(values) > 1:
        reasons = reasons_against(
            cohort.table[[name]], {name: feature.kind}, cohort.labels, {}, set()
        )
        reason = reasons.get(name)
    elif any(isinstance(value, str) and len(value) > 1 and meaning_of(value) for value in values):
        return True  # a filter has left one response
    else:
        reason = reason_by_name(name, feature.label)
    return bool(NOT_BASELINE.search(reason or "") or why_not_baseline(cohort, column))


def names_a_therapy(feature: Feature) -> bool:
    text = f"{words(feature.name)} {words(feature.label)}"
    earlier = has(BEFOREHAND, text) or known_at_start(feature.name, feature.label, 0)
    return has(THERAPY, text) and not earlier


def _always_at_baseline(cohort: Cohort, feature: Feature) -> bool:
    """A gene, or a factor such as the stage that the reader recognised and did not set aside."""
    meaning = cohort.meanings.get(feature.name)
    factor = meaning is not None and meaning.baseline and feature in cohort.features
    return feature.gene or (factor and not reason_by_name(feature.name, ""))


def _filter_doubts(cohort: Cohort) -> Iterator[_Doubt]:
    for rule in cohort.selection:
        for text in filters_in(rule)[0]:
            with suppress(InputError):  # a saved cohort may no longer have the column
                column = parse(text, list(cohort.table.columns), cohort.labels).column
                if doubt := _by_name(cohort, feature_of(cohort, column), therapies=False):
                    label = doubt.feature.label
                    chosen = f"The patients were chosen by {label}, and {doubt.sign}"
                    yield replace(doubt, sign=chosen)


def _by_name(cohort: Cohort, feature: Feature, *, therapies: bool) -> _Doubt | None:
    roles, label = cohort.roles, feature.label
    if feature.name in (roles.event, *roles.time):
        return _Doubt(feature, f"{label} is the outcome itself", shown=True)
    if comes_later(cohort, feature.name):
        named = days_in_name(words(feature.name)) or 0
        landmark = (roles.landmark or 0) * DAYS_IN[cohort.time_unit] if cohort.time_unit else np.inf
        return _Doubt(feature, f"{label} seems to be known only later", 0 < landmark < named)
    if therapies and cohort.outcome.timed and names_a_therapy(feature):
        carriers = _carriers(cohort, feature)
        if carriers and np.any(carriers, axis=0).sum() < cohort.table[feature.name].count():
            return _Doubt(feature, f"{label} is a treatment that may have begun after the start")
    return None


def _by_early_events(cohort: Cohort, feature: Feature, is_arm: bool) -> _Doubt | None:
    known = cohort.table[feature.name].notna().to_numpy()
    if not cohort.outcome.timed or feature.name == cohort.roles.event:
        return None
    if _always_at_baseline(cohort, feature):
        return None
    survival = cohort.survival.take(known)
    if not survival.ended.any():
        return None
    groups = [group[known] for group in _carriers(cohort, feature)]
    if is_arm:
        groups += [~group for group in groups]
    sets = RiskSets(survival.time, survival.ended, survival.entry)
    evidence = TREATMENT if is_arm or names_a_therapy(feature) else MARKER
    for group in groups:
        if until := spared_at_first(sets, group, evidence):
            period = f"{float(f'{until:.2g}'):g} {cohort.time_unit or 'time units'}"
            sign = (
                f"One group of {feature.label} has next to no events in the first {period}, and "
                "then catches up, as when patients join it only later"
            )
            return _Doubt(feature, sign, shown=True)
    return None


def _carriers(cohort: Cohort, feature: Feature) -> list[Mask]:
    """Those who have something: each level but one that says no, or any amount above zero."""
    cells = cohort.table[feature.name]
    if feature.kind != "category":
        has_none = cells.nunique() == 2 or cells.min() == 0
        return [(cells > cells.min()).to_numpy()] if has_none else []
    levels = cells.value_counts().index[:MAX_LEVELS]
    return [(cells == level).to_numpy() for level in levels if not _says_no(level)]


def _says_no(level: str) -> bool:
    text = words(level)
    return YES_NO.get(level_key(level)) == 0 or text in ABSENT or has("^(no|not|without)", text)


def _question(cohort: Cohort, doubts: list[_Doubt]) -> Question:
    signs = " ".join(f"{doubt.sign}." for doubt in doubts)
    columns = dict.fromkeys(doubt.feature.name for doubt in doubts)
    if not cohort.outcome.timed:
        prompt = f"{signs} A difference may show that alone. Was it known before treatment began?"
        return Question(prompt, OPTION, columns)
    which = "a later landmark" if cohort.roles.landmark else "a landmark"
    prompt = (
        f"{signs} Patients had to live long enough to get such a value, which alone can make a "
        "difference. If it was known when follow-up began, say so. If not, start the clock at "
        f"{which} by which it was known."
    )
    return Question(prompt, OPTION, columns, instead=["landmark"])


def _notice(doubt: _Doubt, landmark: float | None) -> Notice:
    label, columns = doubt.feature.label, [doubt.feature.name]
    if landmark:
        text = (
            f"{label} is taken as known by the landmark of {landmark:g}. A patient who got their "
            "value only after that still flatters their group."
        )
        return Notice("known_by_landmark", text, columns=columns)
    text = f"{label} was stated to be known when follow-up began."
    if doubt.shown:
        return Notice("late_by_outcomes", f"{doubt.sign}. {text}", columns=columns)
    return Notice("stated_at_baseline", text, level="note", columns=columns)
