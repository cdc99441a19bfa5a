"""DSGASTransformer as scikit-learn users meet it."""

import inspect
import pickle
import random
import re
import subprocess
import sys
from annotationlib import Format
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from torch_geometric.data import Data
from torch_geometric.nn import ChebConv, TAGConv

import sklearn_dsgas
from sklearn_dsgas import DSGAS, Architecture, DSGASTransformer, SearchSpace, paper_settings
from sklearn_dsgas.datasets import make_factor_graphs
from tests.helpers import QUICK, assert_same_rows, random_graphs, renumbered


@given(seed=st.integers(1, 10**6), directed=st.booleans())
def test_a_row_depends_on_its_graph_alone(fitted, seed, directed):
    graphs = random_graphs(5, seed, directed=directed)
    for graph in graphs:
        graph.x = graph.x.sign()  # Equal nodes, so that sort pooling meets ties.
    rows = fitted.transform(graphs)
    assert np.isfinite(rows).all()
    assert_same_rows(fitted.transform(graphs[::-1])[::-1], rows)
    assert_same_rows(fitted.transform(graphs[2:3]), rows[2:3])
    assert_same_rows(fitted.transform([renumbered(graph, seed) for graph in graphs]), rows)


def test_a_seed_gives_one_model_in_threads_too_and_leaves_global_state_alone(graphs):
    def states():
        numpy_state = pickle.dumps(np.random.get_state())  # noqa: NPY002
        return random.getstate(), numpy_state, torch.get_rng_state().tolist()

    def rows(seed):
        space = SearchSpace(layers={"tag": TAGConv})
        settings = QUICK | {"random_state": seed, "space": space, "pretext": "graphcl"}
        return DSGASTransformer(**settings).fit_transform(graphs)

    before = states()
    with ThreadPoolExecutor(3) as pool:
        first, second, other, _ = pool.map(rows, [0, 0, 1, None])
    np.testing.assert_array_equal(first, second)
    assert abs(first - other).max() > 0.1
    assert states() == before


def test_pickle_and_clone(fitted, graphs):
    rows = fitted.transform(graphs)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(graphs), rows)
    with pytest.raises(NotFittedError):
        clone(fitted).transform(graphs)
    np.testing.assert_array_equal(clone(fitted).fit_transform(graphs), rows)


def test_labels_never_reach_the_search(fitted, graphs):
    labelled = [graph.clone().update({"y": torch.tensor([i])}) for i, graph in enumerate(graphs)]
    rows = clone(fitted).fit_transform(labelled, np.arange(len(graphs)))
    np.testing.assert_array_equal(rows, fitted.transform(graphs))


def test_fitted_state(fitted, graphs):
    assert fitted.n_iter_ == 2
    assert fitted.history_[-1].keys() >= {"train_loss", "search_loss", "mixture"}
    for slot, mixture in fitted.mixture_.items():
        np.testing.assert_allclose(mixture.sum(1), 1, atol=1e-6)
        chosen = [fitted.options_[slot][i] for i in mixture.argmax(1)]
        table = re.sub(r"\(.*?\)", "", str(fitted.architecture_))
        assert [slot, *chosen] in [line.split() for line in table.splitlines()]
    proba = fitted.factor_proba(graphs)
    assert proba.shape == (40, 2)
    assert proba.std(0).min() > 0
    np.testing.assert_allclose(proba.sum(1), 1, atol=1e-6)


def test_output_is_centred_with_unit_scale_and_named_blocks(fitted, graphs):
    frame = clone(fitted).set_output(transform="pandas").fit_transform(graphs)
    assert frame.shape[1] == 2 * (72 if fitted.readout == "wide" else 8)
    assert frame.columns[frame.shape[1] // 2] == "factor1_0"
    assert frame.to_numpy().std() == pytest.approx(1, abs=0.2)
    assert frame.mean().abs().max() < 0.3


def test_grid_search_over_k_in_processes():
    bunch = make_factor_graphs(60, random_state=0)
    pipeline = Pipeline([("dsgas", DSGASTransformer(**QUICK)), ("svm", SVC())])
    grid = {"dsgas__k": [1, 2], "dsgas__search__temperature": [0.5]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(bunch.data, bunch.target)
    assert search.best_score_ > 0.7
    assert search.best_estimator_["dsgas"].search.temperature == 0.5
    assert DSGASTransformer().set_params(search__routing=True).search.temperature == 0.2


def test_score_needs_no_labels_and_prefers_a_network_with_room():
    graphs = make_factor_graphs(120, random_state=0).data
    search = GridSearchCV(DSGASTransformer(**QUICK), {"hidden_size": [1, 16]}, cv=2).fit(graphs)
    assert search.best_params_ == {"hidden_size": 16}


@pytest.mark.parametrize("readout", ["wide", "searched"])
def test_search_moves_the_mixtures_and_none_does_not(graphs, readout):
    def movement(search):
        first, last = DSGASTransformer(**QUICK, readout=readout, search=search).fit(graphs).history_
        return max(
            abs(np.subtract(last["mixture"][s], m)).max() for s, m in first["mixture"].items()
        )

    assert movement("none") == 0
    assert movement("dsgas") > 0.002


def test_an_architecture_is_trained_as_it_is(fitted, graphs):
    architecture = Architecture.from_json(fitted.architecture_.to_json())
    model = clone(fitted).set_params(search=architecture).fit(graphs)
    assert model.architecture_ == fitted.architecture_
    assert all(np.isin(mixture, (0, 1)).all() for mixture in model.mixture_.values())
    assert len(model.options_["aggregation_1"]) <= 2
    with pytest.raises(ValueError, match=r"has 2 factors .* give 3 factors"):
        model.set_params(k=3).fit(graphs)


def test_a_narrowed_pool_with_a_layer_of_ones_own(graphs):
    space = SearchSpace(aggregations=["mlp"], layers={"cheb": partial(ChebConv, K=2)})
    model = DSGASTransformer(**QUICK, space=space, features="raw").fit(graphs)
    assert model.options_["aggregation_2"] == ("mlp", "cheb")
    graph = max(graphs, key=lambda graph: graph.num_edges)
    with_edges, without = pickle.loads(pickle.dumps(model)).transform([graph, Data(x=graph.x)])
    assert abs(with_edges - without).max() > 0.01


def test_the_ablations_all_differ(graphs):
    rows = set()
    for without in (None, "contrast", "routing", "factors"):
        settings = paper_settings(without=without) | {"max_epochs": 2, "random_state": 0}
        model = DSGASTransformer(**settings).fit(graphs)
        rows.add(model.transform(graphs).tobytes())
        assert np.allclose(model.factor_proba(graphs), 1 / model.k) != model.search.routing
    assert len(rows) == 4


def test_structure_alone_tells_a_hexagon_from_two_triangles():
    graphs = [nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))]
    hexagon, triangles = DSGASTransformer(**QUICK).fit_transform(graphs)
    assert abs(hexagon - triangles).mean() > 0.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 0}, "'k' parameter .* Got 0"),
        ({"search": "best"}, "'search' parameter .*'dsgas'"),
        ({"search": DSGAS(temperature=0)}, "'temperature' parameter of DSGAS"),
        ({"search": DSGAS(augmentations=["noise"])}, "'augmentations' .*'weights'"),
        ({"space": SearchSpace(aggregations=[])}, "'aggregations' .*'gcn'"),
        ({"space": SearchSpace(layers={"tag": TAGConv(8, 8)})}, "must build a layer"),
        ({"max_epochs": "all"}, "'max_epochs' parameter"),
        ({"device": "cuda:99"}, "Can't use device='cuda:99'"),
    ],
)
def test_bad_parameters_are_named(graphs, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        DSGASTransformer(**settings).fit(graphs)


@pytest.mark.parametrize("name", sorted(set(sklearn_dsgas.__all__) - {"__version__"}))
def test_every_public_signature_can_be_inspected(name):
    public = getattr(sklearn_dsgas, name)
    methods = inspect.getmembers(public, lambda m: inspect.isfunction(m) or inspect.ismethod(m))
    for function in (public, *(method for key, method in methods if key[0] != "_")):
        # Evaluating raises a NameError if an optional library's name is not in quotes.
        written = inspect.signature(function, annotation_format=Format.STRING)
        assert [*inspect.signature(function).parameters] == [*written.parameters]


def test_importing_loads_nothing_optional():
    code = (
        "import sys, sklearn.base, skorch; before = set(sys.modules); import sklearn_dsgas;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sklearn_dsgas" in loaded
    assert not {"torch_geometric", "networkx", "pandas", "rdkit", "matplotlib"} & set(loaded)
