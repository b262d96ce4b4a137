"""Learning curves: the loss and the held-out C-index, epoch by epoch."""

import math
from collections.abc import Sequence

import plotly.graph_objects as go

from ctcore.evaluation.compare.verdict import CHANCE
from ctcore.figures.parts import level_line
from ctcore.figures.style import ACCENT, NEUTRAL, plain, styled
from ctcore.progress import Progress

MEASURES = {"loss": "Training loss (lower is better)", "held_out_c": "Held-out C-index or AUC"}


def learning_figure(steps: Sequence[Progress]) -> go.Figure:
    """The loss on the left and the C-index on the right. The last stage is in colour."""
    stages = list(dict.fromkeys(step.stage for step in steps if step.loss is not None))
    traces = []
    for stage in stages:
        epochs = [step for step in steps if step.stage == stage]
        line = {"color": ACCENT if stage == stages[-1] else NEUTRAL}
        shared = {"name": plain(stage), "line": line, "legendgroup": stage}
        traces.append(go.Scatter(**_points(epochs, "loss"), mode="lines", **shared))
        traces.append(
            go.Scatter(
                **_points(epochs, "held_out_c"),
                mode="lines+markers",
                xaxis="x2",
                yaxis="y2",
                showlegend=False,
                **shared,
            )
        )
    label = {"text": "chance", "textposition": "end", "yanchor": "bottom"}
    chance = level_line(CHANCE) | {"xref": "x2 domain", "yref": "y2", "label": label}
    return styled(
        go.Figure(traces),
        height=320,
        showlegend=len(stages) > 1,
        xaxis={"title": "Epoch", "domain": [0, 0.44]},
        xaxis2={"title": "Epoch", "domain": [0.56, 1], "anchor": "y2"},
        yaxis={"title": MEASURES["loss"]},
        yaxis2={"title": MEASURES["held_out_c"], "anchor": "x2"},
        shapes=[chance],
    )


def _points(steps: Sequence[Progress], measure: str) -> dict[str, list[float]]:
    values = [(step.done, getattr(step, measure)) for step in steps]
    known = [(x, y) for x, y in values if y is not None and math.isfinite(y)]
    return {"x": [x for x, _ in known], "y": [y for _, y in known]}
