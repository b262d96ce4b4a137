"""What prior knowledge says, and what the training cohort says without it, apart from the model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from ctcore.explain.risk.burden import burdens
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.concordance import Z_95
from ctcore.survival.significance import LEVEL, q_values
from ctcore.training.fit.members import Members
from ctcore.training.lending.borrowers import Borrowers
from ctcore.training.lending.vocabulary import CANCER
from ctcore.training.schema import Schema, Values
from ctcore.training.strength import risk_changes, typical_patient
from ctcore.training.summary import Summary
from ctcore.training.trained import Model

# A log ratio under the first is no knowledge, and one under the second has no direction to dispute.
NOTHING, SLIGHT = 1e-4, 0.05


@dataclass(frozen=True, eq=False)
class Uncalibrated:
    """A `Scorer` whose members give a log hazard as it is, with no calibration."""

    members: Members
    summary: Summary

    @property
    def schema(self) -> Schema:
        return self.members.schema

    def member_risk(self, values: Values, members: Mask | None = None) -> Floats:
        return self.members.score(values, members)


def prior_of(model: Model) -> Uncalibrated | None:
    """The risk by the lexicon and the atlas alone. None if the model borrowed nothing."""
    expected = model.members.expected()
    return None if expected is None else Uncalibrated(expected, model.summary)


def without_prior(model: Model) -> list[str]:
    """The cancer type, if an atlas reads it: the atlas only compares patients within a type."""
    columns = model.members.mapping.columns if isinstance(model.members, Borrowers) else {}
    return [columns[CANCER]] if CANCER in columns else []


def disagreements(table: pd.DataFrame) -> pd.Series:
    """The rows whose `cox` points against their `prior`, and differs from it beyond chance."""
    error = (table["cox_high"] - table["cox_low"]) / (2 * Z_95)
    apart = ((table["cox"] - table["prior"]) / error).where(table["prior"].abs() >= SLIGHT)
    q = q_values(2 * ndtr(-np.abs(apart.to_numpy(float))))
    return (table["cox"] * table["prior"] < 0) & (q < LEVEL)


def patient_sources(
    model: Model, values: Values, members: Mask, columns: NDArray[np.int64]
) -> pd.DataFrame:
    """A row for each column: its effect against the typical patient's value, by each source alone.

    `prior` is NaN where nothing was known. `cohort` is that of a linear fit to the same training
    patients with no prior knowledge. Both are NaN if the model borrowed nothing.
    """
    prior, cohort = effects = np.full((2, len(columns)), np.nan)
    typical, edits = typical_patient(model)[None], values[columns, None]
    for row, part in enumerate((model.members.expected(), model.members.unaided())):
        if part is not None:
            scorer, places = Uncalibrated(part, model.summary), columns.tolist()
            changes = risk_changes(scorer, typical, members[:, None], places, edits)
            effects[row] = changes[members, :, 0].mean(axis=0)
    names = np.take(model.schema.names, columns)
    effects[:, np.isin(names, burdens(model.features))] = np.nan  # they act with other columns
    prior[(np.abs(prior) <= NOTHING) | np.isin(names, without_prior(model))] = np.nan
    disagrees = (prior * cohort < 0) & (np.abs(effects).min(axis=0) >= 2 * SLIGHT)
    return pd.DataFrame({"prior": prior, "cohort": cohort, "disagrees": disagrees})
