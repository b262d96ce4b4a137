"""What several figures have in common, as plotly's plain dictionaries."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ctcore.figures.style import GUIDE, translucent

Part = dict[str, Any]
# A trace without points, which stands only in the legend.
IN_LEGEND = {"type": "scatter", "x": [None], "y": [None]}


def band(x: Any, low: Any, high: Any, colour: str, *, low_x: Any = None) -> Part:
    """The trace of an interval round a curve. Its lower edge may have positions of its own."""
    outline = {
        "x": np.append(x, (x if low_x is None else low_x)[::-1]),
        "y": np.append(high, low[::-1]),
    }
    look = {"fill": "toself", "fillcolor": translucent(colour, 0.15), "line": {"width": 0}}
    quiet = {"showlegend": False, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", **outline, **look, **quiet}


def whiskers(value: Any, low: Any, high: Any, **look: Any) -> Part:
    """A trace's `error_x` or `error_y`, without caps."""
    return {"array": high - value, "arrayminus": value - low, "width": 0, **look}


def level_line(y: float) -> Part:
    """The shape of a reference line across the figure."""
    return {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y, "line": GUIDE}


def upright_line(x: float) -> Part:
    """The shape of a reference line down the figure."""
    return {"type": "line", "yref": "paper", "x0": x, "x1": x, "y0": 0, "y1": 1, "line": GUIDE}


def row_axis(texts: Sequence[str], **more: Any) -> Part:
    """An axis of rows from the top down. Rows go by position, since two texts may be alike."""
    rows = {"tickvals": [*range(len(texts))], "ticktext": texts, "range": [len(texts) - 0.5, -0.5]}
    return {**rows, "showgrid": False, "zeroline": False, "automargin": True, **more}


def tiles(codes: ArrayLike, rows: Sequence[str], colours: Sequence[str], **more: Any) -> Part:
    """A heatmap whose `codes`, [rows, columns], are positions among the `colours`."""
    edges = np.linspace(0, 1, len(colours) + 1)
    steps = [(edge, colour) for i, colour in enumerate(colours) for edge in edges[i : i + 2]]
    scale = {"colorscale": steps, "zmin": -0.5, "zmax": len(colours) - 0.5, "showscale": False}
    return {"type": "heatmap", "z": codes, "y": rows, "hoverinfo": "skip", **scale, **more}
