"""Train a model by a recipe, and put it in the workspace."""

from typing import Any

from ctcore.training.train import train
from ctcore.workspace.models import add_model
from ctcore.workspace.recipe import Recipe
from ctcore.workspace.work import Work


def run(work: Work) -> dict[str, Any]:
    job, recipe = work.job, Recipe(**work.options)
    model = train(
        work.cohort,
        recipe.settings(),
        seed=recipe.seed,
        device=recipe.device,
        on_progress=work.on_progress,
        **work.transfer(recipe),
    )
    kind = "Transfer model" if recipe.transfers else "Model"
    entry = add_model(
        work.workspace,
        model,
        f"{kind} · {job.detail}",
        cohort=job.cohort,
        # It outlives its starting model, but not the cohorts whose patients it lists.
        derived_from=tuple(id for id in job.derived_from if id != recipe.start),
        options=job.options,
        command=job.command,
    )
    return {"model": entry.id}
