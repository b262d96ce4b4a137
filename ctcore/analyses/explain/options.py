"""Show which features and pairs of features a model relies on, in a cohort or in one patient."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctcore.analyses.risk_groups.options import CutoffOptions
from ctcore.errors import InputError
from ctcore.options import option


@dataclass(frozen=True, kw_only=True)
class Options(CutoffOptions):
    layer: int | None = option(None, "the layer of attention, from 1 (default: the last)", "N")
    group_by: str = option(
        "survival",
        "survival (default; for a response, responders and the rest), risk or a column",
        "G",
    )
    limits: Sequence[float] = option(
        (),
        "where survival groups end, in the model's time unit (default: 6, 12 and 18 months if "
        "those suit the follow-up)",
        "TIME...",
    )
    keep_censored: bool = option(
        False, "group censored patients by their last follow-up, as the paper does"
    )
    gene_sets: str | None = option(
        None, "your own sets: a GMT file, or a table of pathway and gene", "FILE"
    )
    patient: str | None = option(None, "give this patient's risk map and VIS", "ID")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cutoff_flags() and not self.divides_risk:
            raise InputError(
                "A cut-off of risk applies only to groups by risk, or to a patient.",
                options=["group_by", "patient"],
            )

    @property
    def divides_risk(self) -> bool:
        return self.group_by.lower() == "risk" or self.patient is not None
