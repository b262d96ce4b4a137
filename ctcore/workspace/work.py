"""What a task is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ctcore.cohort.cohort import Cohort
from ctcore.progress import OnProgress
from ctcore.training.storage import load_model
from ctcore.training.trained import Model
from ctcore.workspace.cohorts import OpenCohort, open_cohort
from ctcore.workspace.entry import Entry
from ctcore.workspace.recipe import Recipe
from ctcore.workspace.store import Workspace


@dataclass(frozen=True)
class Work:
    workspace: Workspace
    job: Entry
    on_progress: OnProgress

    @property
    def options(self) -> dict[str, Any]:
        return self.job.options

    @property
    def cohort(self) -> Cohort:
        return self._open.chosen

    @property
    def rest(self) -> Cohort | None:
        return self._open.rest

    @cached_property
    def model(self) -> Model | None:
        return self._load(self.job.model)

    def transfer(self, recipe: Recipe) -> dict[str, Any]:
        """The keyword arguments of `train` that say where a recipe starts from."""
        return {
            "start": self._load(recipe.start),
            "rename": recipe.rename,
            "pretrain_on": self.rest if recipe.pretrain_on_rest else None,
            "snapshot": recipe.snapshot,
        }

    @cached_property
    def _open(self) -> OpenCohort:
        return open_cohort(self.workspace, self.workspace.get("cohorts", self.job.cohort))

    def _load(self, model_id: str | None) -> Model | None:
        if model_id is None:
            return None
        return load_model(self.workspace.model_folder(self.workspace.get("models", model_id).id))
