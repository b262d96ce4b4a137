"""One patient: how high their risk is, and what makes it up."""

from collections.abc import Sequence

import pandas as pd

from ctcore.analyses.blocks import SIMULATED, Block, Embedded, Sentence, Table
from ctcore.analyses.explain.run import Patient
from ctcore.explain.patient import Prediction
from ctcore.explain.risk.prognosis import Prognosis, percent
from ctcore.explain.wording import sources_text
from ctcore.figures.patient import Figure, figure_page, named, outlook_figure, waterfall_figure
from ctcore.notices import cautions, handed_on

CURVE_HEIGHT, N_PRINTED = 180, 3
RISK_MAP = (
    "Each step is the sum of a row of the risk map: the feature's own effect, on the diagonal, and "
    "half of each interaction. They are associations that the model learned, and do not show what "
    "a treatment would change."
)


def name(patient: Patient) -> str:
    if patient.id is None:
        return "A typed patient"
    return patient.id if patient.id.lower().startswith("patient") else f"Patient {patient.id}"


def summary(patient: Patient) -> dict[str, list[Block]]:
    """One printed page, by section."""
    explanation, trained = patient.explanation, patient.model.summary
    said = [*explanation.notices, SIMULATED] if trained.simulated else explanation.notices

    def embedded(figure: Figure, name: str) -> Embedded:
        texts = [notice.text for notice in handed_on(cautions(said))]
        return Embedded(*figure_page(named(figure, name, texts)), name)

    reasons = drivers(patient)
    if not explanation.contributions.empty:
        reasons.append(embedded(waterfall_figure(explanation, with_map=True), "risk map"))
    reasons += sources(patient, N_PRINTED)
    outcome = answer(patient)
    if explanation.prognosis.known:
        outcome += [
            embedded(outlook_figure(explanation, height=CURVE_HEIGHT), "outlook"),
            _outlook_table(explanation.prognosis, explanation.prognosis.usual_times()),
        ]
    return {
        "Predicted outcome": outcome,
        "What raises and lowers the risk": reasons,
        "How far to trust it": [
            Sentence(f"Trained on {trained.cohort}. {trained.describe()}"),
            Sentence(RISK_MAP, "legend"),
            *explanation.notices,
        ],
    }


def answer(patient: Patient) -> list[Block]:
    explanation, trained = patient.explanation, patient.model.summary
    prognosis = explanation.prognosis
    times = prognosis.usual_times()
    row = next(prognosis.shown(times[len(times) // 2]).dropna().itertuples(), None)
    # An atlas's added factors move the risk, and so its group, but not the outlook.
    outlook = (
        f": {prognosis.describe(row.chance, row.time)}" if row and not explanation.factors else ""
    )
    ratio = trained.terms.shown_exp(explanation.risk - patient.model.calibration.intercept)
    details = (
        f"The risk is higher than that of {min(explanation.percentile, 99):.0f}% of the "
        f"{trained.n_patients:,} patients whom the model learned from. Against their average, the "
        f"{trained.terms.shown_ratio} is {ratio:.2f}.",
        f"The outlook is for {trained.strata} {prognosis.stratum}." if prognosis.stratum else "",
        patient.observed,
    )
    return [
        Sentence(f"{explanation.risk_group}{outlook}.", "answer"),
        Sentence(" ".join(filter(None, details))),
    ]


def drivers(patient: Patient) -> list[Block]:
    explanation = patient.explanation
    return [Sentence(f"{explanation.describe()} {explanation.describe_disagreement()}".strip())]


def sources(patient: Patient, n: int = 8) -> list[Block]:
    """What prior knowledge says beside what the training cohort says. Empty if it had no say."""
    if patient.explanation.contributions["prior"].isna().all():
        return []
    terms = patient.model.summary.terms
    caption = (
        f"Each is the {terms.shown_ratio} against a typical patient. The model "
        "weighs what was known beforehand against what its training cohort shows."
    )
    return [Table(sources_text(patient.explanation, n, terms), "sources of the risk", caption)]


def what_if(patient: Patient, edited: Prediction, times: Sequence[float]) -> list[Block]:
    before, prognosis, terms = patient.explanation, edited.prognosis, patient.model.summary.terms
    old, new = (each.prognosis.shown(times).dropna() for each in (before, edited))
    chances = "; ".join(
        f"{prognosis.describe(row.chance, row.time)} (was {percent(was)})"
        for row, was in zip(new.itertuples(), old["chance"], strict=True)
    )
    return [
        Sentence(f"With your edits: {chances or edited.risk_group.lower()}.", "answer"),
        Sentence(
            f"The percentile of risk goes from {before.percentile:.0f} to {edited.percentile:.0f} "
            f"({edited.risk_group.lower()}), and the {terms.shown_ratio} against "
            f"the patient as they are is {terms.shown_exp(edited.risk - before.risk):.2f}."
        ),
    ]


def method(patient: Patient) -> list[Block]:
    explanation = patient.explanation
    texts = (
        f"How well the model ranks patients: {patient.model.summary.describe()}",
        f"The model is the average of {len(explanation.members)} fits to parts of its cohort. "
        "Someone from that cohort is scored only by those that never saw them. The interval allows "
        "for chance in the cohort and for the fits' disagreement. It cannot allow for a patient "
        "unlike those whom the model learned from.",
        "The risk map is the second-order Shapley-Taylor index, against a typical patient: the "
        f"training cohort's medians and commonest values. {RISK_MAP}",
        "Attention shows where the model looks. It does not say whether risk rises or falls. VIS "
        f"adds up the {explanation.k} strongest links from a feature to the others. The difference "
        "from the cohort is against its patients who have both features.",
    )
    return [Sentence(text, "method") for text in texts]


def _outlook_table(prognosis: Prognosis, times: Sequence[float]) -> Table:
    rows = [
        (
            f"{row.time:g} {prognosis.clock}" if prognosis.timed else prognosis.title,
            f"{percent(row.chance)} ({percent(row.low)} to {percent(row.high)})",
            f"{row.cohort:.0%}",
        )
        for row in prognosis.shown(times).dropna().itertuples()
    ]
    first = f"{prognosis.title} at" if prognosis.timed else "Outcome"
    columns = [first, "This patient (95% interval)", "Training cohort"]
    return Table(pd.DataFrame(rows, columns=columns), "outlook")
