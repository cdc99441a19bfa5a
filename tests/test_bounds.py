"""Rows stay stable and bounded, and memory follows the input."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import torch
from scipy import sparse
from torch_geometric.data import Data
from torch_geometric.utils import from_networkx

from sklearn_dsgas import Graphs
from sklearn_dsgas.features import Encoder, cropping
from tests.helpers import graph_model, renumbered

NEW = [nx.complete_graph(12), nx.star_graph(40), nx.gnm_random_graph(30, 80, seed=0)]


@pytest.mark.parametrize("readout", ["wide", "searched"])
@pytest.mark.parametrize(
    "graph", [nx.cycle_graph(7), nx.gnm_random_graph(20, 40, seed=1), nx.empty_graph(1)]
)
def test_a_fit_on_equal_graphs_gives_stable_bounded_rows(graph, readout):
    model = graph_model(max_epochs=2, hidden_size=32, readout=readout).fit([graph] * 9)
    graphs = [*map(from_networkx, [graph, *NEW])]
    rows = model.transform(graphs)
    np.testing.assert_allclose(model.transform([renumbered(g, 0) for g in graphs]), rows, atol=2e-3)
    assert np.sqrt(np.square(rows).mean(1)).max() <= 8.001
    assert abs(rows[1] - rows[2]).max() > 0.01


def test_training_sees_a_connected_part_of_a_large_graph(monkeypatch):
    monkeypatch.setattr(cropping, "MAX_NODES", 10)
    graphs = [nx.path_graph(4), nx.grid_2d_graph(6, 6), nx.star_graph(3)]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: float(i) for i, node in enumerate(graph)}, "x")
    packed = Graphs(graphs).packed
    part = cropping.cropped(Encoder.fit(packed, True).transform(packed), np.random.default_rng(0))
    assert part.graphs.n_nodes.tolist() == [4, 10, 4]
    data = Graphs(part.graphs).to_pyg()[1]
    found = nx.Graph(data.x[data.edge_index, 0].T.long().tolist())
    assert nx.is_connected(found)
    grid = nx.convert_node_labels_to_integers(graphs[1])
    assert nx.utils.edges_equal(found.edges, grid.subgraph(found).edges)


def test_the_network_does_not_grow_with_empty_columns():
    def weights(width):
        x = sparse.csr_array(([1.0, 1, 1], ([0, 1, 2], [5, 170, 299])), (3, width))
        model = graph_model().fit([Data(x=x, edge_index=torch.tensor([[0], [1]]))] * 2)
        return sum(tensor.numel() for tensor in model.model_.module.state_dict().values())

    assert weights(10**6) == weights(300)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_large_input_needs_little_memory_or_is_refused_at_once():
    code = """
import resource, networkx as nx, numpy as np, pytest, torch
from scipy import sparse
from torch_geometric.data import Data
from sklearn_dsgas import Graphs, Nodes
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 2**29
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for graph in (
    Data(edge_index=torch.tensor([[0], [10**12]])),
    Data(num_nodes=10**12),
    Data(edge_index=torch.zeros(2, 1).long().expand(2, 1_001_000_000), num_nodes=1),
    sparse.coo_array((10**11, 10**11)),
    Data(x=torch.sparse_coo_tensor(size=(2, 10**12))),
):
    for read in (Nodes, lambda graph: Graphs([graph] * 2)):
        with pytest.raises(ValueError, match="the limit is"):
            read(graph)
clique = nx.complete_graph(317)
packed = Graphs([clique])
for graph in (clique, nx.to_scipy_sparse_array(clique), packed.to_pyg()[0], packed):
    with pytest.raises(ValueError, match="edges; the limit is"):
        Graphs([graph] * 10_001)
with pytest.raises(ValueError, match="edges; the limit is"):
    packed[np.zeros(10_001, int)]

n = 20_000
edges = torch.stack([torch.arange(n), torch.arange(n) + 1])
edges[:, 1] = edges[:, 0]
assert Graphs([Data(edge_index=edges, edge_attr=sparse.eye_array(n))]).n_edges == n
"""
    subprocess.run([sys.executable, "-c", code], check=True)
