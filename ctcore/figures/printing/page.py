"""A whole figure, and its files."""

import io
import warnings
from dataclasses import dataclass
from itertools import cycle
from textwrap import fill

import matplotlib.style
import numpy as np
import plotly.graph_objects as go
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from ctcore.figures.printing.crowding import collide, thin_numbers
from ctcore.figures.printing.frames import LETTERS_PER_INCH, Frames
from ctcore.figures.printing.marks import draw_annotation, draw_shape, draw_trace
from ctcore.figures.printing.units import FONT_SIZE, INK, POINTS, Spec, specs_of, title_of, words
from ctcore.figures.style import NARROW

DPI, MM_PER_INCH = 300, 25.4
TALLEST_MM, MARGIN_INCHES = 230, 0.04
# How much a figure is stretched downwards, in turn, while its labels meet.
STRETCHES = (1, 1.2, 1.5, 2, 3)
LONGEST_IN_ONE_COLUMN = 20
FONTS = ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans")
# Lines differ in these too, so that they can be told apart in grey.
DASHES = (
    "-",
    (0, (4, 1.3)),
    (0, (1.2, 1)),
    (0, (5, 1, 1, 1)),
    (0, (8, 2)),
    (0, (3, 1, 1, 1, 1, 1)),
)
STYLE: Spec = {
    "font.size": FONT_SIZE,
    "text.color": INK,
    # Users' text is no formula, and stays text that an editor can change.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "ctcore",
    "axes.linewidth": 0.6,
    **{
        f"{axis}tick.major.{what}": size
        for axis in "xy"
        for what, size in (("width", 0.6), ("size", 2.5))
    },
}


@dataclass(frozen=True)
class Printed:
    """`files` by suffix. Unless `legible`, this machine's fonts lack some of its letters."""

    files: dict[str, bytes]
    width_mm: float
    height_mm: float
    legible: bool


def print_figure(
    figure: go.Figure, widths_mm: tuple[float, float], *, stamp: str = "", notices: str = ""
) -> Printed:
    """In the narrower of a journal's two widths, if it fits. It grows while its labels meet.

    The `stamp` is printed above it. The `notices` go into each file's description.
    """
    layout, traces = specs_of(figure)
    usual, files = min(layout["height"] * POINTS / 72 * MM_PER_INCH, TALLEST_MM), {}
    sizes = [(widths_mm[1], usual * stretch) for stretch in STRETCHES]
    if not _is_wide(layout, traces):
        sizes.insert(0, (widths_mm[0], usual))
    sizes.append(sizes[0])  # if no size helps
    installed = {font.name for font in fontManager.ttflist}
    style = STYLE | {"font.family": [name for name in FONTS if name in installed]}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        for width, height in sizes:
            drawn = _draw(layout, traces, width / MM_PER_INCH, height / MM_PER_INCH, stamp)
            if not collide(drawn):
                break
        for suffix, key in (("pdf", "Subject"), ("svg", "Description"), ("png", "Description")):
            content = io.BytesIO()
            drawn.savefig(
                content, format=suffix, dpi=DPI, metadata={key: notices} if notices else {}
            )
            files[suffix] = content.getvalue()
    return Printed(
        files, width, height, not any("missing from" in str(warning.message) for warning in said)
    )


def _is_wide(layout: Spec, traces: list[Spec]) -> bool:
    axes = [spec for name, spec in layout.items() if name[1:5] == "axis"]
    texts = [words(text) for spec in axes for text in spec.get("ticktext", ())]
    labels = [len(line) for text in texts for line in text.splitlines()]
    return layout.get("meta") != NARROW and (
        max(labels, default=0) > LONGEST_IN_ONE_COLUMN
        or any(spec.get("visible") is False or "overlaying" in spec for spec in axes)
        or any(trace["type"] == "heatmap" or trace.get("xaxis", "x") != "x" for trace in traces)
    )


def _draw(layout: Spec, traces: list[Spec], width: float, height: float, stamp: str) -> Figure:
    figure = Figure((width, height))
    FigureCanvasAgg(figure)
    paper = figure.add_axes((0.2, 0.15, 0.7, 0.75))
    paper.set_axis_off()
    frames, dashes, keys = Frames(paper, layout), cycle(DASHES), {}
    for trace in traces:
        names = {axis: trace.get(f"{axis}axis", axis) for axis in "xy"}
        listed = "name" in trace and trace.get("showlegend", True)
        is_plain_line = "lines" in trace.get("mode", "") and "dash" not in trace.get("line", {})
        key = draw_trace(
            frames.of(*names.values()),
            trace,
            lambda axis, values, names=names: frames.place(names[axis], values),  # type: ignore[misc]
            next(dashes) if listed and is_plain_line else "-",
        )
        if listed and key is not None and layout.get("showlegend", True):
            keys[key] = words(trace["name"])
    for shape in layout.get("shapes", ()):
        draw_shape(shape, paper, frames.each)
    frames.finish((0.85 * width, 0.8 * height))
    for note in layout.get("annotations", ()):
        draw_annotation(note, paper, frames.each)
    top = _head(figure, title_of(layout), stamp, keys)
    _fit(figure, paper, top)
    for ax in frames.each.values():
        thin_numbers(ax)
    return figure


def _head(figure: Figure, title: str, stamp: str, keys: dict[Artist, str]) -> float:
    """Write these from the top down. Returns the height at which they end, as a share."""
    width, height = figure.get_size_inches()
    top, gap = 1 - MARGIN_INCHES / height, 0.05 / height

    def below(artist: Artist) -> float:
        return artist.get_window_extent().y0 / figure.bbox.height - gap

    for text, weight in ((title, "bold"), (stamp, "normal")):
        if text:
            lines = fill(text, round(0.85 * LETTERS_PER_INCH * width))
            top = below(figure.text(0.5, top, lines, ha="center", va="top", weight=weight))
    for n_columns in range(len(keys), 0, -1):
        legend = figure.legend(
            list(keys), ["-"] * len(keys), loc="upper center", bbox_to_anchor=(0.5, top),
            ncols=n_columns, frameon=False, borderaxespad=0, borderpad=0, columnspacing=1.2,
            handlelength=2.4, handletextpad=0.5,
        )  # fmt: skip
        # Given at once, a name that starts with an underscore would be hidden.
        for entry, name in zip(legend.get_texts(), keys.values(), strict=True):
            entry.set_text(fill(name, round(0.7 * LETTERS_PER_INCH * width)))
        if n_columns == 1 or legend.get_window_extent().width < 0.98 * figure.bbox.width:
            return below(legend)
        legend.remove()
    return top


def _fit(figure: Figure, paper: Axes, top: float) -> None:
    """Move the paper's edges until its labels just fill the figure, up to `top`."""
    x, y = MARGIN_INCHES / figure.get_size_inches()
    for _ in range(3):
        used = paper.get_tightbbox()
        assert used is not None
        spare = (
            np.array([x, y, 1 - x, top]) - used.transformed(figure.transFigure.inverted()).extents
        )
        left, bottom, right, upper = paper.get_position().extents + spare
        paper.set_position((left, bottom, max(right - left, 0.1), max(upper - bottom, 0.1)))
