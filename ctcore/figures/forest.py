"""Forest plots: one row for each estimate and its interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from ctcore.figures.parts import row_axis, upright_line, whiskers
from ctcore.figures.style import ACCENT, plain, rows_height, styled, wrapped
from ctcore.survival.wording import Interval, interval_text

ROW_HEIGHT, MARGINS = 28, 110
LONGEST_LABEL = 60
RATIO_TICKS = (0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100)
NEAR_ONE = (0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3)


@dataclass(frozen=True)
class Row:
    """`detail` follows the figures on the right, such as the number of patients.

    A row without an `estimate` is a heading. One that is `bold` stands level with those.
    """

    label: str
    estimate: Interval | None
    detail: str = ""
    colour: str = ACCENT
    bold: bool = False


def forest_figure(
    rows: Sequence[Row],
    *,
    title: str,
    reference: float | None,
    ratio: bool = False,
    style: str = ".2f",
) -> go.Figure:
    """`title` names the axis, and `reference` is the value of no effect. Ratios take a log axis."""
    figures = [interval_text(row.estimate, style) if row.estimate else "" for row in rows]
    texts = [
        plain("   ".join(filter(None, (text, row.detail))))
        for text, row in zip(figures, rows, strict=True)
    ]
    labels = [wrapped(row.label, LONGEST_LABEL) for row in rows]
    labels = [
        f"<b>{text}</b>" if row.bold or not row.estimate else text
        for text, row in zip(labels, rows, strict=True)
    ]
    traces = []
    for colour in dict.fromkeys(row.colour for row in rows):
        places = [place for place, row in enumerate(rows) if row.colour == colour]
        value, low, high = np.array([_drawable(rows[place].estimate) for place in places]).T
        traces.append(
            go.Scatter(
                x=value,
                y=places,
                error_x=whiskers(value, low, high, color=colour),
                mode="markers",
                marker={"color": colour, "size": 9, "symbol": "square"},
                hovertext=[texts[place] for place in places],
                hoverinfo="text",
            )
        )
    # An axis is drawn only if a trace uses it.
    traces.append(go.Scatter(x=[None], y=[0], yaxis="y2", hoverinfo="skip"))
    return styled(
        go.Figure(traces),
        height=rows_height(labels, ROW_HEIGHT) + MARGINS,
        showlegend=False,
        xaxis={
            "title": plain(title),
            **({"type": "log", "tickvals": _ratio_ticks(rows)} if ratio else {}),
        },
        yaxis=row_axis(labels, fixedrange=True),
        yaxis2=row_axis(texts, fixedrange=True, side="right", overlaying="y"),
        shapes=[] if reference is None else [upright_line(reference)],
    )


def _ratio_ticks(rows: Sequence[Row]) -> Sequence[float]:
    parts = [part for row in rows for part in _drawable(row.estimate) if not math.isnan(part)]
    return NEAR_ONE if all(NEAR_ONE[0] < part < NEAR_ONE[-1] for part in parts) else RATIO_TICKS


def _drawable(estimate: Interval | None) -> list[float]:
    parts = (estimate.value, estimate.low, estimate.high) if estimate else (math.nan,) * 3
    return [part if math.isfinite(part) else math.nan for part in parts]
