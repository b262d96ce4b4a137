"""Cohorts that no shipped model has seen, read from files under their own column names.

Which columns were known at baseline is model-labelled. SurvSet is under the GPL, so it is no
dependency of the project: `pip install --no-deps SurvSet` before running these.
"""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.studies import STUDIES
from ctcore import Cohort, read_cohort
from ctcore.cohort.cohort import Feature
from ctcore.markers.variants import recorded

# SurvSet's cancer cohorts with at least 100 patients and under 200 columns, in alphabetical order,
# with their endpoints. Every second one serves to choose the design, and the others are reported.
SURVSET = {
    "breast": "OS", "cancer": "OS", "colon": "OS", "d.oropha.rec": "OS", "dataOvarian1": "OS",
    "e1684": "RFS", "follic": "PFS", "GBSG2": "RFS", "hepatoCellular": "OS", "LeukSurv": "OS",
    "Melanoma": "DSS", "micro.censure": "OS", "nki70": "DMFS", "nwtco": "RFS", "ova": "OS",
    "phpl04K8a": "OS", "prostate": "OS", "prostateSurvival": "DSS", "rott2": "OS",
    "stagec": "PFS", "veteran": "OS", "wpbc": "RFS",
}  # fmt: skip
# Columns that come after baseline, or that record how a study sampled its patients.
NOT_BASELINE = (
    "pctime", "pcdx", "in_subcohort", "steroidsGT10mgDaily", "cyclesOnTherapy", "txOngoing",
    "TimeToBR", "postCTLA4", "postMAPKTx", "postCombinedCTLA_PD1", "daysBiopsyAfterIpiStart",
)  # fmt: skip
SUPPORT_COLUMNS = "age sex dzgroup num_co race meanbp wblc hrt resp temp alb bili crea sod bun"
PBC_COLUMNS = (
    "age sex ascites hepato spiders edema bili chol albumin copper alk.phos ast trig platelet "
    "protime stage"
)


def _from_table(table: pd.DataFrame, endpoint: str = "OS", **options: Any) -> Cohort:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "cohort.csv", index=False)
        return replace(read_cohort(path, **options), endpoint=endpoint)


def _survset_table(name: str) -> pd.DataFrame:
    """Without the package's own prefixes. A column that it gives twice is kept as a number."""
    from SurvSet.data import SurvLoader

    table = SurvLoader().load_dataset(ds_name=name)["df"].drop(columns="pid")
    twice = [c for c in table if c.startswith("fac_") and c.replace("fac_", "num_", 1) in table]
    table = table.drop(columns=twice).astype(object).where(lambda cells: cells != "missing")
    return table.rename(columns=lambda c: c[4:] if c.startswith(("fac_", "num_")) else c)


def _survset(name: str, columns: Sequence[str] = (), keep: str | None = None) -> Cohort:
    table = _survset_table(name)
    table = table.query(keep) if keep else table
    features = columns or [c for c in table if c not in ("time", "event", *NOT_BASELINE)]
    return _from_table(
        table[["time", "event", *features]], SURVSET.get(name, "OS"), time="time", event="event",
        event_value="1", features=features,
    )  # fmt: skip


def clinical(name: str, *, genes: bool = False) -> Cohort:
    """Its baseline columns and, if asked, the genes of its list of mutations."""
    folder = STUDIES / "clinical"
    listed = json.loads((folder / "cohorts.json").read_text(encoding="utf-8"))
    study = next(entry for entry in listed if entry["name"] == name)
    options = {key: study[key] for key in ("id", "time", "time_unit", "event", "event_value")}
    options |= {"features": study["baseline"]}
    if genes:
        calls = {"mutations": folder / study["mutations"], "all_sequenced": name != "metabric"}
        cohort = read_cohort(folder / study["files"][0], **options | calls)
        named = recorded(cohort).rows["gene"].unique()
        flags = (Feature(gene, "flag", gene, gene=True) for gene in named if gene in cohort.table)
        return replace(cohort, features=tuple(dict.fromkeys([*cohort.features, *flags])))
    if len(study["files"]) == 1:
        return read_cohort(folder / study["files"][0], **options)
    tables = (pd.read_csv(folder / file) for file in study["files"])
    return _from_table(reduce(partial(pd.merge, on=study["id"], how="left"), tables), **options)


def _trial(folder: str, **options: Any) -> Cohort:
    """With its genes, and every column that was known at baseline."""
    cohort = read_cohort(STUDIES / folder, all_sequenced=True, **options)
    return replace(cohort, features=tuple(f for f in cohort.features if f.name not in NOT_BASELINE))


def _pbc() -> Cohort:
    path = STUDIES.parent / "inputs" / "exports" / "r_pbc.csv"
    return read_cohort(
        path, time="time", event="status", event_value="2", features=PBC_COLUMNS.split()
    )


DEVELOPMENT: dict[str, Callable[[], Cohort]] = {
    **{name: partial(_survset, name) for name in list(SURVSET)[1::2]},
    "mgus": partial(_survset, "mgus"),
    "support2": partial(_survset, "support2", SUPPORT_COLUMNS.split(), "dzclass == 'Cancer'"),
    "pbc": _pbc,
}
REPORTED: dict[str, Callable[[], Cohort]] = {
    "AGAMENON": partial(clinical, "agamenon"),
    "HANCOCK": partial(clinical, "hancock"),
    "METABRIC": partial(clinical, "metabric"),
    "IPSS-M": partial(clinical, "ipssm"),
    "AMLSG": partial(clinical, "amlsg"),
    "POPLAR": partial(
        _trial, "poplar", time="OS", event="OS.CNSR", event_value="0", time_unit="months",
        where="BEP=Y",
    ),
    "Liu": partial(_trial, "liu_melanoma", time="OS", event="dead", time_unit="days"),
    "IMvigor210": partial(_trial, "imvigor210"),
    **{name: partial(_survset, name) for name in list(SURVSET)[::2]},
}  # fmt: skip
