import numpy as np
import pytest

from ctcore.cohort.select import split
from ctcore.cohort.simulate import simulate
from ctcore.errors import InputError


@pytest.fixture(scope="module")
def cohort():
    cohort = simulate(200)
    cohort.table.loc[cohort.ids[:20], "age"] = np.nan
    return cohort


@pytest.mark.parametrize(
    ("where", "query"),
    [
        (["Cancer type=lung"], "cancer_type == 'Lung'"),
        (["cancer_type=Lung", "cancer_type=Bladder"], "cancer_type != 'Melanoma'"),
        (["age>=60", "age<70", "TP53=yes"], "60 <= age < 70 and TP53 == 1"),
        (["age!=65"], "age < 65 or age > 65"),
    ],
)
def test_filters_split_a_cohort(cohort, where, query):
    chosen, rest = split(cohort, where)
    assert chosen.ids == list(cohort.table.query(query).index)
    assert sorted(chosen.ids + rest.ids) == cohort.ids
    np.testing.assert_array_equal(chosen.time, cohort.time[cohort.table.index.isin(chosen.ids)])


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("sex", "COLUMN=VALUE"),
        ("sexx=Male", "Did you mean sex"),
        ("cancer_type=Colon", "Lung, Melanoma, Bladder"),
        ("sex>3", "column of numbers"),
        ("age>200", "No patient passes"),
    ],
)
def test_a_bad_filter_says_why(cohort, where, message):
    with pytest.raises(InputError, match=message):
        split(cohort, [where])
