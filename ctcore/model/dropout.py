"""Dropout that looks its masks up instead of drawing them.

Drawing a random number for every activation costs more than the rest of a step on a CPU. Here each
patient gets one random key for each epoch, which picks rows from a fixed bank of masks. A member's
noise then depends neither on the device nor on the members it is stacked with.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

N_MASKS = 4096
KEY_RANGE = 2**31


def mask_bank(rate: float, d_model: int) -> Tensor:
    """[N_MASKS, d_model]: zero at exactly this rate in each column, and with a mean of one."""
    ranks = torch.rand(N_MASKS, d_model, generator=torch.Generator().manual_seed(0)).argsort(dim=0)
    kept = (ranks >= round(rate * N_MASKS)).float()
    return kept / kept.mean(dim=0)


@dataclass(frozen=True)
class Dropout:
    """`keys` is [members, patients, 1], drawn below KEY_RANGE."""

    bank: Tensor
    keys: Tensor

    def __call__(self, x: Tensor, site: int) -> Tensor:
        """Mask [members, patients, tokens, d_model]. Each place in the network has its `site`."""
        start, stride = self.keys // N_MASKS, self.keys | 1
        steps = torch.arange(x.shape[2], device=x.device) + site * (N_MASKS // 8 + 1)
        return x * functional.embedding((start + steps * stride) & (N_MASKS - 1), self.bank)
