"""One attributed graph gives one row, through every format that can hold it."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch_geometric.data import Batch
from torch_geometric.utils import from_networkx

from sklearn_dsgas import Graphs, Nodes
from tests.helpers import assert_same_rows, graph_model, node_model

pytestmark = pytest.mark.filterwarnings("ignore:Not using")

NODE_VALUES = {
    "x": lambda rng: rng.normal(100, 5),
    "feature": lambda rng: int(rng.choice([2, 10, 7])),
    "feat": lambda rng: str(rng.choice(list("CNO"))),
}
EDGE_VALUES = {
    "weight": lambda rng: float(rng.choice([1, 2.5, -4])),
    "feature": lambda rng: str(rng.choice(["call", "mail"])),
}


def draw(rng, n, kind, on_nodes, on_edges):
    """Return a graph with loops, isolated nodes and, if its kind allows them, repeated edges."""
    graph = kind()
    for node in range(n):
        graph.add_node(node, **{name: NODE_VALUES[name](rng) for name in on_nodes})
    for u, v in rng.integers(n, size=(n + 1, 2)).tolist():
        # PyG's from_networkx can't tell a repeated undirected loop from its mirror image.
        if u != v or not graph.has_edge(u, v):
            graph.add_edge(u, v, **{name: EDGE_VALUES[name](rng) for name in on_edges})
    return graph


def through_file(graph, name):
    getattr(nx, f"write_{name}")(graph.copy(), file := io.BytesIO())
    return getattr(nx, f"read_{name}")(io.BytesIO(file.getvalue()))


def tables(graph, rng):
    nodes = pd.DataFrame([{"node": f"n{i}", **data} for i, data in graph.nodes(data=True)])
    edges = nx.to_pandas_edgelist(nx.relabel_nodes(graph, "n{}".format))
    as_csv = (
        pd.read_csv(io.StringIO(t.sample(frac=1, random_state=rng).to_csv(index=False)))
        for t in (edges, nodes)
    )
    return [*as_csv]


@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]),
    on_nodes=st.sets(st.sampled_from(list(NODE_VALUES))).map(sorted),
    on_edges=st.sets(st.sampled_from(list(EDGE_VALUES))).map(sorted),
)
def test_every_format_and_container_gives_the_same_row(seed, kind, on_nodes, on_edges):
    rng = np.random.default_rng(seed)
    large, graph = (draw(rng, n, kind, on_nodes, on_edges) for n in (40, rng.integers(1, 9)))
    data, (edges, nodes) = from_networkx(graph), tables(graph, rng)
    forms = [graph, data, through_file(graph, "graphml"), through_file(graph, "gexf")]
    if not on_nodes and "feature" not in on_edges:
        matrix = nx.to_numpy_array(graph)
        forms += [matrix, sparse.coo_array(matrix), nx.to_pandas_adjacency(graph)]
    directed = graph.is_directed()
    table = Graphs.from_tables(edges.assign(graph=0), nodes.assign(graph=0), directed=directed)

    model = graph_model().fit([large, graph])
    [expected] = model.transform([graph])
    batch = Batch.from_data_list([data, data])
    for X in (*([form] for form in forms), [*forms, table], table, batch):
        for row in model.transform(X):
            np.testing.assert_allclose(row, expected, atol=2e-3)

    model = node_model().fit(nx.disjoint_union(large, graph))
    expected = model.transform(graph)
    for form in forms:
        assert_same_rows(model.transform(form), expected)
    rows = model.transform(Nodes.from_tables(edges, nodes, directed=directed))
    assert_same_rows(rows, expected[nodes.node.str[1:].astype(int)])
