"""PAS's node poolings against independent versions, in float64, and the space as users meet it."""

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric import nn as pyg
from torch_geometric.data import Batch
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.nn.pool.select.topk import topk
from torch_geometric.utils import scatter, subgraph, to_dense_adj

from sklearn_dsgas import Architecture, DSGASNodeTransformer, DSGASTransformer, PASSpace
from sklearn_dsgas.nn import Mixture, Seeded, SuperNetwork
from sklearn_dsgas.nn.coarsening import Coarsening
from sklearn_dsgas.nn.pooling import Pooled, Set2Set
from sklearn_dsgas.spaces import Kind, Slot
from sklearn_dsgas.spaces.pas import COARSENINGS
from tests.helpers import (
    QUICK,
    assert_same_function,
    assert_same_rows,
    generator,
    make_blueprint,
    make_store,
    random_graphs,
    renumbered,
    whole,
)

D = 5
# Without equal neighbourhoods, so that no scores tie: PyG breaks ties by the nodes' order.
GRAPHS = [g for g in random_graphs(30, 0, 0.35, directed=True) if g.num_nodes > 7]
BATCH, PLAIN = whole(make_store(GRAPHS)), Batch.from_data_list(GRAPHS)


@pytest.fixture(autouse=True)
def seeded():
    with Seeded(generator()):
        yield


def with_weights(layer, weights, *args):
    """Run a PyG layer on our parameters, so that both get gradients."""
    return torch.func.functional_call(layer.double(), weights, args)


def plain_pooling(name, ours, x):
    """Return the kept nodes' states, and which nodes they are."""
    edges, one = PLAIN.edge_index, torch.ones(1, 1, dtype=x.dtype)
    if name == "topk":
        layer, weights = pyg.TopKPooling(D), {"select.weight": ours.direction.T}
    elif name == "sag":
        layer = pyg.SAGPooling(D)
        weights = {
            "gnn.lin_rel.weight": ours.neighbours.weight,
            "gnn.lin_rel.bias": ours.root.bias,
            "gnn.lin_root.weight": ours.root.weight,
            "select.weight": one,
        }
    elif name == "asap":
        layer, (weight, bias) = pyg.ASAPooling(D), ours.fitness.parameters()
        weights = {
            "lin.weight": torch.eye(D, dtype=x.dtype),
            "lin.bias": x.new_zeros(D),
            "att.weight": torch.cat([ours.query.weight, ours.key.weight], dim=1),
            "att.bias": ours.query.bias,
            **{f"gnn_score.lin{i + 1}.weight": weight[i : i + 1] for i in range(3)},
            "gnn_score.lin1.bias": bias[:1] - bias[1:2],
            "gnn_score.lin3.bias": bias[2:],
            "select.weight": one,
        }
    else:
        if name == "mlp":
            scores = ours.layers(x)[:, 0]
        elif name == "gap":
            gaps = scatter((x[edges[0]] - x[edges[1]]) ** 2, edges[1], dim_size=len(x))
            scores = gaps @ ours.out.weight[0] / 2
        else:
            looped, values = gcn_norm(edges, None, len(x), dtype=x.dtype)
            step = to_dense_adj(looped, edge_attr=values)[0]
            scores = (step + step @ step + step @ step @ step).sum(0)
        kept = topk(scores, 0.5, PLAIN.batch)
        return (x * scores.tanh()[:, None])[kept], kept
    out = with_weights(layer, weights, x, edges, x.new_ones(edges.shape[1]), PLAIN.batch)
    return out[0], out[4]


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("name", COARSENINGS[1:])
def test_each_pooling_equals_a_plain_one(name):
    layer = Coarsening(Slot(Kind.COARSENING, (name,), 1), D).double()
    h = torch.rand(2, BATCH.n_nodes, D, dtype=torch.float64).requires_grad_()
    out, view = layer(h, BATCH, Mixture({"coarsening_1": h.new_ones(2, 1)}))
    expected = torch.zeros_like(h)
    for factor in range(2):
        states, kept = plain_pooling(name, layer.scorers[f"option_{name}"], h[factor])
        expected[factor, kept] = states
        assert set(view.present[factor].nonzero()[:, 0].tolist()) == set(kept.tolist())
        left = torch.stack([view.source, view.target])[:, view.weight[factor] > 0]
        assert sorted(left.T.tolist()) == sorted(subgraph(kept, PLAIN.edge_index)[0].T.tolist())
    assert_same_function(out, expected, [h, *layer.parameters()])


def test_set2set_equals_pygs():
    ours, h = Set2Set(D).double(), torch.rand(2, BATCH.n_nodes, D).double().requires_grad_()
    weights = {f"lstm.{name}_l0": value for name, value in ours.cell.named_parameters()}
    plain = [with_weights(pyg.Set2Set(D, 2), weights, x, PLAIN.batch) for x in h]
    assert_same_function(
        ours(Pooled(h, BATCH)), ours.out(torch.stack(plain)), [h, *ours.parameters()]
    )


def network(k):
    return SuperNetwork(make_blueprint(BATCH.layout, k, "searched", D, PASSpace())).double()


def test_each_factor_has_its_own_mask():
    together, alone = network(3), network(1)
    alone.load_state_dict(together.weights() | dict(alone.logits.named_parameters("logits")), False)
    rows = together(BATCH)
    for factor in range(3):
        mixture = Mixture({slot: row[[factor]] for slot, row in together.mixture().items()})
        assert_close(alone(BATCH, mixture)[0], rows[factor])


@pytest.mark.parametrize("aggregation", PASSpace().aggregations)
def test_what_is_dropped_no_longer_counts(aggregation):
    model = network(2)
    model.choose({"coarsening_1": ["topk", "sag"], "aggregation_2": [aggregation] * 2})
    mixture, h = model.mixture(), torch.rand(2, BATCH.n_nodes, D).double()
    h, view = model.coarsenings[0](h, BATCH, mixture)

    def rest(h):
        layer = model.layers[1]
        h = layer.activate(layer.convolve(h, view, mixture), [], view, mixture)
        h, last = model.coarsenings[1](h, view, mixture)
        return model.readout([h] * 3, [last] * 3, mixture)

    assert_close(rest(h + 5 * (1 - view.present[..., None])), rest(h))
    assert not torch.allclose(rest(h + 5 * view.present[..., None]), rest(h))


@pytest.fixture(scope="module")
def model():
    """Every pooling, each in a factor of its own."""
    rows = {"aggregation": ["gin"] * 7, "coarsening": COARSENINGS}
    choices = {f"{kind}_{i}": row for kind, row in rows.items() for i in (1, 2)}
    choices |= {f"pooling_{i}": [*PASSpace().poolings, "sum"] for i in range(3)}
    search = Architecture(choices | {"merging": ["concat"] * 7})
    return DSGASTransformer(**QUICK | {"k": 7}, search=search).fit(tied(0))


def tied(seed):
    """Return graphs in which many nodes look alike."""
    graphs = random_graphs(12, seed)
    for graph in graphs:
        graph.x = (graph.x[:, :1] > 0).float()
    return graphs


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_ties_depend_neither_on_the_nodes_order_nor_on_other_graphs(model, seed):
    rows = model.transform(graphs := tied(seed))
    assert_same_rows(model.transform([renumbered(graph, seed) for graph in graphs]), rows)
    assert_same_rows(model.transform(graphs[3:4]), rows[3:4])


def test_the_search_moves_the_poolings_chances(graphs):
    model = DSGASTransformer(**QUICK, space="pas", search="gumbel").fit(graphs)
    first, last = (np.array(epoch["mixture"]["coarsening_1"]) for epoch in model.history_)
    assert abs(first - last).max() > 1e-4
    assert model.architecture_.space == "pas"


def test_nodes_are_refused():
    with pytest.raises(ValueError, match="embeds graphs and not nodes"):
        DSGASNodeTransformer(space="pas").fit(nx.path_graph(5))
