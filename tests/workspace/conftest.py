import pytest

from ctcore.cohort.simulate import simulate
from ctcore.workspace import jobs
from ctcore.workspace.cohorts import add_cohort
from ctcore.workspace.store import Workspace


@pytest.fixture
def workspace():
    workspace = Workspace.default()
    yield workspace
    for job in jobs.active(workspace):
        jobs.cancel(workspace, job)


@pytest.fixture
def saved(workspace):
    """The lung patients of a simulated file."""
    return add_cohort(workspace, simulate(150), ["my file.csv"], ["cancer_type=Lung"])
