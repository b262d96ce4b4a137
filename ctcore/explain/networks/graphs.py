"""Choose what a network shows, and build a networkx graph for each group."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import networkx as nx
import numpy as np
import pandas as pd

from ctcore.errors import InputError
from ctcore.explain.gene_sets import ALL_GENES, FeatureSets, feature_sets
from ctcore.explain.networks.graphml import graphml
from ctcore.explain.results import Explanation, Networks
from ctcore.lexicon.names import counted, listing
from ctcore.notices import Notice, cautions, handed_on
from ctcore.privacy import SMALLEST_CELL, is_small
from ctcore.survival.arrays import Floats, known_mean
from ctcore.training.schema import MIN_PATIENTS

Edges = Literal["risk", "attention"]

FEWEST_GENES_SHOWN = 6
PAIR_FACTS = ["effect", "stability", "supported", "cox", "q", "n_both", "attention_stability"]
NODE_FACTS = ("contribution", "self_attention", "level", "vis")
NO_TEST = (
    "Grouping by outcome shows who is in each group, and is no test: a harmful feature is common "
    "among those who fared badly."
)


@dataclass(frozen=True, kw_only=True)
class View:
    """`sets` filters the features, or with `collapse` names the nodes; empty means all.

    `threshold` is the share of edges that a picture starts by hiding, the weakest first.
    `difference` names two groups, and draws the first less the second.
    """

    edges: Edges = "risk"
    sets: tuple[str, ...] = ()
    collapse: bool = False
    n_nodes: int = 14
    threshold: float = 0.7
    focus: str | None = None
    difference: tuple[str, str] | None = None


@dataclass(frozen=True, eq=False)
class Drawing:
    """Graphs with the same nodes in the same order, and all their edges.

    `notes` say whom and what the graphs leave out, and `notices` are the explanation's own.
    """

    graphs: tuple[nx.Graph, ...]
    view: View
    notes: tuple[str, ...]
    notices: tuple[Notice, ...]

    def describe(self) -> str:
        """The widest edge, in a sentence."""
        edges = self.edge_table()
        if edges.empty:
            return "There is no edge to draw among these features."
        edge, nodes = edges.loc[edges["weight"].abs().idxmax()], self.graphs[0].nodes
        first, second = (nodes[edge[end]]["label"] for end in "ab")
        text = f"In the model, the widest edge joins {first} and {second} ({edge['group']})"
        if self.view.edges == "risk" and not self.view.difference:
            verb = "raises" if edge["weight"] > 0 else "lowers"
            text += f", and {verb} their mean risk"
        return f"{text}."

    def leading(self) -> list[str]:
        """The ends of the widest supported edge, or else of the widest. Empty without edges."""
        edges = self.edge_table().sort_values(["supported", "weight"], key=abs, ascending=False)
        return edges[["a", "b"]].head(1).to_numpy().ravel().tolist()

    def edge_table(self) -> pd.DataFrame:
        rows = [
            {"group": graph.name, "a": a, "b": b, "kind": self.view.edges, **facts}
            for graph in self.graphs
            for a, b, facts in graph.edges(data=True)
        ]
        return pd.DataFrame(rows, columns=["group", "a", "b", "kind", "weight", *PAIR_FACTS])

    def said(self, more: Iterable[str] = ()) -> list[str]:
        """All that must go into a file with these graphs, each thing once."""
        public = (notice.text for notice in handed_on(cautions(self.notices)))
        return list(dict.fromkeys([*more, *public, *self.notes]))

    def graphml(self, more: Iterable[str] = ()) -> bytes:
        return graphml(self.graphs, edge_kind=self.view.edges, notices=" ".join(self.said(more)))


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
    networks, pairs = explanation.networks or explanation.overall, _pair_matrices(explanation)
    supported = pairs["supported"].copy()
    if view.edges == "risk":  # the mark is for an edge that points the way that the outcomes do
        pairs["supported"] &= pairs["cox"] * pairs["effect"] > 0
    chosen, notes = {name: sets[name] for name in view.sets or sets}, _notes(networks, view)
    if view.collapse:
        names = labels = _sets_shown(explanation, view, chosen, notes)
        belongs = np.array([chosen[name] for name in names], dtype=float)
    else:
        allowed = np.any(list(chosen.values()), axis=0)
        order = _features_shown(explanation, view, allowed, supported)
        names = [explanation.features[i].name for i in order]
        labels = [explanation.features[i].label for i in order]
        belongs = np.eye(len(explanation.features))[order]
    between = 1 - np.eye(len(explanation.features))
    weight = belongs @ _weights(explanation, networks, view) @ belongs.T
    weight /= (belongs @ between @ belongs.T).clip(min=1)
    facts = {name: known_mean(belongs, getattr(networks, name).T).T for name in NODE_FACTS}
    sizes = networks.n_mapped if view.edges == "risk" else networks.n_patients
    titles = list(zip(networks.headings, sizes.tolist(), strict=True))
    few = is_small(sizes)
    weight[few] = 0
    facts = {name: np.where(few[:, None], np.nan, fact) for name, fact in facts.items()}
    if view.difference:
        first, second = (_position(networks, name) for name in view.difference)
        weight = (weight[[first]] - weight[[second]]) * ~(few[first] | few[second])
        facts = {name: fact[[first]] - fact[[second]] for name, fact in facts.items()}
        title = f"{titles[first][0]} minus {view.difference[1]}"
        titles = [(title, titles[first][1] + titles[second][1])]
    else:
        effects = explanation.ranking.set_index("feature").reindex(list(explanation.labels))
        mean = known_mean(belongs, effects["effect"].to_numpy(float))
        facts["effect"] = np.tile(mean, (len(titles), 1))

    edges = [
        (a, b, {} if view.collapse else _known({k: pairs[k][order[a], order[b]] for k in pairs}))
        for a, b in combinations(range(len(names)), 2)
        if view.collapse or view.focus in (None, names[a], names[b])
    ]
    graphs = []
    for group, (title, n_patients) in enumerate(titles):
        graph = nx.Graph(name=title, n_patients=n_patients)
        for node, name in enumerate(names):
            of_node = _known({key: facts[key][group, node] for key in facts})
            graph.add_node(name, label=labels[node], **of_node)
        for a, b, known in edges:
            if strength := float(weight[group, a, b]):
                graph.add_edge(names[a], names[b], weight=strength, **known)
        graphs.append(graph)
    return Drawing(tuple(graphs), view, tuple(notes), explanation.notices)


def strongest_pair(
    explanation: Explanation, view: View, first: np.ndarray, second: np.ndarray
) -> list[str]:
    """The two features, one from each mask, that add most to the edge between two sets."""
    weight = np.abs(_weights(explanation, explanation.overall, view)[0]) * np.outer(first, second)
    ends = np.unravel_index(weight.argmax(), weight.shape)
    return [explanation.features[end].name for end in ends] if weight.any() else []


def _notes(networks: Networks, view: View) -> list[str]:
    notes = [NO_TEST] if networks.by == "outcome" else []
    if networks.n_set_aside:
        notes.append(f"Set aside: {counted(networks.n_set_aside, 'patient')} {networks.reason}.")
    n_mapped, n_patients = networks.n_mapped.sum(), networks.n_patients.sum()
    if view.edges == "risk" and n_mapped < n_patients:
        notes.append(f"The risk maps are of {n_mapped:,} of {n_patients:,} patients, at random.")
        if is_small(networks.n_mapped).any():
            notes.append(f"A group with fewer than {SMALLEST_CELL} of them has no network.")
    return notes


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


def _weights(explanation: Explanation, networks: Networks, view: View) -> Floats:
    """[groups, f, f], with an empty diagonal. A pair's interaction is both of its cells."""
    between = 1 - np.eye(len(explanation.features))
    if view.edges == "attention":
        return (networks.attention + networks.attention.mT) / 2 * between
    # What the model says of a pair that almost no one has is a guess, however large.
    enough = explanation.overall.n_cell[0] >= MIN_PATIENTS
    return 2 * networks.risk * between * enough


def _scores(explanation: Explanation, view: View) -> Floats:
    """VIS goes by its lower limit, so that a gene assayed in few does not lead by chance."""
    by_impact = view.edges == "risk" and explanation.leading_measure == "impact"
    scores = explanation.ranking.set_index("feature")["impact" if by_impact else "vis_low"]
    return np.nan_to_num(scores[list(explanation.labels)].to_numpy(float))


def _features_shown(
    explanation: Explanation, view: View, allowed: np.ndarray, supported: np.ndarray
) -> list[int]:
    """The focus, then the supported pairs, then the strongest features and ends of edges."""
    strength = np.abs(_weights(explanation, explanation.overall, view)[0])
    if view.focus is not None:
        focus = list(explanation.labels).index(view.focus)
        rank = strength[focus] + supported[focus] * strength.max()
        rank[focus], allowed = np.inf, allowed | (np.arange(len(rank)) == focus)
    else:
        each = [_scores(explanation, view)]
        if view.edges == "risk":
            each.append((strength * allowed).max(axis=1))
        rank = np.max([scores / (scores[allowed].max() or 1) for scores in each], axis=0)
        rank += (supported & allowed).any(axis=1)
    return [int(i) for i in np.argsort(-rank, kind="stable") if allowed[i]][: view.n_nodes]


def _sets_shown(
    explanation: Explanation, view: View, sets: FeatureSets, notes: list[str]
) -> list[str]:
    """The sets whose features score highest on average. A note names the others."""
    scores = _scores(explanation, view)
    names = sorted(sets, key=lambda name: -scores[sets[name]].mean())
    if hidden := names[view.n_nodes :]:
        notes.append(
            f"Of {len(names):,} sets, the {view.n_nodes} whose features score highest are drawn. "
            f"Not drawn: {listing(hidden, 3)}."
        )
    return names[: view.n_nodes]


def _known(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: value.item() for name, value in facts.items() if not np.isnan(value)}


def _position(networks: Networks, group: str) -> int:
    if group not in networks.names:
        raise InputError(f"There is no group {group!r}. Choose from: {', '.join(networks.names)}.")
    return networks.names.index(group)
