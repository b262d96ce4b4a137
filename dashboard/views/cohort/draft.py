"""A file on its way to becoming a cohort, with the answers given so far.

An upload stays in this tab's memory. It is on disk, in a private folder, only while it is read.
"""

import re
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.intake.limits import LIMITS, MEGABYTE
from ctcore.intake.options import ReadOptions
from ctcore.intake.read import from_source
from ctcore.intake.sources.load import load_source
from ctcore.intake.sources.source import Source

KEY = "cohort draft"
KEPT_READINGS = 2
UPLOAD_MEGABYTES = LIMITS["bytes"] // MEGABYTE


@dataclass
class Draft:
    """`options` names uploads by their file names, as the command that repeats it would.

    `last_source` outlives a failed reading, so that the controls that can mend it stay in view.
    `refusal` says why the last answer was not taken.
    """

    file: UploadedFile | Path
    licence: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    attachments: dict[str, UploadedFile] = field(default_factory=dict)
    revision: int = 0
    refusal: str = ""
    last_source: Source | None = None
    _loaded_with: ReadOptions | None = None
    _readings: dict[ReadOptions, Cohort] = field(default_factory=dict)

    def key(self, name: str) -> str:
        """A widget key that changes with each answer, so widgets show the current reading."""
        return f"draft:{self.revision}:{name}"

    def answer(self, **changes: Any) -> None:
        self.revision += 1
        try:
            self.options = replace(self.options, **changes)
        except InputError as error:
            self.refusal = str(error)
        st.rerun()

    def attach(self, uploads: list[UploadedFile], **changes: Any) -> None:
        self.attachments |= {upload.name: upload for upload in uploads}
        self._loaded_with, self._readings = None, {}
        self.answer(**changes)

    def source(self) -> Source:
        """The files' contents, which only a few of the options affect."""
        names = ("sheet", "mutations", "panels", "copy_number")
        wanted = ReadOptions(**{name: getattr(self.options, name) for name in names})
        if self.last_source is None or self._loaded_with != wanted:
            with st.spinner("Reading the file"), tempfile.TemporaryDirectory() as folder:
                self.last_source, self._loaded_with = self._load(Path(folder), wanted), wanted
        return self.last_source

    def cohort(self, options: ReadOptions) -> Cohort:
        cohort = self._readings.pop(options, None)
        if cohort is None:
            source = self.source()
            with st.spinner("Reading the columns"):
                cohort = from_source(source, options)[0]
        self._readings = dict([*self._readings.items(), (options, cohort)][-KEPT_READINGS:])
        return cohort

    def arguments(self, options: ReadOptions) -> list[str]:
        path = str(self.file) if isinstance(self.file, Path) else self.file.name
        return [path, *options.flags()]

    def _load(self, folder: Path, options: ReadOptions) -> Source:
        def saved(upload: UploadedFile) -> Path:
            name = re.sub(r'[\\/:*?"<>|\0]', "_", upload.name).strip(".")[-100:] or "upload"
            path = Path(tempfile.mkdtemp(dir=folder)) / name
            path.write_bytes(upload.getvalue())
            return path

        options = replace(
            options,
            mutations=options.mutations and saved(self.attachments[str(options.mutations)]),
            panels=[str(saved(self.attachments[name])) for name in options.panels],
        )
        return load_source(self.file if isinstance(self.file, Path) else saved(self.file), options)


def current() -> Draft | None:
    return st.session_state.get(KEY)


def begin(file: UploadedFile | Path, licence: str | None = None) -> None:
    st.session_state[KEY] = Draft(file, licence)
    st.rerun()


def discard() -> None:
    del st.session_state[KEY]
    st.rerun()


def without_flags(message: str) -> str:
    """A message without its asides for the command line, such as `(--panels)`."""
    return re.sub(r" \(--[a-z-]+[^)]*\)", "", message)
