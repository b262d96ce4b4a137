"""CDISC ADTTE data sets, which hold a row for each patient and endpoint."""

import re
from dataclasses import replace

from ctcore.cohort.select import parse
from ctcore.errors import Question
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.suggest.names import DATE
from ctcore.intake.suggest.vocabulary import ENDPOINTS, OS, endpoint_label
from ctcore.intake.table import Hints, Table
from ctcore.lexicon.names import listing, words

PARAMETER = "paramcd|param"
# Dates and study days are marked by how their names end.
DATED = re.compile(r"[A-Z\d]+(DT[MCF]?|(?<!PLOI)(?<!BO)DY)", re.I)


def hints(table: Table) -> Hints:
    dated = filter(DATED.fullmatch, table.columns if table.named("usubjid") else ())
    return Hints(dict.fromkeys(dated, DATE))


def parameters(table: Table) -> dict[str, str]:
    """Each endpoint's code and name. Empty for any other kind of table."""
    columns = _columns(table)
    if not columns or not table.named("aval"):
        return {}
    pairs = zip(table.text(columns[0]), table.text(columns[-1]), strict=True)
    return {code: name or code for code, name in pairs if code}


def one_parameter(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions, str | None]:
    """The rows of one endpoint, the options that remain to be applied, and the endpoint's name."""
    found = parameters(table)
    if not found:
        return table, options, None
    columns = _columns(table)
    filters = [text for text in options.where if words(text.split("=")[0]) in PARAMETER.split("|")]
    wanted = parse(filters[0], columns, {}).value if filters else options.endpoint
    code = _choose(found, wanted)
    chosen = (table.text(columns[0]) == code).to_numpy()
    notices = table.notices
    if len(found) > 1 and not wanted:
        said = f"Other endpoints in the file: {listing(other for other in found if other != code)}."
        notices += (note("other_endpoints", said, options=["endpoint"]),)
    table = replace(table.keeping(chosen, f"Another endpoint's row: not {code}"), notices=notices)
    where = [text for text in options.where if text not in filters]
    label = endpoint_label(code) if code in ENDPOINTS else found[code]
    return table, replace(options, endpoint=None, where=where), label


def _columns(table: Table) -> list[str]:
    """PARAMCD, then PARAM, as far as the table has them."""
    return sorted(table.named(PARAMETER), key=len, reverse=True)


def _choose(found: dict[str, str], wanted: str | None) -> str:
    if wanted is None and len(found) == 1:
        return next(iter(found))
    names = {words(wanted)} if wanted else {OS.lower(), "overall survival", "death"}
    for code, name in found.items():
        if names & {words(code), words(name), words(name.split("(")[0])}:
            return code
    problem = f"The file has no endpoint {wanted}." if wanted else "The file has several endpoints."
    raise Question(f"{problem} Which PARAMCD should be used?", "endpoint", found)
