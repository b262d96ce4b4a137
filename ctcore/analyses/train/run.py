"""Train a model by a recipe."""

from dataclasses import replace

from ctcore.analyses.request import Inputs
from ctcore.analyses.train.options import Options
from ctcore.analyses.train.result import Trained
from ctcore.evaluation.sample_size import check_sample_size
from ctcore.training.saved.storage import check_destination, save_model
from ctcore.training.train import c_index_gain, train
from ctcore.training.trained import Model


def run(options: Options, inputs: Inputs) -> Trained:
    if options.out:
        check_destination(options.out)
    cohort, how = inputs.training_cohort, inputs.training()
    model = train(cohort, **how)
    if options.test_transfer:
        model = _with_transfer_tested(model, inputs)
    if cohort is not inputs.cohort:
        model = _as_trained_on(model, inputs)
    if options.out:
        save_model(model, options.out)
    borrows = bool(model.summary.transfer or model.summary.prior)
    size = check_sample_size(cohort, how["settings"], transfer=borrows)
    return Trained(model.summary, model, options.out, (size.notice,))


def _with_transfer_tested(model: Model, inputs: Inputs) -> Model:
    """Both ways of training are judged on the patients whom neither saw beforehand."""
    cohort, how, transfer = inputs.training_cohort, inputs.training(), model.summary.transfer
    start = how["start"]
    from_model = start.model is not None and not start.model.is_atlas
    if not (transfer and model.summary.held_out_c and (from_model or how["pretrain_on"])):
        return model
    how.update(start=None if from_model else start, pretrain_on=None, snapshot=0)
    without = train(cohort, **how)
    scores = [fitted.predict(cohort) for fitted in (model, without)]
    judged = (scores[0]["held_out"] & scores[1]["held_out"]).to_numpy()
    risks = (table["risk"].to_numpy()[judged] for table in scores)
    transfer = replace(transfer, pretraining_gain=c_index_gain(cohort.outcome.take(judged), *risks))
    return replace(model, summary=replace(model.summary, transfer=transfer))


def _as_trained_on(model: Model, inputs: Inputs) -> Model:
    """A model of some of a cohort's features still knows the whole cohort as its own."""
    digest = inputs.cohort.digest
    sources = (*model.sources[:-1], replace(model.sources[-1], digest=digest))
    summary = replace(model.summary, digest=digest)
    return replace(model, sources=sources, summary=summary)
