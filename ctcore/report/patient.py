"""One patient on one printed page."""

from datetime import date

from ctcore.analyses.explain import patient as present
from ctcore.analyses.explain.run import Patient
from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.strata import Cutoff
from ctcore.render.document import Document, Section
from ctcore.render.html import as_html
from ctcore.training.trained import Model


def patient_report(model: Model, cohort: Cohort, patient_id: str, cutoff: Cutoff = "median") -> str:
    """The page of one of a cohort's patients, as HTML. `cutoff` divides the risk groups."""
    return patient_page(Patient.of(model, cohort, patient_id, cutoff), cohort)


def patient_page(patient: Patient, cohort: Cohort | None) -> str:
    """The page as HTML. A typed patient comes from no cohort."""
    sections = [Section(title, blocks) for title, blocks in present.summary(patient).items()]
    subtitle = f"{cohort.name if cohort else 'From a form'}, {date.today():%d %B %Y}."
    simulated = patient.model.summary.simulated or bool(cohort and cohort.simulated)
    return as_html(Document(present.name(patient), subtitle, sections, simulated, compact=True))
