"""What the labels choose, what then predicts, and how a prediction is explained."""

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score
from torch_geometric.data import Data

from sklearn_dsgas import (
    Architecture,
    DSGASClassifier,
    DSGASRegressor,
    Graphs,
    Nodes,
    Trials,
    load,
    save,
)
from sklearn_dsgas.datasets import make_factor_graphs
from sklearn_dsgas.levels import GraphStore
from sklearn_dsgas.objectives.targets import Classes
from sklearn_dsgas.objectives.validation import calibrate, choose
from tests.helpers import graph_model, node_model

GRAPHS, FACTORS = make_factor_graphs(60, random_state=0, return_X_y=True)


def planted(n_graphs, seed):
    """Return trees whose last five nodes are a house or a ring, and which of the two it is."""
    graphs, y = [], np.arange(n_graphs) % 2
    for i, is_house in enumerate(y):
        tree = nx.barabasi_albert_graph(10 + i % 7, 1, seed=1000 * seed + i)
        graphs.append(nx.disjoint_union(tree, nx.house_graph() if is_house else nx.cycle_graph(5)))
        graphs[-1].add_edge(i % 10, len(tree))
    return Graphs(graphs), y


def signals(hops):
    """Return nodes on a directed ring, whose target is the feature so many nodes before them."""
    x, ring = np.random.default_rng(0).normal(size=(300, 1)), torch.arange(300)
    graph = Data(x=torch.tensor(x), edge_index=torch.stack([ring, (ring + 1) % 300]))
    return Nodes(graph), np.roll(x[:, 0], hops)


@pytest.fixture(scope="module")
def regressor():
    return DSGASRegressor(FrozenEstimator(graph_model().fit(GRAPHS)), max_epochs=2, random_state=0)


@pytest.fixture(scope="module")
def deep():
    nodes, y = signals(hops=4)
    model = DSGASRegressor(node_model(features="raw"), max_epochs=60, random_state=0)
    return model.fit(nodes[:240], y[:240])


def test_the_labels_choose_the_depth_that_they_need(deep):
    nodes, y = signals(hops=0)
    shallow = clone(deep).fit(nodes[:240], y[:240])
    assert shallow.architecture_.settings["n_layers"] < 4 <= deep.architecture_.settings["n_layers"]
    assert deep.trials_["architecture"][np.argmax(deep.trials_["score"])] == (
        deep.architecture_.to_json()
    )


def test_the_network_predicts_what_the_embeddings_cannot(deep, tmp_path):
    nodes, y = signals(hops=4)
    assert deep.score(nodes[240:], y[240:]) > 0.6
    assert deep.predictor_ == min(deep.validation_losses_, key=deep.validation_losses_.get)
    assert deep.describe().startswith("Predicts with the trained network.")
    assert "aggregation_4 " in deep.describe()
    save(deep, tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(nodes), deep.predict(nodes))
    assert (loaded.describe(), loaded.trials_) == (deep.describe(), deep.trials_)
    with pytest.raises(ValueError, match="this model predicts nodes"):
        deep.explain(nodes)


def test_a_rival_must_be_clearly_better_than_the_usual_model():
    usual, noise = np.ones(100), np.resize([0.5, -0.5], 100)
    assert choose({"usual": usual, "rival": usual + noise - 0.03}, "usual") == "usual"
    assert choose({"usual": usual, "rival": usual + noise - 0.1}, "usual") == "rival"


@pytest.mark.parametrize(
    "search", ["none", "darts", "gumbel", *(Trials(sampler=s, n_trials=3) for s in ("tpe", "agnn"))]
)
def test_every_searcher_takes_labels_and_its_result_can_be_reused(regressor, search):
    model = clone(regressor).set_params(search=search).fit(GRAPHS, FACTORS[:, 1])
    assert len(model.trials_.get("score", ())) == getattr(search, "n_trials", 0)
    found = Architecture.from_json(model.architecture_.to_json())
    again = clone(regressor).set_params(search=found).fit(GRAPHS, FACTORS[:, 1])
    assert again.validation_losses_ == model.validation_losses_
    assert np.isfinite([*model.validation_losses_.values()]).all()


@pytest.mark.parametrize("search", ["darts", "gumbel"])
def test_mixtures_follow_the_labels(search):
    nodes, y = signals(hops=1)
    start = {"input": "all", "aggregation_1": "mlp", "dropout": "0.0"}
    start |= {"weights": "own", "skip": "none"}
    blind = Architecture({slot: [option] for slot, option in start.items()}, {"hidden_size": 32})
    model = DSGASRegressor(node_model(features="raw"), search=search, max_epochs=40, random_state=0)
    model.set_params(search__start=blind, search__learning_rate=0.1).fit(nodes, y)
    assert model.architecture_.choices["aggregation_1"] != ("mlp",)


def test_an_architecture_for_other_data_is_refused(regressor):
    model = clone(regressor).set_params(search=regressor.transformer.architecture_)
    with pytest.raises(ValueError, match="With labels, an architecture has one choice"):
        model.fit(GRAPHS, FACTORS[:, 1])


@pytest.mark.parametrize("timeout", [0.5, 3, 60])
def test_a_timeout_caps_the_fit(regressor, timeout, monkeypatch):
    """The clock counts batches, so that the machine's speed plays no part."""
    now, batch = [0], GraphStore.batch
    monkeypatch.setattr("time.monotonic", lambda: len(now))
    monkeypatch.setattr(GraphStore, "batch", lambda *a: now.append(0) or batch(*a))
    model = clone(regressor).set_params(max_epochs=500, timeout=timeout)
    model.fit(GRAPHS, FACTORS[:, 0])
    assert len(now) <= timeout + 10
    assert (model.n_iter_ > 3) == (timeout == 60)
    assert model.score(GRAPHS, FACTORS[:, 0]) > 0.9


@pytest.mark.parametrize("max_epochs", [0, 20])
def test_explain_finds_a_planted_motif(max_epochs, monkeypatch):
    monkeypatch.setattr("sklearn_dsgas.models.selection.DOUBT", 0)
    model = DSGASClassifier(graph_model(hidden_size=32), max_epochs=max_epochs, random_state=0)
    graphs, y = planted(40, seed=1)
    shares = model.fit(*planted(80, seed=0)).explain(graphs)
    assert bool(model.networks_) == bool(max_epochs)
    totals = [own.sum() for own in shares] + model.baseline_
    np.testing.assert_allclose(totals, model.decision_function(graphs), atol=1e-3)
    houses = [own for own, is_house in zip(shares, y, strict=True) if is_house]
    assert np.mean([roc_auc_score(np.arange(len(s)) >= len(s) - 5, s) for s in houses]) > 0.9


def test_explanations_of_several_targets_follow_the_nodes(regressor):
    model, graph = clone(regressor).fit(GRAPHS, FACTORS[:, :2] * 100), GRAPHS.to_pyg()[0]
    backwards = graph.clone().update({"x": graph.x.flip(0)})
    backwards.edge_index = graph.num_nodes - 1 - graph.edge_index
    [shares], [_, others] = model.explain([graph]), model.explain([graph, backwards])
    np.testing.assert_allclose(shares.sum(0) + model.baseline_, *model.predict([graph]), atol=1e-2)
    np.testing.assert_allclose(others[::-1], shares, atol=1e-2)
    assert shares.std(axis=0).min() > 0.1


def test_rare_positives_are_too_little_evidence_to_search_on():
    y = np.arange(1000) % 100 == 0
    rare, even = (Classes.read(t, np.ones(1000), None, None) for t in (y, np.arange(1000) % 2))
    assert (rare.evidence, even.evidence) == (20, 1000)


def test_calibration_recovers_a_rare_class_from_a_network_that_is_too_sure():
    rng = np.random.default_rng(0)
    logits = torch.tensor(rng.normal(-3, 1.5, (20_000, 1, 1)), dtype=torch.float32)
    y = (rng.random((20_000, 1)) < logits[..., 0].sigmoid().numpy()).astype(int)
    targets = Classes(np.arange(len(y)), y, np.ones(y.shape), np.arange(2), None, 0)
    outputs, prior = 4 * logits, targets.HEAD.prior(y, targets.weights)
    assert (calibrate(outputs, targets, prior)(outputs) - logits).abs().mean() < 0.7
