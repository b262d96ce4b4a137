"""How a model is to be trained."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from ctcore.errors import InputError
from ctcore.intake.options import ReadOptions
from ctcore.options import OptionSet, option
from ctcore.training import settings
from ctcore.training.settings import PRESETS, Settings

if TYPE_CHECKING:
    from ctcore.cohort.cohort import Cohort


@dataclass(frozen=True, kw_only=True)
class Changes(OptionSet):
    """The `Settings` that a command can change."""

    min_gene_frequency: float | None = option(None, "leave out rarer genes (default 0.05)", "SHARE")
    max_features: int | None = option(None, "how many features a model keeps (default 500)", "N")
    whole_genes: bool | None = option(None, "tell no hotspots or classes of a gene apart")
    epochs: int | None = option(None, "default: by the cohort's size; 100 for the paper", "N")
    learning_rate: float | None = option(None, "Adam's learning rate", "RATE")
    n_layers: int | None = option(None, "attention layers", "N", flag="--layers")
    n_heads: int | None = option(None, "attention heads in each layer", "N", flag="--heads")
    d_model: int | None = option(None, "the size of a feature's embedding", "N", flag="--width")
    attention: str | None = option(None, "auto, softmax or linear", "KIND")
    n_folds: int | None = option(None, "cross-validation folds (default 5)", "N", flag="--folds")
    n_repeats: int | None = option(None, "draws of the folds (default 2)", "N", flag="--repeats")
    shared_embedding: bool | None = option(
        None, "embed every feature with one dense layer, the paper's other reading"
    )


@dataclass(frozen=True, kw_only=True)
class Recipe(OptionSet):
    """Without a `preset`, the settings are the starting model's, or else the default ones.

    A page names features to `exclude`. A command leaves them out as it reads the file.
    """

    preset: str | None = option(None, "default: that of --from, if any", choices=PRESETS)
    changes: dict[str, Any] = field(default_factory=dict)
    device: str = option("auto", "auto, cpu, cuda or cuda:N")
    pretrain_on_rest: bool = option(False, "pre-train on those whom --where leaves out")
    snapshot: int = option(0, "add N patients to the pre-training", "N")
    exclude: tuple[str, ...] = ()

    def restricted(self, cohort: "Cohort") -> "Cohort":
        """The cohort without the excluded features."""
        if not (excluded := set(self.exclude)):
            return cohort
        kept = tuple(feature for feature in cohort.features if feature.name not in excluded)
        if not kept:
            raise InputError("Every feature is left out. Keep at least one.")
        exclude = tuple(dict.fromkeys([*cohort.reading.exclude, *self.exclude]))
        return replace(cohort, features=kept, reading=replace(cohort.reading, exclude=exclude))

    def settings(self, start: Settings | None = None) -> Settings:
        if start is not None and self.preset is None:
            return replace(start, **self.changes)
        return settings.preset(self.preset or "default", **self.changes)

    @classmethod
    def add_arguments(cls, parser: ArgumentParser, title: str = "") -> None:
        super().add_arguments(parser, title)
        Changes.add_arguments(parser, "settings of the network")

    @classmethod
    def from_arguments(cls, arguments: Namespace, **others: Any) -> Self:
        given = vars(Changes.from_arguments(arguments)).items()
        changes = {name: value for name, value in given if value is not None}
        return super().from_arguments(arguments, changes=changes, **others)

    def flags(self, *names: str) -> list[str]:
        excluded = ReadOptions(exclude=self.exclude).flags(*names)
        return [*excluded, *super().flags(*names), *Changes(**self.changes).flags(*names)]
