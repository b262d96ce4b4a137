"""What the network reads."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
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

    def to(self, device: torch.device) -> "Tokens":
        return self.map(lambda part: part.to(device))

    def patients(self, rows: Tensor) -> "Tokens":
        return self.map(lambda part: part.index_select(1, rows))

    def packed(self) -> "Tokens":
        """The same tokens, moved to the front, with no more padding than the longest needs."""
        lengths = self.present.sum(-1, keepdim=True)
        front = torch.arange(max(int(lengths.max()), 1)) < lengths
        places = self.present.flatten().nonzero()[:, 0]
        return self.map(
            lambda part: part.new_zeros(front.shape).masked_scatter_(front, part.take(places))
        )
