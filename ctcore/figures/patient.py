"""One patient's survival curve, contributions, attention and VIS."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ctcore.explain.patient import PatientExplanation
from ctcore.figures.features import label_axis
from ctcore.figures.style import (
    ACCENT,
    DIVERGING,
    HIGH,
    LOW,
    NEUTRAL,
    SEQUENTIAL,
    plain,
    styled,
    translucent,
)
from ctcore.figures.survival import time_ticks
from ctcore.survival.arrays import Floats
from ctcore.survival.wording import shortened

MOST_STEPS, MOST_TOKENS = 10, 20
ROW_HEIGHT = 28
LONGEST_NAME, LONGEST_VALUE, LONGEST_COLUMN = 44, 24, 22


def survival_figure(
    patient: PatientExplanation, edited: PatientExplanation | None = None
) -> go.Figure:
    """The patient's curve and band beside the cohort's, and that of a what-if."""
    own = patient.prognosis
    lines: list[tuple[str, np.ndarray, dict]] = [
        ("This patient", own.survival, {"color": ACCENT, "width": 2.5}),
        ("Training cohort", own.cohort, {"color": NEUTRAL}),
    ]
    if edited is not None:
        colour = HIGH if edited.risk > patient.risk else LOW
        lines.append(("With your edits", edited.prognosis.survival, {"color": colour}))
    step = {"type": "scatter", "x": own.times, "mode": "lines"}
    edge = step | {"line": {"width": 0, "shape": "hv"}, "hoverinfo": "skip", "showlegend": False}
    traces = [
        edge | {"y": own.low},
        edge | {"y": own.high, "fill": "tonexty", "fillcolor": translucent(ACCENT)},
        *(step | {"name": name, "y": y, "line": line | {"shape": "hv"}} for name, y, line in lines),
    ]
    return styled(
        go.Figure(traces),
        height=360,
        hovermode="x unified",
        legend={"traceorder": "normal", "orientation": "h", "y": 1.02, "yanchor": "bottom"},
        xaxis={
            "title": f"Time ({own.time_unit or 'unit unknown'})",
            "tickvals": time_ticks(own.times[-1] or 1.0, own.time_unit),
        },
        yaxis={"title": plain(own.endpoint), "tickformat": ".0%", "range": [0, 1.02]},
    )


def waterfall_figure(patient: PatientExplanation) -> go.Figure:
    """From a typical patient's risk to this one's. The smallest steps are merged into one."""
    table = patient.contributions
    labels, steps = _labels(table), table["effect"].tolist()
    if len(table) > MOST_STEPS + 1:
        labels[MOST_STEPS:] = [f"{len(table) - MOST_STEPS} smaller contributions"]
        steps[MOST_STEPS:] = [sum(steps[MOST_STEPS:])]
    labels = ["A typical patient", *labels, "This patient"]
    levels = np.cumsum([patient.baseline, *steps])
    low, high = min(levels.min(), 0), max(levels.max(), 0)
    room = 0.14 * (high - low) or 0.1
    waterfall = go.Waterfall(
        orientation="h",
        measure=["absolute", *["relative"] * len(steps), "total"],
        x=[patient.baseline, *steps, 0],
        y=list(range(len(labels))),
        text=[f"{step:+z.2f}" for step in (patient.baseline, *steps, patient.risk)],
        textposition="outside",
        hoverinfo="text",
        increasing={"marker": {"color": HIGH}},
        decreasing={"marker": {"color": LOW}},
        totals={"marker": {"color": NEUTRAL}},
        connector={"line": {"color": NEUTRAL, "width": 1}},
    )
    return styled(
        go.Figure(waterfall),
        height=ROW_HEIGHT * len(labels) + 90,
        margin={"t": 10},
        xaxis={
            "title": "Risk (log hazard; 0 is the training cohort's average)",
            "range": [low - room, high + room],
        },
        yaxis=_rows(labels),
    )


def attention_figure(
    patient: PatientExplanation, matrix: Floats | None = None, *, signed: bool = False
) -> go.Figure:
    """A heatmap of the tokens with the highest VIS. `matrix` replaces the patient's average."""
    tokens = patient.tokens.head(MOST_TOKENS)
    shown = (patient.attention if matrix is None else matrix)[:MOST_TOKENS, :MOST_TOKENS]
    labels = _labels(tokens)
    names = [plain(label) for label in labels]
    heatmap = go.Heatmap(
        z=shown,
        text=[[f"{row}<br>attends to {column}" for column in names] for row in names],
        hovertemplate="%{text}<br>%{z:.3f}<extra></extra>",
        texttemplate="%{z:+.2f}" if signed else "%{z:.2f}",
        textfont={"size": 11 if len(labels) <= MOST_TOKENS * 3 // 4 else 9},
        hoverongaps=False,
        colorscale=DIVERGING if signed else SEQUENTIAL,
        zmid=0 if signed else None,
        xgap=1,
        ygap=1,
        colorbar={"title": "Difference" if signed else "Attention", "thickness": 12},
    )
    across = label_axis([_start(label) for label in tokens["label"]])
    return styled(
        go.Figure(heatmap),
        height=ROW_HEIGHT * len(labels) + 200,
        margin={"t": 10},
        xaxis=across | {"range": across["range"][::-1], "tickangle": -40, "title": "Attends to"},
        yaxis=_rows(labels),
    )


def patient_vis_figure(patient: PatientExplanation) -> go.Figure:
    tokens = patient.tokens.head(MOST_TOKENS)
    bars = go.Bar(
        x=tokens["vis"], orientation="h", marker={"color": ACCENT}, texttemplate="%{x:.2f}",
        hoverinfo="skip",
    )  # fmt: skip
    return styled(
        go.Figure(bars),
        height=ROW_HEIGHT * len(tokens) + 90,
        margin={"t": 10},
        xaxis={"title": f"This patient's VIS (layer {patient.layer}, k = {patient.k})"},
        yaxis=_rows(_labels(tokens)),
    )


def _labels(table: pd.DataFrame) -> list[str]:
    return [
        ": ".join(filter(None, [shortened(label, LONGEST_NAME), shortened(value, LONGEST_VALUE)]))
        for label, value in zip(table["label"], table["value"], strict=True)
    ]


def _start(label: str) -> str:
    """A column's label only has to recall the row of the same name."""
    return label if len(label) <= LONGEST_COLUMN else f"{label[: LONGEST_COLUMN - 1].rstrip()}…"


def _rows(labels: list[str]) -> dict[str, object]:
    return label_axis(labels, LONGEST_NAME + LONGEST_VALUE + 2)
