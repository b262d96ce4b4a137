"""The figures of risk groups."""

import math
from collections.abc import Sequence

import plotly.graph_objects as go

from ctcore.evaluation.strata import Strata
from ctcore.evaluation.strata_tables import contrast, log_rank_text
from ctcore.figures.forest import Row, forest_figure
from ctcore.figures.style import CATEGORIES, NEUTRAL
from ctcore.figures.survival import kaplan_meier_figure
from ctcore.survival.ratios import Ratio
from ctcore.survival.wording import interval_text, p_text


def strata_figure(strata: Strata) -> go.Figure:
    """A feature's groups are not known to be risk groups, so they take neutral colours."""
    lines = [strata.score.label, log_rank_text(strata).capitalize()]
    if strata.score.ordered or len(strata.names) == 2:
        lines.append(f"Hazard ratio {interval_text(strata.ratio)}")
    return kaplan_meier_figure(
        strata.curves,
        time_unit=strata.cohort.time_unit,
        endpoint=strata.cohort.endpoint,
        colours=None if strata.score.is_risk else CATEGORIES,
        note="\n".join(lines),
    )


def adjusted_figure(strata: Strata, adjusted: Sequence[Ratio]) -> go.Figure:
    rows = []
    for name, before, after in zip(strata.names[1:], strata.ratios, adjusted, strict=True):
        rows.append(Row(f"{name}, unadjusted", before, _counts(before), NEUTRAL))
        rows.append(Row(f"{name}, adjusted", after, _counts(after)))
    title = f"Hazard ratio against {strata.names[0]}"
    return forest_figure(rows, title=title, reference=1, ratio=True)


def subgroup_ratio_figure(strata: Strata, columns: Sequence[str]) -> go.Figure:
    rows = [Row("All patients", strata.ratio, _counts(strata.ratio), NEUTRAL)]
    for found in map(strata.subgroup_ratios, columns):
        test = f", interaction {p_text(found.p)}" * (not math.isnan(found.p))
        for place, (level, ratio) in enumerate(found.ratios.items()):
            rows.append(Row(f"{found.label}: {level}", ratio, _counts(ratio) + test * (not place)))
    return forest_figure(rows, title=f"Hazard ratio, {contrast(strata)}", reference=1, ratio=True)


def _counts(ratio: Ratio) -> str:
    return f"n = {ratio.n_patients:,}"
