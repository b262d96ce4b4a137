"""Marker groups as blocks."""

from dataclasses import replace
from functools import partial

from ctcore.analyses import genes
from ctcore.analyses.blocks import Block, Chart, Sentence, Table, supplements
from ctcore.analyses.groups import figures, tables
from ctcore.analyses.groups.result import Groups
from ctcore.analyses.regress.present import ratio_blocks
from ctcore.evaluation import strata_tables
from ctcore.figures.options import USUAL, Style
from ctcore.markers.tables import SCREEN_METHOD

TABLE, MEANS, SUBGROUPS, SCREEN, ONCOPRINT = (
    "Table", "Restricted mean", "Subgroups", "All features", "Oncoprint",
)  # fmt: skip
LOLLIPOP = "Lollipop"
ADJUSTED = "Adjusted ratios"
MOST_SCREENED = 20


def title(groups: Groups) -> str:
    return f"Groups by {groups.division.rule}"


def blocks(groups: Groups, style: Style = USUAL) -> list[Block]:
    if style.group_names:
        strata = replace(groups.strata, names=style.named(groups.names))
        groups = replace(groups, division=replace(groups.division, strata=strata))
    caption = f"{groups.cohort.outcome.terms.figure} by {groups.division.rule}."
    makers = {
        TABLE: _table,
        ADJUSTED: groups.adjust and _adjusted,
        MEANS: groups.cohort.outcome.timed and _restricted_means,
        SUBGROUPS: groups.subgroup_columns and _subgroups,
        SCREEN: groups.with_screen and _screen,
        LOLLIPOP: groups.division.gene and lollipop,
        genes.REPLICATION: groups.division.marker and _replication,
        ONCOPRINT: tables.has_alterations(groups.cohort) and partial(_oncoprint, style=style),
    }
    return [
        Sentence(groups.describe(), "answer"),
        Sentence(tables.against_others_text(groups)),
        Sentence(tables.interaction_text(groups)),
        *groups.main_notices,
        Chart(partial(figures.groups_figure, groups, style), "marker groups", caption),
        *supplements(groups, makers),
        Sentence(tables.method_text(groups), "method"),
    ]


def lollipop(groups: Groups, *, to_share: bool = True) -> list[Block]:
    return genes.lollipop(groups.cohort, str(groups.division.gene), to_share=to_share)


def _replication(groups: Groups) -> list[Block]:
    return genes.replication(groups.cohort, [str(groups.division.marker)])


def _table(groups: Groups) -> list[Block]:
    caption = f"Outcomes by {groups.division.rule}, with 95% intervals."
    return [
        Table(tables.group_table(groups), "marker groups", caption),
        Sentence(tables.proportionality_text(groups)),
    ]


def _adjusted(groups: Groups) -> list[Block]:
    return ratio_blocks(groups.factors, "adjusted marker ratios")


def _restricted_means(groups: Groups) -> list[Block]:
    means = strata_tables.restricted_mean_table(groups.strata, groups.horizon)
    caption = (
        f"Restricted mean times by {groups.division.rule}, with 95% intervals. Each is the area "
        "under a curve. It is not adjusted, and needs no proportional hazards."
    )
    return [Table(means, "restricted means", caption)]


def _subgroups(groups: Groups) -> list[Block]:
    caption = (
        f"The unadjusted comparison by {groups.division.rule} within subgroups, with 95% "
        "intervals. Go by the interaction tests, of which one in twenty is under 0.05 by chance."
    )
    return [
        *groups.further_notices(groups.subgroup_columns),
        Chart(partial(figures.subgroups_figure, groups), "marker by subgroup", caption),
        Table(tables.subgroup_table(groups), "marker by subgroup", "Ratios within subgroups."),
    ]


def _screen(groups: Groups) -> list[Block]:
    cohort, findings = groups.cohort, groups.screen
    shown: list[Block] = [Sentence(tables.screen_text(cohort, findings, groups.adjust))]
    shown += groups.further_notices(feature.name for feature in cohort.features)
    if leading := [finding for finding in findings[:MOST_SCREENED] if finding.ratio]:
        caption = "The leading features, each in turn. Those that are not supported are grey."
        shown.append(Chart(partial(figures.screen_figure, cohort, leading), "screen", caption))
    caption = (
        "Each feature in turn. Among several cancers, a gene may stand only for the cancer type, "
        "unless that is adjusted for."
    )
    return [
        *shown,
        Table(tables.screen_table(cohort, findings), "screen", caption, MOST_SCREENED),
        Sentence(SCREEN_METHOD, "method"),
    ]


def _oncoprint(groups: Groups, style: Style) -> list[Block]:
    order = (
        "risk, as predicted by a model that never saw the patient"
        if groups.risk
        else groups.division.rule
    )
    caption = f"Alterations in the leading genes, ordered by {order}."
    return [
        *(groups.risk.notices if groups.risk else ()),
        Chart(partial(figures.group_oncoprint, groups, style), "oncoprint by group", caption),
    ]
