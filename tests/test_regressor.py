"""DSGASRegressor, and the weights and groups that it shares with the classifier."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import KernelCenterer

from sklearn_dsgas import (
    DSGASClassifier,
    DSGASRegressor,
    DSGASTransformer,
    LabelledKFold,
    Nodes,
    labelled_scorer,
    load,
    save,
)
from sklearn_dsgas.datasets import make_factor_graphs, make_factor_nodes
from sklearn_dsgas.devices import CPU
from sklearn_dsgas.models.last_layer import fit_last_layer, on_device
from sklearn_dsgas.objectives.head import RidgeHead
from sklearn_dsgas.objectives.targets import Classes, Numbers
from tests.helpers import QUICK, node_model

GRAPHS, FACTORS = make_factor_graphs(120, random_state=0, return_X_y=True)
SIZE, HIDDEN = FACTORS[:, 0], np.arange(120) >= 80
GAPPED = np.where(
    HIDDEN[:, None] | (np.arange(120)[:, None] % 3 == [0, 1]), np.nan, FACTORS[:, ::2]
)


@pytest.fixture(scope="module")
def pretrained():
    return FrozenEstimator(DSGASTransformer(**QUICK).fit(GRAPHS))


@pytest.fixture
def model(pretrained):
    return DSGASRegressor(pretrained, max_epochs=2, random_state=0)


def test_several_targets_with_gaps(model, tmp_path):
    predicted = model.fit(GRAPHS, GAPPED).predict(GRAPHS)
    scores = r2_score(FACTORS[HIDDEN, ::2], predicted[HIDDEN], multioutput="raw_values")
    assert scores.min() > 0.7
    known = ~np.isnan(GAPPED)
    expected = np.mean([r2_score(GAPPED[k, j], predicted[k, j]) for j, k in enumerate(known.T)])
    assert model.score(GRAPHS, GAPPED) == pytest.approx(expected)
    assert labelled_scorer("r2")(model, GRAPHS, GAPPED) == pytest.approx(expected)
    save(model, tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(GRAPHS), predicted)


def test_nodes():
    nodes, causes = make_factor_nodes(300, random_state=0, return_X_y=True)
    y = np.where(np.arange(300) < 100, causes[:, 1], np.nan)
    model = DSGASRegressor(max_epochs=2, random_state=0).fit(nodes, y)
    assert model.score(nodes[100:], causes[100:, 1]) > 0.7


def test_the_unit_of_a_target_does_not_matter(model):
    expected = model.fit(GRAPHS, GAPPED).predict(GRAPHS)
    scale, shift = np.array([1e-9, 1e6]), np.array([0, 1e9])
    predicted = model.fit(GRAPHS, GAPPED * scale + shift).predict(GRAPHS)
    np.testing.assert_allclose((predicted - shift) / scale, expected, atol=1e-3)
    np.testing.assert_allclose(model.fit(GRAPHS, np.full(120, -1)).predict(GRAPHS), -1)


def test_targets_as_users_hold_them(model):
    expected = model.fit(GRAPHS, np.where(HIDDEN, np.nan, SIZE)).predict(GRAPHS)
    listed = [None if hidden else size for size, hidden in zip(SIZE, HIDDEN, strict=True)]
    for y in (listed, pd.Series(listed, dtype="Float64"), [v and str(v) for v in listed]):
        np.testing.assert_array_equal(model.fit(GRAPHS, y).predict(GRAPHS), expected)


def test_training_lowers_the_training_loss(model):
    model.set_params(max_epochs=10, learning_rate=1e-3).fit(GRAPHS, FACTORS[:, 1])
    assert model.history_[-1]["train_loss"] < 0.9 * model.history_[0]["train_loss"]


def test_cross_validation(model):
    y = np.where(HIDDEN, np.nan, SIZE)
    assert cross_val_score(model, GRAPHS, y, cv=LabelledKFold(2)).min() > 0.8


def test_the_head_solves_weighted_least_squares():
    rng = np.random.default_rng(0)
    rows, y, weights = rng.normal(size=(30, 4)), rng.normal(size=(30, 1)), rng.random((30, 1))
    x = np.c_[rows, np.ones(30)]
    penalty = np.diag([rows.var(0).sum() / 2] * 4 + [0])
    expected = x @ np.linalg.solve(x.T @ (weights * x) + penalty, x.T @ (weights * y))
    head = RidgeHead.fit(rows, y, weights, C=2.0)
    np.testing.assert_allclose(head(torch.tensor(rows).float())[..., 0], expected, atol=1e-5)


def test_validation_takes_the_kernel_only_for_what_is_not_linear():
    rows = np.random.default_rng(0).normal(size=(300, 3)).astype(np.float32)
    for y, kind in ((rows[:, 0], "linear"), (np.square(rows[:, 0]), "kernel")):
        targets = Numbers.read(y, np.ones(300))
        last = fit_last_layer(rows, targets, 240)
        outputs = (
            on_device(last.coef, last.kernel, CPU)(torch.tensor(rows)).numpy() + last.intercept
        )
        assert (last.kind, r2_score(targets.values, outputs) > 0.98) == (kind, True)


def test_the_kernel_head_is_a_kernel_ridge_regression(monkeypatch):
    monkeypatch.setattr(RidgeHead, "C_GRID", (1.0,))
    monkeypatch.setattr(RidgeHead, "DEFAULT_C", 1.0)
    rng = np.random.default_rng(0)
    rows, new = rng.normal(size=(2, 100, 3)).astype(np.float32)
    y = np.square(rows[:, 0])
    last = fit_last_layer(rows, Numbers.read(y, np.ones(100)), 80)
    centre = KernelCenterer().fit(kernel := rbf_kernel(rows, gamma=last.kernel.gamma))
    reference = KernelRidge(np.trace(centre.transform(kernel)) / 100, kernel="precomputed")
    reference.fit(centre.transform(kernel), y - y.mean())
    expected = reference.predict(centre.transform(rbf_kernel(new, rows, last.kernel.gamma)))
    outputs = on_device(last.coef, last.kernel, CPU)(torch.tensor(new)).numpy() + last.intercept
    np.testing.assert_allclose(outputs[:, 0], expected / y.std(), atol=0.02 / y.std())


@pytest.mark.parametrize("kind", [DSGASRegressor, DSGASClassifier])
def test_weights(pretrained, kind):
    model, y = kind(pretrained, max_epochs=1, random_state=0), 1.0 * (SIZE > 0.5)

    def outputs(y, weights=None):
        fitted = clone(model).fit(GRAPHS, y, sample_weight=weights)
        return getattr(fitted, "decision_function", fitted.predict)(GRAPHS)

    spoilt, unlabelled = np.where(HIDDEN, 1 - y, y), outputs(np.where(HIDDEN, np.nan, y))
    np.testing.assert_allclose(outputs(spoilt, 7.0 * ~HIDDEN), unlabelled, atol=1e-4)
    noise = np.random.default_rng(0).integers(2, size=120)
    assert outputs(noise, 1 + 9 * noise).mean() > outputs(noise).mean() + 0.1


def test_a_series_of_weights_is_joined_by_id():
    nodes = Nodes(nx.path_graph([f"n{i}" for i in range(30)]))
    y, weights = np.arange(30), pd.Series(1.0 * (np.arange(30) < 20), nodes.ids)
    model = DSGASRegressor(node_model(), max_epochs=0, random_state=0)
    expected = model.fit(nodes, y, sample_weight=weights.to_numpy()).predict(nodes)
    model.fit(nodes, y, sample_weight=weights[::-1])
    np.testing.assert_array_equal(model.predict(nodes), expected)


@given(seed=st.integers(0, 10**6), n_groups=st.integers(1, 40), is_class=st.booleans())
def test_no_group_is_on_both_sides_and_every_class_is_trained_on(seed, n_groups, is_class):
    rng, ones = np.random.default_rng(seed), np.ones(80)
    y, groups = np.arange(80) % 4, (n_groups * rng.random(80) ** 3).astype(int)
    targets = Classes.read(y, ones, None, None) if is_class else Numbers.read(y, ones)
    targets, n_train = targets.split(None, groups, 0.2, seed)
    train, validation = np.split(targets.positions, [n_train])
    assert not set(groups[train]) & set(groups[validation])
    assert len(train) >= 32
    assert len(validation) or len(set(groups)) < 10
    assert set(y[train]) == {0, 1, 2, 3}


def test_groups_reach_the_split(model):
    assert model.fit(GRAPHS, SIZE, groups=["one"] * 120).n_iter_ == 0
    assert model.fit(GRAPHS, SIZE, groups=np.arange(120) // 4).n_iter_ == 2


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        ([*SIZE[1:], np.inf], {}, "Row 119 of y holds inf"),
        ([1.5, "<0.1", *SIZE[2:]], {}, "Row 1 of y holds '<0.1'"),
        (np.c_[SIZE, SIZE * np.nan], {}, "Column 1 of y has no values"),
        (SIZE * np.nan, {}, "y has no labels"),
        (SIZE, {"sample_weight": 0.5 - HIDDEN}, "Row 80 of sample_weight is -0.5"),
        (SIZE, {"sample_weight": [1, np.nan] * 60}, "Row 1 of sample_weight is nan"),
        (SIZE, {"sample_weight": [1, 2]}, "sample_weight needs one value for each of 120"),
        (SIZE, {"sample_weight": 0 * SIZE}, "sample_weight is zero"),
        (SIZE, {"groups": [0, None] * 60}, "Row 1 has no group"),
        (SIZE, {"groups": HIDDEN, "validation": HIDDEN}, "Pass one of the two"),
        (SIZE, {"validation": np.arange(120)}, "validation holds all values"),
    ],
)
def test_bad_input_is_named(model, y, settings, message):
    with pytest.raises(ValueError, match=message):
        model.fit(GRAPHS, y, **settings)
