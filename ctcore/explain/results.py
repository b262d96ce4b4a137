"""What is known about a cohort under a model. Aggregates only: no patient's row or id."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.cohort.cohort import Feature
from ctcore.explain.networks.groups import GroupedBy
from ctcore.explain.risk.contrasts import GENE_STATES
from ctcore.lexicon.names import counted, joined, listing
from ctcore.notices import Notice
from ctcore.outcomes import KINDS
from ctcore.outcomes.base import Terms
from ctcore.survival.arrays import Floats

N_NAMED = 3
FEWEST_TO_CORRELATE, FOLLOWS_ABOVE = 8, 0.7


def _with_limits(*names: str) -> list[str]:
    return [name + end for name in names for end in ("", "_low", "_high")]


RANKING_COLUMNS = [
    "feature",
    *_with_limits("impact", "vis", "vis_carriers"),
    *("n_carriers", "frequency", "used", "contrast"),
    *_with_limits("effect"),
    "stability",
    *_with_limits("importance", "cox"),
    *("prior", "disagrees"),
]
LEVEL_COLUMNS = [
    *("feature", "level", "reference", "patients"),
    *_with_limits("effect"),
    "stability",
    *_with_limits("cox"),
    *("prior", "disagrees"),
]
PLANTED_COLUMNS = ["a", "b", "contrast", "truth", "effect", *_with_limits("cox")]
INTERACTION_COLUMNS = [
    *("a", "b"),
    *_with_limits("effect"),
    *("stability", "supported", "n_both"),
    *_with_limits("cox"),
    *("p", "q", "attention", "attention_stability"),
]


@dataclass(frozen=True, eq=False)
class Networks:
    """One network for each group of patients. Arrays start with [groups, features].

    `level` is a feature's relative value: the share of patients with a flag or with a category's
    high level, or a number's mean percentile. `n_both` counts the patients who are high in two
    features. `trends` has each feature set's mean VIS in each group.

    `risk` is the mean risk map of the group's `n_mapped` patients, of whom `n_cell` have each
    cell. `contribution` is the mean of each of its rows' sums.
    """

    by: GroupedBy
    title: str
    names: tuple[str, ...]
    n_patients: NDArray[np.int64]
    n_set_aside: int
    reason: str
    attention: Floats
    self_attention: Floats
    level: Floats
    vis: Floats
    n_both: NDArray[np.int64]
    trends: pd.DataFrame
    n_mapped: NDArray[np.int64]
    risk: Floats
    contribution: Floats
    n_cell: NDArray[np.int64]

    @property
    def headings(self) -> tuple[str, ...]:
        """The names, each with that of the column that made the groups."""
        if self.by != "column":
            return self.names
        return tuple(
            name if name.startswith(self.title) else f"{self.title}: {name}" for name in self.names
        )


@dataclass(frozen=True, eq=False)
class Explanation:
    """`ranking` has a row for each feature, highest impact first, and `interactions` one for each
    pair, largest effect first. `levels` has each level of a category against its reference, and
    `planted` the truth of the simulated example. `docs/statistics.md` defines their columns; NaN
    is not estimable.

    Arrays follow the order of `features`. `networks` is None where groups could not be formed.
    `held_out` is false if the model may have seen the patients. `model_kind` is the kind of outcome
    that the model predicts, and `cohort_kind` the kind that its findings were tested against.
    """

    features: tuple[Feature, ...]
    layer: int
    k: int
    n_patients: int
    held_out: bool
    ranking: pd.DataFrame
    interactions: pd.DataFrame
    overall: Networks
    networks: Networks | None
    notices: tuple[Notice, ...]
    levels: pd.DataFrame
    planted: pd.DataFrame
    model_kind: str
    cohort_kind: str

    @property
    def terms(self) -> Terms:
        """Of the model's figures."""
        return KINDS[self.model_kind].terms

    @property
    def cohort_terms(self) -> Terms:
        """Of importance, and of the regressions."""
        return KINDS[self.cohort_kind].terms

    @property
    def leading_measure(self) -> str:
        """Results that were stored in the first format have no impact."""
        return "impact" if self.ranking["impact"].notna().any() else "vis"

    @cached_property
    def labels(self) -> dict[str, str]:
        return {feature.name: feature.label for feature in self.features}

    def top(self, by: str, n: int | None = None) -> pd.DataFrame:
        """The features with the highest values in a column. Signed ones go by their size."""
        key = np.abs if by in ("effect", "cox", "prior") else None
        table = self.ranking.dropna(subset=by)
        return table.sort_values(by, key=key, ascending=False, kind="stable").iloc[:n]

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of its tables, with each effect the log of its outcome's `shown_ratio`."""
        model = dict.fromkeys(("effect", "prior", "truth"), self.terms)
        for name, terms in (model | {"cox": self.cohort_terms}).items():
            ends = {name: name, f"{name}_low": f"{name}_high", f"{name}_high": f"{name}_low"}
            if terms.opposite:
                table = table.assign(**{a: -table[b] for a, b in ends.items() if b in table})
        return table

    def among(self, chosen: NDArray[np.bool_]) -> "Explanation":
        """With only the features in this mask left in the ranking."""
        names = np.array(list(self.labels))[chosen]
        return replace(self, ranking=self.ranking[self.ranking["feature"].isin(names)])

    def describe_impact(self) -> str:
        """The features with the highest impact, and which way each moves the risk."""
        top = self.shown(self.top("impact", N_NAMED).query("impact > 0"))
        parts = [
            f"{verb} most with {joined(map(self._high_side, rows.itertuples()))}"
            for verb, rows in (
                ("rises", top.query("effect > 0")),
                ("falls", top.query("effect < 0")),
            )
            if len(rows)
        ]
        if not parts:
            return "No feature has a measured impact."
        return f"In the model, {self.subject} {', and '.join(parts)}."

    @property
    def subject(self) -> str:
        """What rises with an effect, as that is shown."""
        return f"the {self.terms.chance.lower()}" if self.terms.opposite else "risk"

    def _high_side(self, row: Any) -> str:
        """Such as `STK11 mutation`, `higher Age` or `Site: Bladder (against Lung)`."""
        feature = next(feature for feature in self.features if feature.name == row.feature)
        high, _, low = row.contrast.partition(" vs ")
        if feature.kind == "category":
            return f"{feature.label}: {high} (against {low})"
        if feature.kind == "number":
            return f"higher {feature.label}"
        return f"{feature.label} mutation" if high == GENE_STATES[1] else feature.label

    @property
    def borrowed(self) -> bool:
        """Whether prior knowledge had a say in some feature's effect."""
        return bool(self.ranking["prior"].notna().any())

    def describe_borrowed(self) -> str:
        """Which leading effects this cohort's outcomes do not show. Empty if none was borrowed."""
        top = self.top("impact", N_NAMED).dropna(subset="prior")
        shown = (top["cox_low"] * top["cox_high"] > 0) & (top["cox"] * top["effect"] > 0)
        lent = top[~shown & (top["prior"] * top["effect"] > 0)]
        if not lent.empty:
            return (
                f"Prior knowledge gave the model its view of {self._names(lent)}, which this "
                "cohort's outcomes alone do not show."
            )
        if len(top) and shown.all():
            return (
                f"For {self._names(top)}, this cohort's outcomes show it without prior knowledge."
            )
        return "The model started from prior knowledge." if self.borrowed else ""

    def describe_disagreement(self) -> str:
        """Where this cohort's outcomes contradict prior knowledge. Empty if nowhere."""
        tables = (self.ranking, self.levels)
        names = {name for table in tables for name in table["feature"][table["disagrees"].eq(True)]}
        if not names:
            return ""
        labels = [self.labels[name] for name in self.ranking["feature"] if name in names]
        return (
            "This cohort's outcomes point the other way from prior knowledge for "
            f"{listing(labels)}. That may come from its coding, or be something to test elsewhere."
        )

    def describe_vis(self) -> str:
        """The top of the ranking, and how closely it follows mutation frequency."""
        top = self.top("vis", N_NAMED)
        text = f"VIS, which shows where the model looks, is highest for {self._names(top)}."
        flags = self.ranking[["vis", "frequency"]].dropna()
        if len(flags) and top["frequency"].isna().all():
            text += " Features that every patient has tend to lead."
        if len(flags) >= FEWEST_TO_CORRELATE:
            rho = flags.corr(method="spearman").iloc[0, 1]
            if rho > FOLLOWS_ABOVE:
                text += f" Among genes it largely follows mutation frequency (Spearman {rho:.2f})."
        return text

    def describe_importance(self) -> str:
        """Which features help to rank patients whom the model never saw. Empty if not known."""
        if self.ranking["importance"].isna().all():
            return ""
        clear = self.top("importance").query("importance_low > 0")[:N_NAMED]
        if clear.empty:
            return "No single feature clearly helps it to rank patients whom it never saw."
        return f"For patients whom it never saw, its accuracy rests most on {self._names(clear)}."

    def describe_support(self) -> str:
        n_tested = self.interactions["q"].notna().sum()
        found = self.interactions[self.interactions["supported"].astype(bool)]
        if not n_tested:
            return "Outcomes support no edge: no pair has enough events to be tested."
        if found.empty:
            return f"Outcomes support no edge: none of the {counted(n_tested, 'pair')} tested."
        pairs = found["a"].map(self.labels) + " with " + found["b"].map(self.labels)
        return (
            f"Outcomes support {len(found):,} of the {counted(n_tested, 'pair')} tested: "
            f"{listing(pairs, N_NAMED)}."
        )

    def _names(self, rows: pd.DataFrame) -> str:
        return joined(rows["feature"].map(self.labels))

    def to_json(self) -> dict[str, Any]:
        """What `ctcore explain --json` prints. None stands for not estimable."""
        return {
            "patients": self.n_patients,
            "held_out": self.held_out,
            "layer": self.layer,
            "k": self.k,
            "outcome": self.model_kind,
            "scale": {
                "effect": f"log {self.terms.ratio}",
                "cox": f"log {self.cohort_terms.ratio}",
            },
            "impact": self._scores("impact"),
            "vis": self._scores("vis"),
            "effects": records(self.top("effect")),
            "levels": records(self.levels),
            "planted": records(self.planted),
            "interactions": records(self.interactions),
            "groups": self.networks and self._groups(self.networks),
            "notices": list(self.notices),
        }

    def _scores(self, column: str) -> dict[str, float]:
        return dict(self.top(column).set_index("feature")[column])

    def _groups(self, networks: Networks) -> dict[str, Any]:
        names = list(self.labels)
        vis, contributions = (
            records(pd.DataFrame(table, columns=names))
            for table in (networks.vis, networks.contribution)
        )
        each = [
            {
                "name": name,
                "patients": int(networks.n_patients[group]),
                "vis": vis[group],
                "mapped": int(networks.n_mapped[group]),
                "contributions": contributions[group],
                "risk_map": {"features": names, "values": networks.risk[group].tolist()},
            }
            for group, name in enumerate(networks.names)
        ]
        return {
            "by": networks.title,
            "set_aside": networks.n_set_aside,
            "each": each,
            "trends": records(networks.trends),
        }


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows that strict JSON can hold."""
    rows: list[dict[str, Any]] = json.loads(table.to_json(orient="records", double_precision=15))
    return rows
