"""Fit many single models at once, each on its own training patients."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.model.attention import AttentionKind
from ctcore.model.network import Architecture, Network
from ctcore.outcomes import Outcome
from ctcore.progress import OnProgress, Progress
from ctcore.survival.arrays import Floats, Rows
from ctcore.training.descent import Examples, as_tokens, descend, schedule
from ctcore.training.devices import choose_device, members_per_stack
from ctcore.training.encoding import Encoding
from ctcore.training.linear import LinearTerm, fit_linear
from ctcore.training.member import Attention, Member, run_network
from ctcore.training.schema import Schema, Values
from ctcore.training.selection import select_features
from ctcore.training.settings import Settings
from ctcore.training.transfer import Inheritance, check_structure, match, starting_network

# With more tokens than this for the median patient, `auto` chooses linear attention.
MOST_SOFTMAX_TOKENS = 96
N_CURVE_POINTS = 8
MOST_WATCHED = 1000
# Its share of a blended score. Among hundreds of numbers, the network overfits more than the rest.
NETWORK_SHARE = {"softmax": 0.6, "linear": 0.3}


@dataclass(frozen=True, eq=False)
class Members:
    """Models that share a schema and settings. `values` is always `schema.values(table)`."""

    each: tuple[Member, ...]

    def __len__(self) -> int:
        return len(self.each)

    @property
    def schema(self) -> Schema:
        return self.each[0].schema

    @property
    def settings(self) -> Settings:
        return self.each[0].settings

    @property
    def architecture(self) -> Architecture:
        return self.each[0].network.architecture

    @property
    def used(self) -> NDArray[np.bool_]:
        """[members, features]: what passed each member's own filter."""
        return np.array([member.encoding.used for member in self.each])

    @property
    def learned_blanks(self) -> NDArray[np.bool_]:
        """[features]: where some member has learned what a missing value means."""
        blank = self.schema.missing_slot
        return np.logical_or.reduce([member.encoding.learned[blank] for member in self.each])

    def score(self, values: Values, members: NDArray[np.bool_] | None = None) -> Floats:
        """[members, patients], higher is worse. NaN where the mask `members` is false."""
        scores = np.full((len(self), len(values)), np.nan)
        for index, member in enumerate(self.each):
            rows = slice(None) if members is None else members[index]
            scores[index, rows] = member.score(values[rows])
        return scores

    def attention(
        self, values: Values, *, member: int, layer: int, features: ArrayLike | None = None
    ) -> Attention:
        """One member's attention among the features at these positions. `layer` counts from 0."""
        if not 0 <= layer < self.settings.n_layers:
            raise InputError(f"This model has layers 1 to {self.settings.n_layers} only.")
        chosen = np.arange(values.shape[1]) if features is None else np.asarray(features, int)
        return self.each[member].attention(values, layer, chosen)

    def parts(self) -> dict[str, "Members"]:
        """Each term alone. The linear one is centred already, so the offset is the network's."""
        kept = {"linear": [1, 0, 0], "network": [0, 1, 1]} if self.settings.linear_term else {}
        return {
            name: Members(tuple(replace(own, blend=own.blend * mask) for own in self.each))
            for name, mask in kept.items()
        }

    def renamed(self, names: Mapping[str, str]) -> "Members":
        schema = self.schema.renamed(names)
        return Members(tuple(replace(member, schema=schema) for member in self.each))


def fit_members(
    cohort: Cohort,
    rows: Sequence[Rows],
    settings: Settings,
    *,
    seed: int | Sequence[int] = 0,
    start: Members | None = None,
    device: str = "auto",
    on_progress: OnProgress | None = None,
    stage: str = "Training",
    watch: Sequence[Rows] | None = None,
) -> Members:
    """One member for each set of training rows. Member m starts from `start`'s m % len(start).

    `seed` is one for all, or one for each member. `watch` gives each member patients for its
    learning curve, which is only shown: nothing is chosen by it.
    """
    target = choose_device(device)
    outcome = cohort.outcome
    if start is not None:
        check_structure(settings, start.settings)
    parents = [start.each[m % len(start)] if start else None for m in range(len(rows))]
    seeds = np.ravel(seed) if np.ndim(seed) else np.array([[seed, m] for m in range(len(rows))])
    schema, values, selections = _select(cohort, rows, settings, parents)
    architecture = _architecture(schema, values, settings)
    prepared = [
        _prepare(
            schema, values[own], outcome.take(own), settings, architecture,
            selection=selection, parent=parent, random=np.random.default_rng(own_seed),
        )
        for own, selection, parent, own_seed in zip(rows, selections, parents, seeds, strict=True)
    ]  # fmt: skip
    members, examples, _ = zip(*prepared, strict=True)

    n_epochs = max(schedule(len(own), settings)[0] for own in rows)
    checkpoints = np.linspace(1, n_epochs, N_CURVE_POINTS).round()
    stacks = [
        _train_stack([members[m] for m in stack], [examples[m] for m in stack], target)
        for stack in _stacks(examples, settings, architecture, target)
    ]
    for epoch, losses in enumerate(zip_longest(*stacks), start=1):
        if on_progress is not None:
            loss = float(np.concatenate([part for part in losses if part is not None]).mean())
            watched = watch is not None and epoch in checkpoints
            held_out_c = _watch(members, watch or (), values, outcome) if watched else None
            on_progress(Progress(stage, epoch, n_epochs, loss, held_out_c))
    return Members(tuple(_finish(*parts) for parts in prepared))


def _select(
    cohort: Cohort, rows: Sequence[Rows], settings: Settings, parents: Sequence[Member | None]
) -> tuple[Schema, Values, list[tuple[NDArray[np.bool_], Floats]]]:
    """The features that any member uses, their values, and each member's own choice."""
    outcome = cohort.outcome
    if not cohort.features:
        raise InputError("There is no feature to learn from. Choose at least one.")
    schema = Schema.of(cohort)
    if parents[0] is not None:
        schema = schema.with_levels_of(parents[0].schema)
    values, selections = schema.values(cohort.table), []
    for own, parent in zip(rows, parents, strict=True):
        inherited = np.zeros(len(schema.features), dtype=bool)
        if parent is not None:
            known = parent.schema.feature_keys
            inherited = match(schema.feature_keys, known, parent.encoding.used) >= 0
        selections.append(
            select_features(schema, values[own], outcome.take(own), settings, inherited)
        )
    kept = np.flatnonzero(np.any([used for used, _ in selections], axis=0))
    if not len(kept):
        raise InputError(
            "No feature varies among enough patients. Lower --min-gene-frequency, or add features."
        )
    chosen = [(used[kept], relevance[kept]) for used, relevance in selections]
    return schema.take(kept), np.ascontiguousarray(values[:, kept]), chosen


def _architecture(schema: Schema, values: Values, settings: Settings) -> Architecture:
    kind = settings.attention
    if kind == "auto":
        tokens = (schema.kinds != "flag") | (values == 1) | (not settings.sparse)
        kind = "linear" if np.median(tokens.sum(axis=1)) > MOST_SOFTMAX_TOKENS else "softmax"
    return architecture_for(settings, kind)


def architecture_for(settings: Settings, kind: AttentionKind) -> Architecture:
    return Architecture(
        n_layers=settings.n_layers,
        n_heads=settings.n_heads,
        d_model=settings.d_model,
        attention=kind,
        shared_embedding=settings.shared_embedding,
        value_head=settings.value_head,
    )


def _prepare(
    schema: Schema,
    values: Values,
    outcome: Outcome,
    settings: Settings,
    architecture: Architecture,
    *,
    selection: tuple[NDArray[np.bool_], Floats],
    parent: Member | None,
    random: np.random.Generator,
) -> tuple[Member, Examples, Floats]:
    """Everything but gradient descent, and the linear term's risk for these training patients."""
    used, relevance = selection
    encoding = Encoding.fit(schema, values, used, settings)
    linear, inheritance = LinearTerm.zero(schema), None
    if settings.linear_term:
        encoding = replace(
            encoding, scores=encoding.scores * np.sqrt(relevance, dtype="f")[:, None]
        )
    if parent is not None:
        inheritance = Inheritance.of(parent, schema)
        encoding = inheritance.extend(schema, encoding)
    encoded = encoding.encode(schema, values, settings)
    if settings.linear_term:
        inherited = inheritance.coefficients if inheritance else linear.coefficient
        linear = fit_linear(schema, encoded, outcome.likelihood, inherited=inherited)[0]
    network = starting_network(architecture, schema, encoding, inheritance, random)
    member = Member(schema, settings, encoding, linear, network, np.zeros(3))
    taught = encoding.with_unassayed_drawn(schema, encoded, random) if settings.sparse else encoded
    examples = Examples(as_tokens(taught).packed(), outcome, random)
    return member, examples, linear(schema, encoded)


def _stacks(
    examples: Sequence[Examples],
    settings: Settings,
    architecture: Architecture,
    device: torch.device,
) -> Iterator[list[int]]:
    """Members that share a schedule, as many together as the memory takes."""
    n_tokens = max(own.tokens.slot.shape[-1] for own in examples)
    per_patient = architecture.floats_per_patient(n_tokens) + 6 * settings.batch_size
    size = members_per_stack(device, 4 * settings.batch_size * per_patient)
    groups = defaultdict(list)
    for index, own in enumerate(examples):
        groups[schedule(len(own.outcome), settings)].append(index)
    for group in groups.values():
        for part in np.array_split(group, -(-len(group) // size)):
            yield part.tolist()


def _train_stack(
    members: Sequence[Member], examples: Sequence[Examples], device: torch.device
) -> Iterator[Floats]:
    """After each epoch, the members' own networks hold the stack's weights."""
    stack = Network.stacked([member.network for member in members])
    for losses in descend(stack, examples, members[0].settings, device):
        stack.copy_to([member.network for member in members])
        yield losses


def _finish(member: Member, examples: Examples, linear_risk: Floats) -> Member:
    terms = np.array([linear_risk, run_network(member.network, examples.tokens)])
    if not np.isfinite(terms).all():
        raise InputError("Training diverged. Lower the learning rate.")
    return replace(member, blend=blend_of(terms, network_share(member)))


def network_share(member: Member) -> float:
    kind = member.network.architecture.attention
    return NETWORK_SHARE[kind] if member.settings.linear_term else 1.0


def blend_of(terms: Floats, share: float) -> Floats:
    """Weights that give the network this share, and the score a mean of 0 and a spread of 1."""
    weights = np.array([1 - share, share]) / [term.std() or 1.0 for term in terms]
    weights /= (weights @ terms).std() or 1.0
    return np.append(weights, -(weights @ terms).mean())


def _watch(
    members: Sequence[Member],
    watch: Sequence[Rows],
    values: Values,
    outcome: Outcome,
) -> float | None:
    """The mean of the members' own C-indices."""
    scores = []
    for member, rows in zip(members, watch, strict=True):
        if len(rows := rows[:: len(rows) // MOST_WATCHED + 1]):
            terms = np.nan_to_num(member.terms(values[rows]))
            score = blend_of(terms, network_share(member))[:2] @ terms
            scores.append(outcome.take(rows).concordance(score))
    return float(np.nanmean(scores)) if np.isfinite(scores).any() else None
