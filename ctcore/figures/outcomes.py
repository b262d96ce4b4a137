"""How groups of patients fared, in the figure that suits their kind of outcome."""

import math
from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from ctcore.cohort.cohort import Cohort
from ctcore.figures.options import USUAL, Style
from ctcore.figures.style import risk_colours, styled, wrapped
from ctcore.figures.survival import kaplan_meier_figure, note_lines
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask


def outcome_figure(
    cohort: Cohort,
    groups: Mapping[str, Mask],
    *,
    colours: Sequence[str] | None = None,
    note: str = "",
    style: Style = USUAL,
    weights: Floats | None = None,
) -> go.Figure:
    """Curves with numbers at risk, or response rates. A group without patients is left out.

    With `weights`, the curves are weighted by propensity.
    """
    outcome, filled = cohort.outcome, {name: mask for name, mask in groups.items() if mask.any()}
    colours = colours or risk_colours(len(filled))
    if weights is not None:
        how = "Weighted by propensity" if outcome.timed else "The ratio is weighted, the bars not"
        note = f"{note}\n{how}"
    if not outcome.timed:
        rates = {name: outcome.take(mask) for name, mask in filled.items()}
        return _response_figure(rates, style.coloured(list(filled), colours), note)
    curves = {}
    for name, mask in filled.items():
        group = cohort.survival.take(mask)
        curves[name] = group.curve if weights is None else group.weighted_curve(weights[mask])
    return kaplan_meier_figure(
        curves,
        time_unit=cohort.time_unit,
        endpoint=cohort.endpoint,
        colours=colours,
        note=note,
        style=style,
    )


def _response_figure(groups: Mapping[str, Outcome], colours: Sequence[str], note: str) -> go.Figure:
    rates = [group.observed(math.inf).complement() for group in groups.values()]
    bars = go.Bar(
        x=[
            f"{wrapped(name, 24)}<br>{len(group) - group.n_events:,} of {len(group):,}"
            for name, group in groups.items()
        ],
        y=[rate.value for rate in rates],
        width=0.5,
        marker_color=colours,
        error_y={
            "array": [rate.high - rate.value for rate in rates],
            "arrayminus": [rate.value - rate.low for rate in rates],
        },
        hovertemplate="%{y:.0%}<extra></extra>",
    )
    corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "showarrow": False}
    return styled(
        go.Figure(bars),
        xaxis={"type": "category"},
        yaxis={"title": "Response rate (95% CI)", "tickformat": ".0%", "range": [0, 1]},
        margin={"b": 50},
        annotations=[{**corner, "text": note_lines(note), "align": "right"}] if note else [],
    )
