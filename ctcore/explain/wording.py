"""Findings as ratios and sentences, alike on a page and in a report."""

import math

import numpy as np
import pandas as pd

from ctcore.explain.networks.support import MIN_EVENTS
from ctcore.explain.patient import PatientExplanation
from ctcore.explain.results import Explanation
from ctcore.outcomes.base import Terms
from ctcore.survival.concordance import Estimate
from ctcore.survival.wording import interval_text, number_text, p_number

PRIOR = "Prior knowledge alone"
PLANTED = (
    "This cohort is simulated, so its truth is known. Only these features matter, and any "
    "other finding is chance. The model shrinks effects, so take their size from the outcomes."
)


def pair_text(explanation: Explanation, pair: pd.Series) -> tuple[str, str]:
    """A verdict on one row of the interactions, and the figures behind it."""
    pair = explanation.shown(pair.to_frame().T).iloc[0]
    model = (
        f"In the model, having both multiplies the {explanation.terms.shown_ratio} by "
        f"{_ratio(pair['effect'])} beyond their separate effects, and {pair['stability']:.0%} of "
        "its fits agree on the direction."
    )
    if math.isnan(pair["stability"]):
        model = "Too few of the mapped patients have both for the model to give a figure."
    elif _ratio(pair["effect"]) == "1.00":
        model = "In the model, having both adds nothing to their separate effects."
    if math.isnan(pair["q"]):
        needed = explanation.cohort_terms.needed
        return (
            "Too few patients to test whether they act together.",
            f"Each combination needs {MIN_EVENTS} {needed}. {model}",
        )
    terms = explanation.cohort_terms
    return (
        "Supported by outcomes: they act together, beyond their separate effects."
        if pair["supported"]
        else "Not supported by outcomes: no sign that they act together beyond their own effects.",
        f"By a {terms.regression} model, having both multiplies the {terms.shown_ratio} by "
        f"{_estimate(pair, '95% interval ')}, with {pair['n_both']:,.0f} such patients (q-value "
        f"{p_number(pair['q'])}). {model}",
    )


def pairs_text(explanation: Explanation, n: int) -> pd.DataFrame:
    """Every supported pair, and the model's `n` strongest."""
    table = explanation.interactions
    table = table[(table.index < n) | table["supported"].astype(bool)]
    return pd.DataFrame(
        {
            "Pair": _names(explanation, table),
            **_findings(explanation, table, scaled=True),
            "q-value": table["q"].map(p_number),
            "Supported": np.where(table["supported"], "yes", "no"),
        }
    )


def features_text(explanation: Explanation) -> pd.DataFrame:
    """The features that have an effect, highest impact first."""
    table = explanation.ranking.dropna(subset="effect")
    return pd.DataFrame(
        {
            "Feature": table["feature"].map(explanation.labels),
            "Comparing": table["contrast"],
            "Impact": table["impact"].map(lambda impact: number_text(impact, ".3f")),
            **_findings(explanation, table, scaled=True),
        }
    )


def levels_text(explanation: Explanation) -> pd.DataFrame:
    table = explanation.ranking[["feature"]].merge(explanation.levels)
    return pd.DataFrame(
        {
            "Feature": table["feature"].map(explanation.labels),
            "Comparing": table["level"] + " vs " + table["reference"],
            "Patients": table["patients"],
            **_findings(explanation, table, scaled=True),
        }
    )


def planted_text(explanation: Explanation) -> pd.DataFrame:
    table = explanation.planted
    return pd.DataFrame(
        {
            "Planted": _names(explanation, table),
            "Comparing": table["contrast"].where(table["b"].isna(), "both, beyond each alone"),
            f"True {explanation.terms.shown_ratio}": explanation.shown(table)["truth"].map(_ratio),
            **_findings(explanation, table),
        }
    )


def with_scales(explanation: Explanation, table: pd.DataFrame) -> pd.DataFrame:
    """For a download: a table whose `effect` and `cox` say what they are the logs of."""
    return table.assign(
        effect_scale=f"log {explanation.terms.ratio}",
        cox_scale=f"log {explanation.cohort_terms.ratio}",
    )


def _findings(
    explanation: Explanation, table: pd.DataFrame, *, scaled: bool = False
) -> dict[str, list[str]]:
    """Columns of ratios. If `scaled`, their headings say which ratio."""
    model, outcomes = "Model", "Outcomes (95% interval)"
    table = explanation.shown(table)
    if scaled:
        model = f"Model: {explanation.terms.shown_ratio}"
        outcomes = f"This cohort's outcomes: {explanation.cohort_terms.shown_ratio} (95% interval)"
    columns = {model: [_ratio(effect) for effect in table["effect"]]}
    if borrowed := explanation.borrowed and "prior" in table:
        columns[PRIOR] = [_known_ratio(effect) for effect in table["prior"]]
    columns[outcomes] = [_estimate(row) for _, row in table.iterrows()]
    if borrowed and table["disagrees"].eq(True).any():
        columns["They disagree"] = np.where(table["disagrees"].eq(True), "yes", "").tolist()
    return columns


def sources_text(patient: PatientExplanation, n: int, terms: Terms) -> pd.DataFrame:
    """The `n` largest contributions as ratios, by the model and by each of its sources alone."""
    every = patient.contributions.to_dict("records")
    known = [row for row in every if not np.isnan([row["prior"], row["cohort"]]).all()]
    rows = [row for place, row in enumerate(known) if place < n or row["disagrees"]]

    def ratios(source: str) -> list[str]:
        return [_known_ratio(-row[source] if terms.opposite else row[source]) for row in rows]

    columns = {
        "Feature": [f"{row['label']}: {row['value']}" for row in rows],
        "Model": ratios("effect"),
        PRIOR: ratios("prior"),
    }
    if not all(math.isnan(row["cohort"]) for row in rows):
        columns["Training cohort alone"] = ratios("cohort")
    if any(row["disagrees"] for row in rows):
        columns["They disagree"] = ["yes" if row["disagrees"] else "" for row in rows]
    return pd.DataFrame(columns)


def _known_ratio(log: float) -> str:
    return "–" if math.isnan(log) else _ratio(log)


def _names(explanation: Explanation, table: pd.DataFrame) -> list[str]:
    pairs = table[["a", "b"]].itertuples(index=False)
    return [
        " with ".join(explanation.labels[end] for end in pair if pd.notna(end)) for pair in pairs
    ]


def _ratio(log: float) -> str:
    return number_text(math.exp(log))


def _estimate(row: pd.Series, prefix: str = "") -> str:
    with np.errstate(over="ignore"):
        ratios = np.exp(row[["cox", "cox_low", "cox_high"]].to_numpy(float))
    return interval_text(Estimate(*ratios), prefix=prefix)
