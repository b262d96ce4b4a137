"""A comparison as a job: its saved result, and the command that repeats it."""

from dataclasses import asdict

from ctcore.evaluation.plan import Plan
from ctcore.evaluation.results import Evaluation
from ctcore.workspace.commands import model_word
from ctcore.workspace.recipe import Recipe
from dashboard import job_panel, state

TASK = "evaluate"


def result(plan: Plan, recipe: Recipe | None, *, button: str) -> Evaluation | None:
    """Without a recipe, the open model is judged as it is. Until it is done, this shows the job."""
    found = job_panel.result(
        TASK,
        {"plan": asdict(plan), "recipe": recipe and asdict(recipe)},
        title="Comparison" if recipe else "Validation",
        button=button,
        command=command(plan, recipe),
        page="compare",
        with_model=recipe is None,
    )
    return None if found is None else Evaluation.from_json(found)


def command(plan: Plan, recipe: Recipe | None) -> str:
    view = state.view()
    flags = recipe.flags() if recipe else []
    if view.model and not recipe:
        flags = [f"--model={model_word(view.workspace, view.model.id)}"]
    return state.command(TASK, *flags, *plan.flags())
