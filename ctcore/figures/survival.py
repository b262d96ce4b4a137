"""Kaplan-Meier and cumulative incidence curves with their numbers at risk."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ctcore.figures.options import USUAL, Style
from ctcore.figures.parts import band, row_axis
from ctcore.figures.style import plain, risk_colours, rows_height, styled, wrapped
from ctcore.survival.arrays import Floats, Rows
from ctcore.survival.kaplan_meier import Curve

MAX_TICKS = 8
CURVE_HEIGHT, ROW_HEIGHT, GAP, MARGINS = 320, 22, 85, 50
LONGEST_ROW_LABEL, LONGEST_NOTE = 28, 52
AT_RISK = "number at risk"


def kaplan_meier_figure(
    curves: Mapping[str, Curve],
    *,
    time_unit: str | None = None,
    endpoint: str = "Survival",
    colours: Sequence[str] | None = None,
    note: str = "",
    style: Style = USUAL,
) -> go.Figure:
    """Curves by group name, with 95% bands, censor marks and numbers at risk.

    Without `colours`, the groups run from the lowest risk to the highest. `note` goes in the
    upper corner that the curves leave free, and may have several lines.
    """
    end = style.time_range or max(curve.times[-1] for curve in curves.values()) or 1.0
    start = _start(curves.values(), end)
    ticks = time_ticks(end, time_unit, start)
    traces, rising = [], any(curve.shown_rising for curve in curves.values())
    palette = style.coloured(list(curves), colours or risk_colours(len(curves)))
    top = _top(curves.values(), end) if rising else 1.0
    for (name, curve), colour in zip(curves.items(), palette, strict=True):
        traces += _curve_traces(
            name, curve, colour, top / style.PIXELS, (end - start) / style.PIXELS
        )
    traces.append(_at_risk_rows(curves.values(), ticks, palette))
    side = {"x": 0.01, "align": "left"} if rising else {"x": 1, "align": "right"}
    rows = [wrapped(name, LONGEST_ROW_LABEL) for name in curves]
    table_height = rows_height(rows, ROW_HEIGHT)
    height = CURVE_HEIGHT + GAP + table_height
    table_top = table_height / height
    corner = {"xref": "paper", "yref": "paper", "showarrow": False}
    return styled(
        go.Figure(traces),
        height=height + MARGINS,
        showlegend=len(curves) > 1,
        xaxis={
            "title": f"Time ({time_unit or 'unit unknown'})",
            "tickvals": ticks,
            "range": [start - 0.03 * (end - start), end + 0.03 * (end - start)],
            "anchor": "y",
        },
        yaxis={
            "title": plain(f"Cumulative incidence ({endpoint})" if rising else endpoint),
            "tickformat": ".0%",
            "range": [-0.02 * top, 1.03 * top],
            "domain": [1 - CURVE_HEIGHT / height, 1],
        },
        yaxis2=row_axis(rows, domain=[0, table_top], fixedrange=True),
        annotations=[
            {**corner, "text": "Number at risk", "x": 0, "y": table_top, "yanchor": "bottom"},
            {**corner, "text": note_lines(note), "y": 1, **side},
        ][: 2 if note else 1],
    )


def plain_curves(figure: go.Figure) -> dict[str, Any] | None:
    """A `kaplan_meier_figure` as the data that `survival.js` draws. None for any other figure."""
    *traces, at_risk = figure.data
    if at_risk.meta != AT_RISK:
        return None
    x, y, table = figure.layout.xaxis, figure.layout.yaxis, figure.layout.yaxis2
    counts = np.reshape(at_risk.text, (len(table.ticktext), -1)).tolist()

    def lines(text: str) -> list[str]:
        return [*map(html.unescape, text.split("<br>"))]

    def points(trace: go.Scatter, *more: Floats) -> list[list[float]]:
        shares = np.nan_to_num(np.array([trace.y, *more], dtype=float)).round(5)
        return [trace.x.tolist(), *shares.tolist()]

    groups = [
        {
            "name": html.unescape(curve.name),
            "label": lines(label),
            "colour": curve.line.color,
            "band": points(band),
            "curve": points(curve, *curve.customdata.T),
            "marks": points(marks),
            "atRisk": row,
        }
        for band, curve, marks, label, row in zip(
            traces[::3], traces[1::3], traces[2::3], table.ticktext, counts, strict=True
        )
    ]
    notes = figure.layout.annotations[1:]
    return {
        "kind": "groups",
        "groups": groups,
        "height": figure.layout.height - MARGINS,
        "row": rows_height(table.ticktext, ROW_HEIGHT) / len(groups),
        "times": x.range,
        "ticks": x.tickvals.tolist(),
        "clock": x.title.text,
        "shares": y.range,
        "title": html.unescape(y.title.text),
        "note": [line for note in notes for line in lines(note.text)],
        "rising": bool(groups[0]["curve"][1][0] == 0),
    }


def time_ticks(end: float, time_unit: str | None, start: float = 0.0) -> Floats:
    """Round times. Months go by quarters and years."""
    span = end - start
    power = 10.0 ** math.floor(math.log10(span / MAX_TICKS))
    steps = [power * factor for factor in (1, 2, 5, 10)]
    if time_unit == "months" and MAX_TICKS <= span <= 60 * MAX_TICKS:
        steps = [3, 6, 12, 24, 60]
    step = next(step for step in steps if span / step <= MAX_TICKS + 1e-9)
    return np.round(
        np.arange(math.ceil(start / step), math.floor(end / step + 1e-9) + 1) * step, 10
    )


def _start(curves: Iterable[Curve], end: float) -> float:
    """Zero, unless nobody enters for a long while, as when age is the time scale."""
    first = min(float(curve.entries[0]) if len(curve.entries) else 0.0 for curve in curves)
    return first if end / MAX_TICKS < first < end else 0.0


def _top(curves: Iterable[Curve], end: float) -> float:
    """A cumulative incidence is often small. This leaves room for the note above it."""
    highest = max(1 - np.nanmin(curve.low[curve.times <= end], initial=1) for curve in curves)
    return min(max(math.ceil(13 * highest), 1) / 10, 1.0)


def note_lines(text: str) -> str:
    return "<br>".join(wrapped(line, LONGEST_NOTE) for line in text.splitlines())


def _visible(values: Floats, pixel: float) -> Rows:
    """The positions at which the values enter another pixel, with the first and the last.

    Steps drawn through these alone are always less than a pixel from the true ones.
    """
    moved = np.flatnonzero(np.diff(np.floor(values / pixel))) + 1
    return np.unique(np.concatenate([[0], moved, [len(values) - 1]]))


def _corners(times: Floats, edge: Floats, pixel: float) -> tuple[Floats, Floats]:
    """The x and y of each corner of a band's edge."""
    twice = np.repeat(_visible(edge, pixel), 2)
    return times[twice[1:]], edge[twice[:-1]].astype(np.float32)


def _curve_traces(
    name: str, curve: Curve, colour: str, pixel_height: float, mark_gap: float
) -> list[dict[str, Any]]:
    times = np.append(0.0, curve.times)
    survival, low, high = (
        np.append(1.0, line) for line in (curve.survival, curve.low, np.nan_to_num(curve.high))
    )
    if curve.shown_rising:
        survival, low, high = 1 - survival, 1 - high, 1 - low
    steps, marks = _visible(survival, pixel_height), np.flatnonzero(curve.censored) + 1
    marks = marks[_visible(times[marks], mark_gap)] if len(marks) else marks
    (upper_x, upper), (lower_x, lower) = (_corners(times, e, pixel_height) for e in (high, low))
    shared = {"type": "scatter", "legendgroup": plain(name), "name": plain(name)}
    quiet = {**shared, "showlegend": False, "hoverinfo": "skip"}
    return [
        shared | band(upper_x, lower, upper, colour, low_x=lower_x),
        {
            **shared,
            "x": times[steps],
            "y": survival[steps].astype(np.float32),
            "customdata": np.column_stack([low, high])[steps].astype(np.float32),
            "mode": "lines",
            "line": {"shape": "hv", "color": colour, "width": 2.2},
            "hovertemplate": "%{y:.0%} (%{customdata[0]:.0%} to %{customdata[1]:.0%}) at %{x:.4g}",
        },
        {
            **quiet,
            "x": times[marks],
            "y": survival[marks].astype(np.float32),
            "meta": "censored",
            "mode": "markers",
            "marker": {"symbol": "line-ns-open", "size": 7, "color": colour},
        },
    ]


def _at_risk_rows(curves: Iterable[Curve], ticks: Floats, colours: list[str]) -> dict[str, Any]:
    """One trace for all, since each costs the browser more than its points do."""
    return {
        "type": "scatter",
        "x": np.tile(ticks, len(colours)),
        "y": np.repeat(np.arange(len(colours)), len(ticks)),
        "text": [f"{count:,}" for curve in curves for count in curve.at_risk_at(ticks)],
        "meta": AT_RISK,
        "mode": "text",
        "textfont": {"color": np.repeat(colours, len(ticks)).tolist()},
        "yaxis": "y2",
        "cliponaxis": False,
        "showlegend": False,
        "hoverinfo": "skip",
    }
