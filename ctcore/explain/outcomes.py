"""How patients who resemble each other fared: neighbours, clusters, and a pair's combinations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation.strata import Cutoff
from ctcore.explain.patient import patient_table
from ctcore.explain.subjects import Subjects, kept
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.schema import Values
from ctcore.training.strength import strengths

N_SIMILAR = 8
N_MARKERS = 3


def similar_patients(
    subjects: Subjects, values: Values, *, but: str | None = None, cutoff: Cutoff = "median"
) -> pd.DataFrame:
    """The patients closest to these values, in the features that move the model's risk most.

    `similarity` runs from 0 to 1: one less the mean difference, weighted by each feature's
    strength. Numbers differ by their share of the training range, and a missing value by half.
    """
    model, columns = subjects.model, subjects.columns
    profiles = [model.summary.profiles[feature.name] for feature in subjects.features]
    number = model.schema.kinds[columns] == "number"
    span = np.where(number, [(profile.high - profile.low) or 1 for profile in profiles], 1)
    others, patient = subjects.values[:, columns], values[columns]
    gaps = (np.abs(others - patient) / span).clip(max=1)
    apart = np.nan_to_num(gaps, nan=0.5) * ~np.isnan(patient)
    weight = strengths(model)[columns]
    table = patient_table(subjects, cutoff).drop(columns="held_out")
    table.insert(1, "similarity", 1 - apart @ weight / (weight.sum() or 1))
    return table[table["patient_id"] != but].nlargest(N_SIMILAR, "similarity")


def combinations(subjects: Subjects, a: str, b: str) -> dict[str, Mask]:
    """Who, in the whole cohort, has neither feature, each alone, and both."""
    first, second = subjects.contrasts[a], subjects.contrasts[b]
    cell = first.side(subjects.values) + 2 * second.side(subjects.values)
    alone = (f"Only {c.feature.label} {c.high_side}" for c in (first, second))
    names = ("Neither", *alone, "Both")
    return {name: cell == place for place, name in enumerate(names)}


@dataclass(frozen=True, eq=False)
class Clusters:
    """`table` describes each of the `groups`, which are masks over the clustered `cohort`.

    Without held-out outcomes, the p-value is NaN and there is no cohort.
    """

    patients: pd.DataFrame
    table: pd.DataFrame
    groups: dict[str, Mask]
    cohort: Cohort | None
    p: float


def attention_clusters(subjects: Subjects, layer: int, n_clusters: int) -> Clusters:
    """Ward's clusters of the attention that each feature receives, from the lowest risk upwards."""
    attention, rows = subjects.attention[layer - 1], subjects.rows
    if len(rows) < 2 * n_clusters:
        raise InputError(f"{len(rows)} patients are too few for {n_clusters} clusters.")
    found = pd.Series(hierarchy.fcluster(_tree(subjects, layer), n_clusters, "maxclust"))
    risk = pd.Series(subjects.risk[rows]).groupby(found).mean()
    labels = found.map(risk.rank(method="first") - 1).to_numpy(dtype=int)
    groups = {f"Cluster {n + 1}": labels == n for n in range(len(risk))}
    table = pd.DataFrame(
        {
            "cluster": list(groups),
            "patients": np.bincount(labels),
            "markers": [_markers(subjects, attention.profile[mask]) for mask in groups.values()],
        }
    )
    ids = subjects.cohort.table.index[rows]
    patients = pd.DataFrame({"patient_id": ids, "cluster": labels + 1})
    if not subjects.cohort.has_outcome or not subjects.held_out:
        return Clusters(patients, table, groups, None, np.nan)
    cohort = subjects.cohort.take(rows)
    return Clusters(patients, table, groups, cohort, cohort.outcome.test(labels).p)


@kept
def _tree(subjects: Subjects, layer: int) -> Floats:
    return np.asarray(hierarchy.linkage(subjects.attention[layer - 1].profile, method="ward"))


def _markers(subjects: Subjects, profile: Values) -> str:
    """The features that get more attention here than elsewhere."""
    excess = profile.mean(axis=0)
    top = np.argsort(-excess, kind="stable")[:N_MARKERS]
    return ", ".join(subjects.features[i].label for i in top if excess[i] > 0)
