"""DSGASClassifier, and cross-validation with few labels."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from sklearn_dsgas import (
    DSGASClassifier,
    DSGASNodeTransformer,
    DSGASTransformer,
    LabelledKFold,
    Nodes,
    load,
    save,
)
from sklearn_dsgas.datasets import make_factor_graphs
from sklearn_dsgas.levels import GraphStore
from sklearn_dsgas.objectives.head import LogisticHead
from sklearn_dsgas.objectives.targets import Classes
from tests.helpers import QUICK, communities

GRAPHS, FACTORS = make_factor_graphs(120, random_state=0, return_X_y=True)
BINARY, THIRDS = (FACTORS[:, 1] > 0.5).astype(int), (3 * FACTORS[:, 0]).astype(int)
HIDDEN = np.arange(120) >= 60


@pytest.fixture(scope="module")
def pretrained():
    return DSGASTransformer(**QUICK).fit(GRAPHS)


@pytest.fixture
def model(pretrained):
    return DSGASClassifier(pretrained, unlabelled=-1, max_epochs=3, random_state=0)


def hide(y, marker=-1):
    return [marker if hidden else label for label, hidden in zip(y, HIDDEN, strict=True)]


@pytest.mark.parametrize("y", [BINARY, THIRDS, np.array(["s", "m", "large"])[THIRDS]])
def test_classes(model, y, tmp_path):
    model.fit(GRAPHS, hide(y))
    proba, logits = model.predict_proba(GRAPHS), model.decision_function(GRAPHS)
    np.testing.assert_array_equal(model.classes_, np.unique(y))
    np.testing.assert_allclose(proba.sum(1), 1)
    chosen = (logits > 0).astype(int) if len(model.classes_) == 2 else logits.argmax(1)
    np.testing.assert_array_equal(model.predict(GRAPHS), model.classes_[chosen])
    assert (model.predict(GRAPHS) == y)[HIDDEN].mean() > 0.7
    assert model.score(GRAPHS, hide(y)) == (model.predict(GRAPHS) == y)[~HIDDEN].mean()
    save(model, tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(GRAPHS), proba)
        np.testing.assert_array_equal(copy.predict(GRAPHS), model.predict(GRAPHS))
        assert (copy.history_, copy.max_epochs) == (model.history_, 3)


@pytest.mark.parametrize(
    ("y", "marker"),
    [
        (np.array(hide(BINARY), float), -1),
        (np.array(hide(BINARY), object), -1),
        (hide(BINARY, np.nan), -1),
        (pd.Series(hide(BINARY, None), dtype="Int64"), -1),
        (pd.Series(hide(np.array(["a", "b"])[BINARY], None), dtype="string"), -1),
        (hide(np.array(["a", "b"])[BINARY], "?"), "?"),
        (hide(np.array(["None", "nan"])[BINARY], np.nan), -1),
        (np.array(hide(np.array(["a", "b"])[BINARY])), "auto"),
        (hide(BINARY), -1.0),
        (hide(2 * BINARY - 1, 0), 0),
        (hide(2 * BINARY - 1, None), None),
    ],
)
def test_every_way_to_mark_a_missing_label(model, y, marker):
    expected = model.set_params(max_epochs=0).fit(GRAPHS, hide(BINARY)).predict_proba(GRAPHS)
    model.set_params(unlabelled=marker).fit(GRAPHS, y)
    np.testing.assert_array_equal(model.predict_proba(GRAPHS), expected)
    assert model.score(GRAPHS, y) > 0.8


def test_several_labels_with_gaps(model):
    truth = (FACTORS[:, :3] > 0.5).astype(int)
    y = np.where(HIDDEN[:, None], -1, truth)
    y[:10, 0] = -1
    model.fit(GRAPHS, y)
    assert (model.predict(GRAPHS) == truth)[HIDDEN].mean(0).min() > 0.75
    assert model.predict_proba(GRAPHS).sum(1).max() > 2
    right = ((model.predict(GRAPHS) == y) | (y < 0)).all(1)
    assert model.score(GRAPHS, y) == right[~HIDDEN].mean()


@pytest.mark.parametrize("y", [BINARY, THIRDS])
def test_the_head_is_a_logistic_regression(pretrained, y):
    rows = pretrained.transform(GRAPHS)
    head = LogisticHead.fit(rows, y[:, None], np.ones((120, 1)), C=4.0)
    reference = LogisticRegression(alpha=rows.var(0).sum() / 4, tol=1e-8, max_iter=999).fit(rows, y)
    logits = head(rows)[:, 0]
    proba = (logits if y.max() > 1 else torch.cat([0 * logits, logits], dim=1)).softmax(-1)
    np.testing.assert_allclose(proba, reference.predict_proba(rows), atol=0.01)


def test_labels_leave_the_transformer_as_it_was(model, pretrained):
    rows = pretrained.transform(GRAPHS)
    for transformer in (model.fit(GRAPHS, THIRDS).transformer_, pretrained):
        np.testing.assert_array_equal(transformer.transform(GRAPHS), rows)


def test_training_that_only_harms_stops_early_and_is_not_used(model):
    expected = model.set_params(max_epochs=0).fit(GRAPHS, THIRDS).predict_proba(GRAPHS)
    model.set_params(max_epochs=50, patience=1, learning_rate=30.0).fit(GRAPHS, THIRDS)
    assert (model.n_iter_ < 5, model.predictor_) == (True, "embeddings")
    np.testing.assert_array_equal(model.predict_proba(GRAPHS), expected)


@pytest.mark.parametrize("pretrain", [True, False])
def test_training_touches_only_labelled_samples(model, pretrain, monkeypatch):
    stored, init = [], GraphStore.__init__
    monkeypatch.setattr(GraphStore, "__init__", lambda *a: init(*a) or stored.append(len(a[0])))
    model.set_params(pretrain=pretrain).fit(GRAPHS, hide(BINARY))
    assert set(stored) == {60}
    assert model.transformer_.n_iter_ == (2 if pretrain else 0)


def test_an_unfitted_transformer_is_pretrained_on_all(model):
    expected = model.fit(GRAPHS, hide(BINARY)).predict_proba(GRAPHS)
    again = clone(model).fit(iter(GRAPHS.to_pyg()), hide(BINARY))
    np.testing.assert_array_equal(again.predict_proba(GRAPHS), expected)


def test_the_validation_part_is_stratified_or_given(model):
    y = np.repeat([0, 1, 2, -1], [40, 10, 1, 69])
    targets, n_train = Classes.read(y, np.ones(120), -1, None).split(
        None, np.arange(120), 0.2, seed=0
    )
    assert np.bincount(y[targets.positions[n_train:]], minlength=3).tolist() == [8, 2, 0]
    assert model.fit(GRAPHS, y).classes_.tolist() == [0, 1, 2]
    targets, n_train = Classes.read(y, np.ones(120), -1, None).split(
        [45, 3, 99], np.arange(120), 0.2, seed=0
    )
    assert targets.positions[n_train:].tolist() == [3, 45]
    with pytest.raises(ValueError, match="all labels of class 2"):
        model.fit(GRAPHS, y, validation=y == 2)


def test_class_weight_favours_the_rare_class(model):
    y = (np.random.default_rng(0).random(120) < 0.15).astype(int)
    plain = model.fit(GRAPHS, y).predict_proba(GRAPHS)[:, 1].mean()
    weighted = model.set_params(class_weight="balanced").fit(GRAPHS, y).predict_proba(GRAPHS)
    assert weighted[:, 1].mean() > plain + 0.1


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (2 * BINARY - 1, "only one class, 1.* pass unlabelled=None"),
        (np.full(120, -1), "no labels"),
        (FACTORS[:, 0], "continuous"),
        (BINARY[1:], "inconsistent numbers"),
        (np.c_[BINARY, THIRDS], "Column 1 of y must hold 0 and 1"),
    ],
)
def test_bad_targets_are_explained(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(GRAPHS, y)


def test_cross_validation_tests_on_labelled_rows_only(model, pretrained):
    y, frozen = (
        np.array(hide(BINARY, np.nan)),
        model.set_params(transformer=FrozenEstimator(pretrained)),
    )
    for train, test in LabelledKFold(3, shuffle=True, random_state=0).split(GRAPHS, y):
        assert not HIDDEN[test].any()
        assert sorted([*train, *test]) == list(range(120))
    assert cross_val_score(frozen, GRAPHS, y, cv=LabelledKFold(3), scoring="roc_auc").min() > 0.85


def test_nodes_get_their_own_transformer():
    graph, y = communities()
    model = DSGASClassifier(max_epochs=2, random_state=0)
    model.fit(Nodes(graph), np.where(np.arange(90) % 3, None, y))
    assert isinstance(model.transformer_, DSGASNodeTransformer)
    assert model.n_iter_ == 2
    assert model.score(Nodes(graph)[1::3], y[1::3]) > 0.85
