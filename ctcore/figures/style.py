"""One look for every figure.

The colours are Okabe and Ito's, which readers with colour blindness can tell apart, and each has
the same meaning everywhere. Text and grid colours are left to the page's theme.
"""

import html
from collections.abc import Sequence
from functools import cache
from textwrap import wrap
from typing import Any

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

HIGH = "#D55E00"  # higher risk, a worse outcome
MIDDLE = "#E69F00"
LOW = "#2185C5"  # lower risk, a better outcome; lightened to show on a dark page
NEUTRAL = "#8A8F98"  # the whole cohort, reference lines, chance
ACCENT = "#009E73"  # the transformer, or a series that says nothing about risk
# As a layout's `meta`: the figure fits in one of a journal's columns, whatever its axes suggest.
NARROW = "narrow"
_SKY = "#56B4E9"
_LETTER_WIDTH, _LINE_HEIGHT = 6, 17  # pixels, on average
_MOST_LINES = 3

GUIDE = {"color": NEUTRAL, "dash": "dot", "width": 1.5}  # a reference line
CATEGORIES = (ACCENT, "#CC79A7", _SKY, MIDDLE, NEUTRAL, LOW, HIGH, "#B8A900")
SEQUENTIAL = [[0.0, "#FFF7D1"], [0.5, MIDDLE], [1.0, "#9C3A00"]]
DIVERGING = [[0.0, LOW], [0.5, "#F2F2F2"], [1.0, HIGH]]

_LAYOUT = {
    "colorway": list(CATEGORIES),
    "font": {"size": 13},
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    "xaxis": {"automargin": True, "zeroline": False},
    "yaxis": {"automargin": True, "zeroline": False},
}

# What a figure looks like away from the page: in a download or a report.
_PAPER_AXIS = {
    "automargin": True,
    "zeroline": False,
    "gridcolor": "#E9ECEF",
    "ticklabelstandoff": 5,
    "title": {"font": {"size": 13}, "standoff": 10},
}
PAPER_LAYOUT = {
    **_LAYOUT,
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "font": {"size": 13, "color": "#1F2933", "family": "Arial, Helvetica, sans-serif"},
    "xaxis": {**_PAPER_AXIS, "showgrid": False},
    "yaxis": _PAPER_AXIS,
}


@cache
def _template() -> "go.layout.Template":
    """Made on first use, so that a command that only prints does not wait for it."""
    return go.layout.Template(layout=_LAYOUT)


def styled(figure: go.Figure, *, height: int = 420, **layout: Any) -> go.Figure:
    figure.layout.template = _template()
    figure.update_layout(height=height, **layout)
    # A page's theme replaces the template's margins, so the figure carries its own.
    return figure.update_layout(margin=_margins(figure) | figure.layout.margin.to_plotly_json())


def _margins(figure: go.Figure) -> dict[str, int]:
    """Room for the axes' words. Plotly widens a margin that is too small, but by drawing again."""
    layout = figure.layout.to_plotly_json()
    x, y = layout.get("xaxis", {}), layout.get("yaxis", {})
    second = layout.get("yaxis2", {})
    under = second if "domain" in second and second.get("anchor", "x") == "x" else {}
    left = max(_left_margin(y), _left_margin(under))
    x_is_lowest = y.get("domain", [0])[0] == 0
    return {"l": left, "r": 20, "t": 52, "b": 70 if "title" in x and x_is_lowest else 16}


def _left_margin(axis: dict[str, Any]) -> int:
    lines = (line for text in axis.get("ticktext", ()) for line in str(text).split("<br>"))
    longest = max(map(len, map(html.unescape, lines)), default=0)
    return 20 + round(_LETTER_WIDTH * longest) if longest else 85 if "title" in axis else 10


def risk_colours(n_groups: int) -> list[str]:
    """Colours for ordered groups, from the lowest risk to the highest."""
    if n_groups <= 4:
        return [[], [NEUTRAL], [LOW, HIGH], [LOW, MIDDLE, HIGH], [LOW, _SKY, MIDDLE, HIGH]][
            n_groups
        ]
    half = n_groups // 2
    cool = [blend(LOW, _SKY, step / (half - 1)) for step in range(half)]
    warm = [blend(MIDDLE, HIGH, step / (half - 1)) for step in range(half)]
    return [*cool, NEUTRAL, *warm] if n_groups % 2 else [*cool, *warm]


def blend(start: str, end: str, share: float) -> str:
    channels = zip(hex_to_rgb(start), hex_to_rgb(end), strict=True)
    return "#" + "".join(f"{round(a + share * (b - a)):02X}" for a, b in channels)


def translucent(colour: str, alpha: float = 0.18) -> str:
    red, green, blue = hex_to_rgb(colour)
    return f"rgba({red},{green},{blue},{alpha})"


def wrapped(text: object, width: int) -> str:
    """As `plain`, in lines of at most so many letters. Only a very long text loses its end."""
    lines = wrap(str(text), width)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"{lines[_MOST_LINES - 1]}…"]
    return "<br>".join(map(plain, lines))


def rows_height(labels: Sequence[str], usual: int) -> int:
    """In pixels, for even rows that each have room for the tallest of these `wrapped` labels."""
    n_lines = max((label.count("<br>") + 1 for label in labels), default=1)
    return len(labels) * max(usual, _LINE_HEIGHT * n_lines)


def plain(text: object) -> str:
    """Users' text, such that plotly reads no tag, hover template or formula in it."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")
