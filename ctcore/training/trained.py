"""A trained model: members, their calibration, and who they saw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.cohort.names import listing
from ctcore.errors import InputError
from ctcore.survival.calibration import Calibration
from ctcore.survival.cox import Floats
from ctcore.training.members import Members
from ctcore.training.schema import Schema, Values
from ctcore.training.seen import Recognition, Source, recognise
from ctcore.training.settings import Settings
from ctcore.training.summary import Summary

# Far outside: by more than this many times the width of the training range.
FAR = 1.0


@dataclass(frozen=True, eq=False)
class Model:
    """`risk` is a calibrated log hazard: higher is worse, and zero is the training average.

    `agreement` is the correlation between two members' held-out scores.
    """

    members: Members
    calibration: Calibration
    agreement: float
    sources: tuple[Source, ...]
    summary: Summary

    @property
    def schema(self) -> Schema:
        return self.members.schema

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.schema.features

    @property
    def settings(self) -> Settings:
        return self.members.settings

    def predict(self, cohort: Cohort) -> pd.DataFrame:
        """`patient_id`, `risk`, `percentile` and `held_out`, in the cohort's order.

        A training patient is scored by the members that never saw them, and a new one by all.
        """
        recognition = self.recognise(cohort)
        risk = self.risk(self.values(cohort), recognition.members)
        return pd.DataFrame(
            {
                "patient_id": cohort.ids,
                "risk": risk,
                "percentile": self.percentile(risk),
                "held_out": recognition.held_out,
            }
        )

    def values(self, cohort: Cohort) -> Values:
        if not any(self.schema.columns_in(cohort.table)):
            raise InputError(
                f"This file has none of the model's features: {listing(self.schema.names)}. "
                "Rename its columns to match."
            )
        return self.schema.values(cohort.table)

    def recognise(self, cohort: Cohort) -> Recognition:
        return recognise(self.sources, cohort, self.settings.n_folds, self.settings.n_repeats)

    def risk(self, values: Values, members: NDArray[np.bool_] | None = None) -> Floats:
        """Each patient's mean over the members that the mask, [members, patients], allows."""
        return np.nanmean(self.member_risk(values, members), axis=0)

    def member_risk(self, values: Values, members: NDArray[np.bool_] | None = None) -> Floats:
        """[members, patients], NaN where the mask is false.

        A mean of more members varies less than the held-out means that were calibrated. It is
        stretched to their spread, so that cut-offs and percentiles hold for new patients too.
        """
        n_members = len(self.members) if members is None else members.sum(axis=0)
        noise = 1 - self.agreement
        held_out = self.agreement + noise / self.settings.n_repeats
        stretch = np.sqrt(held_out / (self.agreement + noise / n_members))
        return self.calibration.risk(self.members.score(values, members)) * stretch

    def percentile(self, risk: ArrayLike) -> Floats:
        """The share of the training cohort, from 0 to 100, with a lower held-out risk."""
        risks, tie = np.unique(self.summary.risk_quantiles, return_inverse=True)
        middle = np.bincount(tie, np.linspace(0, 100, len(tie))) / np.bincount(tie)
        return np.interp(np.asarray(risk, dtype=float), risks, middle)

    def check(self, cohort: Cohort) -> tuple[str, ...]:
        """What a user should know before trusting this file's scores."""
        values, columns = self.values(cohort), self.schema.columns_in(cohort.table)
        absent = [name for name, own in zip(self.schema.names, columns, strict=True) if not own]
        notices = []
        if absent:
            notices.append(
                f"{len(absent)} of the model's {len(columns)} features are absent from this file, "
                f"and count as missing: {listing(absent)}."
            )
        for index, column in enumerate(columns):
            if column is not None:
                cells = cohort.table[column]
                notices += self._check_column(self.features[index], cells, values[:, index])
        if n_empty := int(np.isnan(values).all(axis=1).sum()):
            notices.append(f"{n_empty:,} patients have no value for any of the model's features.")
        return tuple(notices)

    def _check_column(self, feature: Feature, cells: pd.Series, values: Values) -> list[str]:
        faults = {"cannot be read as its values": cells.notna().to_numpy() & np.isnan(values)}
        if feature.kind == "category":
            faults["are categories that were unseen or too rare in training"] = values < 0
        notices = [
            f"{feature.name}: {listing(cells[found].astype(str).unique())} {fault}. "
            f"They tell the model nothing ({found.sum():,} patients)."
            for fault, found in faults.items()
            if found.any()
        ]
        profile = self.summary.profiles[feature.name]
        margin = FAR * (profile.high - profile.low)
        far = (values < profile.low - margin) | (values > profile.high + margin)
        known = values[~np.isnan(values)]
        shifted = len(known) > 1 and ((known < profile.low).all() or (known > profile.high).all())
        if feature.kind == "number" and (far.any() or shifted):
            notices.append(
                f"{feature.name}: {len(known) if shifted else far.sum():,} values are far outside "
                f"the training range (mostly {profile.low:.4g} to {profile.high:.4g}). "
                "Check the unit."
            )
        return notices
