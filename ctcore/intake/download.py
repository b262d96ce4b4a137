"""Fetching a public cBioPortal study. Only the study's id is sent."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import requests

from ctcore.errors import InputError
from ctcore.intake.formats.archive import open_files
from ctcore.intake.limits import check_limit
from ctcore.intake.sources.cbioportal import terms_of
from ctcore.progress import OnProgress, Progress

DATAHUB = "https://datahub.assets.cbioportal.org"
MIRROR_VARIABLE = "CTCORE_DATAHUB"
STUDY_ID = re.compile(r"[A-Za-z0-9][\w-]{0,99}", re.A)
TIMEOUT_SECONDS = (10, 60)
CHUNK = 1 << 18
NO_LICENCE = "The archive states no licence. See the study's page on cbioportal.org for its terms."


@dataclass(frozen=True)
class Download:
    path: Path
    licence: str


def study_url(study: str) -> str:
    if not STUDY_ID.fullmatch(study):
        raise InputError(
            f"{study!r} is not a study id. Ids look like tmb_mskcc_2018, and end the address of "
            "a study's page on cbioportal.org."
        )
    return f"{os.environ.get(MIRROR_VARIABLE, DATAHUB).rstrip('/')}/{study}.tar.gz"


def download_study(study: str, folder: Path, on_progress: OnProgress | None = None) -> Download:
    """Save STUDY.tar.gz in `folder`, unless it is there. Progress is in bytes, of 0 if unknown.

    The file appears only once it is whole and opens as an archive.
    """
    url = study_url(study)
    path = folder / f"{study}.tar.gz"
    if path.exists():
        return Download(path, _licence(path))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as scratch:
        draft = Path(scratch) / path.name
        try:
            with draft.open("wb") as stream:
                _fetch(study, url, stream, on_progress)
        except requests.RequestException as error:
            raise InputError(
                f"Could not download {study}: the connection failed. On any computer that is "
                f"online, save {url} and bring it here. Then upload it on the Cohort page, or "
                f"run: ctcore inspect {path.name}"
            ) from error
        licence = _licence(draft)
        draft.replace(path)
    return Download(path, licence)


def _fetch(study: str, url: str, stream: IO[bytes], on_progress: OnProgress | None) -> None:
    headers = {"Accept-Encoding": "identity"}
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS, headers=headers) as response:
        # The store answers "forbidden" for a file that it does not have.
        if response.status_code in (403, 404):
            raise InputError(
                f"There is no public study at {url}. Check the id on cbioportal.org/datasets, "
                "or download the study there and load its file."
            )
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        total = int(length) if length.isdigit() else 0
        check_limit(study, total, "bytes")
        for chunk in response.iter_content(CHUNK):
            stream.write(chunk)
            check_limit(study, stream.tell(), "bytes")
            if on_progress:
                on_progress(Progress(f"Downloading {study}", stream.tell(), total))


def _licence(path: Path) -> str:
    with open_files(path) as files:
        if not any(file.name.startswith("data_") for file in files):
            raise InputError(
                f"{path.name} is not a study's archive. A login page or a proxy may have answered "
                "in its place. Download the study from cbioportal.org/datasets in a browser."
            )
        return terms_of(files) or NO_LICENCE
