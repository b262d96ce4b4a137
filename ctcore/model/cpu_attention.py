"""A layer's softmax attention on a CPU, with its gradient.

PyTorch's kernels are slow for heads this narrow. NumPy multiplies small matrices where they lie, so
nothing is transposed. The token-by-token weights are made for a few patients at a time, and stay in
the cache. They are never normalised, and are made again for the gradient.

Arrays are [members, heads, d_head, patients, tokens]. One more row along `d_head` lets a product
also add the mask, sum the weights, or centre their gradient.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

WEIGHTS_AT_ONCE = 2**16
# Sums of exponentials within this factor of one have neither overflowed nor lost any digits.
SAFE_SUM = 1e15


class SelfAttention(torch.autograd.Function):
    """Tokens `x`, [members, patients, tokens, d_model], attend to each other, with a `bias` each.

    `project` is [members, d_model, 3, heads, d_head], and `merge` [members, d_model, d_model].
    """

    @staticmethod
    @np.errstate(over="ignore", invalid="ignore")
    def forward(context: Any, x: Tensor, project: Tensor, merge: Tensor, bias: Tensor) -> Tensor:
        n_members, _, _, n_heads, d_head = project.shape
        widened = torch.nn.functional.pad(project, (0, 1))
        widened[:, :, 0] *= d_head**-0.5 / math.log(2)
        projected = widened.flatten(2).mT @ x.flatten(1, 2).mT
        query, key, value = projected.view(n_members, 3, n_heads, -1, *x.shape[1:3]).unbind(1)
        query[:, :, -1], key[:, :, -1], value[:, :, -1] = 1, bias[:, None], 1
        sums = torch.empty(value.shape, dtype=x.dtype)
        total, values, outputs = sums[:, :, -1:], _matrices(value), _matrices(sums)
        for context.shift in (False, True):
            for some, weights in _weights(query, key, context.shift):
                np.matmul(values[some], weights, out=outputs[some])
            if total.equal(total.clamp(1 / SAFE_SUM, SAFE_SUM)):
                break
        mixed = sums[:, :, :-1] / total
        context.save_for_backward(x, widened, merge, query, key, value, total, mixed)
        return (mixed.flatten(1, 2).flatten(2).mT @ merge).view_as(x)

    @staticmethod
    @np.errstate(over="ignore", invalid="ignore")
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, widened, merge, query, key, value, total, mixed = context.saved_tensors
        of_update, d_head = gradients[0].flatten(1, 2), mixed.shape[2]
        of_sums = torch.empty(value.shape, dtype=x.dtype)
        of_mixed = torch.div((merge @ of_update.mT).view_as(mixed), total, out=of_sums[:, :, :-1])
        of_sums[:, :, -1] = -(of_mixed * mixed).sum(2)
        of_projected = x.new_empty(len(x), 3, *mixed.shape[1:])
        of_query, of_key, of_value = map(_matrices, of_projected.unbind(1))
        queries, keys, values, outputs = map(_matrices, (query, key, value, of_sums))
        for some, weights in _weights(query, key, context.shift):
            np.matmul(outputs[some][..., :-1, :], weights.mT, out=of_value[some])
            weights *= values[some].mT @ outputs[some]
            np.matmul(keys[some][..., :-1, :], weights, out=of_query[some])
            np.matmul(queries[some][..., :-1, :], weights.mT, out=of_key[some])
        # The logits were to the base 2, and the queries scaled.
        scale = x.new_tensor([math.log(2), math.log(2), 1])[:, None, None]
        of_projected = of_projected.flatten(1, 3).flatten(2)
        of_x = of_projected.mT @ (widened[..., :-1] * scale).flatten(2).mT
        of_project = (of_projected @ x.flatten(1, 2)).mT.unflatten(2, (3, -1, d_head))
        scale[0] = d_head**-0.5
        of_merge = mixed.flatten(1, 2).flatten(2) @ of_update
        return of_x.view_as(x), of_project * scale, of_merge, None


def _matrices(array: Tensor) -> NDArray:
    """A view of [members, patients, heads, d_head, tokens]."""
    return array.detach().permute(0, 3, 1, 2, 4).numpy()


def _weights(query: Tensor, key: Tensor, shift: bool) -> Iterator[tuple[tuple, NDArray]]:
    """Some patients of a member, and their weights: [patients, heads, keys, queries]."""
    queries, keys = _matrices(query), _matrices(key).mT
    n_members, n_patients, n_heads, _, n_tokens = queries.shape
    step = max(WEIGHTS_AT_ONCE // (n_heads * n_tokens**2), 1)
    for member in range(n_members):
        for first in range(0, n_patients, step):
            some = member, slice(first, first + step)
            logits = keys[some] @ queries[some]
            if shift:
                logits -= logits.max(axis=-2, keepdims=True)
            torch.from_numpy(logits).exp2_()
            yield some, logits
