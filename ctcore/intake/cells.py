"""What the text in a cell means: missing, a number, yes or no, or a category."""

import re
import string
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ctcore.cohort.cohort import Kind
from ctcore.errors import Question
from ctcore.intake.notes import note
from ctcore.lexicon.names import YES_NO, counted, level_key, listing
from ctcore.notices import Notice

# What databases and spreadsheets write where a date was left empty, and the ways to spell a day.
EMPTY_DAYS = (date(1899, 12, 30), date(1900, 1, 1), date(9999, 12, 31))
DATE_FORMS = (
    "{0:%Y-%m-%d}", "{0:%Y/%m/%d}", "{0:%d/%m/%Y}", "{0:%m/%d/%Y}", "{0.month}/{0.day}/{0.year}",
    "{0:%d.%m.%Y}", "{0:%d-%m-%Y}", "{0:%d-%b-%Y}", "{0.day}-{0:%b-%Y}", "{0:%d%b%Y}",
    "{0:%d %b %Y}", "{0.day} {0:%b %Y}", "{0:%b} {0.day}, {0.year}", "{0:%B} {0.day}, {0.year}",
)  # fmt: skip
NO_DATES = [
    "0000-00-00", "00/00/0000", "00.00.0000", "1900-01-00", "00/01/1900", "1/0/1900", "00.01.1900",
    "99/99/9999", *(form.format(day).lower() for day in EMPTY_DAYS for form in DATE_FORMS),
]  # fmt: skip
MIDNIGHTS = ("", " 0:00", " 00:00", " 00:00:00", " 00:00:00.000", "t00:00:00")
# "None" is not here: it is a real answer to "which treatment?". Nor is "-", which pairs with "+".
MISSING = pa.array(
    [
        "", "na", "n/a", "n.a.", "n.a", "<na>", "nan", "nat", "null", "\\n", ".", "..", "?", "--",
        "---", "—", "nd", "n.d.", "k.a.", "missing", "unknown", "unk", "not available",
        "not applicable", "not reported", "not evaluated", "not known", "not done", "not tested",
        "not recorded", "not assessed", "not collected", "not allowed to collect", "no data",
        "[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]",
        "[completed]", "[pending]", "[not submitted]", "[not reported]", "[redacted]", "blank(s)",
        "[null]", "[na]", "[n/a]", "[missing]", "pending", "discrepancy", "not_available",
        "not_applicable", "[not_available]", "[not_applicable]",
        "#n/a", "#null!", "#value!", "#div/0!", "#ref!", "#num!", "#name?",
        *(f".{letter}" for letter in string.ascii_lowercase),  # Stata's and SAS's kinds of missing
        *(day + time for day in NO_DATES for time in MIDNIGHTS),
    ],
    pa.large_string(),
)  # fmt: skip
# Models hold values in single precision, where anything larger is infinite.
LARGEST = float(np.finfo(np.float32).max)
MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999, 99999)
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
DASHES = {"-", "–"}
# Categories in their own right, but plain answers where a model expects a flag.
FINDINGS = {
    **dict.fromkeys(["positive", "pos", "present", "detected", "+"], 1.0),
    **dict.fromkeys(["negative", "neg", "absent", "not detected", "none"], 0.0),
}
VARIANT = re.compile(
    r"(p\.)?[A-Z]([a-z]{2})?\d+([A-Z*]|[A-Z]?(fs|del|ins|dup|_))\S*"
    r"|(?i:(e|ex|exon)? ?\d\d?[ -]?(del|ins|skip)(etion|ertion|ping)?|(del|ins) ?(exon ?)?\d\d?)"
)
ONLY_WITH_POINT = r"[-+]?(\d*\.(\d{1,2}|\d{4,})|(0|\d{4,})\.\d+|\d{1,3}(,\d{3})+\.\d+)( ?%)?"
ONLY_WITH_COMMA = r"[-+]?(\d*,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+|\d{1,3}(\.\d{3})+,\d+)( ?%)?"
EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([ .,'’])\d{2,3}(\1\d{2,3})*(?<=\d{3})(?!\1)([.,]\d+)?")
PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I | re.A)
QUANTITY = re.compile(
    r"([<>≤≥]=? ?)?([-+]?[\d.,][\d .,'’]*?(?:e[-+]?\d+)?)(\+)?( ?%| [^\W\d]\S*)?", re.I
)

# A column of few different numbers with more text than this is a category, such as a stage.
STRAY_SHARE = 0.2
# Losing no more than this share of a column's cells is routine.
FEW_STRAYS = 0.05
MANY_VALUES = 10


@dataclass(frozen=True)
class Column:
    """Floats for a number or a flag, text for a category, and NaN where missing."""

    kind: Kind
    values: NDArray
    notices: tuple[Notice, ...] = ()


def tidy(cells: pa.Array) -> pa.Array:
    """Trim, undo a spreadsheet's guards (`="007"`, `'--`), and make every missing value null."""
    cells = pc.utf8_trim(pc.utf8_trim_whitespace(cells), "\ufeff\u200b\0")
    if pc.any(pc.or_(pc.starts_with(cells, "'"), pc.starts_with(cells, '="'))).as_py():
        cells = pc.replace_substring_regex(cells, r"""^'([-+=\d][^']*)$|^="(.*)"$""", r"\1\2")
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), MISSING), None, cells)


def decimal_mark(cells: pa.Array) -> str | None:
    """The mark used by most of the numbers that can only be read one way."""
    point, comma = (
        pc.sum(pc.match_substring_regex(cells, f"^{form}$")).as_py() or 0
        for form in (ONLY_WITH_POINT, ONLY_WITH_COMMA)
    )
    return None if point == comma == 0 else "." if point >= comma else ","


def read_column(name: str, cells: pa.Array, mark: str | None, kind: Kind | None = None) -> Column:
    """Read a column as `kind`, or as what it looks like. `mark` is the file's decimal mark."""
    if kind != "category" and (numbers := _plain_numbers(cells, mark)) is not None:
        return _numeric(numbers, kind)
    encoded = cells.dictionary_encode()
    texts = [regular(text) for text in encoded.dictionary.to_pylist()]
    codes = encoded.indices.fill_null(len(texts)).to_numpy()
    counts = dict.fromkeys(texts, 0)
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=False):
        counts[text] += count
    # A dash is missing, unless it pairs with a plus, or is all that a few new patients have.
    if "+" not in counts and not (kind == "category" and counts.keys() <= DASHES):
        counts = {text: count for text, count in counts.items() if text not in DASHES}

    if kind != "category":
        column_mark = decimal_mark(encoded.dictionary) or mark
        found, bounds, unit = _quantities(name, counts, column_mark)
        if kind == "flag":
            found = _findings(counts) | found
        stray = [text for text in counts if text not in found]
        if kind or _mostly_numbers(counts, found.keys() - bounds, stray):
            numbers = np.array([*(found.get(text, np.nan) for text in texts), np.nan])[codes]
            notices = _notices(name, counts, stray, bounds, kind == "flag")
            if unit:
                said = f"Only some cells of {name} name a unit. Check that all mean it."
                notices.append(
                    Notice("partial_unit", said, columns=[name], private=f"Unit: {unit}.")
                )
            if (mark, column_mark) == (".", ","):
                said = f"Commas in {name} were read as decimal marks, unlike in other columns."
                notices.append(note("decimal_commas", said, columns=[name]))
            return _numeric(numbers, kind, notices)
    spelling = _common_spellings(counts)
    levels = [spelling.get(text, np.nan) for text in texts]
    return Column("category", np.array([*levels, np.nan], dtype=object)[codes])


def unread_cells(where: str, notices: Iterable[Notice]) -> list[Notice]:
    """One notice for the columns of a molecular file, whose names may be those of samples."""
    details = [notice.on_screen for notice in notices][:3]
    said = f"Some cells of {where} are not plain numbers."
    return [note("unread_cells", said, private=" ".join(details))] if details else []


def regular(text: str) -> str:
    """One form for text that looks the same: spaces, composed accents, full-width letters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(FULL_WIDTH)
    return " ".join(text.split())


def _plain_numbers(cells: pa.Array, mark: str | None) -> NDArray[np.float64] | None:
    """The quick way, for a column with nothing unusual in it."""
    if mark != ".":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".") if mark else cells
    try:
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return None if (np.abs(numbers) > LARGEST).any() else numbers


def _numeric(
    numbers: NDArray[np.float64], kind: Kind | None, notices: Iterable[Notice] = ()
) -> Column:
    """Other numbers than 0 and 1 are no flag, even where a model expects one."""
    binary = ((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all()
    return Column("flag" if binary and kind != "number" else "number", numbers, tuple(notices))


def _quantities(
    name: str, counts: dict[str, int], mark: str | None
) -> tuple[dict[str, float], list[str], str | None]:
    """The texts that are numbers, the limits among them (`<0.1`), and a unit that some lack."""
    parts = {text: QUANTITY.fullmatch(text.replace("−", "-")) for text in counts}
    units = {
        match[4].strip().casefold().rstrip("s") for match in parts.values() if match and match[4]
    }
    found, bounds = {}, []
    for text, match in parts.items():
        if match and (len(units) == 1 or not match[4]):
            number = _number(name, match[2], mark)
            if abs(number) <= LARGEST:
                found[text] = number
                bounds += [text] if match[1] or match[3] else []
    if set(found.values()) <= {0, 1}:
        found |= {text: YES_NO[text.casefold()] for text in counts if text.casefold() in YES_NO}
    endings = {
        (match[4] or "").strip() for text, match in parts.items() if match and found.get(text)
    }
    return found, bounds, max(endings) if "" in endings else None


def _findings(texts: Iterable[str]) -> dict[str, float]:
    """Positive, negative, or a variant: G12C, ex19del. A dash is here only beside a plus."""
    known = FINDINGS | dict.fromkeys(DASHES, 0.0)
    found = {text: known[text.casefold()] for text in texts if text.casefold() in known}
    return found | {text: 1.0 for text in texts if VARIANT.fullmatch(text)}


def _number(name: str, text: str, mark: str | None) -> float:
    if either := EITHER_WAY.fullmatch(text):
        if mark is None:
            raise Question(
                f"The column {name} has {text}, and nothing in the file shows whether that is "
                "a decimal or a whole number. Which mark stands before decimals?",
                "decimal",
                ("point", "comma"),
            )
        return float(text.replace(either[1], "." if either[1] == mark else ""))
    if not PLAIN.fullmatch(text) and (grouped := GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if PLAIN.fullmatch(text) else np.nan


def _mostly_numbers(counts: dict[str, int], exact: set[str], stray: list[str]) -> bool:
    total = sum(counts.values())
    if 2 * sum(counts[text] for text in exact) < total:
        return len(exact) > MANY_VALUES and len(exact) > 4 * len(stray)
    if len(exact) > MANY_VALUES:
        return True
    graded = any(text[0].isdigit() or text[0] in "<>≤≥" for text in stray)
    answers = any(text.casefold() in YES_NO for text in exact)
    few = sum(counts[text] for text in stray) <= STRAY_SHARE * total
    return not stray or (few and not graded and not answers)


def _notices(
    name: str, counts: dict[str, int], stray: list[str], bounds: list[str], flag: bool
) -> list[Notice]:
    notices = []
    if stray:
        n_cells = sum(map(counts.__getitem__, stray))
        notices.append(
            Notice(
                "stray_text",
                f"{name} is read as {'yes or no' if flag else 'numbers'}, so "
                f"{counted(n_cells, 'cell')} with other text became missing.",
                level="caution" if n_cells > FEW_STRAYS * sum(counts.values()) else "note",
                columns=[name],
                private=f"Such as: {listing(stray, 5)}.",
            )
        )
    if bounds:
        said = f"In {name}, each limit is read as its number."
        notices.append(
            note("limits", said, columns=[name], private=f"Such as: {listing(bounds, 5)}.")
        )
    return notices


def _common_spellings(counts: dict[str, int]) -> dict[str, str]:
    """`male`, `Male` and `M` are one category, under whichever is most frequent."""
    first: dict[str, str] = {}
    ranked = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
    return {text: first.setdefault(level_key(text), text) for text in ranked}
