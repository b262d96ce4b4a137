"""One trained model: its encoding, its linear term and its network."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from numpy.typing import NDArray

from ctcore.model.network import Network
from ctcore.model.tokens import Tokens
from ctcore.survival.arrays import Floats
from ctcore.training.fit.descent import as_tokens
from ctcore.training.fit.encoding import Encoding
from ctcore.training.fit.linear import LinearTerm, PriorFit
from ctcore.training.schema import Schema, Values, blocks
from ctcore.training.settings import Settings

TOKENS_AT_ONCE = 2**14
CHEAP_LENGTH, SIMILAR_LENGTH = 32, 0.5


@dataclass(frozen=True, eq=False)
class Attention:
    """`weights[patient, head, i, j]` is how much feature i attends to feature j.

    `present`, [patients, features], is false where a patient has no token for a feature or the
    gene was not assayed. That row and that column are zero.
    """

    weights: Values
    present: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Member:
    """Its score is `blend @ [linear term, network, 1]`. `prior` is None if it borrowed nothing."""

    schema: Schema
    settings: Settings
    encoding: Encoding
    linear: LinearTerm
    network: Network
    blend: Floats
    prior: PriorFit | None = field(default=None, kw_only=True)

    def score(self, values: Values) -> Floats:
        return self.blend[:2] @ self.terms(values, bool(self.blend[1])) + self.blend[2]

    def with_coefficients(self, coefficient: Values) -> "Member":
        """A member whose whole score is these coefficients, on this one's encoding."""
        linear = replace(self.linear, coefficient=coefficient, product=0 * self.linear.product)
        return replace(self, linear=linear, blend=np.array([1.0, 0.0, 0.0]))

    def terms(self, values: Values, with_network: bool = True) -> Floats:
        """[2, patients]: the linear term and the network's output."""
        terms = np.zeros((2, len(values)))
        for rows in blocks(values):
            encoded = self.encoding.encode(self.schema, values[rows], self.settings)
            terms[0, rows] = self.linear(self.schema, encoded)
            if with_network:
                terms[1, rows] = run_network(self.network, as_tokens(encoded))
        return terms

    @torch.inference_mode()
    def attention(self, values: Values, layer: int, features: NDArray[np.int64]) -> Attention:
        encoded = self.encoding.encode(self.schema, values, self.settings)
        assayed = (self.schema.kinds != "flag") | ~np.isnan(values)
        present = (encoded.present & assayed)[:, features]
        # Where each feature's token lies once a patient's tokens are packed.
        places = torch.from_numpy((encoded.present.cumsum(axis=1) - 1).clip(min=0)[:, features])
        shape = (len(values), self.settings.n_heads, len(features), len(features))
        weights = np.empty(shape, dtype=np.float32)
        for rows, tokens in _by_length(as_tokens(encoded), len(features)):
            by_token = self.network.attention(tokens, layer, places[None, rows])[0]
            weights[rows] = by_token.take_along_dim(places[rows, None, None], dim=-1).numpy()
        weights *= present[:, None, :, None] & present[:, None, None, :]
        return Attention(weights, present)


@torch.no_grad()
def run_network(network: Network, tokens: Tokens) -> Floats:
    """A single member's output for each patient, without dropout."""
    output = np.empty(tokens.slot.shape[1])
    for rows, batch in _by_length(tokens):
        output[rows] = network(batch.to(network.head.device))[0].cpu().numpy()
    return output


def _by_length(tokens: Tokens, n_queries: int = 1) -> Iterator[tuple[NDArray[np.int64], Tokens]]:
    """Batches of patients with similar numbers of tokens, so that little is padding."""
    lengths = tokens.present[0].sum(-1).numpy()
    waiting = np.argsort(-lengths, kind="stable")
    while len(waiting):
        longest = lengths[waiting[0]]
        n_patients = max(TOKENS_AT_ONCE // max(longest, n_queries), 1)
        if longest > CHEAP_LENGTH:
            # Attention costs the square of the length, so hypermutated tumours go by themselves.
            n_patients = min(n_patients, int((lengths[waiting] > SIMILAR_LENGTH * longest).sum()))
        rows, waiting = waiting[:n_patients], waiting[n_patients:]
        yield rows, tokens.patients(torch.from_numpy(rows)).packed()
