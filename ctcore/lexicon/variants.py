"""Classes of variant and protein changes, in the words of a MAF, of VEP and of ANNOVAR.

VEP's terms are grouped as vcf2maf groups them. Patterns match `names.words`.
"""

import re
from functools import lru_cache

import pandas as pd

from ctcore.lexicon.names import words

NOT_CODING = (
    r"silent|synonymous.*|(stop|start) retained.*|incomplete terminal codon.*|nmd transcript.*"
    r"|intron.*|intragenic.*|[35] ?(prime )?(utr|flank).*|utr ?[35].*|(up|down)stream.*|igr"
    r"|intergenic.*|(linc|nc ?)?rna.*|non coding.*|nc transcript.*|mature mi ?rna.*|exon variant"
    r"|regulatory region.*|tf binding site.*|tfbs.*|feature \w+|transcript amplification"
    r"|coding transcript variant"
)
TRUNCATING = (
    r"nonsense.*|stop ?(gain(ed)?|los[st])|frame ?shift.*|nonstop.*|translation start site"
    r"|start ?los[st]|initiator codon.*|splicing|splice site.*|splice (donor|acceptor)( variant)?"
    r"|transcript ablation|exon loss.*"
)
PROMOTER = r"5 ?flank|upstream.*"
SEVERAL_TERMS, BETWEEN_CHANGES = re.compile("[,;&]"), re.compile(r"[\s,;&/+|()]+")

FUSION, UNCLASSIFIED = "fusion", "unclassified"
# Each kind of alteration by its name in a rule, with its classes. The first that fits counts.
KINDS = {
    "del": "deep deletion",
    "amp": "amplification",
    FUSION: "(gene )?fusion|rearrangement",
    "truncating": rf"{TRUNCATING}|(insertion|deletion) frameshift|(essential )?splice|trunc\w*",
    "inframe": r"(disruptive |conservative )?in ?frame.*|non ?frameshift.*|itd|ptd",
    "missense": r"mis+ense.*|non ?synonymous.*",
    "other": rf"{NOT_CODING}|splice region.*",
}
# A hotspot is one missense change. With the classes, each mutation is then at most one variant.
CLASSES = ("truncating", "inframe")
SUBSTITUTION = r"[A-Z]\d+[A-Z]"
# Where a file gives no class, or an unknown one, the protein change may show the kind.
KIND_OF_CHANGE = {
    "truncating": r"M1\D.*|\*.*[^*=]|[A-Z].*(\*|fs.*|splice)",
    "inframe": r".*(del|ins|dup).*",
    "other": r"(\D)\d+(=|\1)",
    "missense": SUBSTITUTION,
}
AMINO_ACIDS = dict(
    zip(
        [
            "ALA",
            "ARG",
            "ASN",
            "ASP",
            "CYS",
            "GLN",
            "GLU",
            "GLY",
            "HIS",
            "ILE",
            "LEU",
            "LYS",
            "MET",
            "PHE",
            "PRO",
            "SER",
            "THR",
            "TRP",
            "TYR",
            "VAL",
            "TER",
        ],
        "ARNDCQEGHILKMFPSTWYV*",
        strict=True,
    )
)
THREE_LETTERS = re.compile("|".join(AMINO_ACIDS))
OPERATIONS = re.compile(r"(DELINS|DEL|INS|DUP|FS(?=\*|TER|X|\d|$)|EXT|SPLICE)")


def any_term(cells: pd.Series, pattern: str, *, matching: bool = True) -> pd.Series:
    """Whether any of a cell's terms matches, or with `matching=False` fails to."""
    return cells.isin(
        [
            text
            for text in cells.dropna().unique()
            if matching
            in (bool(re.fullmatch(pattern, words(t))) for t in SEVERAL_TERMS.split(text))
        ]
    )


def annovar_classes(region: pd.Series, effect: pd.Series | None) -> pd.Series:
    """ANNOVAR gives an effect only for exons, so elsewhere the region is the class."""
    return region if effect is None else effect.where(effect.notna(), region)


@lru_cache(maxsize=2**16)
def protein_change(text: str) -> str:
    """`G12C` for `p.Gly12Cys` and its other spellings. Empty if the text is no protein change.

    Of ANNOVAR's several transcripts, the one with the lowest accession counts.
    """
    parts = [part for part in SEVERAL_TERMS.split(text) if "p." in part] or [text]
    chosen = min(parts, key=lambda part: int((re.findall(r"NM_(\d+)", part) or [0])[0]))
    change = re.sub(r"^P\.|[()\s]", "", chosen.rpartition(":")[2].strip().upper())
    pieces = OPERATIONS.split(change.replace("%3D", "="))
    if THREE_LETTERS.match(change):
        pieces[::2] = [THREE_LETTERS.sub(lambda m: AMINO_ACIDS[m[0]], p) for p in pieces[::2]]
    pieces[1::2] = map(str.lower, pieces[1::2])
    change = re.sub(r"(?<=\d)X$|(?<=fs)X", "*", "".join(pieces))
    return change if re.fullmatch(r"[A-Z*]{1,2}\d+[\w*=?>-]*|\d+_\d+[a-z]+\w*", change) else ""


@lru_cache(maxsize=2**16)
def protein_changes(text: str) -> tuple[str, ...]:
    """Each change in a typed cell, such as `L858R + T790M` or `c.34G>T (p.G12C)`. Never empty."""
    parts = [] if ":" in text else map(protein_change, BETWEEN_CHANGES.split(text))
    whole = [
        part for part in parts if kind_of("", part) != UNCLASSIFIED and re.match(r"\D\d", part)
    ]
    return tuple(dict.fromkeys(whole)) or (protein_change(text),)


def kind_of(variant_class: str, change: str) -> str:
    """One of `KINDS`, or `UNCLASSIFIED`. `change` is from `protein_change`."""
    return _kind_of_class(variant_class) or _first_fit(KIND_OF_CHANGE, [change]) or UNCLASSIFIED


@lru_cache(maxsize=2**16)
def _kind_of_class(variant_class: str) -> str | None:
    return _first_fit(KINDS, [*map(words, SEVERAL_TERMS.split(variant_class))])


def _first_fit(patterns: dict[str, str], texts: list[str]) -> str | None:
    for kind, pattern in patterns.items():
        if any(re.fullmatch(pattern, text) for text in texts):
            return kind
    return None
