"""Whether the ratio of a gene, a variant or a pair is found again in the atlas's other patients.

A marker is named as in a rule: `STK11`, `KRAS:G12C` or `KEAP1 and STK11`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ctcore.atlas.findings import TREATMENTS, Findings
from ctcore.bundle import bundled
from ctcore.cohort.cohort import Cohort
from ctcore.cohort.summary import commonest_genes
from ctcore.lexicon.cancers import patient_types
from ctcore.lexicon.genes import current_symbol
from ctcore.lexicon.names import listing
from ctcore.markers.inference import interval_json
from ctcore.markers.variants import carriers, common_variants, recorded
from ctcore.notices import Notice
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.arrays import Floats
from ctcore.survival.concordance import Estimate
from ctcore.survival.wording import Interval
from ctcore.training.recognition.registry import known_ids, registry_of

AGREES, DISAGREES, UNCLEAR = "Replicates", "Disagrees", "Cannot say"
WILD_TYPE, OTHERS = "wild type", "the gene's other alterations"
NEITHER, EACH_ALONE = "neither", "their separate effects"
AND = " and "
# The atlas's studies whose patients have each registry's ids.
STUDIES = {"MSK-IMPACT": "Samstein|MSK-IMPACT", "TCGA": "TCGA"}
ONE_CANCER = 0.9
MARKERS_FILE = "markers.csv"


@dataclass(frozen=True)
class MarkerRatio:
    """A marker's ratio in one cohort."""

    against: str
    ratio: Interval
    n_carriers: int
    n_patients: int


@dataclass(frozen=True)
class Comparison:
    """The counts are the atlas's. They are rounded, but for a whole gene."""

    marker: str
    against: str
    here: Interval
    there: Interval
    source: str
    n_carriers: int
    n_patients: int

    @property
    def verdict(self) -> str:
        here, there = self.here, self.there
        if (here.low > 1 and there.low > 1) or (here.high < 1 and there.high < 1):
            return AGREES
        return DISAGREES if here.low > there.high or here.high < there.low else UNCLEAR

    @property
    def rounded(self) -> bool:
        return ":" in self.marker or AND in self.marker

    def to_json(self) -> dict[str, Any]:
        counts = {"carriers": self.n_carriers, "patients": self.n_patients}
        return {
            "marker": self.marker,
            "against": self.against,
            "here": interval_json(self.here, "hazard_ratio"),
            "atlas": interval_json(self.there, "hazard_ratio") | counts | {"source": self.source},
            "verdict": self.verdict,
        }


@dataclass(frozen=True)
class Replication:
    """Without any `rows`, the one notice says why."""

    cancer: str | None
    rows: list[Comparison]
    notices: list[Notice]

    def to_json(self) -> dict[str, Any]:
        rows = [row.to_json() for row in self.rows]
        return {"cancer": self.cancer, "comparisons": rows, "notices": self.notices}


def replicate(cohort: Cohort, markers: Sequence[str]) -> Replication:
    """Each marker beside the atlas's ratio for each treatment, without the cohort's own studies."""
    if cohort.simulated or not (cohort.has_outcome and cohort.outcome.timed):
        return _cannot("Only real patients' times to an event can be set beside the atlas.")
    shares = patient_types(cohort.table, cohort.labels).value_counts() / len(cohort)
    if shares.empty or shares.iloc[0] < ONE_CANCER:
        return _cannot(
            "Replication needs patients of one cancer type, and a column that names it. On the "
            "Atlas page, you can choose a type yourself."
        )
    cancer, ratios = str(shares.index[0]), _shipped_ratios()
    registries = sorted(STUDIES.keys() & set(map(registry_of, known_ids(cohort))))
    ratios = ratios[(ratios["cancer"] == cancer) & ratios["crude"].notna()]
    for registry in registries:
        ratios = ratios[~ratios["study"].str.contains(STUDIES[registry])]
    ratios = ratios.sort_values("patients", ascending=False, kind="stable")
    ratios = ratios.drop_duplicates(["marker", "against", "treatment"])
    rows = []
    for marker in markers:
        found = ratios[ratios["marker"] == atlas_name(marker)]
        for here in contrasts(cohort, marker) if len(found) else ():
            for row in found[found["against"] == here.against].to_dict("records"):
                there = Estimate(row["crude"], row["crude_low"], row["crude_high"])
                source = f"{row['study']}, {TREATMENTS[row['treatment']]}"
                counts = row["carriers"], row["patients"]
                rows.append(Comparison(marker, here.against, here.ratio, there, source, *counts))
    if not rows:
        return _cannot(
            f"Too few carriers, here or among the atlas's other patients with {cancer}, to say "
            "whether this replicates."
        )
    said = (
        f"Your ids are of {listing(registries)}, so the atlas's studies from there are left out."
        if registries
        else "If your patients are from MSK-IMPACT or TCGA under other ids, this is no replication."
    )
    notices = [Notice("atlas_studies", said, level="note")]
    if cohort.reading.variants:
        said = "The atlas counts every protein-changing mutation, and this cohort other classes."
        notices.append(Notice("atlas_classes", said))
    return Replication(cancer, rows, notices)


def commonest_markers(cohort: Cohort, n_genes: int, variants: str = ".*") -> list[str]:
    """The most often mutated genes, each followed by those of its common variants that match."""
    genes = [feature.name for feature in commonest_genes(cohort, n_genes)]
    common = list(common_variants(cohort, genes))
    markers = []
    for gene in genes:
        markers += [gene, *filter(re.compile(f"{re.escape(gene)}:({variants})").fullmatch, common)]
    return markers


def contrasts(cohort: Cohort, marker: str, fewest: int = SMALLEST_CELL) -> Iterator[MarkerRatio]:
    """The marker's unadjusted ratios, where each of their groups has so many patients."""
    for against, x, *beside in _designs(cohort, marker):
        known = ~np.isnan(x)
        cells = np.unique(np.column_stack([x, *beside])[known], axis=0, return_counts=True)[1]
        if len(cells) == 2 ** max(len(beside), 1) and cells.min() >= fewest:
            covariates = np.column_stack(beside)[known] if beside else None
            ratio = cohort.outcome.take(known).ratio(x[known], covariates)
            yield MarkerRatio(against, ratio, int(x[known].sum()), int(known.sum()))


def _designs(cohort: Cohort, marker: str) -> list[tuple[str, Floats, *tuple[Floats, ...]]]:
    """What each ratio is against, its 0/1 column with NaN for the others, and any beside it."""
    if AND in marker:
        a, b = cohort.against_wild_type(marker.split(AND)).to_numpy(float).T
        return [(NEITHER, np.where(a == b, a, np.nan)), (EACH_ALONE, a * b, a, b)]
    gene, _, variant = marker.partition(":")
    if not variant:
        return [(WILD_TYPE, cohort.against_wild_type([gene])[gene].to_numpy(float))]
    alterations = recorded(cohort)
    has, altered = carriers(alterations, gene, variant), alterations.altered([gene])[:, 0]
    return [
        (against, np.where((has == 1) | (altered == state), has, np.nan))
        for state, against in enumerate([WILD_TYPE, OTHERS])
    ]


def atlas_name(marker: str) -> str:
    """With current symbols, and a pair in alphabetical order."""
    return marker if ":" in marker else AND.join(sorted(map(current_symbol, marker.split(AND))))


def _cannot(reason: str) -> Replication:
    return Replication(None, [], [Notice("no_replication", reason, level="note")])


@cache
def _shipped_ratios() -> pd.DataFrame:
    folder = bundled("models") / "atlas"
    genes = Findings.load(folder).genes.rename(columns={"gene": "marker"})
    return pd.concat([genes.assign(against=WILD_TYPE), pd.read_csv(folder / MARKERS_FILE)])
