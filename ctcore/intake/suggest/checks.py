"""Features that may carry the outcome in disguise, and numbers that may stand for missing."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.names import counted, listing
from ctcore.outcomes import Outcome
from ctcore.survival.concordance import Pairs

MAX_PATIENTS = 5000
MIN_PATIENTS = 15
MIN_GROUP = 5
MOST = 0.8
SHORTLIST = 25
FALSE_ALARMS = 0.01
# Real baseline features seldom pass a C-index of 0.75 alone.
SUSPICIOUS_C = 0.85
SUSPICIOUS_AUC = 0.92
SUSPICIOUS_GAP = 0.2
MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999, 99999)
CODE_BAND = 0.95


def recorded_after_event(table: pd.DataFrame, event: NDArray[np.bool_]) -> list[str]:
    """Columns such as a cause of death: most patients with the event have a value, and no other."""
    if min(event.sum(), (~event).sum()) < MIN_GROUP:
        return []
    known = table.notna().to_numpy()
    return list(table.columns[~known[~event].any(axis=0) & (known[event].mean(axis=0) >= MOST)])


def leak_warnings(cohort: Cohort) -> list[str]:
    rows = np.random.default_rng(0).permutation(len(cohort))[:MAX_PATIENTS]
    outcome = cohort.outcome.take(rows)
    event = outcome.event
    table = cohort.table.iloc[rows][[feature.name for feature in cohort.features]]
    if len(rows) < MIN_PATIENTS or table.empty:
        return []
    numbers = table.select_dtypes("number")
    text = table.drop(columns=numbers.columns)
    rates = text.apply(lambda cells: _event_rates(cells, event)) if text.shape[1] else text
    values = pd.concat([numbers, rates], axis=1).astype(float)
    return [*_too_good(values, outcome), *_telling_gaps(table.isna(), event)]


def code_warnings(table: pd.DataFrame) -> list[str]:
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
                f"{name} has {listing(codes)}, far from its other values. If that stands for "
                f"missing, add it to the missing-value codes (--missing '{name}={codes[-1]}')."
            )
    return warnings


def _event_rates(cells: pd.Series, event: NDArray[np.bool_]) -> pd.Series:
    """Each patient's category, as its share of events. Small categories would give it away."""
    groups = pd.Series(event, index=cells.index, dtype=float).groupby(cells)
    return groups.transform("mean").where(groups.transform("size") >= MIN_GROUP)


def _z_scores(matrix: NDArray[np.float64], target: NDArray) -> NDArray[np.float64]:
    """Each column's correlation with the target, in standard errors."""
    centred, target = matrix - matrix.mean(axis=0), target - target.mean()
    scale = np.sqrt((centred**2).sum(axis=0) * (target**2).mean())
    return np.abs(target @ centred) / np.maximum(scale, 1e-12)


def _threshold(n_tests: int) -> float:
    return float(-ndtri(FALSE_ALARMS / 2 / max(n_tests, 1)))


def _too_good(values: pd.DataFrame, outcome: Outcome) -> list[str]:
    event, ranks = outcome.event, values.rank(pct=True)
    matrix = np.nan_to_num((ranks - ranks.mean()).to_numpy())
    z = np.maximum(_z_scores(matrix, event), _z_scores(matrix, outcome.pooled().ranks[1]))
    warnings = []
    for position in np.argsort(-z)[:SHORTLIST]:
        if z[position] < _threshold(len(z)):
            break
        cells = values.iloc[:, position]
        known = cells.notna().to_numpy()
        risk, had_event = cells.to_numpy()[known], event[known]
        c_index = outcome.take(known).concordance(risk)
        auc = Pairs(~had_event, had_event).concordance(risk)
        if abs(c_index - 0.5) >= SUSPICIOUS_C - 0.5:
            finding = f"alone, its {outcome.terms.measure} is {max(c_index, 1 - c_index):.2f}"
        elif abs(auc - 0.5) >= SUSPICIOUS_AUC - 0.5:
            finding = f"alone, it tells who had the event with an AUC of {max(auc, 1 - auc):.2f}"
        else:
            continue
        warnings.append(
            f"{cells.name} predicts the outcome suspiciously well: {finding}. "
            "Leave it out unless it was known at baseline."
        )
    return warnings


def _telling_gaps(missing: pd.DataFrame, event: NDArray[np.bool_]) -> list[str]:
    missing = missing.loc[:, missing.sum().between(MIN_GROUP, len(missing) - MIN_GROUP)]
    matrix = missing.to_numpy(dtype=float)
    without = event @ matrix / matrix.sum(axis=0)
    recorded = event @ (1 - matrix) / (1 - matrix).sum(axis=0)
    gaps = np.abs(without - recorded)
    clear = _z_scores(matrix, event) >= _threshold(matrix.shape[1])
    telling = sorted(np.flatnonzero(clear & (gaps >= SUSPICIOUS_GAP)), key=lambda i: -gaps[i])
    if not telling:
        return []
    worst, names = telling[0], missing.columns[telling]
    return [
        f"Missingness tracks the outcome in {counted(len(names), 'feature')} "
        f"({listing(names, 5)}): {without[worst]:.0%} of patients with no value for "
        f"{names[0]} had the event, against {recorded[worst]:.0%} of the others. This can come "
        "from a change of panel or practice, or from values recorded only in survivors."
    ]
