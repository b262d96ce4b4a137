"""Write one HTML file on a model and a cohort, or a folder of files for a manuscript."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from ctcore.analyses import ANALYSES
from ctcore.analyses.benefit.options import AT_BASELINE
from ctcore.analyses.regress.options import Formula
from ctcore.analyses.risk_groups.options import CutoffOptions
from ctcore.analyses.risk_groups.options import Options as RiskGroupOptions
from ctcore.errors import InputError
from ctcore.figures.options import Style
from ctcore.notices import option_in
from ctcore.options import option

# A journal's single and double column, in millimetres.
WIDTHS = (89.0, 183.0)
NARROWEST, WIDEST = 60, 300
# The figures of most reports. It is no error to name one that a report happens to lack.
FIGURES = (
    "risk-groups", "patient-flow", "adjusted-ratios", "discrimination", "calibration",
    "decision-curves", "subgroups", "impact", "effects", "levels", "risk-networks",
    "attention-networks", "marker-groups", "overall-effect", "markers", "regression",
    "competing-event", "vis",
)  # fmt: skip
# Among the `titles`, this is the paper's own. In an analysis, this is the report's model.
PAPER, OWN_MODEL = "manuscript", "MODEL"
# A report always holds these analyses, or else they are of single patients.
NOT_CHOSEN = ("train", "predict", "risk-groups", "explain", "report")
# The options that mean nothing without another.
DEPENDENT = {
    "by": ("adjust", "by_cutoff", "by_horizon", "by_subgroups", "screen"),
    "arm": ("markers", "propensity", "signature"),
}


def choosable() -> list[str]:
    """The analyses that an author can add."""
    return [task for task in ANALYSES if task not in NOT_CHOSEN]


@dataclass(frozen=True, kw_only=True)
class ReportOptions(Style, Formula, CutoffOptions):
    """`manuscript` asks a job for those files too, and `saved` names the jobs that have already
    run some of its `analyses`. `command` repeats the run, and `reading` is its flags for the file.
    """

    PIXELS: ClassVar[int] = 3000  # a whole page in print

    widths: tuple[float, float] = option(
        WIDTHS, "of a journal's single and double column (default 89 183)", "MM"
    )
    labels: dict[str, str] = option(
        {}, "what to call a column; that of the outcome names the endpoint", "COLUMN=TEXT",
        flag="--label",
    )  # fmt: skip
    analyses: Sequence[str] = option(
        (), "add a command's result, as in 'groups --by KRAS'; may be repeated", "COMMAND",
        flag="--analysis", group="what it holds",
    )  # fmt: skip
    attention: bool = option(False, "add VIS and the networks of attention, as in Kipkogei et al.")
    retrain: bool = option(False, "if the cohort is not the model's own, first train it again")
    base: Sequence[str] = option(
        (), "established factors, to add to and to adjust for", "COLUMN..."
    )
    subgroups: Sequence[str] = option((), "results within these", "COLUMN", flag="--subgroup")
    horizon: float | None = option(None, "of every probability and restricted mean", "TIME")
    by: str | None = option(
        None, "also compare these groups", "RULE", parse=", ".join,
        group="marker groups, as in `ctcore groups`",
    )  # fmt: skip
    adjust: Sequence[str] = option((), "adjust their ratios for these", "COLUMN...")
    by_cutoff: str | float = option("median", "for a column of numbers", "CUTOFF")
    by_horizon: float | None = option(None, "where their restricted means end", "TIME")
    by_subgroups: Sequence[str] = option(
        (), "repeat their comparison within these", "COLUMN...", flag="--by-subgroup"
    )
    screen: bool = option(False, "also test every feature")
    gene_sets: str | None = option(None, "more gene sets for a rule to name", "FILE.gmt")
    at_baseline: Sequence[str] = option((), AT_BASELINE, "COLUMN...")
    arm: str | None = option(
        None, "also compare two treatments", "COLUMN", group="benefit, as in `ctcore benefit`"
    )
    control: str | None = option(None, "the arm to compare the other with", "VALUE")
    markers: Sequence[str] = option((), "one chosen in advance", "RULE", flag="--marker")
    randomised: bool = option(False, "state that the arms were", flag="--randomised --randomized")
    propensity: Sequence[str] | None = option(None, "weight the patients", "[COLUMN...]")
    signature: bool = option(True, "learn no signature of who benefits")
    manuscript: bool = False
    saved: dict[str, str] = field(default_factory=dict)
    command: str = ""
    reading: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not NARROWEST <= self.widths[0] <= self.widths[1] <= WIDEST:
            raise InputError(
                f"Give the widths of one column and of two, from {NARROWEST} to {WIDEST} mm."
            )
        if (self.arm is None) != (self.control is None):
            raise InputError(
                "A treatment's benefit needs both the arms' column and the control arm.",
                options=["arm", "control"],
            )
        for needed, dependent in DEPENDENT.items():
            if getattr(self, needed) is None and (given := self.flags(*dependent)):
                raise InputError(
                    "One option means nothing without another. Add that too.",
                    options=[option_in(given[0]), needed],
                )
        if not all(text.strip() for text in self.labels.values()):
            raise InputError("A label cannot be empty.", options=["label"])

    @property
    def risk_groups(self) -> RiskGroupOptions:
        return RiskGroupOptions(
            cutoff=self.cutoff,
            high_share=self.high_share,
            own_cutoffs=self.own_cutoffs,
            adjust=self.base or None,
        )

    def unstyled(self) -> Self:
        others: dict[str, Any] = {"manuscript": False, "saved": {}, "command": "", "reading": ()}
        return replace(super().unstyled(), widths=WIDTHS, **others)


Options = ReportOptions
