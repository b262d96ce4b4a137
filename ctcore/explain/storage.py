"""Aggregate explanations in a model's folder, so that they can be browsed without the cohort."""

import json
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.errors import InputError
from ctcore.explain.explainer import explain_cohort
from ctcore.explain.results import Explanation, Networks
from ctcore.files import write_atomically
from ctcore.training.schema import MIN_PATIENTS
from ctcore.training.trained import Model

FILE_NAME = "explanations.json"
FORMAT = 1
DECIMALS = 5


def save_explanations(model: Model, cohort: Cohort, folder: Path) -> None:
    """Write every layer's explanation, less each figure that rests on a handful of patients.

    The model must still know its folds, so that each patient is explained as held out.
    """
    layers = [
        _shareable(explain_cohort(model, cohort, layer=layer + 1))
        for layer in range(model.settings.n_layers)
    ]
    if not layers[0].held_out or layers[0].n_patients < MIN_PATIENTS:
        raise InputError("Too few of these patients are held out for aggregates to be shared.")
    stored = {"format": FORMAT, "layers": layers}
    content = json.dumps(stored, default=_plain, separators=(",", ":"))
    write_atomically(folder / FILE_NAME, content.encode())


def load_explanations(folder: Path) -> tuple[Explanation, ...]:
    """One for each layer, or none if the model carries none."""
    path = folder / FILE_NAME
    if not path.is_file():
        return ()
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] == FORMAT:
            return tuple(_explanation(layer) for layer in stored["layers"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"The model's {FILE_NAME} is damaged. Get a new copy.") from error
    raise InputError(f"The model's {FILE_NAME} is in a newer format. Update ctcore.")


def _shareable(explanation: Explanation) -> Explanation:
    ranking, pairs = explanation.ranking.copy(), explanation.interactions.copy()
    few = ~(pairs["n_both"] >= MIN_PATIENTS)
    pairs.loc[few, ["n_both", "attention", "attention_stability"]] = np.nan
    figures = ranking.columns.drop("feature")
    ranking[figures] = ranking[figures].where(ranking["n_carriers"] >= MIN_PATIENTS)
    kinds = np.array([feature.kind for feature in explanation.features])
    groups = explanation.networks
    if groups and groups.n_patients.min() < MIN_PATIENTS:
        groups = None
    return replace(
        explanation,
        ranking=ranking,
        interactions=pairs,
        overall=_without_small_cells(explanation.overall, kinds),
        networks=groups and _without_small_cells(groups, kinds),
        notices=(
            f"Whatever rests on fewer than {MIN_PATIENTS} patients is left out, so a small group "
            "has fewer edges.",
        ),
    )


def _without_small_cells(networks: Networks, kinds: np.ndarray) -> Networks:
    """A cell of attention rests on the patients who have both of its tokens.

    A share also tells how many patients lack the feature, and they may be the handful.
    """
    flags, size = kinds == "flag", networks.n_patients[:, None]
    n_high = networks.n_both.diagonal(axis1=1, axis2=2)
    n_tokens = np.where(flags, n_high, size)
    n_cell = np.minimum(n_tokens[:, :, None], n_tokens[:, None, :])
    n_cell = np.where(flags[:, None] & flags, networks.n_both, n_cell)
    n_known = np.where(networks.level > 0, n_high / networks.level.clip(min=1e-9), size).round()
    telling = (kinds != "number") & (np.minimum(n_high, n_known - n_high) < MIN_PATIENTS)
    hidden = (networks.n_both < MIN_PATIENTS) | telling[:, :, None] | telling[:, None, :]
    enough = n_tokens >= MIN_PATIENTS
    return replace(
        networks,
        attention=networks.attention * (n_cell >= MIN_PATIENTS),
        self_attention=np.where(enough, networks.self_attention, np.nan),
        level=np.where(telling, np.nan, networks.level),
        vis=np.where(enough, networks.vis, np.nan),
        n_both=networks.n_both * ~hidden,
        trends=networks.trends[networks.trends["n_carriers"] >= MIN_PATIENTS],
    )


def _plain(part: Any) -> Any:
    if isinstance(part, np.ndarray):
        return np.ma.masked_invalid(part.round(DECIMALS)).tolist()
    if isinstance(part, pd.DataFrame):
        return json.loads(part.to_json(orient="split", index=False))
    if isinstance(part, Feature):
        return asdict(part)
    return {field.name: getattr(part, field.name) for field in fields(part)}


def _explanation(stored: dict[str, Any]) -> Explanation:
    parts: dict[str, Any] = (
        stored
        | {name: _table(stored[name]) for name in ("ranking", "interactions")}
        | {name: stored[name] and _networks(stored[name]) for name in ("overall", "networks")}
        | {"features": tuple(Feature(**feature) for feature in stored["features"])}
        | {"notices": tuple(stored["notices"])}
    )
    return Explanation(**parts)


def _networks(stored: dict[str, Any]) -> Networks:
    numbers = ("attention", "self_attention", "level", "vis")
    parts: dict[str, Any] = (
        stored
        | {name: np.array(stored[name], dtype=float) for name in numbers}
        | {name: np.array(stored[name], dtype=int) for name in ("n_patients", "n_both")}
        | {"names": tuple(stored["names"]), "trends": _table(stored["trends"])}
    )
    return Networks(**parts)


def _table(stored: dict[str, Any]) -> pd.DataFrame:
    rows = [[np.nan if cell is None else cell for cell in row] for row in stored["data"]]
    return pd.DataFrame(rows, columns=stored["columns"])
