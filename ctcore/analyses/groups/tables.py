"""Marker groups in words and tables, for the command, the page and the report."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ctcore.analyses.benefit.trial import WEIGHTS_METHOD
from ctcore.analyses.groups.result import Groups
from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.evaluation import strata_tables
from ctcore.evaluation.strata_tables import ratio_text
from ctcore.lexicon.names import counted, listing
from ctcore.markers.screen import Finding
from ctcore.markers.tables import estimates_text, ratio_heading, test_cells
from ctcore.markers.variants import oncoprint
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Floats
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import p_number, p_text

UNKNOWN = "Unknown"


def group_table(groups: Groups) -> pd.DataFrame:
    """Those whose group is not known come last, and are compared with no one. A handful of
    them have no row, which would give their outcomes away.
    """
    table = strata_tables.group_table(groups.strata, groups.asked_horizon)
    if how := groups.correction.capitalize():
        table[f"{how} (95% CI)"] = strata_tables.ratio_texts(groups.cohort, groups.ratios)
        table[f"{how} p"] = ["", *(p_number(ratio.p) for ratio in groups.ratios)]
    if groups.division.n_unknown >= SMALLEST_CELL:
        unknown = groups.cohort.outcome.take(~groups.strata.included)
        counts = [len(unknown), *unknown.counts().values()]
        table = table.astype(dict.fromkeys(table.columns[1 + len(counts) :], str))
        table.loc[len(table)] = [UNKNOWN, *counts, *[""] * (table.shape[1] - 1 - len(counts))]
    return table


def patient_table(groups: Groups) -> pd.DataFrame:
    names = np.array([*groups.names, UNKNOWN], dtype=object)
    return pd.DataFrame({"patient_id": groups.cohort.ids, "group": names[groups.strata.group]})


def proportionality_text(groups: Groups) -> str:
    """The check of proportional hazards. Empty if it failed, which is one of the notices."""
    failed = groups.strata.proportional_hazards_p < LEVEL
    return "" if failed else strata_tables.proportional_hazards_text(groups.strata)


def against_others_text(groups: Groups) -> str:
    """Empty unless the rule is one alteration of a gene that has others."""
    if (ratio := groups.against_others) is None:
        return ""
    heading = f"{groups.correction} {groups.cohort.outcome.terms.shown_ratio}".strip()
    return (
        f"Among the {ratio.n_patients:,} patients with {groups.division.gene} altered, the "
        f"{heading} for “{groups.names[1]}” against “{groups.names[2]}” is "
        f"{ratio_text(groups.cohort, ratio, '95% CI ')}."
    )


def interaction_text(groups: Groups) -> str:
    """Empty unless the rule has two parts."""
    if len(groups.division.parts) != 2:
        return ""
    first, second = (part.score.label for part in groups.division.parts)
    if math.isnan(p := groups.interaction_p):
        return (
            f"The interaction of {first} with {second} cannot be tested, because that needs "
            "patients of all four combinations to be at risk together."
        )
    finding = "depends" if p < LEVEL else "does not clearly depend"
    return (
        f"The effect of {first} {finding} on {second} (interaction {p_text(p)}, which does not "
        "allow for the choice of this pair among others)."
    )


def subgroup_table(groups: Groups) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Subgroup": f"{found.label}: {level}",
            "Patients": ratio.n_patients,
            f"{ratio_heading(groups.cohort)} (95% CI)": ratio_text(groups.cohort, ratio),
            "Interaction p": "" if place else p_number(found.p),
        }
        for found in groups.subgroups
        for place, (level, ratio) in enumerate(found.ratios.items())
    )


def screen_table(cohort: Cohort, findings: Sequence[Finding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Feature": finding.label,
            "Comparison": finding.contrast,
            "Patients": finding.n_patients,
            f"{ratio_heading(cohort)} (95% CI)": ratio_text(cohort, finding.ratio)
            if finding.ratio
            else "",
            **test_cells(finding),
        }
        for finding in findings
    )


def screen_text(cohort: Cohort, findings: Sequence[Finding], adjust: Sequence[str]) -> str:
    found = [finding.label for finding in findings if finding.supported]
    after = f" after adjustment for {listing(map(cohort.label_of, adjust))}" if adjust else ""
    verdict = "none clearly goes"
    if found:
        verdict = f"{len(found):,} {'goes' if len(found) == 1 else 'go'}"
    text = (
        f"Of {counted(len(findings), 'feature')} tested, {verdict} with the outcome{after}, at a "
        f"false discovery rate of {LEVEL:.0%}"
    )
    text += f": {listing(found)}." if found else "."
    if n_rare := sum(feature.name not in adjust for feature in cohort.features) - len(findings):
        text += f" {n_rare:,} more vary in too few patients to test."
    return text


def has_alterations(cohort: Cohort) -> bool:
    return any(
        (cohort.table[feature.name] == 1).any() for feature in cohort.features if feature.gene
    )


def check_held_out(risk: Floats) -> None:
    if np.isnan(risk).all():
        raise InputError(
            "The model may have seen all of these patients, so their risks would flatter it. "
            "Train a model on this cohort."
        )


def oncoprint_table(groups: Groups, risk: Floats | None = None) -> pd.DataFrame:
    """Patients by the rule's genes and the commonest others, in the order of their groups.

    With `risk`, they are in rising order of that, and one without a risk is left out.
    """
    cohort = groups.cohort
    flags = oncoprint(cohort, [*filter(None, [groups.division.gene]), *groups.division.columns])
    if flags.empty:
        raise InputError("An oncoprint needs altered genes, and this cohort records none.")
    if risk is not None:
        check_held_out(risk)
        return flags.loc[
            pd.Series(risk, cohort.table.index).dropna().sort_values(kind="stable").index
        ]
    group = groups.strata.group % (len(groups.names) + 1)
    return flags.iloc[np.argsort(group[cohort.table.index.get_indexer(flags.index)], kind="stable")]


def method_text(groups: Groups) -> str:
    sentences = [
        f"The groups are those of the rule {groups.division.rule}.",
        estimates_text(groups.cohort),
    ]
    if groups.strata.search:
        sentences.append(
            "The cut-off gives the largest test statistic among those that leave a fifth of the "
            "patients on either side, and is tested as a maximally selected rank statistic."
        )
    if groups.adjust:
        sentences.append(
            "Adjustment adds a term for each number, and for each level of a category but the "
            "commonest. It applies to the ratios so named, and to nothing else."
        )
    if groups.weighted:
        sentences.append(WEIGHTS_METHOD)
    sentences.append("The p-value holds for a rule that was chosen before looking at the outcomes.")
    return " ".join(sentences)
