"""The items of TRIPOD+AI (Collins et al. 2024), by their numbers and in our own words."""

import pandas as pd

from ctcore.analyses.blocks import Block, Sentence, Table
from ctcore.cohort.summary import counts_text, design_text
from ctcore.evaluation.results import TRANSFORMER, Evaluation
from ctcore.evaluation.strata import OPTIMAL
from ctcore.evaluation.validate.outside import recalibrations
from ctcore.lexicon.names import counted, listing
from ctcore.render.document import filters_text
from ctcore.report.analysis import Analysis
from ctcore.survival.wording import interval_text

FILLED, PARTLY, AUTHORS = "Filled in", "Partly filled in", "For the author"
# Each item's topic, and what only the author can say of it.
ITEMS = {
    "1": ("Title", "Check that it names the patients."),
    "2": ("Abstract", "Write it. The findings are under In short."),
    "3a": ("Clinical background", "Say why a model is needed, and which ones exist."),
    "3b": ("Intended use", "Say who would use it, on whom, and for which decision."),
    "3c": ("Inequalities", "Say which groups are known to fare differently."),
    "4": ("Aim", "State the question."),
    "5a": ("Data sources", "Say how they were gathered, and whom they represent."),
    "5b": ("Dates", "Give those of enrolment and of last follow-up."),
    "6a": ("Setting", "Name the centres and the level of care."),
    "6b": ("Eligibility", "Say how patients came to be in the file."),
    "6c": ("Treatments", "Say what patients received."),
    "7": ("Cleaning", "Add what was done before the file was saved."),
    "8a": ("Outcome", "Define it, and say how it was ascertained."),
    "8b": ("Who judged the outcome", "Say so, if it took judgement."),
    "8c": ("Masking of the outcome", "Say whether they knew the features."),
    "9a": ("Candidate features", "Say why the file holds these."),
    "9b": ("Definitions of features", "Say how and when each was measured."),
    "9c": ("Who judged the features", "Say so, if any took judgement."),
    "10": ("Study size", ""),
    "11": ("Missing values", ""),
    "12a": ("Use of the data", ""),
    "12b": ("Coding of features", ""),
    "12c": ("Fitting", ""),
    "12d": ("Differences between centres", "If there are several, compare them."),
    "12e": ("Measures", ""),
    "12f": ("Updating", ""),
    "12g": ("How risks were computed", ""),
    "13": ("Rebalancing", ""),
    "14": ("Fairness", "Say what else was done, and why."),
    "15": ("What the model gives", ""),
    "16": ("Training against test data", "Describe any difference in setting or definitions."),
    "17": ("Ethics", "Name the board, and say how consent was handled."),
    "18a": ("Funding", "Name the funders and their part."),
    "18b": ("Interests", "Declare them."),
    "18c": ("Protocol", "Say where it is, or that there is none."),
    "18d": ("Registration", "Give the number, or say that there is none."),
    "18e": ("Access to the data", "Say how others can get them."),
    "18f": ("Access to the code", "Say where you keep your own."),
    "19": ("Patients as partners", "Say whether they took part in the research."),
    "20a": ("Flow", ""),
    "20b": ("Characteristics", ""),
    "20c": ("Case mix against training", ""),
    "21": ("Numbers analysed", ""),
    "22": ("The model itself", "Say where it is deposited, and on what terms."),
    "23a": ("Performance", ""),
    "23b": ("Performance by centre", "If there are several, report each."),
    "24": ("Results of updating", ""),
    "25": ("Meaning", "Interpret the findings beside earlier work."),
    "26": ("Weaknesses", "Add those of the design and the data."),
    "27a": ("Poor input in use", "Say what a clinic should do about it."),
    "27b": ("Skill needed to use it", "Say who would enter data and read results."),
    "27c": ("What comes next", "Say what must be shown before it is used."),
}


def checklist(analysis: Analysis) -> list[Block]:
    known, rows = _from_the_run(analysis), []
    for item, (topic, to_write) in ITEMS.items():
        if item == "16" and analysis.is_internal:
            to_write = ""
        status = AUTHORS if item not in known else PARTLY if to_write else FILLED
        rows.append((item, topic, status, known.get(item, ""), to_write))
    table = pd.DataFrame(rows, columns=["Item", "Topic", "Status", "From this run", "To write"])
    n_open = int((table["Status"] != FILLED).sum())
    caption = "The TRIPOD+AI items, in words that are not the statement's own."
    return [
        Sentence(f"{n_open} of the {len(ITEMS)} items still need the author."),
        Table(table, "TRIPOD AI checklist", caption),
    ]


def _from_the_run(analysis: Analysis) -> dict[str, str]:
    model, cohort, internal = analysis.model, analysis.cohort, analysis.is_internal
    summary, settings, evaluation = model.summary, model.members.settings, analysis.evaluation
    scaling = "ranked and made normal" if settings.rank_numbers else "standardised"
    n_shown = summary.terms.n_shown(summary.n_patients, summary.n_events)
    updated, divided = recalibrations(analysis.model), analysis.options.risk_groups
    searched = divided.cutoff == OPTIMAL and divided.high_share is None
    known = {
        "1": "It names the outcome and the kind of study.",
        "4": "To develop a model, and validate it internally."
        if internal
        else "To validate a saved model.",
        "5a": cohort.name
        if internal
        else f"Training: {summary.cohort}. Validation: {cohort.name}.",
        "7": f"{counted(len(cohort.excluded), 'row')} and {counted(len(cohort.unused), 'column')} "
        "were set aside on reading.",
        "8a": f"{cohort.endpoint}. {design_text(cohort)}".strip(),
        "9a": f"{counted(len(model.known_features), 'feature')} were used. Within each fold, genes "
        f"altered in under {settings.min_gene_frequency:.0%} were left out, and at most "
        f"{settings.max_features:,} features kept.",
        "10": "See Methods.",
        "11": "See Methods. The counts are in Table 1.",
        "12a": "Cross-validation of all the patients."
        if internal
        else "All served to judge the model.",
        "12b": f"Numbers were {scaling}, and each category and gene was embedded.",
        "12c": "See Methods, and the settings under Record, which ctcore does not tune.",
        "12f": updated[-1] if updated else "There was none in this run.",
        "12g": f"By ctcore, from the saved model. Its data's hash starts {summary.digest[:12]}.",
        "13": "There was none.",
        "15": "A risk score, and from it a probability. Groups are divided at "
        f"{divided.describe()}, {'chosen on' if searched else 'with no regard to'} the outcomes.",
        "16": "They are one cohort." if internal else "See Outside cohort.",
        "18f": f"ctcore {summary.versions['ctcore']}, run as under Methods.",
        "20a": "See Patient flow.",
        "20b": "See Table 1.",
        "20c": "Does not apply: they are one cohort." if internal else "See Outside cohort.",
        "21": f"Training: {summary.n_patients:,} patients, "
        f"{counted(n_shown, summary.terms.shown_event)}. "
        f"Judging: {counts_text(cohort.take(analysis.judged))}.",
        "22": "It can be exported as one file, which holds no patient's row or id.",
        "24": "These results are of the updated model." if updated else "Does not apply.",
        "26": "See Limits.",
        "27a": "Absent columns, unseen categories and odd units are reported before scoring.",
    }
    if cohort.selection:
        known["6b"] = f"Patients with {filters_text(cohort)}."
    if cohort.roles.strata:
        known["12d"] = f"Each stratum of {cohort.roles.strata} has its own baseline."
    if cohort.licence:
        known["18e"] = "Their licence is under Record."
    if not isinstance(evaluation, Evaluation):
        known = {item: text for item, text in known.items() if "Outside" not in text}
        return known | dict.fromkeys(
            ("12e", "23a"), "Not estimable: too few patients are held out."
        )
    c_index = interval_text(evaluation.models[TRANSFORMER].harrell_c, ".3f", prefix="95% CI ")
    known["8a"] += f" Probabilities are of {evaluation.event_text}."
    known["12e"] = "See Methods."
    known["23a"] = (
        f"{evaluation.terms.measure} {c_index}. See Comparison, Calibration and Subgroups."
    )
    if columns := dict.fromkeys(group.label.partition(": ")[0] for group in evaluation.subgroups):
        known["14"] = f"Performance is given by {listing(columns)}."
    return known
