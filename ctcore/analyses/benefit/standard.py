"""Features as standardised columns, for the small linear models around a treatment's effect."""

from dataclasses import dataclass, replace

import numpy as np

from ctcore.evaluation.compare.design import Design, usable_features
from ctcore.outcomes import Outcome
from ctcore.survival.arrays import Floats, Rows
from ctcore.survival.regression.likelihood import fit_ridge
from ctcore.training.schema import Schema, Values
from ctcore.training.settings import Settings

# In standard deviations, so that a few outliers cannot pass for a trend.
FARTHEST = 3.0


@dataclass(frozen=True, eq=False)
class StandardColumns:
    """Learned from some patients, with the transformer's filter on rare genes."""

    design: Design
    limits: Floats

    @classmethod
    def fit(
        cls, schema: Schema, values: Values, outcome: Outcome, settings: Settings
    ) -> "StandardColumns":
        # A feature that says nothing of prognosis may still say who benefits, so all are kept.
        used = usable_features(schema, values, outcome, replace(settings, max_features=100_000))
        design = Design.fit(schema, values, used, ranks=False)
        return cls(design, np.where(schema.kinds[design.feature] == "number", FARTHEST, np.inf))

    @property
    def feature(self) -> Rows:
        """Each column's position in the schema."""
        return self.design.feature

    def __call__(self, values: Values) -> Floats:
        return self.design(values).clip(-self.limits, self.limits)


def strongest(x: Floats, outcome: Outcome, most: int, least_z: float = 0.0) -> Rows:
    """The columns that go most with the outcome, each taken alone."""
    variance = outcome.likelihood.variances(np.zeros(len(x)))
    z = np.abs(outcome.residuals() @ x) / np.sqrt(np.einsum("i,ij,ij->j", variance, x, x) + 1e-9)
    order = np.argsort(-z, kind="stable")[:most]
    return order[z[order] >= least_z]


def ridge(x: Floats, outcome: Outcome, penalty: Floats | float) -> Floats:
    return fit_ridge(x, outcome.likelihood, penalty=penalty).coefficients
