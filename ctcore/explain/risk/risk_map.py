"""A patient's risk, taken apart into each feature's own effect and each pair's interaction.

The model is a black box over a matrix of values, so the map covers its linear term too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctcore.explain.budget import affordable, strongest
from ctcore.explain.risk.shapley import SetsToScore, plan, sets_in_an_order
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.lending.vocabulary import CANCER, IMMUNOTHERAPY, N_CLINICAL
from ctcore.training.schema import Schema, Values
from ctcore.training.strength import risk_changes, typical_patient
from ctcore.training.trained import Model

FEWEST_ROWS, MOST_ROWS = 10, 20
MOST_ORDERS = 16
# A page waits for one patient's map, so it gets a small share of an analysis's budget.
PATIENT_SHARE = 0.02
CELLS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class RiskMap:
    """`baseline`, a typical patient's risk, plus the sum of `values` is `risk`.

    There is a row for each of the model's features at `columns`. A last row more stands for all
    the others in which the patient differs from the typical one. `by_member` has the map of each
    member that explains the patient, and `alone` their effects, [members, minor], for the `minor`
    features that were tried for a row of their own and were too weak.
    """

    columns: NDArray[np.int64]
    by_member: Floats
    baseline: float
    risk: float
    minor: NDArray[np.int64]
    alone: Floats

    @property
    def values(self) -> Floats:
        return self.by_member.mean(axis=0)

    @property
    def has_rest(self) -> bool:
        return self.by_member.shape[1] > len(self.columns)


def patient_map(model: Model, values: Values, members: Mask) -> RiskMap:
    """As exact as a page can wait for. Any of the patient's mutations may get a row."""
    candidates = model.schema.kinds == "flag"
    candidates[strongest(model)] = True
    n_scores = PATIENT_SHARE * affordable(model) / members.sum()
    most = most_rows(n_scores)
    n_rows = min(int(differences(model, values[None]).sum()), most + 1)
    n_orders = int(np.clip(n_scores // sets_in_an_order(n_rows), 2, MOST_ORDERS))
    return next(risk_maps(model, values[None], members[:, None], candidates, most, n_orders))


def most_rows(n_scores: float) -> int:
    """How many features get a row of their own, if one order may cost about so many scores."""
    return int(np.clip(np.sqrt(2 * n_scores), FEWEST_ROWS, MOST_ROWS))


def differences(model: Model, values: Values) -> Mask:
    """[patients, features]: where each patient is not the typical one, by whole genes."""
    start = _starts(model, values)
    return (values != start) & ~(np.isnan(values) & np.isnan(start)) & ~model.schema.is_variant


def risk_maps(
    model: Model, values: Values, members: Mask, candidates: Mask, most: int, n_orders: int
) -> Iterator[RiskMap]:
    """Each patient's map, with rows for at `most` so many of the `candidates` among the features.

    Where a patient has more, those with the largest effect alone get the rows.
    """
    starts, differs = _starts(model, values), differences(model, values)
    random, waiting, n_cells = np.random.default_rng(0), [], 0
    crowded = np.flatnonzero((differs & candidates).sum(axis=1) > most)
    tried = np.flatnonzero(differs[crowded].any(axis=0) & candidates)
    alone = np.empty((len(members), 0, 0))
    if len(crowded):
        edits = values[crowded][:, tried].T
        alone = risk_changes(model, starts[crowded], members[:, crowded], tried.tolist(), edits)
    for patient, explainers in enumerate(members.T):
        columns = np.flatnonzero(differs[patient] & candidates)
        weak = np.empty((explainers.sum(), 0))
        if len(columns) > most:
            effects = alone[explainers, :, crowded.searchsorted(patient)][
                :, tried.searchsorted(columns)
            ]
            order = np.argsort(-np.abs(effects.mean(axis=0)), kind="stable")
            columns, weak = columns[order], effects[:, order[most:]]
        n = min(len(columns), most)
        n_rows = n + bool(differs[patient].sum() > n)
        game = _Game(plan(n_rows, n_orders), random.permutation(n_rows), columns, explainers, weak)
        rows = np.where(game.switched(model.schema), values[patient], starts[patient])
        waiting.append((game, rows))
        n_cells += rows.size
        if n_cells > CELLS_AT_ONCE or patient == len(values) - 1:
            yield from _played(model, waiting)
            waiting, n_cells = [], 0


@dataclass(frozen=True, eq=False)
class _Game:
    """One patient's map, yet to be scored. Row r is the plan's player `players[r]`.

    `columns` ends with the features whose effects `alone` holds, which have no row of their own.
    """

    plan: SetsToScore
    players: NDArray[np.int64]
    columns: NDArray[np.int64]
    members: Mask
    alone: Floats

    @property
    def n_leading(self) -> int:
        return len(self.columns) - self.alone.shape[1]

    def switched(self, schema: Schema) -> Mask:
        """[sets, features]: which have the patient's value. A variant comes with its gene."""
        row = np.full(len(schema.features), self.n_leading)
        row[self.columns[: self.n_leading]] = np.arange(self.n_leading)
        row = np.where(schema.is_variant, row[schema.gene_column], row)
        return np.pad(self.plan.sets[:, self.players], ((0, 0), (0, 1)))[:, row]

    def finished(self, scores: Floats) -> RiskMap:
        cells = self.plan.cells(scores)[:, self.players][:, :, self.players]
        leading, minor = np.split(self.columns, [self.n_leading])
        baseline, risk = scores[:, [0, -1]].mean(axis=0).tolist()
        return RiskMap(leading, cells, baseline, risk, minor, self.alone)


def _played(model: Model, waiting: Sequence[tuple[_Game, Values]]) -> Iterator[RiskMap]:
    games, rows = zip(*waiting, strict=True)
    sizes = [len(table) for table in rows]
    members = np.repeat(np.transpose([game.members for game in games]), sizes, axis=1)
    scores = np.split(model.member_risk(np.vstack(rows), members), np.cumsum(sizes)[:-1], axis=1)
    return (game.finished(scored[game.members]) for game, scored in zip(games, scores, strict=True))


def _starts(model: Model, values: Values) -> Values:
    """The typical patient for each row. A gene that was not assayed stays unknown in it too.

    An atlas ranks patients within a cancer type and treatment, so those are the patient's own.
    Its typical patient's other clinical values are unknown, which to it means average.
    """
    kept = (model.schema.kinds == "flag") & np.isnan(values)
    typical = typical_patient(model)
    if model.is_atlas:
        kept[:, [CANCER, IMMUNOTHERAPY]], typical[:N_CLINICAL] = True, np.nan
    return np.where(kept, values, typical)
