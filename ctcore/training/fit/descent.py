"""Gradient descent for a stack of members.

A member's batches and noise come from its own generator, so it learns the same in any stack.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.optim.adam import adam

from ctcore.model.dropout import KEY_RANGE, Dropout, mask_bank
from ctcore.model.loss import concordance_loss
from ctcore.model.network import Network
from ctcore.model.tokens import Tokens
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats
from ctcore.training.fit.constants import (
    LENGTH_QUANTILE,
    MAX_EPOCHS,
    MAX_STEPS,
    MIN_EPOCHS,
    MIN_STEPS,
    USUAL_EPOCHS,
)
from ctcore.training.fit.devices import has_fast_bfloat16
from ctcore.training.fit.encoding import Encoded
from ctcore.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Examples:
    """One member's training patients."""

    tokens: Tokens
    outcome: Outcome
    random: np.random.Generator


def as_tokens(encoded: Encoded) -> Tokens:
    """One member's tokens, in the order of the features."""
    parts = (encoded.slot, encoded.value, encoded.present)
    return Tokens(*(torch.from_numpy(part)[None] for part in parts))


def stack_tokens(members: Sequence[Tokens]) -> Tokens:
    """Join single members, padding their patients and their tokens."""
    shape = (len(members), *np.max([member.slot.shape[1:] for member in members], axis=0))
    stacked = members[0].map(lambda part: part.new_zeros(shape))
    for index, member in enumerate(members):
        _, n_patients, n_tokens = member.slot.shape
        stacked.slot[index, :n_patients, :n_tokens] = member.slot[0]
        stacked.value[index, :n_patients, :n_tokens] = member.value[0]
        stacked.present[index, :n_patients, :n_tokens] = member.present[0]
    return stacked


def schedule(n_patients: int, settings: Settings) -> tuple[int, int]:
    """The number of epochs, and of batches in each."""
    n_batches = math.ceil(n_patients / settings.batch_size)
    n_steps = min(max(USUAL_EPOCHS * n_batches, MIN_STEPS), MAX_STEPS)
    automatic = min(max(round(n_steps / n_batches), MIN_EPOCHS), MAX_EPOCHS)
    return settings.epochs or automatic, n_batches


def descend(
    network: Network, members: Sequence[Examples], settings: Settings, device: torch.device
) -> Iterator[Floats]:
    """Train in place, yielding each member's loss after every epoch.

    The members must share one `schedule`.
    """
    n_epochs, n_batches = schedule(len(members[0].outcome), settings)
    network.to(device)
    optimiser = Adam(list(network.parameters()))
    bank = mask_bank(settings.dropout, settings.d_model).to(device)
    batches = _Batches(members, n_batches, settings, device)
    for epoch in range(n_epochs):
        total = torch.zeros(len(members), device=device)
        for index, batch in enumerate(batches.shuffled()):
            with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
                score = network(batch.tokens, Dropout(bank, batch.keys))
            risk = score.float() * batch.scale
            loss = concordance_loss(
                risk, batch.time, batch.event, entry=batch.entry, sigma=settings.sigma
            )
            done = (epoch * n_batches + index) / (n_epochs * n_batches)
            rate = settings.learning_rate * (1 - done * settings.decay_learning_rate)
            optimiser.step(loss.sum(), rate)
            total += loss.detach()
        yield total.cpu().numpy().astype(float) / n_batches


@dataclass(frozen=True)
class _Batch:
    """[members, patients]. `scale` makes up for the tokens that were dropped."""

    tokens: Tokens
    keys: Tensor
    scale: Tensor
    time: Tensor
    event: Tensor
    entry: Tensor | None


class _Batches:
    """Deals every member's patients into equal batches. Padding is a patient who is in no pair."""

    def __init__(
        self, members: Sequence[Examples], n_batches: int, settings: Settings, device: torch.device
    ) -> None:
        self.members, self.n_batches, self.device = members, n_batches, device
        self.token_dropout = settings.token_dropout
        self.padding = max(len(member.outcome) for member in members)
        self.n_places = n_batches * math.ceil(self.padding / n_batches)
        self.tokens = stack_tokens([m.tokens for m in members]).to(device)
        entries, exits = zip(*(member.outcome.ranks for member in members), strict=True)
        self.time = self._column(exits, -1)
        self.event = self._column([member.outcome.event for member in members], 0)
        self.entry = None if entries[0] is None else self._column(entries, 0)
        lengths = [np.quantile(m.tokens.present.sum(-1).numpy(), LENGTH_QUANTILE) for m in members]
        self.budgets = [max(math.ceil(n * (1 - self.token_dropout)), 1) for n in lengths]

    def _column(self, columns: Sequence[NDArray], fill: int) -> Tensor:
        padded = [torch.from_numpy(np.pad(c, (0, 1), constant_values=fill)) for c in columns]
        return pad_sequence(padded, batch_first=True, padding_value=fill).to(self.device)

    def shuffled(self) -> Iterator[_Batch]:
        order = np.full((len(self.members), self.n_places), self.padding)
        keys = np.zeros_like(order)
        for index, member in enumerate(self.members):
            n_patients = len(member.outcome)
            order[index, :n_patients] = member.random.permutation(n_patients)
            keys[index, :n_patients] = member.random.integers(KEY_RANGE, size=n_patients)
        all_rows, all_keys = (torch.from_numpy(part).to(self.device) for part in (order, keys))
        for first in range(self.n_batches):
            rows = all_rows[:, first :: self.n_batches]
            tokens, scale = self._sample_tokens(rows.clamp(max=self.padding - 1), first)
            yield _Batch(
                tokens,
                all_keys[:, first :: self.n_batches, None],
                scale,
                self.time.gather(1, rows),
                self.event.gather(1, rows),
                None if self.entry is None else self.entry.gather(1, rows),
            )

    def _sample_tokens(self, rows: Tensor, first: int) -> tuple[Tokens, Tensor]:
        member_rows = torch.arange(len(rows), device=self.device)[:, None]
        tokens = self.tokens.map(lambda part: part[member_rows, rows])
        if not self.token_dropout:
            return tokens, torch.ones((), device=self.device)
        lots = np.zeros(tokens.slot.shape, dtype=np.float32)
        for index, member in enumerate(self.members):
            _, n_patients, n_tokens = member.tokens.slot.shape
            shape = (len(range(first, n_patients, self.n_batches)), n_tokens)
            lots[index, : shape[0], :n_tokens] = member.random.random(shape, dtype=np.float32)
        drawn = torch.from_numpy(lots).to(self.device) * tokens.present
        best, places = drawn.topk(max(self.budgets), dim=-1)
        budget = torch.tensor(self.budgets, device=self.device)[:, None, None]
        within = torch.arange(places.shape[-1], device=self.device) < budget
        present = (best > self.token_dropout) & within
        overflow = (drawn > self.token_dropout).sum(-1) / present.sum(-1).clamp(min=1)
        kept = Tokens(tokens.slot.gather(-1, places), tokens.value.gather(-1, places), present)
        return kept, overflow / (1 - self.token_dropout)


class Adam:
    """PyTorch's fused Adam, called directly: its Optimizer class takes seconds to import."""

    def __init__(self, parameters: list[torch.nn.Parameter]) -> None:
        self.parameters: list[Tensor] = list(parameters)
        self.means = [torch.zeros_like(parameter) for parameter in parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in parameters]
        self.counts = [parameter.new_zeros(()) for parameter in parameters]

    def step(self, loss: Tensor, learning_rate: float) -> None:
        gradients = [part.contiguous() for part in torch.autograd.grad(loss, self.parameters)]
        with torch.no_grad():
            adam(
                self.parameters, gradients, self.means, self.squares, [], self.counts, fused=True,
                amsgrad=False, beta1=0.9, beta2=0.999, lr=learning_rate, weight_decay=0.0,
                eps=1e-7, maximize=False,
            )  # fmt: skip
