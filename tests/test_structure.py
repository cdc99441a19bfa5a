"""Structural features against networkx."""

from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_dsgas import Graphs
from sklearn_dsgas.features import counting, structure
from sklearn_dsgas.features.structure import Structure


def features(graphs, **settings):
    return np.hstack([*Structure(**settings).transform(Graphs(graphs).packed).values()])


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


@given(st.lists(st.tuples(st.integers(1, 128), st.integers(0, 200)), min_size=1, max_size=4))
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
    tree = nx.balanced_tree(7, 4).to_directed()
    expected = [row for row, _ in zip(reference(tree), range(70), strict=False)]
    np.testing.assert_allclose(
        features([tree])[:70, [0, 8, 9, 10, *range(13, 18)]], expected, atol=1e-5
    )


@given(st.integers(1, 200), st.floats(0, 4), st.sampled_from([4, 16, 64]))
def test_large_graphs_are_counted_as_small_ones(n, density, limit):
    graphs = [nx.gnm_random_graph(n, int(density * n), seed=n), nx.wheel_graph(n + 3)]
    rows = []
    for threshold in (0, 10**6):
        with (
            patch.multiple(structure, _BITS_PAY=threshold),
            patch.multiple(counting, _BLOCK_WORK=300),
        ):
            rows.append(features(graphs, ball_limit=limit))
    np.testing.assert_array_equal(*rows)


@pytest.mark.parametrize("n", [2048, 8192, 30_000])
def test_one_more_node_changes_nothing_but_the_size(n):
    first, second, small = (features([nx.circulant_graph(m, [1, 2])])[0] for m in (n, n + 1, 50))
    np.testing.assert_allclose(first, second, atol=1e-3)
    np.testing.assert_array_equal(first[:-1], small[:-1])
