from dataclasses import replace
from math import nan

import pytest

from ctcore.survival.concordance import Estimate
from ctcore.training.manifest import read_summary


@pytest.mark.parametrize(
    ("c_index", "words"),
    [
        (Estimate(0.65, 0.60, 0.70), "ranks patients better"),
        (Estimate(0.56, 0.51, 0.61), "evidence is weak"),
        (Estimate(0.54, 0.49, 0.59), "not shown"),
        (Estimate(1.0, nan, nan), "not shown"),
        (None, "not shown"),
    ],
)
def test_the_verdict_allows_for_shared_training_patients(c_index, words):
    assert words in replace(read_summary("nsclc"), held_out_c=c_index).verdict()
