import io
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from ctcore.explain.gene_sets import ALL_GENES, CLINICAL
from ctcore.explain.graphs import View, draw
from tests.explain.examples import explained


def position(name):
    return list(explained().labels).index(name)


def test_the_groups_share_their_nodes_and_one_threshold():
    everything, some = draw(explained(), View(threshold=0)), draw(explained(), View(threshold=0.8))
    assert len({tuple(graph) for graph in some.graphs}) == 1 and len(some.graphs) == 4
    edges = everything.edge_table()
    strong = edges["weight"] >= some.cut
    assert sorted(some.edge_table()["weight"]) == sorted(
        edges["weight"][strong | edges["supported"]]
    )
    assert strong.mean() == pytest.approx(0.2, abs=0.01)
    attention, a, b = explained().networks.attention[2], position("age"), position("TP53")
    expected = (attention[a, b] + attention[b, a]) / 2
    assert everything.graphs[2].edges["age", "TP53"]["weight"] == pytest.approx(expected)


def test_a_difference_is_the_first_group_less_the_second():
    names = explained().networks.names
    each = draw(explained(), View(threshold=0)).graphs
    (graph,) = draw(explained(), View(threshold=0, difference=(names[0], names[3]))).graphs
    first, last = (each[group].edges["age", "STK11"]["weight"] for group in (0, 3))
    assert graph.edges["age", "STK11"]["weight"] == pytest.approx(first - last)
    assert graph.nodes["STK11"]["level"] > 0


def test_a_filter_keeps_a_sets_features_and_a_focus_keeps_one_features_edges():
    graph = draw(explained(), View(sets=("Tumour suppressors",), focus="age", threshold=0)).graphs[
        0
    ]
    assert set(graph) == {"age", "TP53", "KEAP1", "STK11", "SMARCA4"}
    assert graph.degree["age"] == graph.size() == 4


def test_a_collapsed_edge_is_the_mean_over_the_two_sets():
    graph = draw(explained(), View(sets=(ALL_GENES, CLINICAL), collapse=True, threshold=0)).graphs[
        0
    ]
    gene = np.array([feature.gene for feature in explained().features])
    attention = explained().networks.attention[0]
    expected = (attention + attention.T)[gene][:, ~gene].mean() / 2
    assert graph.edges[ALL_GENES, CLINICAL]["weight"] == pytest.approx(expected)


def test_what_if_edges_are_the_tables_effects_and_a_supported_one_always_shows():
    table = explained().interactions.copy()
    weakest = table[table["n_both"] > 0].iloc[-1]
    table["supported"] = table.index == weakest.name
    explanation = replace(explained(), interactions=table, networks=None)
    (graph,) = draw(explanation, View(edges="what-if", threshold=0.95, n_nodes=4)).graphs
    assert graph.edges[weakest["a"], weakest["b"]]["weight"] == pytest.approx(weakest["effect"])


def test_graphml_holds_every_groups_edges_and_node_values():
    drawing = draw(explained())
    graph = nx.read_graphml(io.BytesIO(drawing.graphml()), force_multigraph=True)
    assert graph.size() == len(drawing.edge_table())
    vis = explained().networks.vis[0, position("TP53")]
    assert graph.nodes["TP53"]["vis (Under 6 months)"] == pytest.approx(vis)
