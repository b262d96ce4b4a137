"""Features side by side, and feature sets across groups."""

from dataclasses import dataclass
from itertools import cycle
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ctcore.explain.results import Explanation
from ctcore.explain.risk.contrasts import GENE_CONTRAST
from ctcore.figures.parts import IN_LEGEND, row_axis, whiskers
from ctcore.figures.style import (
    ACCENT,
    CATEGORIES,
    HIGH,
    LOW,
    NEUTRAL,
    plain,
    rows_height,
    styled,
    wrapped,
)

ROW_HEIGHT, MARGINS, KEY_HEIGHT = 36, 100, 25
LONGEST_LABEL, LONGEST_LEVEL, AXIS_WIDTH = 32, 54, 20
LABEL_MARGIN, FEW_PANELS = 190, 3
N_FEATURES = 15
GAP = 0.035


@dataclass(frozen=True)
class Measure:
    """A column of the ranking. `signed` ones are log ratios."""

    column: str
    name: str
    axis: str
    signed: bool = False


def measures_of(explanation: Explanation) -> dict[str, Measure]:
    """By column, in the words of the explanation's kind of outcome."""
    terms = explanation.cohort_terms
    effect, tested = (
        "<br>".join(wrap(f"(log {scale.shown_ratio})", AXIS_WIDTH))
        for scale in (explanation.terms, terms)
    )
    flags = [feature for feature in explanation.features if feature.kind == "flag"]
    frequency = "Mutation frequency" if all(flag.gene for flag in flags) else "Frequency"
    each = (
        Measure("impact", "Impact", "Impact<br>on risk"),
        Measure("vis", "VIS, all patients", "VIS,<br>all patients"),
        Measure("vis_carriers", "VIS among carriers", "VIS among<br>carriers"),
        Measure("frequency", frequency, frequency.replace(" ", "<br>")),
        Measure(
            "importance",
            "Importance in unseen patients",
            f"Fall in {terms.measure}<br>when shuffled",
        ),
        Measure("effect", "Effect in the model", f"Model's effect<br>{effect}", signed=True),
        Measure("prior", "Effect by prior knowledge", f"Prior knowledge<br>{effect}", signed=True),
        Measure(
            "cox", "Effect in this cohort's outcomes", f"Cohort's outcomes<br>{tested}", signed=True
        ),
    )
    return {measure.column: measure for measure in each}


def impact_figure(explanation: Explanation) -> go.Figure:
    """The ranking by impact, beside VIS and the mutation frequency that VIS tends to follow."""
    columns = ["impact", "vis", "frequency"]
    return ranking_figure(explanation, columns, by=explanation.leading_measure)


def vis_figure(explanation: Explanation) -> go.Figure:
    """The VIS ranking, beside the mutation frequency that it tends to follow."""
    return ranking_figure(explanation, ["vis", "vis_carriers", "frequency"], by="vis")


def effects_figure(explanation: Explanation) -> go.Figure:
    """The largest signed effects, beside the regression's and the held-out importance."""
    return ranking_figure(explanation, ["effect", "prior", "cox", "importance"], by="effect")


def levels_figure(explanation: Explanation) -> go.Figure:
    """Every level of each category against its reference, in the order of the ranking."""
    levels = explanation.ranking[["feature"]].merge(explanation.levels)
    rows = levels["level"] + levels["patients"].map(" ({:,})".format)
    named = levels["feature"].map(explanation.labels)
    table = levels.assign(contrast=named + ", vs " + levels["reference"])
    return _rows_figure(explanation, table, rows, ["effect", "prior", "cox"], LONGEST_LEVEL)


def ranking_figure(
    explanation: Explanation, columns: list[str], *, by: str, n: int = N_FEATURES
) -> go.Figure:
    """A row for each of the top `n` features."""
    table = explanation.top(by, n)
    return _rows_figure(explanation, table, table["feature"].map(explanation.labels), columns)


def _rows_figure(
    explanation: Explanation,
    table: pd.DataFrame,
    labels: pd.Series,
    columns: list[str],
    longest: int = LONGEST_LABEL,
) -> go.Figure:
    """A panel for each column that has values."""
    known, risks, table = measures_of(explanation), table, explanation.shown(table)
    measures = [known[column] for column in columns if table[column].notna().any()]
    rows = row_axis([wrapped(label, longest) for label in labels], showgrid=True)
    if any(measure.signed for measure in measures):
        rows["ticktext"] = [
            _with_contrast(*both, longest)
            for both in zip(rows["ticktext"], table["contrast"], strict=True)
        ]
    traces, axes = [], {}
    # Effects share a scale, so that they can be compared.
    effects = table.filter(regex=f"^({'|'.join(m.column for m in measures if m.signed)})(_|$)")
    ends = np.append(effects.to_numpy(float), 0)
    reach = np.array([np.nanmin(ends), np.nanmax(ends)])
    shared = {"range": reach + np.array([-0.06, 0.06]) * (np.ptp(reach) or 1)}
    for place, measure in enumerate(measures, start=1):
        traces += _panel(table, labels, measure, f"x{place}", risks[measure.column])
        values = (
            effects if measure.signed else table.filter(regex=f"^{measure.column}(_low|_high)?$")
        )
        axes[f"xaxis{place}"] = (shared if measure.signed else {}) | {
            "domain": [(place - 1) / len(measures) + GAP / 2, place / len(measures) - GAP / 2],
            "title": {"text": measure.axis, "font": {"size": 12}},
            "zeroline": True,
            "zerolinecolor": NEUTRAL,
            "rangemode": "tozero",
            "nticks": 5,
            "tickvals": _three_ticks(values) if len(measures) > FEW_PANELS else None,
            "tickangle": 0,
            "tickfont": {"size": 11},
            "tickformat": ".0%" if measure.column == "frequency" else "~g",
        }
    signed = any(measure.signed for measure in measures)
    key = _key(explanation) if signed else []
    return styled(
        go.Figure([trace | {"showlegend": False} for trace in traces] + key),
        height=rows_height(rows["ticktext"], ROW_HEIGHT) + MARGINS + (KEY_HEIGHT if signed else 0),
        showlegend=signed,
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        barmode="overlay",
        margin={"t": 10, "l": LABEL_MARGIN * longest // LONGEST_LABEL},
        yaxis=rows,
        **axes,
    )


def _key(explanation: Explanation) -> list[dict[str, Any]]:
    colours = (LOW, HIGH) if explanation.terms.opposite else (HIGH, LOW)
    nowhere = IN_LEGEND | {"mode": "markers"}
    return [
        nowhere | {"name": f"{verb} {explanation.subject}", "marker": {"color": colour, "size": 8}}
        for verb, colour in zip(("Raises", "Lowers"), colours, strict=True)
    ]


def _three_ticks(values: pd.DataFrame) -> list[float]:
    """Zero and a round value on each side: left alone, a narrow panel is labelled only at zero."""
    reach = values.abs().max(axis=None) or 1
    unit = 10 ** np.floor(np.log10(reach))
    tick = unit * (reach // unit)
    return [-tick, 0, tick]


def _with_contrast(label: str, contrast: object, longest: int) -> str:
    """A sign means nothing without the two values that are compared. A gene's go without saying."""
    if not isinstance(contrast, str) or contrast == GENE_CONTRAST:
        return label
    return f"{label}<br><i>{wrapped(contrast, longest)}</i>"


def _panel(
    table: pd.DataFrame, labels: pd.Series, measure: Measure, xaxis: str, risk: pd.Series
) -> list[dict]:
    """An effect is coloured by what it does to the `risk`, whichever way round it is shown."""
    names = labels + (", " + table["contrast"].fillna("").astype(str) if measure.signed else "")
    value = table[measure.column].to_numpy(dtype=float)
    common = {"xaxis": xaxis, "hovertemplate": "%{hovertext}: %{x:.3f}<extra></extra>"}
    if measure.column == "frequency":
        bars = {"type": "bar", "orientation": "h", "x": value, "marker": {"color": NEUTRAL}}
        return [common | bars | {"hovertext": names.map(plain), "width": 0.55}]
    colours = np.where(risk > 0, HIGH, LOW) if measure.signed else np.full(len(value), ACCENT)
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
    ends = table.reindex(columns=[column, f"{column}_low", f"{column}_high"])
    return whiskers(*ends.to_numpy(dtype=float).T, color=colour)


def trends_figure(trends: pd.DataFrame, groups: tuple[str, ...], title: str) -> go.Figure:
    """Each set's mean VIS across the groups, on a scale of its own, two sets to a row."""
    sets = list(trends.groupby("set", sort=False))
    n_rows = (len(sets) + 1) // 2
    traces, layout, headings = [], {}, []
    for place, ((name, trend), colour) in enumerate(zip(sets, cycle(CATEGORIES)), start=1):
        traces.append(
            go.Scatter(
                x=trend["group"].map(groups.index),
                y=trend["vis"],
                error_y=_whiskers(trend, "vis", colour),
                line={"color": colour},
                mode="lines+markers",
                xaxis=f"x{place}",
                yaxis=f"y{place}",
                hovertemplate="%{y:.3f}<extra></extra>",
            )
        )
        layout[f"xaxis{place}"] = {
            "tickvals": list(range(len(groups))),
            "ticktext": [wrapped(group, 12) for group in groups],
            "range": [-0.5, len(groups) - 0.5],
            "title": plain(title) if place > len(sets) - 2 else None,
        }
        layout[f"yaxis{place}"] = {"title": "Mean VIS" if place % 2 else None, "nticks": 5}
        headings.append(
            {
                "text": f"<b>{wrapped(name, 40)}</b> ({trend['n_features'].iloc[0]})",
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
