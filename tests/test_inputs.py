"""Shapes of graphs, features and containers, as users have them."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch_geometric.data import Batch, Data, HeteroData, InMemoryDataset

from sklearn_dsgas import DSGASNodeTransformer, DSGASTransformer, Graphs, Nodes
from sklearn_dsgas.features.encoding import MAX_WIDTH
from tests.helpers import QUICK, assert_same_rows, path_with, random_graphs, renumbered

PATH = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


class Level:
    """Runs either transformer on a list of graphs; the node transformer fits on the first."""

    def __init__(self, name):
        self.on_nodes = name == "nodes"

    def fit(self, graphs, **settings):
        kind = partial(DSGASNodeTransformer, position=False) if self.on_nodes else DSGASTransformer
        self.model = kind(**QUICK, **settings).fit(graphs[0] if self.on_nodes else graphs)
        return self

    def rows(self, graphs):
        if self.on_nodes:
            return [self.model.transform(graph) for graph in graphs]
        return list(self.model.transform(graphs)[:, None])


@pytest.fixture(params=["graphs", "nodes"])
def level(request):
    return Level(request.param)


def dense_graphs(**options):
    return sorted(random_graphs(12, 0, density=0.5, **options), key=lambda g: -g.num_nodes)


@pytest.fixture(scope="module", params=["graphs", "nodes"])
def featureless(request):
    return Level(request.param).fit([nx.gnm_random_graph(12, 20, seed=i) for i in range(12)])


@given(
    n=st.integers(1, 7),
    edges=st.dictionaries(st.tuples(st.integers(0, 6), st.integers(0, 6)), st.integers(1, 5)),
    directed=st.booleans(),
)
def test_every_format_gives_the_same_rows(featureless, n, edges, directed):
    graph = (nx.DiGraph if directed else nx.Graph)()
    graph.add_nodes_from(range(n))
    graph.add_weighted_edges_from((u % n, v % n, w) for (u, v), w in edges.items())
    matrix = nx.to_numpy_array(graph)
    multi = (nx.MultiDiGraph if directed else nx.MultiGraph)(nx.create_empty_copy(graph))
    multi.add_weighted_edges_from([(u, v, w / 2) for u, v, w in graph.edges(data="weight")] * 2)
    table = nx.to_pandas_edgelist(graph).assign(graph="g").iloc[::-1]
    nodes = pd.DataFrame({"graph": "g", "node": range(n)})
    ends = torch.tensor(np.array(matrix.nonzero()))
    forms = [
        nx.relabel_nodes(graph, lambda i: ("node", str(-i))),
        multi,
        matrix,
        torch.tensor(matrix).to_sparse(),
        sparse.csr_array(matrix),
        sparse.coo_matrix(matrix),
        Data(edge_index=ends, edge_weight=torch.tensor(matrix)[tuple(ends)], num_nodes=n),
        Graphs.from_tables(table, nodes, directed=directed),
    ]
    expected, *others = featureless.rows([graph, *forms])
    assert np.isfinite(expected).all()
    for rows in others:
        assert_same_rows(rows, expected)


def test_repeated_edges_add_up_in_every_format(featureless):
    multi = nx.MultiGraph([(0, 1), (0, 1), (1, 2)])
    forms = [
        multi,
        nx.to_scipy_sparse_array(multi),
        Data(edge_index=torch.cat([PATH, PATH[:, :2]], 1), num_nodes=3),
        Graphs.from_tables(nx.to_pandas_edgelist(multi).assign(graph=0)),
    ]
    once, twice, *others = featureless.rows([nx.path_graph(3), *forms])
    assert abs(once - twice).max() > 0.01
    for rows in others:
        assert_same_rows(rows, twice)


def test_isolated_nodes_and_self_loops_count(featureless):
    looped = nx.Graph([(0, 1), (1, 2), (1, 1)])
    path, padded, with_loop = featureless.rows(
        [nx.path_graph(3), Data(None, PATH, num_nodes=4), looped]
    )
    assert len(padded) == 4 or abs(padded - path).max() > 0.01
    assert abs(with_loop - path).max() > 0.01


def test_a_hub_gets_finite_rows(featureless):
    leaves = torch.arange(1, 100_001)
    edges = torch.stack([leaves, 0 * leaves])
    hub = Data(edge_index=torch.cat([edges, edges.flip(0)], 1), num_nodes=100_001)
    assert all(np.isfinite(rows).all() for rows in featureless.rows([nx.path_graph(2), hub]))


@pytest.mark.parametrize("change", ["direction", "edge_weight", "edge_attr"])
def test_direction_weights_and_edge_features_are_used(level, change):
    graphs, rng = dense_graphs(directed=True), np.random.default_rng(0)
    for graph in graphs:
        graph.edge_weight = torch.tensor(rng.uniform(1e-9, 9e-9, graph.num_edges))
        graph.edge_attr = torch.tensor(rng.integers(3, size=graph.num_edges))
    key, other = "edge_index" if change == "direction" else change, graphs[0].clone()
    other[key] = other[key].flip(0)
    first, second = level.fit(graphs).rows([graphs[0], other])
    assert abs(first - second).max() > 0.01


@pytest.mark.parametrize(
    "graphs",
    [
        [nx.empty_graph(1)],
        [nx.empty_graph(3), nx.empty_graph(2)],
        [nx.cycle_graph(4)] * 5,
        [Data(x=torch.ones(2, 2), edge_index=PATH[:, :2], edge_weight=torch.zeros(2))] * 3,
        [Data(x=torch.zeros(3, 500).to_sparse(), edge_index=PATH)] * 2,
    ],
    ids=["one node", "no edges", "all equal", "zero weights", "empty features"],
)
@pytest.mark.parametrize("readout", ["wide", "searched"])
def test_degenerate_collections_give_finite_rows(level, graphs, readout):
    assert np.isfinite(np.vstack(level.fit(graphs, readout=readout).rows(graphs))).all()


def test_units_and_constant_columns_play_no_part(level):
    graphs = [g.update({"x": torch.cat([g.x, g.x[:, :1] * 0 + 2], 1)}) for g in dense_graphs()]
    units = torch.tensor([1e-6, 1, 1e9, 3.5], dtype=torch.float64)
    raw = [graph.clone().update({"x": (graph.x.double() + 100) * units}) for graph in graphs]
    expected = np.vstack(level.fit(graphs, learning_rate=1e-9, search="none").rows(graphs))
    rows = np.vstack(level.fit(raw, learning_rate=1e-9, search="none").rows(raw))
    np.testing.assert_allclose(rows, expected, atol=1e-3)


@pytest.mark.parametrize("width", [4, 300])
def test_the_type_of_binary_features_plays_no_part(level, width):
    graphs = [g.update({"x": (g.x > 0.5).float()}) for g in dense_graphs(width=width)]
    expected = np.vstack(level.fit(graphs).rows(graphs))
    for convert in ("double", "half", "bfloat16", "bool", "long", "to_sparse"):
        others = [graph.clone().update({"x": getattr(graph.x, convert)()}) for graph in graphs]
        assert_same_rows(np.vstack(level.fit(others).rows(others)), expected)


@pytest.mark.parametrize(("known", "new"), [("abcabc", "xy"), ([-5, 0, 700] * 2, [1, 9000])])
def test_labels_are_categories_and_unseen_ones_are_alike(level, known, new):
    level.fit([path_with(known), path_with(known[:4])])
    with pytest.warns(UserWarning, match="'feature', .*% of the values were never seen"):
        seen, first, second = level.rows([path_with([known[1], v]) for v in (known[0], *new)])
    assert_same_rows(first, second)
    assert abs(first - seen).max() > 0.01
    assert_same_rows(level.rows([path_with([known[1], known[0]])])[0], seen)


def test_many_labels_stay_sparse():
    graphs = [path_with([f"word {i}" for i in range(j, j + 400)]) for j in range(0, 40_000, 400)]
    model = DSGASTransformer(**QUICK | {"max_epochs": 1}).fit(graphs)
    features = model.model_.encoder.transform(Graphs(graphs).packed).inputs["attributes"]
    assert (features.shape, features.nnz) == ((40_000, MAX_WIDTH), 40_000)


def test_features_stay_with_their_nodes(level):
    graphs = dense_graphs()
    shuffled = nx.Graph()
    shuffled.add_nodes_from(
        (f"n{i}", {"x": x}) for i, x in reversed([*enumerate(graphs[0].x.numpy())])
    )
    shuffled.add_edges_from((f"n{u}", f"n{v}") for u, v in graphs[0].edge_index.T.tolist())
    expected, rows, other = level.fit(graphs).rows([graphs[0], shuffled, renumbered(graphs[0], 0)])
    assert_same_rows(rows[::-1], expected)
    assert_same_rows(other.mean(0), expected.mean(0))


def good(**changes):
    return Data(**{"x": torch.rand(3, 3), "edge_index": PATH} | changes)


BAD = {
    "has no nodes": good(x=torch.empty(0, 3), edge_index=PATH[:, :0]),
    r"has infinity in attribute 'x\[1\]' at node 2": good(
        x=torch.tensor([[0, 0, 0], [0, 0, 0], [0, np.inf, 0]])
    ),
    "has 2 columns": good(x=torch.rand(3, 2)),
    "has an edge from node 0 to node 1000000000000": good(edge_index=torch.tensor([[0], [10**12]])),
    "has an edge from node -1": good(edge_index=PATH - 1),
    r"has an edge_index of shape \(4, 2\)": good(edge_index=PATH.T),
    "has (no x|0 columns)": Data(edge_index=PATH, num_nodes=3),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_graph_is_named(level, cause):
    level.fit(dense_graphs())
    with pytest.raises(ValueError, match=f"Graph {0 if level.on_nodes else 2} {cause}"):
        level.rows([good(), good(), BAD[cause]])


def test_a_missing_attribute_is_named_with_its_place():
    graphs = [path_with("ab"), nx.relabel_nodes(path_with("ab"), {1: "last"})]
    del graphs[1].nodes["last"]["feature"]
    with pytest.raises(
        ValueError, match=r"Graph 1 has .*no value in attribute 'feature' at node 'last'"
    ):
        Graphs(graphs)


def test_a_class_stored_on_the_nodes_is_not_a_feature():
    club = nx.karate_club_graph()
    with pytest.warns(UserWarning, match=r"Not using the node attributes \['club'\]") as caught:
        assert Graphs([club, club]).packed.node_columns.width == 0
    assert len(caught) == 1
    nx.set_node_attributes(club, nx.get_node_attributes(club, "club"), "label")
    with pytest.warns(UserWarning, match=r"\['club', 'label'\]"):
        assert Nodes(club).whole.node_columns.width == 0
    assert Nodes.from_networkx(club, node_attributes="club").whole.node_columns.name(0) == "club"


def test_named_attributes_are_matched_by_name():
    graphs = [path_with("abc"), path_with("cab")]
    for graph in graphs:
        nx.set_node_attributes(graph, {0: 0.5, 1: 1.5, 2: 4.0}, "mass")
    forward = Graphs.from_networkx(graphs, node_attributes=["feature", "mass"])
    model = DSGASTransformer(**QUICK).fit(forward)
    backward = Graphs.from_networkx(graphs, node_attributes=["mass", "feature"])
    assert_same_rows(model.transform(backward), model.transform(forward))


def dataset(graphs):
    stored = InMemoryDataset()
    stored._data, stored.slices = stored.collate(graphs)
    return stored


def objects(graphs):
    return np.fromiter(graphs, object)


CONTAINERS = {
    "tuple": tuple,
    "generator": iter,
    "object array": objects,
    "Series": lambda graphs: pd.Series(objects(graphs), index=range(len(graphs), 0, -1)),
    "DataFrame": lambda graphs: pd.DataFrame({"graph": objects(graphs)}),
    "dataset": dataset,
    "shuffled dataset": lambda graphs: dataset(graphs[::-1])[list(range(39, -1, -1))],
    "Batch": Batch.from_data_list,
    "Graphs": Graphs,
    "rows of Graphs": lambda graphs: np.asarray(Graphs(graphs)),
    "back to PyG": lambda graphs: Graphs(graphs).to_pyg(),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_rows(fitted, graphs, name):
    assert_same_rows(fitted.transform(CONTAINERS[name](graphs)), fitted.transform(graphs))


@pytest.mark.parametrize(
    ("X", "advice"),
    [
        (good(), r"Pass \[graph\]"),
        (nx.path_graph(3), r"Pass \[graph\]"),
        (HeteroData(), "to_homogeneous"),
        (np.ones((5, 3)), "matrix of shape .* Pass a list of PyG Data"),
        (["CCO"], "Graphs.from_smiles"),
        (Nodes(nx.path_graph(3)), "DSGASNodeTransformer"),
        ([], "at least one graph"),
    ],
)
def test_what_is_no_collection_of_graphs_gets_advice(X, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        DSGASTransformer().fit(X)


def test_read_only_input_works_and_is_unchanged(level):
    graphs = Graphs([g.update({"x": (g.x > 0).float()}) for g in dense_graphs()][:1])
    packed, digest = graphs.packed, graphs.packed.digest()
    for array in (packed.node_ptr, packed.edge_ptr, packed.edges, packed.node_columns.values):
        array.flags.writeable = False
    X = Nodes(graphs) if level.on_nodes else graphs
    kind = DSGASNodeTransformer if level.on_nodes else DSGASTransformer
    assert np.isfinite(kind(**QUICK).fit_transform(X)).all()
    assert packed.digest() == digest
