"""A recognised column's numbers in one unit and without impossible values, with what was done."""

import numpy as np

from ctcore.lexicon.meaning import Meaning
from ctcore.lexicon.names import counted, listing
from ctcore.lexicon.units import Converted, Numbers, in_one_unit
from ctcore.lexicon.values import off_the_scale
from ctcore.notices import Notice

# Losing no more than this share of a column's values is routine.
FEW_BLANKS = 0.05


def cleaned(name: str, numbers: Numbers, meaning: Meaning) -> tuple[Numbers, list[Notice]]:
    """The numbers as the meaning allows them. With no notice, they are unchanged."""
    factor, notices = meaning.definition, []
    if factor is None or meaning.form == "levels":
        return numbers, []
    if meaning.form == "measure" and factor.range:
        result = in_one_unit(numbers, factor, meaning.unit if meaning.size else None)
    else:
        off = off_the_scale(numbers, factor)
        result = Converted(np.where(off, np.nan, numbers), np.zeros_like(off), off)
    if n_moved := int(result.moved.sum()):
        said = f"In {name}, {counted(n_moved, 'value')} in another unit became {meaning.unit}."
        rows = np.flatnonzero(result.moved)
        private = _as_written(numbers[rows])
        notices.append(Notice("units_mixed", said, columns=[name], private=private, rows=rows))
    if n_blanked := int(result.blanked.sum()):
        are = "is" if n_blanked == 1 else "are"
        notices.append(
            Notice(
                "impossible_values",
                f"{name} has {counted(n_blanked, 'value')} that {are} impossible, or a code for "
                f"unknown, and so {are} read as missing.",
                level="caution" if n_blanked > FEW_BLANKS * np.isfinite(numbers).sum() else "note",
                columns=[name],
                private=_as_written(numbers[result.blanked]),
                rows=np.flatnonzero(result.blanked),
            )
        )
    return result.numbers, notices


def _as_written(numbers: Numbers) -> str:
    return f"The file says {listing((f'{number:g}' for number in np.unique(numbers)), 5)}."
