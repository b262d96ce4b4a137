import csv
import io

import pandas as pd
import pytest

from ctcore.figures.export import csv_bytes, file_name


def cells(frame):
    return list(csv.reader(io.StringIO(csv_bytes(frame).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1"])
def test_text_cannot_become_a_formula(text, dtype):
    assert cells(pd.DataFrame({text: pd.Series([text], dtype=dtype)})) == [[f"'{text}"]] * 2


def test_numbers_and_plain_text_are_untouched():
    frame = pd.DataFrame({"risk": [-0.5, None], "id": ["-12", "Zoë, 3"], "n": [1, 2]})
    assert cells(frame) == [["risk", "id", "n"], ["-0.5", "-12", "1"], ["", "Zoë, 3", "2"]]


def test_an_empty_table_keeps_its_header():
    assert cells(pd.DataFrame({"a": [], "b": []})) == [["a", "b"]]


def test_file_names_hold_no_path_or_markup():
    assert file_name('../Lung: "A"/<b>', ".csv") == "lung-a-b.csv"
    assert file_name("???", ".csv") == "download.csv"
