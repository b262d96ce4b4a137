"""How a model is to be trained, in a form that is saved with it."""

from dataclasses import dataclass, field
from typing import Any

from ctcore.training.settings import Settings, preset
from ctcore.workspace.commands import model_word
from ctcore.workspace.store import Workspace


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`start` is a model's id. Its settings, `inherited`, take the place of the preset's."""

    preset: str = "default"
    changes: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    device: str = "auto"
    start: str | None = None
    inherited: dict[str, Any] = field(default_factory=dict)
    rename: dict[str, str] = field(default_factory=dict)
    pretrain_on_rest: bool = False
    snapshot: int = 0

    @property
    def transfers(self) -> bool:
        return self.start is not None or self.pretrain_on_rest

    def settings(self) -> Settings:
        return preset(self.preset, **self.inherited | self.changes)

    def flags(self) -> list[str]:
        """The training options of the command line that say the same."""
        if self.start:
            flags = [f"--from={model_word(Workspace.default(), self.start)}"]
            flags += [f"--map={theirs}={ours}" for theirs, ours in self.rename.items()]
        else:
            flags = [f"--preset={self.preset}"]
        flags += ["--pretrain-on-rest"] * self.pretrain_on_rest
        flags += [f"--snapshot={self.snapshot}"] * bool(self.snapshot)
        flags += [_flag(setting, value) for setting, value in self.changes.items()]
        flags += [f"--device={self.device}"] * (self.device != "auto")
        return [*flags, f"--seed={self.seed}"]


def _flag(setting: str, value: object) -> str:
    name = "width" if setting == "d_model" else setting.removeprefix("n_").replace("_", "-")
    return f"--{name}" if value is True else f"--{name}={value}"
