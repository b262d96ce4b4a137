"""Run pages without a browser."""

from xml.etree import ElementTree

import pandas as pd
from streamlit.testing.v1 import AppTest

from ctcore.bundle import bundled
from ctcore.workspace import jobs, worker
from ctcore.workspace.cohorts import add_cohort
from ctcore.workspace.models import add_model
from ctcore.workspace.store import Workspace


def stock(cohort, model=None, where=(), workspace=None):
    """Save a cohort and its model, and leave them open. Returns the cohort's entry."""
    workspace = workspace or Workspace.default()
    entry = add_cohort(workspace, cohort, where=where)
    if model is not None:
        add_model(workspace, model, "Model", cohort=entry.id, derived_from=(entry.id,))
    workspace.remember({"cohort": entry.id})
    return entry


def open_page(name):
    app = AppTest.from_file(bundled("dashboard") / "app.py", default_timeout=120)
    return app.switch_page(f"views/{name}/{name}.py").run()


def labelled(widgets, start):
    return next(widget for widget in widgets if widget.label.startswith(start))


def queue_only(workspace, job):
    """Stands in for `jobs.submit`, in a test that runs the task itself."""
    with workspace.adding(job):
        return job


def finish_job():
    """Do the newest job in this process, and return its result."""
    workspace = Workspace.default()
    job = workspace.entries("jobs")[0]
    worker.carry_out(workspace, job)
    assert jobs.state_of(workspace, job) == "done", jobs.cause_of_failure(workspace, job)
    return jobs.result_of(workspace, job)


def short_tables(app):
    """The tables that are plain HTML, whose cells are all text."""
    tables = []
    for body in (element.proto.body for element in app.get("html")):
        if body.startswith('<div class="short-table">'):
            head, *rows = ([cell.text for cell in row] for row in ElementTree.fromstring(body)[0])
            tables.append(pd.DataFrame(rows, columns=head))
    return tables


def words_on(app):
    """The page's text, without Markdown's escapes."""
    assert not app.exception
    return " ".join(text.value for text in app.markdown).replace("\\", "").replace("\u2060", "")
