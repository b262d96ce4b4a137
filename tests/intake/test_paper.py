import tarfile

import pandas as pd
import pytest

from ctcore.errors import InputError
from ctcore.intake.paper import paper_cohort
from tests.intake.support import CLEAN


@pytest.fixture(scope="module")
def cohorts(shared):
    return paper_cohort(shared / "cohorts" / "tmb_mskcc_2018.tar.gz")


def test_the_counts_are_the_papers(cohorts):
    nsclc, others = cohorts
    assert (len(nsclc), len(others), len(nsclc) + len(others)) == (344, 1266, 1610)
    assert sum(feature.gene for feature in nsclc.features) == 55
    assert sum(not feature.gene for feature in nsclc.features) == 8
    assert others.table["CANCER_TYPE"].nunique() == 10
    assert nsclc.study == "tmb_mskcc_2018"


def test_mga_is_missing_on_the_oldest_panel_only(cohorts, shared):
    table = cohorts[1].table
    with tarfile.open(shared / "cohorts" / "tmb_mskcc_2018.tar.gz") as archive:
        matrix = pd.read_csv(archive.extractfile("data_gene_matrix.txt"), sep="\t", index_col=0)
    assert table["MGA"].isna().equals(table["SAMPLE_ID"].map(matrix["mutations"]) == "IMPACT341")


def test_another_file_is_refused():
    with pytest.raises(InputError, match="ctcore download tmb_mskcc_2018"):
        paper_cohort(CLEAN)
