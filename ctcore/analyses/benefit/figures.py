"""The figures of treatment benefit."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from ctcore.analyses.benefit.balance import SMALL_DIFFERENCE
from ctcore.analyses.benefit.benefit import Benefit
from ctcore.analyses.benefit.tables import favouring, shown_effects, test_text
from ctcore.analyses.benefit.trial import Trial
from ctcore.evaluation.strata_tables import ratio_text
from ctcore.figures.forest import MARGINS, ROW_HEIGHT, Row, forest_figure
from ctcore.figures.options import Style
from ctcore.figures.outcomes import outcome_figure
from ctcore.figures.parts import row_axis
from ctcore.figures.style import ACCENT, CATEGORIES, NEUTRAL, plain, rows_height, styled, wrapped
from ctcore.markers.screen import Finding
from ctcore.markers.tables import ratio_heading
from ctcore.survival.arrays import Mask
from ctcore.survival.regression.ratios import Ratio

CONTROL, TREATMENT = NEUTRAL, CATEGORIES[1]
MOST_ROWS = 20
N_BINS = 25


def arms_figure(
    trial: Trial, name: str, rows: Mask, effect: Ratio, style: Style, test: str = ""
) -> go.Figure:
    """Both arms among these patients, who are called `name`."""
    arms = {trial.control: rows & ~trial.treated, trial.treatment: rows & trial.treated}
    lines = [name, f"{ratio_heading(trial.cohort)} {ratio_text(trial.cohort, effect)}"]
    if test:
        lines.append(test[0].upper() + test[1:])
    colours, note = (CONTROL, TREATMENT), "\n".join(lines)
    return outcome_figure(
        trial.cohort, arms, colours=colours, note=note, style=style, weights=trial.weights
    )


def overall_figure(trial: Trial, style: Style) -> go.Figure:
    everyone = np.ones(len(trial.cohort), dtype=bool)
    return arms_figure(trial, "All patients", everyone, trial.overall, style)


def group_figures(
    trial: Trial, groups: Mapping[str, Mask], effects: Mapping[str, Ratio], test: str, style: Style
) -> dict[str, go.Figure]:
    """Both arms in each group, all on the longest one's time axis."""
    figures = {
        name: arms_figure(trial, name, rows, effects[name], style, test)
        for name, rows in groups.items()
    }
    if spans := list(filter(None, (figure.layout.xaxis.range for figure in figures.values()))):
        for figure in figures.values():
            figure.update_layout(xaxis_range=max(spans, key=lambda span: span[1]))
    return figures


def markers_figure(benefit: Benefit, findings: Sequence[Finding]) -> go.Figure:
    """The treatment's effect in each group of each marker. Those not supported are grey."""
    terms, overall = benefit.trial.cohort.outcome.terms, benefit.overall
    rows = [Row("All patients", terms.shown(overall), f"n = {overall.n_patients:,}", NEUTRAL)]
    for finding in findings:
        effects = shown_effects(benefit, finding)
        colour = ACCENT if finding.supported else NEUTRAL
        # The p-value goes on the first row and its q on the second, to leave room for the plot.
        tests = iter(test_text(benefit, finding).split(", ", len(effects) - 1))
        for name, ratio in effects.items():
            note = ", ".join(filter(None, [f"n = {ratio.n_patients:,}", next(tests, "")]))
            rows.append(Row(name, terms.shown(ratio), note, colour))
    favours = f"{favouring(benefit.trial)} favours {benefit.trial.treatment}"
    title = f"{ratio_heading(benefit.trial.cohort)} ({favours})"
    return forest_figure(rows, title=title, reference=1, ratio=True)


def balance_figure(trial: Trial) -> go.Figure:
    """The largest differences between the arms."""
    shown, figure = trial.balance[:MOST_ROWS], go.Figure()
    series = {"As treated": ([gap.plain for gap in shown], NEUTRAL)}
    if trial.weighted:
        series["With weights"] = ([gap.weighted for gap in shown], ACCENT)
    places, labels = list(range(len(shown))), [wrapped(gap.label, 40) for gap in shown]
    for name, (values, colour) in series.items():
        marker = {"color": colour, "size": 9}
        figure.add_scatter(
            x=values, y=places, mode="markers", marker=marker, name=name, hoverinfo="x"
        )
    for edge in (-SMALL_DIFFERENCE, SMALL_DIFFERENCE):
        figure.add_vline(edge, line={"color": NEUTRAL, "dash": "dot"})
    return styled(
        figure,
        height=rows_height(labels, ROW_HEIGHT - 6) + MARGINS + 20,
        xaxis={"title": "Standardised difference, treatment less control"},
        yaxis=row_axis(labels, showgrid=True),
    )


def overlap_figure(trial: Trial) -> go.Figure:
    edges, figure = np.linspace(0, 1, N_BINS + 1), go.Figure()
    arms = ((trial.control, ~trial.treated, CONTROL), (trial.treatment, trial.treated, TREATMENT))
    for name, rows, colour in arms:
        counts = np.histogram(trial.propensity[rows], edges)[0]
        middles = (edges[1:] + edges[:-1]) / 2
        figure.add_bar(x=middles, y=counts, name=plain(name), marker_color=colour, opacity=0.6)
    return styled(
        figure,
        height=320,
        barmode="overlay",
        bargap=0.05,
        xaxis={"title": "Propensity: the chance of getting the treatment", "range": [0, 1]},
        yaxis={"title": "Patients"},
    )
