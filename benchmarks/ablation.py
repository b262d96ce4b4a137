"""What each part of the atlas adds, on its own held-out patients: python -m benchmarks.ablation"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from benchmarks.studies import STUDIES
from benchmarks.tables import Row, print_tables
from benchmarks.travel import LUNG, linear_score
from ctcore.atlas.assemble import held_out_scores
from ctcore.atlas.corpus import Block, Corpus, Shelf, gather, scratch
from ctcore.atlas.effects import Prior, fit_effects, gene_frequencies
from ctcore.atlas.pretraining import SETTINGS, pretrain_network
from ctcore.atlas.studies import Study, list_studies
from ctcore.bundle import bundled
from ctcore.intake.read import read_cohort
from ctcore.model.network import Network
from ctcore.model.tokens import Tokens
from ctcore.survival.arrays import Floats
from ctcore.training.fit.descent import as_tokens
from ctcore.training.fit.encoding import Encoding
from ctcore.training.fit.member import run_network
from ctcore.training.fit.members import architecture_for
from ctcore.training.fit.transfer import starting_network
from ctcore.training.lending.mapping import burden_scale, map_columns, ranked
from ctcore.training.lending.member import atlas_encoding
from ctcore.training.lending.vocabulary import CANCER, N_CLINICAL
from ctcore.training.recognition.registry import N_HASHED_FOLDS, hashed_folds
from ctcore.training.saved.storage import load_model
from ctcore.training.schema import Schema, Values

MASKED_EPOCHS, MASKED_BATCH = 4, 256
NONE = (0.0, 0.0, 0.0)

# From the corpus and a fold, to a function that scores that fold's patients.
Fit = Callable[[Corpus, int], Callable[[Values], Floats]]


def linear(prior: Prior) -> Fit:
    def fit(corpus: Corpus, fold: int) -> Callable[[Values], Floats]:
        effects = fit_effects(corpus, [fold], prior, np.asarray)
        return partial(linear_score, effects, gene_frequencies(corpus, [fold]), prior)

    return fit


def network(masked: bool = False, **shape: int) -> Fit:
    def fit(corpus: Corpus, fold: int) -> Callable[[Values], Floats]:
        schema, random = corpus.schema, np.random.default_rng(fold)
        encoding = atlas_encoding(schema, gene_frequencies(corpus, [fold]))
        architecture = replace(architecture_for(SETTINGS, "softmax"), **shape)  # type: ignore[arg-type]
        start = starting_network(architecture, schema, encoding, None, random)
        if masked:
            _learn_masked_genes(start, corpus, fold, encoding)
        with scratch() as (_, spill):
            trained = pretrain_network(
                corpus,
                [fold],
                encoding,
                seed=0,
                device=torch.device("cpu"),
                spill=spill,
                start=start,
            )
        return lambda new: run_network(trained, as_tokens(encoding.encode(schema, new, SETTINGS)))

    return fit


@cache
def _with_or_without_outcomes(schema: Schema) -> tuple[Values, np.ndarray]:
    values, folds = [], []
    for study in _studies():
        cohort = read_cohort(study.path, need_outcome=False, **study.read)
        cohort = replace(cohort, table=cohort.table.drop(columns=list(study.not_assayed)))
        translated = map_columns(schema, cohort, study.use).read(cohort.table)
        values.append(ranked(translated, burden_scale(translated, len(schema.levels[CANCER]))))
        folds.append(hashed_folds(cohort.ids))
    return np.vstack(values), np.concatenate(folds)


def _learn_masked_genes(net: Network, corpus: Corpus, fold: int, encoding: Encoding) -> None:
    """Hide one of a patient's mutations, and name it among the assayed genes from the rest."""
    schema, random = corpus.schema, torch.Generator().manual_seed(fold)
    values, folds = _with_or_without_outcomes(schema)
    values = values[(folds != fold) & (values[:, N_CLINICAL:] == 1).any(axis=1)]
    tokens = as_tokens(encoding.encode(schema, values, SETTINGS)).packed()
    slots = torch.from_numpy(schema.first_slot[N_CLINICAL:])
    barred = torch.from_numpy(np.isnan(values[:, N_CLINICAL:])) * -1e4
    usual = torch.from_numpy(np.log(encoding.typical[N_CLINICAL:] + 1e-4)).requires_grad_()
    turn = torch.zeros(net.bias.shape[-1], net.bias.shape[-1], requires_grad=True)
    optimiser = torch.optim.Adam([*net.parameters(), usual, turn], SETTINGS.learning_rate)
    for _ in range(MASKED_EPOCHS):
        for rows in torch.randperm(len(values), generator=random).split(MASKED_BATCH):
            batch = tokens.patients(rows).map(lambda part: part[..., :32])
            lots = torch.rand(batch.slot.shape, generator=random) + 1
            hidden = (lots * batch.present * (batch.slot >= slots[0])).argmax(-1, keepdim=True)
            present = batch.present.scatter(-1, hidden, False)
            x = net.encode(Tokens(batch.slot, batch.value, present), len(net.layers), None)
            patient = (x * present[..., None]).sum(2)[0] / present.sum(-1).T
            logits = patient @ turn @ net.bias[0, slots].T + usual + barred[rows]
            gene = torch.searchsorted(slots, batch.slot.gather(-1, hidden).flatten())
            optimiser.zero_grad()
            functional.cross_entropy(logits, gene).backward()
            optimiser.step()


def _studies() -> list[Study]:
    return list_studies([bundled("models") / "atlas.toml"], STUDIES)


def _without_genes(prior: Prior) -> Prior:
    parts = {
        name: (*part[:2], 0.0) for name, part in vars(prior).items() if isinstance(part, tuple)
    }
    return replace(prior, **parts)  # type: ignore[arg-type]


DESIGNS = {
    "Linear, without the genes' own effects": linear(_without_genes(Prior())),
    "Linear, without weighing genes by burden": linear(Prior(halving_burden=np.inf)),
    "Linear, without effects of immunotherapy": linear(
        replace(Prior(), immunotherapy=NONE, immunotherapy_by_type=NONE)
    ),
    "Linear, as shipped": linear(Prior()),
    "Network, as shipped": network(),
    "Network, after masked pre-training": network(masked=True),
    "Network, 2 layers of width 32": network(n_layers=2, d_model=32),
}  # fmt: skip


def ablation() -> Iterator[Row]:
    """Held-out C within each study's cancer types."""
    with scratch() as (folder, spill):
        corpus = gather(Shelf(_studies(), folder), spill, lambda _: None)
        first = corpus.blocks[0].outcome
        lung = first.by_stratum[LUNG]
        yield "Design", *(block.study.name for block in corpus.blocks), "The paper's lung patients"

        def row(name: str, scores: list[Floats]) -> Row:
            each = [b.outcome.concordance(s) for b, s in zip(corpus.blocks, scores, strict=True)]
            return name, *(
                f"{c:.3f}" for c in (*each, first.take(lung).concordance(scores[0][lung]))
            )

        for name, fit in DESIGNS.items():
            scores = [np.zeros(len(block.folds)) for block in corpus.blocks]
            for fold in range(N_HASHED_FOLDS):
                score = fit(corpus, fold)
                for block, held_out in zip(corpus.blocks, scores, strict=True):
                    held_out[block.folds == fold] = _centred(score(block.values), block, fold)
            yield row(name, scores)
        members = load_model("atlas").members
        yield row("The shipped blend", [held_out_scores(members, b) for b in corpus.blocks])


def _centred(score: Floats, block: Block, fold: int) -> Floats:
    """The fold's scores, less the mean of the training patients of their cancer type."""
    training = pd.Series(score).where(block.folds != fold)
    mean = training.groupby(block.outcome.strata).transform("mean").fillna(0).to_numpy()
    return (score - mean)[block.folds == fold]


if __name__ == "__main__":
    print_tables(__doc__, ablation)
