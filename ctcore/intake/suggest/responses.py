"""The words in which a response to treatment is recorded."""

import re
from collections.abc import Iterable
from typing import Literal

from ctcore.intake.suggest.vocabulary import has, outcome_name
from ctcore.intake.table import Table
from ctcore.lexicon.names import words

Meaning = Literal["response", "none", "not evaluable"]

RESPONSE = r"respon(se|der|ders|ded)|resp|bor|orr|i?r?recist|benefit|dcb"
# Under these names, 1 may well mean that the patient did not respond.
NO_RESPONSE = (
    r"non?|not|nonrespon\w+|nr|ndb|pd|progres\w*|resist\w*|refract\w+|fail\w*|residual|poor"
    r"|without|sin|sem|sans|senza|kein\w*|geen"
)
EFFECT = r"(response|remission|responder)"
# RECIST and its immune variants, and the criteria for lymphoma, myeloma and pathology.
MEANINGS: dict[Meaning, str] = {
    "response": (
        rf"(ir?|m|c)?(cr|pr)|[spn]cr|cr[iu]|vgpr|[cp]mr|mpr|prcr|crpr|r|respon(se|der|ders|ded|sive)"
        rf"|(confirmed |pathologic(al)? |very good )?(complete|partial)( {EFFECT}){{1,2}}|dcb"
        r"|(durable )?(clinical )?benefit"
    ),
    "none": (
        r"(ir?|m)?(sd|pd)|i[uc]pd|mr|nc|nr|ndb|ncb|rd|pod|[sp]md|(non ?cr ?non ?pd)|non ?pcr"
        r"|(clinical |radiographic )?(stable|progressive|residual)( disease)?"
        rf"|(disease )?progression|(mixed|minor|minimal) {EFFECT}|no change|refractory"
        r"|(no|non|not) ?(respon\w+|(durable )?(clinical )?benefit)"
    ),
    "not evaluable": (
        r"ne|(not |non ?|un|in)(evaluable|assessable|evaluated|assessed)|indeterminate|too early"
    ),
}
MOST_VALUES = 12


def meaning_of(value: str) -> Meaning | None:
    """Also of `CR/PR`, `1: Partial response` and `Stable disease (SD)`, if the parts agree."""
    text = re.sub(r"^\d+ ?[-:=,.)] ?(?=\D)", "", value.casefold())
    parts = re.split(r"[/+,(:=]| or | - ", text)
    for reading in ([text], parts):
        found = {_meaning(words(part)) for part in reading}
        if len(found) == 1 and None not in found:
            return found.pop()
    return None


def _meaning(text: str) -> Meaning | None:
    return next((key for key, pattern in MEANINGS.items() if re.fullmatch(pattern, text)), None)


def are_responses(values: Iterable[str]) -> bool:
    """Whether most of a column's different values are responses, some good and some bad."""
    meanings = [meaning_of(value) for value in values]
    return {"response", "none"} <= set(meanings) and 3 * meanings.count(None) <= len(meanings)


def is_response(table: Table, name: str) -> bool:
    """By a column's name or its values. `duration of response status` is a status after all."""
    values = table.columns[name].drop_null().unique()
    if len(values) > MOST_VALUES or outcome_name(name):
        return False
    title = words(f"{name} {table.labels.get(name, '')}")
    named = has(RESPONSE, title) and not has("duration|loss|time|event|cnsr|censor\\w*", title)
    return named or are_responses(values.to_pylist())
