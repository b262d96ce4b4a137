"""A cohort described: follow-up, a baseline table, missingness and the commonest alterations."""

from collections.abc import Iterator

import pandas as pd

from ctcore.cohort.cohort import Cohort, Feature, StatusValue
from ctcore.lexicon.meaning import in_order
from ctcore.lexicon.names import counted, listing

MAX_LEVELS, MOST_DESCRIBED = 12, 200


def counts_text(cohort: Cohort) -> str:
    """`120 patients, 40 events`, with the counts that suit the kind of outcome."""
    if not cohort.has_outcome:
        return f"{counted(len(cohort), 'patient')}, no outcomes"
    counts = {"patient": len(cohort)} | cohort.outcome.counts()
    return ", ".join(counted(count, noun) for noun, count in counts.items())


def outcome_text(cohort: Cohort) -> str:
    """How the patients fared, in a sentence or two."""
    return cohort.outcome.describe(cohort.endpoint, cohort.time_unit)


def design_text(cohort: Cohort) -> str:
    """The entry, landmark and strata, or nothing if the cohort has none."""
    roles, label = cohort.roles, cohort.label_of
    sentences = [
        roles.entry and f"Patients count only after their entry ({label(roles.entry)}).",
        roles.landmark and f"Time counts from a landmark at {roles.landmark:g}.",
        roles.strata and f"Patients are compared only within strata of {label(roles.strata)}.",
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)


def status_text(cohort: Cohort, value: StatusValue) -> str:
    """How a value of the outcome's column was read."""
    if value.competing:
        return "competing event"
    terms = cohort.outcome.terms
    return terms.with_event if value.event else terms.without_event


def strata_table(cohort: Cohort) -> pd.DataFrame:
    """Each stratum's patients and events, the largest first. Empty without strata."""
    outcome = cohort.outcome
    strata = {} if outcome.strata is None else outcome.by_stratum
    rows = [(name, len(who), int(outcome.event[who].sum())) for name, who in strata.items()]
    table = pd.DataFrame(rows, columns=["stratum", "patients", "events"])
    return table.sort_values("patients", ascending=False, kind="stable")


def baseline_table(cohort: Cohort) -> pd.DataFrame:
    """The features other than genes. Percentages are of the patients who have a value."""
    features = [feature for feature in cohort.features if not feature.gene][:MOST_DESCRIBED]
    rows = []
    for feature in features:
        cells = cohort.table[feature.name]
        missing = int(cells.isna().sum())
        rows += [(feature.label, *row, missing) for row in _describe(feature, cells.dropna())]
    return pd.DataFrame(rows, columns=["Feature", "Value", "Patients", "Missing"])


def missingness(cohort: Cohort) -> pd.Series:
    """The share of patients without each feature that has gaps, by label, the highest first.

    Genes that are missing equally often, as those of one panel are, share an entry.
    """
    shares = cohort.table[[feature.name for feature in cohort.features]].isna().mean()
    groups: dict[object, list[tuple[str, float]]] = {}
    for feature, share in zip(cohort.features, shares, strict=True):
        if share > 0:
            key = round(share, 2) if feature.gene else feature.name
            groups.setdefault(key, []).append((feature.label, share))
    labels = [listing([label for label, _ in group], 2) for group in groups.values()]
    found = pd.Series([group[0][1] for group in groups.values()], labels, dtype=float)
    return found.sort_values(ascending=False, kind="stable")


def commonest_genes(cohort: Cohort, n_genes: int) -> list[Feature]:
    """The most often altered genes, the commonest first. One that nobody has is left out."""
    genes = {feature.name: feature for feature in cohort.features if feature.gene}
    counts = cohort.table[list(genes)].sum().astype(float)
    return [genes[name] for name in counts[counts > 0].nlargest(n_genes).index]


def _describe(feature: Feature, cells: pd.Series) -> Iterator[tuple[str, str]]:
    def share(count: float) -> str:
        return f"{count:,.0f} ({count / len(cells):.0%})"

    if cells.empty:
        yield "Not recorded", ""
    elif feature.kind == "number":
        low, median, high = map(_rounded, cells.quantile([0.25, 0.5, 0.75]))
        yield "Median (quartiles)", f"{median} ({low} to {high})"
    elif feature.kind == "flag":
        yield "Yes, or 1", share(cells.sum())
    else:
        counts = cells.value_counts()
        for level in in_order(counts.index[:MAX_LEVELS], feature.meaning):
            yield level, share(counts[level])
        if len(counts) > MAX_LEVELS:
            yield "All others", share(counts.iloc[MAX_LEVELS:].sum())


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
