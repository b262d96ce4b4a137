"""A cohort on disk: a zip file of JSON and plain arrays, with no pickle."""

import io
import json
import zipfile
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort, Exclusion, Feature, Roles, StatusValue
from ctcore.errors import InputError
from ctcore.files import write_atomically
from ctcore.outcomes import Survival

FORMAT = 2
SUFFIX = ".ctcohort"
HEADER = "cohort.json"
ARRAY_FIELDS = ("table", "time", "event", "more")


def save_cohort(cohort: Cohort, path: Path | str) -> None:
    """Write one file, whole or not at all."""
    table = cohort.table
    text = table.select_dtypes(exclude="number")
    about = asdict(replace(cohort, table=pd.DataFrame(), time=None, event=None, more={}))
    header = {
        "format": FORMAT,
        "ids": cohort.ids,
        "more": list(cohort.more),
        "columns": list(table.columns),
        "text": text.astype(object).where(text.notna(), None).to_dict("list"),
        **{f.name: about[f.name] for f in fields(cohort) if f.name not in ARRAY_FIELDS},
    }
    numbers = table.drop(columns=text.columns).to_numpy(dtype=float)
    arrays = {"numbers": numbers, "time": cohort.time, "event": cohort.event, **cohort.more}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(HEADER, json.dumps(header))
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                    np.save(stream, array, allow_pickle=False)
    write_atomically(Path(path), content.getvalue())


def load_cohort(path: Path | str) -> Cohort:
    try:
        with Path(path).open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
            header = json.loads(archive[HEADER])
            if header["format"] > FORMAT:
                raise InputError(f"{path} was saved by a newer ctcore. Upgrade ctcore to open it.")
            return _cohort(header, archive)
    except InputError:
        raise
    except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"The saved cohort {path} is damaged. Load its file again.") from error


def _cohort(header: dict, arrays: np.lib.npyio.NpzFile) -> Cohort:
    index = pd.Index(header["ids"], dtype=object)
    text = pd.DataFrame(header["text"], index=index, dtype=object)
    numeric = [name for name in header["columns"] if name not in header["text"]]
    numbers = pd.DataFrame(arrays["numbers"], index=index, columns=numeric)
    roles = header["roles"]
    status = tuple(StatusValue(**value) for value in roles["status"])
    return Cohort(
        pd.concat([numbers, text.where(text.notna(), np.nan)], axis=1)[header["columns"]],
        tuple(Feature(**feature) for feature in header["features"]),
        time=arrays.get("time"),
        event=arrays.get("event"),
        # Format 1 knew one kind of outcome.
        kind=header.get("kind", Survival.kind),
        more={name: arrays[name] for name in header.get("more", ())},
        selection=tuple(header["selection"]),
        excluded=tuple(Exclusion(**row) for row in header["excluded"]),
        unused=tuple(Exclusion(**column) for column in header["unused"]),
        warnings=tuple(header["warnings"]),
        licence=header.get("licence"),
        roles=Roles(**roles | {"time": tuple(roles["time"]), "status": status}),
        **{
            key: header[key]
            for key in ("time_unit", "endpoint", "name", "study", "simulated", "labels")
        },
    )
