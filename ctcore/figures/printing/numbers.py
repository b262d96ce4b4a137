"""The numbers behind a figure."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ctcore.figures.printing.units import Spec, axis_of, n_points, specs_of, title_of, words


def numbers_of(figure: go.Figure) -> pd.DataFrame:
    """A row for each point. A trace's `meta` says what its points are, beside its name."""
    layout, traces = specs_of(figure)
    parts = [_points(trace, layout) for trace in traces if trace.get("fill") != "toself"]
    filled = [part.dropna(axis=1, how="all") for part in parts if part["x"].notna().any()]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame({"x": [], "y": []})


def texts_of(figure: go.Figure) -> list[str]:
    """Its notes, and the labels of its rows."""
    rows = (text for axis in figure.select_yaxes() for text in axis.ticktext or ())
    return [words(text) for text in (*rows, *(note.text for note in figure.layout.annotations))]


def _points(trace: Spec, layout: Spec) -> pd.DataFrame:
    axes = {axis: axis_of(layout, trace.get(f"{axis}axis", axis)) for axis in "xy"}
    if trace["type"] == "heatmap":
        z = np.array(trace["z"], dtype=float)
        rows, columns = (
            np.array(trace.get(a, range(n))) for a, n in zip("yx", z.shape, strict=True)
        )
        table = pd.DataFrame({"x": np.tile(columns, len(rows)), "y": rows.repeat(len(columns))})
        table["value"] = z.ravel()
    else:
        n = n_points(trace)
        table = pd.DataFrame({axis: trace.get(axis, range(n)) for axis in "xy"})
    for axis in "xy":
        if error := trace.get(f"error_{axis}"):
            table["low"] = table[axis] - np.array(error["arrayminus"], dtype=float)
            table["high"] = table[axis] + np.array(error["array"], dtype=float)
        if "ticktext" in axes[axis]:
            named = zip(axes[axis]["tickvals"], axes[axis]["ticktext"], strict=True)
            table[axis] = table[axis].map(dict(named))
    if np.shape(band := trace.get("customdata", ()))[1:] == (2,):
        table[["low", "high"]] = band
    if trace.get("mode") == "text":
        table["value"] = trace["text"]
    series = ", ".join(filter(None, (trace.get("name"), trace.get("meta")))) or None
    about = {"series": series, **{f"{a}_axis": title_of(axes[a]) or None for a in "xy"}}
    return table.assign(**about)[[*about, *table]].map(_tidy)


def _tidy(cell: object) -> object:
    if isinstance(cell, str):
        return " ".join(words(cell).split())
    return float(f"{cell:.6g}") if isinstance(cell, float) else cell
