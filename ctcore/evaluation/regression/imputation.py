"""Multiple imputation by chained equations, with predictive mean matching.

Each gap takes the value of a patient with a like prediction, so it is always a possible one. The
predictors are the other terms and the outcome: how follow-up ended, and the cumulative hazard by
then (White and Royston 2009). Each regression is fitted to a bootstrap sample, which also gives
the donors, so that the imputations differ by as much as the data leave open.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import scipy

from ctcore.evaluation.regression.terms import Term, product
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Mask

N_ROUNDS, N_DONORS = 5, 5
RIDGE = 1e-5
# Of a standard deviation. Without it, patients with tied predictions would share five donors.
JITTER = 1e-6


def imputed(
    outcome: Outcome, terms: Sequence[Term], n_imputations: int, interaction: Sequence[int] = ()
) -> Iterator[list[Floats]]:
    """Each completed cohort, as every term's values. `interaction` has two terms' positions."""
    random = np.random.default_rng(0)
    fate = np.column_stack([_indicators(outcome.endings()), outcome.event - outcome.residuals()])
    fixed = fate if outcome.strata is None else np.hstack([fate, _indicators(outcome.strata)])
    gaps = {place: ~term.known for place, term in enumerate(terms) if not term.known.all()}
    partner = dict(zip(interaction, interaction[::-1], strict=True))
    for _ in range(n_imputations):
        values = [term.values.copy() for term in terms]
        for place, gap in gaps.items():
            values[place][gap] = random.choice(values[place][~gap], gap.sum())
        designs = [term.design(filled) for term, filled in zip(terms, values, strict=True)]
        for place in list(gaps) * (N_ROUNDS if len(gaps) > 1 else 1):
            predictors = [fixed, *designs[:place], *designs[place + 1 :]]
            if place in partner:
                predictors.append(product(designs[partner[place]], fate))
            elif interaction:
                predictors.append(product(*(designs[part] for part in interaction)))
            donors = _donors(np.hstack(predictors), designs[place], gaps[place], random)
            values[place][gaps[place]] = values[place][donors]
            designs[place] = terms[place].design(values[place])
        yield values


def _donors(x: Floats, target: Floats, gap: Mask, random: np.random.Generator) -> np.ndarray:
    """For each gap, one of the patients whose predicted `target` columns are nearest."""
    sample = random.choice(np.flatnonzero(~gap), (~gap).sum())
    centre, seen = x[sample].mean(axis=0), target[sample]
    known, wanted = x[sample] - centre, x[gap] - centre
    gram = known.T @ known
    ridge = np.diag(RIDGE * gram.diagonal() + (gram.diagonal() < RIDGE**2))
    slopes = np.linalg.solve(gram + ridge, known.T @ seen)
    spread = seen.std(axis=0)
    slopes /= np.where(spread > 0, spread, 1.0)
    offered, asked = (random.normal(part @ slopes, JITTER) for part in (known, wanted))
    ranks = np.arange(min(N_DONORS, len(sample))) + 1
    nearest = scipy.spatial.KDTree(offered, balanced_tree=False).query(asked, ranks)[1]
    return sample[nearest[np.arange(len(asked)), random.integers(len(ranks), size=len(asked))]]


def _indicators(labels: np.ndarray) -> Floats:
    return pd.get_dummies(labels, drop_first=True).to_numpy(dtype=float)
