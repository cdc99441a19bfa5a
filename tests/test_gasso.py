"""The weights that GASSO learns for edges."""

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from torch_geometric.data import Data

from sklearn_dsgas import DSGASClassifier, DSGASNodeTransformer, DSGASTransformer, Nodes
from tests.helpers import assert_same_rows, renumbered

CLASSES = np.arange(150) % 3


def noisy(seed):
    """Return a graph in which a third of the edges join unlike classes."""
    rng = np.random.default_rng(seed)
    adjacency = np.triu(rng.random((150, 150)) < np.where(CLASSES[:, None] == CLASSES, 0.1, 0.025))
    x = 2.5 * np.eye(3, 8)[CLASSES] + rng.normal(size=(150, 8))
    edges = np.array(((adjacency | adjacency.T) & ~np.eye(150, dtype=bool)).nonzero())
    return Data(x=torch.tensor(x).float(), edge_index=torch.tensor(edges))


@pytest.fixture(scope="module", params=[{}, {"features": "raw", "readout": "searched"}], ids=str)
def model(request):
    settings = {"k": 1, "hidden_size": 16, "max_epochs": 15, "random_state": 0} | request.param
    return DSGASNodeTransformer(search="gasso", **settings).fit(noisy(0))


@pytest.mark.parametrize("seed", [0, 1], ids=["fitted", "unseen"])
def test_edges_between_classes_count_less(model, seed):
    graph = noisy(seed)
    (source, target), weights = graph.edge_index.numpy(), model.edge_weights(graph)
    assert weights.nnz == graph.num_edges
    assert roc_auc_score(CLASSES[source] == CLASSES[target], weights[source, target]) > 0.75


def test_rows_come_from_the_weighted_graph(model):
    graph, encoder = Nodes(noisy(1)).whole, model.model_.encoder
    source, target = graph.edges
    codes = encoder.encoder.transform(graph).inputs[encoder.layout.nearest.name]
    codes = codes @ encoder.basis - encoder.centre
    codes /= np.linalg.norm(codes, axis=1, keepdims=True)
    expected = 2 / (1 + np.exp(-(codes[source] * codes[target]) @ encoder.slope - encoder.shift))
    assert_same_rows(model.edge_weights(noisy(1))[source, target], expected)
    assert_same_rows(encoder.transform(graph).weights, expected)
    assert_same_rows(model.to_module()(noisy(1)).detach(), model.transform(noisy(1)))


def test_without_the_penalty_edges_stay_as_they_are(model):
    plain = clone(model).set_params(search__smoothness=0, max_epochs=2).fit(noisy(0))
    assert_same_rows(plain.edge_weights(noisy(0)).data, 1)
    darts = clone(plain).set_params(search="darts")
    assert_same_rows(plain.transform(noisy(0)), darts.fit_transform(noisy(0)))


def test_weights_follow_the_nodes(model):
    weights, some = model.edge_weights(noisy(0)).toarray(), [7, 1, 4, 10, 100]
    assert_same_rows(model.edge_weights(Nodes(noisy(0))[some]).toarray(), weights[some][:, some])
    other = model.edge_weights(renumbered(noisy(0), 0))
    assert_same_rows(np.sort(other.data), np.sort(weights[weights > 0]))


def test_a_graph_without_edges_has_no_weights(model):
    graph = Data(x=noisy(0).x, edge_index=torch.empty(2, 0, dtype=torch.long))
    assert model.edge_weights(graph).nnz == 0
    assert np.isfinite(clone(model).set_params(max_epochs=1).fit_transform(graph)).all()


def test_a_classifier_takes_the_weights_from_its_transformer(model):
    classifier = DSGASClassifier(model, search="none", max_epochs=2).fit(noisy(0), CLASSES)
    assert classifier.score(noisy(1), CLASSES) > 0.8
    with pytest.raises(ValueError, match="transformer=DSGASNodeTransformer"):
        DSGASClassifier(model, search="gasso").fit(noisy(0), CLASSES)


def test_errors_name_the_way_out(graphs):
    with pytest.raises(ValueError, match="use it on nodes"):
        DSGASTransformer(search="gasso").fit(graphs)
    with pytest.raises(ValueError, match="Fit it with search='gasso'"):
        DSGASNodeTransformer(max_epochs=0).fit(noisy(0)).edge_weights(noisy(0))
