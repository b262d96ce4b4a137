"""A column of sexes in initials. M is a woman in Spanish, and a man wherever else we meet it."""

import re
from collections.abc import Iterable

import pandas as pd

from ctcore.errors import InputError
from ctcore.lexicon.names import level_key, words
from ctcore.notices import Notice

SEX = "sex"
SPANISH = r".*\b(sexo|g[eé]nero)\b.*"
INITIALS = {
    **{initial: initial for initial in "fhmvw"},
    "hombre": "h", "homem": "h", "varón": "v", "varon": "v", "mujer": "m", "mulher": "m",
}  # fmt: skip
WOMAN_WITH_M = ("mujer", "mulher")
# The initials that a column has, the headings under which they are sure, and their words.
CODINGS = (
    ("hm", ".*", {"h": "Hombre", "m": "Mujer"}),
    ("fh", ".*", {"h": "Homme"}),
    ("hv", ".*", {"v": "Varón", "h": "Hembra"}),
    ("mv", SPANISH, {"v": "Varón", "m": "Mujer"}),
    ("mv", r".*\bgeslacht\b.*", {"v": "Vrouw"}),
)
TWO_WAYS = (
    "In {}, M may be a man or a woman, and the other values do not say which. Write the sexes in "
    "words."
)
TAKEN_AS_MALE = "In {}, M is read as male. If it stands for a woman, write the sexes in words."


def spelled_out(
    cells: pd.Series, heading: str, learned: Iterable[str] = ()
) -> tuple[pd.Series, list[Notice]]:
    """The sexes with a word for each initial that would be misread. The same series, if none is.

    Parameters
    ----------
    cells, heading
        The column, and what the file calls it.
    learned
        A model's own levels, in lower case. They say what M means where nothing else is beside it.
    """
    keys = {cell: str(cell).casefold().rstrip(".") for cell in cells.dropna().unique()}
    initials = "".join(sorted({INITIALS.get(key, "") for key in keys.values()}))
    name, title = str(cells.name), words(heading)
    fitting = (full for met, under, full in CODINGS if met == initials and re.match(under, title))
    coding = next(fitting, {})
    if initials == "m" and {*learned, *keys.values()}.intersection(WOMAN_WITH_M):
        coding = {"m": "Mujer"}
    if changes := {cell: coding[key] for cell, key in keys.items() if key in coding}:
        read = " and ".join(f"{cell} as {word}" for cell, word in sorted(changes.items()))
        said = Notice("sex_initials", f"In {name}, read {read}.", level="note", columns=[name])
        return cells.replace(changes), [said]
    if coding or "m" not in keys.values():
        return cells, []
    if initials in ("mv", "hmv"):
        raise InputError(TWO_WAYS.format(name))
    if "h" in initials or "v" in initials or (initials == "m" and re.match(SPANISH, title)):
        return cells, [Notice("sex_in_doubt", TAKEN_AS_MALE.format(name), columns=[name])]
    return cells, []


def is_m_in_doubt(levels: Iterable[str]) -> bool:
    """For levels that were never spelled out, such as those of a legend in a heading."""
    keys = set(map(level_key, levels))
    return "male" in keys and "female" not in keys and bool(keys & {"h", "v"})
