"""Options that are declared once, and give both a command's arguments and a command line.

A field's type says how it is written:

| Type | On the command line |
|---|---|
| `bool` | `--name`, or `--no-name` if it is on by default |
| `str`, `int`, `float`, `Literal[...]` | `--name VALUE` |
| `Sequence[...]` | Repeated. The metavar `X...` takes several, and `[X...]` also none |
| `tuple[float, float]` | `--name A B` |
| `dict[str, str]` | `--name KEY=VALUE`, repeated |
"""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin, get_type_hints

from ctcore.errors import InputError
from ctcore.notices import flag as flag_for


@dataclass(frozen=True, kw_only=True)
class Option:
    """What `option` declares. The fields from `name` on are filled in from the dataclass."""

    help: str
    flags: tuple[str, ...]
    metavar: str | None
    group: str
    choices: tuple[str, ...]
    required: bool
    parse: Callable[[list[str]], Any] | None
    words: Callable[[Any], Iterable[str]] | None
    default: Any
    name: str = ""
    container: Any = None
    types: tuple[Any, ...] = ()

    @property
    def is_positional(self) -> bool:
        return not self.flags[0].startswith("-")

    def add_to(self, parser: Any) -> None:
        metavar = self.metavar or ""
        how: dict[str, Any] = {"dest": self.name, "help": self.help, "default": None}
        if self.is_positional:
            parser.add_argument(self.name, nargs="+", metavar=metavar[:-3], help=self.help)
            return
        if bool in self.types:
            parser.add_argument(*self.flags, action="store_const", const=not self.default, **how)
            return
        if metavar.endswith("...]"):
            how |= {"nargs": "*", "action": "extend"}
            metavar = metavar[1:-4]
        elif metavar.endswith("..."):
            how |= {"nargs": "+", "action": "extend"}
            metavar = metavar[:-3]
        elif self.container is tuple:
            how["nargs"] = len(self.types)
        elif self.container or self.parse:
            how["action"] = "append"
        parser.add_argument(
            *self.flags, type=self._converter(), choices=self.choices or None,
            metavar=metavar or None, required=self.required, **how,
        )  # fmt: skip

    def read(self, given: Any) -> Any:
        """The field's value, from what argparse gathered."""
        if self.parse:
            return self.parse(given)
        return dict(map(self._pair, given)) if self.container is dict else given

    def write(self, value: Any) -> list[str]:
        """The words of a command line that give the field this value."""
        flag = self.flags[0]
        if value in (self.default, None, ""):
            return []
        if self.is_positional:
            return list(value)
        if isinstance(value, bool):
            return [flag] if value != bool(self.default) else []
        if self.words:
            items = list(self.words(value))
        elif self.container is tuple:
            return [flag, *map(str, value)]
        elif self.container is dict:
            items = [f"{key}={text}" for key, text in value.items()]
        else:
            items = list(value) if self.container else [value]
        if not items and self.default is None:
            return [flag]
        return [f"{flag}={item}" for item in items]

    def _converter(self) -> Callable[[str], Any]:
        if self.choices:
            return str.lower
        if self.parse or self.container is dict:
            return str
        if {str, float} <= set(self.types):
            return _number_or_word
        return self.types[0] if self.types[0] in (int, float) else str

    def _pair(self, text: str) -> list[str]:
        """Split at the first `=` that is not part of a name, as it is in `tmb>=16`."""
        if "=" not in text:
            raise InputError(f"Write {self.flags[0]} as {self.metavar}, not {text!r}.")
        parts = re.split(r"(?<![<>!])=", text, maxsplit=1)
        return parts if len(parts) == 2 else text.split("=", 1)


def option(
    default: Any,
    help: str,
    metavar: str | None = None,
    *,
    flag: str = "",
    group: str = "",
    choices: Iterable[str] = (),
    required: bool = False,
    parse: Callable[[list[str]], Any] | None = None,
    words: Callable[[Any], Iterable[str]] | None = None,
) -> Any:
    """A field of an `OptionSet` that the command line can give.

    Parameters
    ----------
    default
        `...` if there is none.
    help, metavar
        What `--help` shows.
    flag
        One or more spellings, if the field's name does not give it. Without dashes, it takes
        the command's bare words, of which there must be one.
    group
        A heading in `--help`, for this field and those after it.
    choices
        The allowed values, if the type is not a `Literal`.
    required
        Whether a command must give it, although it has a default.
    parse, words
        For a value with a notation of its own: from the words that follow the flag, however often
        it is repeated, and back to them.
    """
    declared = Option(
        help=help, flags=tuple(flag.split()), metavar=metavar, group=group, choices=tuple(choices),
        required=required or default is ..., parse=parse, words=words, default=default,
    )  # fmt: skip
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata={"option": declared})
    return field(default=MISSING if default is ... else default, metadata={"option": declared})


@dataclass(frozen=True, kw_only=True)
class OptionSet:
    """A frozen dataclass of `option` fields. A sequence is kept as a tuple, and may be one text."""

    def __post_init__(self) -> None:
        for declared in self._options():
            value = getattr(self, declared.name)
            if value is None:
                if declared.default == ():
                    object.__setattr__(self, declared.name, ())
            elif declared.container is Sequence and isinstance(value, bool):  # the flag alone
                object.__setattr__(self, declared.name, () if value else declared.default)
            elif declared.container in (Sequence, tuple):
                several = isinstance(value, Iterable) and not isinstance(value, str)
                object.__setattr__(self, declared.name, tuple(value) if several else (value,))
            elif declared.choices and value not in declared.choices:
                allowed = ", ".join(declared.choices)
                raise InputError(f"{declared.name} cannot be {value!r}. Choose from {allowed}.")

    @classmethod
    def add_arguments(cls, parser: ArgumentParser, title: str = "") -> None:
        """Add the flags to a command, under `title` until a field names a group."""
        group: Any = parser.add_argument_group(title) if title else parser
        for declared in cls._options():
            if declared.group:
                group = parser.add_argument_group(declared.group)
            declared.add_to(group)

    @classmethod
    def from_arguments(cls, arguments: Namespace, **others: Any) -> Self:
        """The options that a command was given. `others` set fields that have no flag."""
        given = {
            declared.name: declared.read(value)
            for declared in cls._options()
            if (value := getattr(arguments, declared.name)) is not None
        }
        return cls(**given | others)

    def flags(self, *names: str) -> list[str]:
        """The words of a command line that say the same: of all fields, or of those named."""
        return [
            word
            for declared in self._options()
            if not names or declared.name in names
            for word in declared.write(getattr(self, declared.name))
        ]

    @classmethod
    def _options(cls: Any) -> list[Option]:
        return _declared(cls)


@cache
def _declared(options: type) -> list[Option]:
    hints = get_type_hints(options)
    return [
        _completed(entry.metadata["option"], entry.name, hints[entry.name])
        for entry in fields(options)
        if "option" in entry.metadata
    ]


def _completed(declared: Option, name: str, hint: Any) -> Option:
    alternatives = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    types = tuple(kind for kind in alternatives if kind is not NoneType)
    container, choices = get_origin(types[0]), declared.choices
    if container is Literal:
        container, choices = None, get_args(types[0])
    elif container:
        types = get_args(types[0])
        container = Sequence if ... in types else dict if container is Mapping else container
    flags = declared.flags or (flag_for(f"no_{name}" if declared.default is True else name),)
    return replace(
        declared, name=name, flags=flags, container=container, types=types, choices=choices
    )


def _number_or_word(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text.lower()
