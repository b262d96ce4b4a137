"""DeepSurv (Katzman et al. 2018): a multilayer perceptron trained on Cox's partial likelihood."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ctcore.survival.arrays import Floats

HIDDEN = (48, 48)
DROPOUT = 0.25
BATCH_SIZE = 128
LEARNING_RATE = 0.003

Layers = Sequence[tuple[Tensor, Tensor]]


def fit_deepsurv(
    x: Floats,
    time: Floats,
    event: NDArray[np.bool_],
    *,
    decay: float,
    epochs: Sequence[int],
    seed: int,
) -> Callable[[Floats], Floats]:
    """A function that gives new patients' risks after each of these `epochs`."""
    random = torch.Generator().manual_seed(seed)
    layers = [_layer(*sizes, random) for sizes in pairwise((x.shape[1], *HIDDEN, 1))]
    parameters = [part for layer in layers for part in layer]
    optimiser = torch.optim.Adam(parameters, LEARNING_RATE, weight_decay=decay, fused=True)
    inputs, times, events = torch.tensor(x).float(), torch.tensor(time), torch.tensor(event)
    saved = []
    for epoch in range(1, epochs[-1] + 1):
        order = torch.randperm(len(x), generator=random)
        for rows in order.tensor_split(math.ceil(len(x) / BATCH_SIZE)):
            optimiser.zero_grad()
            cox_loss(_risk(layers, inputs[rows], random), times[rows], events[rows]).backward()
            optimiser.step()
        if epoch in epochs:
            saved.append([(w.detach().clone(), b.detach().clone()) for w, b in layers])
    return lambda new: np.array([_risk(own, torch.tensor(new).float()).tolist() for own in saved])


def cox_loss(risk: Tensor, time: Tensor, event: Tensor) -> Tensor:
    """The negative log partial likelihood of a batch, for each event, with Breslow's ties."""
    at_risk = risk.masked_fill(time < time[:, None], -math.inf)
    return ((at_risk.logsumexp(dim=1) - risk) * event).sum() / event.sum().clamp(min=1)


def _layer(d_in: int, d_out: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
    weight = torch.randn(d_in, d_out, generator=random) / math.sqrt(3 * max(d_in, 1))
    return weight.requires_grad_(), torch.zeros(d_out, requires_grad=True)


def _risk(layers: Layers, x: Tensor, dropout: torch.Generator | None = None) -> Tensor:
    for weight, bias in layers[:-1]:
        x = torch.selu(x @ weight + bias)
        if dropout is not None:
            x = x * (torch.rand(x.shape, generator=dropout) > DROPOUT) / (1 - DROPOUT)
    return (x @ layers[-1][0] + layers[-1][1])[:, 0]
