"""A few nodes' rows come from one pass over the graph, and are never stale."""

import pickle
from copy import deepcopy

import numpy as np
import pytest
from sklearn.base import clone

from sklearn_dsgas import DSGASClassifier, DSGASNodeTransformer, Nodes
from sklearn_dsgas.levels import NodeLevel
from tests.helpers import QUICK, communities

GRAPH, CLASSES = communities()
FEATURES = np.random.default_rng(0).normal(size=(90, 5)).astype(np.float32)
NODES = Nodes(GRAPH, FEATURES)


@pytest.fixture
def model():
    return DSGASNodeTransformer(**QUICK | {"max_epochs": 0}).fit(NODES)


@pytest.fixture
def passes(monkeypatch):
    calls, apply = [], NodeLevel.apply
    monkeypatch.setattr(NodeLevel, "apply", lambda *args: calls.append(0) or apply(*args))
    return calls


def test_parts_of_a_graph_take_one_pass(model, passes):
    first, second = model.transform(NODES[[7, 3, 7]]), model.transform(Nodes(GRAPH, FEATURES)[50:])
    model.transform(NODES)
    assert len(passes) == 1
    rows = deepcopy(model).transform(NODES)
    np.testing.assert_array_equal(np.r_[first, second], rows[np.r_[7, 3, 7, 50:90]])


def test_a_classifier_has_its_predictions_after_fit(model, passes):
    classifier = DSGASClassifier(model, max_epochs=1, random_state=0).fit(NODES, CLASSES)
    passes.clear()
    few = classifier.predict_proba(NODES[4:9])
    assert not passes
    np.testing.assert_array_equal(few, deepcopy(classifier).predict_proba(NODES)[4:9])


def test_each_method_and_classifier_gets_its_own_result(model):
    heads = [DSGASClassifier(model, max_epochs=0).fit(NODES, y) for y in (CLASSES, CLASSES[::-1])]
    calls = [model.transform, model.factor_proba, model.factor_scores]
    for call in [*calls, *(head.predict_proba for head in heads), *calls]:
        np.testing.assert_array_equal(
            call(NODES[:5]), getattr(deepcopy(call.__self__), call.__name__)(NODES)[:5]
        )


def test_changes_to_the_features_or_to_a_result_do_no_harm(model):
    nodes = Nodes(GRAPH, features := FEATURES.copy())
    before = model.transform(nodes[:5]).copy()
    model.transform(nodes[:5])[:] = 0
    np.testing.assert_array_equal(model.transform(nodes[:5]), before)
    features[:, 0] = 0
    np.testing.assert_array_equal(model.transform(nodes[:5]), deepcopy(model).transform(nodes)[:5])
    assert abs(model.transform(nodes[:5]) - before).max() > 0.01


def test_a_new_fit_and_a_pickle_keep_no_rows(model):
    model.transform(NODES)
    size = len(pickle.dumps(model))
    model.transform(NODES[:5])
    assert len(pickle.dumps(model)) == size
    model.set_params(random_state=5).fit(NODES)
    np.testing.assert_array_equal(model.transform(NODES[:5]), clone(model).fit_transform(NODES)[:5])


def test_rows_past_the_limit_are_not_kept(model, passes, monkeypatch):
    monkeypatch.setattr("sklearn_dsgas.models.row_cache.MAX_VALUES", 100)
    np.testing.assert_array_equal(model.transform(NODES[:5]), model.transform(NODES[:5]))
    assert len(passes) == 2
