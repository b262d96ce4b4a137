"""A comparison's figures."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from ctcore.evaluation.results import TRANSFORMER, Evaluation, NetBenefit, Subgroup
from ctcore.figures.forest import Row, forest_figure
from ctcore.figures.parts import band, level_line, whiskers
from ctcore.figures.style import ACCENT, CATEGORIES, GUIDE, NEUTRAL, plain, styled
from ctcore.survival.concordance import CHANCE, Estimate

# A decision curve ends where no model's net benefit is this share of the largest.
NEGLIGIBLE = 0.01


def c_index_figure(evaluation: Evaluation) -> go.Figure:
    colours = _colours(evaluation)
    rows = [Row(m.label, m.harrell_c, colour=colours[n]) for n, m in evaluation.models.items()]
    return forest_figure(rows, title=_c_axis(evaluation), reference=CHANCE, style=".3f")


def calibration_figure(evaluation: Evaluation, names: Sequence[str]) -> go.Figure:
    """A smooth curve for each model. The first also has its band, and its groups as points."""
    traces, colours, top = [], _colours(evaluation), 0.0

    def shown(chances: Sequence[tuple[float, Estimate]]) -> tuple[np.ndarray, list[Estimate]]:
        """From the event's predicted and observed chances."""
        x, seen = np.array([x for x, _ in chances]), [share for _, share in chances]
        return (1 - x, [s.complement() for s in seen]) if evaluation.terms.opposite else (x, seen)

    for place, name in enumerate(names):
        model = evaluation.models[name]
        x, seen = shown([(point.predicted, point.observed) for point in model.calibration_curve])
        value, low, high = _columns(seen)
        shared = {"name": plain(model.label), "legendgroup": name}
        if len(x) and not place:
            traces.append(go.Scatter(band(x, low, high, colours[name]), **shared))
        if len(x):
            line = {"color": colours[name], "width": 2.2}
            limits = {"customdata": np.column_stack([low, high]), "meta": "smoothed"}
            traces.append(go.Scatter(**shared, **limits, x=x, y=value, mode="lines", line=line))
        if (points := model.calibration) and not (place and len(x)):
            predicted, seen = shown([(1 - p.predicted, p.observed.complement()) for p in points])
            trace = _with_intervals(evaluation, name, predicted.tolist(), seen)
            trace.update(
                shared,
                meta="group",
                mode="markers",
                showlegend=not len(x),
                customdata=[point.n_patients for point in points],
                hovertemplate="Predicted %{x:.0%}, observed %{y:.0%}, %{customdata} patients",
            )
            traces.append(trace)
            top = np.nanmax([top, *trace.x, *(share.high for share in seen)])
        top = max([top, *x, *high])
    top = min(math.ceil(10 * top) / 10, 1) or 1
    axis = {"range": [-0.02 * top, 1.02 * top], "tickformat": ".0%"}
    return styled(
        go.Figure(traces),
        showlegend=True,
        xaxis={**axis, "title": f"Predicted chance of {evaluation.event_text}"},
        yaxis={**axis, "title": "Observed share"},
        shapes=[{"type": "line", "x0": 0, "y0": 0, "x1": top, "y1": top, "line": GUIDE}],
        annotations=_unless(traces, "Calibration is not estimable."),
    )


def decision_figure(evaluation: Evaluation, names: Sequence[str]) -> go.Figure:
    """A model is of use at the thresholds where it lies above both treating all and none."""
    colours, models = _colours(evaluation), evaluation.models
    drawn = {
        plain(models[name].label): (
            evaluation.shown_net_benefit(name),
            {"color": colours[name], "width": 2.2},
        )
        for name in names
        if models[name].net_benefit
    }
    top = max((point.net_benefit for line, _ in drawn.values() for point in line), default=0)
    top = top if top > 0 else 1.0
    useful = (
        p.threshold for line, _ in drawn.values() for p in line if p.net_benefit > NEGLIGIBLE * top
    )
    end = min(math.ceil(10 * max(useful, default=1)) / 10 + 0.1, 1)
    if drawn:
        everyone = evaluation.shown_net_benefit(None)
        drawn["Treat all"] = everyone, {"color": NEUTRAL, "dash": "dash", "width": 1.5}
        drawn["Treat none"] = (NetBenefit(0, 0), NetBenefit(end, 0)), GUIDE
    traces = [
        go.Scatter(
            x=[point.threshold for point in points],
            y=[point.net_benefit for point in points],
            name=label,
            mode="lines",
            line=line,
            hovertemplate="%{y:.3f} at %{x:.0%}",
        )
        for label, (points, line) in drawn.items()
    ]
    return styled(
        go.Figure(traces),
        xaxis={
            "title": f"Threshold: chance of {evaluation.event_text}",
            "tickformat": ".0%",
            "range": [0, end],
        },
        yaxis={"title": "Net benefit", "range": [-0.15 * top, 1.05 * top]},
        annotations=_unless(traces, "Net benefit is not estimable."),
    )


def auc_figure(evaluation: Evaluation, names: Sequence[str]) -> go.Figure:
    times = evaluation.auc_times
    traces = [_with_intervals(evaluation, n, times, evaluation.models[n].auc_curve) for n in names]
    # Side by side, so that their intervals do not hide each other.
    for place, trace in enumerate(traces):
        trace.x = np.add(times, 0.012 * (place - (len(traces) - 1) / 2) * np.ptp(times or [0]))
        trace.update(customdata=times, hovertemplate="%{y:.3f} at %{customdata:.4g}")
    lows = [auc.low for name in names for auc in evaluation.models[name].auc_curve]
    lowest = min(filter(math.isfinite, lows), default=0)
    return styled(
        go.Figure(traces),
        xaxis={"title": f"Time ({evaluation.time_unit or 'unit unknown'})"},
        yaxis={"title": "AUC for events up to this time", "range": [min(lowest, 0.4) - 0.02, 1]},
        shapes=[level_line(CHANCE)],
        annotations=_unless(times, "The AUC over time is not estimable."),
    )


def subgroup_figure(evaluation: Evaluation, groups: Sequence[Subgroup]) -> go.Figure:
    """`groups` are the evaluation's subgroups, or its centres. Their table also has those that
    are not estimable.
    """
    rows = [
        Row(group.label, group.c_index[TRANSFORMER], f"n = {group.n_patients:,}")
        for group in groups
        if not math.isnan(group.c_index[TRANSFORMER].value)
    ]
    title = f"The transformer's held-out {evaluation.terms.measure}"
    return forest_figure(rows, title=title, reference=CHANCE)


def sweep_figure(evaluation: Evaluation) -> go.Figure:
    rows = [
        Row(
            f"{point.setting.replace('-', ' ').capitalize()}: {point.value:g}",
            point.c_index,
            *(("as trained", ACCENT) if math.isnan(point.gain.value) else ("", NEUTRAL)),
        )
        for point in evaluation.sweep
    ]
    return forest_figure(rows, title=_c_axis(evaluation), reference=CHANCE, style=".3f")


def _c_axis(evaluation: Evaluation) -> str:
    within = f" within {evaluation.strata}" if evaluation.strata else ""
    return f"Held-out {evaluation.terms.measure}{within} (0.5 is chance)"


def _colours(evaluation: Evaluation) -> dict[str, str]:
    models = evaluation.models
    others = cycle(colour for colour in CATEGORIES if colour not in (ACCENT, NEUTRAL))
    names = sorted(models, key=lambda name: (name != "cox", models[name].role == "part"))
    fixed = {name: NEUTRAL for name in names if models[name].role == "control"}
    fixed[TRANSFORMER] = ACCENT
    return {name: fixed.get(name) or next(others) for name in names}


def _unless(drawn: Sequence[object], words: str) -> list[dict[str, object]]:
    """What a figure says when it has nothing to draw."""
    middle = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.6, "showarrow": False}
    return [] if drawn else [{**middle, "text": words}]


def _columns(estimates: Sequence[Estimate]) -> np.ndarray:
    """[3, estimates]: the values, and their lower and upper limits."""
    return np.reshape([[e.value, e.low, e.high] for e in estimates], (-1, 3)).T


def _with_intervals(
    evaluation: Evaluation, name: str, x: Sequence[float], estimates: Sequence[Estimate]
) -> go.Scatter:
    value, low, high = _columns(estimates)
    colour = _colours(evaluation)[name]
    return go.Scatter(
        x=x,
        y=value,
        error_y=whiskers(value, low, high, thickness=1.2),
        mode="lines+markers",
        name=plain(evaluation.models[name].label),
        line={"color": colour},
        marker={"color": colour, "size": 7},
    )
