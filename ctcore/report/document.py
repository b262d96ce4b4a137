"""What a report is made of, and how that becomes one HTML file."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from ctcore.figures.export import csv_bytes, file_name
from ctcore.figures.style import PAPER_LAYOUT

SIMULATED = "Simulated data, not real patients."
FOR_RESEARCH = "For research only. Not a medical device."

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Text:
    """A `lead` is a section's answer, a `note` its small print, and `code` a command."""

    words: str
    style: str = ""


@dataclass(frozen=True, eq=False)
class Points:
    """`notices` also go into each table and figure that is saved from their section."""

    items: Sequence[str]
    notices: bool = True


@dataclass(frozen=True, eq=False)
class Table:
    """Its cells are shown as they are, so fractions must already be text."""

    frame: pd.DataFrame
    name: str
    caption: str = ""

    @property
    def title(self) -> str:
        return self.caption or _sentence(self.name)


@dataclass(frozen=True, eq=False)
class Chart:
    """Without `numbers`, those of its traces are saved beside it."""

    figure: go.Figure
    name: str
    caption: str = ""
    numbers: pd.DataFrame | None = None

    @property
    def title(self) -> str:
        return self.caption or _sentence(self.name)

    @property
    def spec(self) -> dict[str, Any]:
        spec = json.loads(self.figure.to_json())
        spec["layout"]["template"] = {"layout": PAPER_LAYOUT}
        return spec


@dataclass(frozen=True)
class Embedded:
    """A page of its own, such as the networks. On paper, its `still` stands in for it."""

    html: str
    height: int
    name: str
    still: Callable[[], Chart] | None = None


Block = Text | Points | Table | Chart | Embedded


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    @property
    def notices(self) -> list[str]:
        lists = (own for own in self.blocks if isinstance(own, Points) and own.notices)
        return [item for own in lists for item in own.items]

    @property
    def general(self) -> bool:
        """Without a table or figure of its own, its notices concern the whole report."""
        return all(isinstance(block, Text | Points) for block in self.blocks)


@dataclass(frozen=True, eq=False)
class Document:
    """`compact` fits it on one printed page. If `numbered`, tables and figures have captions.

    `names` are users' texts that a figure may have cut short, for a file that has room for them.
    """

    title: str
    subtitle: str
    sections: Sequence[Section]
    simulated: bool
    compact: bool = False
    numbered: bool = False
    names: Sequence[str] = ()

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [own for section in self.sections for own in section.blocks if isinstance(own, kind)]

    @cached_property
    def notices(self) -> list[str]:
        """Those that concern the whole report."""
        listed = (notice for own in self.sections if own.general for notice in own.notices)
        return [*[SIMULATED] * self.simulated, *listed]

    def notices_of(self, block: Block) -> list[str]:
        section = next(own for own in self.sections if block in own.blocks)
        return [*section.notices, *self.notices]

    @cached_property
    def labels(self) -> dict[Block, str]:
        """Such as `Table 1.`, for each table and figure."""
        figures = [
            own
            for section in self.sections
            for own in section.blocks
            if isinstance(own, Chart | Embedded)
        ]
        kinds: dict[str, Sequence[Block]] = {"Table": self.of_kind(Table), "Figure": figures}
        return {
            block: f"{word} {number}."
            for word, blocks in kinds.items()
            for number, block in enumerate(blocks if self.numbered else (), start=1)
        }

    def html(self) -> str:
        """All text is escaped here."""
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        environment.filters |= {
            "kind": lambda block: type(block).__name__,
            "file_name": file_name,
            "unbroken": unbroken,
            "csv": self._csv,
        }
        template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
        return environment.from_string(template).render(
            **vars(self) | {"labels": self.labels},
            for_research=FOR_RESEARCH,
            simulated_notice=SIMULATED,
            plotly=get_plotlyjs(),
        )

    def _csv(self, frame: pd.DataFrame, block: Block) -> str:
        return base64.b64encode(csv_bytes(frame, self.notices_of(block))).decode()


def render(
    title: str,
    subtitle: str,
    sections: Sequence[Section],
    *,
    simulated: bool,
    compact: bool = False,
) -> str:
    return Document(title, subtitle, sections, simulated, compact).html()


def unbroken(cell: object) -> str:
    """An interval such as (0.55 to 0.64) stays on one line."""
    return re.sub(r"\((\S+) to (\S+)\)", "(\\1\u00a0to\u00a0\\2)", str(cell))


def _sentence(name: str) -> str:
    return f"{name[:1].upper()}{name[1:]}."
