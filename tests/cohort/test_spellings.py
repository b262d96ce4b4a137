import pyarrow as pa
import pytest

from ctcore.cohort.cells import read_column


@pytest.mark.parametrize(
    "variant", ["L858R", "ex19del", "Exon 19 deletion", "del19", "19del", "exon 14 skipping"]
)
def test_a_named_variant_is_a_mutation_where_a_model_expects_a_gene(variant):
    column = read_column("EGFR", pa.array([variant, "WT"], pa.large_string()), ".", "flag")
    assert column.values.tolist() == [1, 0]


def test_short_and_long_answers_are_one_category():
    cells = pa.array(["yes", "yes", "Y", "no", "no", "N", "ex"], pa.large_string())
    assert read_column("smoker", cells, ".").values.tolist() == ["yes"] * 3 + ["no"] * 3 + ["ex"]
