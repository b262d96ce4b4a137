"""Figures that describe a cohort."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ctcore.figures.style import ACCENT, MIDDLE, NEUTRAL, plain, styled, translucent
from ctcore.survival.wording import shortened

MAX_COLUMNS = 2000
MAX_BARS = 20
ROW_HEIGHT = 22
STATES = {
    "Wild type": translucent(NEUTRAL, 0.2),
    "Altered": ACCENT,
    "Not assayed": translucent(MIDDLE, 0.45),
}


def oncoprint_figure(flags: pd.DataFrame) -> go.Figure:
    """`flags` is from `summary.alterations`. Percentages are of the patients assayed."""
    drawn = flags.iloc[:: -(-len(flags) // MAX_COLUMNS)]
    names = [f"{plain(shortened(gene, 30))}  {flags[gene].mean():.0%}" for gene in flags]
    edges = np.linspace(0, 1, len(STATES) + 1)
    figure = go.Figure(
        go.Heatmap(
            z=drawn.fillna(2).to_numpy(dtype=np.int8).T,
            y=names,
            zmin=-0.5,
            zmax=2.5,
            colorscale=[
                (edge, colour)
                for i, colour in enumerate(STATES.values())
                for edge in edges[i : i + 2]
            ],
            showscale=False,
            ygap=3,
            hoverinfo="skip",
        )
    )
    for name, colour in STATES.items():
        marker = {"color": colour, "symbol": "square", "size": 12}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=name)
    sampled = f", of whom {len(drawn):,} are drawn" if len(drawn) < len(flags) else ""
    return styled(
        figure,
        height=110 + ROW_HEIGHT * len(names),
        xaxis={
            "title": f"{len(flags):,} patients{sampled}",
            "showticklabels": False,
            "showgrid": False,
        },
        yaxis={"autorange": "reversed", "showgrid": False, "type": "category", "dtick": 1},
    )


def missingness_figure(shares: pd.Series) -> go.Figure:
    """`shares` is from `summary.missingness`; the highest are drawn."""
    shown = shares.head(MAX_BARS)
    rows = list(range(len(shown)))
    bars = go.Bar(
        x=shown.to_numpy(),
        y=rows,
        orientation="h",
        marker_color=NEUTRAL,
        hovertemplate="%{x:.1%}<extra></extra>",
    )
    names = [plain(shortened(label, 40)) for label in shown.index]
    return styled(
        go.Figure(bars),
        height=120 + ROW_HEIGHT * len(shown),
        xaxis={"title": "Patients without a value", "tickformat": ".0%", "range": [0, 1]},
        yaxis={"autorange": "reversed", "tickvals": rows, "ticktext": names},
    )
