"""Compare the transformer with its baselines: trained by a recipe, or the job's model as it is."""

from typing import Any

from ctcore.evaluation.evaluate import evaluate
from ctcore.evaluation.plan import Plan
from ctcore.workspace.recipe import Recipe
from ctcore.workspace.work import Work


def run(work: Work) -> dict[str, Any]:
    cohort, plan = work.cohort, Plan(**work.options["plan"])
    if work.options["recipe"] is None:
        return evaluate(cohort, plan=plan, model=work.model, on_progress=work.on_progress).to_json()
    recipe = Recipe(**work.options["recipe"])
    return evaluate(
        cohort,
        recipe.settings(),
        plan=plan,
        seed=recipe.seed,
        device=recipe.device,
        on_progress=work.on_progress,
        **work.transfer(recipe),
    ).to_json()
