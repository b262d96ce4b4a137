"""One patient: their risk, their survival curve, and what the model makes of each feature."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.names import listing
from ctcore.errors import InputError
from ctcore.explain.attention import cohort_attention, over_heads
from ctcore.explain.contrasts import describe
from ctcore.explain.groups import RISK_GROUPS, risk_groups
from ctcore.explain.prognosis import Prognosis, prognosis
from ctcore.explain.results import records
from ctcore.explain.subjects import Subjects, kept, layer_number, sample, subjects_of
from ctcore.explain.what_if import MOST_FEATURES, affordable, strongest
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.schema import Values
from ctcore.training.strength import typical_patient
from ctcore.training.trained import Model

OTHERS = "All other features"
# A page waits for these, so they get a small share of an analysis's budget.
BUDGET_SHARE = 0.05
MOST_ORDERS = 16
MOST_COMPARED = 400
SEEN = "Every member of the model may have seen this patient, so this explanation can flatter it."


@dataclass(frozen=True, eq=False)
class PatientExplanation:
    """`baseline`, a typical patient's risk, plus every one of the `contributions` is `risk`.

    `members` marks those that explain the patient. `tokens` has a row for each of the patient's
    tokens, highest VIS first, which is also the order of the matrix `attention`.
    """

    values: Values
    members: Mask
    held_out: bool
    risk: float
    percentile: float
    risk_group: str
    prognosis: Prognosis
    baseline: float
    contributions: pd.DataFrame
    layer: int
    k: int
    tokens: pd.DataFrame
    attention: Floats

    @property
    def columns(self) -> NDArray[np.int64]:
        """Each token's position in the model's features."""
        return self.tokens["column"].to_numpy(dtype=np.int64)

    @property
    def notices(self) -> tuple[str, ...]:
        return () if self.held_out else (SEEN,)

    def to_json(self) -> dict[str, Any]:
        return {
            "vis": dict(zip(self.tokens["feature"], self.tokens["vis"], strict=True)),
            "effects": records(self.contributions.drop(columns="label")),
            "k": self.k,
            "held_out": self.held_out,
            "risk": self.risk,
            "baseline": self.baseline,
            "percentile": self.percentile,
            "risk_group": self.risk_group,
            "survival": records(self.prognosis.at(self.prognosis.usual_times())),
            "attention": self.attention.tolist(),
        }


def explain_patient(
    model: Model, cohort: Cohort, patient_id: str, *, layer: int | None = None
) -> PatientExplanation:
    """A patient whom the model was trained on is explained by the members that never saw them."""
    subjects, row = subjects_of(model, cohort), row_of(cohort, patient_id)
    members, held_out = subjects.recognition.members[:, row], subjects.recognition.held_out[row]
    return explain_values(
        model, subjects.values[row], members, layer=layer, held_out=bool(held_out)
    )


def explain_values(
    model: Model,
    values: Values,
    members: Mask | None = None,
    *,
    layer: int | None = None,
    held_out: bool = True,
) -> PatientExplanation:
    """One row of values, such as a form or a what-if, explained by these members or by all."""
    members = np.ones(len(model.members), dtype=bool) if members is None else members
    number, columns = layer_number(model, layer), _shown(model, values)
    by_member = model.member_risk(values[None], members[:, None])[members, 0]
    percentile = float(model.percentile(by_member.mean()))
    baseline, contributions = _contributions(model, values, members, columns)
    attention = cohort_attention(
        model.members, values[None], members[:, None], layer=number - 1, features=columns
    )
    vis = attention.vis()
    order = np.array([i for i in np.argsort(-vis, kind="stable") if attention.present[0, i]], int)
    return PatientExplanation(
        values=values,
        members=members,
        held_out=held_out,
        risk=float(by_member.mean()),
        percentile=percentile,
        risk_group=RISK_GROUPS[risk_groups(percentile).labels[0]],
        prognosis=prognosis(model, by_member),
        baseline=baseline,
        contributions=contributions,
        layer=number,
        k=attention.k,
        tokens=_named(model, values, columns[order]).assign(column=columns[order], vis=vis[order]),
        attention=attention.mean()[np.ix_(order, order)],
    )


@kept
def patient_table(subjects: Subjects) -> pd.DataFrame:
    """Each patient's risk and, where the cohort has them, their outcome."""
    cohort, percentile = subjects.cohort, subjects.model.percentile(subjects.risk)
    table = pd.DataFrame(
        {
            "patient_id": cohort.ids,
            "risk": subjects.risk,
            "percentile": percentile,
            "risk_group": np.take(RISK_GROUPS, risk_groups(percentile).labels),
            "held_out": subjects.recognition.held_out,
        }
    )
    if not cohort.has_outcome:
        return table
    outcome = cohort.survival
    return table.assign(time=outcome.time, outcome=np.where(outcome.event, "Event", "Censored"))


def row_of(cohort: Cohort, patient_id: str) -> int:
    if patient_id not in cohort.table.index:
        raise InputError(
            f"There is no patient {patient_id!r}. The ids are {listing(cohort.ids, limit=3)}."
        )
    return int(cohort.table.index.get_loc(patient_id))


def head_attention(model: Model, patient: PatientExplanation, member: int, head: int) -> Floats:
    """One head of one member, both from 0. The heads of different members are unrelated."""
    attention = model.members.attention(
        patient.values[None], member=member, layer=patient.layer - 1, features=patient.columns
    )
    return np.asarray(attention.weights[0, head], dtype=float)


def attention_difference(subjects: Subjects, patient: PatientExplanation) -> Floats:
    """The patient's attention, less that of the cohort's patients with the same two tokens.

    Members differ more than patients do, so the same members look at both. NaN where no one in the
    cohort has both tokens.
    """
    total, count = _usual_attention(subjects)[patient.layer - 1, :, patient.members].sum(axis=0)
    usual = pd.DataFrame(total / np.where(count > 0, count, np.nan), *[subjects.columns] * 2)
    return patient.attention - usual.reindex(patient.columns, columns=patient.columns).to_numpy()


@kept
def _usual_attention(subjects: Subjects) -> Floats:
    """[layers, 2, members, f, f]: each cell's total over patients, and how many have both tokens.

    No outcome is involved, so a member may look at patients whom it saw.
    """
    members, columns = subjects.model.members, subjects.columns
    values = subjects.values[sample(subjects.rows, MOST_COMPARED)]
    usual = np.zeros((members.settings.n_layers, 2, len(members), len(columns), len(columns)))
    for layer, member in np.ndindex(len(usual), len(members)):
        weights, present = over_heads(members, values, member, layer, columns)
        usual[layer, :, member] = weights.sum(axis=0), present.T @ present.astype(np.float32)
    return usual


def _shown(model: Model, values: Values) -> NDArray[np.int64]:
    """The model's strongest features, and the patient's own mutations unless they are too many."""
    carried = np.flatnonzero((model.schema.kinds == "flag") & (values == 1))
    return np.union1d(strongest(model), carried if len(carried) <= MOST_FEATURES else carried[:0])


def _contributions(
    model: Model, values: Values, members: Mask, columns: NDArray[np.int64]
) -> tuple[float, pd.DataFrame]:
    """Shapley values against a typical patient, from random orders and their reverses.

    In each order the features take the patient's values one by one, so the steps add up exactly.
    The features outside `columns` move together.
    """
    typical = typical_patient(model)
    # A gene that was not assayed has no effect of its own: it stays unknown on both sides.
    typical[(model.schema.kinds == "flag") & np.isnan(values)] = np.nan
    differs = (values != typical) & ~np.isnan(typical)
    shown = np.intersect1d(np.flatnonzero(differs), columns)
    player = np.full(len(values), len(shown))
    player[shown] = np.arange(len(shown))
    n = len(shown) + bool(differs.sum() > len(shown))

    cost = 2 * (n + 1) * members.sum()
    n_orders = int(np.clip(BUDGET_SHARE * affordable(model) // cost, 1, MOST_ORDERS))
    turn = np.random.default_rng(0).permuted(np.tile(np.arange(n), (n_orders, 1)), axis=1)
    turn = np.vstack([turn, n - 1 - turn])
    turn_of_column = np.pad(turn, ((0, 0), (0, 1)))[:, player]
    switched = turn_of_column[:, None, :] < np.arange(n + 1)[:, None]
    rows = np.where(switched, values, typical).reshape(-1, len(values))
    risk = model.risk(rows, np.repeat(members[:, None], len(rows), axis=1)).reshape(len(turn), -1)
    effects = np.take_along_axis(np.diff(risk, axis=1), turn, axis=1).mean(axis=0)

    table = _named(model, values, shown)
    if n > len(shown):
        table.loc[len(shown)] = [OTHERS, OTHERS, ""]
    table["effect"] = effects
    return float(risk[0, 0]), table.sort_values("effect", key=np.abs, ascending=False)


def _named(model: Model, values: Values, columns: NDArray[np.int64]) -> pd.DataFrame:
    rows = [
        (model.features[c].name, model.features[c].label, describe(model.schema, c, values[c]))
        for c in columns
    ]
    return pd.DataFrame(rows, columns=["feature", "label", "value"])
