"""A model's members as named arrays, each with the members on its first axis.

A name with a colon belongs to another group than the model's own members.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ctcore.model.attention import AttentionKind
from ctcore.model.network import Network
from ctcore.training.fit.encoding import Encoding
from ctcore.training.fit.linear import LinearTerm, PriorFit
from ctcore.training.fit.member import Member
from ctcore.training.fit.members import architecture_for
from ctcore.training.lending.member import AtlasMember, Contexts
from ctcore.training.schema import Schema
from ctcore.training.settings import Settings

Arrays = Mapping[str, NDArray]


def named(prefix: str, record: object) -> dict[str, NDArray]:
    return {f"{prefix}.{name}": array for name, array in vars(record).items()}


def restored(kind: type, prefix: str, arrays: Arrays) -> Any:
    return kind(*(arrays[f"{prefix}.{field.name}"] for field in fields(kind)))


def to_arrays(members: Sequence[Member], prefix: str = "") -> dict[str, NDArray]:
    each = [
        {
            f"network.{name}": tensor[0].numpy()
            for name, tensor in member.network.state_dict().items()
        }
        | named("encoding", member.encoding)
        | named("linear", member.linear)
        | (named("contexts", member.contexts) if isinstance(member, AtlasMember) else {})
        | (named("prior", member.prior) if member.prior else {})
        | {"blend": member.blend}
        for member in members
    ]
    return {prefix + name: np.stack([arrays[name] for arrays in each]) for name in each[0]}


def from_arrays(
    arrays: Arrays, schema: Schema, settings: Settings, attention: AttentionKind, prefix: str = ""
) -> tuple[Any, ...]:
    """Members, which are an atlas's if the arrays have its effects."""
    group = {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
    names = [name for name in group if ":" not in name]
    return tuple(
        _member({name: group[name][m] for name in names}, schema, settings, attention)
        for m in range(len(group["blend"]))
    )


def _member(arrays: Arrays, schema: Schema, settings: Settings, attention: AttentionKind) -> Member:
    architecture = architecture_for(settings, attention)
    network = Network(architecture, slot_feature=schema.slot_feature.tolist(), n_members=1)
    network.load_state_dict(
        {name: torch.tensor(arrays[f"network.{name}"])[None] for name in network.state_dict()}
    )
    # In the first format, the network attended to every feature that was used.
    arrays = {"encoding.attended": arrays["encoding.used"], **arrays}
    encoding = restored(Encoding, "encoding", arrays)
    linear = restored(LinearTerm, "linear", arrays)
    parts = (schema, settings, encoding, linear, network, arrays["blend"])
    if "contexts.effects" in arrays:
        return AtlasMember(*parts, restored(Contexts, "contexts", arrays))
    prior = restored(PriorFit, "prior", arrays) if "prior.trust" in arrays else None
    return Member(*parts, prior=prior)
