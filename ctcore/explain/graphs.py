"""Choose what a network shows, and build a networkx graph for each group."""

import io
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import networkx as nx
import numpy as np
import pandas as pd

from ctcore.errors import InputError
from ctcore.explain.gene_sets import ALL_GENES, FeatureSets, feature_sets
from ctcore.explain.results import Explanation, Networks
from ctcore.survival.arrays import Floats
from ctcore.training.schema import MIN_PATIENTS

Edges = Literal["attention", "what-if"]

FEWEST_GENES_SHOWN = 6
PAIR_FACTS = ["effect", "stability", "supported", "q", "n_both", "attention_stability"]


@dataclass(frozen=True, kw_only=True)
class View:
    """`sets` filters the features, or with `collapse` names the nodes; empty means all.

    `threshold` is the share of edges to hide, the weakest first; a supported one always stays.
    `difference` names two groups, and draws the first less the second.
    """

    edges: Edges = "attention"
    sets: tuple[str, ...] = ()
    collapse: bool = False
    n_nodes: int = 14
    threshold: float = 0.7
    focus: str | None = None
    difference: tuple[str, str] | None = None


@dataclass(frozen=True, eq=False)
class Drawing:
    """Graphs with the same nodes in the same order. `cut` is the one threshold that all share."""

    graphs: tuple[nx.Graph, ...]
    view: View
    cut: float

    def describe(self) -> str:
        """The widest edge, in a sentence."""
        edges = self.edge_table()
        if edges.empty:
            return "There is no edge to draw among these features."
        edge, nodes = edges.loc[edges["weight"].abs().idxmax()], self.graphs[0].nodes
        first, second = (nodes[edge[end]]["label"] for end in "ab")
        return f"The widest edge joins {first} and {second} ({edge['group']})."

    def leading(self) -> list[str]:
        """The ends of the widest supported edge, or else of the widest. Empty without edges."""
        edges = self.edge_table().sort_values(["supported", "weight"], key=abs, ascending=False)
        return edges[["a", "b"]].head(1).to_numpy().ravel().tolist()

    def edge_table(self) -> pd.DataFrame:
        rows = [
            {"group": graph.name, "a": a, "b": b, **facts}
            for graph in self.graphs
            for a, b, facts in graph.edges(data=True)
        ]
        return pd.DataFrame(rows, columns=["group", "a", "b", "weight", *PAIR_FACTS])

    def graphml(self) -> bytes:
        """One network for Cytoscape: an edge for each group, and each group's node columns."""
        merged = nx.MultiGraph()
        for graph in self.graphs:
            for node, facts in graph.nodes(data=True):
                own = {f"{key} ({graph.name})": x for key, x in facts.items() if key != "label"}
                merged.add_nodes_from([(node, {"label": facts["label"], **own})])
            for a, b, facts in graph.edges(data=True):
                merged.add_edge(a, b, key=f"e{merged.size()}", group=graph.name, **facts)
        stream = io.BytesIO()
        nx.write_graphml(merged, stream)
        return stream.getvalue()


def usual_view(explanation: Explanation) -> View:
    """Genes alone where there are enough: clinical features, always present, drown them."""
    n_genes = sum(feature.gene for feature in explanation.features)
    return View(sets=(ALL_GENES,) if n_genes >= FEWEST_GENES_SHOWN else ())


def draw(
    explanation: Explanation, view: View | None = None, sets: FeatureSets | None = None
) -> Drawing:
    """A graph for each of the explanation's groups, or one for all patients if it has none."""
    view = view or usual_view(explanation)
    sets = feature_sets(explanation.features) if sets is None else sets
    networks = explanation.networks or explanation.overall
    pairs = _pair_matrices(explanation)
    # What the model says of a pair that almost no one has is a guess, however large.
    effect = pairs["effect"] * (explanation.overall.n_both[0] >= MIN_PATIENTS)
    weight = _weights(networks, effect, view)
    chosen = {name: sets[name] for name in view.sets or sets}
    if view.collapse:
        names = list(chosen)[: view.n_nodes]
        labels, belongs = names, np.array([chosen[name] for name in names], dtype=float)
    else:
        allowed = np.any(list(chosen.values()), axis=0)
        order = _features_shown(explanation, view, allowed, effect, pairs["supported"])
        names = [explanation.features[i].name for i in order]
        labels = [explanation.features[i].label for i in order]
        belongs = np.eye(len(explanation.features))[order]
    between = 1 - np.eye(len(explanation.features))
    weight = belongs @ (weight * between) @ belongs.T / (belongs @ between @ belongs.T).clip(min=1)
    facts = {
        name: _mean_within(getattr(networks, name), belongs)
        for name in ("self_attention", "level", "vis")
    }
    titles = list(zip(networks.names, networks.n_patients.tolist(), strict=True))
    if view.difference:
        first, second = (_position(networks, name) for name in view.difference)
        weight = weight[[first]] - weight[[second]]
        facts = {name: own[[first]] - own[[second]] for name, own in facts.items()}
        titles = [(" minus ".join(view.difference), titles[first][1] + titles[second][1])]

    edges = [
        (a, b, {} if view.collapse else _known({k: pairs[k][order[a], order[b]] for k in pairs}))
        for a, b in combinations(range(len(names)), 2)
        if view.collapse or view.focus in (None, names[a], names[b])
    ]
    sizes = np.abs([weight[:, a, b] for a, b, _ in edges])
    cut = np.quantile(sizes[sizes > 0], view.threshold, method="lower") if sizes.any() else 0
    graphs = []
    for group, (title, n_patients) in enumerate(titles):
        graph = nx.Graph(name=title, n_patients=n_patients)
        for node, name in enumerate(names):
            own = _known({key: facts[key][group, node] for key in facts})
            graph.add_node(name, label=labels[node], **own)
        for a, b, known in edges:
            strength = float(weight[group, a, b])
            if strength and (abs(strength) >= cut or known.get("supported")):
                graph.add_edge(names[a], names[b], weight=strength, **known)
        graphs.append(graph)
    return Drawing(tuple(graphs), view, float(cut))


def _pair_matrices(explanation: Explanation) -> dict[str, np.ndarray]:
    """Columns of the table of interactions, as symmetric [f, f] matrices."""
    table, names = explanation.interactions, pd.Index(list(explanation.labels))
    a, b = names.get_indexer(table["a"]), names.get_indexer(table["b"])
    matrices = {}
    for name in PAIR_FACTS:
        matrix = np.full((len(names), len(names)), False if name == "supported" else np.nan)
        matrix[a, b] = matrix[b, a] = table[name]
        matrices[name] = matrix
    return matrices


def _weights(networks: Networks, effect: Floats, view: View) -> Floats:
    """[groups, f, f]. A what-if edge is drawn in the groups where someone has both features.

    It is the same in each, so a difference weighs it by the share of patients who have both.
    """
    if view.edges == "attention":
        return (networks.attention + networks.attention.mT) / 2
    share = networks.n_both / networks.n_patients[:, None, None]
    return np.nan_to_num(effect) * (share if view.difference else share > 0)


def _features_shown(
    explanation: Explanation, view: View, allowed: np.ndarray, effect: Floats, supported: np.ndarray
) -> list[int]:
    """The focus, then the supported pairs, then the strongest.

    VIS goes by its lower limit, so that a gene assayed in few patients does not lead by chance.
    """
    names = list(explanation.labels)
    strength = np.abs(_weights(explanation.overall, effect, view)[0])
    if view.focus is not None:
        focus = names.index(view.focus)
        rank = strength[focus] + supported[focus] * strength.max()
        rank[focus], allowed = np.inf, allowed | (np.arange(len(names)) == focus)
    else:
        rank = np.nan_to_num(explanation.ranking.set_index("feature")["vis_low"][names])
        if view.edges == "what-if":
            rank = (strength * allowed).max(axis=1)
        rank = rank + (supported & allowed).any(axis=1) * rank.max()
    return [int(i) for i in np.argsort(-rank, kind="stable") if allowed[i]][: view.n_nodes]


def _mean_within(values: Floats, belongs: Floats) -> Floats:
    """[groups, features] to [groups, nodes], over the features that have a value."""
    count = np.isfinite(values) @ belongs.T
    return np.nan_to_num(values) @ belongs.T / np.where(count > 0, count, np.nan)


def _known(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: value.item() for name, value in facts.items() if not np.isnan(value)}


def _position(networks: Networks, group: str) -> int:
    if group not in networks.names:
        raise InputError(f"There is no group {group!r}. Choose from: {', '.join(networks.names)}.")
    return networks.names.index(group)
