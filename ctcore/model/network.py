"""The Clinical Transformer, as a stack of independent members.

Every parameter and activation has the members on its first axis, so that one pass trains them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ctcore.model.attention import AttentionKind, attend, attention_weights, key_bias
from ctcore.model.cpu_attention import SelfAttention
from ctcore.model.dropout import Dropout
from ctcore.model.tokens import Tokens

EMBEDDING_SPREAD = 0.4
HEAD_SPREAD = 0.02
# Folding multiplies the arithmetic by the number of heads, so it pays only for small matrices.
MOST_FOLDED_WIDTH, MOST_FOLDED_TOKENS = 32, 24


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """With `shared_embedding`, one dense layer embeds every value and knows no feature.

    With `value_head`, a token's weights in the head also depend on its value, so that attention
    can multiply two features. The paper has no such term.
    """

    n_layers: int
    n_heads: int
    d_model: int
    attention: AttentionKind
    shared_embedding: bool
    value_head: bool

    def floats_per_patient(self, n_tokens: int) -> int:
        """A generous count of the activations and gradients that a training step holds."""
        pairs = 4 * self.n_heads * n_tokens if self.attention == "softmax" else 0
        return n_tokens * (self.n_layers * (20 * self.d_model + pairs) + 8 * self.d_model)


class Layer(nn.Module):
    """Self-attention, a residual and a layer norm. The paper's code has no feed-forward block."""

    def __init__(self, architecture: Architecture, n_members: int) -> None:
        super().__init__()
        self.kind, self.n_heads = architecture.attention, architecture.n_heads
        d_model = architecture.d_model
        self.project = nn.Parameter(torch.zeros(n_members, d_model, 3 * d_model))
        self.merge = nn.Parameter(torch.zeros(n_members, d_model, d_model))

    def split(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each [members * patients, heads, tokens, d_head]."""
        n_members, n_patients, n_tokens, _ = x.shape
        projected = x.flatten(1, 2) @ self.project
        by_head = projected.view(n_members * n_patients, n_tokens, 3, self.n_heads, -1)
        query, key, value = (part.transpose(1, 2) for part in by_head.unbind(2))
        return query, key, value

    def forward(self, x: Tensor, present: Tensor, dropout: Dropout | None, site: int) -> Tensor:
        *_, n_tokens, d_model = x.shape
        if self.kind == "linear" or not x.is_cpu:
            update = self._by_head(x, present).view_as(x)
        elif self.n_heads * d_model <= MOST_FOLDED_WIDTH and n_tokens <= MOST_FOLDED_TOKENS:
            update = self._folded(x, present).view_as(x)
        else:
            by_head = self.project.unflatten(-1, (3, self.n_heads, -1))
            update = SelfAttention.apply(x, by_head, self.merge, key_bias(present, x))
        if dropout is not None:
            update = dropout(update, site)
        # No gain or bias: the projection or the head that follows would absorb them.
        return functional.layer_norm(x + update, [d_model])

    def _by_head(self, x: Tensor, present: Tensor) -> Tensor:
        query, key, value = self.split(x)
        mixed = attend(self.kind, query, key, value, present.flatten(0, 1))
        return mixed.transpose(1, 2).reshape(len(x), -1, x.shape[-1]) @ self.merge

    def _folded(self, x: Tensor, present: Tensor) -> Tensor:
        """The same, with the key's weights folded into the query's and the value's into the merge.

        The tokens themselves are then every head's keys and values, which saves much copying.
        """
        n_members, _, n_tokens, d_model = x.shape
        by_head = self.project.view(n_members, d_model, 3, self.n_heads, -1).permute(2, 0, 3, 1, 4)
        query, key, value = by_head
        asked = (query @ key.mT * query.shape[-1] ** -0.5).transpose(1, 2).flatten(2)
        merged = (value @ self.merge.view(n_members, self.n_heads, -1, d_model)).flatten(1, 2)
        queries = (x.flatten(1, 2) @ asked).view(-1, n_tokens * self.n_heads, d_model)
        tokens, bias = x.flatten(0, 1), key_bias(present, x).flatten(0, 1)[..., None]
        mixed = torch.baddbmm(bias, tokens, queries.mT).softmax(dim=1).mT @ tokens
        return mixed.view(n_members, -1, self.n_heads * d_model) @ merged


class Network(nn.Module):
    """From tokens to a score that rises with risk. The paper's score rises with survival."""

    slot_feature: Tensor

    def __init__(
        self, architecture: Architecture, *, slot_feature: Sequence[int], n_members: int
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.register_buffer("slot_feature", torch.tensor(slot_feature), persistent=False)
        n_embeddings = 1 if architecture.shared_embedding else len(slot_feature)
        self.bias = nn.Parameter(torch.zeros(n_members, n_embeddings, architecture.d_model))
        self.weight = nn.Parameter(torch.zeros_like(self.bias))
        self.layers = nn.ModuleList(
            Layer(architecture, n_members) for _ in range(architecture.n_layers)
        )
        d_head = architecture.d_model * (1 + architecture.value_head)
        self.head = nn.Parameter(torch.zeros(n_members, max(slot_feature) + 1, d_head))

    @classmethod
    def stacked(cls, singles: Sequence["Network"]) -> "Network":
        slots = singles[0].slot_feature.tolist()
        stack = cls(singles[0].architecture, slot_feature=slots, n_members=len(singles))
        states = [single.state_dict() for single in singles]
        stack.load_state_dict({name: torch.cat([s[name] for s in states]) for name in states[0]})
        return stack

    @torch.no_grad()
    def copy_to(self, singles: Sequence["Network"]) -> None:
        """Hand each member's weights to its own network."""
        by_member = zip(*(parameter.cpu() for parameter in self.parameters()), strict=True)
        for single, weights in zip(singles, by_member, strict=True):
            for parameter, weight in zip(single.parameters(), weights, strict=True):
                parameter.copy_(weight)

    def forward(self, tokens: Tokens, dropout: Dropout | None = None) -> Tensor:
        """[members, patients]. A flattened linear head is this sum over tokens."""
        x = self.encode(tokens, self.architecture.n_layers, dropout)
        features = self.slot_feature[tokens.slot]
        if self.architecture.value_head:
            level, slope = (_look_up(half, features) for half in self.head.chunk(2, dim=-1))
            head = torch.addcmul(level, tokens.value[..., None], slope)
        else:
            head = _look_up(self.head, features)
        return ((x * head).sum(-1) * tokens.present).sum(-1)

    def attention(self, tokens: Tokens, layer: int, rows: Tensor) -> Tensor:
        """What the tokens at positions `rows` attend to: [members, patients, heads, rows, tokens].

        `rows` is [members, patients, rows], and `layer` counts from zero.
        """
        chosen = self.layers[layer]
        assert isinstance(chosen, Layer)
        query, key, _ = chosen.split(self.encode(tokens, layer, None))
        query = query.take_along_dim(rows.flatten(0, 1)[:, None, :, None], dim=2)
        weights = attention_weights(chosen.kind, query, key, tokens.present.flatten(0, 1))
        return weights.unflatten(0, rows.shape[:2])

    def encode(self, tokens: Tokens, n_layers: int, dropout: Dropout | None) -> Tensor:
        """The tokens after so many layers: [members, patients, tokens, d_model]."""
        value = tokens.value[..., None]
        if self.architecture.shared_embedding:
            x = self.bias[:, None] + value * self.weight[:, None]
            x = x * self.architecture.d_model**0.5
        else:
            bias, weight = (_look_up(table, tokens.slot) for table in (self.bias, self.weight))
            x = torch.addcmul(bias, value, weight)
        if dropout is not None:
            x = dropout(x, 0)
        for index in range(n_layers):
            x = self.layers[index](x, tokens.present, dropout, index + 1)
        return x


def starting_spread(name: str, architecture: Architecture) -> float:
    """The standard deviation from which the parameter of this name is drawn."""
    if name == "head":
        return HEAD_SPREAD
    if name in ("bias", "weight") and not architecture.shared_embedding:
        return EMBEDDING_SPREAD
    return float(architecture.d_model**-0.5)


def _look_up(table: Tensor, rows: Tensor) -> Tensor:
    """Each member's own rows of [members, rows, d_model]."""
    first = torch.arange(len(table), device=rows.device)[:, None, None] * table.shape[1]
    flat, index = table.flatten(0, 1), rows + first
    return flat.index_select(0, index.flatten()).unflatten(0, index.shape)
