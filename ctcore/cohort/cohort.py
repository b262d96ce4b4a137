"""A cohort: one row for each patient, with features and, usually, an outcome."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ctcore.cohort.alterations import Alterations
from ctcore.cohort.reading import Reading
from ctcore.errors import InputError
from ctcore.lexicon.meaning import Meaning, aliases
from ctcore.lexicon.names import find_column
from ctcore.notices import Notice
from ctcore.outcomes import Outcome, Survival

Kind = Literal["number", "category", "flag"]
TimeUnit = Literal["days", "weeks", "months", "years"]

DAYS_IN: dict[TimeUnit, float] = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


@dataclass(frozen=True)
class Feature:
    """A column that a model may learn from.

    `name` is the file's own column name or a bare gene symbol, and `label` is what pages show.
    A flag is any 0/1 column; `gene` marks the flags that record an alteration in a gene.
    `meaning` is the prognostic factor that the column holds, where that is known. A model's hotspot
    or class, such as `KRAS:G12C`, is a flag that is the `variant_of` its gene's feature.
    """

    name: str
    kind: Kind
    label: str
    gene: bool = False
    meaning: Meaning | None = None
    variant_of: str | None = None

    @property
    def is_yes_or_no(self) -> bool:
        """Whether it is a flag whose 1 means yes, as that of a sex or of ECOG does not."""
        factor = self.meaning.definition if self.meaning else None
        is_score = bool(factor and factor.codes and not factor.yes_no)
        is_sex = (
            self.meaning.factor == "sex" if self.meaning else self.name.lower() in ("sex", "gender")
        )
        return self.kind == "flag" and not (is_sex or is_score)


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
    `landmark`, times count from it. `endpoints` names those that the file offers.
    """

    id: str | None = None
    time: tuple[str, ...] = ()
    event: str | None = None
    status: tuple[StatusValue, ...] = ()
    start: str | None = None
    entry: str | None = None
    strata: str | None = None
    landmark: float | None = None
    endpoints: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients, as read from a file.

    `table` is indexed by patient id (unique text). It holds the features and the columns that are
    not features, so that those can still filter and group. Numbers and flags are floats,
    categories are text, and NaN is missing in all three. `selection` lists the filters applied,
    such as `CANCER_TYPE=Melanoma`. `excluded` lists the rows left out, and `unused` the columns
    that are not features. `labels` has the display names of the columns that have one, and
    `meanings` the prognostic factor that each holds, where that is known. `alterations` has each
    mutation, fusion and change in copy number, by patient id, if the genes came from such lists.

    `known_outcome` is None for a file without outcomes. Work that needs one asks for `outcome`,
    which then raises an `InputError`.
    """

    table: pd.DataFrame
    features: tuple[Feature, ...]
    known_outcome: Outcome | None = None
    time_unit: TimeUnit | None = None
    endpoint: str = "Survival"
    name: str = "Cohort"
    study: str | None = None
    simulated: bool = False
    selection: tuple[str, ...] = ()
    excluded: tuple[Exclusion, ...] = ()
    unused: tuple[Exclusion, ...] = ()
    warnings: tuple[Notice, ...] = ()
    roles: Roles = field(default_factory=Roles)
    licence: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    meanings: dict[str, Meaning] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)
    alterations: Alterations | None = None

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> list[str]:
        return list(self.table.index)

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Columns by their factors' keys, such as `tmb`, and by the file's own display names."""
        return aliases(self.meanings)

    def column(self, name: str) -> str:
        """The column that a user means by a name, a display name or a factor's key."""
        return find_column(name, self.table.columns, self.labels, self.aliases)

    def label_of(self, column: str) -> str:
        """What pages call the column."""
        return self.labels.get(column, column)

    def against_wild_type(self, names: list[str]) -> pd.DataFrame:
        """These genes' flags, with NaN in place of a 0 that is not wild type.

        A gene's column counts only the chosen classes of mutation, and no fusion or copy number.
        """
        flags = self.table[names]
        if self.alterations is None:
            return flags
        genes = pd.Index([name.removesuffix("_AMP").removesuffix("_DEL") for name in names])
        distinct = genes.unique()
        listed = self.alterations.of(self.ids)
        altered = listed.altered(list(distinct))[:, distinct.get_indexer(genes)]
        in_list = genes.isin(listed.rows["gene"].unique())
        return flags.mask((flags == 0) & (altered != 0) & in_list)

    @property
    def has_outcome(self) -> bool:
        return self.known_outcome is not None

    @property
    def outcome(self) -> Outcome:
        if self.known_outcome is None:
            raise InputError("This needs outcomes. Name the time and event columns, or a response.")
        return self.known_outcome

    def require_outcome(self) -> Outcome:
        return self.outcome

    @property
    def outcome_arrays(self) -> dict[str, NDArray]:
        """The outcome's arrays by name: none, for a file without outcomes."""
        return self.outcome.arrays if self.has_outcome else {}

    @property
    def time(self) -> NDArray[np.float64] | None:
        """Each patient's follow-up. None for a response, and without outcomes."""
        return self.outcome_arrays.get("time")

    @property
    def event(self) -> NDArray[np.bool_] | None:
        """Who had the event, or did not respond. None without outcomes."""
        return self.outcome_arrays.get("event")

    @property
    def survival(self) -> Survival:
        """The outcome, for work that cannot do without times."""
        return self.outcome.with_times()

    def with_outcome(self, outcome: Outcome | None) -> Self:
        return replace(self, known_outcome=outcome)

    def take(self, rows: ArrayLike) -> Self:
        """A cohort of some of the patients.

        Parameters
        ----------
        rows
            Their positions, or a mask with one entry for each patient.
        """
        positions = np.arange(len(self))[np.asarray(rows)]
        outcome = self.outcome.take(positions) if self.has_outcome else None
        part = replace(self, table=self.table.iloc[positions], known_outcome=outcome)
        if not any(notice.rows for notice in self.warnings):
            return part
        places = {row: place for place, row in enumerate(positions.tolist())}
        return replace(part, warnings=tuple(notice.moved(places) for notice in self.warnings))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the ids, the features' values and the outcomes."""
        names = sorted(feature.name for feature in self.features)
        digest = hashlib.sha256("\0".join(names).encode())
        # A large table of genes is held in single precision, and must hash as it does once saved.
        table = self.table[names]
        table = table.astype(dict.fromkeys(table.select_dtypes("float32"), float), copy=False)
        digest.update(pd.util.hash_pandas_object(table).to_numpy().tobytes())
        arrays = self.outcome_arrays
        for name in sorted(arrays, key=lambda name: (name != "time", name != "event", name)):
            digest.update(arrays[name].tobytes())
        return digest.hexdigest()
