"""Explain a model through a cohort, and through one of its patients."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ctcore.analyses.explain.options import Options
from ctcore.analyses.genes import replicated
from ctcore.analyses.request import Inputs
from ctcore.analyses.risk_groups.run import cutoff_for_patients
from ctcore.cohort.cohort import Cohort
from ctcore.evaluation.strata import Cutoff
from ctcore.explain.enrichment import enrichment, skipped_sets
from ctcore.explain.explainer import explain_cohort
from ctcore.explain.gene_sets import GeneSets, read_gmt
from ctcore.explain.patient import PatientExplanation, explain_patient, observed_text
from ctcore.explain.results import Explanation, records
from ctcore.markers.cooccurrence import cooccurrence
from ctcore.notices import Notice
from ctcore.training.trained import Model


@dataclass(frozen=True, eq=False)
class Patient:
    """A typed patient has no `id`. `observed` says how they fared, where that is known."""

    model: Model
    explanation: PatientExplanation
    id: str | None = None
    observed: str = ""

    @classmethod
    def of(
        cls,
        model: Model,
        cohort: Cohort,
        id: str,
        cutoff: Cutoff,
        layer: int | None = None,
    ) -> "Patient":
        explained = replace(explain_patient(model, cohort, id, layer=layer), cutoff=cutoff)
        return cls(model, explained, id, observed_text(cohort, id, model.summary.endpoint))


@dataclass(frozen=True, eq=False)
class Explained:
    """The cohort's `explanation` is worked out only when it is wanted: a patient needs none."""

    explain: Callable[[], Explanation]
    gene_sets: GeneSets | None = None
    patient: Patient | None = None
    cohort: Cohort | None = None

    @cached_property
    def explanation(self) -> Explanation:
        return self.explain()

    @property
    def notices(self) -> tuple[Notice, ...]:
        return (self.patient.explanation if self.patient else self.explanation).notices

    def to_json(self) -> dict[str, Any]:
        explanation, sets = self.explanation, self.gene_sets
        result: dict[str, Any] = explanation.to_json() | {
            "enrichment": records(enrichment(explanation, gene_sets=sets)),
            "enrichment_skipped": records(skipped_sets(explanation, gene_sets=sets)),
        }
        if self.patient is None:
            if self.cohort and any(feature.gene for feature in self.cohort.features):
                result["cooccurrence"] = records(cooccurrence(self.cohort))
                result["replication"] = replicated(self.cohort).to_json()
            return result
        result |= {"patient_id": self.patient.id, **self.patient.explanation.to_json()}
        tokens = result["vis"].keys()
        return result | {
            "interactions": [p for p in result["interactions"] if tokens >= {p["a"], p["b"]}],
            "notices": list(dict.fromkeys([*explanation.notices, *self.notices])),
        }


def run(options: Options, inputs: Inputs) -> Explained:
    model, cohort, patient, sets = inputs.model, inputs.cohort, None, None
    assert model is not None
    if options.gene_sets:
        sets = read_gmt(Path(options.gene_sets).read_bytes(), model.features)
    cutoff = cutoff_for_patients(options, inputs) if options.divides_risk else "median"
    if options.patient is not None:
        patient = Patient.of(model, cohort, options.patient, cutoff, options.layer)
    explain = partial(
        explain_cohort,
        model,
        cohort,
        layer=options.layer,
        group_by=options.group_by,
        cutoff=cutoff,
        limits=options.limits or None,
        keep_censored=options.keep_censored,
        gene_sets=sets,
    )
    return Explained(explain, sets, patient, cohort)
