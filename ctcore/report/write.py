"""Write a report to a file, and a manuscript's files to a folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ctcore.analyses.request import Inputs
from ctcore.analyses.risk_groups.run import cutoff_for_patients
from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.files import write_atomically
from ctcore.intake.options import ReadOptions
from ctcore.intake.read import read_split
from ctcore.progress import OnProgress
from ctcore.render.html import as_html, check_report_path
from ctcore.report.analysis import analyse
from ctcore.report.choices import read_choices
from ctcore.report.cohort import cohort_document
from ctcore.report.manuscript.files import manuscript_files
from ctcore.report.manuscript.folder import check_folder, write_folder
from ctcore.report.options import ReportOptions
from ctcore.report.patient import patient_report
from ctcore.training.trained import Model
from ctcore.training.use import ScoringOptions


def write_report(
    model: Model,
    cohort: Cohort | str | Path,
    path: str | Path | None = None,
    *,
    patient: str | None = None,
    rest: Cohort | None = None,
    on_progress: OnProgress | None = None,
    manuscript: str | Path | None = None,
    scheduler: str | None = None,
    choices: str | Path | None = None,
    **options: Any,
) -> None:
    """Write a report that works offline, or a manuscript's files, or both.

    Parameters
    ----------
    model, cohort
        A trained model, and the patients to describe it on. With `choices`, give the path of their
        file, which is then read as those say.
    path
        The HTML file.
    patient
        An id, for one page on that patient in place of the whole cohort.
    rest
        The patients whom the cohort's filters left out, for the patient flow.
    on_progress
        Is called with each step.
    manuscript
        A folder for the figures, their numbers, and the paper and its supplement in Word.
    scheduler
        The address of a Dask scheduler, to spread the baselines' splits.
    choices
        An earlier manuscript's `choices.txt`, to repeat it. Any `options` overrule it.
    **options
        Those of the command, such as `analyses=["groups --by KRAS"]`, `horizon=12` or
        `group_names={"High risk": "Poor"}`.
    """
    if isinstance(cohort, Cohort) == (choices is not None):
        raise InputError("Give a cohort, or else the path of its file together with choices.")
    if not isinstance(cohort, Cohort):
        stated = read_choices(Path(str(choices)))
        reading = ReadOptions.from_arguments(stated)
        model = model.using(**vars(ScoringOptions.from_arguments(stated)))
        cohort, rest = read_split(cohort, reading, model_features=model.known_features)
        options = vars(ReportOptions.from_arguments(stated, reading=(*reading.flags(),))) | options
    inputs = Inputs(
        cohort=cohort, rest=rest, model=model, on_progress=on_progress, scheduler=scheduler
    )
    write_files(ReportOptions(**options), inputs, path, manuscript, patient, choices)


def write_files(
    options: ReportOptions,
    inputs: Inputs,
    path: str | Path | None,
    manuscript: str | Path | None,
    patient: str | None,
    choices: str | Path | None,
) -> None:
    """As `write_report`, once any `choices` are among the options."""
    assert inputs.model is not None
    model, cohort, followed = inputs.model, inputs.cohort, Path(choices) if choices else None
    chosen = replace(options, manuscript=manuscript is not None)
    if path is None and manuscript is None:
        raise InputError(
            "Say where to write a file, a folder or both.", options=["out", "manuscript"]
        )
    if patient is not None and (manuscript or chosen.flags() != chosen.cutoff_flags()):
        raise InputError(
            "One patient's page takes none of the cohort's options.", options=["patient"]
        )
    if path is not None:
        check_report_path(Path(path))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    if path is not None and patient is not None:
        page = patient_report(model, cohort, patient, cutoff_for_patients(chosen, inputs))
        write_atomically(Path(path), page.encode())
        return
    if manuscript is not None:
        check_folder(Path(manuscript), followed)
    analysis = analyse(chosen, inputs)
    document = cohort_document(analysis)
    if path is not None:
        write_atomically(Path(path), as_html(document).encode())
    if manuscript is not None:
        files = manuscript_files(analysis, document, inputs.on_progress)
        write_folder(Path(manuscript), files, followed)
