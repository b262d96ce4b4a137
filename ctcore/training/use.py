"""What a user says about how a saved model meets their file. This loads without torch."""

from dataclasses import dataclass, field

from ctcore.errors import InputError

TREATMENTS = ("immunotherapy", "other")


@dataclass(frozen=True, kw_only=True)
class Use:
    """`rename` maps the model's features to columns with other names.

    `new_patients` states that the model was not trained on them, where that cannot be known.
    `allow_absent` agrees to score a file that lacks most of what the model goes by. `cancer` and
    `treatment` are what an atlas is to assume.
    """

    rename: dict[str, str] = field(default_factory=dict)
    new_patients: bool = False
    allow_absent: bool = False
    cancer: str | None = None
    treatment: str | None = None

    def __post_init__(self) -> None:
        if self.treatment not in (None, *TREATMENTS):
            raise InputError(f"The treatment is {' or '.join(TREATMENTS)}, not {self.treatment!r}.")

    def flags(self) -> list[str]:
        """The options of the command line that say the same."""
        return [
            *(f"--map={theirs}={ours}" for theirs, ours in self.rename.items()),
            *["--new-patients"] * self.new_patients,
            *["--allow-absent"] * self.allow_absent,
            *[f"--cancer={self.cancer}"] * bool(self.cancer),
            *[f"--treatment={self.treatment}"] * bool(self.treatment),
        ]
