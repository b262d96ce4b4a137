"""An atlas as a model, which scores patients with no training."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.cohort.target import ModelFeatures
from ctcore.errors import InputError, Question
from ctcore.lexicon.cancers import require_cancer_type
from ctcore.lexicon.names import counted, plain_key
from ctcore.notices import Notice, Notices
from ctcore.survival.arrays import Floats, Mask
from ctcore.training.lending.baselines import choose_baselines, clock_notice
from ctcore.training.lending.factors import factor_effects, factor_notices
from ctcore.training.lending.lender import Lender
from ctcore.training.lending.mapping import (
    FEWEST_TO_RANK,
    ColumnMapping,
    burden_scale,
    cancer_rows,
    map_columns,
    ranked,
)
from ctcore.training.lending.member import AtlasMember
from ctcore.training.lending.vocabulary import CANCER, IMMUNOTHERAPY, N_CLINICAL, TMB
from ctcore.training.matching import MOSTLY, Match, near_names
from ctcore.training.schema import Values
from ctcore.training.settings import Settings
from ctcore.training.trained import Model


@dataclass(frozen=True, eq=False)
class Atlas(Model):
    """Its risk compares a patient with others of the same cancer type.

    `usual_burden` is the scale of TMB in its panel studies, for a file too small to have its own.
    """

    is_atlas: ClassVar[bool] = True

    inner: tuple[AtlasMember, ...] = field(kw_only=True)
    usual_burden: Floats = field(kw_only=True)

    @property
    def lender(self) -> Lender:
        outer = tuple(member for member in self.members.each if isinstance(member, AtlasMember))
        return Lender(outer, self.inner)

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        """Read with these, a gene that a list of mutations never names is not wild type."""
        return ModelFeatures(self.schema.features, replace(self.summary.target, same_assay=False))

    @property
    def known_features(self) -> tuple[Feature, ...]:
        return self.features

    @property
    def cancers(self) -> tuple[str, ...]:
        return self.schema.levels[CANCER]

    @property
    def settings(self) -> Settings:
        """Those of a model that starts from it, or of its baselines. Its members have others."""
        return Settings()

    def using(self, **choices: Any) -> "Atlas":
        """Its features keep their names, since each file is translated into them."""
        rename = self.use.rename | self._own_names(choices.pop("rename", {}))
        use = replace(self.use, rename=rename, **choices)
        if use.cancer is not None:
            require_cancer_type(use.cancer)
        return replace(self, use=use)

    def mapping(self, cohort: Cohort) -> ColumnMapping:
        return map_columns(self.schema, cohort, self.use)

    def values(self, cohort: Cohort) -> Values:
        mapping = self.mapping(cohort)
        if not mapping.informs and not self._has_factors(cohort):
            raise InputError(
                "This file has none of the model's features: no gene or clinical factor that "
                "the atlas can use. Add mutations, or match a column.",
                options=["mutations", "map"],
            )
        translated = mapping.read(cohort.table)
        translated[:, _ignored(self, self.schema.names)] = np.nan
        usual = None if mapping.counts_mutations else self.usual_burden
        return ranked(translated, burden_scale(translated, len(self.cancers), usual))

    def predict(self, cohort: Cohort, *, horizon: float | None = None) -> pd.DataFrame:
        """As any model's table. Its risks, but not its probabilities, include `added_factors`."""
        table = super().predict(cohort, horizon=horizon)
        table["risk"] += added_factors(self, cohort).sum(axis=1).to_numpy(dtype=float)
        table["percentile"] = self.percentile(table["risk"])
        return table

    def _has_factors(self, cohort: Cohort) -> bool:
        return bool(added_factors(self, cohort).notna().any(axis=None))

    def strata_in(self, cohort: Cohort) -> NDArray[np.str_]:
        """Each patient's baseline, or "" where there is none or too little is stated to choose."""
        try:
            return self._baselines_in(cohort)
        except InputError:
            return np.full(len(cohort), "")

    def probabilities(
        self, risk: Floats, cohort: Cohort, horizon: float | None
    ) -> dict[str, Floats]:
        """As any model's, but NaN for a patient whose cancer type has no baseline."""
        if horizon is not None:
            self._baselines_in(cohort)
        return super().probabilities(risk, cohort, horizon)

    def outlook_risk(self, risk: Floats, cohort: Cohort) -> Floats:
        values = self.calibration.as_recorded(self.values(cohort), self.strata_in(cohort))
        return self.risk(values, self.recognise(cohort).members)

    def _baselines_in(self, cohort: Cohort) -> NDArray[np.str_]:
        """Each patient's baseline or "". If nobody has one, the error says what is missing."""
        names = np.array(choose_baselines(self.calibration.strata, self.cancers, self.use))
        cancers = cancer_rows(self.mapping(cohort).read(cohort.table), len(self.cancers))
        if (names[cancers] != "").any():
            return names[cancers]
        if self.use.cancer is None and (cancers == len(self.cancers)).all():
            raise Question(
                "The atlas's probabilities depend on the cancer type. Which is it?",
                "cancer",
                [cancer for cancer, name in zip(self.cancers, names, strict=False) if name],
            )
        raise InputError(
            "The atlas has too few patients of that cancer type, treatment and setting, so it "
            "gives a risk but no probability."
        )

    def match(self, cohort: Cohort) -> Match:
        mapping = self.mapping(cohort)
        values = mapping.read(cohort.table)
        columns = {self.schema.names[target]: name for target, name in mapping.columns.items()}
        for target, level in mapping.assumed.items():
            columns[self.schema.names[target]] = (
                f"{self.schema.levels[target][int(level)]}, as told"
            )
        frequency = self.members.each[0].encoding.typical[N_CLINICAL:]
        assayed = np.isfinite(values[:, N_CLINICAL:]).sum(axis=0) > 0
        share = float(frequency[~assayed].sum() / (frequency.sum() or 1.0))
        absent = [
            feature
            for target, feature in enumerate(self.features[:N_CLINICAL])
            if feature.name not in columns and target not in (CANCER, IMMUNOTHERAPY)
        ]
        return Match(
            features=self.features,
            columns=columns,
            near=near_names(absent, cohort, set(columns.values())),
            faults={},
            rescaled=(),
            absent_share=share,
            mostly_absent=bool(len(frequency)) and not (assayed.any() or self._has_factors(cohort)),
            notices=(
                *mapping.notices,
                *self._remarks(mapping, values, assayed, share, absent),
                *factor_notices(added_factors(self, cohort), cohort),
            ),
        )

    def _remarks(
        self,
        mapping: ColumnMapping,
        values: Values,
        assayed: Mask,
        share: float,
        absent: list[Feature],
    ) -> Iterator[Notice]:
        if not assayed.all():
            said = (
                f"The atlas takes {(~assayed).sum()} of its {len(assayed)} genes as unknown, since "
                f"this file lacks them. They have {share:.0%} of its mutations."
            )
            yield Notice("genes_unknown", said, level="caution" if share > MOSTLY else "note")
        if absent:
            labels = "; ".join(feature.label for feature in absent)
            said = f"The atlas takes what this file lacks as unknown: {labels}."
            yield Notice("features_unknown", said, level="note")
        if TMB in mapping.columns and np.isfinite(values[:, TMB]).sum() < FEWEST_TO_RANK:
            column = mapping.columns[TMB]
            used = (
                "is not used" if mapping.counts_mutations else "is taken as mutations per megabase"
            )
            said = f"Too few patients have a TMB to rank it among them, so it {used}."
            yield Notice("burden_unranked", said, columns=[column])
        yield Notice("atlas_assumptions", mapping.describe_assumptions(self.schema), level="note")
        if len(np.unique(cancer_rows(values, len(self.cancers)))) > 1:
            yield Notice(
                "several_cancers",
                "The atlas's risk compares a patient with others of the same cancer type. It does "
                "not rank one type against another, so judge it within types.",
                options=["strata"],
            )

    def check(self, cohort: Cohort) -> Notices:
        self.values(cohort)
        return (*self.match(cohort).notices, *self.summary.notices)

    def notices(self, cohort: Cohort, *, horizon: float | None = None) -> Notices:
        """With a horizon, they also say when its clock starts, and who has no probability."""
        notices = [*super().notices(cohort, horizon=horizon)]
        if horizon is None:
            return tuple(notices)
        names, baselines = self.strata_in(cohort), self.calibration.strata
        origins = {baselines[name].origin for name in names[names != ""]}
        notices += map(clock_notice, sorted(origins - {""}))
        if n_without := int((names == "").sum()):
            said = (
                f"No probability is given for {counted(n_without, 'patient')}, since the atlas has "
                "too few of their cancer type with that treatment and setting."
            )
            notices.append(Notice("no_baseline", said))
        return tuple(notices)


def added_factors(model: Model, cohort: Cohort) -> pd.DataFrame:
    """[patients, columns]: what an atlas adds for clinical factors. Other models add none."""
    if not model.summary.adds_factors:
        return pd.DataFrame(index=range(len(cohort)))
    effects = factor_effects(cohort, model.mapping(cohort), model.use)
    return effects.loc[:, ~_ignored(model, effects.columns)]


def _ignored(model: Model, names: Iterable[str]) -> Mask:
    ignored = set(map(plain_key, model.use.ignore))
    return np.array([plain_key(name) in ignored for name in names], dtype=bool)
