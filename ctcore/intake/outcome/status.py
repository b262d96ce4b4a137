"""Which values of a status column mean that the event happened."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from ctcore.errors import InputError, Question
from ctcore.intake.cells import DASHES, regular
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.suggest.vocabulary import CENSOR, DEATH, DEATH_RECORD, DSS, OS, UNSTATED, has
from ctcore.intake.table import Table
from ctcore.lexicon.names import YES_NO, listing, words
from ctcore.notices import Notice

# "1:DECEASED" in cBioPortal, "1, Dead" in REDCap, "1 = dead" by hand.
CODED = re.compile(r"(\d+)(?: ?[:=] ?|[,.)] | - )(\D.*)")
# "0=alive, 1=dead", "0: alive", "0-alive", "0, alive", and the same with the word first.
LEGENDS = (
    re.compile(r"(?P<code>\d+) ?[=:, -] ?(?P<label>[^\W\d][^\d,;|=)\]]*)"),
    re.compile(r"(?P<label>[^\W\d][^\d,;|:=(\[]*?) ?[=:, -] ?(?P<code>\d+)"),
)

# Under these names, 1 is as likely to mean that all is well.
GOOD_NEWS = (
    r"(overall )?surv(ival)?|.* free|(no|not|non) .*|(gesamt)?(ü|ue)berleben|overleving"
    r"|(survie|supervivencia|sobrevida|sopravvivenza)( globale?)?"
)
ALIVE = r"lebt|lebend|vivante?|viv[ao]|vivente|levend"
WELL = (
    rf"{CENSOR}|(zen|cenz|gecens)\w+|\d*(alive|living)\d*|survived|survivors?|lost|ltfu|{ALIVE}"
    r"|\w*berlebt"
)
DEAD = (
    r"dead|deceased|died|death|expired|to[dt]|verstorben|d[ée]c[ée]d[ée]e?|d[ée]c[èe]s|fallecid[ao]"
    r"|muert[aeo]|exitus|[óo]bito|mort[ao]|decedut[ao]|decesso|overleden"
)
MEANINGS = {
    "event": r"event|event occurred|failure|failed|uncensored",
    "death": rf"({DEAD})|dod|({DEAD}) (of|from|with) (disease|cancer|tumou?r)",
    "other death": rf"doc|doo|({DEAD}) (of |from )?(other|unknown|tumou?r free|without)( \w+)*",
    "progression": r"(progress(ed|ion)|recur(red|rence)|relapsed?)( (or )?\w+)?(?<!free)|pd",
    "none": (
        rf"(alive|living)(?!.*(dead|with|relapse|recur|progress)).*|censored|censor|{ALIVE}"
        r"|ned|lost( to follow ?up)?|ltfu|(no|not|non) (event|dead|progress\w+"
        r"|recur\w+|relaps\w+)|(disease|progression|event|relapse|recurrence) ?free"
    ),
    "alive with disease": r"awd|alive with(out)? (disease|cancer|tumou?r)",
}
COMPETING = (
    "Censoring a competing event overstates absolute risk: curves and survival probabilities "
    "show what would happen if that event could not occur. If there is one, name it."
)
OFFER = "One may be a competing event, such as death from another cause. "


@dataclass(frozen=True)
class Status:
    """`events` says of each value whether it is the event. `notices` are about that reading.

    With `assumed`, the values are bare codes that were read in the usual way.
    """

    events: dict[str, bool]
    competing: set[str]
    notices: list[Notice]
    assumed: bool


def read_status(
    table: Table, name: str, endpoint: str, options: ReadOptions, *, deaths_compete: bool
) -> Status:
    """With `deaths_compete`, a death that is not the event is a competing one."""
    keys, shown = value_keys(table.text(name))
    competing = chosen_values(table, name, options.competing_values, "competing")
    if deaths_compete and endpoint == DSS and not options.event_value:
        competing = {key for key in shown if status_meaning(key) == "other death"}
    values = [key for key in shown if key not in competing]
    notices: list[Notice] = []
    if options.event_value:
        chosen = chosen_values(table, name, options.event_value, "event_value")
        if both := [shown[key] for key in sorted(chosen & competing)]:
            raise InputError(
                f"In {name}, {listing(both)} cannot be both the event and a competing event.",
                options=["event_value", "competing"],
            )
        events, doubt = {value: value in chosen for value in values}, ""
    else:
        events, doubt = _usual_reading(table, name, endpoint, keys, values, notices)
    if not events or doubt:
        raise which_values(table, name, doubt, competing)
    if deaths_compete:
        others = (value for value in values if not events[value])
        competing |= {key for key in others if status_meaning(key) in ("death", "other death")}
    censored = [value for value in values if not events[value] and value not in competing]
    unclear = [value for value in censored if status_meaning(value) != "none"]
    if options.event_value and len(censored) > 1 and unclear:
        notices.append(
            Notice(
                "censored_values",
                f"In {name}, several values count as censored. {COMPETING}",
                private=f"Censored: {listing(censored)}.",
                options=["competing"],
            )
        )
    explained = legend_in(name) or legend_in(table.labels.get(name, "")) or options.event_value
    return Status(
        {text: events.get(key, False) for text, key in keys.items()},
        {text for text, key in keys.items() if key in competing},
        notices,
        assumed=not explained and all(value.isdigit() or value in YES_NO for value in values),
    )


def which_values(table: Table, name: str, doubt: str, competing: Collection[str] = ()) -> Question:
    shown = value_keys(table.text(name))[1]
    values = [key for key in shown if key not in competing]
    offer = OFFER if len(values) > 2 and not competing else ""
    return Question(
        f"The column {name} has the values {listing(shown.values())}. "
        f"{doubt}{offer}Which of them mean that the event happened?",
        "event_value",
        value_counts(table.text(name), values or shown),
        instead=["competing"] if offer else [],
    )


def plain_reading(table: Table, name: str, endpoint: str) -> pd.Series:
    """For each row, 1 for the event and 0 for none. All NaN if the values leave any doubt."""
    keys, shown = value_keys(table.text(name))
    events, doubt = _usual_reading(table, name, endpoint, keys, list(shown), [])
    return table.text(name).map(keys).map({} if doubt else events).astype(float)


def value_keys(cells: pd.Series) -> tuple[dict[str, str], dict[str, str]]:
    """The key that stands for each text in a column; and, in order, each key's first text."""
    keys = {text: _key(text) for text in cells.dropna().unique() if text not in DASHES}
    return keys, dict(sorted({key: text for text, key in reversed(keys.items())}.items()))


def value_counts(cells: pd.Series, wanted: Iterable[str]) -> dict[str, int]:
    """The number of rows with each of these keys, under its first text."""
    keys, shown = value_keys(cells)
    counts = cells.map(keys).value_counts()
    return {shown[key]: int(counts[key]) for key in wanted}


def chosen_values(table: Table, name: str, wanted: Sequence[str], option: str) -> set[str]:
    """The keys of the values that a user named: in full, by their code or by their words."""
    shown = value_keys(table.text(name))[1] if wanted else {}
    spellings = {
        value: {value, *(coded.groups() if (coded := CODED.fullmatch(value)) else ())}
        for value in shown
    }
    for code, label in table.codes.get(name, {}).items():
        spellings.get(_key(label), set()).add(code)
    known = set().union(*spellings.values())
    keys = {
        _key(part)
        for text in wanted
        for part in ([text] if _key(text) in known else text.split(","))
    }
    if unknown := sorted(keys - known):
        raise Question(
            f"The column {name} has no value {listing(unknown)}. Which values are meant?",
            option,
            value_counts(table.text(name), shown),
        )
    return {value for value in shown if spellings[value] & keys}


def _usual_reading(
    table: Table,
    name: str,
    endpoint: str,
    keys: dict[str, str],
    values: list[str],
    notices: list[Notice],
) -> tuple[dict[str, bool], str]:
    """Which of `values` are events, as far as that is clear, and any reason to doubt it."""
    legend = next(filter(legend_in, (name, table.labels.get(name, ""))), None)
    beside_competing = len(values) < len(set(keys.values()))
    if legend and all(value.isdigit() for value in values):
        return _by_legend(legend, values, endpoint) or {}, ""
    if events := _by_prefix(values) or _by_words(values, endpoint):
        return events, ""
    if beside_competing:
        # Three causes are numbered in every order. Only 0 for censored is a convention.
        clear = len(values) == 2 and values[0] == "0" and words(name) != "cnsr"
        return {value: value != "0" for value in values if clear}, ""
    events = _by_code(name, values, notices) or {}
    if values == ["0", "1"] and name in table.hints.doubts:
        return events, table.hints.doubts[name]
    if events and endpoint in (OS, UNSTATED):
        event = table.text(name).map(keys).map(events).astype(float)
        return events, _contradiction(table, event, events)
    return events, ""


def _key(text: str) -> str:
    """One spelling for each value. SPSS writes 1 as `1.00`, and 0 as `.00`."""
    whole = re.fullmatch(r"(\d{1,18})([.,]0*)?|[.,]0+", key := regular(text).casefold())
    return str(int(whole[1] or 0)) if whole else key


def _by_prefix(values: list[str]) -> dict[str, bool] | None:
    """The prefix decides, since `0:ALIVE OR DEAD TUMOR FREE` is no event."""
    coded = [match for match in map(CODED.fullmatch, values) if match]
    if not coded or len(coded) < len(values) or not {match[1] for match in coded} <= {"0", "1"}:
        return None
    if any(match[1] == "1" and status_meaning(match[2]) == "none" for match in coded):
        return None
    return {match[0]: match[1] == "1" for match in coded}


def status_meaning(value: str) -> str | None:
    text = words(coded[2] if (coded := CODED.fullmatch(value)) else value)
    return next((key for key, pattern in MEANINGS.items() if re.fullmatch(pattern, text)), None)


def _by_words(values: list[str], endpoint: str) -> dict[str, bool] | None:
    meanings = {value: status_meaning(value) for value in values}
    found = set(meanings.values())
    if endpoint == OS:
        clear = found <= {"event", "death", "other death", "none", "alive with disease"}
    elif endpoint == UNSTATED:
        clear = found <= {"event", "death", "none", "alive with disease"}
        clear |= found <= {"progression", "none"}
    elif endpoint == DSS:
        clear = found <= {"event", "death", "none", "alive with disease"}
    else:
        clear = found <= {"event", "death", "progression", "none"}
    if not clear:
        return None
    return {value: meanings[value] not in ("none", "alive with disease") for value in values}


def legend_in(text: str) -> dict[str, str]:
    """The codes that a text explains. `5-year status` explains none."""
    pairs = max((list(form.finditer(text)) for form in LEGENDS), key=len)
    legend = {pair["code"]: pair["label"].strip(" /.-").casefold() for pair in pairs}
    worded = any(status_meaning(label) or label in YES_NO for label in legend.values())
    return legend if worded or any("=" in pair[0] for pair in pairs) else {}


def _by_legend(name: str, values: list[str], endpoint: str) -> dict[str, bool] | None:
    """From a name such as `status (0=alive, 1=dead)`. One of two codes may go unexplained."""
    legend = legend_in(name)
    if set(values) < set(legend) and len(values) > 1:
        legend = {value: legend[value] for value in values}
    labels = list(legend.values())
    events = _by_words(labels, endpoint) or _by_code(re.split(r"[(\[]", name)[0], labels, [])
    others = set(values) - set(legend)
    if events is None or (others and (len(legend), len(others)) != (1, 1)):
        return None
    return {v: events[legend[v]] if v in legend else not events[labels[0]] for v in values}


def _by_code(name: str, values: list[str], notices: list[Notice]) -> dict[str, bool] | None:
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
            notices.append(
                note(
                    "usual_codes",
                    f"In {name}, 1 was read as dead. Cancer registries often code it the other way "
                    "round; if yours does, make 0 the event.",
                    options=["event_value"],
                )
            )
        return {value: value == "1" for value in values}
    # Under a name such as "died", 1 and 2 are as likely to be a form's yes and no.
    if values == ["1", "2"] and not has(DEAD, title):
        said = f"In {name}, 2 was read as the event and 1 as censored, as R does."
        notices.append(note("usual_codes", said, options=["event_value"]))
        return {"1": False, "2": True}
    return None


def _contradiction(table: Table, event: pd.Series, events: dict[str, bool]) -> str:
    """What in the file, if anything, speaks against the usual reading of bare codes."""
    for remark in table.remarks:
        for code, label in legend_in(remark).items():
            meaning = status_meaning(label)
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
