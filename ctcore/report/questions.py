"""Marker groups and treatment benefit as parts of a report, and as reports of their own.

The blocks of a result open with its answer and hold its notices, but not the cohort's warnings.
"""

from collections.abc import Sequence
from datetime import date

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation import strata_tables
from ctcore.figures import benefit as benefit_figures
from ctcore.figures import groups as group_figures
from ctcore.questions import benefit_tables, group_tables
from ctcore.questions.benefit import Benefit
from ctcore.questions.groups import Groups
from ctcore.questions.signature import Signature
from ctcore.report.document import Block, Chart, Points, Section, Table, Text, render
from ctcore.survival.arrays import Floats

MOST_ROWS = 20
MOST_IN_FOREST, MOST_PANELS = 6, 4


def groups_blocks(groups: Groups, risk: Floats | None = None) -> list[Block]:
    """A held-out `risk` orders the oncoprint."""
    cohort = groups.cohort
    blocks: list[Block] = [
        Text(groups.describe(), "lead"),
        *_points(groups.notices),
        Chart(group_figures.groups_figure(groups), "marker groups"),
        Table(group_tables.group_table(groups), "marker groups"),
        *_texts(group_tables.interaction_text(groups)),
    ]
    if groups.timed:
        means = strata_tables.restricted_mean_table(groups.strata, groups.horizon)
        blocks += [
            *_texts(group_tables.proportionality_text(groups)),
            Table(means, "restricted means"),
        ]
    if groups.subgroup_columns:
        blocks.append(Chart(group_figures.subgroups_figure(groups), "marker by subgroup"))
    if groups.with_screen:
        blocks.append(Text(group_tables.screen_text(cohort, groups.screen, groups.adjust)))
        blocks.append(Table(group_tables.screen_table(cohort, groups.screen[:MOST_ROWS]), "screen"))
    if group_tables.has_alterations(cohort):
        blocks.append(Chart(group_figures.group_oncoprint(groups, risk), "oncoprint by group"))
    screened = f" {group_tables.SCREEN_METHOD}" * groups.with_screen
    return [*blocks, Text(group_tables.method_text(groups) + screened, "note")]


def benefit_blocks(benefit: Benefit) -> list[Block]:
    trial = benefit.trial
    return [
        Text(benefit.describe(), "lead"),
        *_points(benefit.notices),
        Chart(benefit_figures.overall_figure(benefit), "overall effect"),
        Table(benefit_tables.arm_table(trial), "arms"),
        *_markers(benefit),
        *(_signature(benefit.signature) if benefit.signature else []),
        *_balance(benefit),
        Text(benefit_tables.method_text(benefit), "note"),
    ]


def groups_report(groups: Groups, risk: Floats | None = None, notices: Sequence[str] = ()) -> str:
    """`notices` are those of the `risk`."""
    section = Section(f"Groups by {groups.division.rule}", groups_blocks(groups, risk))
    return _alone(groups.cohort, section, groups.notices, notices)


def benefit_report(benefit: Benefit) -> str:
    section = Section(f"Who benefits from {benefit.trial.treatment}?", benefit_blocks(benefit))
    return _alone(benefit.trial.cohort, section, benefit.notices, ())


def _alone(cohort: Cohort, section: Section, said: Sequence[str], more: Sequence[str]) -> str:
    filters = f"Patients with {'; '.join(cohort.selection)}. " if cohort.selection else ""
    about = _points(
        [own for own in (*cohort.warnings, *more, cohort.licence) if own and own not in said]
    )
    return render(
        cohort.name,
        f"{filters}{cohort.endpoint}. Clinical Transformer report, {date.today():%d %B %Y}.",
        [section, *[Section("About the data", about)] * bool(about)],
        simulated=cohort.simulated,
    )


def _markers(benefit: Benefit) -> list[Block]:
    """Curves for those named in advance, or else for the strongest."""
    if not benefit.markers:
        return []
    leading = benefit_tables.leading_markers(benefit, MOST_ROWS)
    n_named = len(benefit.named)
    blocks: list[Block] = [
        Chart(
            benefit_figures.markers_figure(benefit, leading[: n_named + MOST_IN_FOREST]), "markers"
        ),
        Table(benefit_tables.marker_table(benefit, leading), "markers"),
    ]
    for finding in leading[: max(n_named, 1)]:
        figures = benefit_figures.marker_figures(benefit, finding)
        blocks.append(Text(benefit_tables.marker_text(benefit, finding)))
        blocks += [Chart(figure, name) for name, figure in figures.items()][:MOST_PANELS]
    return blocks


def _signature(signature: Signature) -> list[Block]:
    figures = benefit_figures.signature_figures(signature)
    return [
        Text(benefit_tables.signature_text(signature)),
        Table(benefit_tables.effects_table(signature.trial, signature.effects), "signature"),
        *(Chart(figure, name) for name, figure in figures.items()),
        Text(benefit_tables.rule_text(signature)),
    ]


def _balance(benefit: Benefit) -> list[Block]:
    if not benefit.balance:
        return []
    blocks: list[Block] = [
        Text(benefit_tables.balance_text(benefit)),
        Table(benefit_tables.balance_table(benefit).head(MOST_ROWS), "balance"),
    ]
    if benefit.trial.weighted:
        blocks.append(Chart(benefit_figures.overlap_figure(benefit.trial), "overlap"))
    return blocks


def _points(notices: Sequence[str]) -> list[Block]:
    return [Points(list(dict.fromkeys(notices)))] if notices else []


def _texts(words: str) -> list[Block]:
    return [Text(words)] if words else []
