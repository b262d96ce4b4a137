"""Write the report on the job's model and cohort."""

from typing import Any

from ctcore.report.cohort import cohort_report
from ctcore.workspace.work import Work


def run(work: Work) -> dict[str, Any]:
    assert work.model is not None
    html = cohort_report(work.model, work.cohort, rest=work.rest, on_progress=work.on_progress)
    return {"html": html}
