"""A trained model: members, their calibration, and who they saw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.cohort.names import counted, listing
from ctcore.errors import InputError
from ctcore.survival.arrays import Floats
from ctcore.survival.calibration import Calibration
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
        """An absent column takes a typical value: unlike a blank cell, it tells of no one."""
        columns = self.schema.columns_in(cohort.table)
        if not any(columns):
            raise InputError(
                f"This file has none of the model's features: {listing(self.schema.names)}. "
                "Rename its columns to match."
            )
        values = self.schema.values(cohort.table)
        for index, (feature, column) in enumerate(zip(self.features, columns, strict=True)):
            if column is None and feature.kind != "flag":
                values[:, index] = self.summary.profiles[feature.name].typical
        return values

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
        return self.calibration.risk(self.members.score(values, members), stretch)

    def percentile(self, risk: ArrayLike) -> Floats:
        """The share of the training cohort, from 0 to 100, with a lower held-out risk."""
        risks, tie = np.unique(self.summary.risk_quantiles, return_inverse=True)
        middle = np.bincount(tie, np.linspace(0, 100, len(tie))) / np.bincount(tie)
        return np.interp(np.asarray(risk, dtype=float), risks, middle)

    def check(self, cohort: Cohort) -> tuple[str, ...]:
        """What a user should know before trusting this file's scores."""
        values, columns = self.values(cohort), self.schema.columns_in(cohort.table)
        given = np.array([column is not None for column in columns])
        absent = [name for name, own in zip(self.schema.names, columns, strict=True) if not own]
        notices = []
        if absent:
            notices.append(
                f"This file lacks {len(absent)} of the model's {len(columns)} features: "
                f"{listing(absent)}. An absent gene counts as not assayed, and any other feature "
                "as typical of the training cohort."
            )
        for index, column in enumerate(columns):
            if column is not None:
                cells = cohort.table[column]
                notices += self._check_column(self.features[index], cells, values[:, index])
        slots = self.schema.missing_slot
        learned = np.any([member.encoding.learned[slots] for member in self.members.each], axis=0)
        if blank := np.compress(learned & np.isnan(values).any(axis=0), self.schema.names).tolist():
            notices.append(
                f"A missing value moves the risk in {listing(blank)}, by how training patients "
                "without one fared. That may reflect their records and not their disease."
            )
        if n_empty := int(np.isnan(values[:, given]).all(axis=1).sum()):
            notices.append(f"No feature of the model is known for {counted(n_empty, 'patient')}.")
        return tuple(notices)

    def _check_column(self, feature: Feature, cells: pd.Series, values: Values) -> list[str]:
        faults = {"Cannot be read": cells.notna().to_numpy() & np.isnan(values)}
        if feature.kind == "category":
            faults["Unseen or too rare in training"] = values < 0
        notices = [
            f"{fault}, so the model learns nothing from {feature.name} in "
            f"{counted(found.sum(), 'patient')}: {listing(cells[found].astype(str).unique())}."
            for fault, found in faults.items()
            if found.any()
        ]
        profile = self.summary.profiles[feature.name]
        margin = FAR * (profile.high - profile.low)
        far = (values < profile.low - margin) | (values > profile.high + margin)
        known = values[~np.isnan(values)]
        shifted = len(known) > 1 and ((known < profile.low).all() or (known > profile.high).all())
        if feature.kind == "number" and (far.any() or shifted):
            patients = counted(len(known) if shifted else far.sum(), "patient")
            notices.append(
                f"{feature.name} is far outside the training range (mostly {profile.low:.4g} to "
                f"{profile.high:.4g}) in {patients}. Check the unit."
            )
        return notices
