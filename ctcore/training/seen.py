"""Which patients a model has seen, so that none of them is ever counted as held out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.names import plain_key
from ctcore.training.roster import EVERY_MEMBER, Roster, registry_of
from ctcore.training.schema import MIN_PATIENTS

NEGATED = re.compile(r"not \((.*)\)")


@dataclass(frozen=True)
class Rule:
    """The patients whose `column` is, or with `within=False` is not, one of these values."""

    column: str
    values: tuple[str, ...]
    within: bool

    def __str__(self) -> str:
        return f"{self.column} {'is' if self.within else 'is not'} {' or '.join(self.values)}"

    def excludes(self, table: pd.DataFrame, same_study: bool) -> NDArray[np.bool_]:
        """Only a clear answer counts: another study may spell the values differently."""
        cells = _column(self.column, table)
        if cells is None:
            return np.zeros(len(table), dtype=bool)
        equal = cells.map(plain_key).isin([plain_key(value) for value in self.values]).to_numpy()
        if not self.within:
            return equal
        understood = equal.any() or (same_study and cells.dtype == object)
        return ~equal & cells.notna().to_numpy() & understood


@dataclass(frozen=True)
class Source:
    """A cohort that a model learned from. All but the roster may be shared."""

    name: str
    n_patients: int
    study: str | None
    selection: tuple[Rule, ...]
    registry: str | None
    digest: str
    roster: Roster | None = None

    @classmethod
    def of(cls, cohort: Cohort, folds: NDArray[np.int64] | None = None) -> "Source":
        """`folds` is [repeats, patients]. Without it, every member learned from every patient."""
        registries = {registry_of(patient) for patient in cohort.ids}
        return cls(
            name=cohort.name,
            n_patients=len(cohort),
            study=cohort.study,
            selection=tuple(_rules(cohort)),
            registry=registries.pop() if len(registries) == 1 else None,
            digest=cohort.digest,
            roster=Roster.of(cohort, folds),
        )

    def inherited(self) -> "Source":
        """As a model that starts from this one has seen it: through all of its members."""
        return replace(self, roster=self.roster and replace(self.roster, folds=()))

    def may_include(self, cohort: Cohort) -> NDArray[np.bool_]:
        """Without a roster: the patients of the same study or registry whom the rule lets in."""
        possible = self.related(cohort)
        for rule in self.selection:
            possible &= ~rule.excludes(cohort.table, self._same_study(cohort))
        return possible

    def related(self, cohort: Cohort) -> NDArray[np.bool_]:
        """The patients of the same study or registry."""
        related = np.full(len(cohort), self._same_study(cohort))
        if self.registry is not None:
            related |= np.array([registry_of(patient) == self.registry for patient in cohort.ids])
        return related

    def _same_study(self, cohort: Cohort) -> bool:
        named = self.study is not None and cohort.study == self.study
        return named or cohort.digest == self.digest


@dataclass(frozen=True, eq=False)
class Recognition:
    """`members`, [members, patients], marks who scores each patient.

    `seen` patients were, or may have been, used in training or pre-training. `held_out` ones are
    scored only by members that never saw them: new patients, and cohort patients by their folds.
    """

    members: NDArray[np.bool_]
    held_out: NDArray[np.bool_]
    seen: NDArray[np.bool_]
    notices: tuple[str, ...]


def recognise(
    sources: tuple[Source, ...], cohort: Cohort, n_folds: int, n_repeats: int
) -> Recognition:
    """Member `repeat * n_folds + fold` never saw that fold of that repeat."""
    fresh = np.ones((n_repeats, n_folds, len(cohort)), dtype=bool)
    seen, notices = np.zeros(len(cohort), dtype=bool), []
    for source in sources:
        if source.roster is None:
            found = source.may_include(cohort)
            folds = np.full((1, len(cohort)), EVERY_MEMBER)
            if found.any() or not source.related(cohort).all():
                notices.append(_without_roster(source, int(found.sum())))
        else:
            found, folds = source.roster.find(cohort)
        fresh &= (folds[:, None] == np.arange(n_folds)[:, None]) | ~found
        seen |= found
    members = fresh.reshape(-1, len(cohort))
    held_out = members.sum(axis=0) > 0
    if not held_out.all():
        notices.append(
            f"{(~held_out).sum():,} of {len(cohort):,} patients were or may have been seen by "
            "every member of the model, and are left out of held-out figures."
        )
    return Recognition(members | ~held_out, held_out, seen, tuple(dict.fromkeys(notices)))


def _without_roster(source: Source, n_found: int) -> str:
    rule = f" ({'; '.join(map(str, source.selection))})" if source.selection else ""
    learned = f"The model, or one that it started from, learned from {source.study or source.name}"
    if n_found:
        return f"{learned}{rule} and keeps no ids. {n_found:,} patients here could be among them."
    return (
        f"{learned} and keeps no ids, so overlap cannot be checked. If it saw these patients, "
        "figures flatter it."
    )


def _column(name: str, table: pd.DataFrame) -> pd.Series | None:
    """CANCER_TYPE in a study is Cancer Type in the portal's download."""
    columns = {plain_key(column).replace(" ", "_"): column for column in table.columns}
    column = columns.get(plain_key(name).replace(" ", "_"))
    return None if column is None else table[column]


def _rules(cohort: Cohort) -> Iterator[Rule]:
    """The filters that a rule can state, except on columns whose values could name a patient.

    Leaving one out only widens the set of patients who may have been seen.
    """
    chosen: dict[tuple[str, bool], list[str]] = {}
    for text in cohort.selection:
        negated = NEGATED.fullmatch(text)
        parts = [clause.partition("=") for clause in (negated[1] if negated else text).split("; ")]
        columns = {column for column, _, _ in parts}
        if len(columns) == 1:
            chosen.setdefault((columns.pop(), not negated), []).extend(v for _, _, v in parts)
    for (column, within), values in chosen.items():
        if column in cohort.table and cohort.table[column].nunique() * MIN_PATIENTS <= len(cohort):
            yield Rule(column, tuple(values), within)
