"""The fused network against stock PyG layers, in float64."""

from functools import partial

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Batch, Data
from torch_geometric.nn import ChebConv, GraphConv

from sklearn_dsgas.nn import Seeded
from sklearn_dsgas.nn.aggregation import AGGREGATIONS, Messages, UserLayer
from sklearn_dsgas.nn.layer import MixedLayer
from sklearn_dsgas.nn.pooling import Pooled, make_pooling
from sklearn_dsgas.objectives.views import draw_view
from sklearn_dsgas.spaces.space import MERGINGS, POOLINGS
from tests.helpers import assert_same_function, make_network, make_store, random_graphs, whole
from tests.oracle import PlainNetwork, PlainOperation, PlainPooling

KINDS = {"undirected": {}, "directed": {"directed": True}, "no edges": {"density": 0}}


@pytest.fixture(autouse=True)
def seeded():
    with Seeded(torch.Generator().manual_seed(1)):
        yield


def check_network(graphs, training=True, **settings):
    batch, plain_batch = whole(make_store(graphs, True)), Batch.from_data_list(graphs)
    network = make_network(batch, **settings)
    for stage in network.stages:
        stage.norm.shift.data[-1] = 10  # Keeps the sort key above ReLU's zero, and so free of ties.
    network.freeze(batch)
    plain = PlainNetwork(network).double().train(training)
    expected = plain(batch.inputs, plain_batch.edge_index, plain_batch.batch, len(graphs))
    assert_same_function(network(batch), expected, list(network.parameters()))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", AGGREGATIONS)
def test_aggregation(name, kind):
    graphs = random_graphs(6, 0, **KINDS[kind])
    batch, edges = whole(make_store(graphs)), Batch.from_data_list(graphs).edge_index
    layer = MixedLayer(torch.nn.ModuleDict({name: AGGREGATIONS[name](5)})).double()
    plain = PlainOperation(name, layer.operations[name]).double()
    h = torch.randn(2, batch.n_nodes, 5, dtype=torch.float64, requires_grad=True)
    expected = torch.stack([plain(stream, edges) for stream in h])
    assert_same_function(layer(h, batch, h.new_ones(2, 1)), expected, [h, *layer.parameters()])


@pytest.mark.parametrize("name", ["gcn", "graphconv"])
def test_aggregation_with_edge_weights(name):
    graphs = random_graphs(6, 0, directed=True)
    for graph in graphs:
        graph.edge_weight = torch.rand(graph.num_edges, dtype=torch.float64) * 1000
    batch, plain_batch = whole(make_store(graphs)), Batch.from_data_list(graphs)
    layer = MixedLayer(torch.nn.ModuleDict({name: AGGREGATIONS[name](5)})).double()
    h = torch.randn(1, batch.n_nodes, 5, dtype=torch.float64, requires_grad=True)
    weight = plain_batch.edge_weight / plain_batch.edge_weight.mean()
    expected = PlainOperation(name, layer.operations[name])(h[0], plain_batch.edge_index, weight)
    assert_same_function(layer(h, batch, h.new_ones(1, 1))[0], expected, [h, *layer.parameters()])


@pytest.mark.parametrize("name", POOLINGS)
def test_pooling(name):
    batch, pooling = whole(make_store(random_graphs(9, 0))), make_pooling(name, 4, 5).double()
    h = torch.randn(2, batch.n_nodes, 4, dtype=torch.float64, requires_grad=True)
    expected = torch.stack([PlainPooling(name, pooling)(stream, batch.graph, 9) for stream in h])
    assert_same_function(pooling(Pooled(h, batch)), expected, [h, *pooling.parameters()])


def test_sort_pooling_breaks_ties_without_the_node_order():
    batch = whole(make_store([Data(num_nodes=9)]))
    h = torch.rand(1, 9, 4, dtype=torch.float64)
    h[..., -1] = 0
    pooling = make_pooling("sort", 4, 5).double()
    assert_close(pooling(Pooled(h.flip(1), batch)), pooling(Pooled(h, batch)))


@pytest.mark.parametrize("name", MERGINGS)
def test_merging(name):
    check_network(random_graphs(8, 0), mergings=[name])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("readout", ["searched", "wide"])
def test_whole_network(readout, k, kind):
    check_network(random_graphs(8, 0, **KINDS[kind]), k=k, readout=readout)


def test_whole_network_with_frozen_statistics():
    check_network(random_graphs(8, 0), training=False)


@pytest.mark.parametrize("make", [GraphConv, partial(ChebConv, K=2)])
def test_user_layer_sees_each_factor_as_its_own_graph(make):
    graphs = random_graphs(5, 0)
    batch, edges = whole(make_store(graphs)), Batch.from_data_list(graphs).edge_index
    layer, h = make(4, 4).double(), torch.randn(3, batch.n_nodes, 4, dtype=torch.float64)
    [term] = UserLayer(layer)(Messages(h, batch))
    assert_close(term.x @ term.weight.T, torch.stack([layer(stream, edges) for stream in h]))


@pytest.mark.parametrize("readout", ["searched", "wide"])
def test_padding_changes_nothing(readout):
    store, index = make_store(random_graphs(12, 0), True), np.array([7, 2, 9, 4, 0])
    network = make_network(whole(store), readout=readout)
    padded = store.gather(torch.tensor(index), store.shape(index).padded())
    assert padded.n_nodes > store.batch(index).n_nodes
    assert_same_function(network(padded), network(store.batch(index)), list(network.parameters()))


def test_a_masked_view_equals_the_graph_without_those_parts():
    batch = whole(make_store(random_graphs(8, 3, density=0.6)))
    view = draw_view(batch, ["drop_nodes", "drop_edges"], 0.2, torch.Generator().manual_seed(0))
    network, kept, live = make_network(batch), view.present > 0, view.weight > 0
    assert not kept.all()
    for stage in network.stages:
        stage.norm.shift.data[-1] = 10
    edges = (kept.cumsum(0) - 1)[torch.stack([view.source, view.target])[:, live]]
    inputs = {name: x[kept] for name, x in batch.inputs.items()}
    expected = PlainNetwork(network).double()(inputs, edges, batch.graph[kept], 8)
    assert_same_function(network(view), expected, list(network.parameters()))


def test_calibration_gives_every_operation_the_same_spread():
    batch = whole(make_store(random_graphs(30, 0, density=0.9)))
    network = make_network(batch, k=1)
    layer, h = network.stages[0].layer, network.input(batch, {})
    spreads = [layer(h, batch, alpha[None]).var(1).mean() for alpha in torch.eye(6).double()]
    assert_close(torch.stack(spreads), torch.ones(6).double(), rtol=0.05, atol=0)
