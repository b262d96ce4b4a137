"""Which genes are altered together, or seldom together, beyond what their burden explains.

If a patient's burden alone drives both, then among those with the same number of altered genes
beside A, having B among them says nothing of A. So the patients are compared within strata of that
number, of the number assayed and of cancer type. Each pair is tested both ways round.
"""

from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from ctcore.cohort.cohort import Cohort
from ctcore.lexicon.cancers import patient_types
from ctcore.survival.arrays import Floats, Rows
from ctcore.survival.significance import LEVEL, q_values

MOST_GENES, FEWEST_CARRIERS = 20, 10
# Burdens within this factor of each other share a stratum. Up to about 10, each has its own.
BURDEN_STEP = 1.1
COLUMNS = ["a", "b", "patients", "both", "expected", "p"]


def cooccurrence(cohort: Cohort) -> pd.DataFrame:
    """A row for each pair of the most often mutated genes, the smallest `p` first.

    `both` patients have the two, where `expected` would by chance. `q` allows for all the pairs.
    """
    # Neighbours on a chromosome are gained and lost together, so copy numbers take no part.
    names = [f.name for f in cohort.features if f.gene and not f.name.endswith(("_AMP", "_DEL"))]
    flags = cohort.table[names]
    counts, burden = flags.sum(), flags.sum(axis=1).to_numpy(float)
    enough = (counts >= FEWEST_CARRIERS) & (flags.count() - counts >= FEWEST_CARRIERS)
    genes = {
        name: flags[name].to_numpy(float) for name in counts[enough].nlargest(MOST_GENES).index
    }
    alike = pd.factorize(
        patient_types(cohort.table, cohort.labels).fillna("") + flags.count(axis=1).astype(str)
    )[0]
    strata = {}
    for name, cells in genes.items():
        level = (np.log1p(burden - np.nan_to_num(cells)) / np.log(BURDEN_STEP)).astype(int)
        strata[name] = pd.factorize(level * len(alike) + alike)[0]
    rows = []
    for a, b in combinations(genes, 2):
        known = ~np.isnan(genes[a] + genes[b])
        first, second = genes[a][known], genes[b][known]
        p, expected = max(_test(first, second, strata[name][known]) for name in (a, b))
        rows.append((a, b, int(known.sum()), int(first @ second), expected, p))
    pairs = pd.DataFrame(rows, columns=COLUMNS).sort_values("p", kind="stable", ignore_index=True)
    q = q_values(pairs["p"].to_numpy(float))
    return pairs.assign(q=q, supported=q < LEVEL)


def _test(first: Floats, second: Floats, stratum: Rows) -> tuple[float, float]:
    """The two-sided p of the exact conditional test over the strata, and the expected overlap."""
    n, n_first, n_second = (
        np.bincount(stratum, weights).astype(int) for weights in (None, first, second)
    )
    least, most = np.maximum(n_first + n_second - n, 0), np.minimum(n_first, n_second)
    free = most > least
    overlaps = least[free, None] + np.arange((most - least).max(initial=0) + 1)
    sizes = n[free, None], n_first[free, None], n_second[free, None]
    each = np.exp(scipy.stats.hypergeom.logpmf(overlaps, *sizes))
    chances = reduce(np.convolve, (np.trim_zeros(row, "b") for row in each), np.ones(1))
    seen = int(first @ second) - least.sum()
    p = 2 * min(chances[: seen + 1].sum(), chances[seen:].sum())
    return min(float(p), 1.0), float(n_first @ (n_second / n.clip(min=1)))
