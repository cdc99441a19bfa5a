"""Which labels are missing, and folds and scores that respect that."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, mean_absolute_error, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_dsgas import (
    DSGASClassifier,
    DSGASNodeTransformer,
    Graphs,
    LabelledKFold,
    Nodes,
    labelled_scorer,
    load,
    save,
)
from sklearn_dsgas.datasets import make_factor_graphs
from tests.helpers import communities, graph_model, node_model

GRAPHS, FACTORS = make_factor_graphs(60, random_state=0, return_X_y=True)
TRUTH = (FACTORS[:, :3] > 0.5).astype(int)
GAPS = np.where(np.random.default_rng(0).random(TRUTH.shape) < 0.4, np.nan, TRUTH)
THIRDS = (3 * FACTORS[:, 0]).astype(int) - 1


@pytest.fixture
def model():
    return DSGASClassifier(graph_model(), max_epochs=0, random_state=0)


@pytest.mark.parametrize("convert", [np.array, lambda y: y.astype(float), lambda y: y.astype(str)])
def test_minus_one_beside_several_numbers_is_asked_about(model, convert):
    y = convert(THIRDS)
    for call in (model.fit, lambda X, y: next(LabelledKFold().split(X, y))):
        with pytest.raises(ValueError, match=r"unlabelled=-1 .* unlabelled=None"):
            call(GRAPHS, y)
    assert len(model.set_params(unlabelled=-1).fit(GRAPHS, y).classes_) == 2
    assert len(model.set_params(unlabelled=None).fit(GRAPHS, y).classes_) == 3
    assert model.score(GRAPHS, y) == (model.predict(GRAPHS) == y).mean()


def test_the_marker_is_settled_once_in_fit(model, tmp_path):
    signs = 2 * TRUTH[:, 0] - 1
    save(model.fit(GRAPHS, np.where(np.arange(60) < 5, np.nan, signs)), tmp_path / "model")
    for fitted in (model, load(tmp_path / "model")):
        assert fitted.classes_.tolist() == [-1, 1]
        assert fitted.score(GRAPHS[signs < 0], signs[signs < 0]) > 0.7
    assert sum(len(test) for _, test in LabelledKFold().split(GRAPHS, signs)) == 60
    with pytest.raises(ValueError, match="unlabelled=-1"):
        model.fit(GRAPHS, TRUTH[:, 0]).score(GRAPHS, THIRDS)
    words = np.array(["a", "b"], object)[TRUTH[:, 0]]
    assert model.fit(GRAPHS, words).score(GRAPHS[:2], [model.predict(GRAPHS[0])[0], -1]) == 1


def test_several_labels_may_be_signs(model):
    expected = model.fit(GRAPHS, TRUTH).predict(GRAPHS)
    np.testing.assert_array_equal(
        model.fit(GRAPHS, 2 * TRUTH - 1).predict(GRAPHS), 2 * expected - 1
    )


@pytest.mark.parametrize(("value", "prior"), [(0, 0.5 / 61), (1, 60.5 / 61), (np.nan, 0.5)])
def test_a_label_with_one_value_predicts_its_prior(model, value, prior):
    model.set_params(max_epochs=1).fit(GRAPHS, np.c_[TRUTH[:, 0], np.full(60, value)])
    np.testing.assert_allclose(model.predict_proba(GRAPHS)[:, 1], prior, rtol=1e-5)
    assert roc_auc_score(TRUTH[:, 0], model.predict_proba(GRAPHS)[:, 0]) > 0.9


def test_labels_that_are_indexed_by_id_are_joined(model):
    named = Graphs(GRAPHS, [f"g{i}" for i in range(60)])
    y = pd.Series(TRUTH[:, 0], named.ids).sample(frac=1, random_state=0)
    expected = model.fit(named, TRUTH[:, 0]).predict_proba(named)
    np.testing.assert_array_equal(model.fit(named, y).predict_proba(named), expected)
    shuffled_frame = pd.Series(TRUTH[:, 0], np.random.default_rng(0).permutation(60))
    np.testing.assert_array_equal(model.fit(GRAPHS, shuffled_frame).predict_proba(named), expected)
    with pytest.raises(ValueError, match=r"y\.loc\[X\.ids\]"):
        model.fit(named[:40], y[:40])
    with pytest.raises(ValueError, match=r"y\.loc\[X\.ids\]"):
        next(LabelledKFold().split(named, y))


def test_labels_follow_features_that_were_joined_by_id():
    frame = pd.DataFrame(FACTORS)
    nodes = Nodes(nx.empty_graph(np.random.default_rng(0).permutation(60).tolist()), frame)
    y, model = frame[0] > 0.5, DSGASClassifier(node_model(), max_epochs=0, random_state=0)
    assert (model.fit(nodes, y).predict(nodes) == y.loc[nodes.ids]).mean() > 0.9
    with pytest.raises(ValueError, match=r"y\.loc\[X\.ids\]"):
        model.fit(nodes[:40], y[:40])


@pytest.mark.parametrize(
    "y", [GAPS[:, 0], GAPS, np.arange(60) - 5.0, np.where(GAPS[:, 0] >= 0, FACTORS[:, 0], -1.0)]
)
@pytest.mark.parametrize("groups", [None, np.arange(60) % 13, [f"s{i % 13}" for i in range(60)]])
def test_every_labelled_row_is_tested_once_and_groups_stay_together(y, groups):
    splits = list(LabelledKFold(3, shuffle=True, random_state=0).split(GRAPHS, y, groups))
    labelled = np.flatnonzero(~np.isnan(y).reshape(60, -1).all(1))
    assert sorted(np.concatenate([test for _, test in splits])) == labelled.tolist()
    group = np.arange(60) if groups is None else np.array(groups)
    for train, test in splits:
        assert not {*group[train]} & {*group[test]}
        assert {*group[train], *group[test]} == {*group}


def test_the_scorer_masks_gaps(model):
    proba, known = model.fit(GRAPHS, GAPS).predict_proba(GRAPHS), ~np.isnan(GAPS)
    aucs = [roc_auc_score(TRUTH[rows, j], proba[rows, j]) for j, rows in enumerate(known.T)]
    for estimator in (model, make_pipeline(model)):
        assert labelled_scorer("roc_auc")(estimator, GRAPHS, GAPS) == pytest.approx(np.mean(aucs))
    f1 = f1_score(TRUTH[known], proba[known] > 0.5)
    assert labelled_scorer("f1_micro")(model, GRAPHS, GAPS) == pytest.approx(f1)
    assert labelled_scorer("accuracy")(model, GRAPHS, GAPS) == model.score(GRAPHS, GAPS)
    brier = np.nanmean((proba - GAPS) ** 2, axis=0).mean()
    assert labelled_scorer("neg_brier_score")(model, GRAPHS, GAPS) == pytest.approx(-brier)
    folds = {"cv": LabelledKFold(2, unlabelled=-1), "scoring": labelled_scorer("roc_auc")}
    marked = np.nan_to_num(GAPS, nan=-1)
    assert cross_val_score(model.set_params(unlabelled=-1), GRAPHS, marked, **folds).min() > 0.6


def test_the_scorer_takes_any_estimator():
    ridge, y = Ridge().fit(FACTORS, TRUTH - 1), GAPS - 1
    errors = np.nanmean(abs(ridge.predict(FACTORS) - y), axis=0)
    scorer = labelled_scorer("neg_mean_absolute_error")
    assert scorer(ridge, FACTORS, y) == pytest.approx(-errors.mean())
    ridge, rows = ridge.fit(FACTORS, TRUTH[:, 0] - 1), ~np.isnan(y[:, 0])
    assert -scorer(ridge, FACTORS, y[:, 0]) == mean_absolute_error(
        y[rows, 0], ridge.predict(FACTORS[rows])
    )


def test_the_default_transformer_takes_parameters():
    model = DSGASClassifier(max_epochs=0).set_params(transformer__max_epochs=0, transformer__k=2)
    assert clone(model).get_params()["transformer__k"] == 2
    search = GridSearchCV(model, {"transformer__hidden_size": [3]}, cv=2).fit(GRAPHS, TRUTH[:, 0])
    assert search.best_estimator_.transformer_.get_params().items() >= {
        ("k", 2),
        ("hidden_size", 3),
    }
    graph, y = communities()
    assert model.fit(Nodes(graph), y).transformer_.k == 2
    assert isinstance(model.transformer_, DSGASNodeTransformer)
    with pytest.raises(ValueError, match="Invalid parameter 'kk'"):
        model.set_params(transformer__kk=2)
