"""A gene's hotspots and classes, such as `KRAS:G12C` and `TP53:truncating`, as flags of a model.

Such a flag is known only for the gene's carriers. The linear term centres it among them, so it is a
departure from the gene's own effect, which is all that a carrier of an unknown variant gets.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ctcore.cohort.alterations import MUTATION
from ctcore.cohort.cohort import Cohort, Feature
from ctcore.lexicon.variants import CLASSES, SUBSTITUTION, UNCLASSIFIED
from ctcore.training.fit.constants import FEWEST_WITH_VARIANT, LEAST_VARIANT_SHARE
from ctcore.training.schema import Schema
from ctcore.training.settings import Settings


def with_hotspots(cohort: Cohort, settings: Settings, start: Schema | None = None) -> Cohort:
    """With a feature for each variant that may be frequent in a fold, or that `start` has learned.

    No outcome has a say, and each member still chooses by its own training patients.
    """
    if settings.whole_genes or not (settings.linear_term and cohort.alterations):
        return cohort
    flags = cohort.table[[feature.name for feature in cohort.features if feature.gene]]
    # A member trains on at least half of the patients.
    fewest = max(FEWEST_WITH_VARIANT, LEAST_VARIANT_SHARE * len(cohort) / 2)
    carriers = flags.sum()
    frequent = (carriers > fewest) & (carriers >= settings.min_gene_frequency * flags.count() / 2)
    rows = _mutations(cohort, list(flags.columns[frequent])).query("variant != ''")
    counts = rows.groupby(["gene", "variant"])["patient"].nunique()
    found = {
        f"{gene}:{variant}": Feature(
            f"{gene}:{variant}", "flag", f"{gene} {variant}", variant_of=gene
        )
        for gene, variant in counts.index[counts >= fewest]
    } | {f.name: f for f in (start.features if start else ()) if f.variant_of in flags}
    added = [feature for name, feature in found.items() if name not in cohort.table]
    if not added:
        return cohort
    table = _with_columns(cohort, [(feature.name, str(feature.variant_of)) for feature in added])
    return replace(cohort, table=table, features=(*cohort.features, *added))


def with_variant_columns(cohort: Cohort, schema: Schema) -> Cohort:
    """With a column for each of a model's variants. One that the file has itself comes first."""
    if not schema.is_variant.any():
        return cohort
    columns, wanted = schema.columns_in(cohort.table), []
    for index in np.flatnonzero(schema.is_variant):
        if gene := columns[schema.gene_column[index]]:
            wanted.append((columns[index] or schema.names[index], gene))
        elif columns[index]:
            cohort = replace(cohort, table=cohort.table.drop(columns=columns[index]))
    return replace(cohort, table=_with_columns(cohort, wanted))


def _with_columns(cohort: Cohort, wanted: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """For each variant's column and its gene's: 1, 0 for the gene's other carriers, or NaN."""
    table, columns = cohort.table, {}
    rows = _mutations(cohort, [name.partition(":")[0] for name, _ in wanted])
    by_gene = dict(list(rows.groupby("gene")))
    for name, gene_column in wanted:
        gene, _, variant = name.partition(":")
        cells = pd.Series(np.nan, table.index)
        if gene in by_gene:
            rows = by_gene[gene]
            unsure = rows["kind"] == UNCLASSIFIED
            if variant not in CLASSES:
                unsure |= (rows["kind"] == "missense") & (rows["change"] == "")
            for value, chosen in (
                (0, slice(None)),
                (np.nan, unsure),
                (1, rows["variant"] == variant),
            ):
                cells[table.index.isin(rows["patient"][chosen])] = value
        if name in table:
            cells = table[name].where(table[name].notna(), cells)
        columns[name] = cells.where(table[gene_column] == 1).to_numpy()
    if given := [name for name in columns if name in table]:
        table = table.drop(columns=given)
    return pd.concat([table, pd.DataFrame(columns, table.index)], axis=1, copy=False)


def _mutations(cohort: Cohort, genes: Sequence[str]) -> pd.DataFrame:
    """These genes' mutations, with the hotspot or class that each is as its `variant`, or ""."""
    if cohort.alterations is None:
        return pd.DataFrame(columns=["gene"])
    rows = cohort.alterations.of(cohort.ids).described(genes)
    rows = rows[rows["assay"] == MUTATION]
    change, kind = rows["change"].astype(str), rows["kind"]
    hotspot = change.where((kind == "missense") & change.str.fullmatch(SUBSTITUTION), "")
    return rows.assign(variant=kind.where(kind.isin(CLASSES), hotspot))
