"""Fit many single models at once, each on its own training patients."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from operator import call

import numpy as np
import torch

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.model.network import Network
from ctcore.progress import OnProgress, Progress
from ctcore.survival.arrays import Floats, Rows
from ctcore.training.fit import constants as c
from ctcore.training.fit.blending import blend_of
from ctcore.training.fit.descent import Examples, as_tokens, descend, schedule
from ctcore.training.fit.devices import (
    choose_device,
    members_per_stack,
    n_workers,
    n_workers_on,
    thread_pool,
)
from ctcore.training.fit.knowledge import Knowledge
from ctcore.training.fit.member import Member, run_network
from ctcore.training.fit.members import Members
from ctcore.training.fit.preparing import Prepared, Table
from ctcore.training.fit.transfer import check_structure
from ctcore.training.settings import Settings

N_CURVE_POINTS = 5
MOST_WATCHED = 200


def fit_members(
    cohort: Cohort,
    rows: Sequence[Rows],
    settings: Settings,
    *,
    seed: int | Sequence[int] = 0,
    start: Members | None = None,
    knowledge: Knowledge | None = None,
    device: str = "auto",
    on_progress: OnProgress | None = None,
    stage: str = "Training",
    watch: Sequence[Rows] | None = None,
) -> Members:
    """One member for each set of training rows. Member m starts from `start`'s m % len(start).

    `seed` is one for all, or one for each member. Without `knowledge`, members learn from the
    cohort alone. `watch` gives each member patients for its learning curve, which is only shown:
    nothing is chosen by it.
    """
    target = choose_device(device)
    if start is not None:
        check_structure(settings, start.settings)
    parents = [start.each[m % len(start)] if start else None for m in range(len(rows))]
    seeds = np.ravel(seed) if np.ndim(seed) else np.array([[seed, m] for m in range(len(rows))])
    table = Table.of(cohort, rows, settings, parents, knowledge or Knowledge())
    with thread_pool(n_workers_on(table.values)) as each:
        prepared = [*each(table.prepare, range(len(rows)), map(np.random.default_rng, seeds))]
    workers = n_workers(target)
    with thread_pool(workers) as each:
        n_epochs = max(_schedule(member, settings)[0] for member in prepared)
        checkpoints = set(np.linspace(1, n_epochs, N_CURVE_POINTS).round()) if watch else set()
        stacks = [_train_stack(s, target, checkpoints) for s in _stacks(prepared, target, workers)]
        watchers = [*each(partial(_watcher, table), range(len(rows)), prepared, watch or ())]
        for epoch in range(1, n_epochs + 1):
            losses = np.concatenate([*each(lambda stack: next(stack, []), stacks)])
            if on_progress is not None:
                scores = [*each(call, watchers if epoch in checkpoints else ())]
                held_out_c = float(np.nanmean(scores)) if np.isfinite(scores).any() else None
                on_progress(Progress(stage, epoch, n_epochs, float(losses.mean()), held_out_c))
        return Members(tuple(each(partial(_finish, device=target), prepared)))


def _schedule(prepared: Prepared, settings: Settings) -> tuple[int, int]:
    """The epochs, and the batches in each. A pre-trained network needs fewer, unless told."""
    n_epochs, n_batches = schedule(len(prepared.examples.outcome), settings)
    if prepared.simulated and settings.epochs is None:
        n_epochs = math.ceil(n_epochs * c.FINE_TUNING_SHARE)
    return n_epochs, n_batches


def _stacks(
    prepared: Sequence[Prepared], device: torch.device, n_workers: int
) -> Iterator[list[Prepared]]:
    """Members that share a schedule, shared among the workers as far as the memory allows."""
    settings, architecture = prepared[0].member.settings, prepared[0].member.network.architecture
    n_tokens = max(member.examples.tokens.slot.shape[-1] for member in prepared)
    per_patient = architecture.floats_per_patient(n_tokens) + 6 * settings.batch_size
    size = members_per_stack(device, 4 * settings.batch_size * per_patient * n_workers)
    groups = defaultdict(list)
    for index, member in enumerate(prepared):
        groups[_schedule(member, settings)].append(index)
    for group in groups.values():
        for part in np.array_split(group, min(max(-(-len(group) // size), n_workers), len(group))):
            yield [prepared[index] for index in part]


def _train_stack(
    prepared: Sequence[Prepared], device: torch.device, checkpoints: Container[int]
) -> Iterator[Floats]:
    """Each epoch's losses on the real patients.

    The members' own networks are brought up to date at the checkpoints, and after the last epoch.
    """
    networks, settings = [each.member.network for each in prepared], prepared[0].member.settings
    stack = Network.stacked(networks)
    simulated: list[Examples] = [each.simulated for each in prepared if each.simulated]
    if simulated:
        brief = replace(settings, epochs=c.SIMULATED_EPOCHS, batch_size=c.SIMULATED_BATCH)
        for _ in descend(stack, simulated, brief, device):
            pass
    settings = replace(settings, epochs=_schedule(prepared[0], settings)[0])
    examples = [each.examples for each in prepared]
    for epoch, losses in enumerate(descend(stack, examples, settings, device), start=1):
        if epoch in checkpoints or epoch == settings.epochs:
            stack.copy_to(networks)
        yield losses


def _finish(prepared: Prepared, device: torch.device) -> Member:
    member, examples = prepared.member, prepared.examples
    network = deepcopy(member.network).to(device)
    terms = np.array([prepared.linear_risk, run_network(network, examples.tokens)])
    if not np.isfinite(terms).all():
        raise InputError("Training diverged. Lower the learning rate.")
    return replace(member, blend=blend_of(member, terms, examples.outcome))


def _watcher(table: Table, index: int, prepared: Prepared, rows: Rows) -> Callable[[], float]:
    """What gives the member's C-index on a sample of those rows, as its network stands then."""
    if not len(rows := rows[:: len(rows) // MOST_WATCHED + 1]):
        return lambda: np.nan
    member, values, outcome = prepared.member, table.values[rows], table.outcome.take(rows)
    encoded = member.encoding.encode(table.schema, values, member.settings)
    linear, tokens = member.linear(table.schema, encoded), as_tokens(encoded).packed()
    if table.knowledge.lent and member.prior:
        linear += table.knowledge.lent[index].score(table.schema, values) @ member.prior.trust[1:]

    def c_index() -> float:
        terms = np.nan_to_num([linear, run_network(member.network, tokens)])
        return outcome.concordance(blend_of(member, terms, table.outcome)[:2] @ terms)

    return c_index
