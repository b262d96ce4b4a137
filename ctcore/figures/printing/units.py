"""From plotly's sizes, colours and text to matplotlib's."""

import html
import re
from typing import Any

import numpy as np
import plotly.graph_objects as go
from matplotlib.colors import to_hex, to_rgba

from ctcore.figures.style import LOW

# Points for each of a page's pixels, which makes its text about 7 points high.
POINTS = 0.55
FONT_SIZE, INK, GRID = 7, "#111111", "#E9ECEF"
# On a page, blue is lightened for the dark theme, and is then the same grey as the red.
DARKER = {LOW.lower(): "#0B4479"}
LINE_STYLES: dict[str | None, Any] = {"dot": (0, (1, 1.6)), "dash": (0, (4, 2))}

Spec = dict[str, Any]


def specs_of(figure: go.Figure) -> tuple[Spec, list[Spec]]:
    """Its layout and its traces, as plain dictionaries."""
    return figure.layout.to_plotly_json(), [trace.to_plotly_json() for trace in figure.data]


def colour(value: object) -> tuple[float, float, float, float]:
    text = str(value or INK)
    if text.startswith("rgb"):
        red, green, blue, *alpha = map(float, re.findall(r"[\d.]+", text))
        rgba = to_rgba((red / 255, green / 255, blue / 255), *alpha)
    else:
        rgba = to_rgba(text)
    return to_rgba(DARKER.get(to_hex(rgba), rgba), rgba[3])


def colours(values: object, n: int) -> list[tuple[float, float, float, float]]:
    """Plotly takes one for all, or one for each."""
    return [colour(value) for value in np.broadcast_to(np.array(values, dtype=object), n)]


def words(markup: object) -> str:
    """Tags are ours, since `plain` has escaped those in users' text."""
    text = re.sub("<[^>]*>", "", str(markup).replace("<br>", "\n"))
    return printable(html.unescape(text))


def weight(markup: str) -> str:
    return "bold" if markup.startswith("<b>") else "normal"


def printable(text: str) -> str:
    """Without the control characters that XML forbids."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "", text)


def title_of(spec: Spec) -> str:
    return words(spec.get("title", {}).get("text") or "")


def n_points(trace: Spec) -> int:
    return max(len(trace.get(axis, ())) for axis in "xy")


def axis_of(layout: Spec, reference: str) -> Spec:
    """The layout's `xaxis2` for `x2`."""
    return layout.get(f"{reference[0]}axis{reference[1:]}", {})
