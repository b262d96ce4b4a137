"""Put a model, its scripts and its style into one HTML file."""

import base64
import hashlib

from jinja2 import Environment
from jinja2.utils import htmlsafe_json_dumps

from ctcore import __version__
from ctcore.calculator.encoding import encoded
from ctcore.calculator.facts import facts
from ctcore.calculator.vocabulary import features, vocabulary
from ctcore.calculator.weights import weights
from ctcore.errors import InputError
from ctcore.figures.patient import figure_script
from ctcore.figures.web.assets import asset
from ctcore.training.trained import Model

MAX_BYTES = 15_000_000
MARK = b'<meta name="generator" content="ctcore calculator">'
# They are joined into one module, in this order.
SCRIPTS = (
    "model", "network", "atlas", "score", "explain",
    "table", "cells", "headings", "units", "levels", "read", "sha256", "seen", "cohort",
    "outcomes", "statistics", "validation",
    "elements", "form", "patient_tab", "file_panel", "cohort_tab", "validation_tab", "start",
)  # fmt: skip


def export_html(model: Model) -> bytes:
    """The bytes of one HTML file that scores patients and validates the model, offline.

    Like the model's zip file, it holds no patient's row or id.

    Parameters
    ----------
    model
        From `train` or `load_model`.
    """
    if model.is_atlas:
        raise InputError(
            "An atlas ranks each patient within their own file, so it has no offline calculator. "
            "Train a model from it and export that, or export the atlas as a zip file."
        )
    data = weights(model) | facts(model)
    data |= {"features": list(features(model)), "vocabulary": vocabulary(model)}
    script = "\n".join([figure_script(), *(_file(f"scripts/{name}.js") for name in SCRIPTS)])
    style = asset("patient.css") + _file("page.css")
    page = (
        Environment(autoescape=True)
        .from_string(_file("page.html"))
        .render(
            summary=model.summary,
            data=data,
            json=htmlsafe_json_dumps(encoded(data), separators=(",", ":"), allow_nan=False),
            script=script,
            style=style,
            hashes={"script": _hash(script), "style": _hash(style)},
            version=__version__,
        )
    )
    if len(content := page.encode()) > MAX_BYTES:
        raise InputError(
            f"This model would make a page of {len(content) / 1e6:.0f} MB, and the most is "
            f"{MAX_BYTES // 10**6}. Export it as a zip file, or train one with fewer or smaller "
            "members."
        )
    return content


def _file(name: str) -> str:
    return asset(name, "ctcore.calculator")


def _hash(text: str) -> str:
    """By which the page's Content-Security-Policy allows this text, and no other, to run."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
