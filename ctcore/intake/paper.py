"""The cohort of Kipkogei et al. 2021, from the study of Samstein et al. 2019."""

from dataclasses import replace
from pathlib import Path

from ctcore.cohort.cohort import Cohort, Exclusion
from ctcore.cohort.select import split
from ctcore.errors import InputError
from ctcore.intake.later import switched_off
from ctcore.intake.read import read_cohort

PAPER_STUDY = "tmb_mskcc_2018"
NSCLC = "CANCER_TYPE=Non-Small Cell Lung Cancer"
MIN_GENE_FREQUENCY = 0.05
# The paper has eight clinical features and does not list them.
CLINICAL = (
    "AGE_AT_SEQ_REPORT", "SEX", "DRUG_TYPE", "SAMPLE_TYPE", "TUMOR_PURITY", "CANCER_TYPE",
    "SAMPLE_COVERAGE",
)  # fmt: skip
TMB = ("TMB_SCORE", "TMB_NONSYNONYMOUS")


def paper_cohort(path: Path | str) -> tuple[Cohort, Cohort]:
    """The NSCLC patients and the others, with the paper's genes and clinical features.

    As in the paper, every mutation row counts, patients without one are left out, and whole
    genes are chosen once on all the patients, without their outcomes.
    """
    study = read_cohort(path, variants="all")
    names = [feature.name for feature in study.features]
    genes = study.table[[feature.name for feature in study.features if feature.gene]]
    tmb = [name for name in TMB if name in names][:1]
    if genes.empty or not tmb or not set(CLINICAL) <= set(names):
        raise InputError(
            f"{path} is not the paper's study with its mutations. "
            f"Get it with: ctcore download {PAPER_STUDY}"
        )
    mutated = (genes == 1).any(axis=1)
    frequent = genes.columns[genes.sum() >= MIN_GENE_FREQUENCY * mutated.sum()]
    kept = {*CLINICAL, *tmb, *frequent}
    left_out = (Exclusion(name, "No mutation") for name in genes.index[~mutated])
    cohort = switched_off(study, set(names) - kept, "Not in the paper's protocol")
    cohort = cohort.take(mutated.to_numpy())
    cohort = replace(cohort, excluded=(*study.excluded, *left_out), alterations=None)
    return split(cohort, [NSCLC])
