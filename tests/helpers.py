"""Small graphs and networks that many tests build on."""

import networkx as nx
import numpy as np
import torch
from torch import nn
from torch.testing import assert_close
from torch_geometric.data import Data

from sklearn_dsgas import DSGAS, DSGASNodeTransformer, DSGASTransformer, Graphs, SearchSpace
from sklearn_dsgas.features import Encoder
from sklearn_dsgas.levels import GraphStore
from sklearn_dsgas.nn import Blueprint, GraphOutput, Model, ReadoutStyle, Seeded, SuperNetwork
from sklearn_dsgas.nn.counts import learn_subtrees
from sklearn_dsgas.search.gradient import Run
from sklearn_dsgas.spaces import Kind, LayerStyle

QUICK = {"k": 2, "hidden_size": 8, "n_layers": 2, "max_epochs": 2, "random_state": 0}


def generator():
    return torch.Generator().manual_seed(0)


def random_graphs(n_graphs, seed, density=0.3, directed=False, width=3):
    """Return graphs of 1 to 11 nodes with no self-loops; some nodes are isolated."""
    rng, graphs = np.random.default_rng(seed), []
    for n in rng.integers(1, 12, n_graphs):
        adjacency = (rng.random((n, n)) < density) & ~np.eye(n, dtype=bool)
        adjacency = adjacency if directed else np.triu(adjacency) | np.triu(adjacency).T
        edges = torch.tensor(np.array(adjacency.nonzero()))
        graphs.append(Data(x=torch.tensor(rng.normal(size=(n, width))).float(), edge_index=edges))
    return graphs


def communities(seed=0):
    """Return a graph of 90 nodes in three communities, with noisy features, and the classes."""
    rng, y = np.random.default_rng(seed), np.arange(90) // 30
    adjacency = np.triu(rng.random((90, 90)) < np.where(y[:, None] == y, 0.25, 0.01), 1)
    x = np.eye(3, 6)[y] * 1.7 + rng.normal(size=(90, 6))
    edges = torch.tensor(np.array((adjacency | adjacency.T).nonzero()))
    return Data(x=torch.tensor(x).float(), edge_index=edges), y


def renumbered(graph, seed):
    """Return the same graph with its nodes and edges in another order."""
    rng, new = np.random.default_rng(seed), graph.clone()
    nodes = torch.tensor(rng.permutation(graph.num_nodes))
    edges = torch.tensor(rng.permutation(graph.num_edges), dtype=torch.long)
    new.edge_index = nodes.argsort()[graph.edge_index[:, edges]]
    for key, order in (("x", nodes), ("edge_weight", edges), ("edge_attr", edges)):
        if key in graph:
            new[key] = graph[key][order]
    return new


def make_store(graphs, structural=False, device="cpu"):
    packed = Graphs(graphs).packed
    encoded = Encoder.fit(packed, structural).transform(packed)
    return GraphStore(encoded, torch.device(device), torch.float64)


def whole(store):
    return store.batch(np.arange(len(store)))


def make_blueprint(layout, k, readout, d, space, n_layers=2):
    """Return the blueprint of a network in which every slot is a mixture; so it has no counts."""
    readout = ReadoutStyle(readout)
    kinds = [Kind.INPUT] if readout is ReadoutStyle.WIDE else readout.kinds
    slots = space.slots(n_layers, kinds, layout.names)
    is_own = readout.has_own_inputs and space.style is LayerStyle.SHARED
    style = LayerStyle.PER_FACTOR if is_own else space.style
    return Blueprint(slots, k, d, layout, style, readout, tuple(space.layers or ()))


def make_network(batch, k=3, readout="searched", d=6, **space):
    """Return a calibrated float64 network of two layers."""
    space = SearchSpace(**space)
    with Seeded(generator()):
        network = SuperNetwork(
            make_blueprint(batch.layout, k, readout, d, space), space.layers
        ).double()
    learn_subtrees(network, batch)
    network.calibrate(batch)
    return network


def make_phases(store, pretext, objective="contrast"):
    network = make_network(whole(make_store(random_graphs(8, 0))))
    with Seeded(generator()):
        model, head = Model(network, GraphOutput(network)), pretext.make_head(network)
    module = nn.ModuleList([model, head]).double().to(store.device)
    run = Run(model, pretext, head, 0.01, generator())
    return module, DSGAS(objective=objective).phases(run), run.generator


def assert_same_function(fused, plain, inputs):
    """Compare outputs, and the gradients of a random projection of them."""
    assert_close(fused, plain, rtol=1e-7, atol=1e-8)
    direction = torch.randn(fused.shape, dtype=fused.dtype, generator=generator())
    ours = torch.autograd.grad(fused, inputs, direction, materialize_grads=True)
    theirs = torch.autograd.grad(plain, inputs, direction, materialize_grads=True)
    assert any(gradient.abs().max() > 1e-3 for gradient in theirs)
    assert_close(ours, theirs, rtol=1e-6, atol=1e-7)


def assert_same_rows(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


def graph_model(**settings):
    return DSGASTransformer(**QUICK | {"max_epochs": 0} | settings)


def node_model(**settings):
    return DSGASNodeTransformer(**QUICK | {"max_epochs": 0, "position": False} | settings)


def path_with(values, name="feature"):
    """Return a path whose nodes hold the values."""
    graph = nx.path_graph(len(values))
    nx.set_node_attributes(graph, dict(enumerate(values)), name)
    return graph
