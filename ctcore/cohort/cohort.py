"""A cohort: one row for each patient, with features and, usually, an outcome."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ctcore.errors import InputError

Kind = Literal["number", "category", "flag"]
TimeUnit = Literal["days", "weeks", "months", "years"]

DAYS_IN: dict[TimeUnit, float] = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


@dataclass(frozen=True)
class Feature:
    """A column that a model may learn from.

    `name` is the file's own column name or a bare gene symbol, and `label` is what pages show.
    A flag is any 0/1 column; `gene` marks the flags that record an alteration in a gene.
    """

    name: str
    kind: Kind
    label: str
    gene: bool = False


@dataclass(frozen=True)
class Exclusion:
    """A row or column that was left out, and why."""

    name: str
    reason: str


@dataclass(frozen=True)
class StatusValue:
    """One value of the status column, how it was read, and how many patients have it."""

    value: str
    event: bool
    patients: int


@dataclass(frozen=True)
class Roles:
    """The file's columns that gave the id and the outcome.

    `time` has several columns where the dead and the living have one each. With `start`, they
    hold dates. `status` counts the patients before any filter.
    """

    id: str | None = None
    time: tuple[str, ...] = ()
    event: str | None = None
    status: tuple[StatusValue, ...] = ()
    start: str | None = None


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients, as read from a file.

    `table` is indexed by patient id (unique text). It holds the features and the columns that are
    not features, so that those can still filter and group. Numbers and flags are floats,
    categories are text, and NaN is missing in all three. `time` and `event` are None for a file
    without outcomes. `selection` lists the filters applied, such as `CANCER_TYPE=Melanoma`.
    `excluded` lists the rows left out, and `unused` the columns that are not features. `labels`
    has the display names of the columns that have one.
    """

    table: pd.DataFrame
    features: tuple[Feature, ...]
    time: NDArray[np.float64] | None = None
    event: NDArray[np.bool_] | None = None
    time_unit: TimeUnit | None = None
    endpoint: str = "Survival"
    name: str = "Cohort"
    study: str | None = None
    simulated: bool = False
    selection: tuple[str, ...] = ()
    excluded: tuple[Exclusion, ...] = ()
    unused: tuple[Exclusion, ...] = ()
    warnings: tuple[str, ...] = ()
    roles: Roles = field(default_factory=Roles)
    licence: str | None = None
    labels: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> list[str]:
        return list(self.table.index)

    def outcome(self) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Time and event, for work that cannot do without them."""
        if self.time is None or self.event is None:
            raise InputError("This needs outcomes. Name the time and event columns.")
        return self.time, self.event

    def take(self, rows: ArrayLike) -> Self:
        """The patients at these positions, or where this mask is true."""
        positions = np.arange(len(self))[np.asarray(rows)]
        return replace(
            self,
            table=self.table.iloc[positions],
            time=None if self.time is None else self.time[positions],
            event=None if self.event is None else self.event[positions],
        )

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the ids, the features' values and the outcomes."""
        names = sorted(feature.name for feature in self.features)
        digest = hashlib.sha256("\0".join(names).encode())
        digest.update(pd.util.hash_pandas_object(self.table[names]).to_numpy().tobytes())
        if self.time is not None and self.event is not None:
            digest.update(self.time.tobytes() + self.event.tobytes())
        return digest.hexdigest()
