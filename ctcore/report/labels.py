"""Names for a reader, in place of a file's own for its columns and its endpoint."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ctcore.analyses.groups.result import Groups
from ctcore.cohort.cohort import Cohort, Feature
from ctcore.figures.options import Style
from ctcore.intake.suggest.checks import LEAKS, with_leak_warnings
from ctcore.lexicon.names import readable
from ctcore.training.recognition.seen import TrainingCohort
from ctcore.training.trained import Model

# For an endpoint that the file knows only by a code, as in `status = 2`.
UNNAMED = "Event of interest"
# Among the labels, this stands for the outcome's column where there is none.
ENDPOINT = "endpoint"


def with_labels(cohort: Cohort, labels: Mapping[str, str]) -> Cohort:
    """With these labels by column, and a `readable` one for any other that has only its name.

    That of the outcome's own column names the endpoint.
    """
    stated, endpoint = {}, UNNAMED if is_a_code(cohort) else cohort.endpoint
    for name, label in labels.items():
        if name.casefold() == (cohort.roles.event or ENDPOINT).casefold():
            endpoint = label
        else:
            stated[cohort.column(name)] = label
    genes = {feature.name for feature in cohort.features if feature.gene}
    known = cohort.labels | {feature.name: feature.label for feature in cohort.features}
    bare = (name for name in cohort.table if name not in genes and known.get(name, name) == name)
    new = {name: readable(name) for name in bare} | stated
    features = tuple(replace(f, label=new.get(f.name, f.label)) for f in cohort.features)
    cohort = replace(cohort, features=features, labels=cohort.labels | new, endpoint=endpoint)
    # A comparison looks for leaks again. In the same words, they are said once.
    has_leaks = any(notice.code in LEAKS for notice in cohort.warnings)
    return with_leak_warnings(cohort) if has_leaks else cohort


def is_a_code(cohort: Cohort) -> bool:
    return cohort.endpoint.startswith(f"{cohort.roles.event} = ")


def labelled_like(features: Iterable[Feature], cohort: Cohort) -> tuple[Feature, ...]:
    """A model's features, under the labels that they have in the cohort."""
    labels = {feature.name: feature.label for feature in cohort.features}
    return tuple(replace(f, label=labels.get(f.name, f.label)) for f in features)


def groups_in_words(groups: Groups, style: Style) -> tuple[Groups, Style]:
    """With labels in place of columns' names, in the rule and in the names of its groups."""

    def in_words(text: str) -> str:
        for name in groups.division.columns:
            if (label := groups.cohort.labels.get(name, name)) not in text:
                text = label.join(re.split(rf"(?<![\w.:]){re.escape(name)}(?![\w.:])", text))
        return text

    names = {name: in_words(name) for name in groups.names} | style.group_names
    division = replace(groups.division, rule=in_words(groups.division.rule))
    return replace(groups, division=division), replace(style, group_names=names)


def with_endpoint(model: Model, old: str, new: str) -> Model:
    """The model with an endpoint renamed. It knows patients by their outcomes as it did before."""

    def renamed(source: TrainingCohort) -> TrainingCohort:
        listed = source.roster and source.roster.outcomes
        if not (source.roster and listed and old in (listed.endpoint, Cohort.endpoint)):
            return source
        outcomes = replace(listed, endpoint=new)
        return replace(source, roster=replace(source.roster, outcomes=outcomes))

    if old == new:
        return model
    summary = model.summary
    summary = replace(summary, endpoint=new) if summary.endpoint == old else summary
    return replace(model, summary=summary, sources=tuple(map(renamed, model.sources)))
