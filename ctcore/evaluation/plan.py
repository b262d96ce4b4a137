"""What an evaluation runs. This loads without torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from ctcore.errors import InputError
from ctcore.training.settings import Settings

BASELINES = ("cox", "xgboost")
SPLITS, MAX_SPLITS = 10, 1000

# What a sweep can vary: the word that users give, its setting, and the values tried by default.
SWEEPS: dict[str, tuple[str, tuple[float, ...]]] = {
    "layers": ("n_layers", (1, 2, 3)),
    "heads": ("n_heads", (1, 2, 4)),
    "epochs": ("epochs", (5, 20, 80)),
    "learning-rate": ("learning_rate", (0.001, 0.003, 0.01, 0.03)),
}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`sweep` gives values for some keys of `SWEEPS`. `horizon` is by default near the median time.

    The rest name columns. Each of `markers` is fitted alone, and each of `scores` is judged as it
    stands. `base` are the established factors that the model must add to. Without `subgroups`, the
    first few clinical features serve. Each value of `leave_out` is held out in turn.
    """

    MODEL_OPTION: ClassVar[str] = "--model"

    splits: int = SPLITS
    baselines: Sequence[str] = BASELINES
    markers: Sequence[str] = ()
    controls: bool = False
    subgroups: Sequence[str] = ()
    sweep: Mapping[str, Sequence[float]] = field(default_factory=dict)
    horizon: float | None = None
    scores: Sequence[str] = ()
    base: Sequence[str] = ()
    leave_out: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.splits <= MAX_SPLITS:
            raise InputError(f"splits must be from 1 to {MAX_SPLITS}, not {self.splits}.")

    def variants(self, settings: Settings) -> dict[tuple[str, float], Settings]:
        """The settings of the sweep, each with one thing changed."""
        variants = {}
        for word, values in self.sweep.items():
            setting = _sweep(word)[0]
            for value in sorted(values):
                whole = setting != "learning_rate"
                if whole and not float(value).is_integer():
                    raise InputError(f"The {word} of a sweep are whole numbers, not {value:g}.")
                change: dict = {setting: int(value) if whole else value}
                variants[word, value] = replace(settings, **change)
        return variants

    def flags(self) -> list[str]:
        """The options of `ctcore evaluate` that say the same."""
        swept = (f"{word}={','.join(map(str, values))}" for word, values in self.sweep.items())
        return [
            f"--splits={self.splits}",
            *(f"--baselines={name}" for name in self.baselines),
            *(f"--marker={column}" for column in self.markers),
            *["--controls"] * self.controls,
            *(f"--subgroup={column}" for column in self.subgroups),
            *(f"--sweep={text}" for text in swept),
            *[f"--horizon={self.horizon}"] * (self.horizon is not None),
            *(f"--score={column}" for column in self.scores),
            *(f"--base={column}" for column in self.base),
            *[f"--leave-out={self.leave_out}"] * bool(self.leave_out),
        ]


def read_sweep(texts: Sequence[str]) -> dict[str, Sequence[float]]:
    """From words such as `layers=1,2` or `heads`, which takes the usual values."""
    sweep: dict[str, Sequence[float]] = {}
    for text in texts:
        word, _, values = text.replace("_", "-").partition("=")
        usual = _sweep(word)[1]
        try:
            sweep[word] = [float(value) for value in values.replace(",", " ").split()] or usual
        except ValueError:
            raise InputError(f"List the {word} to try as numbers, not {values!r}.") from None
    return sweep


def _sweep(word: str) -> tuple[str, tuple[float, ...]]:
    if word not in SWEEPS:
        raise InputError(f"A sweep cannot vary {word!r}. Choose from: {', '.join(SWEEPS)}.")
    return SWEEPS[word]
