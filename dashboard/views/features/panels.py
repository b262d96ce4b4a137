"""The Features page's table, gene-set enrichment and patient clusters."""

import pandas as pd
import streamlit as st

from ctcore.explain.enrichment import FEWEST_GENES, usual_score
from ctcore.explain.enrichment import enrichment as test_sets
from ctcore.explain.outcomes import attention_clusters
from ctcore.explain.results import Explanation
from ctcore.explain.subjects import Subjects
from ctcore.explain.support import FALSE_DISCOVERY_RATE
from ctcore.figures.export import csv_bytes
from ctcore.figures.features import measures_of
from ctcore.figures.outcomes import outcome_figure
from ctcore.survival.wording import NOT_REACHED, interval_text, p_text
from dashboard import state, ui
from dashboard.views import explanations

SCORES = ("vis", "vis_carriers", "importance", "effect")
MOST_CLUSTERS = 6

Number = st.column_config.NumberColumn


def table(explanation: Explanation, by: str) -> None:
    columns = {
        "feature": st.column_config.Column("Feature", width=260),
        "vis": Number("VIS", format="%.3f"),
        "vis_carriers": Number("In carriers", format="%.3f"),
        "n_carriers": Number("Patients", help="With the mutation, or all for other features"),
        "importance": Number("Importance", format="%.4f"),
        "contrast": "Effect of",
        "effect": Number("Effect", format="%+.3f"),
        "cox": Number("Cox", format="%+.3f"),
    }
    ranking = explanation.ranking
    shown = ranking.loc[explanation.top(by).index.union(ranking.index, sort=False), list(columns)]
    shown["feature"] = shown["feature"].map(explanation.labels)
    ui.table(shown, "features", download=ranking, column_config=columns)


def enrichment(explanation: Explanation) -> None:
    answer = st.container()
    left, right = st.columns(2)
    usual = SCORES.index(usual_score(explanation))
    score = left.selectbox(
        "Score", SCORES, usual, format_func=lambda name: measures_of(explanation)[name].name
    )
    with right:
        gmt = explanations.upload_gmt()
    result = _enrichment(explanation, score, gmt)
    if result.empty:
        answer.markdown(f"No set has {FEWEST_GENES} of the model's genes inside and outside it.")
        return
    found = result.loc[result["q"] <= FALSE_DISCOVERY_RATE, "set"]
    subject = f"{len(found)} of {len(result):,} sets score" if len(found) else "No set scores"
    answer.markdown(
        f"{subject} higher than genes that are mutated as often, at a false discovery rate of 5%."
    )
    columns = {
        "set": "Gene set",
        "n_genes": "Genes in the model",
        "excess": Number("Percentiles above similar genes", format="%+.1f"),
        "p": Number("p-value", format="%.4f"),
        "q": Number("q-value", format="%.4f"),
    }
    with answer:
        ui.table(result, "enrichment", column_config=columns)
        if score.startswith("vis"):
            st.warning(
                "This says nothing about survival. A set can stand out in VIS even when the "
                "model is trained on shuffled outcomes."
            )


@state.cached
def _enrichment(explanation: Explanation, score: str, gmt: bytes | None) -> pd.DataFrame:
    return test_sets(explanation, score, explanations.gene_sets(gmt))


def clusters(subjects: Subjects | None, layer: int) -> None:
    if subjects is None:
        explanations.needs_patients("Clusters need")
        return
    n_clusters = st.columns(3)[0].slider("Clusters", 2, MOST_CLUSTERS, 3)
    found, cohort = attention_clusters(subjects, layer, n_clusters), subjects.cohort
    summary = found.table.set_axis(["Cluster", "Patients", "More attention to"], axis=1)
    sentence = "Patients are clustered by where their attention goes, not by their outcomes."
    if found.cohort:
        st.markdown(f"{sentence} Log-rank test between the clusters: {ui.text(p_text(found.p))}.")
        figure = outcome_figure(found.cohort, found.groups)
        ui.figure(figure, "survival by cluster")
        summary[f"Median survival ({cohort.time_unit or 'unit unknown'}, 95% interval)"] = [
            interval_text(curve.median(), ".1f", unknown=NOT_REACHED)
            for curve in (found.cohort.survival.take(mask).curve for mask in found.groups.values())
        ]
    else:
        st.markdown(sentence)
    ui.table(summary, "clusters")
    ui.download("Each patient's cluster", csv_bytes(found.patients), "patient-clusters.csv")
