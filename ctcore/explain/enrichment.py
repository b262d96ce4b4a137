"""Whether a gene set scores higher than genes that are mutated as often."""

import numpy as np
import pandas as pd

from ctcore.explain.gene_sets import ALL_GENES, FeatureSets, GeneSets, feature_sets, own_gene_sets
from ctcore.explain.results import Explanation
from ctcore.survival.arrays import Floats
from ctcore.survival.significance import q_values

FEWEST_GENES = 3
N_PERMUTATIONS = 4999
OUTCOMES, OF_MODEL = "cox", ("importance", "impact", "effect", "vis", "vis_carriers")
COLUMNS = ["set", "n_genes", "excess", "p"]


def scores_of(explanation: Explanation) -> list[str]:
    """The columns that sets can be ranked by, the usual one first."""
    return [OUTCOMES, *(name for name in OF_MODEL if explanation.ranking[name].notna().any())]


def enrichment(
    explanation: Explanation, score: str = OUTCOMES, gene_sets: GeneSets | None = None
) -> pd.DataFrame:
    """Test each set with FEWEST_GENES genes inside and outside it, smallest p-value first.

    `score` is a column of the ranking. By default it is the estimate from the cohort's outcomes
    alone, which counts by its size in standard errors. `excess` is how many
    percentiles higher the set's genes rank than the others, at the same mutation frequency.
    """
    genes, sets = _compared(explanation, score, gene_sets)
    scores = genes[score].abs() if score in ("effect", OUTCOMES) else genes[score]
    if score == OUTCOMES:
        scores /= genes["cox_high"] - genes["cox_low"]
    frequency = genes["frequency"].fillna(1).to_numpy()
    rows = [
        (name, mask.sum(), *excess_test(scores.to_numpy(), frequency, mask))
        for name, mask in sets.items()
        if not _obstacle(mask)
    ]
    result = pd.DataFrame(rows, columns=COLUMNS).astype({"p": float})
    return result.assign(q=q_values(result["p"].to_numpy())).sort_values("p", ignore_index=True)


def skipped_sets(
    explanation: Explanation, score: str = OUTCOMES, gene_sets: GeneSets | None = None
) -> pd.DataFrame:
    """The sets that `enrichment` does not test, and why."""
    _, sets = _compared(explanation, score, gene_sets)
    rows = [(name, mask.sum(), why) for name, mask in sets.items() if (why := _obstacle(mask))]
    return pd.DataFrame(rows, columns=["set", "n_genes", "reason"])


def _compared(
    explanation: Explanation, score: str, gene_sets: GeneSets | None
) -> tuple[pd.DataFrame, FeatureSets]:
    """The ranking's rows for the genes that take part, and every set's mask over those."""
    chosen = own_gene_sets() if gene_sets is None else gene_sets
    sets = feature_sets(explanation.features, chosen)
    table = explanation.ranking.set_index("feature").loc[list(explanation.labels)]
    # A gene that some members filtered out scores low for that reason alone. After transfer, those
    # are the genes that the starting model lacked, and so seldom the well-known ones.
    comparable = table[score].notna() & ((table["used"] == 1) | (score == OUTCOMES))
    genes, none = sets.get(ALL_GENES, False) & comparable.to_numpy(), np.zeros(len(table), bool)
    return table[genes], {name: sets.get(name, none)[genes] for name in chosen}


def _obstacle(inside: np.ndarray) -> str | None:
    for side, mask in (("inside", inside), ("outside", ~inside)):
        if mask.sum() < FEWEST_GENES:
            return f"Fewer than {FEWEST_GENES} of the compared genes are {side} it"
    return None


def excess_test(scores: Floats, frequency: Floats, inside: np.ndarray) -> tuple[float, float]:
    """Regress ranks on membership and a curve of frequency. One-sided, by permuting residuals."""
    rank, often = (pd.Series(x).rank().to_numpy() / len(x) for x in (scores, frequency))
    curve = np.vander(often, 3)
    both = np.column_stack([100 * rank, inside])
    residual, member = (both - curve @ np.linalg.lstsq(curve, both)[0]).T
    if np.allclose(member, 0):
        return np.nan, np.nan
    shuffled = np.random.default_rng(0).permuted(np.tile(residual, (N_PERMUTATIONS, 1)), axis=1)
    as_large = (shuffled @ member >= residual @ member - 1e-9).sum()
    return residual @ member / (member @ member), (1 + as_large) / (1 + N_PERMUTATIONS)
