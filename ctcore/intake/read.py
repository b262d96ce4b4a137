"""Files to a cohort. The dashboard, the command line and the API all come through here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.cohort.meanings import labelled
from ctcore.cohort.reading import Reading
from ctcore.cohort.select import split
from ctcore.cohort.storage import SUFFIX, load_cohort
from ctcore.cohort.target import ModelFeatures
from ctcore.errors import InputError, Question
from ctcore.intake.columns import resolve, with_missing
from ctcore.intake.later import as_trained_on, carried, recorded, switched_off
from ctcore.intake.meanings import with_directions
from ctcore.intake.options import ReadOptions
from ctcore.intake.reader import Reader
from ctcore.intake.sources.cdisc import one_parameter
from ctcore.intake.sources.load import load_source
from ctcore.intake.sources.source import SourceFiles
from ctcore.intake.suggest.checks import code_warnings, with_leak_warnings
from ctcore.intake.suggest.strong import UNCONFIRMED
from ctcore.lexicon.names import listing
from ctcore.notices import Notice


def read_cohort(
    path: Path | str,
    *,
    need_outcome: bool = True,
    model_features: Sequence[Feature] = (),
    **options: Any,
) -> Cohort:
    """A cohort, from a table or from a cBioPortal folder or archive.

    Parameters
    ----------
    path
        The file or folder.
    need_outcome
        False keeps every patient, to score them. The cohort then has outcomes only if all do.
    model_features
        A model's `features`. The file is then read as that model's cohort was: for its outcome, in
        its time unit, and with its landmark, missing codes, variants and exclusions.
    options
        Those of the command line, such as `endpoint="PFS"`. They overrule the model's reading.
    """
    return read_split(path, ReadOptions(**options), need_outcome, model_features)[0]


def read_split(
    path: Path | str,
    options: ReadOptions,
    need_outcome: bool = True,
    model_features: Sequence[Feature] = (),
) -> tuple[Cohort, Cohort]:
    """The patients who pass `options.where`, and the rest."""
    if Path(path).suffix == SUFFIX:
        return _reopen(Path(path), options)
    source = load_source(Path(path).expanduser(), options)
    if options.copy_number and source.copy_number is None:
        raise InputError(f"{source.name} has no discrete copy-number calls (data_cna.txt).")
    chosen, rest = from_source(source, options, need_outcome, model_features)
    if need_outcome and not (model_features or options.features) and (names := unconfirmed(chosen)):
        raise Question(
            f"{listing(names)}: strongly tied to the outcome, in the way that an event or a "
            "treatment during follow-up is. Include each that was known when follow-up began, and "
            "exclude the others.",
            "include",
            names,
            instead=["exclude"],
        )
    return chosen, rest


def unconfirmed(cohort: Cohort) -> list[str]:
    """The strong columns that act like later events, and of which the user has said nothing."""
    return [column.name for column in cohort.unused if column.reason == UNCONFIRMED]


def _reopen(path: Path, options: ReadOptions) -> tuple[Cohort, Cohort]:
    fixed = vars(replace(options, where=(), time_unit=None, exclude=(), own_reading=False))
    if given := [name for name, value in fixed.items() if value]:
        raise InputError(
            "A saved cohort has been read already, so this cannot apply.", options=given
        )
    cohort = load_cohort(path)
    if off := resolve(options.exclude, cohort.table, cohort.labels):
        reading = replace(cohort.reading, exclude=(*cohort.reading.exclude, *off))
        cohort = replace(switched_off(cohort, off, "Switched off"), reading=reading)
    return split(replace(cohort, time_unit=options.time_unit or cohort.time_unit), options.where)


def from_source(
    source: SourceFiles,
    options: ReadOptions,
    need_outcome: bool = True,
    model_features: Sequence[Feature] = (),
) -> tuple[Cohort, Cohort]:
    """As `read_split`, but a column that is yet to be confirmed is only set aside."""
    model_features = () if options.own_reading else model_features
    target = model_features.target if isinstance(model_features, ModelFeatures) else None
    notices: list[Notice] = []
    if target:
        options, notices = carried(source, options, target, need_outcome=need_outcome)
    table, remaining, endpoint = one_parameter(with_missing(source.table, options.missing), options)
    reader = Reader(
        replace(source, table=table), remaining, model_features, scoring=not need_outcome
    )
    cohort = reader.with_outcome() if need_outcome else reader.for_scoring()
    if endpoint and not (options.response or options.competing_values):
        cohort = replace(cohort, endpoint=endpoint)
    if options.endpoint_name:
        cohort = replace(cohort, endpoint=options.endpoint_name)
    if target:
        cohort = replace(cohort, warnings=(*notices, *cohort.warnings))
    cohort = recorded(cohort, source, options, for_model=target is not None)
    cohort = with_directions(cohort, options, target.reading if target else Reading())
    chosen, rest = split(cohort := labelled(cohort), remaining.where)
    if isinstance(model_features, ModelFeatures):
        chosen, rest = as_trained_on(chosen, rest, cohort, options, model_features)
    if need_outcome:
        if not chosen.outcome.n_informative:
            raise chosen.outcome.nothing_to_learn(chosen.roles.event or "this file")
        numbers = [feature.name for feature in chosen.features if feature.kind == "number"]
        codes = code_warnings(chosen.table[[*numbers, *chosen.roles.time]])
        chosen = replace(chosen, warnings=(*chosen.warnings, *chosen.outcome.cautions(), *codes))
    said = (n.with_labels(chosen.labels) if n.level == "caution" else n for n in chosen.warnings)
    chosen = replace(chosen, warnings=tuple(said))
    return with_leak_warnings(chosen) if need_outcome else chosen, rest
