"""One patient on one printed page."""

from datetime import date

import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.explain.patient import explain_patient, row_of
from ctcore.explain.prognosis import Prognosis
from ctcore.figures.patient import survival_figure, waterfall_figure
from ctcore.report.document import Chart, Section, Table, Text, render
from ctcore.survival.wording import shortened
from ctcore.training.trained import Model

_CURVE_HEIGHT, _MOST_WATERFALL_HEIGHT = 245, 300
_CURVE_MARGIN = {"t": 30, "b": 45}
_LONGEST_CAUTIONS = 600


def patient_report(model: Model, cohort: Cohort, patient_id: str) -> str:
    patient, summary = explain_patient(model, cohort, patient_id), model.summary
    curve = survival_figure(patient).update_layout(height=_CURVE_HEIGHT, margin=_CURVE_MARGIN)
    steps = waterfall_figure(patient)
    steps.update_layout(height=min(steps.layout.height, _MOST_WATERFALL_HEIGHT), font_size=11)
    cautions = " ".join([*patient.notices, *model.check(cohort.take([row_of(cohort, patient_id)]))])
    verdict = (
        f"{patient.risk_group}: higher than that of {patient.percentile:.0f}% of the "
        f"{summary.n_patients:,} patients that the model was trained on."
    )
    trust = (
        f"Trained on {summary.cohort}. {summary.describe()} The contributions are associations "
        "that the model learned, and do not show what a treatment would change."
    )
    sections = [
        Section(
            "Predicted outcome",
            [
                Text(verdict, "lead"),
                Chart(curve, "survival curve"),
                Table(_survival_table(patient.prognosis), "survival"),
            ],
        ),
        Section("What raises and lowers the risk", [Chart(steps, "contributions")]),
        Section("How far to trust it", [Text(trust), Text(shortened(cautions, _LONGEST_CAUTIONS))]),
    ]
    return render(
        f"Patient {patient_id}",
        f"{cohort.name}, {date.today():%d %B %Y}.",
        sections,
        simulated=cohort.simulated or summary.simulated,
        compact=True,
    )


def _survival_table(prognosis: Prognosis) -> pd.DataFrame:
    rows = [
        (
            f"{row.time:g} {prognosis.time_unit or '(unit unknown)'}",
            f"{row.survival:.0%} ({row.low:.0%} to {row.high:.0%})",
            f"{row.cohort:.0%}",
        )
        for row in prognosis.at(prognosis.usual_times()).dropna().itertuples()
    ]
    return pd.DataFrame(
        rows, columns=[f"{prognosis.endpoint} at", "This patient (95% interval)", "Training cohort"]
    )
