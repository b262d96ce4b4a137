"""Small trained models, made once for all the tests of explanations."""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.kinds import KINDS
from ctcore.cohort.simulate import GENES, simulate
from ctcore.explain.explainer import explain_cohort
from ctcore.training.settings import preset
from ctcore.training.train import train

QUICK = preset(n_layers=2, n_folds=3, n_repeats=2, epochs=2)
UNASSAYED = "KEAP1"


@cache
def example():
    """A model and its cohort, in which a quarter of the patients were not assayed for one gene."""
    cohort = simulate(240, genes=dict(list(GENES.items())[:8]))
    table = cohort.table.copy()
    table.loc[table.index[::4], UNASSAYED] = np.nan
    cohort = replace(cohort, table=table)
    return train(cohort, QUICK), cohort


@cache
def explained():
    return explain_cohort(*example())


@cache
def of_kind(kind):
    """A model and its cohort, with another kind of outcome."""
    cohort = KINDS[kind](simulate(300, genes={"KRAS": 0.4, "STK11": 0.4}))
    return train(cohort, preset(n_folds=2, n_repeats=1, epochs=1)), cohort
