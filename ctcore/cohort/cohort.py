"""A cohort: one row for each patient, with features and, usually, an outcome."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ctcore.errors import InputError
from ctcore.outcomes import KINDS, Outcome, Survival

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
    competing: bool = False


@dataclass(frozen=True)
class Roles:
    """The file's columns that gave the id and the outcome.

    `time` has several columns where the dead and the living have one each. With `start`, they
    hold dates. `status` counts the patients before any filter. A response has only `event`. After a
    `landmark`, times count from it.
    """

    id: str | None = None
    time: tuple[str, ...] = ()
    event: str | None = None
    status: tuple[StatusValue, ...] = ()
    start: str | None = None
    entry: str | None = None
    strata: str | None = None
    landmark: float | None = None


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients, as read from a file.

    `table` is indexed by patient id (unique text). It holds the features and the columns that are
    not features, so that those can still filter and group. Numbers and flags are floats,
    categories are text, and NaN is missing in all three. `selection` lists the filters applied,
    such as `CANCER_TYPE=Melanoma`. `excluded` lists the rows left out, and `unused` the columns
    that are not features. `labels` has the display names of the columns that have one.

    `time`, `event` and the arrays in `more` make up an `outcome` of this `kind`. A file without
    outcomes has none of them, and a response has no `time`.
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
    kind: str = Survival.kind
    more: dict[str, NDArray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> list[str]:
        return list(self.table.index)

    @property
    def has_outcome(self) -> bool:
        return self.event is not None

    def require_outcome(self) -> None:
        if not self.has_outcome:
            raise InputError("This needs outcomes. Name the time and event columns, or a response.")

    @cached_property
    def outcome(self) -> Outcome:
        self.require_outcome()
        named: dict[str, Any] = {"time": self.time, "event": self.event, **self.more}
        return KINDS[self.kind](**{name: own for name, own in named.items() if own is not None})

    @property
    def survival(self) -> Survival:
        """The outcome, for work that cannot do without times."""
        if not isinstance(self.outcome, Survival):
            raise InputError(f"This needs survival times, not a {self.outcome.terms.outcome}.")
        return self.outcome

    def with_outcome(self, outcome: Outcome) -> Self:
        more = outcome.arrays
        time, event = more.pop("time", None), more.pop("event")
        return replace(self, time=time, event=event, kind=outcome.kind, more=more)

    def take(self, rows: ArrayLike) -> Self:
        """The patients at these positions, or where this mask is true."""
        positions = np.arange(len(self))[np.asarray(rows)]
        taken = replace(self, table=self.table.iloc[positions])
        return taken.with_outcome(self.outcome.take(positions)) if self.has_outcome else taken

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the ids, the features' values and the outcomes."""
        names = sorted(feature.name for feature in self.features)
        digest = hashlib.sha256("\0".join(names).encode())
        # A large table of genes is held in single precision, and must hash as it does once saved.
        table = self.table[names]
        table = table.astype(dict.fromkeys(table.select_dtypes("float32"), float), copy=False)
        digest.update(pd.util.hash_pandas_object(table).to_numpy().tobytes())
        for array in (self.time, self.event, *(self.more[name] for name in sorted(self.more))):
            if array is not None:
                digest.update(array.tobytes())
        return digest.hexdigest()
