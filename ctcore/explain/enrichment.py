"""Whether a gene set scores higher than genes that are mutated as often."""

import numpy as np
import pandas as pd
from scipy import stats

from ctcore.explain.gene_sets import ALL_GENES, CLINICAL, GeneSets, feature_sets
from ctcore.explain.results import Explanation
from ctcore.explain.support import adjusted
from ctcore.survival.arrays import Floats

FEWEST_GENES = 3
N_PERMUTATIONS = 4999
COLUMNS = ["set", "n_genes", "excess", "p"]


def usual_score(explanation: Explanation) -> str:
    """Held-out importance where there is any: VIS can favour a set without any outcome."""
    return "importance" if explanation.ranking["importance"].notna().any() else "effect"


def enrichment(
    explanation: Explanation, score: str | None = None, gene_sets: GeneSets | None = None
) -> pd.DataFrame:
    """Test each set with FEWEST_GENES genes inside and outside it, smallest p-value first.

    `score` is a column of the ranking, and a signed effect counts by its size. `excess` is how many
    percentiles higher the set's genes rank than the others, at the same mutation frequency.
    """
    score = score or usual_score(explanation)
    sets = feature_sets(explanation.features, gene_sets)
    table = explanation.ranking.set_index("feature").loc[list(explanation.labels)]
    # A gene that some members filtered out scores low for that reason alone. After transfer, those
    # are the genes that the starting model lacked, and so seldom the well-known ones.
    comparable = table[score].notna() & (table.get("used", 1) == 1)
    genes = sets.pop(ALL_GENES, False) & comparable.to_numpy()
    inside = {
        name: mask[genes]
        for name, mask in sets.items()
        if name != CLINICAL and FEWEST_GENES <= mask[genes].sum() <= genes.sum() - FEWEST_GENES
    }
    scores = table[score][genes].abs() if score == "effect" else table[score][genes]
    frequency = table["frequency"][genes].fillna(1).to_numpy()
    rows = [
        (name, mask.sum(), *excess_test(scores.to_numpy(), frequency, mask))
        for name, mask in inside.items()
    ]
    result = pd.DataFrame(rows, columns=COLUMNS).astype({"p": float})
    return result.assign(q=adjusted(result["p"].to_numpy())).sort_values("p", ignore_index=True)


def excess_test(scores: Floats, frequency: Floats, inside: np.ndarray) -> tuple[float, float]:
    """Regress ranks on membership and a curve of frequency. One-sided, by permuting residuals."""
    rank, often = (stats.rankdata(x) / len(x) for x in (scores, frequency))
    curve = np.vander(often, 3)
    both = np.column_stack([100 * rank, inside])
    residual, member = (both - curve @ np.linalg.lstsq(curve, both)[0]).T
    if np.allclose(member, 0):
        return np.nan, np.nan
    shuffled = np.random.default_rng(0).permuted(np.tile(residual, (N_PERMUTATIONS, 1)), axis=1)
    as_large = (shuffled @ member >= residual @ member - 1e-9).sum()
    return residual @ member / (member @ member), (1 + as_large) / (1 + N_PERMUTATIONS)
