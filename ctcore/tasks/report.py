"""Write the report on a model and a cohort."""

from ctcore.tasks.request import Inputs, NoOptions, Request, Result

Options = NoOptions


def run(request: Request, inputs: Inputs) -> Result:
    from ctcore.report.cohort import cohort_report

    model, cohort = inputs.model, inputs.cohort
    assert model is not None
    html = cohort_report(model, cohort, rest=inputs.rest, on_progress=inputs.on_progress)
    return Result(value=html, notices=model.notices(cohort), record={"html": html})
