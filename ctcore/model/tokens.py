"""What the network reads."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Tokens:
    """Each patient's tokens, in any order. Every tensor is [members, patients, tokens].

    `slot` names an embedding: a number, a flag, one level of a category, or a feature's missing
    value. `present` is false for padding.
    """

    slot: Tensor
    value: Tensor
    present: Tensor

    def map(self, change: Callable[[Tensor], Tensor]) -> "Tokens":
        return Tokens(change(self.slot), change(self.value), change(self.present))

    def patients(self, rows: Tensor) -> "Tokens":
        return self.map(lambda part: part.index_select(1, rows))

    def packed(self) -> "Tokens":
        """The same tokens, moved to the front, with no more padding than the longest needs."""
        length = max(int(self.present.sum(-1).max()), 1)
        order = (~self.present).byte().argsort(dim=-1, stable=True)[..., :length]
        return self.map(lambda part: part.gather(-1, order))
