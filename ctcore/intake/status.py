"""Which values of a status column mean that the event happened."""

import re
from collections.abc import Sequence

import pandas as pd

from ctcore.cohort.names import YES_NO, listing, words
from ctcore.intake.cells import DASHES, regular
from ctcore.intake.options import Question
from ctcore.intake.suggest.vocabulary import CENSOR, DEATH, DEATH_RECORD, OS, UNSTATED, has
from ctcore.intake.table import Table

# "1:DECEASED" in cBioPortal, "1, Dead" in REDCap, "1 = dead" by hand.
CODED = re.compile(r"(\d+)(?: ?[:=] ?|[,.)] | - )(\D.*)")
# "0=alive, 1=dead", "0: alive", "0-alive", and the same with the word first.
LEGENDS = (
    re.compile(r"(?P<code>\d+) ?[=:-] ?(?P<label>[^\W\d][^\d,;=)\]]*)"),
    re.compile(r"(?P<label>[^\W\d][^\d,;:=(\[]*?) ?[=:-] ?(?P<code>\d+)"),
)

# Under these names, 1 is as likely to mean that all is well.
GOOD_NEWS = r"(overall )?surv(ival)?|.* free|(no|not|non) .*"
WELL = rf"{CENSOR}|\d*(alive|living)\d*|survived|survivors?|lost|ltfu|lebt|lebend|vivant|vivo"
# Columns of SEER, the NCDB and NAACCR, in whose files 0 is dead and 1 is alive.
REGISTRY = r"puf .*|.*vital status recode.*|patient id number|rx summ .*|sequence number( central)?"
DEAD = r"dead|deceased|died|death|expired|tot|verstorben|décédé|fallecido"
MEANINGS = {
    "event": r"event|event occurred|failure|failed|uncensored",
    "death": rf"({DEAD})|dod|({DEAD}) (of|from|with) (disease|cancer|tumou?r)",
    "other death": rf"doc|doo|({DEAD}) (of |from )?(other|unknown|tumou?r free|without)( \w+)*",
    "progression": r"(progress(ed|ion)|recur(red|rence)|relapsed?)( (or )?\w+)?(?<!free)|pd",
    "none": (
        r"(alive|living)(?!.*(dead|with|relapse|recur|progress)).*|censored|censor|lebt|lebend"
        r"|vivant|vivo|ned|lost( to follow ?up)?|ltfu|(no|not|non) (event|dead|progress\w+"
        r"|recur\w+|relaps\w+)|(disease|progression|event|relapse|recurrence) ?free"
    ),
    "alive with disease": r"awd|alive with(out)? (disease|cancer|tumou?r)",
}
COMPETING = (
    "Censoring a competing event overstates absolute risk: curves and survival probabilities "
    "show what would happen if that event could not occur."
)


def read_status(
    table: Table, name: str, endpoint: str, event_values: Sequence[str]
) -> tuple[dict[str, bool], list[str]]:
    """Whether each value is an event, and what the user should know about that reading."""
    cells, label = table.text(name), table.labels.get(name, "")
    legend = next(filter(_legend, (name, label)), None)
    keys = {text: _key(text) for text in cells.dropna().unique() if text not in DASHES}
    values = sorted(set(keys.values()))
    notes: list[str] = []
    events: dict[str, bool] | None
    doubt = ""
    if event_values:
        events = _chosen(name, values, event_values)
    elif legend and all(value.isdigit() for value in values):
        events = _by_legend(legend, values, endpoint)
    elif not (events := _by_prefix(values) or _by_words(values, endpoint)):
        events = _by_code(name, values, notes)
        if values == ["0", "1"] and has("vital", words(name)) and table.named(REGISTRY):
            doubt = "Cancer registries write 0 for dead, but the file may have been recoded. "
        elif events and endpoint in (OS, UNSTATED):
            doubt = _contradiction(table, cells.map(keys).map(events).astype(float), events)
    if events is None or doubt:
        shown = {key: text for text, key in reversed(keys.items())}
        raise Question(
            f"The column {name} has the values {listing(shown[key] for key in values)}. "
            f"{doubt}Which of them mean that the event happened?",
            "event_value",
            (shown[key] for key in values),
        )
    censored = [value for value in values if not events[value]]
    if event_values and (len(censored) > 1 or any(has(DEAD, value) for value in censored)):
        notes.append(f"In {name}, these count as censored: {listing(censored)}. {COMPETING}")
    elif endpoint in ("DSS", "TTP"):
        notes.append(f"This endpoint censors some deaths. {COMPETING}")
    return {text: events[key] for text, key in keys.items()}, notes


def _key(text: str) -> str:
    """One spelling for each value. SPSS writes 1 as `1.00`, and 0 as `.00`."""
    whole = re.fullmatch(r"(\d{1,18})([.,]0*)?|[.,]0+", key := regular(text).casefold())
    return str(int(whole[1] or 0)) if whole else key


def _chosen(name: str, values: list[str], wanted: Sequence[str]) -> dict[str, bool]:
    """A value is named in full, by its code or by its words."""
    spellings = {
        value: {value, *(coded.groups() if (coded := CODED.fullmatch(value)) else ())}
        for value in values
    }
    known = set().union(*spellings.values())
    keys = {
        _key(part)
        for text in wanted
        for part in ([text] if _key(text) in known else text.split(","))
    }
    if unknown := sorted(keys - known):
        raise Question(
            f"The column {name} has no value {listing(unknown)}. Which values are the event?",
            "event_value",
            values,
        )
    return {value: bool(spellings[value] & keys) for value in values}


def _by_prefix(values: list[str]) -> dict[str, bool] | None:
    """The prefix decides, since `0:ALIVE OR DEAD TUMOR FREE` is no event."""
    coded = [match for match in map(CODED.fullmatch, values) if match]
    if not coded or len(coded) < len(values) or not {match[1] for match in coded} <= {"0", "1"}:
        return None
    if any(match[1] == "1" and _meaning(match[2]) == "none" for match in coded):
        return None
    return {match[0]: match[1] == "1" for match in coded}


def _meaning(value: str) -> str | None:
    text = words(coded[2] if (coded := CODED.fullmatch(value)) else value)
    return next((key for key, pattern in MEANINGS.items() if re.fullmatch(pattern, text)), None)


def _by_words(values: list[str], endpoint: str) -> dict[str, bool] | None:
    meanings = {value: _meaning(value) for value in values}
    found = set(meanings.values())
    if endpoint == OS:
        clear = found <= {"event", "death", "other death", "none", "alive with disease"}
    elif endpoint == UNSTATED:
        clear = found <= {"event", "death", "none", "alive with disease"}
        clear |= found <= {"progression", "none"}
    else:
        clear = found <= {"event", "death", "progression", "none"}
    if not clear:
        return None
    return {value: meanings[value] not in ("none", "alive with disease") for value in values}


def _legend(text: str) -> dict[str, str]:
    """The codes that a text explains. `5-year status` explains none."""
    pairs = max((list(form.finditer(text)) for form in LEGENDS), key=len)
    legend = {pair["code"]: pair["label"].strip(" /.-").casefold() for pair in pairs}
    worded = any(_meaning(label) or label in YES_NO for label in legend.values())
    return legend if worded or any("=" in pair[0] for pair in pairs) else {}


def _by_legend(name: str, values: list[str], endpoint: str) -> dict[str, bool] | None:
    """From a name such as `status (0=alive, 1=dead)`. One of two codes may go unexplained."""
    legend = _legend(name)
    labels = list(legend.values())
    events = _by_words(labels, endpoint) or _by_code(re.split(r"[(\[]", name)[0], labels, [])
    others = set(values) - set(legend)
    if events is None or (others and (len(legend), len(others)) != (1, 1)):
        return None
    return {v: events[legend[v]] if v in legend else not events[labels[0]] for v in values}


def _by_code(name: str, values: list[str], notes: list[str]) -> dict[str, bool] | None:
    """Bare codes and yes or no, where the column's name leaves no doubt about their direction."""
    title = words(name)
    if title == "cnsr" and all(value.isdigit() for value in values):
        return {value: value == "0" for value in values}
    if has(WELL, title) or re.fullmatch(GOOD_NEWS, title):
        return None
    if set(values) <= YES_NO.keys() and not has("free", title):
        return {value: YES_NO[value] == 1 for value in values}
    if set(values) <= {"0", "1"}:
        if has("vital", title):
            notes.append(
                f"In {name}, 1 was read as dead. Cancer registries often code it the other way "
                "round; if yours does, make 0 the event."
            )
        return {value: value == "1" for value in values}
    # Under a name such as "died", 1 and 2 are as likely to be a form's yes and no.
    if values == ["1", "2"] and not has(DEAD, title):
        notes.append(f"In {name}, 2 was read as the event and 1 as censored, as R does.")
        return {"1": False, "2": True}
    return None


def _contradiction(table: Table, event: pd.Series, events: dict[str, bool]) -> str:
    """What in the file, if anything, speaks against the usual reading of bare codes."""
    for remark in table.remarks:
        for code, label in _legend(remark).items():
            meaning = _meaning(label)
            if meaning in ("death", "event", "none") and events.get(code) == (meaning == "none"):
                return f"A note in the file says {code} = {label}. "
    for name in table.named(rf".*\b({DEATH}|status)\b.*|{DEATH_RECORD}"):
        cells = table.text(name)
        worded = _by_words(list(cells.dropna().unique()), OS)
        if worded or re.fullmatch(DEATH_RECORD, words(name)):
            died = cells.map(worded).astype(float) if worded else cells.notna()
            if died[event == 0].mean() - died[event == 1].mean() > 0.5:
                return f"The usual reading of these codes disagrees with {name}. "
    return ""
