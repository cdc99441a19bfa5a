"""The factors come from the data, hold one cause each, and can be read."""

from functools import cache, partial

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import special_ortho_group
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch_geometric.data import Data

from sklearn_dsgas import DSGASNodeTransformer, DSGASTransformer, Graphs, Nodes
from sklearn_dsgas.datasets import make_block_graphs, make_factor_graphs, make_factor_nodes
from sklearn_dsgas.evaluation import factor_predictability, specialisation
from sklearn_dsgas.features.rotation import rotation
from sklearn_dsgas.nn.block_map import BlockMap
from tests.helpers import assert_same_rows, generator, graph_model, node_model, random_graphs

# The estimator, the least specialisation by ridge and by neighbours, and a word for each cause.
PLANTED = {
    make_factor_graphs: (DSGASTransformer, 0.8, 0.55, ["size", "triangles", "x = ", "degree"]),
    make_block_graphs: (DSGASTransformer, 0.6, 0.45, ["degree", "group alike", "a", "spread of b"]),
    make_factor_nodes: (DSGASNodeTransformer, 0.6, 0.45, ["x[0]", "neighbours' x[4]", "degree"]),
}


@cache
def fitted_on(make, seed):
    """Return a default fit, and new samples with their causes."""
    model = PLANTED[make][0](random_state=seed).fit(make(random_state=seed).data)
    return model, *make(random_state=seed + 1, return_X_y=True)


@pytest.fixture(params=PLANTED, ids=lambda make: make.__name__)
def planted(request):
    return *fitted_on(request.param, 0), PLANTED[request.param][1:]


def own_factors(scores, causes):
    """Return, for each cause, the factor that follows it most, and their correlation."""
    correlations = abs(np.corrcoef(causes.T, scores.T)[: causes.shape[1], causes.shape[1] :])
    return correlations.argmax(1), correlations.max(1)


@pytest.mark.parametrize("make", PLANTED)
def test_each_block_holds_one_cause_of_new_samples(make):
    by_ridge, by_neighbours = [], []
    for model, X, causes in (fitted_on(make, seed) for seed in range(3)):
        measure = partial(factor_predictability, model.transform(X), causes, model.k)
        by_ridge.append(specialisation(measure()))
        by_neighbours.append(specialisation(measure(n_neighbors=10)))
    assert np.mean(by_ridge) >= PLANTED[make][1]
    assert np.mean(by_neighbours) >= PLANTED[make][2]


def test_each_cause_has_a_factor_that_names_it(planted):
    model, X, causes, (*_, words) = planted
    factors, correlations = own_factors(model.factor_scores(X), causes)
    assert len(set(factors)) == model.k
    assert correlations.min() > 0.75
    described = model.describe_factors(n_measures=5)
    for factor, word in zip(factors, words, strict=True):
        assert any(name.startswith(word) for name in described[factor].follows), described
    assert [own.share for own in described] == sorted(
        (own.share for own in described), reverse=True
    )


def test_a_sample_belongs_to_the_factor_along_which_it_stands_out(planted):
    model, X, *_ = planted
    proba = model.factor_proba(X)
    assert proba.max(1).mean() > 0.45
    assert (proba.argmax(1) == abs(model.factor_scores(X)).argmax(1)).mean() > 0.85


def test_order_and_signs_hold_across_seeds_and_samples():
    new, scores = make_factor_graphs(200, random_state=9).data, []
    for seed in (1, 2):
        graphs = make_factor_graphs(400, random_state=seed).data
        model = graph_model(k=4, random_state=seed).fit(graphs)
        np.testing.assert_allclose(np.cov(model.factor_scores(graphs).T), np.eye(4), atol=0.01)
        scores.append(model.factor_scores(new).T)
    assert np.corrcoef(*scores).diagonal(4).min() > 0.85


@pytest.mark.parametrize("name", ["charge", "mass"])
def test_the_description_names_the_attribute_that_varies(name):
    rng, graphs = np.random.default_rng(0), [nx.cycle_graph(20) for _ in range(60)]
    for graph, level in zip(graphs, rng.normal(size=60), strict=True):
        for attribute in ("charge", "mass"):
            values = rng.normal(level * (attribute == name), 1, 20)
            nx.set_node_attributes(graph, dict(enumerate(values)), attribute)
    X = Graphs.from_networkx(graphs, node_attributes=["charge", "mass"])
    assert f"rises with {name} (+" in str(graph_model(k=1).fit(X).describe_factors()).split(": ")[1]


@pytest.mark.parametrize("column", [1, 3])
def test_a_lone_attribute_of_nodes_is_a_factor_and_chance_is_not(column):
    rng, graph = np.random.default_rng(0), nx.random_regular_graph(10, 1000, seed=0)
    x = rng.normal(size=(1000, 5))
    x[:, column] = rng.random(1000)
    [factor] = node_model(k=1).fit(Nodes(graph, x)).describe_factors(n_measures=1)
    assert [*factor.follows] == [f"x[{column}]"]


def found_in(rows, values):
    return cross_val_score(
        make_pipeline(StandardScaler(), RidgeCV([1, 10, 100])), rows, values
    ).mean()


@pytest.mark.parametrize("k", [1, 2, 3])
def test_a_weak_attribute_is_not_searched_away(k):
    rng, graphs = np.random.default_rng(0), make_factor_graphs(300, random_state=0).data.to_pyg()
    levels = rng.normal(0, 0.15, 300)
    for graph, level in zip(graphs, levels, strict=True):
        graph.x, graph.edge_weight = torch.tensor(rng.normal(level, 1, (graph.num_nodes, 1))), None
    rows = DSGASTransformer(k=k, max_epochs=0, random_state=0).fit_transform(graphs)
    assert found_in(rows, [graph.x.mean().item() for graph in graphs]) > 0.5


@pytest.mark.parametrize("k", [1, 2])
def test_a_weak_attribute_of_nodes_is_not_smoothed_away(k):
    [graph] = Graphs(make_factor_nodes(600, random_state=0).data.whole).to_pyg()
    weak = np.random.default_rng(0).normal(size=600)
    rows = node_model(k=k).fit_transform(Nodes(graph, np.c_[graph.x[:, 4:], weak]))
    assert found_in(rows, weak) > 0.5


@pytest.mark.parametrize(
    "graphs",
    [
        [nx.path_graph(4)],
        [nx.path_graph(n) for n in (2, 5, 9)],
        [nx.cycle_graph(5)] * 40,
        [nx.empty_graph(1)] * 5,
        [nx.cycle_graph(n) for n in range(30, 70)],
    ],
    ids=["one", "three", "equal", "single nodes", "one cause"],
)
@pytest.mark.parametrize("k", [1, 4])
def test_small_and_odd_collections(graphs, k):
    model = DSGASTransformer(k=k, hidden_size=8, n_layers=1, random_state=0).fit(graphs)
    new = [*graphs[:3], nx.petersen_graph()]
    rows = model.transform(new)
    assert abs(rows).max() < 100
    assert_same_rows(model.transform(new[-1:]), rows[-1:])
    np.testing.assert_allclose(model.factor_proba(new).sum(1), 1, atol=1e-5)
    n_found = sum(bool(own.follows) for own in model.describe_factors())
    assert n_found == (model.factor_scores(graphs).std(0) > 0.5).sum()
    assert n_found <= len({len(graph) for graph in graphs}) - 1


def test_factor_size_keeps_the_causes_in_few_columns():
    graphs, causes = make_factor_graphs(200, random_state=0, return_X_y=True)
    model = graph_model(k=4, factor_size=3).fit(graphs)
    assert model.transform(graphs).shape == (200, len(model.get_feature_names_out())) == (200, 12)
    assert factor_predictability(model.transform(graphs), causes, 4).max(0).min() > 0.6
    assert node_model(factor_size=300).fit_transform(nx.path_graph(9)).shape == (9, 600)


def test_the_papers_network_has_no_factors_to_describe():
    model = graph_model(readout="searched").fit(random_graphs(5, 0))
    with pytest.raises(ValueError, match="readout='wide'"):
        model.describe_factors()


def test_a_description_needs_a_measure(graphs):
    with pytest.raises(ValueError, match="n_measures == 0"):
        graph_model().fit(graphs).describe_factors(0)


def test_wide_attributes_are_named_by_their_heaviest_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 60))
    x[:, [7, 8, 9]] += 3 * np.sin(np.arange(400) / 20)[:, None]
    path = torch.tensor(np.array(nx.path_graph(400).to_directed().edges).T)
    first = node_model().fit(Data(x=torch.tensor(x), edge_index=path)).describe_factors()[0]
    assert all(f"x[{j}]" in next(iter(first.follows)) for j in (7, 8, 9))


@given(seed=st.integers(0, 10**6), k=st.integers(2, 4))
def test_the_rotation_undoes_a_mixing(seed, k):
    rng = np.random.default_rng(seed)
    causes, mixing = rng.uniform(-1, 1, (2000, k)) * 3**0.5, special_ortho_group.rvs(k, 1, rng)
    loadings = np.eye(k).repeat(3, axis=0) * rng.uniform(0.5, 1, (3 * k, 1))
    assert abs(mixing @ rotation(causes @ mixing, loadings @ mixing)).max(0).min() > 0.98


@pytest.mark.parametrize("power", [None, 0.4])
def test_a_separated_block_is_uncorrelated_with_the_other_scores(power):
    rng = generator()
    scores = torch.randn(2000, 3, generator=rng)
    scores = torch.linalg.qr(scores - scores.mean(0)).Q * 2000**0.5
    z = scores @ torch.randn(3, 3, 8, generator=rng) + torch.randn(3, 2000, 8, generator=rng)
    blocks = BlockMap(3, 8, 8, separates=True)
    blocks.fit_whitened(z, scores, power, torch.ones(8)) if power else blocks.fit(z, scores)
    for i, block in enumerate(blocks(z, scores)):
        shared = torch.corrcoef(torch.cat([scores, block], dim=1).T)[:3, 3:].abs().amax(1)
        assert shared.round(decimals=1).tolist() == np.eye(3)[i].tolist()
