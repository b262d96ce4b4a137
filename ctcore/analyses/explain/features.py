"""Which features move the risk, and in which direction."""

from functools import partial

import pandas as pd

from ctcore.analyses.blocks import Block, Chart, Sentence, Table
from ctcore.explain import wording
from ctcore.explain.enrichment import FEWEST_GENES, OUTCOMES, enrichment, skipped_sets
from ctcore.explain.gene_sets import GeneSets
from ctcore.explain.outcomes import Clusters
from ctcore.explain.results import Explanation
from ctcore.figures import features as figures
from ctcore.figures.outcomes import outcome_figure
from ctcore.lexicon.names import listing
from ctcore.notices import Notice
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import p_number, p_text

MOST_ROWS = 15
PRIOR = (
    "Prior knowledge is what the model expected before it saw any outcome here: the established "
    "effects of clinical factors, and the atlas of public studies. It is borrowed, and is no "
    "finding of this cohort. The two disagree where they point opposite ways and differ beyond "
    "chance, at a false discovery rate of 5%."
)
NOT_OUTCOMES = Notice(
    "enrichment_of_the_model",
    "This describes the model, and not the outcomes. A set can stand out in it even when the "
    "model is trained on shuffled outcomes.",
)


def blocks(explanation: Explanation) -> list[Block]:
    """All that a printed report says of the features."""
    impact = "The features that move the risk most, beside the attention that they give."
    effects = f"The largest effects. {legend(explanation).text}"
    rows = wording.features_text(explanation)
    return [
        *answer(explanation),
        Chart(partial(figures.impact_figure, explanation), "impact", impact),
        Sentence(explanation.describe_vis()),
        Chart(partial(figures.effects_figure, explanation), "effects", effects),
        Table(rows, "features", "Each feature's effect, highest impact first.", MOST_ROWS),
        *levels(explanation),
        *planted(explanation),
        *method(explanation),
    ]


def answer(explanation: Explanation) -> list[Block]:
    by_impact = explanation.leading_measure == "impact"
    return [
        Sentence(
            explanation.describe_impact() if by_impact else explanation.describe_vis(), "answer"
        ),
        Sentence(f"{explanation.describe_borrowed()} {explanation.describe_importance()}".strip()),
        Sentence(explanation.describe_disagreement()),
    ]


def legend(explanation: Explanation) -> Sentence:
    return Sentence(
        f"An effect is the log {explanation.terms.shown_ratio} between two values, such as "
        "mutated and wild type. The model's line spans its separate fits, and the others are 95% "
        "intervals.",
        "legend",
    )


def levels(explanation: Explanation) -> list[Block]:
    if not explanation.levels["feature"].isin(explanation.ranking["feature"]).any():
        return []
    caption = (
        "Each category's levels against its reference, and a gene's frequent variants against its "
        "other mutations, with their numbers of patients. The model understates a variant."
    )
    return [
        Chart(partial(figures.levels_figure, explanation), "levels", caption),
        Table(wording.levels_text(explanation), "levels"),
    ]


def planted(explanation: Explanation) -> list[Block]:
    if explanation.planted.empty:
        return []
    return [Sentence(wording.PLANTED), Table(wording.planted_text(explanation), "planted effects")]


def method(explanation: Explanation) -> list[Block]:
    terms = explanation.cohort_terms
    texts = (
        "Impact is the standard deviation, over patients, of what a feature adds to their risk. "
        f"It describes the model, in {explanation.overall.n_mapped[0]:,} patients, and is no test. "
        f"Importance is the fall in the {terms.measure} when the feature is shuffled, among "
        "patients whom the model never saw.",
        f"VIS, the variable interaction score, adds up the {explanation.k} strongest links of "
        f"attention from a feature to the others, in layer {explanation.layer}. It shows where the "
        "model looks, and not what moves the risk.",
        "An effect compares mutated with wild type, a number's quartiles, or a category's level "
        "with its reference, with the other features held fixed. Among many genes, mutational "
        "burden changes together with the mutations that it counts. The estimate from this "
        f"cohort's outcomes is a lightly penalised {terms.regression} model with all these "
        "features or, where the events are too few for that, with one at a time beside TMB and "
        "cancer type. A gene that was not assayed is left out of that gene's figures.",
    )
    prior = PRIOR if explanation.borrowed else ""
    return [Sentence(text, "method") for text in (*texts, prior) if text]


def enriched(explanation: Explanation, score: str | None, sets: GeneSets | None) -> list[Block]:
    """`score` is a column of the ranking, by default the estimate from the cohort's outcomes."""
    score = score or OUTCOMES
    if explanation.ranking[score].isna().all():
        return [Sentence("Gene sets cannot be tested without outcomes that can judge the genes.")]
    tested, skipped = (test(explanation, score, sets) for test in (enrichment, skipped_sets))
    found = tested["set"][tested["q"] < LEVEL]
    what = "more strongly tied to the outcome" if score == OUTCOMES else "ranked higher"
    verdict = (
        f"The genes of {listing(found)} are {what} than other genes that are mutated as often."
        if len(found)
        else "No gene set stands out among genes that are mutated as often."
    )
    if tested.empty:
        verdict = f"No gene set has {FEWEST_GENES} of these genes inside it and outside it."
    table = pd.DataFrame(
        {
            "Gene set": tested["set"],
            "Genes compared": tested["n_genes"],
            "Percentiles above similar genes": tested["excess"].map("{:+.1f}".format),
            "p-value": tested["p"].map(p_number),
            "q-value": tested["q"].map(p_number),
        }
    )
    too_few = f"Not tested, with too few genes inside or outside: {listing(skipped['set'])}."
    return [
        Sentence(verdict, "answer"),
        *([] if score == OUTCOMES else [NOT_OUTCOMES]),
        Table(table, "enrichment", "A set counts if its q-value is under 0.05.", MOST_ROWS),
        Sentence(too_few if len(skipped) else ""),
    ]


def clusters(found: Clusters) -> list[Block]:
    table = found.table.set_axis(["Cluster", "Patients", "More attention to"], axis=1)
    how = Sentence("Patients are clustered by where the model looks, and not by their outcomes.")
    if (cohort := found.cohort) is None:
        return [how, Table(table, "clusters")]
    outcome, differ = cohort.outcome, "differ" if found.p < LEVEL else "do not clearly differ"
    horizon = outcome.usual_horizon
    fates = [outcome.take(mask).fate(cohort.time_unit, horizon) for mask in found.groups.values()]
    return [
        Sentence(
            f"The clusters {differ} in outcome: {p_text(found.p)} ({outcome.terms.test}).", "answer"
        ),
        how,
        Chart(partial(outcome_figure, cohort, found.groups), "outcomes by cluster"),
        Table(table.assign(**{fates[0][0]: [cell for _, cell in fates]}), "clusters"),
    ]
