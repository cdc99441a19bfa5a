"""Whatever has names is matched by them, and an undirected row can be written either way."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Data

from sklearn_dsgas import Graphs, Nodes
from tests.helpers import assert_same_rows, graph_model, node_model


def masses(nodes):
    return nodes.whole.node_columns.values[:, 0].tolist()


def csv(text):
    return pd.read_csv(io.StringIO(text))


def matrix(nodes):
    result = np.zeros((len(nodes), len(nodes)))
    np.add.at(result, tuple(nodes.whole.edges), nodes.whole.edge_weights())
    return result


@pytest.mark.parametrize(
    ("ids", "index", "expected"),
    [
        ("cab", list("abc"), [3, 1, 2]),
        ("ca", list("abc"), [3, 1]),
        ([2, 0, 1], None, [3, 1, 2]),
        (["2", "0", "1"], None, [3, 1, 2]),
        (["30", "10", "20"], [10, 20, 30], [3, 1, 2]),
        ([(1, 0), (0, 0), (0, 1)], pd.MultiIndex.from_tuples([(0, 0), (0, 1), (1, 0)]), [3, 1, 2]),
        ("cab", None, [1, 2, 3]),
        ([3, 1, 2], None, [1, 2, 3]),
    ],
)
def test_features_are_joined_by_id(ids, index, expected):
    frame = pd.DataFrame({"mass": [1.0, 2, 3]}, index=index)
    assert masses(Nodes(nx.path_graph(ids), frame)) == expected
    assert masses(Nodes(nx.path_graph(ids), frame.mass)) == expected


def test_features_join_tables_and_matrices_too():
    frame = pd.DataFrame({"mass": [3.0, 1, 2]}, index=list("cab"))
    assert masses(Nodes.from_tables(csv("source,target\nc,a\nb,a"), features=frame)) == [1, 2, 3]
    assert masses(Nodes(np.ones((3, 3)), frame)) == [3, 1, 2]
    assert masses(Nodes(Graphs([nx.path_graph("abc")]), frame)) == [1, 2, 3]
    with pytest.raises(ValueError, match="shuffled index, and the graph's nodes have no ids"):
        Nodes(np.ones((3, 3)), frame.set_axis([2, 0, 1]))
    with pytest.warns(UserWarning, match="1 rows of features are in no edge"):
        Nodes.from_tables(csv("source,target\nc,a"), features=frame)
    with pytest.raises(ValueError, match="lacks the node 'd'"):
        Nodes(nx.path_graph("abd"), frame)
    with pytest.raises(ValueError, match="has the id 'a' more than once"):
        Nodes(nx.path_graph("abc"), frame.set_axis(list("aab")))


def test_columns_of_features_are_matched_by_name():
    graph = nx.path_graph(4)
    frame = pd.DataFrame({"u": [1.0, 5, 2, 9], "kind": list("abba"), "v": [4, 1, 1, 0]})
    model = node_model().fit(Nodes(graph, frame))
    rows = model.transform(Nodes(graph, frame))
    assert_same_rows(model.transform(Nodes(graph, frame[["v", "u", "kind"]])), rows)
    with pytest.raises(ValueError, match=r"It lacks 1 columns \(u\)"):
        model.transform(Nodes(graph, frame.rename(columns={"u": "w"})))


def weighted(n, weight):
    return nx.Graph([(i, i + 1, {"weight": weight + i}) for i in range(n)])


@pytest.mark.parametrize(
    "bare",
    [nx.path_graph(3), 1 - np.eye(3), Data(edge_index=torch.tensor([[0], [1]]), num_nodes=2)],
)
def test_weights_are_not_missed_in_silence(bare):
    model = graph_model().fit([weighted(n, 1000) for n in (3, 4)])
    with pytest.raises(ValueError, match="Graph 1 has no edge weights, but the model"):
        model.transform([weighted(2, 1000), bare])
    with pytest.raises(ValueError, match="Graph 0 has no edge weights, but the model"):
        node_model().fit(weighted(5, 1000)).transform(bare)
    with pytest.raises(ValueError, match="Graph 1 has no edge weights, but other graphs"):
        graph_model().fit([weighted(2, 1000), bare])
    with pytest.raises(ValueError, match="Graph 0 has edge weights far from 1"):
        graph_model().fit([bare]).transform([weighted(2, 1000)])
    assert model.transform([nx.empty_graph(2), weighted(1, 1)]).shape[0] == 2
    assert graph_model().fit([weighted(3, 1)]).transform([bare]).shape[0] == 1


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("1,2\n2,3\n3,x7", ["1", "2", "3", "x7"]),
        ("01,02\n02,03\n03,x7", ["02", "03", "1", "x7"]),
        ("a, b\nb, c\nc, d", list("abcd")),
        ("1.0,2\n2.0,3\n3.0,4", [1, 2, 3, 4]),
    ],
)
def test_ids_are_the_same_in_columns_of_different_types(text, ids):
    nodes = Nodes.from_tables(csv(f"source,target\n{text}"))
    assert (nodes.ids.tolist(), sorted(matrix(nodes).sum(0))) == (ids, [1, 1, 2, 2])


def test_large_ids_do_not_merge():
    ids = [2**60, 2**60 + 1, 2**60 + 2]
    edges = pd.DataFrame({"source": np.array(ids[:2]), "target": np.array(ids[1:], np.uint64)})
    assert Nodes.from_tables(edges).ids.tolist() == ids
    with pytest.raises(ValueError, match="too large to be exact"):
        Nodes.from_tables(edges.astype({"source": float}))


def test_a_pandas_adjacency_is_a_matrix_with_ids():
    graph = nx.DiGraph([("c", "a", {"weight": 2.0}), ("a", "b", {"weight": 1.0})])
    frame = nx.to_pandas_adjacency(graph)
    for given_frame in (frame, frame[list("abc")], frame.reset_index(drop=True)):
        assert Nodes(given_frame).ids.tolist() == list("cab")
        assert Graphs([given_frame] * 2).packed.digest() == Graphs([graph] * 2).packed.digest()
    with pytest.raises(ValueError, match="rows and columns don't have the same ids"):
        Nodes(frame.rename(columns={"a": "z"}))


@pytest.mark.parametrize(
    ("rows", "weight"),
    [
        ([("a", "b", 0.3), ("b", "a", 0.1 + 0.2)], 0.3),
        ([("a", "b", 5), ("a", "b", 5)], 10),
        ([("a", "b", 2), ("a", "b", 3), ("b", "a", 5)], 5),
        ([("a", "b", 5), ("a", "b", 5), ("b", "a", 5)], None),
        ([("a", "b", 5), ("b", "a", 5.01)], None),
    ],
)
def test_mirrored_rows(rows, weight):
    edges = pd.DataFrame(rows, columns=["source", "target", "weight"])
    if weight is None:
        with pytest.raises(ValueError, match=r"Row 0 of the edge table .* directed=True"):
            Nodes.from_tables(edges)
    else:
        np.testing.assert_allclose(matrix(Nodes.from_tables(edges)), [[0, weight], [weight, 0]])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_stacked_correlation_matrix_is_that_matrix(dtype):
    correlations = np.corrcoef(np.random.default_rng(0).normal(size=(20, 30)), dtype=dtype)
    edges = pd.DataFrame(correlations).stack().rename_axis(["source", "target"])
    found = matrix(Nodes.from_tables(edges.reset_index(name="weight")))
    np.testing.assert_allclose(found, correlations, atol=1e-6)
    assert Nodes.from_tables(edges.reset_index(name="feature")).whole.n_edges == 400


@given(
    st.sets(st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from("cm")), min_size=1),
    st.randoms(),
)
def test_an_undirected_row_can_be_written_either_way(rows, rng):
    rows = sorted({(min(u, v), max(u, v), kind) for u, v, kind in rows})
    written = [
        row
        for u, v, k in rows
        for row in rng.sample([(u, v, k), (v, u, k)], 1 if u == v else rng.randint(1, 2))
    ]
    tables = (pd.DataFrame(r, columns=["source", "target", "feature"]) for r in (rows, written))
    assert len({Nodes.from_tables(table).whole.digest() for table in tables}) == 1


def test_categorical_ids_keep_their_order():
    graph = pd.Categorical(["mid", "low", "high"], ["low", "mid", "high"])
    edges = pd.DataFrame({"graph": graph, "source": 0, "target": 1})
    assert Graphs.from_tables(edges).ids.tolist() == ["low", "mid", "high"]


def test_edges_that_differ_in_time_stay_apart():
    one = pd.DataFrame({"graph": 0, "source": 0, "target": 1, "feat": [1.6e9, 1.6e9 + 0.5]})
    both = pd.concat([one, one.assign(graph=1, feat=one.feat * 2)])
    assert Graphs.from_tables(both).n_edges.tolist() == [4, 4]


def test_a_small_matrix_of_ones_may_be_weighted():
    model = graph_model().fit([nx.to_numpy_array(weighted(20, 1))])
    assert_same_rows(model.transform([1 - np.eye(2)]), model.transform([weighted(1, 1)]))


def test_what_fit_was_told_to_read_is_not_replaced_later():
    graphs = [weighted(n, 2) for n in (4, 5)]
    for graph in graphs:
        nx.set_node_attributes(graph, {i: i % 3 for i in graph}, "label")
        nx.set_node_attributes(graph, {i: i % 2 for i in graph}, "charge")
        nx.set_edge_attributes(graph, {(u, v): 9.0 - u for u, v in graph.edges}, "cost")

    def read(nodes="label", weight="auto"):
        return Graphs.from_networkx(
            graphs, node_attributes=nodes, edge_attributes=[], weight=weight
        )

    with (
        pytest.warns(UserWarning, match="Not using"),
        pytest.raises(ValueError, match=r"Name \['charge'\] again"),
    ):
        graph_model().fit(read("charge")).transform(graphs)
    with pytest.raises(ValueError, match="Pass weight='cost' again"):
        graph_model().fit(read(weight="cost")).transform(read())
    model = graph_model().fit(read(weight=None))
    assert_same_rows(model.transform(read()), model.transform(read(weight=None)))
