"""Who a report is about, in counts that name no one."""

from collections import Counter

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.summary import alterations, baseline_table, overview
from ctcore.report.document import Block, Table, Text
from ctcore.survival.wording import NOT_REACHED, interval_text
from ctcore.training.trained import Model

_MOST_FEATURES, _MOST_GENES = 40, 10


def flow(model: Model, cohort: Cohort, rest: Cohort | None) -> list[Block]:
    event, held_out = cohort.outcome.event, model.recognise(cohort).held_out
    steps = {}
    if rest:
        steps["Patients in the file with an outcome"] = np.append(event, rest.outcome.event)
        steps[f"Outside the filters ({'; '.join(cohort.selection)})"] = rest.outcome.event
    steps["Patients in the cohort"] = event
    if not held_out.all():
        steps["Seen, or possibly seen, by every member of the model"] = event[~held_out]
    steps["Held out, and used to judge the model"] = event[held_out]
    reasons = Counter(row.reason for row in cohort.excluded).most_common()
    rows = [(f"Rows left out of the file. {reason}", f"{n:,}", "") for reason, n in reasons]
    rows += [(step, f"{len(own):,}", f"{own.sum():,}") for step, own in steps.items()]
    return [Table(pd.DataFrame(rows, columns=["Step", "Number", "Events"]), "patient flow")]


def baseline(cohort: Cohort) -> list[Block]:
    found = overview(cohort)
    follow_up, survival = (
        interval_text(median, ",.1f", unknown=NOT_REACHED, prefix="95% CI ")
        for median in (found.follow_up, found.survival)
    )
    table = baseline_table(cohort, _MOST_FEATURES)
    genes = [
        (gene, "Altered", f"{flags.sum():,.0f} ({flags.mean():.0%})", flags.isna().sum())
        for gene, flags in alterations(cohort, _MOST_GENES).items()
    ]
    table = pd.DataFrame([*table.itertuples(index=False), *genes], columns=table.columns)
    table = table.assign(Missing=table["Missing"].map("{:,}".format))
    n_shown = table["Feature"].nunique()
    table.loc[table["Feature"].duplicated(), ["Feature", "Missing"]] = ""
    return [
        Text(
            f"Times are in {cohort.time_unit or 'an unknown unit'}. Median follow-up, by reverse "
            f"Kaplan-Meier: {follow_up}. {cohort.endpoint}, median: {survival}."
        ),
        Table(table, "baseline table"),
        Text(
            f"{n_shown:,} of {len(cohort.features):,} features are shown. Percentages are of the "
            "patients who have a value.",
            "note",
        ),
    ]
