"""What a report is to hold, and how it is to look. This loads without torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ctcore.errors import InputError

CUTOFFS = ("median", "tertiles", "quartiles")
# A journal's single and double column, in millimetres.
WIDTHS = (89.0, 183.0)
NARROWEST, WIDEST = 60, 300
# The figures of most reports. It is no error to name one that a report happens to lack.
FIGURES = (
    "patient-flow", "risk-groups", "adjusted-ratios", "discrimination", "calibration",
    "decision-curves", "subgroups", "impact", "effects", "levels", "risk-map", "risk-networks",
    "attention-networks", "marker-groups", "overall-effect", "markers",
)  # fmt: skip
# The options that say `NAME=TEXT`, by their flags.
NAMED = {
    "--title": "titles",
    "--x-label": "x_labels",
    "--y-label": "y_labels",
    "--group-name": "group_names",
    "--colour": "colours",
}


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """`base`, `subgroups` and `horizon` are as in a `Plan`, and `base` also adjusts the ratios.

    `by` adds the groups of a rule, and `arm` with `control` the treatment's benefit. The options
    after each are as in `compare_groups` and `find_benefit`.

    `titles`, `x_labels` and `y_labels` go by a figure's name, such as `risk-groups`. `group_names`
    and `colours` go by a group's own name, such as `High risk`. Curves end at `time_range`.
    `manuscript` asks a job for those files too. `command` is the one that repeats the run.
    """

    base: Sequence[str] = ()
    subgroups: Sequence[str] = ()
    horizon: float | None = None
    cutoff: str = CUTOFFS[0]
    by: str | None = None
    adjust: Sequence[str] = ()
    by_cutoff: str | float = CUTOFFS[0]
    by_horizon: float | None = None
    by_subgroups: Sequence[str] = ()
    screen: bool = False
    arm: str | None = None
    control: str | None = None
    markers: Sequence[str] = ()
    randomised: bool = False
    propensity: Sequence[str] | None = None
    signature: bool = True
    gene_sets: str | None = None
    titles: dict[str, str] = field(default_factory=dict)
    x_labels: dict[str, str] = field(default_factory=dict)
    y_labels: dict[str, str] = field(default_factory=dict)
    group_names: dict[str, str] = field(default_factory=dict)
    colours: dict[str, str] = field(default_factory=dict)
    time_range: float | None = None
    widths: tuple[float, float] = WIDTHS
    manuscript: bool = False
    command: str = ""

    def __post_init__(self) -> None:
        if self.cutoff not in CUTOFFS:
            raise InputError(f"A report's cut-off is {', '.join(CUTOFFS)}, not {self.cutoff!r}.")
        if self.time_range is not None and not 0 < self.time_range < float("inf"):
            raise InputError(f"The time range must be above 0, not {self.time_range:g}.")
        if not NARROWEST <= self.widths[0] <= self.widths[1] <= WIDEST:
            raise InputError(
                f"Give the widths of one column and of two, from {NARROWEST} to {WIDEST} mm."
            )
        if (self.arm is None) != (self.control is None):
            raise InputError("A treatment's benefit needs both --arm COLUMN and --control VALUE.")
        for needed, given in (("--by", self._of_groups()), ("--arm", self._of_benefit())):
            if given and not given[0].startswith(f"{needed}="):
                raise InputError(f"{given[0].partition('=')[0]} goes with {needed}. Add that too.")

    def flags(self) -> list[str]:
        """The options of `ctcore report` that say the same, but for where to write."""
        return [
            *_flags("--base", self.base),
            *_flags("--subgroup", self.subgroups),
            *_flags("--horizon", self.horizon),
            *_flags("--cutoff", self.cutoff, CUTOFFS[0]),
            *self._of_groups(),
            *self._of_benefit(),
            *_flags("--gene-sets", self.gene_sets),
            *(
                f"{flag}={name}={text}"
                for flag, option in NAMED.items()
                for name, text in getattr(self, option).items()
            ),
            *_flags("--time-range", self.time_range),
            *["--widths", *map(str, self.widths)] * (tuple(self.widths) != WIDTHS),
        ]

    def _of_groups(self) -> list[str]:
        return [
            *_flags("--by", self.by),
            *_flags("--adjust", self.adjust),
            *_flags("--by-cutoff", self.by_cutoff, CUTOFFS[0]),
            *_flags("--by-horizon", self.by_horizon),
            *_flags("--by-subgroup", self.by_subgroups),
            *["--screen"] * self.screen,
        ]

    def _of_benefit(self) -> list[str]:
        weights = _flags("--propensity", self.propensity) or ["--propensity"]
        return [
            *_flags("--arm", self.arm),
            *_flags("--control", self.control),
            *_flags("--marker", self.markers),
            *["--randomised"] * self.randomised,
            *weights * (self.propensity is not None),
            *["--no-signature"] * (not self.signature),
        ]


def _flags(flag: str, value: object, usual: object = None) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value] * (value != usual)
    return [f"{flag}={own}" for own in values]
