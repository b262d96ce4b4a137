"""What to run, and what it is given. A command, a page and a queued job build the same request."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctcore.analyses import ANALYSES
from ctcore.analyses.recipe import Recipe
from ctcore.errors import InputError
from ctcore.figures.options import Style
from ctcore.notices import option_in
from ctcore.options import OptionSet
from ctcore.progress import OnProgress
from ctcore.training.settings import NOTHING
from ctcore.training.use import ScoringOptions

if TYPE_CHECKING:
    from ctcore.cohort.cohort import Cohort
    from ctcore.training.trained import Model

# The options that name a place to write. Only a command has them: a job writes to the workspace.
DESTINATIONS = ("out", "recalibrate", "result")


@dataclass(frozen=True)
class NoOptions(OptionSet):
    pass


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """`rest` are the patients whom the cohort's filters leave out.

    With a `recipe` a model is to be trained, and `model` is where it starts from. Without one it
    starts from prior knowledge, which assumes what `use` says, unless it is to learn `alone`.
    `earlier` is the record of a job that did the same work in another style, or parts of it.
    """

    cohort: "Cohort"
    rest: "Cohort | None" = None
    model: "Model | None" = None
    recipe: Recipe | None = None
    use: ScoringOptions = field(default_factory=ScoringOptions)
    alone: bool = False
    seed: int = 0
    on_progress: OnProgress | None = None
    scheduler: str | None = None
    earlier: dict[str, Any] = field(default_factory=dict)

    @property
    def transfers(self) -> bool:
        return self.recipe is not None and (self.model is not None or self.recipe.pretrain_on_rest)

    @property
    def training_cohort(self) -> "Cohort":
        """The cohort, without the features that the recipe leaves out."""
        return self.recipe.restricted(self.cohort) if self.recipe else self.cohort

    def training(self) -> dict[str, Any]:
        """The keyword arguments of `train` that the recipe stands for."""
        from ctcore.training.start import choose_start

        recipe, start = self.recipe or Recipe(), self.model
        if recipe.pretrain_on_rest and not self.rest:
            raise InputError(
                "Pre-training on the rest needs a filter that leaves some patients out.",
                options=["where"],
            )
        settings = recipe.settings(start.settings if start else None)
        cohort, rest = self.training_cohort, self.rest
        return {
            "settings": settings,
            "start": choose_start(cohort, settings, NOTHING if self.alone else start, self.use),
            "pretrain_on": recipe.restricted(rest) if rest and recipe.pretrain_on_rest else None,
            "snapshot": recipe.snapshot,
            "seed": self.seed,
            "device": recipe.device,
            "on_progress": self.on_progress,
        }


@dataclass(frozen=True, kw_only=True)
class Request:
    """`task` names a command. If it is one of `ANALYSES`, `options` are its `Options`.

    `model` names a saved model, which meets the cohort as `use` says. With a `recipe` a model is
    trained, and that one is where it starts from. One that learns `alone` uses no prior knowledge.
    """

    task: str
    options: Any = field(default_factory=NoOptions)
    recipe: Recipe | None = None
    model: str | None = None
    use: ScoringOptions = field(default_factory=ScoringOptions)
    alone: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        unusable = self.use
        if self.recipe and not self.alone:
            unusable = replace(
                unusable, new_patients=False, cancer=None, treatment=None, setting=None
            )
        if self.model is None and (given := unusable.flags()):
            text = "An option says how to use a saved model, and none is named."
            if self.alone:
                text = "An option says how to use prior knowledge, which is switched off."
            needed = "from" if self.recipe else "model"
            raise InputError(text, options=[option_in(given[0]), needed])

    @property
    def transfers(self) -> bool:
        return self.recipe is not None and (self.model is not None or self.recipe.pretrain_on_rest)

    def open_model(self, where: str | Path | None = None) -> "Model | None":
        """The request's model, if it has one. `where` is its folder, if its name does not say."""
        if self.model is None:
            return None
        from ctcore.training.saved.storage import load_model

        load = getattr(ANALYSES[self.task].module("run"), "open_model", load_model)
        return load(where or self.model).using(**vars(self.use))

    def unstyled(self) -> "Request":
        """The request without the options that only change how its result looks."""
        styled = isinstance(self.options, Style)
        return replace(self, options=self.options.unstyled()) if styled else self

    def run(self, inputs: Inputs) -> Any:
        """The analysis's result."""
        inputs = replace(inputs, recipe=self.recipe, use=self.use, alone=self.alone, seed=self.seed)
        return ANALYSES[self.task].module("run").run(self.options, inputs)

    def restore(self, record: dict[str, Any], inputs: Inputs) -> Any:
        """The result, without the training that a `record` of the same work can stand for."""
        module = ANALYSES[self.task].module("run")
        if not hasattr(module, "restore"):
            return self.run(inputs)
        return module.restore(record, self.options, inputs)

    def record(self, result: Any) -> dict[str, Any]:
        """What a job keeps of the result, as JSON."""
        module = ANALYSES[self.task].module("run")
        return module.record(result) if hasattr(module, "record") else result.to_json()

    def arguments(self) -> tuple[list[str], list[str]]:
        """The words of the command line that come before the cohort, and those that come after."""
        before, after = [], []
        if self.recipe and (self.model or self.alone):
            after.append(f"--from={self.model or NOTHING}")
        elif self.model and self.task in ANALYSES and ANALYSES[self.task].model != "argument":
            after.append(f"--model={self.model}")
        elif self.model:
            before.append(self.model)
        after += self.use.flags()
        if self.recipe:
            after += self.recipe.flags()
        if self.recipe or self.seed:
            after.append(f"--seed={self.seed}")
        return before, [*after, *self.options.flags()]

    def to_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(self, default=vars))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Request":
        """The stored request. An option that a later release added takes its default."""
        from pydantic import TypeAdapter

        request = TypeAdapter(cls).validate_python(stored)
        given = stored.get("options", {})
        options = {name: value for name, value in given.items() if name not in DESTINATIONS}
        kind = TypeAdapter(ANALYSES[request.task].options)
        return replace(request, options=kind.validate_python(options))
