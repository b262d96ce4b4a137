"""What was found at a path."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from ctcore.intake.genomics.copy_number import CopyNumbers
from ctcore.intake.genomics.mutations import Calls
from ctcore.intake.table import Table
from ctcore.lexicon.genes import Panels


@dataclass(frozen=True)
class Assay:
    """What was looked for in whom.

    `samples` is None where no list of them came with the data. `panel` is that of the samples
    that are not in `panel_of`.
    """

    samples: frozenset[str] | None = None
    panel_of: Mapping[str, str] = field(default_factory=dict)
    panel: str = ""


@dataclass(frozen=True)
class SourceFiles:
    """Clinical rows and, if there are any, the molecular data that go with them.

    `matrices` are by file name, and `matrix_files` names those that came with the table.
    """

    table: Table
    name: str = ""
    study: str | None = None
    licence: str | None = None
    calls: Calls | None = None
    sequenced: Assay = field(default_factory=Assay)
    copy_number: CopyNumbers | None = None
    profiled: Assay = field(default_factory=Assay)
    fusions: pd.DataFrame | None = None
    searched_for_fusions: Assay = field(default_factory=Assay)
    panels: Panels = field(default_factory=dict)
    matrices: dict[str, Table] = field(default_factory=dict)
    matrix_files: tuple[str, ...] = ()
