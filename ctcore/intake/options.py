"""What a user can say about a file, and what the reader can ask back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from ctcore.errors import InputError

CHOICES = {
    "time_unit": ("days", "weeks", "months", "years"),
    "blank_status": ("censored", "unknown"),
    "decimal": ("point", "comma"),
    "date_order": ("dmy", "mdy"),
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is the command-line option of the same name. A list may be a single value."""

    id: str | None = None
    endpoint: str | None = None
    time: str | None = None
    start: str | None = None
    end: Sequence[str] = ()
    time_unit: Literal["days", "weeks", "months", "years"] | None = None
    event: str | None = None
    event_value: Sequence[str] = ()
    blank_status: Literal["censored", "unknown"] | None = None
    features: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categories: Sequence[str] = ()
    numbers: Sequence[str] = ()
    missing: Sequence[str] = ()
    where: Sequence[str] = ()
    sheet: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    mutations: Path | str | None = None
    variants: Sequence[str] = ()
    panels: Sequence[str] = ()
    all_sequenced: bool = False
    copy_number: bool = False

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if option.default == ():
                if isinstance(value, str) or not isinstance(value, Iterable):
                    value = () if value is None else (value,)
                object.__setattr__(self, option.name, tuple(map(str, value)))
            elif value is not None and value not in CHOICES.get(option.name, (value,)):
                allowed = ", ".join(CHOICES[option.name])
                raise InputError(f"{option.name} cannot be {value!r}. Choose from {allowed}.")
        if self.time and (self.start or self.end):
            raise InputError("Give either --time, or --start and --end, not both.")

    def flags(self) -> list[str]:
        """These options as words of a command line."""
        words = []
        for option in fields(self):
            flag, value = "--" + option.name.replace("_", "-"), getattr(self, option.name)
            values = value if isinstance(value, tuple) else (value,) if value else ()
            words += [flag if item is True else f"{flag}={item}" for item in values]
        return words


class Question(InputError):
    """The file can be read in more than one way. Setting `option` to a choice settles it.

    A page shows `prompt` and the choices; the message also names the command-line option.
    """

    def __init__(self, prompt: str, option: str, choices: Iterable[str]) -> None:
        self.prompt, self.option, self.choices = prompt, option, tuple(choices)
        shown = ", ".join(choice[:60] for choice in self.choices[:20])
        more = ", ..." if len(self.choices) > 20 else ""
        flag = option.replace("_", "-")
        super().__init__(f"{prompt} Answer with --{flag}, choosing from: {shown}{more}")
