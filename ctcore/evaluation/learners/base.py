"""A learner fits a whole path of models, from the simplest to the most flexible.

It returns a function from a matrix to the scores along that path, [steps, patients], and tuning
picks the step. It knows the outcome only by its likelihood, and so serves every kind.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from ctcore.outcomes import Outcome
from ctcore.outcomes.base import Terms
from ctcore.survival.arrays import Floats

Path = Callable[[Floats], Floats]
Option = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Training:
    """`offset` is a part of each patient's risk that is known already, and not in the path."""

    x: Floats
    outcome: Outcome
    offset: Floats


@dataclass(frozen=True)
class Learner:
    """`fit(training, option, n_steps, seed)`. An option's `ranks` goes to the Design.

    Each is `tuned_by` the measure that gave it the higher C-index on development splits. It may
    need a `library` that not every machine can load.
    """

    name: str
    fit: Callable[[Training, Option, int, int], Path]
    options: tuple[Option, ...]
    n_steps: int
    n_folds: int = 3
    tuned_by: Literal["likelihood", "concordance"] = "concordance"
    library: str | None = None

    def label(self, terms: Terms) -> str:
        return self.name.format(regression=terms.regression)

    def obstacle(self) -> str | None:
        """Why it cannot run on this machine."""
        try:
            if self.library:
                import_module(self.library)
        # XGBoost's own error, where it finds no OpenMP, is a ValueError.
        except (ImportError, OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            return (
                f"{self.name} cannot load on this machine ({cause}). On a Mac, "
                "`brew install libomp` usually mends that."
            )
        return None
