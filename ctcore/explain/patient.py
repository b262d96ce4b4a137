"""One patient: their risk, their outlook, and what the model makes of each feature."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import block_diag

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.strata import Cutoff
from ctcore.explain.attention.averages import cohort_attention
from ctcore.explain.budget import MOST_FEATURES, strongest
from ctcore.explain.networks.groups import risk_groups
from ctcore.explain.results import records
from ctcore.explain.risk.borrowed import patient_sources
from ctcore.explain.risk.contrasts import MISSING, describe_patient
from ctcore.explain.risk.prognosis import Prognosis, prognosis
from ctcore.explain.risk.risk_map import patient_map
from ctcore.explain.risk.typical import from_usual_mutations
from ctcore.explain.subjects import Subjects, doubts_about, kept, layer_number, subjects_of
from ctcore.lexicon.names import joined, listing
from ctcore.notices import Notice
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.matching import OFF_SCALE
from ctcore.training.schema import Values
from ctcore.training.trained import Model

OTHERS, WILD_TYPE = "All other features", "Wild-type genes and all else"
# A sentence names what moves the risk by at least this share of the largest contribution.
WORTH_NAMING, N_NAMED = 0.25, 2
SEEN = Notice("seen", "The model may have learned from this patient, so this can flatter it.")


@dataclass(frozen=True)
class AddedFactor:
    """A clinical factor that an atlas adds to a patient's risk, beside its own features."""

    feature: str
    label: str
    value: str
    effect: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction:
    """A patient's risk and outlook. `cutoff` divides the risk groups."""

    risk: float
    percentile: float
    prognosis: Prognosis
    cutoff: Cutoff = "median"

    @property
    def risk_group(self) -> str:
        groups = risk_groups(self.risk, self.percentile, self.cutoff)
        return groups.names[groups.labels[0]]


@dataclass(frozen=True, eq=False, kw_only=True)
class PatientExplanation(Prediction):
    """`baseline`, a typical patient's risk, plus every cell of `risk_map` is `risk`.

    `contributions` names the map's rows and has their sums, largest first, beside what
    `patient_sources` gives. `members` marks those
    that explain the patient. `tokens` has a row for each of the patient's tokens, highest VIS
    first, which is also the order of the matrix `attention`. `of_model` are the notices on the
    model and on how it meets the patient's file.
    """

    values: Values
    members: Mask
    held_out: bool
    baseline: float
    contributions: pd.DataFrame
    layer: int
    k: int
    tokens: pd.DataFrame
    attention: Floats
    risk_map: Floats
    of_model: tuple[Notice, ...] = ()
    factors: tuple[AddedFactor, ...] = ()

    @property
    def columns(self) -> NDArray[np.int64]:
        """Each token's position in the model's features."""
        return self.tokens["column"].to_numpy(dtype=np.int64)

    @property
    def notices(self) -> tuple[Notice, ...]:
        return (*(() if self.held_out else [SEEN]), *self.prognosis.cautions, *self.of_model)

    def describe(self) -> str:
        """What drives this patient's risk, in a sentence."""
        labels, values, effects = (
            self.contributions[n].to_numpy() for n in ("label", "value", "effect")
        )
        if not effects.any():
            return "This patient is the typical one to the model, so no feature moves their risk."
        enough, is_one = WORTH_NAMING * np.abs(effects).max(), values != ""
        rest = "the genes that are wild type" if WILD_TYPE in labels else "many smaller features"
        names = np.where(is_one, list(map(_with_value, labels, values)), rest)
        parts = [
            f"{verb} most by {joined(names[chosen][:N_NAMED])}"
            for verb, sign in (("raised", 1), ("lowered", -1))
            if (chosen := sign * effects >= enough).any()
        ]
        text = f"Beside a typical patient's, this risk is {', and '.join(parts)}"
        pairs = 2 * np.triu(self.risk_map, 1) * is_one
        a, b = np.unravel_index(np.abs(pairs).argmax(), pairs.shape)
        if abs(pairs[a, b]) < enough:
            return f"{text}."
        both, how = joined(labels[[a, b]]), "worse" if pairs[a, b] > 0 else "better"
        return f"{text}; in the model, {both} together are {how} than their own effects add up to."

    def describe_disagreement(self) -> str:
        """Where the training cohort alone points against prior knowledge. Empty if nowhere."""
        labels = self.contributions["label"][self.contributions["disagrees"]]
        if labels.empty:
            return ""
        return f"Prior knowledge and the training cohort point opposite ways for {listing(labels)}."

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
            **self.prognosis.to_json(),
            "attention": self.attention.tolist(),
            "risk_map": {
                "features": self.contributions["feature"].tolist(),
                "values": self.risk_map.tolist(),
                "baseline": self.baseline,
            },
            "summary": self.describe(),
            "notices": list(self.notices),
        }


def explain_patient(
    model: Model, cohort: Cohort, patient_id: str, *, layer: int | None = None
) -> PatientExplanation:
    """One patient's risk, outlook, risk map and attention.

    Parameters
    ----------
    model, cohort
        A patient whom the model was trained on is explained by the members that never saw them.
    patient_id
        One of `cohort.ids`.
    layer
        The layer of attention, from 1. By default the last.
    """
    subjects, row = subjects_of(model, cohort), row_of(cohort, patient_id)
    _require_fit(subjects)
    recognition = subjects.recognition
    patient = explain_values(
        model,
        subjects.values[row],
        recognition.members[:, row],
        layer=layer,
        held_out=bool(recognition.held_out[row]),
        stratum="" if subjects.strata is None else str(subjects.strata[row]),
        factors=_added_factors(subjects, row),
    )
    return replace(patient, of_model=(*patient.of_model, *_file_notices(subjects, row)))


@kept
def _require_fit(subjects: Subjects) -> None:
    subjects.model.require_fit(subjects.cohort, judged=False)


def _added_factors(subjects: Subjects, row: int) -> list[AddedFactor]:
    cohort, factors = subjects.cohort, []
    for name, effects in subjects.factor_effects.dropna(axis=1).items():
        if effect := float(effects.iloc[row]):
            cell, label = cohort.table[name].iloc[row], cohort.label_of(str(name))
            value = cell if isinstance(cell, str) else f"{cell:.4g}"
            factors.append(AddedFactor(str(name), label, value, effect))
    return factors


def _file_notices(subjects: Subjects, row: int) -> tuple[Notice, ...]:
    """What concerns this patient. A wrong unit may show only in the file as a whole."""
    model, cohort = subjects.model, subjects.cohort
    theirs = [notice for notice in subjects.file_notices if not notice.rows or row in notice.rows]
    theirs += [notice for notice in cohort.warnings if row in notice.rows]
    faults = [notice for notice in theirs if notice in subjects.faults]
    if not faults or model.is_atlas:  # An atlas ranks values within the whole file.
        return tuple(theirs)
    alone = model.check(cohort.take([row]))
    said = {notice.columns for notice in alone if notice.code == OFF_SCALE}
    units = [n for n in faults if n.code == OFF_SCALE and n.columns not in said]
    return (*alone, *units, *(notice for notice in theirs if notice not in faults))


def explain_values(
    model: Model,
    values: Values,
    members: Mask | None = None,
    *,
    layer: int | None = None,
    held_out: bool = True,
    stratum: str = "",
    factors: Sequence[AddedFactor] = (),
) -> PatientExplanation:
    """One row of values, such as a form or a what-if, explained by these members or by all."""
    members = np.ones(len(model.members), dtype=bool) if members is None else members
    number, found = layer_number(model, layer), patient_map(model, values, members)
    columns = np.union1d(_shown(model, values), found.columns)
    risk = found.risk + sum(factor.effect for factor in factors)
    table, cells = _named(model, values, found.columns), found.values
    changes = from_usual_mutations(model, values, members, found.columns)
    if found.has_rest or changes[-1]:
        wild_type = changes[-1] and not changes[:-1].any()
        table.loc[len(table)] = [OTHERS, WILD_TYPE if wild_type else OTHERS, ""]
    cells = np.pad(cells, (0, len(table) - len(cells))) + np.diag(changes[: len(table)])
    table["effect"] = cells.sum(axis=1)
    table = table.join(patient_sources(model, values, members, found.columns))
    if factors:
        table = pd.concat([table, pd.DataFrame(factors)], ignore_index=True)
        cells = block_diag(cells, np.diag([factor.effect for factor in factors]))
    table["disagrees"] = table["disagrees"].eq(True)
    rows = np.lexsort((-table["effect"].abs(), table["feature"] == OTHERS))
    attention = cohort_attention(
        model.members, values[None], members[:, None], layer=number - 1, features=columns
    )
    vis = attention.vis()
    order = np.array([i for i in np.argsort(-vis, kind="stable") if attention.present[0, i]], int)
    return PatientExplanation(
        values=values,
        members=members,
        held_out=held_out,
        risk=risk,
        percentile=float(model.percentile(risk)),
        prognosis=_prognosis(model, values, members, stratum),
        baseline=found.baseline - float(changes.sum()),
        contributions=table.iloc[rows].reset_index(drop=True),
        layer=number,
        k=attention.k,
        tokens=_named(model, values, columns[order]).assign(column=columns[order], vis=vis[order]),
        attention=attention.mean()[np.ix_(order, order)],
        risk_map=cells[np.ix_(rows, rows)],
        of_model=doubts_about(model),
        factors=tuple(factors),
    )


def predict_edited(model: Model, patient: PatientExplanation, values: Values) -> Prediction:
    """The patient with other values, by the same members and baseline."""
    members, added = patient.members, sum(factor.effect for factor in patient.factors)
    risk = float(model.member_risk(values[None], members[:, None])[members].mean()) + added
    return Prediction(
        risk=risk,
        percentile=float(model.percentile(risk)),
        prognosis=_prognosis(model, values, members, patient.prognosis.stratum),
        cutoff=patient.cutoff,
    )


def _prognosis(model: Model, values: Values, members: Mask, stratum: str) -> Prognosis:
    recorded = model.calibration.as_recorded(values[None], [stratum])
    return prognosis(model, model.member_risk(recorded, members[:, None])[members, 0], stratum)


@kept
def patient_table(subjects: Subjects, cutoff: Cutoff = "median") -> pd.DataFrame:
    """Each patient's risk and, where the cohort has them, their outcome."""
    cohort, percentile = subjects.cohort, subjects.model.percentile(subjects.risk)
    groups = risk_groups(subjects.risk, percentile, cutoff)
    table = pd.DataFrame(
        {
            "patient_id": cohort.ids,
            "risk": subjects.risk,
            "percentile": percentile,
            "risk_group": np.take(groups.names, groups.labels),
            "held_out": subjects.recognition.held_out,
        }
    )
    if not cohort.has_outcome:
        return table
    arrays = cohort.outcome.arrays
    times = {name: arrays[name] for name in ("entry", "time") if name in arrays}
    return table.assign(**times, outcome=cohort.outcome.endings())


def _with_value(label: str, value: str) -> str:
    """`STK11 (mutated)`, but `Age (years) of 72`."""
    if label.endswith(")") and value == MISSING:
        return f"having no value for {label}"
    return f"{label} of {value}" if label.endswith(")") else f"{label} ({value})"


def observed_text(cohort: Cohort, patient_id: str, predicted: str) -> str:
    """How this patient fared. Empty without outcomes. It names an endpoint not `predicted`."""
    if not cohort.has_outcome:
        return ""
    outcome = cohort.outcome.take([row_of(cohort, patient_id)])
    other = "" if cohort.endpoint == predicted else f", for another endpoint ({cohort.endpoint})"
    return f"Observed{other}: {outcome.history(cohort.time_unit)}."


def row_of(cohort: Cohort, patient_id: str) -> int:
    if patient_id not in cohort.table.index:
        raise InputError(
            f"There is no patient {patient_id!r}. The ids are {listing(cohort.ids, limit=3)}."
        )
    return int(cohort.table.index.get_loc(patient_id))


def _shown(model: Model, values: Values) -> NDArray[np.int64]:
    """The model's strongest features, and the patient's own mutations unless they are too many."""
    carried = np.flatnonzero(
        (model.schema.kinds == "flag") & ~model.schema.is_variant & (values == 1)
    )
    return np.union1d(strongest(model), carried if len(carried) <= MOST_FEATURES else carried[:0])


def _named(model: Model, values: Values, columns: NDArray[np.int64]) -> pd.DataFrame:
    rows = [
        (model.features[c].name, model.features[c].label, describe_patient(model.schema, c, values))
        for c in columns
    ]
    return pd.DataFrame(rows, columns=["feature", "label", "value"])
