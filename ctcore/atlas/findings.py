"""What an atlas found, as tables in its folder, and a cohort's own ratios beside them.

This loads without torch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.files import write_atomically
from ctcore.lexicon.cancers import patient_types
from ctcore.lexicon.genes import current_symbol
from ctcore.lexicon.names import listing, words
from ctcore.notices import Notice
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.concordance import CHANCE
from ctcore.survival.significance import LEVEL, q_values
from ctcore.training.recognition.registry import known_ids, registry_of

FILES = {"accuracy": "accuracy.csv", "genes": "genes.csv", "curves": "curves.csv"}
MOST_COMPARED = 15
TREATMENTS = {"immunotherapy": "on immunotherapy", "other": "on other treatments"}
ASSOCIATIONS = Notice(
    "atlas_associations",
    "These are associations, from Cox models that compare patients within a study and a cancer "
    "type. Adjusted ratios allow for the number of other mutated genes and, where a study has "
    "them, for age, sex, stage, smoking and a metastatic sample. They need five deaths in each "
    "group. Patients on immunotherapy came from another study, so a difference between "
    "treatments is no treatment effect.",
    level="note",
)
SAME_PATIENTS = Notice(
    "atlas_same_patients",
    "The atlas may hold these very patients, so agreement is no confirmation.",
)


@dataclass(frozen=True, eq=False)
class Findings:
    """`accuracy` has the held-out C-index in each study's cancer types.

    `genes` has each gene's hazard ratios by cancer type, treatment and study, and `curves` the
    survival of its carriers and of the others.
    """

    accuracy: pd.DataFrame
    genes: pd.DataFrame
    curves: pd.DataFrame

    @classmethod
    def load(cls, folder: Path) -> "Findings":
        return cls(**{name: pd.read_csv(folder / file) for name, file in FILES.items()})

    def save(self, folder: Path) -> None:
        for name, file in FILES.items():
            text = getattr(self, name).to_csv(index=False, lineterminator="\n", float_format="%.4g")
            write_atomically(folder / file, text.encode())

    @property
    def failures(self) -> pd.DataFrame:
        """The rows of `accuracy` where it is not shown to beat chance."""
        return self.accuracy[~(self.accuracy["low"] > CHANCE)]

    @property
    def contexts(self) -> list[tuple[str, str]]:
        """Each cancer type and treatment that has ratios."""
        return sorted(set(zip(self.genes["cancer"], self.genes["treatment"], strict=True)))

    def of_gene(self, gene: str, cancer: str | None = None) -> pd.DataFrame:
        """A row for each cancer type and treatment, the most carriers first, with `q` and `clear`.

        Within one `cancer`, each study has a row too. A ratio is `clear` if its q-value, over all
        the gene's types and treatments, is small, and the adjusted interval lies on the same side.
        """
        rows = self.genes[self.genes["gene"] == gene]
        q = q_values(rows["p"].where(rows["overall"]).to_numpy())
        agrees = np.where(rows["crude"] > 1, rows["adjusted_low"] > 1, rows["adjusted_high"] < 1)
        rows = rows.assign(q=q, clear=(q < LEVEL) & agrees)
        rows = rows[rows["overall"] if cancer is None else rows["cancer"] == cancer]
        rows = rows.assign(most=rows.groupby("cancer")["carriers"].transform("sum"))
        order = {"most": False, "cancer": True, "treatment": False, "overall": False}
        rows = rows.sort_values(list(order), ascending=list(order.values()), kind="stable")
        return rows.drop(columns="most")

    def curves_of(self, gene: str, cancer: str) -> pd.DataFrame:
        """The points of that gene's curves in that cancer type, for each study with enough."""
        return self.curves[(self.curves["gene"] == gene) & (self.curves["cancer"] == cancer)]

    def origin_of(self, study: str) -> str:
        """When that study's clock starts."""
        return str(self.accuracy["origin"][self.accuracy["study"] == study].iloc[0])

    def describe_gene(self, gene: str, cancer: str | None = None) -> str:
        """One plain answer: where its mutations go with survival, or how in one cancer type."""
        rows = self.of_gene(gene, cancer)
        rows = rows[rows["overall"]]
        if cancer is not None:
            return _describe_in_one(gene, cancer, rows)
        clear = rows[rows["clear"]]
        sides = {"shorter": clear[clear["crude"] > 1], "longer": clear[clear["crude"] < 1]}
        parts = [
            f"{word} survival in {_cancers(side['cancer'].unique())}"
            for word, side in sides.items()
            if len(side)
        ]
        if not parts:
            return f"Mutations in {gene} have no clear tie to survival in any cancer type."
        return f"Mutations in {gene} go with {', and '.join(parts)}."

    def beside(self, cohort: Cohort, cancer: str, treatment: str) -> pd.DataFrame:
        """The cohort's commonest genes: their crude ratios here, and `atlas_` ones in the atlas.

        Give it the patients `with_cancer`, since a mix of cancers would differ for that alone.
        """
        outcome, flags = cohort.outcome, cohort.table[[f.name for f in cohort.features if f.gene]]
        chosen = (self.genes["cancer"] == cancer) & (self.genes["treatment"] == treatment)
        columns = ["carriers", "crude", "crude_low", "crude_high"]
        in_atlas = self.genes[chosen & self.genes["overall"]].set_index("gene")[columns]
        carriers = flags.sum()[[current_symbol(name) in in_atlas.index for name in flags]]
        carriers = carriers[carriers >= SMALLEST_CELL].nlargest(MOST_COMPARED)
        if carriers.empty:
            raise InputError(
                f"No gene has {SMALLEST_CELL} carriers both in this cohort and among the atlas's "
                f"patients with {cancer} and that treatment."
            )
        rows = []
        for name, count in carriers.items():
            known = flags[name].notna().to_numpy()
            ratio = outcome.take(known).ratio(flags[name][known])
            rows.append((current_symbol(str(name)), int(count), ratio.value, ratio.low, ratio.high))
        in_cohort = pd.DataFrame(rows, columns=["gene", *columns])
        return in_cohort.join(in_atlas.add_prefix("atlas_"), on="gene")


def _cancers(names: Sequence[str]) -> str:
    *first, last = names
    return f"{listing(first)} and {last}" if 0 < len(first) < 4 else listing(names, 4)


def _describe_in_one(gene: str, cancer: str, rows: pd.DataFrame) -> str:
    """Of the treatment with the clearest ratio."""
    if rows["crude"].isna().all():
        return f"The atlas has too few patients with {cancer} and a mutation in {gene} to say."
    row = rows.sort_values(["clear", "carriers"]).dropna(subset="crude").iloc[-1]
    tie = f"go with {'shorter' if row['crude'] > 1 else 'longer'} survival"
    if not row["clear"]:
        unsure = row["crude_low"] <= 1 <= row["crude_high"]
        tie = "have no clear tie to survival" if unsure else f"may {tie}"
    return (
        f"In {cancer}, mutations in {gene} {tie}: hazard ratio {row['crude']:.2f} "
        f"({row['crude_low']:.2f} to {row['crude_high']:.2f}) in {row['patients']:,} patients "
        f"{TREATMENTS[row['treatment']]}."
    )


def with_cancer(cohort: Cohort, cancer: str) -> Cohort:
    """Its patients with that type, or all of them if no column names any type."""
    types = patient_types(cohort.table, cohort.labels)
    if types.isna().all():
        return cohort
    if not (types == cancer).any():
        raise InputError(f"None of your patients has {cancer}. Choose one of their cancers.")
    return cohort.take((types == cancer).to_numpy())


def describe_agreement(ratios: pd.DataFrame) -> str:
    """One plain answer from a table of `Findings.beside`."""
    ratios = ratios.dropna()
    above = ratios["crude_low"] > ratios["atlas_crude_high"]
    apart = above | (ratios["crude_high"] < ratios["atlas_crude_low"])
    if not apart.any():
        return f"None of {len(ratios)} genes clearly differs between your cohort and the atlas."
    return (
        f"For {apart.sum()} of {len(ratios)} genes, your interval and the atlas's do not overlap: "
        f"{listing(ratios['gene'][apart])}."
    )


def beside_notices(cohort: Cohort) -> list[Notice]:
    """A caution if the cohort has ids of the atlas's own studies."""
    if any(registry_of(patient) in ("MSK-IMPACT", "TCGA") for patient in known_ids(cohort)):
        return [SAME_PATIENTS]
    return []


def networks_folder(atlas: Path, cancer: str, treatment: str) -> Path:
    return atlas / "networks" / words(f"{cancer} {treatment}").replace(" ", "-")
