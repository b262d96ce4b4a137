"""Seeded cohorts whose true risk is known: the built-in example, and test beds for methods."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ctcore.cohort.cohort import Cohort, Exclusion, Feature
from ctcore.errors import InputError
from ctcore.outcomes import Survival

TRUE_RISK = "true_risk"

GENES = {
    "TP53": 0.50, "KRAS": 0.32, "KEAP1": 0.22, "STK11": 0.22, "EGFR": 0.14, "PTPRD": 0.13,
    "RBM10": 0.12, "SMARCA4": 0.12, "ATM": 0.11, "NF1": 0.10, "KMT2D": 0.10, "ARID1A": 0.10,
    "CDKN2A": 0.09, "PIK3CA": 0.09, "FAT1": 0.08, "BRAF": 0.08, "MET": 0.07, "RB1": 0.07,
    "PTEN": 0.06, "ERBB2": 0.06,
}  # fmt: skip
EFFECTS = {"ecog": 0.4, "tmb": -0.4, "age": 0.2, "STK11": 0.6, "KEAP1": 0.6, "PTPRD": -0.6}
INTERACTIONS = {("KRAS", "STK11"): 1.0}
LABELS = {
    "age": "Age (years)",
    "sex": "Sex",
    "ecog": "ECOG performance status",
    "tmb": "Tumour mutational burden",
    "cancer_type": "Cancer type",
}

MEDIAN_MONTHS = 13.0
FOLLOW_UP_MONTHS = (6.0, 54.0)
WEIBULL_SHAPE = 1.1
# Enough to find the planted pair, which about 7% of patients carry.
N_TEACHING = 2000


def simulate(
    n_patients: int = 600,
    *,
    seed: int = 0,
    genes: Mapping[str, float] | int = GENES,
    effects: Mapping[str, float] | None = None,
    interactions: Mapping[tuple[str, str], float] | None = None,
    correlated: Sequence[tuple[str, str, float]] = (),
    n_numbers: int = 0,
    clinical: bool = True,
) -> Cohort:
    """Draw patients with proportional hazards and independent censoring, in months.

    Parameters
    ----------
    n_patients, seed
        The same two give the same cohort.
    genes
        Maps symbols to mutation frequencies. A count gives G1, G2, ... at 10 to 30%.
    effects, interactions
        Log hazard ratios: for carrying a mutation, or for one standard deviation of a number.
        With neither given, the example's are planted, as far as their features exist. With either
        given, nothing else is, so `effects={}` is pure noise.
    correlated
        Each is two genes or two of x1, x2, ..., and the correlation of the normal variables
        behind them.
    n_numbers
        How many standard normal features to add, as x1, x2, ...
    clinical
        Whether to add age, sex, ECOG, TMB and cancer type.
    """
    random = np.random.default_rng(seed)
    if isinstance(genes, int):
        genes = {f"G{i + 1}": share for i, share in enumerate(random.uniform(0.1, 0.3, genes))}
    names = [*genes, *(f"x{i + 1}" for i in range(n_numbers))]
    table = pd.DataFrame(random.standard_normal((n_patients, len(names))), columns=names)
    for first, second, strength in correlated:
        table[second] = strength * table[first] + np.sqrt(1 - strength**2) * table[second]
    mutated = (table[list(genes)] < ndtri(list(genes.values()))).astype(float)
    parts = [_clinical(n_patients, random)] if clinical else []
    table = pd.concat([*parts, mutated, table.drop(columns=list(genes))], axis=1)
    features = tuple(_feature(name, table[name], name in genes) for name in table)

    if effects is None and interactions is None:
        effects = {name: size for name, size in EFFECTS.items() if name in table}
        interactions = {pair: size for pair, size in INTERACTIONS.items() if set(pair) <= {*table}}
    risk = np.zeros(n_patients)
    for name, size in (effects or {}).items():
        risk += size * _term(table, name, genes)
    for (first, second), size in (interactions or {}).items():
        risk += size * _term(table, first, genes) * _term(table, second, genes)
    risk -= risk.mean()

    hazard = np.log(2) * np.exp(risk)
    survival = MEDIAN_MONTHS * (random.exponential(size=n_patients) / hazard) ** (1 / WEIBULL_SHAPE)
    follow_up = random.uniform(*FOLLOW_UP_MONTHS, n_patients)
    table[TRUE_RISK] = risk
    table.index = pd.Index([f"SIM-{seed}-{i + 1:04d}" for i in range(n_patients)])
    return Cohort(
        table,
        features,
        Survival(time=np.minimum(survival, follow_up).round(2), event=survival <= follow_up),
        time_unit="months",
        endpoint="Overall survival",
        name="Simulated cohort",
        simulated=True,
        unused=(Exclusion(TRUE_RISK, "The simulation's own answer"),),
        labels={name: label for name, label in LABELS.items() if name in table},
    )


def teaching_example() -> Cohort:
    """The built-in example, at a size at which what was planted in it can be found."""
    return simulate(N_TEACHING)


def planted(cohort: Cohort) -> dict[tuple[str, ...], float]:
    """The example's truth: the log hazard ratio for one unit of a feature, or of a pair's product.

    It is read back from the true risks, so it holds for any part of the example. Empty for a
    cohort that was drawn in another way.
    """
    terms, table = [*((name,) for name in EFFECTS), *INTERACTIONS], cohort.table
    outcome = cohort.known_outcome
    if not (
        cohort.simulated
        and (outcome is None or outcome.is_plain_survival)
        and {TRUE_RISK, *chain(*terms)} <= {*table}
    ):
        return {}
    design = np.column_stack([table[list(term)].prod(axis=1, skipna=False) for term in terms])
    design, risk = design - design.mean(axis=0), true_risk(cohort) - true_risk(cohort).mean()
    if not (np.isfinite(design).all() and len(cohort) > len(terms) + 1):
        return {}
    sizes = np.linalg.lstsq(design, risk)[0]
    if not np.allclose(design @ sizes, risk):
        return {}
    return {term: size for term, size in zip(terms, sizes.round(10).tolist(), strict=True) if size}


def true_risk(cohort: Cohort) -> NDArray[np.float64]:
    """The log hazard that a simulated cohort's outcomes were drawn from."""
    return cohort.table[TRUE_RISK].to_numpy(dtype=float)


def _clinical(n: int, random: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "age": random.normal(65, 10, n).clip(25, 90).round(),
            "sex": random.choice(["Female", "Male"], n).astype(object),
            "ecog": random.choice([0.0, 1.0, 2.0], n, p=[0.35, 0.5, 0.15]),
            "tmb": random.lognormal(1.9, 0.6, n).round(1),
            "cancer_type": random.choice(
                ["Lung", "Melanoma", "Bladder"], n, p=[0.5, 0.3, 0.2]
            ).astype(object),
        }
    )


def _feature(name: str, values: pd.Series, gene: bool) -> Feature:
    if gene:
        return Feature(name, "flag", name, gene=True)
    return Feature(name, "category" if values.dtype == object else "number", LABELS.get(name, name))


def _term(table: pd.DataFrame, name: str, genes: Mapping[str, float]) -> NDArray[np.float64]:
    if name not in table or table[name].dtype == object:
        raise InputError(f"Cannot plant an effect of {name!r}: name a simulated gene or number.")
    values = table[name].to_numpy(dtype=float)
    return values if name in genes else (values - values.mean()) / (values.std() or 1)
