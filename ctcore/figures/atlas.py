"""An atlas's effects: one gene across cancer types, and a cohort's genes beside the atlas's."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ctcore.figures.forest import Row, forest_figure
from ctcore.figures.style import ACCENT, NEUTRAL
from ctcore.survival.concordance import Estimate

MOST_ROWS = 30
TREATMENTS = {"immunotherapy": "on immunotherapy", "other": "other treatment"}


def gene_figure(effects: pd.DataFrame) -> go.Figure:
    rows = [
        Row(
            f"{row.cancer}, {TREATMENTS[row.treatment]}",
            _ratio(row.effect, row.low, row.high),
            f"{row.carriers:,} of {row.patients:,}",
            ACCENT if row.treatment == "immunotherapy" else NEUTRAL,
        )
        for row in effects.head(MOST_ROWS).itertuples()
    ]
    title = "Hazard ratio of death, mutated against wild type (95% interval)"
    return forest_figure(rows, title=title, reference=1, ratio=True)


def beside_figure(effects: pd.DataFrame, ratio: str) -> go.Figure:
    """`ratio` is what the cohort's own are called."""
    rows = []
    for row in effects.itertuples():
        theirs = _ratio(row.atlas_effect, row.atlas_low, row.atlas_high)
        rows += [
            Row(
                f"{row.gene}, yours",
                _ratio(row.effect, row.low, row.high),
                f"{row.carriers:,} carriers",
            ),
            Row("the atlas's", theirs, f"{row.atlas_carriers:,} carriers", NEUTRAL),
        ]
    title = f"Your {ratio}, and the atlas's hazard ratio of death (95% interval)"
    return forest_figure(rows, title=title, reference=1, ratio=True)


def _ratio(*logs: float) -> Estimate:
    return Estimate(*np.exp(logs).tolist())
