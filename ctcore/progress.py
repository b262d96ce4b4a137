"""How long work reports where it is."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """`done` of `total` steps of a stage. An epoch of training also gives its learning curves."""

    stage: str
    done: int
    total: int
    loss: float | None = None
    held_out_c: float | None = None


OnProgress = Callable[[Progress], None]
