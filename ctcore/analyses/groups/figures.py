"""The figures of marker groups."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from ctcore.analyses.groups.result import Groups
from ctcore.analyses.groups.tables import UNKNOWN, oncoprint_table
from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.strata_tables import contrast, ratio_text
from ctcore.figures.cohort import MAX_COLUMNS, oncoprint_figure
from ctcore.figures.forest import Row, forest_figure
from ctcore.figures.options import USUAL, Style
from ctcore.figures.outcomes import outcome_figure
from ctcore.figures.parts import IN_LEGEND, tiles
from ctcore.figures.strata import subgroup_ratio_figure
from ctcore.figures.style import ACCENT, CATEGORIES, NEUTRAL, translucent, wrapped
from ctcore.markers.screen import Finding
from ctcore.markers.tables import ratio_heading
from ctcore.survival.wording import p_text

# The reference is grey, and the others say nothing about risk.
COLOURS = (NEUTRAL, *(colour for colour in CATEGORIES if colour not in (NEUTRAL, ACCENT)), ACCENT)
BAND_HEIGHT = 24


def groups_figure(groups: Groups, style: Style = USUAL) -> go.Figure:
    lines = [f"{groups.test[0].upper()}{groups.test[1:]} {p_text(groups.p)}"]
    if len(groups.names) == 2:
        heading = f"{groups.correction} {groups.cohort.outcome.terms.shown_ratio}".strip()
        lines.append(f"{heading.capitalize()} {ratio_text(groups.cohort, groups.ratios[0])}")
    cohort, masks, weights = groups.cohort, groups.strata.masks, None
    if (trial := groups.trial) and trial.weighted:
        cohort, weights = trial.cohort, trial.weights
        masks = dict(zip(groups.names, (~trial.treated, trial.treated), strict=True))
    note = "\n".join(lines)
    return outcome_figure(cohort, masks, colours=COLOURS, note=note, style=style, weights=weights)


def subgroups_figure(groups: Groups) -> go.Figure:
    figure = subgroup_ratio_figure(groups.strata, groups.subgroup_columns)
    title = f"{ratio_heading(groups.cohort)}, unadjusted<br>{wrapped(contrast(groups.strata), 60)}"
    return figure.update_layout(xaxis_title=title, height=figure.layout.height + 20, margin_b=90)


def screen_figure(cohort: Cohort, findings: Sequence[Finding]) -> go.Figure:
    """The findings' ratios. Those that are not supported are grey."""
    rows = [
        Row(
            found.label + ("" if found.contrast.startswith("altered") else f", {found.contrast}"),
            found.ratio and cohort.outcome.terms.shown(found.ratio),
            found.q_text,
            ACCENT if found.supported else NEUTRAL,
        )
        for found in findings
    ]
    return forest_figure(rows, title=ratio_heading(cohort), reference=1, ratio=True)


def group_oncoprint(groups: Groups, style: Style = USUAL) -> go.Figure:
    """A band above the genes shows each patient's group."""
    risk = groups.risk.values if groups.risk else None
    flags = oncoprint_table(groups, risk)
    figure, names = oncoprint_figure(flags), [*groups.names, UNKNOWN]
    group = groups.strata.group[groups.cohort.table.index.get_indexer(flags.index)] % len(names)
    colours = style.coloured(groups.names, COLOURS)
    colours.append(translucent(NEUTRAL, 0.3))
    drawn = group[:: -(-len(group) // MAX_COLUMNS)]
    figure.add_trace(tiles([drawn], ["Group"], colours, yaxis="y2"))
    for place in np.unique(group):
        marker, name = {"color": colours[place], "size": 11}, wrapped(names[place], 40)
        figure.add_trace(IN_LEGEND | {"mode": "markers", "marker": marker, "name": name})
    height = figure.layout.height + 2 * BAND_HEIGHT
    band = BAND_HEIGHT / (height - 120)
    order = "by group" if risk is None else "from the lowest predicted risk to the highest"
    return figure.update_layout(
        height=height,
        xaxis_title=f"{figure.layout.xaxis.title.text}, {order}",
        yaxis_domain=[0, 1 - 1.3 * band],
        yaxis2={"domain": [1 - band, 1], "type": "category", "showgrid": False, "anchor": "x"},
    )
