"""What an evaluation found. It holds aggregates only, and loads without torch."""

import json
import math
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter

from ctcore.errors import InputError
from ctcore.survival.concordance import Estimate

FORMAT_VERSION = 1
TRANSFORMER, NO_TRANSFER = "transformer", "transformer_no_transfer"
UNKNOWN = Estimate(math.nan, math.nan, math.nan)

Role = Literal["transformer", "baseline", "control", "sweep"]


@dataclass(frozen=True)
class CalibrationPoint:
    """Patients with a similar predicted chance of being event-free at the horizon."""

    predicted: float
    observed: Estimate
    n_patients: int


@dataclass(frozen=True, kw_only=True)
class Performance:
    """One model on held-out patients. `c_index`, `low` and `high` are Harrell's C.

    `difference` is the transformer's C less this model's, paired by split. `auc` is taken at the
    horizon, and `auc_curve` at the evaluation's `auc_times`. `brier` is integrated.
    """

    label: str
    role: Role
    c_index: float
    low: float
    high: float
    difference: Estimate
    uno_c: Estimate
    auc: Estimate
    brier: Estimate
    auc_curve: tuple[Estimate, ...]
    by_split: tuple[float, ...]
    calibration: tuple[CalibrationPoint, ...]

    @property
    def harrell_c(self) -> Estimate:
        return Estimate(self.c_index, self.low, self.high)


@dataclass(frozen=True)
class Subgroup:
    """Each model's C-index among these patients."""

    label: str
    n_patients: int
    n_events: int
    c_index: dict[str, Estimate]


@dataclass(frozen=True)
class SweepPoint:
    """The transformer with one setting changed. `gain` is its C less the unchanged one's."""

    setting: str
    value: float
    c_index: Estimate
    gain: Estimate


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """`n_patients` were held out and judged, and `n_events` are theirs.

    `n_seen_before` others were, or may have been, seen by the starting or the saved model. Uno's C
    and the Brier score run up to `until`. `brier_without_features` is that of one Kaplan-Meier
    curve for everyone. NaN, which is null in JSON, means not estimable.
    """

    format_version: int = FORMAT_VERSION
    verdict: str
    transfer_verdict: str
    models: dict[str, Performance]
    subgroups: tuple[Subgroup, ...]
    sweep: tuple[SweepPoint, ...]
    saved_model: bool
    n_patients: int
    n_events: int
    n_seen_before: int
    n_splits: int
    horizon: float
    until: float
    auc_times: tuple[float, ...]
    brier_without_features: float
    time_unit: str | None
    simulated: bool
    seed: int
    digest: str
    notices: tuple[str, ...]

    def time_text(self, time: float) -> str:
        return f"{time:.4g} {self.time_unit or 'time units'}"

    def to_json(self) -> dict[str, Any]:
        return json.loads(TypeAdapter(Evaluation).dump_json(self))

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Evaluation":
        try:
            if fields["format_version"] <= FORMAT_VERSION:
                restored = _with_nan(fields) | {"time_unit": fields["time_unit"]}
                return TypeAdapter(Evaluation).validate_python(restored)
        except (ValueError, KeyError, TypeError):
            raise InputError("This comparison is damaged. Delete it, and run it again.") from None
        raise InputError("This comparison was saved by a newer version. Upgrade ctcore to open it.")


def _with_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nan(item) for item in value]
    return math.nan if value is None else value
