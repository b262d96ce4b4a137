"""Which columns are features by default, and the reason for each that is not."""

import re
from collections.abc import Mapping
from itertools import permutations

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Kind
from ctcore.cohort.genes import NUMBERED_SYMBOL
from ctcore.cohort.names import words
from ctcore.intake.dates import are_dates
from ctcore.intake.patients import PATIENT_IDS, ROW_NAMES
from ctcore.intake.suggest.responses import are_responses
from ctcore.intake.suggest.vocabulary import days_in_name, has

IDENTIFIER = "An identifier"
DATE = "A date"
OTHER_OUTCOME = "Another outcome"
AFTER_BASELINE = "Known only after baseline"
ADMINISTRATIVE = "Describes how the data were collected, not the patient"

LANDMARK = r"\d+ ?(y|yr|year|m|mo|month)s?"
# Searched for, as whole words, in a column's name and display name.
BY_NAME = {
    IDENTIFIER: (
        r"ids?|identifier|uuid|barcode|mrn|(first|last|full|patient|given|family) name|^name$"
        r"|surname|initials|e ?mail|phone|address|zip|post ?code|ssn|nhs|accession|file ?name"
        r"|studyid|siteid|subjid|^sample$|pubcsnum"
    ),
    DATE: (
        r"dates?|datetime|timestamp|dob|(?<!years to )birth(?! weight)|(year|month|day) of \w+"
        r"|(dx|diagnosis) y(ea)?r|^year$"
    ),
    OTHER_OUTCOME: (
        r"os|pfs|dfs|rfs|efs|dss|pfi|dfi|ttp|ttf|ttnt|mfs|dmfs|\w*survival|surv|survived|vital"
        r"|(?<!programmed )(?<!cell )death|dead|died|deceased|alive|mortality|cens(?!us)\w*|cnsr"
        r"|relapsed?|recur\w*(?! score)|progress(ion|ed)?|(disease|event) free|outcome|events?"
        r"|(ld)?dth\w*|evntdesc|cnsdtdsc|aval[cu]?|ady|(?!pro|life|bed|over|diag)[a-z]{1,4}time"
        r"|[a-z]stat|[a-z]{2}fs|(os|pfs|dfs|rfs)\d+|tt[dr]|dor|cod|survivors?"
        r"|mort|dod|ttde|codpub\w*|vsrtsadx|odthclass"
        rf"|status (at )?{LANDMARK}|{LANDMARK} status"
    ),
    AFTER_BASELINE: (
        r"respon(se|der|ders|ded)|bor|orr|recist|benefit|dcb|pcr|remission|follow ?up|followup|fu"
        r"|last (contact|known|seen|visit|alive)|lost|toxicity|adverse|irae\w*|discontinu\w+"
        r"|(treatment|therapy|tx) (duration|end|stop)|(duration of|time on) \w*(treatment|therapy)"
        r"|cycles|subsequent|(?<!neo )adjuvant|post ?(op\w*|treatment|therapy)|days to|time to"
        r"|new (tumou?r|neoplasm)|(tumou?r|neoplasm cancer) status|radiation therapy"
        r"|targeted molecular therapy|treatment or therapy|treatment intent|therapeutic agents"
        r"|performance status( scale)? timing|trtdur\w*|eo[st]stt|dcs?reas\w*|dcdecod|comp\d+fl"
        r"|(?<!per )(week|month|day|cycle) ?([2-9]|[1-9]\d+)|(?<!with )complications?|readmi\w+"
        r"|los|ongoing|length of stay|shrinkage|best|doses|cumdose|cumulative dose|cbr|dcr"
        r"|end of (course|induction|treatment|therapy|study)|(1st|first) cr|cr status|bcor|age last"
        r"|(int|year) contact|started days|(days|months) from diagnosis to treatment|avisitn?"
        r"|(compl|discon|dsrae|nact|atrt)fl|visnumen|avgdd|sequence number|total number of in situ"
    ),
    ADMINISTRATIVE: (
        r"panel|assay|platform|inst|institut\w+|cent(er|re)|hospital|(source|study) site|batch"
        r"|plate|^(part|split|fold|set|subset|train|test|is train\w*|train test\w*)$|consent\w*"
        r"|redcap|complete$|(prospective|retrospective) collection|staging (system )?edition"
        r"|system version|samples per patient|sample count|somatic status|project|^state$"
        r"|src(dom|var|seq)|aseq|param(cd|n)?|anl\d+fl|filter|form completion|is ffpe|redaction"
        r"|irb|data access group|(saf|itt|eff|fas|pprot|rand)fl|reporting source"
        r"|is obfuscated|pancanpathways"
    ),
    "Free text": r"notes?|comments?|remarks?|description|text",
}
BEFORE_BASELINE = r"prior|previous|history|baseline|family|pre ?treatment"
# CDISC marks dates and study days by how their names end.
CDISC_DATE = re.compile(r"[A-Z\d]+(DT[MCF]?|(?<!PLOI)(?<!BO)DY)")
# What Stata's stset and SPSS's Cox regression add to a data set.
ADDED_BY_ANALYSIS = re.compile(r"_(t0?|d|st|origin)|(SUR|HAZ|XBE|LML)_\d+")
TIME_PART = re.compile(r"^(time to|tt) |^t |(?<=\w\w)time$| (time|days|weeks|months|mos?)\b")
STATUS_PART = re.compile(r"(?<=\w\w)stat$| (status|stat|event|ind|flag)\b")
RESPONSES = {"cr", "pr", "sd", "pd", "ne", "complete response", "partial response"}
RESPONSES |= {"stable disease", "progressive disease"}
SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}

MIN_KNOWN = 5
MANY_LEVELS = 12
MAX_LEVELS = 50
MAX_COMPARED = 60
REPEATS = 0.9


def reasons_against(
    table: pd.DataFrame,
    kinds: Mapping[str, Kind],
    labels: Mapping[str, str],
    outcomes: set[str],
    genes: set[str],
    known_by: float = 0,
) -> dict[str, str]:
    """The columns that are not features by default. No outcome value is looked at.

    A column whose name dates it within `known_by` days of the start counts as baseline.
    """
    reasons = _uninformative(table, genes)
    gdc = any(words(name) == "treatment or therapy" for name in table.columns)
    cdisc = any(name.upper() == "USUBJID" for name in table.columns)
    outcomes = outcomes | _endpoint_pairs(table, kinds)
    outcomes |= set(filter(ADDED_BY_ANALYSIS.fullmatch, table.columns))
    for name in table.columns.difference([*reasons, *genes], sort=False):
        reason = OTHER_OUTCOME if name in outcomes else _by_name(name, labels.get(name, ""))
        if reason in (AFTER_BASELINE, OTHER_OUTCOME) and _known_by(name, known_by):
            reason = None
        if gdc and (name.startswith("treatments.") or words(name).startswith("treatment ")):
            reason = reason or AFTER_BASELINE
        if cdisc and CDISC_DATE.fullmatch(name.upper()):
            reason = reason or DATE
        if reason is None and kinds[name] == "category":
            reason = _by_text(table[name].dropna())
        if reason:
            reasons[name] = reason
    numbers = table[[name for name in table if kinds[name] == "number" and name not in reasons]]
    reasons |= dict.fromkeys(_counters(numbers), IDENTIFIER)
    free = [name for name in table if name not in reasons and name not in genes]
    return reasons | _repeats(table[free], kinds)


def _known_by(name: str, days: float) -> bool:
    measured = days_in_name(words(name))
    return bool(measured and measured <= days and not has("after|beyond|since", words(name)))


def _endpoint_pairs(table: pd.DataFrame, kinds: Mapping[str, Kind]) -> set[str]:
    """A time and a status of the same thing, as `bcr_days` and `bcr`, or `t.tdm` and `e.tdm`."""
    texts = {name: words(name) for name in table if not has(BEFORE_BASELINE, words(name))}
    times = {
        f"e{text[1:]}" if text.startswith("t ") else TIME_PART.sub("", text): name
        for name, text in texts.items()
        if kinds[name] == "number" and TIME_PART.search(text)
    }
    found = set()
    for name, text in texts.items():
        time = times.get(STATUS_PART.sub("", text))
        if time and table[name].nunique() <= 3:
            found |= {time, name}
    return found


def _uninformative(table: pd.DataFrame, genes: set[str]) -> dict[str, str]:
    numbers = table.select_dtypes("number")
    text = table.drop(columns=numbers.columns)
    varies = pd.concat([numbers.max() > numbers.min(), text.nunique() > 1]).to_dict()
    ones = set(numbers.columns[numbers.max() == 1])
    reasons = {}
    for name, known in table.count().items():
        if not known:
            reasons[name] = "Empty"
        elif not varies[name] and name in ones and known < len(table):
            reasons[name] = "Only yes or blank. If a blank means no, write 0 there"
        elif not varies[name]:
            reasons[name] = "The same for every patient who has it"
        elif known < min(MIN_KNOWN, len(table) / 2) and name not in genes:
            reasons[name] = f"Recorded for only {known} patients"
    return reasons


def _by_name(name: str, label: str) -> str | None:
    text = words(name)
    if re.fullmatch("|".join(PATIENT_IDS), text):
        return IDENTIFIER
    if text not in ("x", "index", "no") and re.fullmatch(ROW_NAMES, text):
        return "Row names, or a column without a name"
    if name.isalnum() and NUMBERED_SYMBOL.fullmatch(name):
        return None
    texts = (text, words(label)) if label else (text,)
    earlier = any(has(BEFORE_BASELINE, text) for text in texts)
    for reason, pattern in BY_NAME.items():
        excused = earlier and reason in (OTHER_OUTCOME, AFTER_BASELINE)
        if not excused and any(has(pattern, text) for text in texts):
            return reason
    return None


def _by_text(cells: pd.Series) -> str | None:
    levels = {level.casefold() for level in cells.unique()}
    if are_dates(cells):
        return DATE
    if levels <= RESPONSES or (len(levels) <= MANY_LEVELS and are_responses(levels)):
        return AFTER_BASELINE
    if levels <= SPLITS:
        return ADMINISTRATIVE
    if len(levels) > MIN_KNOWN and 2 * len(levels) > len(cells):
        return "Free text or an identifier: most patients have a value of their own"
    if len(levels) > MAX_LEVELS:
        return f"More than {MAX_LEVELS} categories"
    return None


def _counters(numbers: pd.DataFrame) -> list[str]:
    """Columns that number the patients."""
    if len(numbers) < MANY_LEVELS:
        return []
    spanning = numbers.columns[numbers.max() - numbers.min() == len(numbers) - 1]
    return [name for name in spanning if (np.diff(np.sort(numbers[name])) == 1).all()]


def _repeats(table: pd.DataFrame, kinds: Mapping[str, Kind]) -> dict[str, str]:
    """Recodings of a category, such as SEXN, and fine subdivisions of one."""
    categories = [name for name in table if kinds[name] == "category"][:MAX_COMPARED]
    others = [name for name in table if kinds[name] != "category"][:MAX_COMPARED]
    codes = {name: pd.factorize(table[name])[0] + 1 for name in (*categories, *others)}
    levels = {name: int(column.max()) for name, column in codes.items()}
    names = [name for name in codes if levels[name] <= MAX_LEVELS]
    reasons: dict[str, str] = {}
    if len(table) < 2 * MANY_LEVELS:
        return reasons
    for kept, name in permutations(names, 2):
        if kinds[kept] != "category" or kept in reasons or name in reasons:
            continue
        finer = kinds[name] == "category" and levels[name] > max(levels[kept], MANY_LEVELS)
        if levels[name] == levels[kept] and _explained(codes[kept], codes[name]) == 1:
            reasons[name] = f"Repeats {kept}"
        elif finer and _explained(codes[kept], codes[name]) >= REPEATS:
            reasons[name] = f"Nearly repeats {kept}, in many small categories"
    return reasons


def _explained(target: np.ndarray, by: np.ndarray) -> float:
    """Goodman and Kruskal's lambda: the share of wrong guesses at `target` that `by` avoids."""
    width = target.max() + 1
    counts = np.bincount(by * width + target, minlength=(by.max() + 1) * width).reshape(-1, width)
    commonest = counts.sum(axis=0).max()
    return (counts.max(axis=1).sum() - commonest) / (len(target) - commonest)
