"""Score patients, and say of each what bears on their score."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ctcore.analyses.benefit.model import load_any_model
from ctcore.analyses.predict.options import Options
from ctcore.analyses.request import Inputs
from ctcore.errors import InputError
from ctcore.figures.export import csv_bytes, with_cautions
from ctcore.files import refuse_foreign, write_atomically
from ctcore.notices import Notice, concerning
from ctcore.training.trained import Model

# With a column that a user has added, it is no longer only a table of scores.
_SCORES_HEADER = re.compile(
    rb"(\xef\xbb\xbf)?patient_id,(risk|benefit)"
    rb"(,(percentile|held_out|predicted_to_benefit|risk_group|event_by_[^,\s]+|response_probability"
    rb"|notices))+\r?\n"
)


@dataclass(frozen=True, eq=False)
class Predictions:
    table: pd.DataFrame
    notices: tuple[Notice, ...]
    saved_in: str | None = None

    def to_json(self) -> dict[str, Any]:
        cells = self.table.astype(object).where(self.table.notna(), None)
        return {"patients": cells.to_dict("records"), "notices": list(self.notices)}


open_model = load_any_model


def run(options: Options, inputs: Inputs) -> Predictions:
    cohort, model = inputs.cohort, inputs.model
    assert model is not None
    if options.out:
        refuse_foreign(Path(options.out), "a table of scores", _SCORES_HEADER.match)
    if isinstance(model, Model):
        table = model.predict(cohort, horizon=options.horizon)
        of_model = model.notices(cohort, horizon=options.horizon)
    elif options.horizon is None:
        table, of_model = model.predict(cohort), model.notices(cohort)
    else:
        raise InputError("A horizon does not apply to a benefit model.", options=["horizon"])
    used = (model if isinstance(model, Model) else model.scorer).features_among(cohort)
    notices = (*concerning(cohort.warnings, used), *of_model)
    table = with_cautions(table, notices)
    if options.out:
        Path(options.out).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(Path(options.out), csv_bytes(table))
    return Predictions(table, notices, options.out)
