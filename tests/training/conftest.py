import pytest

from ctcore import preset, simulate, train


@pytest.fixture(scope="session")
def cohort():
    return simulate(300, seed=1)


@pytest.fixture(scope="session")
def quick():
    return preset(epochs=3, n_folds=3)


@pytest.fixture(scope="session")
def model(cohort, quick):
    return train(cohort, quick)
