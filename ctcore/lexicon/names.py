"""Column names: finding the one a user means, and reducing one to its words."""

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from ctcore.errors import InputError

SHOWN = 8
SAME_LEVEL = {
    "m": "male", "f": "female", "y": "yes", "n": "no", "pos": "positive", "neg": "negative",
    **dict.fromkeys(["wt", "wild-type", "wildtype"], "wild type"),
}  # fmt: skip
YES_NO = {
    **dict.fromkeys(["yes", "y", "true", "checked", "ja", "oui", "wahr", "vrai"], 1.0),
    **dict.fromkeys(["no", "n", "false", "unchecked", "nein", "non", "falsch", "faux"], 0.0),
    **dict.fromkeys(["mut", "mutant", "mutated", "mutation", "altered"], 1.0),
    **dict.fromkeys(["wt", "wild type", "wild-type", "wildtype", "wild", "unaltered"], 0.0),
}
# Current GDC exports and UCSC Xena join a record's type to each of its fields.
GDC_RECORD = "cases|project|demographic|diagnoses|treatments|exposures|follow_ups|patient"
EPONYMS = re.compile(
    "Karnofsky|Gleason|Breslow|Clark|Charlson|Child|Hodgkin|Ewing|Merkel|Wilms|Nottingham|Glasgow"
    "|Lauren|Dukes|Fuhrman|Binet"
)
WORD_START = r"(?<=[a-z]{2}|Of|To|At|Id)(?=[A-Z])|(?<=OS|FS)(?=[a-z]{4})"


@lru_cache(maxsize=1 << 16)
def words(name: str) -> str:
    """`OverallSurvival (Months)` and `overall.survival_months` are `overall survival months`."""
    name = re.sub(rf"^({GDC_RECORD})\.(?=\w+_|gender|race)|\.(demographic|diagnoses)$", "", name)
    name = re.sub(WORD_START, " ", name)
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def plain_key(text: object) -> str:
    """Names match whatever their letter case and outer spaces, and 2.0 matches "2"."""
    return str(text).strip().casefold().removesuffix(".0")


def level_key(level: object) -> str:
    """`Male`, `male.` and `M` are one category, in one file or in two, and so are 2.0 and "2"."""
    key = plain_key(level).rstrip(".")
    return SAME_LEVEL.get(key, key)


def find_column(
    name: str,
    columns: Iterable[str],
    labels: Mapping[str, str],
    aliases: Mapping[str, str] | None = None,
) -> str:
    """The column with this name or display name, whatever its letter case and outer spaces.

    `aliases` has columns by other names, in lower case, which count last.
    """
    known = dict.fromkeys(columns)
    if name in known:
        return name
    loose = {alias: column for alias, column in (aliases or {}).items() if column in known}
    loose |= {labels[column].casefold(): column for column in known if column in labels}
    loose |= {column.casefold(): column for column in known}
    key = " ".join(name.casefold().split())
    if key in loose:
        return loose[key]
    near = dict.fromkeys(loose[match] for match in difflib.get_close_matches(key, loose))
    hint = f"Did you mean {listing(near)}?" if near else f"The columns are {listing(known)}."
    raise InputError(f"There is no column named {name!r}. {hint}")


def readable(name: str) -> str:
    """`Total muts` for `total_muts`, and `LDH elevated` for `LDH_Elevated`. Capitals stay."""
    parts = re.sub(rf"_|(?<!\d)\.|{WORD_START}", " ", name).split() or [name]
    text = name if " " in name else " ".join([parts[0], *map(_lowered, parts[1:])])
    return text[0].upper() + text[1:] if text[:2].isalpha() and text[:2].islower() else text


def in_a_sentence(label: str) -> str:
    """`age` for `Age (years)`, and `ECOG status` as it is."""
    return " ".join(map(_lowered, re.sub(r" \([^()]*\)$", "", label).split()))


def _lowered(word: str) -> str:
    is_plain = re.fullmatch(r"[A-Z][a-z]+([-/][A-Z]?[a-z]+)*[,:]?", word)
    return word.lower() if is_plain and not EPONYMS.match(word) else word


def listing(items: Iterable[object], limit: int = SHOWN) -> str:
    """`a, b, c and 4 more`, for a message."""
    texts = [str(item)[:60] for item in items]
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more


def joined(names: Iterable[str]) -> str:
    """`a, b and c`."""
    *first, last = names
    return " and ".join(filter(None, [", ".join(first), last]))


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
