"""The figures of risk groups."""

import math
from collections.abc import Sequence

import plotly.graph_objects as go

from ctcore.evaluation.strata import Strata
from ctcore.evaluation.strata_tables import contrast, log_rank_text, ratio_name, ratio_text
from ctcore.figures.forest import Row, forest_figure
from ctcore.figures.options import USUAL, Style
from ctcore.figures.outcomes import outcome_figure
from ctcore.figures.style import NEUTRAL
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.wording import p_text


def strata_figure(strata: Strata, style: Style = USUAL) -> go.Figure:
    """How the groups fared, with their test and ratio in a corner."""
    ratio = ratio_text(strata.cohort, strata.ratio)
    figures = log_rank_text(strata), f"{ratio_name(strata)} {ratio}"
    lines = [strata.score.label, *(line[0].upper() + line[1:] for line in figures)]
    if len(strata.names) > 2:
        lines.append(f"for {contrast(strata)}")
    return outcome_figure(strata.cohort, strata.masks, note="\n".join(lines), style=style)


def subgroup_ratio_figure(strata: Strata, columns: Sequence[str]) -> go.Figure:
    shown = strata.cohort.outcome.terms.shown
    rows = [Row("All patients", shown(strata.ratio), _counts(strata.ratio), NEUTRAL)]
    for found in map(strata.subgroup_ratios, columns):
        test = "" if math.isnan(found.p) else f", interaction {p_text(found.p)}"
        for place, (level, ratio) in enumerate(found.ratios.items()):
            counts = _counts(ratio) if place else _counts(ratio) + test
            rows.append(Row(f"{found.label}: {level}", shown(ratio), counts))
    title = f"{ratio_name(strata).capitalize()}, {contrast(strata)}"
    return forest_figure(rows, title=title, reference=1, ratio=True)


def _counts(ratio: Ratio) -> str:
    return f"n = {ratio.n_patients:,}"
