import numpy as np
import pytest

from ctcore.cohort.simulate import planted, simulate, teaching_example, true_risk
from ctcore.intake.examples import lung


def test_a_seed_fixes_the_cohort():
    assert simulate(50).digest == simulate(50).digest != simulate(50, seed=1).digest
    assert simulate(50).simulated


def test_outcomes_follow_the_true_risk():
    cohort = simulate(4000)
    slope = np.log(cohort.outcome.ratio(true_risk(cohort)).value)
    assert slope == pytest.approx(1, abs=0.08)


def test_only_what_is_asked_for_is_planted():
    assert not true_risk(simulate(50, effects={})).any()
    cohort = simulate(2000, genes=4, interactions={("G1", "G2"): 2}, correlated=[("G3", "G4", 0.8)])
    both = (cohort.table["G1"] * cohort.table["G2"]).to_numpy()
    np.testing.assert_allclose(true_risk(cohort), 2 * (both - both.mean()))
    assert cohort.table["G3"].corr(cohort.table["G4"]) > 0.4


def test_the_examples_truth_is_read_back_from_any_part_of_it_and_from_nothing_else():
    cohort = teaching_example()
    for part in (cohort, cohort.take(cohort.table["sex"] == "Male")):
        truth = planted(part)
        assert (truth["KRAS", "STK11"], truth["PTPRD",], len(truth)) == (1, -0.6, 7)
        assert truth["age",] == pytest.approx(0.2 / cohort.table["age"].std(ddof=0))
    others = [simulate(99, effects={}), simulate(99, effects={"TP53": 1}), simulate(99, genes=3)]
    assert [planted(other) for other in [*others, lung()]] == [{}] * 4


def test_the_lung_example_is_the_published_cohort():
    cohort = lung()
    assert (len(cohort), cohort.event.sum(), cohort.time_unit) == (228, 165, "days")
    assert cohort.table["sex"].value_counts().to_dict() == {"Male": 138, "Female": 90}
    assert not cohort.simulated
