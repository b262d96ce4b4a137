"""What several analyses show of genes: their sites, their pairs, and the atlas's ratios."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from ctcore.analyses.blocks import Block, Chart, Sentence, Table
from ctcore.atlas.findings import MOST_COMPARED
from ctcore.cohort.cohort import Cohort
from ctcore.figures.genes import cooccurrence_figure, lollipop_figure
from ctcore.lexicon.names import counted
from ctcore.lexicon.variants import CLASSES, SUBSTITUTION
from ctcore.markers.cooccurrence import FEWEST_CARRIERS, MOST_GENES, cooccurrence
from ctcore.markers.replication import (
    AGREES,
    DISAGREES,
    EACH_ALONE,
    UNCLEAR,
    Comparison,
    Replication,
    commonest_markers,
    replicate,
)
from ctcore.markers.variants import recorded, sites
from ctcore.privacy import SMALLEST_CELL, count_text, withheld
from ctcore.survival.wording import interval_text, p_number

COOCCURRENCE, REPLICATION = "Co-occurrence", "Does it replicate?"
MOST_PAIRS = 10


def lollipop(cohort: Cohort, gene: str, *, to_share: bool = True) -> list[Block]:
    """Sites with a handful of patients are drawn only if the figure is not `to_share`."""
    found, caption = sites(recorded(cohort), gene), f"Where {gene}'s mutations lie in the protein."
    if found.empty:
        return [
            Sentence(f"The file has no protein changes for {gene}, so it has no lollipop plot.")
        ]
    if to_share:
        found = found[found["patients"] >= SMALLEST_CELL]
        caption += f" Sites with fewer than {SMALLEST_CELL} patients are left out."
    if found.empty:
        return [Sentence(f"No site in {gene} is mutated in {SMALLEST_CELL} patients or more.")]
    return [Chart(partial(lollipop_figure, gene, found), "lollipop", caption, found)]


def pairs(cohort: Cohort) -> list[Block]:
    found = cooccurrence(cohort)
    if found.empty:
        return [Sentence(f"Co-occurrence needs two genes with {FEWEST_CARRIERS} carriers each.")]
    supported = found[found["supported"]]
    shown = found.head(max(len(supported), MOST_PAIRS))
    together = shown["both"] > shown["expected"]
    n_carriers = cohort.table[pd.unique(shown[["a", "b"]].to_numpy().ravel())].sum()

    def both_text(a: str, b: str, both: int) -> str:
        cells = [[both, n_carriers[a] - both], [n_carriers[b] - both, 0]]
        return count_text(both, hidden=bool(withheld(cells).any()))

    table = pd.DataFrame(
        {
            "Pair": shown["a"] + " and " + shown["b"],
            "Tendency": together.map({True: "together", False: "apart"}),
            "With both": [both_text(*pair) for pair in shown[["a", "b", "both"]].to_numpy()],
            "Expected": shown["expected"].map("{:.1f}".format),
            "p": shown["p"].map(p_number),
            "q": shown["q"].map(p_number),
            "Supported": shown["supported"].map({True: "yes", False: "no"}),
        }
    )
    n_together = int((together & shown["supported"]).sum())
    answer = (
        f"{counted(len(found), 'pair')} of genes tested: {n_together} clearly together and "
        f"{len(supported) - n_together} clearly apart, beyond what mutation burden explains. This "
        "says nothing of outcomes."
    )
    method = (
        f"Pairs of the {MOST_GENES} most often mutated genes have an exact test within strata of "
        "cancer type, of the number of genes assayed and of the number mutated, at a false "
        "discovery rate of 5%. Subtypes of one cancer can still make genes go together."
    )
    chart = Chart(
        partial(cooccurrence_figure, supported), "co-occurrence", "Supported pairs.", table
    )
    return [
        Sentence(answer),
        *([chart] if len(supported) else []),
        Table(table, "co-occurrence pairs", "The leading pairs."),
        Sentence(method, "legend"),
    ]


def replicated(cohort: Cohort, markers: Sequence[str] = ()) -> Replication:
    """Of these markers, or else of the cohort's commonest genes with their hotspots and classes."""
    variants = "|".join([SUBSTITUTION, *CLASSES])
    return replicate(cohort, markers or commonest_markers(cohort, MOST_COMPARED, variants))


def replication(cohort: Cohort, markers: Sequence[str] = ()) -> list[Block]:
    found = replicated(cohort, markers)
    if not found.rows:
        return [Sentence(str(notice)) for notice in found.notices]
    table = pd.DataFrame(
        {
            "Comparing": _compared(row),
            "Here (95% CI)": interval_text(row.here),
            "There (95% CI)": interval_text(row.there),
            "Verdict": row.verdict,
            "Atlas's patients": row.source,
            "Carriers there": _carriers(row),
        }
        for row in found.rows
    )
    by_verdict = table.groupby("Verdict")["Comparing"].unique()
    answer = " ".join(
        f"{verdict}: {'; '.join(by_verdict[verdict])}."
        for verdict in (AGREES, DISAGREES)
        if verdict in by_verdict
    )
    caption = (
        "Unadjusted hazard ratios, here and for death in the atlas's patients with "
        f"{found.cancer}. “{AGREES}”: both intervals exclude 1, on the same side. “{DISAGREES}”: "
        f"they do not overlap. “{UNCLEAR}”: neither holds. None allows for the number of rows."
    )
    return [
        Sentence(answer or "The atlas neither confirms nor contradicts this."),
        *found.notices,
        Table(table, "replication", caption),
    ]


def _carriers(row: Comparison) -> str:
    return f"{'about ' if row.rounded else ''}{row.n_carriers:,} of {row.n_patients:,}"


def _compared(row: Comparison) -> str:
    return f"{row.marker}{', beyond' if row.against == EACH_ALONE else ' against'} {row.against}"
