"""What the engine tells a user beside a result, in a form that each medium can word for itself."""

import re
from collections.abc import Iterable, Mapping, Sized
from typing import Any, Literal, Self

Level = Literal["caution", "note"]

WITHHELD = "A notice that an earlier version stored is left out here, since it may name patients."


class Notice(str):
    """A caution changes how to read a result. A note only records what was done.

    What must stop the work is a `Question`, in `errors`. As a string, a notice is the whole
    message that a command prints.

    Parameters
    ----------
    code
        Names the kind of notice, for code and tests to pick it out by.
    text
        What may be handed on. It names no patient, stray cell, path or command-line flag.
    columns
        The columns that it concerns. With none, it concerns the whole cohort.
    private
        Details for the user's own screen, such as patients' ids.
    options
        The fields that would settle it. A command shows their flags, and a page their controls.
    rows
        The positions of the patients whom it concerns, if not all. These are never stored.
    by_row
        What to say to one of those patients in place of the text, by position. Never stored.
    """

    code: str
    text: str
    level: Level
    columns: tuple[str, ...]
    private: str
    options: tuple[str, ...]
    rows: tuple[int, ...]
    by_row: dict[int, str]

    def __new__(
        cls,
        code: str,
        text: str,
        *,
        level: Level = "caution",
        columns: Iterable[str] = (),
        private: str = "",
        options: Iterable[str] = (),
        rows: Iterable[int] = (),
        by_row: Mapping[int, str] | None = None,
    ) -> Self:
        options = tuple(options)
        notice = super().__new__(cls, f"{with_flags(text, options)} {private}".strip())
        notice.code, notice.text, notice.level = code, text, level
        notice.columns, notice.private, notice.options = tuple(columns), private, options
        notice.rows, notice.by_row = tuple(map(int, rows)), dict(by_row or {})
        return notice

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), vars(self)

    @property
    def on_screen(self) -> str:
        """For a page, which is the user's own and has no flags."""
        return f"{self.text} {self.private}".strip()

    def public(self) -> "Notice":
        """Without its private details, for a file that may be handed on."""
        return self.from_record(self.to_record() | {"text": self.text or WITHHELD, "private": ""})

    def moved(self, places: Mapping[int, int]) -> "Notice":
        """For a table in which each of its rows has this new place, or else is gone."""
        rows = sorted({places[row] for row in self.rows if row in places})
        return self.from_record(self.to_record() | {"rows": rows}) if self.rows else self

    def with_labels(self, labels: Mapping[str, str]) -> "Notice":
        """Naming its columns by their labels. The private details keep the file's own names."""
        renamed = {name: labels[name] for name in self.columns if labels.get(name, name) != name}
        if not renamed:
            return self
        names = "|".join(map(re.escape, sorted(renamed, key=len, reverse=True)))
        pattern = re.compile(rf"(?<!\w)({names})(?!\w)")
        text = pattern.sub(lambda found: renamed[found[1]], self.text)
        named = dict.fromkeys(pattern.findall(self.text))
        lost = ", ".join(name for name in named if name.lower() not in renamed[name].lower())
        private = f"{self.private} In the file: {lost}.".strip() if lost else self.private
        return self.from_record(vars(self) | {"text": text, "private": private})

    def to_record(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("rows", "by_row")}

    @classmethod
    def from_record(cls, record: Mapping[str, Any] | str) -> Self:
        """Earlier formats stored bare text. It may hold ids or cells, so all of it is private."""
        if isinstance(record, cls):
            return record
        return cls("untyped", "", private=record) if isinstance(record, str) else cls(**record)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        """A field of this type is stored as its record."""
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            cls.from_record,
            serialization=core_schema.plain_serializer_function_ser_schema(cls.to_record),
        )


Notices = tuple[Notice, ...]


def flag(option: str) -> str:
    """`--time-unit` for `time_unit`."""
    return "--" + option.replace("_", "-")


def option_in(word: str) -> str:
    """`time_unit` for `--time-unit=days`."""
    return word.partition("=")[0].removeprefix("--").replace("-", "_")


def with_flags(text: str, options: Iterable[str]) -> str:
    """The text, with the options' flags in brackets at the end of its last sentence."""
    flags = ", ".join(map(flag, options))
    return f"{text.removesuffix('.')} ({flags})." if flags else text


def whom(rows: Sized, everyone: Sized) -> str:
    """`3 patients`, or `this patient` where there is no other."""
    if len(everyone) == 1:
        return "this patient"
    return "1 patient" if len(rows) == 1 else f"{len(rows):,} patients"


def concerning(notices: Iterable[Notice], columns: Iterable[str]) -> tuple[Notice, ...]:
    """The notices of the whole cohort, and those of the columns that a result used."""
    used = set(columns)
    return tuple(
        notice for notice in notices if not notice.columns or used.intersection(notice.columns)
    )


def handed_on(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """What a file to share may hold of these notices: their public text, each once."""
    return tuple(dict.fromkeys(notice.public() for notice in notices))


def cautions(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Those that must travel with a result, each once."""
    return tuple(dict.fromkeys(notice for notice in notices if notice.level == "caution"))
