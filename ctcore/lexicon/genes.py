"""Gene symbols, and which genes a sequencing panel covers."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from ctcore.bundle import bundled
from ctcore.errors import InputError

Panels = dict[str, frozenset[str]]

ENTREZ = "ENTREZ_"
ANY_SYMBOL = re.compile(r"\w[\w.@/-]*")
SYMBOL = re.compile(r"[A-Z][A-Z\d]*(-[A-Z\d]+)?|C[\dXY]+orf\d+")
# Capitals with a digit, as in OS9 and ID3. PFS6 and DAY30 are no genes.
NUMBERED_SYMBOL = re.compile(
    r"OS9|(?!(OS|[PDR]FS|WEEK|DAY|MONTH|TIME|EVENT|STATUS|CENSOR|OUTCOME)\d)"
    r"[A-Z]{2}[A-Z-]*\d[A-Za-z\d-]*(?<!FL)"
)


@cache
def _facts() -> dict:
    return json.loads((bundled("data") / "genes.json").read_text(encoding="utf-8"))


def current_symbol(symbol: str) -> str:
    """KMT2D for MLL2. Only the genes of the MSK-IMPACT panels are renamed."""
    symbol = unicodedata.normalize("NFKC", symbol).strip().rstrip(".").upper()
    symbol = re.sub(r"(?<=\d|X|Y)ORF(?=\d)", "orf", symbol)
    # In a column's name, R writes a dot for a hyphen.
    if "." in symbol and (hyphened := symbol.replace(".", "-")) in _entrez().values():
        symbol = hyphened
    return _facts()["renamed"].get(symbol, symbol)


def former_symbols(symbol: str) -> list[str]:
    """Every symbol that `current_symbol` turns into this one."""
    return [name for name, current in _facts()["renamed"].items() if current == symbol]


def other_names(symbol: str) -> list[str]:
    """What people also call a gene: HER2 for ERBB2, and LKB1 for STK11."""
    everyday = _facts()["known_as"].get(symbol)
    former = [name for name in former_symbols(symbol) if not name.startswith(symbol)]
    return [*everyday.split(", "), *former] if everyday else former


def entrez_symbol(text: str) -> str | None:
    """TP53 for 7157. A gene outside the MSK-IMPACT panels is named by its id, and 0 is no gene."""
    number = int(float(text)) if re.fullmatch(r"\d{1,10}(\.\d*(E\d)?)?", text) else 0
    return _entrez().get(str(number), f"{ENTREZ}{number}") if number else None


@cache
def _entrez() -> dict[str, str]:
    return dict(pair.split(":") for pair in _facts()["entrez"].split())


@cache
def impact_panels() -> Panels:
    """Each version of MSK-IMPACT covers the one before it."""
    panels: Panels = {}
    genes: frozenset[str] = frozenset()
    for name, added in _facts()["panels"].items():
        panels[name] = genes = genes | frozenset(added.split())
    return panels


@cache
def cancer_genes() -> frozenset[str]:
    """Those of any MSK-IMPACT panel."""
    return frozenset().union(*impact_panels().values())


def panel_key(name: str) -> str:
    """`MSK-IMPACT 341` and `impact341` are one panel."""
    return re.sub(r"^MSK(?=IMPACT)", "", re.sub(r"[\W_]", "", name.upper()))


def parse_panel(name: str, text: str) -> Panels:
    """A cBioPortal panel file, or a plain list of symbols, which takes the file's name."""
    stated = re.search(r"stable_id:([^\r\n]+)", text)
    symbols = re.split(r"""[\s,;"]+""", text.split("gene_list:")[-1])
    named = (entrez_symbol(symbol) or current_symbol(symbol) for symbol in symbols if symbol)
    genes = frozenset(named) - {"GENE", "HUGO_SYMBOL"}
    if not genes or not all(map(ANY_SYMBOL.fullmatch, genes)):
        raise InputError(f"{name} is not a gene panel. List the panel's gene symbols in it.")
    return {panel_key(stated[1] if stated else name.rsplit(".", 1)[0]): genes}


def gene_columns(flags: Iterable[str]) -> set[str]:
    """The 0/1 columns named as genes: known cancer genes and, beside those, symbols like them."""
    known = cancer_genes()
    symbols = {name for name in flags if SYMBOL.fullmatch(name)}
    if not symbols & known:
        return set()
    return {name for name in symbols if name in known or NUMBERED_SYMBOL.fullmatch(name)}
