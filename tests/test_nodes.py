"""DSGASNodeTransformer: its network, its tasks, and its use in scikit-learn."""

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch_geometric.data import Data

from sklearn_dsgas import DSGASNodeTransformer, LaGraph, Neighbours, Nodes, paper_settings
from sklearn_dsgas.datasets import fetch_nodes
from sklearn_dsgas.evaluation import evaluate_nodes, logistic_accuracy, random_splits
from sklearn_dsgas.features import Encoder, NodeEncoder
from sklearn_dsgas.levels import NodeStore, node_store
from sklearn_dsgas.nn import Seeded, project
from sklearn_dsgas.nn.features import to_features
from sklearn_dsgas.objectives.lagraph import Decoder
from tests.helpers import (
    QUICK,
    assert_same_function,
    assert_same_rows,
    communities,
    generator,
    make_network,
    renumbered,
    whole,
)
from tests.oracle import PlainNetwork

GRAPH, CLASSES = communities()
SETTINGS = {
    "default": QUICK,
    "paper": paper_settings("nodes") | QUICK,
    "autognn": QUICK | {"space": "autognn", "learning_rate": 0.01},
}


@pytest.fixture(scope="module", params=SETTINGS)
def model(request):
    return DSGASNodeTransformer(**SETTINGS[request.param]).fit(GRAPH)


def make_store(graph=GRAPH, enriched=True):
    packed = Nodes(graph).whole
    rng = np.random.default_rng(0)
    encoder = NodeEncoder.fit(packed, rng) if enriched else Encoder.fit(packed, False)
    return NodeStore(encoder.transform(packed), torch.device("cpu"), dtype=torch.float64)


@pytest.mark.parametrize("enriched", [True, False])
@pytest.mark.parametrize("readout", ["nodes", "shared_nodes"])
def test_the_network_equals_stock_layers(readout, enriched):
    batch = whole(make_store(enriched=enriched))
    network = make_network(batch, readout=readout)
    expected = PlainNetwork(network).double()(batch.inputs, GRAPH.edge_index, None, None)
    assert_same_function(network(batch), expected, list(network.parameters()))


def test_blocks_give_the_rows_of_one_pass(model, monkeypatch):
    expected = model.to_module()(GRAPH).detach()
    monkeypatch.setattr(node_store, "BLOCK_SIZE", 50)
    assert len([*make_store().blocks()]) > 5
    assert_same_rows(model.transform(GRAPH), expected)


@given(seed=st.integers(0, 10**6))
def test_rows_follow_their_nodes(model, seed):
    rows, order = model.transform(GRAPH), np.random.default_rng(seed).permutation(90)
    assert_same_rows(model.transform(renumbered(GRAPH, seed)), rows[order])
    assert_same_rows(model.transform(Nodes(GRAPH)[np.r_[order[:9], 0, 0]])[:9], rows[order[:9]])


def test_a_sampled_subgraph_keeps_its_roots_and_their_degrees():
    store, index = make_store(enriched=False), np.array([70, 3, 41])
    batch = store.batch(index)
    assert batch.n_nodes <= 12
    assert_close(
        batch.inputs["attributes"][batch.samples], whole(store).inputs["attributes"][index]
    )
    degrees = np.bincount(GRAPH.edge_index[1])[index]
    np.testing.assert_allclose(batch.degree[batch.samples], degrees, rtol=1e-6)


def test_lagraph_is_reconstruction_plus_invariance():
    batch = whole(make_store(enriched=False))
    network, x = make_network(batch, readout="shared_nodes"), batch.inputs["attributes"]
    with Seeded(generator()):
        head = LaGraph().make_head(network).double()
    z, losses = LaGraph(ratio=0.2).losses(network, head, batch, generator())
    masked = torch.empty(90).double().bernoulli_(0.2, generator=generator()) > 0
    # A masked node gets the mean features, and standardised ones have a mean of zero.
    other = PlainNetwork(network).double()(
        {"attributes": x * ~masked[:, None]}, GRAPH.edge_index, None, None
    )
    errors = (z @ head.weight.T - x / x.square().sum(1).mean().sqrt()).square().sum(-1)
    change = (z - other)[:, masked].square().mean((1, 2)).sqrt()
    assert_close(losses, errors.T + 2 * change, rtol=1e-4, atol=1e-4)


def test_sparse_features_act_as_dense_ones():
    x = sparse.csr_array(np.random.default_rng(0).normal(-0.5, size=(20, 9)).clip(min=0))
    forms = [to_features(m, torch.device("cpu"), torch.float64) for m in (x, x.toarray())]
    with Seeded(generator()):
        decoder, z = Decoder(4, 9).double(), torch.randn(2, 20, 4).double()
    assert_close(*(decoder(z, form) for form in forms))
    assert_close(*(project(form, decoder.weight[None]) for form in forms))


def test_neighbours_is_a_cross_entropy_over_anchors():
    batch = whole(make_store())
    network = make_network(batch, readout="nodes")
    z, losses = Neighbours().losses(network, None, batch, generator())
    looped = torch.eye(90).double().index_put(tuple(GRAPH.edge_index), torch.ones(1).double())
    far = batch.inputs["far"] - batch.inputs["far"].mean(0)
    smoothed = looped / torch.outer(looped.sum(0), looped.sum(0)).sqrt() @ far
    target = (torch.cosine_similarity(smoothed[:, None], smoothed, dim=-1) / 0.1).softmax(1)
    logits = torch.cosine_similarity(z[1][:, None], z[1], dim=-1) / 0.5
    assert_close(losses[:, 1], torch.nn.functional.cross_entropy(logits, target, reduction="none"))


def test_no_tensor_has_edges_times_factors_times_width():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            out = func(*args, **kwargs or {})
            if isinstance(out, torch.Tensor) and out.layout == torch.strided:
                self.size = max(self.size, out.numel())
            return out

    graph = Data(x=GRAPH.x, edge_index=torch.ones(90, 90).nonzero().T)
    with Largest() as largest:
        DSGASNodeTransformer(**QUICK | {"hidden_size": 16}).fit_transform(graph)
    assert graph.num_edges <= largest.size < graph.num_edges * 16


def test_folds_share_one_search_and_beat_the_features(tmp_path):
    pipeline = make_pipeline(
        DSGASNodeTransformer(**QUICK, memory=str(tmp_path)), LogisticRegression()
    )
    ours = cross_val_score(pipeline, Nodes(GRAPH), CLASSES, cv=3).mean()
    assert ours > cross_val_score(LogisticRegression(), GRAPH.x, CLASSES, cv=3).mean() + 0.05
    train, test, y_train, y_test = train_test_split(Nodes(GRAPH), CLASSES, random_state=0)
    grid = GridSearchCV(pipeline, {"logisticregression__alpha": [1, 0.1]}, cv=2).fit(train, y_train)
    assert grid.score(test, y_test) > 0.8
    assert len(list(tmp_path.rglob("output.pkl"))) == 1


def test_a_fitted_model_embeds_another_graph():
    pipeline = make_pipeline(DSGASNodeTransformer(**QUICK), LogisticRegression())
    assert pipeline.fit(GRAPH, CLASSES).score(*communities(seed=1)) > 0.8


def test_labels_and_masks_never_reach_the_search(model):
    marked = GRAPH.clone().update({"y": torch.tensor(CLASSES), "train_mask": torch.ones(90) > 0})
    np.testing.assert_array_equal(clone(model).fit_transform(marked), model.transform(GRAPH))


def test_without_features_or_position_the_role_decides():
    rows = DSGASNodeTransformer(**QUICK, position=False).fit_transform(nx.path_graph(7))
    assert_same_rows(rows, rows[::-1])
    assert abs(rows[0] - rows[3]).max() > 0.1


def test_edges_between_unlike_nodes_are_not_trusted():
    x = GRAPH.x[:, :3].repeat(1, 10) + torch.tensor(np.eye(3)[CLASSES]).repeat(1, 10)
    alike, unlike = (Data(x=x, edge_index=g.edge_index) for g in (GRAPH, renumbered(GRAPH, 0)))
    low, high = (NodeEncoder.fit(Nodes(g).whole, np.random.default_rng(0)) for g in (unlike, alike))
    assert low.neighbour_weight < 0.2 < 0.8 < high.neighbour_weight


def test_the_score_prefers_a_network_with_room():
    model = DSGASNodeTransformer(**QUICK, readout="searched")
    search = GridSearchCV(model, {"hidden_size": [2, 16]}, cv=2).fit(Nodes(GRAPH))
    assert search.best_params_ == {"hidden_size": 16}


def test_the_protocol_chooses_regularisation_on_validation():
    x, (train, validation, test) = GRAPH.x.numpy(), random_splits(90, 0, 1)[0]
    assert sorted([*train, *validation, *test]) == list(range(90))
    assert (len(train), len(validation)) == (9, 9)
    fits = [LogisticRegression(alpha=1 / C).fit(x[train], CLASSES[train]) for C in (1e-3, 10)]
    best = max(fits, key=lambda fit: fit.score(x[validation], CLASSES[validation]))
    found = logistic_accuracy(x, CLASSES, (train, validation, test), (1e-3, 10))
    assert found == best.score(x[test], CLASSES[test])
    assert evaluate_nodes(FunctionTransformer(), x, CLASSES, seeds=[0, 1]).folds.shape == (2, 4)


def test_the_default_on_cora(data_home):
    cora = fetch_nodes("Cora", download_if_missing=False)
    scores = evaluate_nodes(
        DSGASNodeTransformer(), cora.data, cora.target, splits=cora.splits, seeds=[0]
    )
    assert scores.mean > 0.81
