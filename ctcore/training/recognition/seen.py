"""Which patients a model has seen, so that none of them is ever counted as held out."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.select import filters_in
from ctcore.lexicon.names import plain_key
from ctcore.notices import Level, Notice
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Mask, Rows
from ctcore.training.recognition.registry import (
    N_HASHED_FOLDS,
    hashed_folds,
    known_ids,
    registry_of,
)
from ctcore.training.recognition.roster import EVERY_MEMBER, NO_MEMBER, Roster
from ctcore.training.recognition.sketch import Sketch

# With at most this share of a cohort cross-validated, its intervals need no widening.
FEW = 0.1


@dataclass(frozen=True)
class Rule:
    """The patients whose `column` is, or with `within=False` is not, one of these values."""

    column: str
    values: tuple[str, ...]
    within: bool

    def __str__(self) -> str:
        return f"{self.column} {'is' if self.within else 'is not'} {' or '.join(self.values)}"

    def excludes(self, table: pd.DataFrame, same_study: bool) -> Mask:
        """Only a clear answer counts: another study may spell the values differently."""
        # CANCER_TYPE in a study is Cancer Type in the portal's download.
        columns = {plain_key(column).replace(" ", "_"): column for column in table.columns}
        cells = table.get(columns.get(plain_key(self.column).replace(" ", "_")))
        if cells is None:
            return np.zeros(len(table), dtype=bool)
        equal = cells.map(plain_key).isin([plain_key(value) for value in self.values]).to_numpy()
        if not self.within:
            return equal
        understood = equal.any() or (same_study and cells.dtype == object)
        return ~equal & cells.notna().to_numpy() & understood


@dataclass(frozen=True)
class TrainingCohort:
    """A cohort that a model learned from. All but the roster may be shared.

    `hashed` names the registries whose patients had the fold of their id's hash. `lent` marks an
    atlas's patients.
    """

    name: str
    n_patients: int
    study: str | None
    selection: tuple[Rule, ...]
    registry: str | None
    digest: str
    roster: Roster | None = None
    sketch: Sketch | None = None
    hashed: tuple[str, ...] = ()
    lent: bool = False

    @classmethod
    def of(
        cls, cohort: Cohort, folds: Rows | None = None, hashed: Iterable[str] = ()
    ) -> "TrainingCohort":
        """`folds` is [repeats, patients]. Without it, every member learned from every patient."""
        roster = Roster.of(cohort, folds)
        registries = set(map(registry_of, roster.ids))
        return cls(
            name=cohort.name,
            n_patients=len(cohort),
            study=cohort.study,
            selection=tuple(_rules(cohort)),
            registry=next(iter(registries)) if len(registries) == 1 else None,
            digest=cohort.digest,
            roster=roster,
            sketch=Sketch.of(cohort, roster),
            hashed=tuple(name for name in hashed if name in registries),
        )

    def inherited(self) -> "TrainingCohort":
        """As a model that starts from this one has seen it: through all of its members.

        An atlas's hashed folds stay, since such a model gives those patients the same folds.
        """
        return replace(
            self,
            roster=self.roster and replace(self.roster, folds=()),
            sketch=self.sketch and replace(self.sketch, folds=()),
            hashed=self.hashed if self.lent else (),
        )

    def renamed(self, names: Mapping[str, str]) -> "TrainingCohort":
        return replace(
            self,
            roster=self.roster and self.roster.renamed(names),
            sketch=self.sketch and self.sketch.renamed(names),
        )

    def find(self, cohort: Cohort, same_units: bool) -> tuple[Rows, Mask, list[Notice]]:
        """As `Roster.find`, with what the user should know of it."""
        if self.roster is not None:
            return *self.roster.find(cohort), []
        if self.sketch and (folds := self.sketch.training_folds(cohort)) is not None:
            return folds, np.ones(len(cohort), dtype=bool), []
        # Without a roster: those of the same study or registry whom the rules let in.
        registries = [*map(registry_of, known_ids(cohort))]
        hashed = np.array([registry in self.hashed for registry in registries])
        same_study = cohort.digest == self.digest or bool(self.study and cohort.study == self.study)
        related = hashed | same_study | [bool(r) and r == self.registry for r in registries]
        possible, suspects = related.copy(), None
        for rule in self.selection:
            possible &= ~rule.excludes(cohort.table, same_study)
        if self.sketch and not related.all():
            suspects = self.sketch.suspects(cohort.take(~related), same_units)
            # A file without a registry's ids is rarely that registry's; any may be a private one.
            private = not (self.registry or self.hashed)
            possible[~related] = private if suspects is None else suspects
        rules = f" ({'; '.join(map(str, self.selection))})" if self.selection else ""
        said = f"The model learned from {self.study or self.name}{rules} and keeps no ids."
        notices = []
        if n_possible := int((possible & ~hashed).sum()):
            notices = [
                Notice("no_ids", f"{said} {n_possible:,} patients here could be among them.")
            ]
        elif not related.all() and suspects is None:
            said += " If these are its patients under other ids, figures flatter it."
            level: Level = "caution" if cohort.has_outcome else "note"  # nothing to flatter
            notices = [Notice("overlap_unchecked", said, level=level)]
        sure = related & possible & same_study & ~hashed
        return np.where(possible, EVERY_MEMBER, NO_MEMBER)[None], sure, notices


@dataclass(frozen=True, eq=False)
class Recognition:
    """`members`, [members, patients], marks who scores each patient.

    `held_out` patients are known to be scored only by members that never saw them. `seen` ones are
    the model's own, or are not held out. `doubted` ones are not held out only because it cannot be
    told whether the model saw them. `known` ones have a fold by more than likeness.
    """

    members: Mask
    held_out: Mask
    seen: Mask
    doubted: Mask
    known: Mask
    notices: tuple[Notice, ...]

    def cross_validated(self, judged: Mask | None = None) -> bool:
        """Whether members learned from more than a few of the patients whom other members score.

        Those who only look like a training patient count where they are most of the cohort.
        """
        judged = self.held_out if judged is None else judged
        partly = judged & ~self.members.all(axis=0)
        return bool(max((partly & self.known).sum() / FEW, 2 * partly.sum()) > judged.sum())


def recognise(
    sources: Sequence[TrainingCohort],
    cohort: Cohort,
    n_folds: int,
    n_repeats: int,
    *,
    stated_new: Container[int] = (),
    same_units: bool = True,
) -> Recognition:
    """Member `repeat * n_folds + fold` never saw that fold of that repeat.

    For the sources at the positions `stated_new`, only patients who are surely theirs count.
    """
    fresh = np.ones((2, n_repeats, n_folds, len(cohort)), dtype=bool)
    (seen, known), notices = np.zeros((2, len(cohort)), dtype=bool), []
    for position, source in enumerate(sources):
        folds, sure, said = source.find(cohort, same_units)
        seen |= sure
        if source.hashed and n_folds == N_HASHED_FOLDS:
            ids = known_ids(cohort)
            by_hash = (folds[0] == EVERY_MEMBER) & [registry_of(id) in source.hashed for id in ids]
            folds, sure = np.where(by_hash, hashed_folds(ids), folds), sure | by_hash
        unseen = (folds[:, None] == np.arange(n_folds)[:, None]) | (folds[:, None] == NO_MEMBER)
        fresh[0] &= unseen | ~sure
        fresh[1] &= unseen | (~sure & (position in stated_new))
        known |= sure
        notices += said
    but_for_doubt, members = fresh.reshape(2, -1, len(cohort))
    held_out = members.sum(axis=0) > 0
    doubted = but_for_doubt.any(axis=0) & ~held_out
    of_all, left_out = f"of {len(cohort):,} patients", "and are left out of held-out figures."
    if n_seen := int((~held_out & ~doubted).sum()):
        text = f"{n_seen:,} {of_all} were or may have been seen by the model as it learned,"
        notices.append(
            Notice("seen", f"{text} {left_out}", rows=np.flatnonzero(~held_out & ~doubted))
        )
    if doubted.any():
        text = (
            f"{doubted.sum():,} {of_all} cannot be told apart from those that the model learned "
            f"from, {left_out} If the model was not trained on them, say so."
        )
        notices.append(
            Notice("in_doubt", text, options=["new_patients"], rows=np.flatnonzero(doubted))
        )
    return Recognition(
        members | ~held_out,
        held_out,
        seen | ~held_out,
        doubted,
        known,
        tuple(dict.fromkeys(notices)),
    )


def _rules(cohort: Cohort) -> Iterator[Rule]:
    """The filters that a rule can state, except on columns whose values could name a patient.

    Leaving one out only widens the set of patients who may have been seen.
    """
    chosen: dict[tuple[str, bool], list[str]] = {}
    for text in cohort.selection:
        filters, passed = filters_in(text)
        parts = [clause.partition("=") for clause in filters]
        columns = {column for column, _, _ in parts}
        if len(columns) == 1:
            chosen.setdefault((columns.pop(), passed), []).extend(v for _, _, v in parts)
    for (column, within), values in chosen.items():
        if column in cohort.table and cohort.table[column].nunique() * SMALLEST_CELL <= len(cohort):
            yield Rule(column, tuple(values), within)
