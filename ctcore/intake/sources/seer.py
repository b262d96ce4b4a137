"""Case listings of SEER, the NCDB and other registries that follow NAACCR."""

from ctcore.intake.table import Hints, Table

REGISTRY = r"puf .*|.*vital status recode.*|patient id number|rx summ .*|sequence number( central)?"
# Numbers that name a disease or an operation, and measure nothing.
CODED = r".*\b(icd ?(o|9|10)\d*|primary site|surg prim site|histologic type)\b.*"
DOUBT = "Cancer registries write 0 for dead, but the file may have been recoded. "


def hints(table: Table) -> Hints:
    statuses = table.named(r".*\bvital\b.*") if table.named(REGISTRY) else []
    return Hints(doubts=dict.fromkeys(statuses, DOUBT), categories=tuple(table.named(CODED)))
