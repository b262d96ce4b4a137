"""REDCap's exports, which have a row for each record and event or repeating form."""

from ctcore.intake.table import Hints, Table

VISIT = r"redcap event name|(redcap )?repeat instance"


def hints(table: Table) -> Hints:
    return Hints(visits=bool(table.named(VISIT)))
