import shutil

import pytest

from ctcore.workspace import jobs
from tests.browser import driver
from tests.conftest import unavailable


@pytest.fixture(scope="session")
def server_home(tmp_path_factory):
    return tmp_path_factory.mktemp("dashboard") / "workspace"


@pytest.fixture(scope="session")
def server(server_home):
    with driver.serve(server_home) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright's event loop must not be running in other tests."""
    if driver.CHROMIUM is None:
        unavailable("Chromium is not installed")
    with driver.chromium() as browser:
        yield browser


@pytest.fixture
def app(browser, server, server_home):
    """A first visit, to an empty workspace."""
    shutil.rmtree(server_home, ignore_errors=True)
    with driver.visit(browser, server, server_home) as app:
        yield app
        for job in jobs.active(app.workspace):
            jobs.cancel(app.workspace, job)
