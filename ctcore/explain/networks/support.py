"""Whether outcomes back an interaction: product-term tests, which ignore the transformer.

The regression is the outcome's own: Cox's, Fine and Gray's, or a logistic one.

A product of two genes can stand in for a third gene that goes with them, or for the curve of a
number. So every test allows for the main effects of all the features, not only the pair's.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.explain.risk.burden import BURDEN
from ctcore.explain.risk.contrasts import Contrast, contrast_of
from ctcore.lexicon.names import words
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats
from ctcore.survival.concordance import Z_95
from ctcore.survival.regression.likelihood import Fit, Likelihood, fit_ridge
from ctcore.survival.resampling import normal_interval
from ctcore.survival.significance import LEVEL, q_values
from ctcore.training.schema import MIN_PATIENTS, Schema, Values

MIN_EVENTS = 5
# Prior precisions: a light one keeps the model of all main effects estimable in a small cohort.
MAIN_PENALTY, NO_PENALTY = 1.0, 1e-4
# A pair with a larger p-value cannot be supported, and keeps its quick estimate.
REFIT_BELOW = 0.1
MOST_IN_FULL = 10
# With fewer, a regression on everything inflates its estimates, so each feature gets its own.
FEWEST_EVENTS_PER_TERM = 3
# Columns that correlate more closely are taken to be one measurement.
SAME_ABOVE = 0.9
CONFOUNDERS = (BURDEN, r"(cancer|tumou?r) type$")
COX_COLUMNS = ["cox", "cox_low", "cox_high"]


@dataclass(frozen=True, eq=False)
class OutcomeTests:
    """Log ratios on the scale of the contrasts, with 95% limits. NaN is not tested.

    `main` is indexed by a feature's column and the high value, and has each level of a category.
    `pairs` has a row for each pair of contrasts, in `np.triu_indices` order.
    """

    main: pd.DataFrame
    pairs: pd.DataFrame


def confounders(cohort: Cohort) -> Floats:
    """Terms for TMB and cancer type, where the file has them, as features or not."""
    features = []
    for pattern in CONFOUNDERS:
        for name in cohort.table:
            if any(re.search(pattern, words(text)) for text in (name, cohort.label_of(name))):
                numeric = (
                    pd.api.types.is_numeric_dtype(cohort.table[name]) and "type" not in pattern
                )
                features.append(Feature(name, "number" if numeric else "category", name))
                break
    schema = Schema.of(replace(cohort, features=tuple(features)))
    values = schema.values(cohort.table)
    found = (contrast_of(schema, values, column) for column in range(len(features)))
    return np.hstack([values[:, :0], *(_terms(contrast, values) for contrast in found if contrast)])


def outcome_tests(
    contrasts: Sequence[Contrast],
    values: Values,
    outcome: Outcome,
    adjust_for: Floats,
    burdens: Collection[str] = (),
    variants: Sequence[Contrast] = (),
) -> OutcomeTests:
    """Test each pair whose four combinations all have MIN_EVENTS events, and as many responders.

    The pair's main effects and the columns of `adjust_for` are fitted afresh in each test, and the
    other main effects enter as an offset. `q` is Benjamini and Hochberg's, over all tested pairs.
    The strongest of those that pass get their estimate from one regression on everything. The main
    effects of the features named in `burdens` do not allow for the genes, which they count.
    A gene's `variants` are fitted together among its carriers, beyond those, and are in no pair.
    """
    terms = [_terms(contrast, values) for contrast in contrasts]
    design = np.hstack(terms)
    null = fit_ridge(design, outcome.likelihood, penalty=MAIN_PENALTY)
    offset = design @ null.coefficients
    starts = np.cumsum([0, *(block.shape[1] for block in terms[:-1])])
    places = {
        (contrast.column, high): start + step
        for contrast, start in zip(contrasts, starts, strict=True)
        for step, high in enumerate(_highs(contrast, values))
    }
    main = _limits(null)
    crowded = outcome.n_informative < FEWEST_EVENTS_PER_TERM * design.shape[1]
    clinical = [
        block
        for contrast, block in zip(contrasts, terms, strict=True)
        if not (contrast.feature.gene or contrast.feature.name in burdens)
    ]
    for contrast, block, start in zip(contrasts, terms, starts, strict=True):
        if crowded or contrast.feature.name in burdens:
            others = adjust_for if crowded else np.hstack([design[:, :0], *clinical])
            main[start : start + block.shape[1]] = _beside(block, others, outcome.likelihood)

    needed = outcome.informative.values()
    sides = [contrast.side(values) for contrast in contrasts]

    def of_pair(a: int, b: int) -> Floats:
        return np.column_stack([terms[a][:, 0] * terms[b][:, 0], terms[a], terms[b], adjust_for])

    rows = []
    for a, b in combinations(range(len(contrasts)), 2):
        cell = 2 * sides[a] + sides[b]
        known = ~np.isnan(cell)
        result: tuple[float, ...] = (np.nan,) * 4
        counts = [np.bincount(cell[known & mask].astype(int), minlength=4) for mask in needed]
        if np.min(counts) >= MIN_EVENTS:
            x = of_pair(a, b)
            likelihood = (outcome if known.all() else outcome.take(known)).likelihood
            result = _one_step(x[known], likelihood, offset[known])
            if result[-1] < REFIT_BELOW:
                result = _refitted(x[known], likelihood, offset[known])
        rows.append((*result, (cell == 3).sum()))
    pairs = pd.DataFrame(rows, columns=[*COX_COLUMNS, "p", "n_both"]).astype({"p": float})
    pairs["q"] = q_values(pairs["p"].to_numpy())
    order = list(combinations(range(len(contrasts)), 2))
    for row in pairs[pairs["q"] < LEVEL].nsmallest(MOST_IN_FULL, "p").index:
        a, b = order[row]
        known = ~np.isnan(sides[a] + sides[b])
        others = np.hstack([design[:, :0], *terms[:a], *terms[a + 1 : b], *terms[b + 1 :]])
        likelihood = outcome.take(known).likelihood
        pairs.loc[row, COX_COLUMNS] = _in_full(of_pair(a, b)[known], others[known], likelihood)
    index = pd.MultiIndex.from_tuples(places)
    tables = [pd.DataFrame(main[list(places.values())], index, COX_COLUMNS)]
    for gene in dict.fromkeys(variant.feature.variant_of for variant in variants):
        columns = [variant.column for variant in variants if variant.feature.variant_of == gene]
        tables.append(_among_carriers(values, columns, outcome, 0 * offset if crowded else offset))
    return OutcomeTests(pd.concat(tables), pairs)


def _among_carriers(
    values: Values, columns: list[int], outcome: Outcome, offset: Floats
) -> pd.DataFrame:
    known = ~np.isnan(values[:, columns]).any(axis=1)
    x, likelihood = values[known][:, columns].astype(float), outcome.take(known).likelihood
    fit = fit_ridge(x, likelihood, penalty=MAIN_PENALTY, offset=offset[known])
    return pd.DataFrame(_limits(fit), pd.MultiIndex.from_product([columns, [1.0]]), COX_COLUMNS)


def _beside(block: Floats, others: Floats, likelihood: Likelihood) -> Floats:
    """[columns, 3]: one feature's coefficients and limits, beside the `others` that it is not."""
    n, x = block.shape[1], np.hstack([block, others])
    alike = pd.DataFrame(x).corr().abs().iloc[n:, :n].max(axis=1).to_numpy() > SAME_ABOVE
    fit = fit_ridge(np.hstack([block, others[:, ~alike]]), likelihood, penalty=MAIN_PENALTY)
    return _limits(fit)[:n]


def _one_step(x: Floats, likelihood: Likelihood, offset: Floats) -> tuple[float, ...]:
    """The score test of the first column, with the estimate from one Newton step."""
    score, information = likelihood.derivatives(x, offset)
    row = np.linalg.inv(information + NO_PENALTY * np.eye(len(score)))[0]
    coefficient, error = row @ score, np.sqrt(row[0])
    return (*astuple(normal_interval(coefficient, error)), chdtrc(1, (coefficient / error) ** 2))


def _refitted(x: Floats, likelihood: Likelihood, offset: Floats) -> tuple[float, ...]:
    """The first column's coefficient, its limits and its p-value.

    With few events any one test can overstate the evidence, so this takes the larger p-value of
    Wald's test and the likelihood ratio's.
    """
    fit = fit_ridge(x, likelihood, penalty=NO_PENALTY, offset=offset)
    without = fit_ridge(x[:, 1:], likelihood, penalty=NO_PENALTY, offset=offset)
    coefficient, error = fit.coefficients[0], np.sqrt(fit.covariance[0, 0])
    ratio = max(2 * (fit.log_likelihood - without.log_likelihood), 0)
    return (*_limits(fit)[0], chdtrc(1, min((coefficient / error) ** 2, ratio)))


def _in_full(x: Floats, others: Floats, likelihood: Likelihood) -> Floats:
    """The first column's coefficient and limits, with the `others` lightly penalised beside `x`.

    An offset that was fitted without a real interaction is too flat, and draws it towards zero.
    """
    penalty = np.repeat([NO_PENALTY, MAIN_PENALTY], [x.shape[1], others.shape[1]])
    return _limits(fit_ridge(np.hstack([x, others]), likelihood, penalty=penalty))[0]


def _limits(fit: Fit) -> Floats:
    """[columns, 3]: each coefficient and its 95% limits."""
    errors = np.sqrt(fit.covariance.diagonal())
    return fit.coefficients[:, None] + np.outer(errors, [0, -Z_95, Z_95])


def _highs(contrast: Contrast, values: Values) -> list[float]:
    """The contrast's high value, and a category's other levels that enough patients have."""
    if contrast.feature.kind != "category":
        return [contrast.high]
    cells = values[:, contrast.column]
    levels, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    others = set(levels[counts >= MIN_PATIENTS].tolist()) - {contrast.low, contrast.high}
    return [contrast.high, *sorted(others)]


def _terms(contrast: Contrast, values: Values) -> Floats:
    """A feature's columns in a regression. The first rises by one from `low` to `high`."""
    cells = values[:, contrast.column]
    known = ~np.isnan(cells)
    if contrast.feature.kind == "category":
        columns = [cells == level for level in _highs(contrast, values)]
    elif contrast.feature.kind == "flag":
        columns = [np.where(known, cells, cells[known].mean())]
    else:
        scores = np.nan_to_num(contrast.position(values, values) - 0.5)
        columns = [scores, scores**2] if len(np.unique(cells[known])) > 2 else [scores]
    if contrast.feature.kind != "flag" and (~known).sum() >= MIN_PATIENTS:
        columns.append(~known)
    return np.column_stack(columns).astype(float)
