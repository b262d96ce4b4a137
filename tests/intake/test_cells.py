import numpy as np
import pyarrow as pa
import pytest

from ctcore.errors import Question
from ctcore.intake.cells import read_column, tidy
from tests.intake.support import read, warned

NAN = np.nan


def column(cells, mark="."):
    return read_column("x", tidy(pa.array(cells, pa.large_string())), mark)


@pytest.mark.parametrize(
    ("cells", "mark", "numbers"),
    [
        (["1,234.5", "1,234", "12"], ".", [1234.5, 1234, 12]),
        (["1.234,5", "1.234", "0,5"], ",", [1234.5, 1234, 0.5]),
        (["1,234", "2,5"], ".", [1.234, 2.5]),
        (["1.234", "2.5"], ",", [1.234, 2.5]),
        (["1 234", "1\u00a0234,5", "1'234'567"], ",", [1234, 1234.5, 1234567]),
        (["−3", "+2", "1.5E+01", "\uff17"], ".", [-3, 2, 15, 7]),
        (["50%", "7.5 %", "0"], ".", [50, 7.5, 0]),
        (["62 years", "1 year"], ".", [62, 1]),
        (["<0.1", "4", "5"], ".", [0.1, 4, 5]),
        (["3", "-", "N/A", " 4 "], ".", [3, NAN, NAN, 4]),
        (["3", "4", "5", "6", "inf"], ".", [3, 4, 5, 6, NAN]),
        (["3", "4", "5", "6", "-1e300"], ".", [3, 4, 5, 6, NAN]),
    ],
)
def test_numbers_as_people_write_them(cells, mark, numbers):
    found = column(cells, mark)
    assert found.kind == "number"
    np.testing.assert_array_equal(found.values, numbers)


@pytest.mark.parametrize(
    "cells",
    [["1", "0.0"], ["Yes", "no"], ["TRUE", "FALSE"], ["Checked", "Unchecked"], ["MUT", "WT"]],
)
def test_two_answers_are_a_flag(cells):
    found = column(cells)
    assert (found.kind, list(found.values)) == ("flag", [1, 0])


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3", "4", "1", "2", "3a"],
        ["<30", "31-50", ">71"],
        ["+", "-"],
        ["None", "Cisplatin"],
        ["Yes", "No", "Yes", "No", "Yes", "Former"],
        ["2 cm", "15 mm"],
    ],
)
def test_categories_keep_every_value(cells):
    found = column(cells)
    assert (found.kind, list(found.values)) == ("category", cells)


@pytest.mark.parametrize(
    ("text", "as_decimals"),
    [
        ("id;time;status\na;1.234;1\nb;900;0\n", "point"),
        ('id,time,status\na,"1,234",1\nb,900,0\n', "comma"),
    ],
)
def test_a_mark_that_could_be_either_is_asked_about(tmp_path, text, as_decimals):
    with pytest.raises(Question, match="--decimal"):
        read(tmp_path, text)
    other = {"point": "comma", "comma": "point"}[as_decimals]
    assert read(tmp_path, text, decimal=as_decimals).time[0] == 1.234
    assert read(tmp_path, text, decimal=other).time[0] == 1234


def test_a_code_for_missing_is_pointed_out_and_can_be_declared(tmp_path):
    text = "id,time,status,dose\na,1,1,50\nb,2,0,60\nc,3,1,999\nd,4,1,70\n"
    assert warned(read(tmp_path, text), "dose=999")
    doses = read(tmp_path, text, missing="dose=999").table["dose"]
    np.testing.assert_array_equal(doses, [50, 60, NAN, 70])


@pytest.mark.parametrize(
    "variant", ["L858R", "ex19del", "Exon 19 deletion", "del19", "19del", "exon 14 skipping"]
)
def test_a_named_variant_is_a_mutation_where_a_model_expects_a_gene(variant):
    column = read_column("EGFR", pa.array([variant, "WT"], pa.large_string()), ".", "flag")
    assert column.values.tolist() == [1, 0]


def test_short_and_long_answers_are_one_category():
    cells = pa.array(["yes", "yes", "Y", "no", "no", "N", "ex"], pa.large_string())
    assert read_column("smoker", cells, ".").values.tolist() == ["yes"] * 3 + ["no"] * 3 + ["ex"]
