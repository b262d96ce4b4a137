"""Rebuild the atlas's ratios of variants and pairs: python -m models.markers FOLDER_OF_STUDIES"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ctcore.atlas.corpus import types_of
from ctcore.atlas.genes import FEWEST_EVENTS
from ctcore.atlas.studies import list_studies
from ctcore.cohort.cohort import Cohort
from ctcore.lexicon.cancers import cancer_types
from ctcore.markers.replication import AND, MARKERS_FILE, atlas_name, commonest_markers, contrasts
from ctcore.markers.variants import recorded
from ctcore.privacy import SMALLEST_CELL

HERE = Path(__file__).parent
# Of each study's cancer type, the atlas has the variants and the pairs of so many genes.
MOST_GENES, FEWEST_IN_PAIRS_CELL = 20, 10


def marker_ratios(cohort: Cohort) -> Iterator[dict[str, Any]]:
    """The rows of `MARKERS_FILE` for one study's patients of one cancer type.

    Counts are rounded, or else a gene's less its variants' could tell of a handful of patients.
    """
    markers = commonest_markers(cohort, MOST_GENES)
    genes = [marker for marker in markers if ":" not in marker]
    flags = replace(cohort, table=cohort.against_wild_type(genes), alterations=None)
    wanted = [(cohort, marker, SMALLEST_CELL) for marker in markers if marker not in genes]
    wanted += [(flags, AND.join(pair), FEWEST_IN_PAIRS_CELL) for pair in combinations(genes, 2)]
    for patients, marker, fewest in wanted:
        for found in contrasts(patients, marker, fewest):
            yield {
                "marker": atlas_name(marker),
                "against": found.against,
                "patients": SMALLEST_CELL * round(found.n_patients / SMALLEST_CELL),
                "carriers": SMALLEST_CELL * round(found.n_carriers / SMALLEST_CELL),
                "crude": found.ratio.value,
                "crude_low": found.ratio.low,
                "crude_high": found.ratio.high,
            }


def build(data: str) -> None:
    rows = []
    for study in list_studies([HERE / "atlas.toml"], Path(data)):
        cohort = study.cohort()
        types = types_of(study, cohort)
        for cancer in np.intersect1d(types, cancer_types()):
            part = cohort.take(types == cancer)
            part = replace(part, alterations=recorded(part))
            if part.outcome.n_events >= FEWEST_EVENTS:
                context = {"cancer": cancer, "treatment": study.treatment, "study": study.name}
                rows += [context | row for row in marker_ratios(part)]
    path = HERE / "atlas" / MARKERS_FILE
    pd.DataFrame(rows).dropna().to_csv(path, index=False, lineterminator="\n", float_format="%.4g")


if __name__ == "__main__":
    build(*sys.argv[1:])
