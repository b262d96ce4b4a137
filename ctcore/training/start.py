"""What a model starts from: by default the lexicon's prior, and the atlas if it knows the genes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.notices import Notice
from ctcore.training.lending.mapping import map_columns
from ctcore.training.prior import Prior, prior_for
from ctcore.training.recognition.registry import N_HASHED_FOLDS, known_ids, registry_of
from ctcore.training.recognition.seen import Recognition, TrainingCohort, recognise
from ctcore.training.saved.manifest import ATLAS
from ctcore.training.saved.storage import load_model
from ctcore.training.settings import NOTHING, Settings
from ctcore.training.trained import Model
from ctcore.training.use import ScoringOptions


@dataclass(frozen=True, eq=False)
class Start:
    """A saved `model` or an atlas, the lexicon's `prior`, both or neither.

    An atlas that the user did not ask for is there `by_default`.
    """

    model: Model | None = None
    prior: Prior | None = None
    notices: tuple[Notice, ...] = ()
    by_default: bool = False


Starting = Model | Start | Literal["none"] | None


def choose_start(
    cohort: Cohort, settings: Settings, start: Starting = None, use: ScoringOptions | None = None
) -> Start:
    """What `start` stands for in this cohort. `use` is what the user states, if no model has it.

    None is the default. It is nothing for settings with no linear term, such as the paper's.
    """
    if isinstance(start, Start):
        return start
    if isinstance(start, str):
        if start != NOTHING:
            raise InputError(f'Start from a model, or from "{NOTHING}", not from {start!r}.')
        return Start()
    if not settings.linear_term:
        return Start(start)
    use = start.use if start else use or ScoringOptions()
    prior = prior_for(cohort, use)
    if start is not None or cohort.simulated:
        return Start(start, prior)
    if not map_columns(shipped_atlas().schema, cohort, ScoringOptions()).n_genes:
        return Start(None, prior)
    atlas = shipped_atlas().using(**vars(use))
    if obstacle := _obstacle(atlas, cohort, settings):
        return Start(None, prior, (obstacle,))
    return Start(atlas, prior, by_default=True)


def seen_before(
    cohort: Cohort, settings: Settings, start: Model | None, pretrained_on: Sequence[Cohort]
) -> tuple[tuple[TrainingCohort, ...], Recognition]:
    """What a new model will have learned from before it meets the cohort, and who is in both."""
    sources = tuple(source.inherited() for source in start.sources) if start else ()
    stated = [*range(len(sources))] if start and start.use.new_patients else []
    for other in pretrained_on:
        # Another part of the same file holds other patients, unless their ids or values say not.
        if other.name == cohort.name:
            stated.append(len(sources))
        sources += (TrainingCohort.of(other),)
    return sources, recognise(
        sources, cohort, settings.n_folds, settings.n_repeats, stated_new=stated,
        same_units=start is None or start.same_units(cohort),
    )  # fmt: skip


@cache
def shipped_atlas() -> Model:
    """The atlas that training starts from by default."""
    return load_model(ATLAS)


def _obstacle(atlas: Model, cohort: Cohort, settings: Settings) -> Notice | None:
    """Why the atlas would cost this cohort its held-out figure, if it would."""
    sources, before = seen_before(cohort, settings, atlas, [])
    if n_seen := int(before.seen.sum()):
        return Notice(
            "atlas_unused",
            f"The atlas was not used, since it may have seen {n_seen:,} of these patients, who "
            "could then not be held out. If it has not, say that they are new.",
            level="note",
            options=["new_patients"],
        )
    hashed = {registry for source in sources for registry in source.hashed}
    if settings.n_folds != N_HASHED_FOLDS and any(
        registry_of(p) in hashed for p in known_ids(cohort)
    ):
        said = f"The atlas was not used, since it holds its patients out in {N_HASHED_FOLDS} folds."
        return Notice("atlas_unused", said, level="note", options=["folds"])
    return None
