"""Features that may carry the outcome in disguise, and numbers that may stand for missing."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort
from ctcore.intake.cells import MISSING_CODES
from ctcore.lexicon.names import listing
from ctcore.notices import Notice
from ctcore.outcomes import Outcome
from ctcore.survival.concordance import Pairs

MAX_PATIENTS = 5000
MIN_PATIENTS = 15
MIN_GROUP = 5
BLOCK_CELLS = 2_000_000
SHORTLIST = 25
FALSE_ALARMS = 0.01
# Real baseline features seldom pass a C-index of 0.75 alone.
SUSPICIOUS_C = 0.85
SUSPICIOUS_AUC = 0.92
SUSPICIOUS_GAP = 0.2
CODE_BAND = 0.95


def in_blocks(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A few columns at a time, so that no step copies a whole table of genes."""
    width = BLOCK_CELLS // max(len(table), 1) + 1
    return (table.iloc[:, start : start + width] for start in range(0, table.shape[1], width))


LEAKS = "too_strong", "telling_gaps"


def leak_warnings(cohort: Cohort) -> list[Notice]:
    """The notices with the codes in `LEAKS`, which hold for these patients and no others."""
    rows = sampled(len(cohort))
    if len(rows) < MIN_PATIENTS or not cohort.features:
        return []
    outcome, kinds = cohort.outcome.take(rows), {f.name: f.kind for f in cohort.features}
    event, order = outcome.event, outcome.pooled().ranks[1]
    z, gaps = [], []
    for block in in_blocks(cohort.table):
        table = block.iloc[rows, block.columns.isin(kinds)]
        numbers = [name for name in table if kinds[name] == "number"]
        values = as_numbers(table, event)
        values = pd.concat([values.drop(columns=numbers), values[numbers].rank()], axis=1)
        z.append(z_scores(values, np.column_stack([event, order])))
        gaps.append(_gaps(table.isna(), event))
    strongest = pd.concat(z).loc[lambda score: score >= threshold(len(score))].nlargest(SHORTLIST)
    shortlist = as_numbers(cohort.table[strongest.index].iloc[rows], event)
    found = _too_good(shortlist[strongest.index], outcome) + _telling_gaps(pd.concat(gaps), outcome)
    return [notice.with_labels(cohort.labels) for notice in found]


def with_leak_warnings(cohort: Cohort) -> Cohort:
    """With those of its own patients and labels, in place of any that it had."""
    others = (notice for notice in cohort.warnings if notice.code not in LEAKS)
    return replace(cohort, warnings=(*others, *leak_warnings(cohort)))


def code_warnings(table: pd.DataFrame) -> list[Notice]:
    """Numbers such as 999 that stand far from the rest of their column, as codes for missing do."""
    numbers = table.select_dtypes("number")
    suspects = numbers.columns[
        numbers.max().isin(MISSING_CODES) | numbers.min().isin(MISSING_CODES)
    ]
    warnings = []
    for name in suspects:
        cells = numbers[name].dropna()
        # Registries use the numbers just below too, as in 990 to 999.
        rest = cells[~cells.isin(MISSING_CODES) & (cells < CODE_BAND * cells.max())]
        reach = rest.max() - rest.min()
        impossible = (cells < 0) & (rest.min() >= 0)
        far = np.unique(cells[impossible | (cells > rest.max() + 2 * reach)])
        if codes := [f"{code:g}" for code in far]:
            warnings.append(
                Notice(
                    "missing_code",
                    f"{name} has values far from its others. If they stand for missing, add them "
                    "to the missing-value codes.",
                    columns=[name],
                    options=["missing"],
                    private=f"Such as: {listing(f'{name}={code}' for code in codes)}.",
                )
            )
    return warnings


def sampled(n_patients: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).permutation(n_patients)[:MAX_PATIENTS]


def as_numbers(table: pd.DataFrame, event: NDArray[np.bool_]) -> pd.DataFrame:
    """With each category as its share of events. Small categories would give it away."""
    text = table.select_dtypes(object)
    had = pd.Series(event, index=table.index, dtype=float)
    groups = {name: had.groupby(cells) for name, cells in text.items()}
    rates = {
        n: g.transform("mean").where(g.transform("size") >= MIN_GROUP) for n, g in groups.items()
    }
    parts = [table.drop(columns=text.columns), pd.DataFrame(rates, index=table.index)]
    return pd.concat(parts, axis=1).astype(float)


def z_scores(values: pd.DataFrame, targets: NDArray) -> pd.Series:
    """Each column's best correlation with a target, in standard errors. A gap is the mean."""
    centred = np.nan_to_num((values - values.mean()).to_numpy(float))
    targets = np.atleast_2d((targets - targets.mean(axis=0)).T)
    scale = np.sqrt(np.outer((targets**2).mean(axis=1), (centred**2).sum(axis=0)))
    scores = np.abs(targets @ centred) / np.maximum(scale, 1e-12)
    return pd.Series(scores.max(axis=0), values.columns)


def threshold(n_tests: int) -> float:
    return -NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(n_tests, 1))


def auc(values: NDArray, event: NDArray[np.bool_]) -> float:
    return Pairs(~event, event).concordance(values)


def _too_good(values: pd.DataFrame, outcome: Outcome) -> list[Notice]:
    event, warnings = outcome.event, []
    for _, cells in values.items():
        known = cells.notna().to_numpy()
        risk, had_event = cells.to_numpy()[known], event[known]
        c_index = outcome.take(known).concordance(risk)
        area = auc(risk, had_event)
        if abs(c_index - 0.5) >= SUSPICIOUS_C - 0.5:
            finding = f"alone, its {outcome.terms.measure} is {max(c_index, 1 - c_index):.2f}"
        elif abs(area - 0.5) >= SUSPICIOUS_AUC - 0.5:
            finding = f"alone, it tells who had the event with an AUC of {max(area, 1 - area):.2f}"
        else:
            continue
        warnings.append(
            Notice(
                "too_strong",
                f"{cells.name} predicts the outcome suspiciously well: {finding}. "
                "Leave it out unless it was known at baseline.",
                columns=[str(cells.name)],
            )
        )
    return warnings


def _gaps(missing: pd.DataFrame, event: NDArray[np.bool_]) -> pd.DataFrame:
    """By column: the share of events among those without a value and with one, and their z."""
    missing = missing.loc[:, missing.sum().between(MIN_GROUP, len(missing) - MIN_GROUP)]
    matrix = missing.to_numpy(dtype=float)
    without = event @ matrix / matrix.sum(axis=0)
    recorded = event @ (1 - matrix) / (1 - matrix).sum(axis=0)
    z = z_scores(missing.astype(float), event)
    return pd.DataFrame({"without": without, "recorded": recorded, "z": z}, index=missing.columns)


def _telling_gaps(gaps: pd.DataFrame, outcome: Outcome) -> list[Notice]:
    size = (gaps["without"] - gaps["recorded"]).abs()
    telling = size[(gaps["z"] >= threshold(len(gaps))) & (size >= SUSPICIOUS_GAP)]
    if telling.empty:
        return []
    names = telling.sort_values(ascending=False, kind="stable").index
    shares, fate = gaps.loc[names[0], ["without", "recorded"]], "had the event"
    if outcome.terms.opposite:
        shares, fate = 1 - shares, "responded"
    without, recorded = shares
    which = f"{len(names):,} features ({listing(names, 5)})" if len(names) > 1 else names[0]
    said = (
        f"Missing values go with the outcome in {which}: {without:.0%} of patients with no "
        f"value for {names[0]} {fate}, against {recorded:.0%} of the others. This can come "
        "from a change of panel or practice, or from values recorded only in survivors."
    )
    return [Notice("telling_gaps", said, columns=names)]
