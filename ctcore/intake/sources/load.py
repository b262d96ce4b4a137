"""A path to a source: some producer's files, or else one table, with what the options add."""

import re
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path

from ctcore.errors import InputError
from ctcore.intake.formats.archive import EXTENSION, Files, matching, only_table, open_files
from ctcore.intake.formats.file import File
from ctcore.intake.formats.tables import read_table
from ctcore.intake.genomics.mutations import read_calls
from ctcore.intake.options import ReadOptions
from ctcore.intake.sources import cbioportal, cdisc, gdc, geo, redcap, seer
from ctcore.intake.sources.source import SourceFiles
from ctcore.intake.table import Table

# Each gives None for another producer's files, or no hints for another's table.
LOADERS = (cbioportal.load, gdc.load, geo.load)
HINTS = (gdc.hints, redcap.hints, cdisc.hints, seer.hints)


def load_source(path: Path, options: ReadOptions) -> SourceFiles:
    with open_files(path) as files:
        source = _source(path.name, files, options)
        matrices = dict(_matrix(name, files, source) for name in options.matrix)
    if not len(source.table):
        raise InputError(f"{path.name} has column names but no rows. Add a row for each patient.")
    if options.mutations:
        with open_files(location := Path(options.mutations).expanduser()) as files:
            source = replace(
                source, calls=read_calls(only_table(location.name, files), source.table, options)
            )
    for panel in options.panels:
        with open_files(Path(panel).expanduser()) as files:
            source = replace(source, panels=source.panels | cbioportal.read_panels(files.values()))
    hints = reduce(or_, (hints_for(source.table) for hints_for in HINTS))
    stem = re.sub(rf"({EXTENSION}|\.tar\.gz|\.tgz|\.zip)$", "", path.resolve().name, flags=re.I)
    return replace(
        source,
        table=replace(source.table, hints=hints),
        name=source.name or stem,
        matrices=matrices or source.matrices,
    )


def _source(name: str, files: Files, options: ReadOptions) -> SourceFiles:
    for load in LOADERS:
        if source := load(files, options):
            return source
    mafs = matching(files, r".*mutations?|.*(?=\.maf)")
    if len(mafs) == 1 and len(files) > 1:
        others = {path: file for path, file in files.items() if path != mafs[0]}
        source = _source(name, others, options)
        return replace(source, calls=read_calls(files[mafs[0]], source.table, options))
    clinical = matching(files, "clinical")
    file = files[clinical[0]] if clinical else only_table(name, files)
    table = read_table(file, sheet=options.sheet)
    return SourceFiles(table, study=cbioportal.study_of(table))


def _matrix(name: str, beside: Files, source: SourceFiles) -> tuple[str, Table]:
    """`name` is a path, or the name of one of the study's own files."""
    path = Path(name).expanduser()
    bundled = [file for file in beside.values() if file.name == name]
    if bundled and (name in source.matrix_files or not path.exists()):
        return name, _read_matrix(bundled[0])
    with open_files(path) as files:
        file = cbioportal.only_matrix(files) or only_table(path.name, files)
        return file.name, _read_matrix(file)


def _read_matrix(file: File) -> Table:
    """Of a workbook's sheets, the widest."""
    return geo.read_values(file) if geo.is_series(file) else read_table(file, keep=lambda _: True)
