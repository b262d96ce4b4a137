"""Divide patients by the risk from a model that never saw them, and compare how they fared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ctcore.errors import InputError
from ctcore.options import OptionSet, option


@dataclass(frozen=True, kw_only=True)
class CutoffOptions(OptionSet):
    """Where risk is divided, for each analysis that names risk groups."""

    cutoff: str = option(
        "median",
        "what divides the risk groups (default: median)",
        choices=["median", "tertiles", "quartiles", "optimal"],
    )
    high_share: float | None = option(
        None, "in place of a cut-off, the percentage of patients at high risk", "PERCENT"
    )
    own_cutoffs: bool = option(
        False, "divide at this cohort's quantiles, and not at those of the training cohort"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.high_share is not None and self.flags("cutoff"):
            raise InputError(
                "Give a cut-off or a share at high risk, not both.",
                options=["cutoff", "high_share"],
            )
        if self.high_share is not None and not 0 < self.high_share < 100:
            raise InputError(
                f"The share at high risk must be above 0% and below 100%, not {self.high_share:g}.",
                options=["high_share"],
            )

    def cutoff_flags(self) -> list[str]:
        """Empty for the usual division."""
        return self.flags("cutoff", "high_share", "own_cutoffs")

    def describe(self) -> str:
        """Where the patients are divided, as in `the median of risk`."""
        if self.high_share is not None:
            return f"the highest {self.high_share:g}% of risk"
        return f"the {'optimal cut-off' if self.cutoff == 'optimal' else self.cutoff} of risk"


@dataclass(frozen=True, kw_only=True)
class Options(CutoffOptions):
    risk: Literal["transformer", "cox"] | None = option(
        None, "whose risk (default: the transformer's with --model, or else ridge Cox's)"
    )
    adjust: Sequence[str] | None = option(
        None, "adjust for these (default: established factors, as far as the events allow)",
        "[COLUMN...]",
    )  # fmt: skip
    subgroups: Sequence[str] | None = option(
        None, "repeat the comparison within these (default: a few established factors)",
        "[COLUMN...]", flag="--subgroup",
    )  # fmt: skip
    horizon: float | None = option(None, "where the restricted means end", "T")
