"""The figures of a regression."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import plotly.graph_objects as go

from ctcore.evaluation.columns import level_text
from ctcore.evaluation.regression.table import RatioTable
from ctcore.figures.forest import NEAR_ONE, RATIO_TICKS, Row, forest_figure
from ctcore.figures.parts import band, level_line
from ctcore.figures.style import ACCENT, NARROW, plain, styled
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.concordance import Z_95

N_POINTS, TAIL = 80, 0.025


def ratios_figure(table: RatioTable) -> go.Figure:
    """The adjusted ratios that are estimable, with each reference level. Several have a heading."""
    rows = []
    named = [replace(row, name=level_text(table.labels[row.term], row.name)) for row in table.rows]
    estimable = (row for row in named if row.adjusted and not row.adjusted.obstacle)
    references = {row.term: f" (vs {row.name})" for row in named if not row.adjusted}
    for term, levels in groupby(estimable, lambda row: row.term):
        label, against, (first, *others) = table.labels[term], references.get(term, ""), levels
        if others:
            rows.append(Row(label + against, None))
            rows += [Row(level.name, level.adjusted) for level in (first, *others)]
        else:
            rows.append(Row(f"{label}: {first.name}{against}", first.adjusted, bold=True))
    if all(row.estimate for row in rows):
        rows = [replace(row, bold=False) for row in rows]
    title = f"Adjusted {table.outcome.terms.ratio}"
    return forest_figure(rows, title=title, reference=1, ratio=True)


def spline_figure(table: RatioTable, place: int) -> go.Figure:
    """The ratio against the median. The curve stops short of the few most extreme patients."""
    term, columns = table.terms[place], list(table.places[place])
    tail = max(TAIL, min(SMALLEST_CELL / term.known.sum(), 0.25))
    first, last = np.nanquantile(term.values, [tail, 1 - tail]).tolist()
    grid = np.linspace(first, last, N_POINTS)
    x, covariance = term.design(grid), table.fit.covariance[np.ix_(columns, columns)]
    value = x @ table.fit.coefficients[columns]
    margin = Z_95 * np.sqrt((x @ covariance * x).sum(axis=1))
    ratio, low, high = np.exp([value, value - margin, value + margin])
    limits = np.column_stack([low, high])
    traces = [
        go.Scatter(band(grid, low, high, ACCENT)),
        go.Scatter(x=grid, y=ratio, customdata=limits, mode="lines", line={"color": ACCENT}),
    ]
    near_one = NEAR_ONE[0] < low.min() and high.max() < NEAR_ONE[-1]
    return styled(
        go.Figure(traces),
        height=340,
        meta=NARROW,
        showlegend=False,
        xaxis={"title": plain(term.label)},
        yaxis={
            "title": f"Adjusted {table.outcome.terms.ratio}",
            "type": "log",
            "tickvals": NEAR_ONE if near_one else RATIO_TICKS,
        },
        shapes=[level_line(1)],
    )
