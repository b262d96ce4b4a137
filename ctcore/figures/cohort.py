"""Figures that describe a cohort."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ctcore.figures.parts import IN_LEGEND, tiles
from ctcore.figures.style import (
    ACCENT,
    HIGH,
    LOW,
    MIDDLE,
    NEUTRAL,
    rows_height,
    styled,
    translucent,
    wrapped,
)
from ctcore.lexicon.variants import KINDS, UNCLASSIFIED

MAX_COLUMNS = 2000
MAX_BARS = 20
ROW_HEIGHT = 22
# cBioPortal's hues, which its users know. Its black is lightened, to show on a dark page.
KIND_STYLES = {
    "del": ("Deep deletion", LOW),
    "amp": ("Amplification", HIGH),
    "fusion": ("Fusion or rearrangement", "#9B4FD1"),
    "truncating": ("Truncating", "#4D4D4D"),
    "inframe": ("In-frame", "#993404"),
    "missense": ("Missense", ACCENT),
    "other": ("Promoter or other", "#CC79A7"),
    UNCLASSIFIED: ("Rare or unknown kind", "#B8A900"),
}


def oncoprint_figure(flags: pd.DataFrame) -> go.Figure:
    """`flags` is from `variants.oncoprint`. Percentages are of the patients assayed."""
    drawn = flags.iloc[:: -(-len(flags) // MAX_COLUMNS)]
    names = [f"{wrapped(gene, 30)}  {flags[gene].clip(upper=1).mean():.0%}" for gene in flags]
    states = [
        ("Wild type", translucent(NEUTRAL, 0.2)),
        KIND_STYLES[UNCLASSIFIED] if (flags > 1).any(axis=None) else ("Altered", ACCENT),
        *(KIND_STYLES[kind] for kind in KINDS),
        ("Not assayed", translucent(MIDDLE, 0.45)),
    ]
    codes = drawn.fillna(len(states) - 1).to_numpy(dtype=np.int8).T
    figure = go.Figure(tiles(codes, names, [colour for _, colour in states], ygap=3))
    for name, colour in (states[code] for code in np.unique(codes)):
        marker = {"color": colour, "symbol": "square", "size": 12}
        figure.add_trace(IN_LEGEND | {"mode": "markers", "marker": marker, "name": name})
    sampled = f", of whom {len(drawn):,} are drawn" if len(drawn) < len(flags) else ""
    return styled(
        figure,
        height=130 + rows_height(names, ROW_HEIGHT),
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
    names = [wrapped(label, 40) for label in shown.index]
    return styled(
        go.Figure(bars),
        height=120 + rows_height(names, ROW_HEIGHT),
        xaxis={"title": "Patients without a value", "tickformat": ".0%", "range": [0, 1]},
        yaxis={"autorange": "reversed", "tickvals": rows, "ticktext": names},
    )
