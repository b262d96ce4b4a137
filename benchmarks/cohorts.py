"""The public cohorts that the benchmarks use. scikit-survival brings most of them."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from lifelines.datasets import load_rossi
from numpy.typing import ArrayLike, NDArray
from sksurv import datasets

from benchmarks.studies import STUDIES
from ctcore.cohort.cohort import Cohort, Feature
from ctcore.intake.examples import lung
from ctcore.outcomes import Survival


def as_cohort(table: pd.DataFrame, time: ArrayLike, event: ArrayLike) -> Cohort:
    """Every column is a feature: a category, a 0/1 flag or a number."""
    columns, features = {}, []
    for name, cells in table.items():
        if pd.api.types.is_numeric_dtype(cells):
            columns[name] = cells.astype(float)
            flag = cells.dropna().isin([0, 1]).all()
            features.append(Feature(name, "flag" if flag else "number", name))
        else:
            columns[name] = cells.astype(object).map(str, na_action="ignore")
            features.append(Feature(name, "category", name))
    return Cohort(
        pd.DataFrame(columns).set_axis([f"row {row}" for row in range(len(table))]),
        tuple(features),
        Survival(time=np.asarray(time, dtype=float), event=np.asarray(event, dtype=bool)),
    )


def deepsurv(name: str) -> tuple[Cohort, NDArray[np.bool_]]:
    """`metabric` or `support`, and which patients the published split tests on."""
    table = pd.read_csv(STUDIES / f"{name}.csv")
    cohort = as_cohort(table.drop(columns=["t", "e", "part"]), table["t"], table["e"])
    return cohort, (table["part"] == "test").to_numpy()


def _bundled(load: Callable[[], tuple[pd.DataFrame, NDArray]], *dropped: str) -> Cohort:
    table, outcome = load()
    event, time = (outcome[name] for name in outcome.dtype.names or ())
    return as_cohort(table.drop(columns=list(dropped)), time, event)


def _rossi() -> Cohort:
    table = load_rossi()
    return as_cohort(table.drop(columns=["week", "arrest"]), table["week"], table["arrest"])


def _colon() -> Cohort:
    table = pd.read_csv(STUDIES.parent / "inputs" / "exports" / "r_colon.csv").query("etype == 2")
    features = table.loc[:, "rx":"node4"].drop(columns="status")
    return as_cohort(features, table["time"], table["status"])


# The default settings were chosen with these in view.
DEVELOPMENT: dict[str, Callable[[], Cohort]] = {
    "GBSG2": lambda: _bundled(datasets.load_gbsg2),
    "WHAS500": lambda: _bundled(datasets.load_whas500, "los"),
    "Veterans": lambda: _bundled(datasets.load_veterans_lung_cancer),
    "GSE7390": lambda: _bundled(datasets.load_breast_cancer),
    "Rossi": _rossi,
}
# No setting was chosen with these in view.
UNTOUCHED: dict[str, Callable[[], Cohort]] = {
    "Colon": _colon,
    "FLCHAIN": lambda: _bundled(datasets.load_flchain, "chapter"),
    "ACTG 320": lambda: _bundled(datasets.load_aids),
    "NCCTG lung": lung,
}
