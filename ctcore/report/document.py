"""What a report is made of, and how that becomes one HTML file."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from ctcore.figures.export import csv_bytes, file_name
from ctcore.figures.style import PAPER_LAYOUT


@dataclass(frozen=True)
class Text:
    """A `lead` is a section's answer, and a `note` its small print."""

    words: str
    style: str = ""


@dataclass(frozen=True)
class Points:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Its cells are shown as they are, so fractions must already be text."""

    frame: pd.DataFrame
    name: str

    @property
    def csv(self) -> str:
        return base64.b64encode(csv_bytes(self.frame)).decode()


@dataclass(frozen=True)
class Chart:
    figure: go.Figure
    name: str

    @property
    def spec(self) -> dict[str, Any]:
        spec = json.loads(self.figure.to_json())
        spec["layout"]["template"] = {"layout": PAPER_LAYOUT}
        return spec


@dataclass(frozen=True)
class Embedded:
    """A page of its own, such as the networks."""

    html: str
    height: int
    name: str


Block = Text | Points | Table | Chart | Embedded


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def render(
    title: str,
    subtitle: str,
    sections: Sequence[Section],
    *,
    simulated: bool,
    compact: bool = False,
) -> str:
    """All text is escaped here. `compact` sets the report to fit one printed page."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "file_name": file_name,
        "unbroken": _unbroken,
    }
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        title=title,
        subtitle=subtitle,
        sections=sections,
        simulated=simulated,
        compact=compact,
        plotly=get_plotlyjs(),
    )


def _unbroken(cell: object) -> str:
    """An interval such as (0.55 to 0.64) stays on one line."""
    return re.sub(r"\((\S+) to (\S+)\)", "(\\1\u00a0to\u00a0\\2)", str(cell))
