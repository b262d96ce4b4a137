"""The arguments that name a cohort, a model and its training, and the reading of those."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ctcore.analyses.request import Inputs, Request
from ctcore.cli.output import notify, show_progress
from ctcore.errors import InputError
from ctcore.intake.options import ReadOptions
from ctcore.notices import Notice, cautions, concerning

if TYPE_CHECKING:
    from ctcore.cohort.cohort import Cohort, Feature
    from ctcore.training.trained import Model

MODEL_HELP = "a saved model, or the shipped atlas, pan-cancer or nsclc"


def add_cohort_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "cohort", metavar="COHORT", help="a table, or a cBioPortal study's folder or archive"
    )
    ReadOptions.add_arguments(parser)


def inputs_from(
    args: argparse.Namespace, request: Request, *, need_outcome: bool | None = True
) -> Inputs:
    """With `need_outcome` None, the patients with outcomes are taken, unless another is named."""
    if need_outcome is None:
        with suppress(InputError):
            inputs, patient = inputs_from(args, request), getattr(args, "patient", None)
            if patient is None or patient in inputs.cohort.table.index:
                return inputs
        need_outcome = False
    model = request.open_model()
    if model and not request.recipe:
        cohort, rest = _scored_cohort(
            args, getattr(model, "scorer", model), need_outcome=need_outcome
        )
    else:
        cohort, rest = cohort_from(args)
    if request.recipe:
        _caution(cohort, [feature.name for feature in cohort.features])
    scheduler = getattr(args, "scheduler", None)
    return Inputs(
        cohort=cohort, rest=rest, model=model, on_progress=show_progress, scheduler=scheduler
    )


def cohort_from(
    args: argparse.Namespace,
    *,
    need_outcome: bool = True,
    model_features: Sequence["Feature"] = (),
) -> tuple["Cohort", "Cohort"]:
    """The patients that `--where` chooses, and the rest. Cautions on them all are printed."""
    from ctcore.intake.read import read_split

    options = ReadOptions.from_arguments(args)
    chosen, rest = read_split(args.cohort, options, need_outcome, model_features)
    _caution(chosen, ())
    return chosen, rest


def _scored_cohort(
    args: argparse.Namespace, model: "Model", *, need_outcome: bool = True
) -> tuple["Cohort", "Cohort"]:
    """The patients that the model is to score, and the rest. It asks first if most is absent."""
    cohort, rest = cohort_from(args, need_outcome=need_outcome, model_features=model.known_features)
    _caution(cohort, model.features_among(cohort))
    model.values(cohort)
    match = model.match(cohort)
    if cohort.digest != model.summary.digest:
        notify([Notice("matched", match.describe(), level="note")])
    if match.mostly_absent and not model.use.allow_absent:
        lacking = [n for n in match.notices if n.code in ("features_absent", "near_names")]
        raise InputError(
            " ".join([match.describe_absence(), *lacking, "Or have it scored all the same."]),
            options=["map", "allow_absent"],
        )
    model.require_fit(cohort, judged=need_outcome)
    return cohort, rest


def _caution(cohort: "Cohort", columns: Sequence[str]) -> None:
    notify(cautions(concerning(cohort.warnings, columns)))
