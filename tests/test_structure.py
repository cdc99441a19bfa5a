"""Structural features against networkx."""

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sklearn_dsgas import Graphs
from sklearn_dsgas.features.structure import MAX_EXACT_NODES, structural_features


def features(graphs):
    return np.hstack([*structural_features(Graphs(graphs).packed).values()])


def reference(graph):
    simple = nx.Graph(graph)
    simple.remove_edges_from(list(nx.selfloop_edges(simple)))
    triangles, clustering = nx.triangles(simple), nx.clustering(simple)
    for node in simple:
        hops = np.array(list(nx.single_source_shortest_path_length(simple, node).values()))
        yield [
            np.log1p(simple.degree[node]),
            np.log((graph.in_degree[node] + 1) / (graph.out_degree[node] + 1)),
            np.log1p(triangles[node]),
            clustering[node],
            *(np.log((hops <= radius).sum()) for radius in range(2, 6)),
            np.log(len(hops)),
        ]


@given(st.lists(st.tuples(st.integers(1, 150), st.integers(0, 200)), min_size=1, max_size=4))
def test_counts_equal_networkx(shapes):
    graphs = [nx.gnm_random_graph(n, m, seed=m, directed=True) for n, m in shapes]
    graphs[0].add_edge(0, 0)
    expected = [row for graph in graphs for row in reference(graph)]
    np.testing.assert_allclose(
        features(graphs)[:, [0, 8, 9, 10, *range(13, 18)]], expected, atol=1e-5
    )


def test_ring_columns_tell_the_length_of_a_ring():
    rings = features([nx.cycle_graph(n) for n in (4, 6, 8)])[[0, 4, 10], 11:13]
    np.testing.assert_allclose(np.expm1(rings), [[1, 3], [0, 1], [0, 0]], atol=1e-5)


def test_a_large_tree_gets_exact_counts_too():
    path = features([nx.path_graph(MAX_EXACT_NODES + 1), nx.path_graph(20)])
    np.testing.assert_array_equal(path[:10, :-1], path[-20:-10, :-1])
