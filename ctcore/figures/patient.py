"""One patient's outlook, waterfall and maps, as the data that `patient.js` draws.

Plotly takes longer over these small figures than a click may last.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ctcore.explain.attention.heads import LayerAttention
from ctcore.explain.patient import OTHERS, PatientExplanation, Prediction
from ctcore.explain.risk.prognosis import Prognosis
from ctcore.figures.export import file_name
from ctcore.figures.style import ACCENT, DIVERGING, HIGH, LOW, NEUTRAL, SEQUENTIAL
from ctcore.figures.survival import MAX_TICKS, time_ticks
from ctcore.figures.web.assets import asset, template
from ctcore.outcomes import KINDS

Figure = dict[str, Any]

MOST_PRINTED, MOST_TOKENS = 8, 20
ROW_HEIGHT, PRINTED_ROW_HEIGHT = 25, 17
AXIS_HEIGHT, HEADING_HEIGHT, MAP_FOOT_HEIGHT = 45, 26, 125
BUTTONS_HEIGHT = 24


def outlook_figure(
    patient: Prediction, edited: Prediction | None = None, *, height: int = 330
) -> Figure:
    """The patient's curve and band beside the cohort's and a what-if's. A response gets bars."""
    prognosis = patient.prognosis
    table = prognosis.shown(prognosis.times)
    lines = [
        ("This patient", ACCENT, table["chance"]),
        ("Training cohort", NEUTRAL, table["cohort"]),
    ]
    if edited is not None:
        colour = HIGH if edited.risk > patient.risk else LOW
        lines.append(("With your edits", colour, edited.prognosis.shown(prognosis.times)["chance"]))
    figure = {
        "kind": "curve" if prognosis.timed else "chances",
        "height": height if prognosis.timed else 2 * ROW_HEIGHT * len(lines) + AXIS_HEIGHT,
        "lines": [{"name": name, "colour": colour, "y": _plain(y)} for name, colour, y in lines],
        "band": [_plain(table["low"]), _plain(table["high"])],
        "title": prognosis.title,
    }
    return figure | (time_axis(prognosis) if prognosis.timed else {})


def time_axis(prognosis: Prognosis) -> Figure:
    """It starts at zero, unless nothing happens for a long while, as on a scale of age."""
    end = prognosis.times[-1] or 1.0
    start = (
        0.95 * prognosis.times[1]
        if len(prognosis.times) > 2 and prognosis.times[1] > end / MAX_TICKS
        else 0.0
    )
    return {
        "times": prognosis.times.clip(min=start).tolist(),
        "ticks": time_ticks(end, prognosis.time_unit, start).tolist(),
        "clock": f"Time ({prognosis.clock})",
    }


def waterfall_figure(patient: PatientExplanation, *, with_map: bool = False) -> Figure:
    """From a typical patient's risk to this one's, by the sums of the risk map's rows.

    `with_map` sets the map beside them for print, with the smallest rows merged into one.
    """
    labels, cells = list(_labels(patient.contributions).values()), patient.risk_map
    if with_map and len(cells) > MOST_PRINTED + 1:
        merged = np.eye(MOST_PRINTED + 1)[np.arange(len(cells)).clip(max=MOST_PRINTED)]
        labels, cells = [*labels[:MOST_PRINTED], [OTHERS, ""]], merged.T @ cells @ merged
    terms, row = KINDS[patient.prognosis.kind].terms, PRINTED_ROW_HEIGHT if with_map else ROW_HEIGHT
    centre = (
        "; 0 is the training cohort's average" if patient.prognosis.timed and not with_map else ""
    )
    steps = {
        "baseline": patient.baseline,
        "steps": cells.sum(axis=1).tolist(),
        "title": f"Risk ({terms.risk}{centre})",
    }
    foot = MAP_FOOT_HEIGHT - row if with_map else AXIS_HEIGHT
    return _rows_figure(labels, row, row * (len(labels) + 2) + foot, waterfall=steps) | (
        {"risk": _plain(cells)} if with_map else {}
    )


def maps_figure(patient: PatientExplanation, layers: Sequence[LayerAttention]) -> Figure:
    """The risk map beside the attention, in the risk map's order.

    Tokens in which the patient is typical follow, highest VIS first, and have no cell in the map.
    """
    mapped, tokens = _labels(patient.contributions), _labels(patient.tokens)
    typical = [] if OTHERS in mapped else [name for name in tokens if name not in mapped]
    rows = [*mapped, *typical[: max(MOST_TOKENS - len(mapped), 0)]]
    in_map, in_tokens = (pd.Index(list(labels)).get_indexer(rows) for labels in (mapped, tokens))
    attention = [
        {
            "average": _cells(layer.average, in_tokens),
            "heads": _cells(layer.heads, in_tokens),
            "difference": None if layer.difference is None else _cells(layer.difference, in_tokens),
            "vis": _plain(np.append(layer.vis, np.nan)[in_tokens]),
        }
        for layer in layers
    ]
    return _rows_figure(
        [(mapped | tokens)[name] for name in rows],
        ROW_HEIGHT,
        HEADING_HEIGHT + ROW_HEIGHT * len(rows) + MAP_FOOT_HEIGHT,
        risk=_cells(patient.risk_map, in_map),
        attention=attention,
        members=(np.flatnonzero(patient.members) + 1).tolist(),
    )


def named(figure: Figure, name: str, notices: Iterable[str]) -> Figure:
    """With what its downloads are called, and what they must say."""
    return figure | {"name": name, "file": file_name(name), "notices": list(dict.fromkeys(notices))}


def figure_script() -> str:
    """It defines `drawFigure(element, figure)`."""
    return "\n".join(map(asset, ("svg.js", "patient_rows.js", "patient.js")))


def figure_page(figure: Figure) -> tuple[str, int]:
    """A `named` figure as a page of its own, and its height."""
    page = template("patient.html").render(
        figure=figure, script=figure_script(), style=asset("patient.css")
    )
    return page, figure["height"] + BUTTONS_HEIGHT


def _rows_figure(labels: list[list[str]], row: int, height: int, **panels: Any) -> Figure:
    scales = {"signed": DIVERGING, "rising": SEQUENTIAL}
    return {
        "kind": "rows",
        "labels": labels,
        "row": row,
        "height": height,
        "scales": {name: [colour for _, colour in stops] for name, stops in scales.items()},
        **panels,
    }


def _labels(table: pd.DataFrame) -> dict[str, list[str]]:
    """Each feature's label and value."""
    rows = zip(table["feature"], table["label"], table["value"], strict=True)
    return {feature: [label, value] for feature, label, value in rows}


def _cells(matrices: np.ndarray, places: np.ndarray) -> list[Any]:
    """Rows and columns at these places. Those at -1 are empty."""
    edges = [(0, 0)] * (matrices.ndim - 2) + [(0, 1)] * 2
    return _plain(np.pad(matrices, edges, constant_values=np.nan)[..., places[:, None], places])


def _plain(numbers: ArrayLike) -> list[Any]:
    floats = np.asarray(numbers, dtype=float)
    return np.where(np.isnan(floats), np.array(None), floats.round(4)).tolist()
