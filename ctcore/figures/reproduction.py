"""The paper's figures, from the tables of `ctcore.reproduce`."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.subplots import make_subplots

from ctcore.figures.forest import MARGINS, RATIO_TICKS, ROW_HEIGHT
from ctcore.figures.parts import upright_line, whiskers
from ctcore.figures.style import ACCENT, CATEGORIES, NEUTRAL, plain, styled

N_RANKED = 20
N_NAMED = 4


def boxes_figure(
    samples: Mapping[str, ArrayLike], *, title: str, reference: float, ratio: bool = False
) -> go.Figure:
    """A box for each label, from the top down. A dashed line within it is the mean."""
    traces = [
        go.Box(x=values, name=plain(label), boxmean=not ratio, marker={"size": 3, "color": ACCENT})
        for label, values in samples.items()
    ]
    return styled(
        go.Figure(traces),
        height=ROW_HEIGHT * len(samples) + MARGINS,
        showlegend=False,
        xaxis={"title": title, **({"type": "log", "tickvals": RATIO_TICKS} if ratio else {})},
        yaxis={"autorange": "reversed", "dtick": 1},
        shapes=[upright_line(reference)],
    )


def vis_figure(ranking: pd.DataFrame) -> go.Figure:
    """The median VIS and its quartiles over the splits, beside mutation frequency."""
    top = ranking.head(N_RANKED)
    labels = top["label"].map(plain)
    quartiles = whiskers(top["vis"], top["q1"], top["q3"])
    figure = make_subplots(cols=2, shared_yaxes=True, horizontal_spacing=0.05)
    points = go.Scatter(x=top["vis"], y=labels, mode="markers", error_x=quartiles)
    figure.add_trace(points.update(marker_color=ACCENT), 1, 1)
    bars = go.Bar(x=top["frequency"], y=labels, orientation="h", marker_color=NEUTRAL)
    return styled(
        figure.add_trace(bars, 1, 2),
        height=22 * len(top) + MARGINS,
        showlegend=False,
        xaxis={"title": "Median VIS, with quartiles"},
        xaxis2={"title": "Mutated in NSCLC", "tickformat": ".0%"},
        yaxis={"autorange": "reversed", "dtick": 1},
    )


def vis_against_cox_figure(ranking: pd.DataFrame) -> go.Figure:
    """The features on top by either measure are named."""
    named = (ranking[["vis", "cox"]].rank(ascending=False) <= N_NAMED).any(axis=1)
    labels = ranking["label"].map(plain)
    points = go.Scatter(
        x=ranking["cox"],
        y=ranking["vis"],
        mode="markers+text",
        text=labels.where(named, ""),
        hovertext=labels,
        textposition="top center",
        cliponaxis=False,
        marker={"color": ACCENT, "size": 7},
    )
    return styled(
        go.Figure(points),
        xaxis={"title": "Cox importance (standard deviation of the feature's log hazard)"},
        yaxis={"title": "Median VIS"},
    )


def trend_figure(trends: pd.DataFrame) -> go.Figure:
    traces = [
        go.Scatter(
            x=trend["group"],
            y=trend["change"],
            name=str(title),
            error_y={"array": trend["high"] - trend["change"], "width": 0, "thickness": 1.2},
            line={"color": colour},
        )
        for (title, trend), colour in zip(
            trends.groupby("set", sort=False), CATEGORIES, strict=False
        )
    ]
    return styled(
        go.Figure(traces),
        xaxis={"title": "Survival group"},
        yaxis={"title": "Mean VIS, less the first group's", "exponentformat": "none"},
        scattermode="group",
        scattergap=0.7,
    )
