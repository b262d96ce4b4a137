"""Who responded, from a yes/no column or from categories such as RECIST's."""

import numpy as np
import pandas as pd

from ctcore.errors import Question
from ctcore.intake.notes import note
from ctcore.intake.options import ReadOptions
from ctcore.intake.outcome.follow_up import OutcomeRows
from ctcore.intake.outcome.status import chosen_values, legend_in, value_counts, value_keys
from ctcore.intake.suggest.endpoints import Endpoint
from ctcore.intake.suggest.responses import NO_RESPONSE, Meaning, meaning_of
from ctcore.intake.suggest.vocabulary import UNSTATED, has, outcome_name
from ctcore.intake.table import Table
from ctcore.lexicon.names import YES_NO, listing, words

ANSWERS = YES_NO | {"1": 1.0, "0": 0.0}


def read_response(table: Table, options: ReadOptions) -> OutcomeRows:
    name = table.find(str(options.response))
    status = table.text(name)
    keys, shown = value_keys(status)
    meanings = _meanings(name, table.labels.get(name, ""), list(shown))
    if options.response_value:
        chosen = chosen_values(table, name, options.response_value, "response_value")
        meanings = {
            key: meaning if meaning == "not evaluable" else "none"
            for key, meaning in meanings.items()
        }
        meanings |= dict.fromkeys(chosen, "response")
    elif None in meanings.values():
        raise Question(
            f"The column {name} has the values {listing(shown.values())}. "
            "Which of them mean a response?",
            "response_value",
            value_counts(status, shown),
        )
    meaning = status.map(keys).map(meanings)
    problems = {f"No response recorded in {name}": meaning.isna()}
    problems[f"Not evaluable in {name}"] = meaning == "not evaluable"
    rows = pd.DataFrame(
        {
            "status": status,
            "event": meaning.map({"response": 0.0, "none": 1.0}),
            "competing": False,
            "problem": np.select(list(problems.values()), list(problems), "").astype(object),
        }
    )
    yes, no = (
        listing(shown[key] for key in shown if meanings[key] == side)
        for side in ("response", "none")
    )
    notices = []
    if len(shown) > 2:
        said = f"In {name}, responders are {yes}."
        notices.append(note("responders", said, private=f"Non-responders are {no}."))
    if options.time or options.event or options.end:
        said = "The outcome is the response, so the time and status are only set aside."
        notices.append(note("time_unused", said))
    return OutcomeRows(Endpoint(UNSTATED, (), name), "Response", None, rows, tuple(notices))


def _meanings(name: str, label: str, values: list[str]) -> dict[str, Meaning | None]:
    """By a value's words or by the legend in the column's name. None where neither tells."""
    legend = legend_in(name) or legend_in(label)
    title = name.split("(")[0] if legend else f"{name} {label}"
    doubtful = has(NO_RESPONSE, words(title)) or outcome_name(name)
    meanings: dict[str, Meaning | None] = {}
    for value in values:
        text = legend.get(value, "" if legend and value.isdigit() else value)
        meanings[value] = meaning_of(text)
        if text in ANSWERS and not doubtful:
            meanings[value] = "response" if ANSWERS[text] else "none"
    if {"nr", "pd"} <= meanings.keys():  # no response, or not reported
        meanings["nr"] = None
    # Beside 2 or 3, the codes 0 and 1 are no longer no and yes.
    if any(meaning is None and value.isdigit() for value, meaning in meanings.items()):
        return meanings | {value: None for value in values if value in "01" and not legend}
    return meanings
