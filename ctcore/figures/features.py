"""Features side by side, and feature sets across groups."""

from dataclasses import dataclass
from itertools import cycle
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ctcore.explain.contrasts import GENE_CONTRAST
from ctcore.explain.results import Explanation
from ctcore.figures.style import ACCENT, CATEGORIES, HIGH, LOW, NEUTRAL, plain, styled
from ctcore.survival.wording import shortened

ROW_HEIGHT, MARGINS = 36, 100
LONGEST_LABEL = 32
LABEL_MARGIN, FEW_PANELS = 190, 3
N_FEATURES = 15
GAP = 0.035


@dataclass(frozen=True)
class Measure:
    """A column of the ranking. `signed` ones are log hazard ratios."""

    column: str
    name: str
    axis: str
    signed: bool = False


MEASURES = {
    measure.column: measure
    for measure in (
        Measure("vis", "VIS, all patients", "VIS,<br>all patients"),
        Measure("vis_carriers", "VIS among carriers", "VIS among<br>carriers"),
        Measure("frequency", "Mutation frequency", "Mutation<br>frequency"),
        Measure("importance", "Held-out importance", "Fall in C-index<br>when shuffled"),
        Measure("effect", "Signed effect", "Model's effect<br>(log hazard ratio)", signed=True),
        Measure("cox", "Cox coefficient", "Cox coefficient<br>(log hazard ratio)", signed=True),
    )
}


def vis_figure(explanation: Explanation) -> go.Figure:
    """The VIS ranking, beside the mutation frequency that it tends to follow."""
    return ranking_figure(explanation, ["vis", "vis_carriers", "frequency"])


def effects_figure(explanation: Explanation) -> go.Figure:
    """The largest signed effects, beside Cox's and the held-out importance."""
    return ranking_figure(explanation, ["effect", "cox", "importance"], by="effect")


def ranking_figure(
    explanation: Explanation, columns: list[str], *, by: str = "vis", n: int = N_FEATURES
) -> go.Figure:
    """A row for each of the top `n` features, and a panel for each column that has values."""
    table = explanation.top(by, n)
    measures = [MEASURES[column] for column in columns if table[column].notna().any()]
    labels = table["feature"].map(explanation.labels)
    rows: dict[str, Any] = label_axis(labels.tolist()) | {"showgrid": True}
    if any(measure.signed for measure in measures):
        rows["ticktext"] = list(map(_with_contrast, rows["ticktext"], table["contrast"]))
    traces, axes = [], {}
    for place, measure in enumerate(measures, start=1):
        traces += _panel(table, labels, measure, xaxis=f"x{place}")
        axes[f"xaxis{place}"] = {
            "domain": [(place - 1) / len(measures) + GAP / 2, place / len(measures) - GAP / 2],
            "title": {"text": measure.axis, "font": {"size": 12}},
            "zeroline": True,
            "zerolinecolor": NEUTRAL,
            "rangemode": "tozero",
            "nticks": 5,
            "tickvals": _three_ticks(table, measure.column) if len(measures) > FEW_PANELS else None,
            "tickangle": 0,
            "tickfont": {"size": 11},
            "tickformat": ".0%" if measure.column == "frequency" else "~g",
        }
    return styled(
        go.Figure(traces),
        height=ROW_HEIGHT * len(table) + MARGINS,
        showlegend=False,
        barmode="overlay",
        margin={"t": 10, "l": LABEL_MARGIN},
        yaxis=rows,
        **axes,
    )


def _three_ticks(table: pd.DataFrame, column: str) -> list[float]:
    """Zero and a round value on each side: left alone, a narrow panel is labelled only at zero."""
    reach = table.filter([column, f"{column}_low", f"{column}_high"]).abs().max(axis=None) or 1
    unit = 10 ** np.floor(np.log10(reach))
    tick = unit * (reach // unit)
    return [-tick, 0, tick]


def label_axis(labels: list[str], longest: int = LONGEST_LABEL) -> dict[str, Any]:
    """An axis of rows from the top down. Rows go by position, since two labels may be alike."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": [plain(shortened(label, longest)) for label in labels],
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
    }


def _with_contrast(label: str, contrast: object) -> str:
    """A sign means nothing without the two values that are compared. A gene's go without saying."""
    if not isinstance(contrast, str) or contrast == GENE_CONTRAST:
        return label
    return f"{label}<br><i>{plain(shortened(contrast, LONGEST_LABEL))}</i>"


def _panel(table: pd.DataFrame, labels: pd.Series, measure: Measure, xaxis: str) -> list[dict]:
    names = labels + (", " + table["contrast"].fillna("").astype(str) if measure.signed else "")
    value = table[measure.column].to_numpy(dtype=float)
    common = {"xaxis": xaxis, "hovertemplate": "%{hovertext}: %{x:.3f}<extra></extra>"}
    if measure.column == "frequency":
        bars = {"type": "bar", "orientation": "h", "x": value, "marker": {"color": NEUTRAL}}
        return [common | bars | {"hovertext": names.map(plain), "width": 0.55}]
    colours = np.where(value > 0, HIGH, LOW) if measure.signed else np.full(len(value), ACCENT)
    return [
        common
        | {
            "type": "scatter",
            "mode": "markers",
            "x": value[colours == colour],
            "y": np.flatnonzero(colours == colour),
            "hovertext": names[colours == colour].map(plain),
            "marker": {"color": colour, "size": 8},
            "error_x": _whiskers(table[colours == colour], measure.column, colour),
        }
        for colour in map(str, np.unique(colours))
    ]


def _whiskers(table: pd.DataFrame, column: str, colour: str) -> dict[str, Any]:
    value, low, high = table[[column, f"{column}_low", f"{column}_high"]].to_numpy(dtype=float).T
    return {"array": high - value, "arrayminus": value - low, "width": 0, "color": colour}


def trends_figure(trends: pd.DataFrame, groups: tuple[str, ...], title: str) -> go.Figure:
    """Each set's mean VIS across the groups, on a scale of its own, two sets to a row."""
    sets = list(trends.groupby("set", sort=False))
    n_rows = (len(sets) + 1) // 2
    traces, layout, headings = [], {}, []
    for place, ((name, own), colour) in enumerate(zip(sets, cycle(CATEGORIES)), start=1):
        traces.append(
            go.Scatter(
                x=own["group"].map(groups.index),
                y=own["vis"],
                error_y=_whiskers(own, "vis", colour),
                line={"color": colour},
                mode="lines+markers",
                xaxis=f"x{place}",
                yaxis=f"y{place}",
                hovertemplate="%{y:.3f}<extra></extra>",
            )
        )
        layout[f"xaxis{place}"] = {
            "tickvals": list(range(len(groups))),
            "ticktext": ["<br>".join(map(plain, wrap(shortened(g, 30), 10))) for g in groups],
            "range": [-0.5, len(groups) - 0.5],
            "title": plain(title) if place > len(sets) - 2 else None,
        }
        layout[f"yaxis{place}"] = {"title": "Mean VIS" if place % 2 else None, "nticks": 5}
        headings.append(
            {
                "text": f"<b>{plain(shortened(name, 40))}</b> ({own['n_features'].iloc[0]})",
                "xref": f"x{place} domain".replace("x1 ", "x "),
                "yref": f"y{place} domain".replace("y1 ", "y "),
                "x": 0,
                "y": 1,
                "yanchor": "bottom",
                "showarrow": False,
            }
        )
    grid = {"rows": max(n_rows, 1), "columns": 2, "pattern": "independent", "ygap": 0.38}
    height = 220 * n_rows + 60
    return styled(
        go.Figure(traces),
        height=height,
        showlegend=False,
        grid=grid,
        annotations=headings,
        **layout,
    )
