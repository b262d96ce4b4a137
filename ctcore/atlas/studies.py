"""The studies that an atlas learns from, as a TOML file lists them or as plain files."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.intake.read import read_cohort
from ctcore.training.use import ScoringOptions


@dataclass(frozen=True, kw_only=True)
class Study:
    """`read` has the options of `read_cohort`, and `map` those of `--map`.

    `not_assayed` names genes that the file lists but its assay could not really see. `origin` says
    where its times start. `setting` is early for mostly resected disease at diagnosis.
    """

    __pydantic_config__ = ConfigDict(extra="forbid")

    path: Path
    name: str = ""
    cancer: str | None = None
    treatment: Literal["immunotherapy", "other"] = "other"
    setting: Literal["early", "advanced"] | None = None
    read: dict[str, Any] = field(default_factory=dict)
    map: dict[str, str] = field(default_factory=dict)
    not_assayed: tuple[str, ...] = ()
    origin: str = "the start of follow-up"
    credit: str = ""
    terms: str = ""

    @property
    def use(self) -> ScoringOptions:
        return ScoringOptions(rename=self.map, cancer=self.cancer, treatment=self.treatment)

    def cohort(self) -> Cohort:
        """Its patients, without the genes that its assay could not see."""
        try:
            cohort = read_cohort(self.path, **self.read)
        except (InputError, TypeError) as error:
            raise InputError(f"{self.name}: {error}") from None
        if not cohort.outcome.is_plain_survival or cohort.time_unit is None:
            raise InputError(
                f"{self.name}: an atlas needs survival times in a known unit (time_unit), and "
                "takes neither a response nor competing events."
            )
        features = tuple(f for f in cohort.features if f.name not in self.not_assayed)
        table = cohort.table.drop(columns=list(self.not_assayed), errors="ignore")
        return replace(cohort, table=table, features=features)


def list_studies(paths: Sequence[Path], data: Path | None = None, **shared: Any) -> list[Study]:
    """Each path is a cohort, or a TOML file of studies whose paths start from `data` or from it.

    `shared` are the fields of the studies that are given as plain files.
    """
    studies = [
        replace(study, name=study.name or study.path.name)
        for path in paths
        for study in (
            _listed(path, data) if path.suffix == ".toml" else [Study(path=path, **shared)]
        )
    ]
    if not studies:
        raise InputError("An atlas needs at least one study.")
    if len({study.name for study in studies}) < len(studies):
        raise InputError("Two studies have the same name. List each once, under a name of its own.")
    for study in studies:
        if not study.path.exists():
            raise InputError(
                f"There is no study at {study.path}. Say where they are.", options=["data"]
            )
    return studies


def _listed(path: Path, data: Path | None) -> Iterator[Study]:
    try:
        listed = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("study", [])
        studies = TypeAdapter(list[Study]).validate_python(listed)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"In {path.name}, {fault['loc'][-1]}: {fault['msg']}.") from None
    except ValueError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None
    if not studies:
        raise InputError(f"{path.name} lists no study. Give each a [[study]] table with a path.")
    folder = data or path.parent
    for study in studies:
        files = {k: folder / v for k, v in study.read.items() if k in ("mutations", "panels")}
        yield replace(study, path=folder / study.path, read=study.read | files)
