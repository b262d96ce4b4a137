"""Write a report to a file."""

from pathlib import Path

from ctcore.cohort.cohort import Cohort
from ctcore.files import write_atomically
from ctcore.progress import OnProgress
from ctcore.report.cohort import cohort_report
from ctcore.report.patient import patient_report
from ctcore.training.trained import Model


def write_report(
    model: Model,
    cohort: Cohort,
    path: str | Path,
    *,
    patient: str | None = None,
    rest: Cohort | None = None,
    on_progress: OnProgress | None = None,
) -> None:
    """One HTML file that works offline: on the whole cohort, or one page on the `patient`.

    `rest` are the patients whom the cohort's filters left out, for the patient flow.
    """
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if patient is None:
        html = cohort_report(model, cohort, rest=rest, on_progress=on_progress)
    else:
        html = patient_report(model, cohort, patient)
    write_atomically(Path(path), html.encode())
