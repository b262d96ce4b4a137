"""Traces, shapes and annotations."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.transforms import Transform, blended_transform_factory

from ctcore.figures.printing.units import (
    FONT_SIZE,
    LINE_STYLES,
    POINTS,
    Spec,
    colour,
    colours,
    n_points,
    weight,
    words,
)

MARKERS = {
    "square": "s", "diamond": "D", "line-ns-open": "|", "triangle-down": "v", "triangle-right": ">",
}  # fmt: skip
# For each place of a point's label: its alignment, and its distance from the point.
BESIDE = {
    "middle center": ("center", (0, 0)),
    "middle right": ("left", (6, 0)),
    "middle left": ("right", (-6, 0)),
    "top center": ("center", (0, 7)),
}
# From an axis, `x` or `y`, and a trace's values along it, to numbers.
Place = Callable[[str, Any], np.ndarray]


def draw_trace(ax: Axes, trace: Spec, place: Place, dashes: Any) -> Artist | None:
    """Returns what stands for it in a legend. A line without a style of its own takes `dashes`."""
    if trace["type"] == "heatmap":
        _heatmap(ax, trace, place)
        return None
    n = n_points(trace)
    x, y = (place(axis, trace.get(axis, np.arange(n))) for axis in "xy")
    _whiskers(ax, trace, x, y)
    if trace["type"] == "bar":
        return _bars(ax, trace, x, y)
    if trace.get("fill") == "toself":
        return ax.fill(x, y, color=colour(trace["fillcolor"]), linewidth=0)[0]
    mode = trace.get("mode", "markers")
    line, marker = trace.get("line", {}), trace.get("marker", {})
    if "text" in mode:
        _labels(ax, trace, x, y)
    if mode == "text":
        return None
    size = marker.get("size", 6)
    style: Spec = {
        "color": colour(line["color"]) if "color" in line else colours(marker.get("color"), n)[0],
        "linestyle": LINE_STYLES.get(line.get("dash"), dashes) if "lines" in mode else "none",
        "linewidth": 0.8 * POINTS * line.get("width", 2),
        "marker": MARKERS.get(marker.get("symbol", ""), "o") if "markers" in mode else "none",
        "markersize": 0.8 * POINTS * np.mean(size),
        "markeredgewidth": 0.5,
        "alpha": trace.get("opacity"),
    }
    if np.ndim(size):
        shades = colours(marker["color"], n)
        ax.scatter(x, y, (POINTS * np.array(size)) ** 2, shades, edgecolors="0.3", lw=0.3, zorder=3)
        return None
    steps = "steps-post" if line.get("shape") == "hv" else "default"
    return ax.plot(x, y, drawstyle=steps, **style)[0]


def _whiskers(ax: Axes, trace: Spec, x: np.ndarray, y: np.ndarray) -> None:
    for axis in "xy":
        if error := trace.get(f"error_{axis}"):
            spans = np.abs(np.array([error["arrayminus"], error["array"]], dtype=float))
            marker = None if trace["type"] == "bar" else trace.get("marker", {}).get("color")
            style: Spec = {f"{axis}err": spans, "ecolor": colour(error.get("color", marker))}
            ax.errorbar(x, y, fmt="none", elinewidth=0.7, **style)


def _bars(ax: Axes, trace: Spec, x: np.ndarray, y: np.ndarray) -> Artist:
    shades = colours(trace.get("marker", {}).get("color"), len(x))
    flat = trace.get("orientation") == "h"
    width = trace.get("width", 0.95 * np.diff(y if flat else x).min(initial=1))
    style: Spec = {"color": shades, "alpha": trace.get("opacity")}
    if flat:
        ax.barh(y, x, width, **style)
    else:
        ax.bar(x, y, width, **style)
    return Patch(color=shades[0], alpha=trace.get("opacity"))


def _labels(ax: Axes, trace: Spec, x: np.ndarray, y: np.ndarray) -> None:
    shades = colours(trace.get("textfont", {}).get("color"), len(x))
    sides = np.broadcast_to(trace.get("textposition", "middle center"), len(x))
    for *point, text, shade, side in zip(x, y, trace["text"], shades, sides, strict=True):
        align, gap = BESIDE[side]
        ax.annotate(
            words(text), (point[0], point[1]), gap, textcoords="offset points", ha=align,
            va="center", color=shade, annotation_clip=False,
        )  # fmt: skip


def _heatmap(ax: Axes, trace: Spec, place: Place) -> None:
    z = np.array(trace["z"], dtype=float)
    for axis, n in zip("yx", z.shape, strict=True):
        place(axis, trace.get(axis, np.arange(n)))
    scale = [(stop, colour(shade)) for stop, shade in trace["colorscale"]]
    ax.pcolormesh(
        *(np.arange(n + 1) - 0.5 for n in z.shape[::-1]),
        z,
        cmap=LinearSegmentedColormap.from_list("scale", scale),
        vmin=trace.get("zmin"),
        vmax=trace.get("zmax"),
        rasterized=z.size > 2000,
    )
    for row in range(1, len(z)) if trace.get("ygap") else ():
        ax.axhline(row - 0.5, color="white", linewidth=POINTS * trace["ygap"])


def draw_shape(shape: Spec, paper: Axes, frames: dict[tuple[str, str], Axes]) -> None:
    ax, where = _frame(shape, paper, frames)
    (x0, x1, y0, y1), line = (shape[end] for end in ("x0", "x1", "y0", "y1")), shape.get("line", {})
    style: Spec = {
        "transform": where,
        "linewidth": 0.6,
        "linestyle": LINE_STYLES.get(line.get("dash"), "-"),
        "color": colour(line.get("color")),
        "zorder": 1,
    }
    if shape["type"] == "rect":
        ax.add_artist(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, **style))
        return
    ax.add_artist(Line2D([x0, x1], [y0, y1], **style))
    # As in plotly, a reference line is kept in view.
    if x0 == x1 and shape.get("xref", "x") != "paper":
        ax.update_datalim([(x0, 0)], updatey=False)


def draw_annotation(note: Spec, paper: Axes, frames: dict[tuple[str, str], Axes]) -> None:
    """Near an edge of the paper, plotly anchors text by that edge."""

    def anchor(axis: str, names: tuple[str, str, str]) -> str:
        third = int(np.clip(3 * note[axis], 0, 2)) if note.get(f"{axis}ref") == "paper" else 1
        return note.get(f"{axis}anchor", names[third]).replace("middle", "center")

    paper.text(
        note["x"],
        note["y"],
        words(note["text"]),
        transform=_frame(note, paper, frames)[1],
        ha=anchor("x", ("left", "center", "right")),
        va=anchor("y", ("bottom", "center", "top")),
        multialignment=note.get("align", "center"),
        weight=weight(note["text"]),
        color=colour(note.get("font", {}).get("color")),
        size=FONT_SIZE * note.get("font", {}).get("size", 13) / 13,
    )


def _frame(item: Spec, paper: Axes, frames: dict[tuple[str, str], Axes]) -> tuple[Axes, Transform]:
    """The axes that an item belongs to, and the meaning of its coordinates."""
    references = item.get("xref", "x"), item.get("yref", "y")
    names = [reference.split()[0] for reference in references]
    fitting = (
        ax
        for pair, ax in frames.items()
        if all(name in (axis, "paper") for name, axis in zip(names, pair, strict=True))
    )
    ax = next(fitting, paper)
    x, y = (
        paper.transAxes
        if reference == "paper"
        else ax.transAxes
        if "domain" in reference
        else ax.transData
        for reference in references
    )
    return ax, blended_transform_factory(x, y)
