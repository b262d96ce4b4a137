"""Which genes an assay covered, where its list of mutations is all there is to go by."""

from collections.abc import Collection

import pandas as pd

from ctcore.lexicon.genes import cancer_genes

# So many genes, or calls, are enough to tell what kind of assay gave them.
FEWEST_TO_TELL = 20
# An exome's mutations fall mostly outside the genes that cancer panels cover.
EXOME_SHARE = 0.75
# With fewer of its calls in genes that it names just once, a list has shown nearly all its genes.
SINGLES_SHARE = 0.1


def covered_genes(
    calls: pd.DataFrame, wanted: Collection[str], *, same_assay: bool
) -> frozenset[str]:
    """The genes that the calls name, and a model's `wanted` ones if those were assayed too.

    They were if the calls look like an exome's. If the `same_assay` as the model's is expected,
    they also were unless the calls plainly come from a much smaller panel.
    """
    counts = calls.dropna(subset="gene").drop_duplicates(["sample", "gene"])["gene"].value_counts()
    outside = ~counts.index.isin(cancer_genes())
    exome = len(counts) >= FEWEST_TO_TELL and outside.mean() > EXOME_SHARE
    complete = counts.sum() >= FEWEST_TO_TELL and (counts == 1).sum() < SINGLES_SHARE * counts.sum()
    small_panel = complete and 2 * counts.index.isin(wanted).sum() < len(wanted)
    if exome or (same_assay and not small_panel):
        return frozenset([*counts.index, *wanted])
    return frozenset(counts.index)
