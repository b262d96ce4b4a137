"""What a user can say about a file, and what the reader can ask back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Literal, get_args

from ctcore.errors import InputError
from ctcore.options import OptionSet, option

TimeUnit = Literal["days", "weeks", "months", "years"]
BlankStatus = Literal["censored", "unknown"]
TIME_UNITS, BLANK_STATUSES = get_args(TimeUnit), get_args(BlankStatus)
# As the entry or the competing event, this switches off the one that the reader would find.
NONE = "none"
MEANINGS = {
    "entry": "delayed entry",
    "competing": "competing events",
    "response": "a response",
    "landmark": "a landmark",
}
UNSUPPORTED = {
    ("entry", "competing"): "Use a landmark in place of the entry, or censor the competing event.",
    **{("response", other): "A response has no time." for other in MEANINGS if other != "response"},
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions(OptionSet):
    """Each field is the command-line option of the same name. A list may be a single value."""

    id: str | None = option(None, "the patient's id", "COLUMN", group="patients and outcome")
    endpoint: str | None = option(None, "OS, PFS and so on (default: overall survival)", "NAME")
    endpoint_name: str | None = option(None, "what figures and reports call the endpoint", "TEXT")
    time: str | None = option(None, "time to the event or to last contact", "COLUMN")
    start: str | None = option(
        None, "the date at which follow-up starts, in place of --time", "COLUMN"
    )
    end: Sequence[str] = option((), "the date at which it ends; repeat for death", "COLUMN")
    last_contact: str | None = option(None, "the time of those who have none in --time", "COLUMN")
    time_unit: TimeUnit | None = option(None, "the unit of time")
    event: str | None = option(None, "the status column", "COLUMN")
    event_value: Sequence[str] = option((), "a status that means the event", "VALUE")
    blank_status: BlankStatus | None = option(None, "what an empty status means")
    where: Sequence[str] = option(
        (), "keep these patients; also != < <= > >=; may be repeated", "COLUMN=VALUE"
    )

    entry: str | None = option(
        None, "when a patient came under observation, on the scale of --time; or none", "COLUMN",
        group="other outcomes",
    )  # fmt: skip
    competing: Sequence[str] = option(
        (), "a competing event's status, or none; may be repeated", "VALUE"
    )
    response: str | None = option(None, "a yes/no or RECIST outcome, not survival", "COLUMN")
    response_value: Sequence[str] = option((), "what means a response; may be repeated", "VALUE")
    strata: str | None = option(None, "compare patients only within these groups", "COLUMN")
    landmark: float | None = option(None, "start the clock at this later time", "TIME")

    features: Sequence[str] = option((), "use only these", "COLUMN...", group="features")
    include: Sequence[str] = option((), "use these too, though off by default", "COLUMN...")
    exclude: Sequence[str] = option((), "do not use these", "COLUMN...")
    categories: Sequence[str] = option((), "read these as categories", "COLUMN...")
    numbers: Sequence[str] = option((), "read these as numbers", "COLUMN...")
    missing: Sequence[str] = option((), "a code for missing, such as age=999", "COLUMN=VALUE")

    factor: Sequence[str] = option(
        (), "what a column is, such as Alb2=albumin, Hb=haemoglobin:mmol/L or PS=none",
        "COLUMN=FACTOR", group="prior knowledge",
    )  # fmt: skip
    direction: Sequence[str] = option(
        (), "more of it is worse, or better; or its levels from best to worst, as low<high",
        "COLUMN=worse",
    )  # fmt: skip
    lexicon: Path | str | None = option(None, "a centre's own factors, in TOML", "FILE")

    own_reading: bool = option(
        False, "read the file by itself, and not as the model's cohort was", group="file format"
    )
    sheet: str | None = option(None, "the sheet of an Excel workbook", "NAME")
    decimal: Literal["point", "comma"] | None = option(None, "the mark before decimals")
    date_order: Literal["dmy", "mdy"] | None = option(None, "how to read 01/02/2020")

    mutations: Path | str | None = option(
        None, "a MAF, or a list of samples and genes", "FILE", group="genes"
    )
    sample_column: str | None = option(None, "that file's column of samples", "COLUMN")
    gene_column: str | None = option(None, "that file's column of genes", "COLUMN")
    variants: Sequence[str] = option(
        (), "nonsynonymous (default), truncating, all, or a Variant_Classification", "CLASS"
    )
    panels: Sequence[str] = option((), "a gene panel's file, or a folder of them", "PATH")
    all_sequenced: bool = option(False, "a patient with no mutation is wild type")
    copy_number: bool = option(False, "add amplifications and deep deletions")
    pathways: bool = option(False, "add a feature for each of ten signalling pathways")
    matrix: Sequence[str] = option(
        (), "expression or other numbers, joined by sample; may be repeated", "FILE"
    )
    counts: Literal["normalise", "keep"] | None = option(
        None, "raw counts in a matrix (default: normalise)"
    )

    def __post_init__(self) -> None:
        for name in ("factor", "direction"):
            if isinstance(pairs := getattr(self, name), Mapping):
                object.__setattr__(self, name, [f"{key}={text}" for key, text in pairs.items()])
        super().__post_init__()
        for name, value in vars(self).items():
            if isinstance(value, tuple):
                object.__setattr__(self, name, tuple(map(str, value)))
        self._check_together()

    @property
    def competing_values(self) -> Sequence[str]:
        return () if self.competing == (NONE,) else self.competing

    def _check_together(self) -> None:
        if self.time and (self.start or self.end):
            raise InputError(
                "Give either a time, or a start and an end, not both.",
                options=["time", "start", "end"],
            )
        if self.response_value and not self.response:
            raise InputError(
                "A response's value needs the column that holds it.", options=["response"]
            )
        if self.landmark is not None and not (
            isinstance(self.landmark, Real) and 0 <= self.landmark < math.inf
        ):
            raise InputError(f"The landmark must be a time of 0 or more, not {self.landmark!r}.")
        for (first, second), advice in UNSUPPORTED.items():
            values = getattr(self, first), getattr(self, second)
            if all(value and value not in (NONE, (NONE,)) for value in values):
                raise InputError(
                    f"{MEANINGS[first].capitalize()} with {MEANINGS[second]} "
                    f"is not supported. {advice}",
                    options=[first, second],
                )
