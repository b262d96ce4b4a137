"""The figures of an evaluation."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from ctcore.evaluation.results import TRANSFORMER, Evaluation
from ctcore.evaluation.verdict import CHANCE
from ctcore.figures.forest import Row, forest_figure
from ctcore.figures.style import ACCENT, CATEGORIES, NEUTRAL, plain, styled
from ctcore.survival.concordance import Estimate

C_AXIS = "Held-out C-index (0.5 is chance)"
GUIDE = {"color": NEUTRAL, "dash": "dot", "width": 1.5}
# The transformer beside ridge Cox: more lines than these hide each other's intervals.
USUAL_PAIR = (TRANSFORMER, "cox")


def c_index_figure(evaluation: Evaluation) -> go.Figure:
    colours = _colours(evaluation)
    rows = [Row(m.label, m.harrell_c, colour=colours[n]) for n, m in evaluation.models.items()]
    return forest_figure(rows, title=C_AXIS, reference=CHANCE, style=".3f")


def calibration_figure(evaluation: Evaluation, names: Sequence[str] = USUAL_PAIR) -> go.Figure:
    """Points on the diagonal mean that predicted chances came true."""
    traces = [go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line=GUIDE, showlegend=False)]
    for name in names:
        points = evaluation.models[name].calibration
        x, observed = [p.predicted for p in points], [p.observed for p in points]
        trace = _with_intervals(evaluation, name, x, observed)
        trace.update(
            customdata=[point.n_patients for point in points],
            hovertemplate="Predicted %{x:.0%}, observed %{y:.0%}, %{customdata} patients",
        )
        traces.append(trace)
    when = f"event-free at {evaluation.time_text(evaluation.horizon)}"
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    return styled(
        go.Figure(traces),
        xaxis={**axis, "title": f"Predicted {when}"},
        yaxis={**axis, "title": f"Observed {when}"},
    )


def auc_figure(evaluation: Evaluation, names: Sequence[str] = USUAL_PAIR) -> go.Figure:
    times = evaluation.auc_times
    traces = [_with_intervals(evaluation, n, times, evaluation.models[n].auc_curve) for n in names]
    lows = [auc.low for name in names for auc in evaluation.models[name].auc_curve]
    lowest = min(filter(math.isfinite, lows), default=0)
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": CHANCE, "y1": CHANCE}
    return styled(
        go.Figure(traces),
        xaxis={"title": f"Time ({evaluation.time_unit or 'unit unknown'})"},
        yaxis={"title": "AUC for events up to this time", "range": [min(lowest, 0.4) - 0.02, 1]},
        shapes=[{**line, "line": GUIDE}],
        scattermode="group",
        scattergap=0.8,
    )


def subgroup_figure(evaluation: Evaluation) -> go.Figure:
    rows = [
        Row(group.label, group.c_index[TRANSFORMER], f"n = {group.n_patients:,}")
        for group in evaluation.subgroups
    ]
    return forest_figure(rows, title="The transformer's held-out C-index", reference=CHANCE)


def sweep_figure(evaluation: Evaluation) -> go.Figure:
    rows = [
        Row(
            f"{point.setting.replace('-', ' ').capitalize()}: {point.value:g}",
            point.c_index,
            *(("as trained", ACCENT) if math.isnan(point.gain.value) else ("", NEUTRAL)),
        )
        for point in evaluation.sweep
    ]
    return forest_figure(rows, title=C_AXIS, reference=CHANCE, style=".3f")


def _colours(evaluation: Evaluation) -> dict[str, str]:
    others = cycle(colour for colour in CATEGORIES if colour not in (ACCENT, NEUTRAL))
    names = sorted(evaluation.models, key=lambda name: name != "cox")
    fixed = {name: NEUTRAL for name in names if evaluation.models[name].role == "control"}
    fixed[TRANSFORMER] = ACCENT
    return {name: fixed.get(name) or next(others) for name in names}


def _with_intervals(
    evaluation: Evaluation, name: str, x: Sequence[float], estimates: Sequence[Estimate]
) -> go.Scatter:
    value, low, high = np.reshape([[e.value, e.low, e.high] for e in estimates], (-1, 3)).T
    colour = _colours(evaluation)[name]
    return go.Scatter(
        x=x,
        y=value,
        error_y={"array": high - value, "arrayminus": value - low, "width": 0, "thickness": 1.2},
        mode="lines+markers",
        name=plain(evaluation.models[name].label),
        line={"color": colour},
        marker={"color": colour, "size": 7},
    )
