"""From studies to an atlas."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ctcore.atlas.assemble import assemble
from ctcore.atlas.card import CARD_FILE, accuracy, card, check_replaceable
from ctcore.atlas.corpus import Corpus, Shelf, gather, scratch
from ctcore.atlas.effects import Prior, fit_effects, gene_frequencies
from ctcore.atlas.findings import Findings
from ctcore.atlas.genes import gene_findings
from ctcore.atlas.pretraining import SETTINGS, pretrain_network
from ctcore.atlas.studies import Study
from ctcore.cluster import run_each
from ctcore.files import write_atomically
from ctcore.notices import Notice
from ctcore.progress import OnProgress, Progress
from ctcore.survival.arrays import Floats
from ctcore.survival.regression.likelihood import Stratified, fit_ridge
from ctcore.training.fit.devices import choose_device, with_fallback
from ctcore.training.fit.linear import LinearTerm
from ctcore.training.lending.lender import FOLD_PAIRS, Lender
from ctcore.training.lending.mapping import cancer_rows
from ctcore.training.lending.member import (
    N_PARTS,
    ON_IMMUNOTHERAPY,
    AtlasMember,
    Contexts,
    atlas_encoding,
    immunotherapy_weight,
)
from ctcore.training.lending.model import Atlas
from ctcore.training.lending.vocabulary import CANCER
from ctcore.training.recognition.registry import N_HASHED_FOLDS
from ctcore.training.saved.storage import check_destination, save_model
from ctcore.training.schema import Values

# What the weights of a member's parts start from, and how far they are expected to move.
USUAL_WEIGHTS, WEIGHT_SPREAD = np.array([0.8, 0.8, 0.25]), 0.15


def fit_and_save(
    studies: Sequence[Study],
    folder: Path,
    *,
    name: str,
    seed: int,
    device: str,
    scheduler: str | None,
    report: OnProgress,
) -> Atlas:
    """Build an atlas, and save it in `folder` with its card and what the Atlas page shows."""
    if scheduler is None:  # otherwise the device is the workers', and need not exist here
        choose_device(device)
    check_destination(folder)
    check_replaceable(folder)
    with scratch() as (shelved, spill):
        shelf = Shelf(studies, shelved)
        corpus = gather(shelf, spill, report)
        lender, fell_back = fit_lender(
            corpus, seed=seed, device=device, scheduler=scheduler, report=report
        )
        atlas = assemble(shelf, corpus, lender, name=name, seed=seed)
        findings = Findings(accuracy(atlas, corpus), *gene_findings(corpus))
        text = card(atlas, corpus, findings)
    save_model(atlas, folder, private=any(source.roster for source in atlas.sources))
    findings.save(folder)
    write_atomically(folder / CARD_FILE, text.encode())
    return replace(atlas, summary=replace(atlas.summary, notices=fell_back + atlas.summary.notices))


def fit_lender(
    corpus: Corpus,
    *,
    seed: int = 0,
    device: str = "auto",
    scheduler: str | None = None,
    report: OnProgress = lambda _: None,
) -> tuple[Lender, tuple[Notice, ...]]:
    """A member for each fold and for each pair of folds, none of which learns from those.

    The notices are of the devices.
    """
    folds = [*((fold,) for fold in range(N_HASHED_FOLDS)), *FOLD_PAIRS]
    fitted: dict[int, AtlasMember] = {}
    notices: list[Notice] = []
    report(Progress("Pre-training", 0, len(folds)))
    for position, result in run_each(fit_member, (corpus, seed, device), folds, scheduler):
        fitted[position], fell_back = result
        notices += fell_back
        report(Progress("Pre-training", len(fitted), len(folds)))
    each = tuple(fitted[position] for position in range(len(folds)))
    lender = Lender(each[:N_HASHED_FOLDS], each[N_HASHED_FOLDS:])
    weighed = (
        replace(member, contexts=replace(member.contexts, weight=_weights(corpus, lender, fold)))
        for fold, member in enumerate(lender.members)
    )
    return replace(lender, members=tuple(weighed)), tuple(dict.fromkeys(notices))


def fit_member(
    shared: tuple[Corpus, int, str], without: Sequence[int]
) -> tuple[AtlasMember, tuple[Notice, ...]]:
    """A member that has seen none of these folds, with its parts centred and not yet weighed."""
    corpus, seed, device = shared
    schema = corpus.schema
    with scratch() as (_, spill):
        effects = fit_effects(corpus, without, Prior(), spill)
        encoding = atlas_encoding(schema, gene_frequencies(corpus, without))
        fit = partial(pretrain_network, corpus, without, encoding, seed=seed, spill=spill)
        network, fell_back = with_fallback(lambda name: fit(device=choose_device(name)), device)
    uncentred = Contexts(
        effects, np.zeros((N_PARTS, effects.shape[1]), np.float32), np.ones(N_PARTS)
    )
    member = AtlasMember(
        schema,
        SETTINGS,
        encoding,
        LinearTerm.zero(schema),
        network,
        np.array([1.0, 1, 0]),
        uncentred,
    )
    centred = replace(uncentred, centre=_centres(corpus, member, without))
    return replace(member, contexts=centred), fell_back


def _centres(corpus: Corpus, member: AtlasMember, without: Sequence[int]) -> Values:
    """Each part's mean in each cancer type, and in all the patients with their type hidden."""
    n_cancers = len(corpus.schema.levels[CANCER])
    totals, counts = np.zeros((N_PARTS, n_cancers + 1)), np.zeros(n_cancers + 1)
    for block in corpus.blocks:
        values = block.values[block.training(without)]
        hidden = values[::N_HASHED_FOLDS].copy()
        hidden[:, CANCER] = np.nan
        for patients in (values, hidden):
            cancer, parts = cancer_rows(patients, n_cancers), member.parts(patients)
            totals += [np.bincount(cancer, part, n_cancers + 1) for part in parts]
            counts += np.bincount(cancer, minlength=n_cancers + 1)
    return (totals / counts.clip(min=1)).astype(np.float32)


def _weights(corpus: Corpus, lender: Lender, fold: int) -> Floats:
    """From the member's training patients, each scored by an inner member that never saw them."""
    columns, parts, first = [], [], 0
    for block in corpus.blocks:
        rows = block.training([fold])
        values = block.values[rows]
        columns.append(lender.unseen_parts(fold, values, block.folds[rows]))
        columns[-1][ON_IMMUNOTHERAPY] *= immunotherapy_weight(values)
        parts.append((first + np.arange(len(values)), block.outcome.take(rows).likelihood))
        first += len(values)
    x = np.hstack(columns).T
    likelihood = Stratified(np.concatenate([part.event for _, part in parts]), parts)
    change = fit_ridge(x, likelihood, penalty=WEIGHT_SPREAD**-2, offset=x @ USUAL_WEIGHTS)
    return (USUAL_WEIGHTS + change.coefficients).clip(min=0)
