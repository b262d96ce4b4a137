"""Treatment benefit as blocks."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

import plotly.graph_objects as go

from ctcore.analyses.benefit import figures, tables
from ctcore.analyses.benefit.benefit import Benefit
from ctcore.analyses.benefit.signature import Signature
from ctcore.analyses.benefit.trial import WEIGHTS_METHOD, Trial
from ctcore.analyses.benefit.validation import SignatureValidation
from ctcore.analyses.blocks import Block, Chart, Sentence, Supplement, Table
from ctcore.figures.options import USUAL, Style
from ctcore.markers.screen import Finding
from ctcore.markers.tables import estimates_text
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Mask
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.wording import p_text

ARMS, MARKERS, SIGNATURE, BALANCE = "Arms", "Markers", "Signature", "Balance"
VALIDATION = "Validation of a benefit signature"
MOST_ROWS = 20
MOST_IN_FOREST, MOST_PANELS = 6, 4
# A file's name cannot hold these signs, and must still tell two groups apart.
SIGNS = {">=": "at least", "<=": "at most", ">": "over", "<": "under", "!=": "not"}
INTERVALS = "with 95% intervals"


def title(benefit: Benefit) -> str:
    return f"Who benefits from {benefit.trial.treatment}?"


def blocks(benefit: Benefit, style: Style = USUAL, marker: str | None = None) -> list[Block]:
    """Curves are drawn for that `marker`, or else for those named in advance or the strongest."""
    if style.group_names:
        benefit = replace(benefit, trial=_renamed(benefit.trial, style))
    trial = benefit.trial
    named = [finding for finding in benefit.markers if finding.feature in benefit.named]
    overall = f"{trial.cohort.outcome.terms.figure} by arm, in all patients."
    supplements = {
        ARMS: partial(_arms, trial),
        MARKERS: partial(_markers, benefit, style, marker),
        SIGNATURE: benefit.signature and partial(_signature, trial, benefit.signature, style),
        BALANCE: partial(_balance, trial),
    }
    return [
        Sentence(benefit.describe(), "answer"),
        *(Sentence(tables.marker_text(benefit, finding)) for finding in named),
        *benefit.notices,
        Chart(partial(figures.overall_figure, trial, style), "overall effect", overall),
        *(Supplement(name, make) for name, make in supplements.items() if make),
        Sentence(tables.method_text(benefit), "method"),
    ]


def validation_blocks(tested: SignatureValidation, style: Style = USUAL) -> list[Block]:
    """A saved signature on another trial."""
    trial, card, effects = _renamed(tested.trial, style), tested.card, tested.effects
    caption = f"The treatment's effect in all patients and by the saved signature, {INTERVALS}."
    test = f"interaction {p_text(tested.interaction.p)}"
    method = (
        f"The signature was learned from “{card.cohort}”, and scored these patients without any "
        "refitting. The one test is Wald's, of arm × score, in a model of the arm, the score and "
        "their product. The signature holds if that is significant and those with higher scores "
        "gained more. Its groups are divided where they were in its own trial."
    )
    weights = WEIGHTS_METHOD if trial.weighted else ""
    return [
        Sentence(tested.describe(), "answer"),
        *tested.notices,
        *_by_arm(trial, tested.masks, effects, test, style, "saved signature"),
        Table(
            tables.effects_table(trial, {"All patients": trial.overall} | effects),
            "saved signature",
            caption,
        ),
        Sentence(f"{method} {estimates_text(trial.cohort)} {weights}".strip(), "method"),
    ]


def _renamed(trial: Trial, style: Style) -> Trial:
    if not style.group_names:
        return trial
    control, treatment = style.named([trial.control, trial.treatment])
    return replace(trial, control=control, treatment=treatment)


def _arms(trial: Trial) -> list[Block]:
    return [Table(tables.arm_table(trial), "arms", "Patients and outcomes in each arm.")]


def _markers(benefit: Benefit, style: Style, marker: str | None) -> list[Block]:
    findings, n_named = tables.ordered_markers(benefit), len(benefit.named)
    chosen = [finding for finding in findings if finding.feature == marker]
    shown = [
        block
        for finding in chosen or findings[: max(n_named, 1)]
        for block in _marker(benefit, finding, style)
    ]
    shown.append(Sentence(f"{tables.screen_text(benefit)} {tables.power_text(benefit)}".strip()))
    if not findings:
        return shown
    forest = partial(figures.markers_figure, benefit, findings[: n_named + MOST_IN_FOREST])
    caption = f"The treatment's effect in each group of the leading markers, {INTERVALS}."
    by_chance = "Among many features, some stand out by chance. Those not supported are grey."
    return [
        *shown,
        Chart(forest, "markers", f"{caption} {by_chance}"),
        Table(tables.marker_table(benefit, findings), "markers", caption, n_named + MOST_ROWS),
    ]


def _marker(benefit: Benefit, finding: Finding, style: Style) -> list[Block]:
    trial, effects = benefit.trial, tables.shown_effects(benefit, finding)
    groups, test = benefit.marker_groups(finding.feature), tables.test_text(benefit, finding)
    charts = _by_arm(trial, groups, effects, test, style, "marker")[:MOST_PANELS]
    if finding.feature not in benefit.named:
        return [Sentence(tables.marker_text(benefit, finding)), *charts]
    caption = f"The treatment's effect by {finding.label}, {INTERVALS}."
    name = _without_signs(f"effect by {finding.label}")
    return [*charts, Table(tables.effects_table(trial, effects), name, caption)]


def _signature(trial: Trial, signature: Signature, style: Style) -> list[Block]:
    if not signature.significant:
        return [Sentence(signature.describe())]
    effects, test = signature.effects, f"held-out interaction {p_text(signature.p)}"
    caption = (
        f"The treatment's effect by the benefit signature, {INTERVALS}. It is held out: each "
        "patient's group comes from models that saw neither their arm nor their outcome."
    )
    return [
        Sentence(signature.describe()),
        *_by_arm(trial, signature.masks, effects, test, style, "held-out signature"),
        Table(tables.effects_table(trial, effects), "signature", caption),
        Sentence(tables.rule_text(signature)),
    ]


def _by_arm(
    trial: Trial,
    groups: Mapping[str, Mask],
    effects: Mapping[str, Ratio],
    test: str,
    style: Style,
    divided_by: str,
) -> list[Block]:
    """A chart for each group that has more than a handful of patients in both arms."""
    large = {
        name: rows
        for name, rows in groups.items()
        if min(trial.treated[rows].sum(), (~trial.treated[rows]).sum()) >= SMALLEST_CELL
    }
    drawn = cache(partial(figures.group_figures, trial, large, effects, test, style))

    def draw(name: str) -> go.Figure:
        return drawn()[name]

    shown = f"{trial.cohort.outcome.terms.figure} by arm, in the {divided_by}'s group"
    return [
        Chart(partial(draw, name), _without_signs(name), f"{shown} “{name}”.") for name in large
    ]


def _balance(trial: Trial) -> list[Block]:
    shown: list[Block] = [Sentence(tables.balance_text(trial))]
    if not trial.balance:
        return shown
    caption = "How the arms differ at baseline."
    shown += [
        Chart(partial(figures.balance_figure, trial), "balance", caption),
        Table(tables.balance_table(trial), "balance", caption, MOST_ROWS),
    ]
    if trial.weighted:
        caption = (
            "Each arm's estimated chances of being treated. Patients count most where the two arms "
            "overlap, and hardly at all elsewhere."
        )
        shown.append(Chart(partial(figures.overlap_figure, trial), "overlap", caption))
    return shown


def _without_signs(name: str) -> str:
    return re.sub("|".join(SIGNS), lambda sign: SIGNS[sign[0]], name)
