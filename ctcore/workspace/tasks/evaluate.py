"""Compare the transformer with its baselines: trained by a recipe, or the job's model as it is."""

from functools import partial
from typing import Any

from ctcore.evaluation.evaluate import evaluate
from ctcore.evaluation.plan import Plan
from ctcore.workspace.recipe import Recipe
from ctcore.workspace.work import Work


def run(work: Work) -> dict[str, Any]:
    plan = Plan(**work.options["plan"])
    judge = partial(
        evaluate, work.cohort, plan=plan, others=work.rest, on_progress=work.on_progress
    )
    if work.options["recipe"] is None:
        return judge(model=work.model).to_json()
    recipe = Recipe(**work.options["recipe"])
    transfer = work.transfer(recipe)
    return judge(recipe.settings(), seed=recipe.seed, device=recipe.device, **transfer).to_json()
