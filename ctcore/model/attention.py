"""Two kinds of attention. Neither depends on the order of the tokens.

Queries, keys and values are [batch, heads, tokens, d_head]; `present` is [batch, tokens].
"""

from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

AttentionKind = Literal["softmax", "linear"]

# Finite, so that a patient with no token at all gives numbers and not NaN.
MASKED = -1e4
TINY = 1e-6


def attend(
    kind: AttentionKind, query: Tensor, key: Tensor, value: Tensor, present: Tensor
) -> Tensor:
    """`attention_weights(...) @ value`. The linear kind never builds the token-by-token matrix."""
    if kind == "linear":
        query, key = _kernel(query), _kernel(key) * present[:, None, :, None]
        return query @ (key.mT @ value) / (query @ key.sum(-2)[..., None] + TINY)
    if query.is_cuda:
        # The fused CUDA kernels add up gradients in an order that changes from run to run.
        return attention_weights(kind, query, key, present) @ value
    return functional.scaled_dot_product_attention(query, key, value, _bias(present, query))


def attend_to_tokens(queries: Tensor, tokens: Tensor, present: Tensor) -> Tensor:
    """Softmax attention in which `tokens`, [batch, tokens, d], are both the keys and the values."""
    logits = torch.baddbmm(_bias(present, tokens)[:, 0].mT, tokens, queries.mT)
    return torch.softmax(logits, dim=1).mT @ tokens


def attention_weights(kind: AttentionKind, query: Tensor, key: Tensor, present: Tensor) -> Tensor:
    """[batch, heads, queries, tokens], with rows that sum to one."""
    if kind == "linear":
        affinity = _kernel(query) @ (_kernel(key) * present[:, None, :, None]).mT
        return affinity / (affinity.sum(-1, keepdim=True) + TINY)
    logits = (query * query.shape[-1] ** -0.5) @ key.mT
    return torch.softmax(logits + _bias(present, logits), dim=-1)


def _bias(present: Tensor, like: Tensor) -> Tensor:
    return (~present[:, None, None, :]).to(like.dtype) * MASKED


def _kernel(x: Tensor) -> Tensor:
    """A positive feature map, which makes the attention matrix one of rank `d_head`."""
    return functional.elu(x) + 1
