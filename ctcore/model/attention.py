"""Two kinds of attention. Neither depends on the order of the tokens.

Queries, keys and values are [batch, heads, tokens, d_head]; `present` is [batch, tokens].
"""

from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

AttentionKind = Literal["softmax", "linear"]

MASKED = -1e4
TINY = 1e-6


def attend(
    kind: AttentionKind, query: Tensor, key: Tensor, value: Tensor, present: Tensor
) -> Tensor:
    """`attention_weights(...) @ value`. The linear kind never builds the token-by-token matrix."""
    if kind == "linear":
        query, key = _kernel(query), _kernel(key) * present[:, None, :, None]
        return query @ (key.mT @ value) / (query @ key.sum(-2)[..., None] + TINY)
    bias = key_bias(present, query)[:, None, None]
    return functional.scaled_dot_product_attention(query, key, value, bias)


def attention_weights(kind: AttentionKind, query: Tensor, key: Tensor, present: Tensor) -> Tensor:
    """[batch, heads, queries, tokens], with rows that sum to one."""
    if kind == "linear":
        affinity = _kernel(query) @ (_kernel(key) * present[:, None, :, None]).mT
        return affinity / (affinity.sum(-1, keepdim=True) + TINY)
    logits = (query * query.shape[-1] ** -0.5) @ key.mT
    return torch.softmax(logits + key_bias(present, logits)[:, None, None], dim=-1)


def key_bias(present: Tensor, like: Tensor) -> Tensor:
    """What hides padding from softmax. A patient with no token has nothing else to attend to."""
    return (~present & present.any(-1, keepdim=True)).to(like.dtype) * MASKED


def _kernel(x: Tensor) -> Tensor:
    """A positive feature map, which makes the attention matrix one of rank `d_head`."""
    return functional.elu(x) + 1
