"""Position: communities beside roles, in the graph that was fitted and in no other."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score

from sklearn_dsgas import DSGASClassifier, DSGASNodeTransformer, Nodes, load, save
from sklearn_dsgas.features import spectral
from sklearn_dsgas.features.averaging import row_means
from tests.helpers import QUICK, assert_same_rows, communities

# Stored, because what networkx draws from a seed differs between its releases.
GRAPH = nx.read_adjlist(Path(__file__).with_name("planted_partition.txt"), nodetype=int)
BLOCKS = np.arange(400) // 100
GRAPH = nx.Graph(nx.to_scipy_sparse_array(GRAPH, nodelist=range(400)))
FAST = {"max_epochs": 0, "random_state": 0}


@pytest.fixture(scope="module")
def model():
    return DSGASNodeTransformer(random_state=0).fit(GRAPH)


def agreement(rows):
    return adjusted_rand_score(BLOCKS, KMeans(4, n_init=3, random_state=0).fit_predict(rows))


def shuffled(graph, seed):
    other = nx.Graph()
    other.add_nodes_from(np.random.default_rng(seed).permutation([*graph]).tolist())
    other.add_edges_from(graph.edges)
    return other


def test_k_means_finds_planted_communities(model):
    assert agreement(model.transform(GRAPH)) > 0.9
    assert agreement(DSGASNodeTransformer(**FAST, position=False).fit_transform(GRAPH)) < 0.2


@pytest.mark.parametrize("features", [sparse.eye_array(400), np.eye(400)[::-1], np.ones((400, 1))])
def test_features_that_say_nothing_count_as_none(model, features):
    rows = DSGASNodeTransformer(random_state=0).fit_transform(Nodes(GRAPH, features))
    assert_same_rows(rows, model.transform(GRAPH))


def test_communities_and_roles_are_different_factors(model):
    named = [["community" in name for name in own.follows] for own in model.describe_factors()]
    assert sorted(map(np.mean, named)) == [0, 0, 1]
    scores, factor = model.factor_scores(GRAPH), np.argmax([*map(any, named)])
    explained = pd.DataFrame(scores).groupby(BLOCKS).mean().var(ddof=0).to_numpy()
    assert explained[factor] > 0.7 > 0.1 > np.delete(explained, factor).max()
    np.testing.assert_allclose(np.cov(scores.T, bias=True), np.eye(3), atol=1e-3)


@pytest.mark.parametrize(("n_nodes", "degree"), [(60, 6), (400, 4), (400, 30)])
def test_a_random_graph_has_no_community_factor(n_nodes, degree):
    graph = nx.gnm_random_graph(n_nodes, n_nodes * degree // 2, seed=0)
    assert "community" not in str(DSGASNodeTransformer(**FAST).fit(graph).describe_factors())


def test_the_same_rows_hold_roles():
    graph, hubs = GRAPH.copy(), np.arange(400) % 5 == 0
    for hub in np.flatnonzero(hubs):
        graph.add_edges_from((hub, hub // 100 * 100 + (hub + 7 * i + 1) % 100) for i in range(14))
    rows = DSGASNodeTransformer(**FAST).fit_transform(graph)
    assert cross_val_score(RidgeClassifier(), rows, hubs).mean() > 0.93
    assert agreement(rows) > 0.9


def test_the_order_of_the_nodes_plays_no_part(model):
    other = Nodes(nx.relabel_nodes(shuffled(GRAPH, 0), str))
    rows = DSGASNodeTransformer(random_state=0).fit(other).transform(other.loc[range(400)])
    assert_same_rows(rows, model.transform(GRAPH))


def test_new_nodes_take_their_neighbours_position(model):
    grown = GRAPH.copy()
    grown.add_edges_from([("new", 3), ("new", 40), ("new", 77), ("newer", "new")])
    grown.add_node("alone")
    position = model.model_.encoder.transform(Nodes(grown).whole).inputs["position"]
    np.testing.assert_allclose(position[400:402], [position[[3, 40, 77]].mean(0)] * 2, atol=1e-6)
    assert not position[402].any()
    rows = model.transform(grown)
    assert RidgeClassifier().fit(rows[:400], BLOCKS).predict(rows[400:402]).tolist() == [0, 0]


def test_a_graph_that_changed_a_little_is_recognised(model):
    changed = GRAPH.subgraph(range(20, 400)).copy()
    changed.remove_edges_from([*changed.edges][::8])
    assert len(model.transform(changed)) == 380


@pytest.mark.parametrize(
    "other",
    [
        nx.planted_partition_graph(4, 100, 0.12, 0.01, seed=1),
        nx.relabel_nodes(GRAPH, lambda node: (node + 1) % 400),
        nx.relabel_nodes(GRAPH, "n{}".format),
        nx.complete_graph(400),
        nx.empty_graph(400),
    ],
)
def test_another_graph_is_refused(model, other):
    for method in (model.transform, model.factor_scores):
        with pytest.raises(ValueError, match="position=False"):
            method(nx.Graph(other.edges) if other.edges else other)


def test_by_default_only_graphs_with_no_features_get_position():
    def inputs(graph, **settings):
        return DSGASNodeTransformer(**QUICK, **settings).fit(graph).options_["input"]

    featured, other = communities()[0], nx.path_graph(9)
    assert "position" not in inputs(featured) + inputs(GRAPH, position=False)
    assert "position" in inputs(featured, position=True)
    assert len(DSGASNodeTransformer(**QUICK, position=False).fit(GRAPH).transform(other)) == 9
    with pytest.raises(ValueError, match="enriched"):
        inputs(GRAPH, position=True, features="raw")


def test_the_classifier_uses_position_unless_told_not_to():
    y = np.where(np.arange(400) % 20, np.nan, BLOCKS)
    classifier = DSGASClassifier(max_epochs=2, random_state=0)
    assert classifier.fit(GRAPH, y).score(GRAPH, BLOCKS) > 0.9
    classifier.set_params(transformer__position=False).fit(GRAPH, y)
    assert len(classifier.predict(nx.path_graph(9))) == 9


def test_memory_tells_equal_graphs_with_other_ids_apart(tmp_path):
    for graph in (nx.path_graph(6), nx.path_graph("abcdef")):
        assert len(DSGASNodeTransformer(**FAST, memory=str(tmp_path)).fit_transform(graph)) == 6


def test_a_saved_model_knows_its_graph(tmp_path):
    grid = nx.grid_2d_graph(5, 6)
    fitted = DSGASNodeTransformer(**QUICK).fit(grid)
    save(fitted, tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").transform(grid), fitted.transform(grid))
    with pytest.raises(ValueError, match="another graph"):
        load(tmp_path / "model").transform(nx.path_graph(30))


@given(
    n=st.integers(1, 12), density=st.floats(0, 1), seed=st.integers(0, 99), directed=st.booleans()
)
def test_any_small_graph_is_recognised_and_finite(n, density, seed, directed):
    graph = nx.gnp_random_graph(n, density, seed, directed)
    assert np.isfinite(DSGASNodeTransformer(**FAST, search="none").fit_transform(graph)).all()


def test_smoothing_converges_to_personalised_pagerank(monkeypatch):
    monkeypatch.setattr(spectral, "STEPS", 200)
    walk = row_means(nx.to_scipy_sparse_array(nx.karate_club_graph()))
    x = np.random.default_rng(0).standard_normal((34, 3), np.float32)
    expected = np.linalg.solve(np.eye(34) - spectral.CONTINUATION * walk.toarray(), x)
    np.testing.assert_allclose(spectral._smoothed(x, walk), expected, atol=0.02)


def test_loc_selects_by_id():
    nodes = Nodes(nx.path_graph(["ann", 7, (1, 2), "bob"]))
    assert nodes.loc[["bob", 7, "bob"]].positions.tolist() == [3, 1, 3]
    assert [nodes.loc[one].positions.item() for one in ("ann", "7", 7.0, (1, 2))] == [0, 1, 1, 2]
    assert nodes[2:].loc[pd.Series(["bob"])].ids.tolist() == ["bob"]
    assert Nodes(np.ones((3, 3))).loc[np.array([2, 0])].positions.tolist() == [2, 0]
    assert Nodes(nx.path_graph([7, "7"])).loc[["7", 7]].positions.tolist() == [1, 0]
    with pytest.raises(KeyError, match="'ann'"):
        nodes[2:].loc[["bob", "ann"]]
    with pytest.raises(TypeError, match="mask"):
        nodes.loc[np.ones(4, bool)]
