"""Fit one of the study's models on some of its splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.select import pool
from ctcore.evaluation.compare.baselines import FittedBaseline, Tuned
from ctcore.evaluation.compare.controls import Shuffled
from ctcore.evaluation.compare.estimators import Estimator, Fitted, Forecast
from ctcore.evaluation.compare.protocol import PaperSplit, paper_split
from ctcore.evaluation.compare.transformer import FittedModel, Transformer
from ctcore.explain.attention.averages import cohort_attention
from ctcore.explain.networks.groups import PAPER_LIMITS_IN_MONTHS, Grouping, survival_groups
from ctcore.lexicon.names import words
from ctcore.reproduce.hu import ADJUSTED, Hu, HuSettings
from ctcore.reproduce.models import MODELS, StudyModel
from ctcore.reproduce.results import SplitResult
from ctcore.survival.arrays import Floats, Rows
from ctcore.training.fit.fitting import fit_members
from ctcore.training.fit.members import Members
from ctcore.training.settings import NOTHING, Settings, preset

# Keeps the noise of a pre-training apart from that of the fine-tuning on the same split.
PRETRAINING_SEEDS = 1_000_000


@dataclass(frozen=True, eq=False)
class Study:
    """`epochs` shortens every transformer's training, for a trial run."""

    nsclc: Cohort
    others: Cohort
    device: str = "auto"
    epochs: int | None = None
    pretrained: dict[StudyModel, Members] = field(default_factory=dict)

    @property
    def tmb(self) -> str:
        return next(f.name for f in self.nsclc.features if "tmb" in words(f.name).split())

    @property
    def survival_groups(self) -> Grouping:
        return survival_groups(
            self.nsclc.survival, "months", limits=PAPER_LIMITS_IN_MONTHS, keep_censored=True
        )

    def split(self, seed: int) -> PaperSplit:
        return paper_split(len(self.nsclc), seed)

    def settings(self, model: StudyModel) -> Settings:
        """The protocol fixes its 55 genes, so no member filters them again."""
        name = "default" if model.family == "default" else "paper"
        settings = preset(name, min_gene_frequency=0, shared_embedding=model.shared_embedding)
        return replace(settings, epochs=self.epochs or settings.epochs)

    def others_for(self, model: StudyModel, split: PaperSplit) -> Cohort | None:
        if model.learns_from == "others and snapshot":
            return pool(self.others, self.nsclc.take(split.snapshot))
        return self.others if model.learns_from == "others" else None


@dataclass(frozen=True, eq=False)
class Paper(Estimator):
    """The paper's single model. Several are trained as one stack, the n-th from `start`'s n-th."""

    settings: Settings
    start: Members | None
    device: str

    def fit(self, cohort: Cohort, seed: int = 0) -> Fitted:
        return self.fit_each(cohort, [np.arange(len(cohort))], [seed])[0]

    def fit_each(self, cohort: Cohort, rows: Sequence[Rows], seeds: Sequence[int]) -> list[Fitted]:
        stack = fit_members(
            cohort, rows, self.settings, seed=seeds, start=self.start, device=self.device
        )
        return [_SingleModel(Members((member,))) for member in stack.each]


@dataclass(frozen=True, eq=False)
class _SingleModel(Fitted):
    members: Members

    def forecast(self, cohort: Cohort) -> Forecast:
        return Forecast.ranking(self.members.score(self.members.schema.values(cohort.table))[0])


def fit_splits(study: Study, job: tuple[str, Sequence[int]]) -> list[SplitResult]:
    """Each split's result. `job` is a model's name and the seeds of its splits."""
    model, splits = MODELS[job[0]], [study.split(seed) for seed in job[1]]
    fits = fit_model(study, model, splits)
    return [_result(study, model, *pair) for pair in zip(splits, fits, strict=True)]


def fit_model(study: Study, model: StudyModel, splits: Sequence[PaperSplit]) -> list[Fitted]:
    """A fit for each split. Only the paper's models can share one estimator between splits."""
    stacks = [splits] if model.family == "paper" else [[split] for split in splits]
    return [
        fitted
        for stack in stacks
        for fitted in _estimator(study, model, stack).fit_each(
            study.nsclc, [split.train for split in stack], [split.seed for split in stack]
        )
    ]


def pretrained(study: Study, model: StudyModel, splits: Sequence[PaperSplit]) -> Members | None:
    """TL has one pre-training for all splits. TLS has one for each, since its snapshot differs."""
    settings, others = study.settings(model), np.arange(len(study.others))
    if model.learns_from == "others and snapshot":
        return fit_members(
            pool(study.others, study.nsclc),
            [np.append(others, len(others) + split.snapshot) for split in splits],
            settings,
            seed=[PRETRAINING_SEEDS + split.seed for split in splits],
            device=study.device,
        )
    if model.learns_from == "others" and model not in study.pretrained:
        study.pretrained[model] = fit_members(
            study.others, [others], settings, seed=PRETRAINING_SEEDS, device=study.device
        )
    return study.pretrained.get(model)


def _estimator(study: Study, model: StudyModel, splits: Sequence[PaperSplit]) -> Estimator:
    settings = study.settings(model)
    if model.family == "paper":
        paper = Paper(settings, pretrained(study, model, splits), study.device)
        return Shuffled(paper, model.shuffled) if model.shuffled else paper
    others = study.others_for(model, splits[0])
    if model.family == "default":
        # An ensemble, where the paper's fits are single models. It has no atlas, which learned from
        # this study's test patients.
        options = {"start": NOTHING, "pretrain_on": others, "device": study.device}
        return Transformer(settings, options)
    if model.family in ("hu", "hu-adjusted"):
        usual = ADJUSTED if model.family == "hu-adjusted" else HuSettings()
        return Hu(replace(usual, epochs=study.epochs or usual.epochs), settings, study.device)
    if model.family == "tmb":
        return Tuned(columns=[study.tmb])
    return Tuned(model.family, settings, others)


def _result(study: Study, model: StudyModel, split: PaperSplit, fitted: Fitted) -> SplitResult:
    if isinstance(fitted, FittedModel):
        # Like the other models, the ensemble scores its training patients as it would new ones.
        risk = fitted.model.risk(fitted.model.values(study.nsclc))
        return _with_vis(SplitResult.of(split, risk), study, fitted.model.members, split)
    result = SplitResult.of(split, fitted.risk(study.nsclc))
    if isinstance(fitted, _SingleModel):
        return _with_vis(result, study, fitted.members, split)
    if isinstance(fitted, FittedBaseline) and model.family == "cox":
        return replace(result, importance=fitted.importance(study.nsclc.take(split.train)))
    return result


def _with_vis(
    result: SplitResult, study: Study, members: Members, split: PaperSplit
) -> SplitResult:
    values = members.schema.values(study.nsclc.take(split.test).table)
    layers = [
        cohort_attention(members, values, layer=layer) for layer in range(members.settings.n_layers)
    ]

    def named(scores: Floats) -> dict[str, float]:
        return dict(zip(members.schema.names, scores.tolist(), strict=True))

    groups = study.survival_groups.masks[:, split.test]
    return replace(
        result,
        vis=[named(layer.vis()) for layer in layers],
        vis_by_group=[named(layers[-1].vis(mask)) if mask.any() else {} for mask in groups],
    )
