"""A study shaped like the paper's, but small and simulated."""

from ctcore.cohort.simulate import simulate
from ctcore.reproduce.fits import Study

GENES = {"TP53": 0.5, "KRAS": 0.3, "KEAP1": 0.25, "BRAF": 0.08}
EFFECTS = {"tmb": -1.0, "KEAP1": 0.8}


def study(epochs=1):
    nsclc = simulate(200, genes=GENES, effects=EFFECTS)
    others = simulate(80, seed=1, genes=GENES | {"BRAF": 0.5}, effects=EFFECTS)
    return Study(nsclc, others, "cpu", epochs)
