"""Compare the transformer with its baselines: trained by a recipe, or a saved model as it is."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ctcore.analyses.benefit.model import BenefitModel, load_any_model
from ctcore.analyses.benefit.validation import SignatureValidation
from ctcore.analyses.compare.options import Options
from ctcore.analyses.request import Inputs
from ctcore.errors import InputError
from ctcore.evaluation.centre import centre_name, is_result, sendable
from ctcore.evaluation.columns import feature_of
from ctcore.evaluation.compare.evaluate import evaluate
from ctcore.evaluation.results import Evaluation
from ctcore.evaluation.sample_size import check_sample_size, check_validation_size
from ctcore.evaluation.validate.outside import check_recalibration, recalibrate, recalibrations
from ctcore.files import refuse_foreign, write_atomically
from ctcore.notices import Notice, concerning, option_in
from ctcore.training.saved.storage import check_destination, save_model

SWEPT = Notice(
    "sweep",
    "The best of many settings is partly the luckiest, so its C-index is not one to publish.",
)


open_model = load_any_model


def run(options: Options, inputs: Inputs) -> Evaluation | SignatureValidation:
    """The comparison, or the test of a saved benefit signature."""
    model: object = inputs.model
    of_trial = options.flags(*Options.TRIAL)
    if not isinstance(model, BenefitModel):
        if of_trial:
            text = "An option is for a benefit signature, and this model is none."
            raise InputError(text, options=[option_in(of_trial[0]), "model"])
        return _compare(options, inputs)
    if inputs.recipe:
        raise InputError("A model of risk cannot start from a benefit signature.", options=["from"])
    if others := [option_in(flag) for flag in options.flags() if flag not in of_trial]:
        text = "An option does not apply to a benefit signature. Leave it out."
        raise InputError(text, options=others[:1])
    return model.validate(inputs.cohort, **{name: getattr(options, name) for name in Options.TRIAL})


def restore(
    record: dict[str, Any], options: Options, inputs: Inputs
) -> Evaluation | SignatureValidation:
    """A signature's test trains nothing, and so is run again."""
    return Evaluation.from_json(record) if "models" in record else run(options, inputs)


def _compare(options: Options, inputs: Inputs) -> Evaluation:
    """With `recalibrate`, a recalibrated copy of the model is saved there too."""
    cohort, saved = inputs.training_cohort, None if inputs.recipe else inputs.model
    if options.recalibrate:
        if saved is None:
            raise InputError("Only a saved model can be recalibrated.", options=["model"])
        check_destination(options.recalibrate)
        check_recalibration(saved, cohort)
    centre = None if options.centre is None else centre_name(options.centre)
    if saved is None and (options.result or centre):
        raise InputError("A centre's result is that of a saved model.", options=["model"])
    if options.result:
        refuse_foreign(Path(options.result), "a validation's result", is_result)
    as_it_is = {"model": saved, "seed": inputs.seed, "on_progress": inputs.on_progress}
    how: dict[str, Any] = inputs.training() if inputs.recipe else as_it_is
    evaluation = evaluate(
        cohort, plan=options, others=inputs.rest, scheduler=inputs.scheduler, **how
    )
    size = check_validation_size(cohort)
    if inputs.recipe:
        size = check_sample_size(cohort, how["settings"], transfer=inputs.transfers)
    # The intervals already show what a small cohort costs a comparison.
    notices = [*evaluation.notices, Notice("sample_size", size.describe(), level="note")]
    named = (*options.markers, *options.scores, *options.base, *options.subgroups)
    used = [*cohort.features, *(feature_of(cohort, column) for column in named)]
    notices += concerning(cohort.warnings, [f.name for f in used])
    if evaluation.sweep:
        notices.append(SWEPT)
    if result := evaluation.centre_result:
        result = replace(result, centre=centre or result.centre, cautions=sendable(notices))
        evaluation = replace(evaluation, centre_result=result)
    if options.result:
        notices.append(_save_result(evaluation, Path(options.result)))
    if options.recalibrate and saved is not None:
        updated = recalibrate(saved, cohort)
        save_model(updated, options.recalibrate)
        where = f"It is in {options.recalibrate}."
        done = Notice("saved", "A recalibrated model was saved.", level="note", private=where)
        notices += [recalibrations(updated)[-1], done]
    return replace(evaluation, notices=tuple(dict.fromkeys(notices)))


def _save_result(evaluation: Evaluation, path: Path) -> Notice:
    if evaluation.centre_result is None:
        raise InputError(
            "The model learned from these patients, so this is no outside validation to pool. Use "
            "other patients, or save no result.",
            options=["result"],
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, evaluation.centre_result.to_bytes())
    text = "The result was saved, as aggregates that you can read before you send them."
    return Notice("result_saved", text, level="note", private=f"It is in {path}.")
