"""An atlas's findings: a gene's ratios and survival curves, and a cohort's genes beside them."""

import textwrap
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from ctcore.atlas.findings import TREATMENTS
from ctcore.figures.forest import Row, forest_figure
from ctcore.figures.parts import band
from ctcore.figures.style import ACCENT, NEUTRAL, plain, styled
from ctcore.figures.survival import time_ticks
from ctcore.survival.concordance import Estimate

MOST_ROWS = 30
CURVE_HEIGHT, TITLE_WIDTH = 340, 34
RATIO = "hazard ratio of death, mutated against wild type (95% interval)"


def across_cancers_figure(ratios: pd.DataFrame, kind: str) -> go.Figure:
    """A row for each cancer type and treatment. `kind` is `crude` or `adjusted`."""
    rows = [
        Row(
            f"{row['cancer']}, {TREATMENTS[row['treatment']]}",
            _estimate(row, kind),
            _carriers(row),
            ACCENT if row["clear"] else NEUTRAL,
        )
        for row in ratios.head(MOST_ROWS).to_dict("records")
    ]
    return forest_figure(rows, title=f"{kind.capitalize()} {RATIO}", reference=1, ratio=True)


def one_cancer_figure(ratios: pd.DataFrame) -> go.Figure:
    """Each study's crude ratio, with its adjusted one below."""
    rows = []
    for row in ratios.to_dict("records"):
        label = row["study"]
        if row["overall"]:
            label += f", {TREATMENTS[row['treatment']]}"
        rows += [
            Row(label, _estimate(row, "crude"), _carriers(row)),
            Row("adjusted", _estimate(row, "adjusted"), colour=NEUTRAL),
        ]
    return forest_figure(rows, title=RATIO.capitalize(), reference=1, ratio=True)


def curves_figure(points: pd.DataFrame, origin: str) -> go.Figure:
    """One study's carriers and others, joined by straight lines. Time runs from `origin`."""
    traces = [
        trace
        for mutated, name, colour in ((True, "Mutated", ACCENT), (False, "Wild type", NEUTRAL))
        for trace in _curve_traces(points[points["mutated"] == mutated], name, colour)
    ]
    title = "<br>".join(map(plain, textwrap.wrap(f"Months from {origin}", TITLE_WIDTH)))
    ticks = time_ticks(points["months"].max(), "months")
    return styled(
        go.Figure(traces),
        height=CURVE_HEIGHT,
        showlegend=True,
        xaxis={"title": title, "tickvals": ticks},
        yaxis={"title": "Alive", "tickformat": ".0%", "range": [-0.02, 1.03]},
    )


def beside_figure(ratios: pd.DataFrame, ratio: str) -> go.Figure:
    """Each gene in a cohort and in the atlas. `ratio` is what the cohort's are called."""
    rows = []
    for row in ratios.to_dict("records"):
        in_atlas = _estimate(row, "atlas_crude")
        rows += [
            Row(f"{row['gene']}, yours", _estimate(row, "crude"), f"{row['carriers']:,} carriers"),
            Row("the atlas's", in_atlas, f"{row['atlas_carriers']:,} carriers", NEUTRAL),
        ]
    title = f"Your {ratio}, and the atlas's hazard ratio of death (95% interval)"
    return forest_figure(rows, title=title, reference=1, ratio=True)


def _curve_traces(points: pd.DataFrame, name: str, colour: str) -> Iterator[go.Scatter]:
    months, low, high = (points[name].to_numpy() for name in ("months", "low", "high"))
    yield go.Scatter(band(months, low, high, colour))
    yield go.Scatter(
        x=months,
        y=points["alive"],
        customdata=points[["low", "high", "at_risk"]],
        name=f"{name} ({points['at_risk'].iloc[0]:,})",
        mode="lines+markers",
        line={"color": colour, "width": 2.2},
        hovertemplate="%{y:.0%} alive (%{customdata[0]:.0%} to %{customdata[1]:.0%}) at %{x} "
        "months, with %{customdata[2]} at risk",
    )


def _estimate(row: Mapping[Hashable, Any], kind: str) -> Estimate:
    return Estimate(row[kind], row[f"{kind}_low"], row[f"{kind}_high"])


def _carriers(row: Mapping[Hashable, Any]) -> str:
    return f"{row['carriers']:,} of {row['patients']:,} mutated"
