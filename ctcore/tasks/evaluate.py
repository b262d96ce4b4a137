"""Compare the transformer with its baselines: trained by a recipe, or a saved model as it is."""

from ctcore.evaluation.plan import Plan
from ctcore.tasks.request import Inputs, Request, Result

Options = Plan


def run(request: Request, inputs: Inputs) -> Result:
    from ctcore.evaluation.evaluate import evaluate

    as_it_is = {"model": inputs.model, "seed": request.seed, "on_progress": inputs.on_progress}
    how = request.training(inputs) if request.recipe else as_it_is
    evaluation = evaluate(
        inputs.cohort, plan=request.options, others=inputs.rest, scheduler=inputs.scheduler, **how
    )
    return Result(value=evaluation, notices=evaluation.notices, record=evaluation.to_json())
