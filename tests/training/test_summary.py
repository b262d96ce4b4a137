from dataclasses import replace

import pytest

from ctcore.survival.concordance import Estimate


@pytest.mark.parametrize(
    ("c", "allows_for_folds", "words"),
    [
        (None, True, "not shown"),
        (Estimate(0.55, 0.49, 0.61), True, "not shown"),
        (Estimate(0.57, 0.51, 0.63), True, "better than chance"),
        (Estimate(0.57, 0.51, 0.63), False, "not shown"),
        (Estimate(0.62, 0.56, 0.68), False, "better than chance"),
    ],
)
def test_the_verdict_allows_for_shared_training_patients(model, c, allows_for_folds, words):
    summary = replace(model.summary, held_out_c=c, allows_for_folds=allows_for_folds)
    assert words in summary.verdict()
