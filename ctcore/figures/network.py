"""Networks as one self-contained page: pyvis's graphs in a template that loads nothing."""

import math
import re
from collections.abc import Iterable
from typing import Any

import networkx as nx
from pyvis.network import Network

from ctcore.explain.networks.graphs import Drawing
from ctcore.figures.style import ACCENT, HIGH, LOW, NEUTRAL, blend
from ctcore.figures.web.assets import asset, template
from ctcore.lexicon.names import counted
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import p_number

YELLOW, ORANGE, PALE = "#FFEE8C", "#F07800", "#E4E4E4"
SMALLEST, LARGEST = 4, 15
THINNEST, THICKEST = 0.6, 7
GOLDEN_TURN, MOST_BEND = 0.382, 0.55
NODE_ROW, FEWEST_ROWS, SINGLE_HEIGHT = 38, 6, 460
PANEL_TITLE, CONTROLS_AND_LEGEND = 48, 116
# A weaker signed edge is never drawn at the full width, so that noise does not look strong.
STRONG_PAIR, STRONG_SETS = 0.01, 0.001
LONGEST_SET_NAME, WORDS_AT_EACH_END = 20, 2


def network_html(drawing: Drawing | None, notices: Iterable[str] = ()) -> str:
    """Without a drawing, a page that waits to be handed `network_data`."""
    library = asset("lib/vis-9.1.2/vis-network.min.js", "pyvis").partition("//# sourceMapping")[0]
    scripts = [library, *map(asset, ("svg.js", "network_picture.js", "network.js"))]
    data = drawing and network_data(drawing, notices)
    return template("network.html").render(data=data, scripts=scripts)


def network_data(drawing: Drawing, notices: Iterable[str] = ()) -> dict[str, Any]:
    """All the groups share one layout, and one scale each for colour, size and width."""
    graphs, view, signed = drawing.graphs, drawing.view, _is_signed(drawing)
    nodes = [facts for graph in graphs for _, facts in graph.nodes(data=True)]
    shades = [facts[_shaded(drawing)] for facts in nodes if _shaded(drawing) in facts] or [0]
    scales: dict[str, Any] = {
        "colour": (-_largest(shades), _largest(shades)) if signed else (min(shades), max(shades)),
        "level": _largest(facts.get("level", 0) for facts in nodes),
        "weight": _largest(w for graph in graphs for *_, w in graph.edges(data="weight")),
    }
    if view.edges == "risk":
        scales["weight"] = max(scales["weight"], STRONG_SETS if view.collapse else STRONG_PAIR)
    palette = (LOW, PALE, HIGH) if signed else (YELLOW, ORANGE)
    return {
        "panels": [_panel(graph, drawing, scales, palette) for graph in graphs],
        "height": _panel_height(drawing),
        "legend": _legend(drawing, scales, palette),
        "threshold": round(100 * view.threshold),
        "key": set_key(drawing),
        "notices": drawing.said(notices),
    }


def set_key(drawing: Drawing) -> list[str]:
    """The sets' numbers and full names, where a node has no room for them."""
    names = list(drawing.graphs[0])
    if not drawing.view.collapse or max(map(len, names)) <= LONGEST_SET_NAME:
        return []
    return [f"{number}. {name}" for number, name in enumerate(names, start=1)]


def _captions(drawing: Drawing) -> list[str]:
    """A long name of a set loses its collection's prefix, such as HALLMARK_, and is numbered."""
    labels = [label for _, label in drawing.graphs[0].nodes(data="label")]
    if not set_key(drawing):
        return labels
    captions = []
    for number, name in enumerate(labels, start=1):
        words = re.split("[_ ]", re.sub("^[A-Z]+_(?=.+_)", "", name))
        if len(words) > 2 * WORDS_AT_EACH_END:
            words[WORDS_AT_EACH_END:-WORDS_AT_EACH_END] = ["…"]
        captions.append(f"{number}. {' '.join(words)}")
    return captions


def _shaded(drawing: Drawing) -> str:
    """The fact that colours a node.

    What a feature adds to one group's risk would make a protective one red wherever it is low.
    """
    if drawing.view.edges != "risk":
        return "self_attention"
    return "contribution" if drawing.view.difference else "effect"


def network_height(drawing: Drawing) -> int:
    """In pixels, with two groups to a row."""
    rows = math.ceil(len(drawing.graphs) / 2)
    return rows * (_panel_height(drawing) + PANEL_TITLE) + CONTROLS_AND_LEGEND


def _panel_height(drawing: Drawing) -> int:
    height = NODE_ROW * max(math.ceil(len(drawing.graphs[0]) / 2), FEWEST_ROWS) + NODE_ROW
    return max(height, SINGLE_HEIGHT) if len(drawing.graphs) == 1 else height


def _panel(
    graph: nx.Graph, drawing: Drawing, scales: dict[str, Any], palette: tuple[str, ...]
) -> dict[str, Any]:
    network, ids = Network(cdn_resources="in_line"), {name: i for i, name in enumerate(graph)}
    low, high = scales["colour"]
    places = dict(zip(graph, _ring(len(graph)), strict=True))
    for (name, facts), caption in zip(graph.nodes(data=True), _captions(drawing), strict=True):
        share = (facts.get(_shaded(drawing), math.nan) - low) / ((high - low) or 1)
        area = abs(facts.get("level", 0)) / (scales["level"] or 1)
        network.add_node(
            ids[name],
            color=_shade(palette, share),
            size=SMALLEST + (LARGEST - SMALLEST) * math.sqrt(area),
            title=_node_text(facts),
            feature=name,
            caption=caption,
            x=places[name][0],
            y=places[name][1],
        )
    for a, b, facts in sorted(graph.edges(data=True), key=lambda edge: abs(edge[2]["weight"])):
        share = abs(facts["weight"]) / scales["weight"]
        colour = ACCENT if facts.get("supported") else NEUTRAL
        if _is_signed(drawing):
            colour = HIGH if facts["weight"] > 0 else LOW
        network.add_edge(
            ids[a],
            ids[b],
            width=THINNEST + (THICKEST - THINNEST) * share,
            color={"color": colour, "opacity": 1 if facts.get("supported") else 0.35 + 0.4 * share},
            title=_edge_text(
                f"{graph.nodes[a]['label']} and {graph.nodes[b]['label']}", facts, drawing
            ),
            strength=abs(facts["weight"]),
            supported=facts.get("supported", False),
            smooth=_bend(places[a], places[b]),
        )
    count = counted(graph.graph["n_patients"], "patient")
    return {"title": graph.name, "count": count, "nodes": network.nodes, "edges": network.edges}


def _ring(n: int) -> list[tuple[float, float]]:
    """Places on a circle, even in height so that no labels meet.

    Nodes come strongest first, and each goes far from the last, so that wide edges do not bunch.
    """
    places = []
    for side, count in ((1, n - n // 2), (-1, n // 2)):
        heights = [side * ((2 * row + 1) / count - 1) for row in range(count)]
        places += [(side * math.sqrt(1 - y**2), y) for y in heights]
    turns = [(node * GOLDEN_TURN) % 1 for node in range(n)]
    return [places[sorted(turns).index(turn)] for turn in turns]


def _bend(start: tuple[float, float], end: tuple[float, float]) -> dict[str, Any]:
    """An edge near the rim curves inwards, so that it does not run through other nodes."""
    (x, y), (to_x, to_y) = start, end
    from_centre = math.hypot(x + to_x, y + to_y) / 2
    side = "curvedCCW" if x * to_y > y * to_x else "curvedCW"
    return {"enabled": True, "type": side, "roundness": MOST_BEND * from_centre**2}


def _is_signed(drawing: Drawing) -> bool:
    return drawing.view.edges == "risk" or drawing.view.difference is not None


def _largest(values: Iterable[float]) -> float:
    return max(map(abs, values), default=0.0)


def _shade(palette: tuple[str, ...], share: float) -> str:
    if math.isnan(share):
        return PALE
    place = share * (len(palette) - 1)
    step = min(int(place), len(palette) - 2)
    return blend(palette[step], palette[step + 1], place - step)


def _node_text(facts: dict[str, Any]) -> str:
    lines = {
        "effect": "Effect on risk {:+.3f}",
        "contribution": "Adds to this group's risk {:+.3f}",
        "vis": "VIS {:.3f}",
        "self_attention": "Self-attention {:.3f}",
        "level": "Value {:.0%}",
    }
    return "\n".join(
        [facts["label"], *(t.format(facts[k]) for k, t in lines.items() if k in facts)]
    )


def _edge_text(title: str, facts: dict[str, Any], drawing: Drawing) -> str:
    lines = [title, f"{_edge_name(drawing)} {facts['weight']:.3g}"]
    if "n_both" in facts:
        lines.append(f"Patients with both, in the whole cohort: {facts['n_both']:,.0f}")
    if drawing.view.edges == "risk" and "stability" in facts:
        lines.append(f"Same direction in {facts['stability']:.0%} of the model's fits")
    elif drawing.view.edges == "attention" and "attention_stability" in facts:
        lines.append(f"Among the strongest tenth in {facts['attention_stability']:.0%} of fits")
    if "q" in facts:
        verdict = "Supported by outcomes" if facts["supported"] else "Not supported by outcomes"
        if facts["q"] < LEVEL and not facts["supported"]:
            verdict = "Outcomes show an interaction, but not the model's"
        lines.append(f"{verdict} (q-value {p_number(facts['q'])})")
    elif "supported" in facts:
        lines.append("Not tested against outcomes")
    return "\n".join(lines)


def _edge_name(drawing: Drawing) -> str:
    name = "attention" if drawing.view.edges == "attention" else "mean interaction"
    return (f"difference in {name}" if drawing.view.difference else name).capitalize()


def _legend(drawing: Drawing, scales: dict[str, Any], palette: tuple[str, ...]) -> dict[str, Any]:
    difference = drawing.view.difference is not None
    signs = ("raises risk", "lowers risk")
    if difference and drawing.view.edges == "attention":
        signs = ("stronger in the first", "stronger in the second")
    elif difference:
        signs = ("more risk in the first", "more risk in the second")
    shaded = {"effect": "effect on risk", "contribution": "mean effect on risk"}.get(
        _shaded(drawing), "self-attention"
    )
    return {
        "palette": palette,
        "colour": [(f"difference in {shaded}" if difference else shaded).capitalize()]
        + [f"{end:.2g}" for end in scales["colour"]],
        "size": [
            "Difference in value" if difference else "Value (share or percentile)",
            f"up to {scales['level']:.0%}",
        ],
        "width": _edge_name(drawing),
        "widest": scales["weight"],
        "signs": list(zip((HIGH, LOW), signs, strict=True)) if _is_signed(drawing) else [],
        "accent": ACCENT,
    }
