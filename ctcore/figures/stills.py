"""The networks as a plain figure, for a manuscript."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ctcore.explain.networks.graphs import Drawing
from ctcore.figures.network import network_data
from ctcore.figures.parts import IN_LEGEND
from ctcore.figures.style import HIGH, NEUTRAL, styled, translucent, wrapped

LONGEST_LABEL = 38
PANEL_HEIGHT, HEAD = 330, 50
# An edge bends this far towards the centre, so that it misses the nodes beside it.
BEND = 0.45


def network_figure(drawing: Drawing) -> go.Figure:
    """The page's picture at its opening threshold, with two groups to a row."""
    data, traces, axes, titles = network_data(drawing), [], {}, []
    panels, legend = data["panels"], data["legend"]
    n_rows, n_columns = math.ceil(len(panels) / 2), min(len(panels), 2)
    strengths = [edge["strength"] for panel in panels for edge in panel["edges"]]
    weakest = np.quantile(strengths or [0], drawing.view.threshold)
    for place, panel in enumerate(panels):
        (row, column), number = divmod(place, 2), str(place + 1) if place else ""
        on, nodes = {"xaxis": f"x{number}", "yaxis": f"y{number}"}, panel["nodes"]
        shown = [
            edge for edge in panel["edges"] if edge["strength"] >= weakest or edge["supported"]
        ]
        traces += [_edge(edge, nodes, bool(legend["signs"])) | on for edge in shown]
        traces.append(_nodes(nodes, LONGEST_LABEL // n_columns) | on)
        across, top = [column / n_columns, (column + 1) / n_columns], 1 - row / n_rows
        reach = 2.1 * 2 / n_columns
        axes[f"xaxis{number}"] = {"visible": False, "range": [-reach, reach], "domain": across}
        down = [top - 1 / n_rows, top - 0.08 / n_rows]
        axes[f"yaxis{number}"] = {
            "visible": False,
            "range": [1.15, -1.1],
            "domain": np.clip(down, 0, 1),
        }
        title = f"<b>{wrapped(panel['title'], 44)} ({panel['count']})</b>"
        where = {"xref": "paper", "yref": "paper", "x": sum(across) / 2, "y": top}
        titles.append({**where, "text": title, "xanchor": "center", "yanchor": "top"})
    height = PANEL_HEIGHT * n_rows + HEAD
    return styled(go.Figure(traces + _keys(legend)), height=height, annotations=titles, **axes)


def _edge(edge: dict[str, Any], nodes: list[dict[str, Any]], signed: bool) -> dict[str, Any]:
    start, end = (np.array([nodes[edge[side]][axis] for axis in "xy"]) for side in ("from", "to"))
    t = np.linspace(0, 1, 15)[:, None]
    x, y = ((1 - t) ** 2 * start + t * (1 - t) * (1 - BEND) * (start + end) + t**2 * end).T
    shade = edge["color"]
    line = {"color": translucent(shade["color"], shade["opacity"]), "width": edge["width"]}
    dashes = {"dash": "dash"} if signed and shade["color"] != HIGH else {}
    return {"type": "scatter", "x": x, "y": y, "mode": "lines", "line": line | dashes}


def _nodes(nodes: list[dict[str, Any]], longest: int) -> dict[str, Any]:
    return {
        "type": "scatter",
        **{axis: [node[axis] for node in nodes] for axis in "xy"},
        "mode": "markers+text",
        "text": [wrapped(node["caption"], longest) for node in nodes],
        "textposition": [f"middle {'right' if node['x'] > 0 else 'left'}" for node in nodes],
        "marker": {
            "color": [node["color"] for node in nodes],
            "size": [1.3 * node["size"] for node in nodes],
        },
    }


def _keys(legend: dict[str, Any]) -> list[dict[str, Any]]:
    what, *ends = legend["colour"]
    lines = legend["signs"] or [(NEUTRAL, "attention"), (legend["accent"], "supported by outcomes")]
    edges = [
        {"mode": "lines", "line": {"color": shade, "dash": dash}, "name": f"Pair: {name}"}
        for (shade, name), dash in zip(
            lines, ("solid", "dash" if legend["signs"] else "solid"), strict=True
        )
    ]
    nodes = [
        {"mode": "markers", "marker": {"color": shade, "size": 10}, "name": f"{what}: {end}"}
        for shade, end in zip((legend["palette"][0], legend["palette"][-1]), ends, strict=True)
    ]
    return [IN_LEGEND | key for key in (*edges, *nodes)]
