"""The measuring tools against scikit-learn's own."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from sklearn_dsgas.evaluation import (
    evaluate_graphs,
    factor_predictability,
    factor_similarity,
    folds,
    specialisation,
)

X, y = make_classification(90, 12, n_informative=4, flip_y=0.1, random_state=0)
CS = (0.1, 1, 100)


@pytest.mark.parametrize("strict", [False, True])
def test_the_protocols_equal_a_nested_grid_search(strict):
    scores = evaluate_graphs(PCA(3), X, y, seeds=[0, 1], n_folds=3, Cs=CS, strict=strict)
    svm = GridSearchCV(SVC(), {"C": CS})
    model, rows = (make_pipeline(PCA(3), svm), X) if strict else (svm, PCA(3).fit_transform(X))
    expected = [cross_val_score(model, rows, y, cv=folds(y, seed, 3)) for seed in (0, 1)]
    np.testing.assert_allclose(scores.folds, expected)
    assert scores.std == pytest.approx(abs(expected[0].mean() - expected[1].mean()) / 2)


def test_cka_is_one_for_a_rotation_and_near_zero_for_noise():
    rng = np.random.default_rng(0)
    block, noise = rng.normal(size=(2, 2000, 4))
    rotated = 3 * block @ np.linalg.qr(rng.normal(size=(4, 4))).Q + 5
    similarity = factor_similarity(np.hstack([block, rotated, noise]), 3)
    assert similarity[0] == pytest.approx([1, 1, 0], abs=0.01)


def test_specialisation_tells_separate_blocks_from_copies():
    factors = np.random.default_rng(0).uniform(size=(300, 3))
    assert specialisation(factor_predictability(factors[:, ::-1], factors, 3)) > 0.95
    assert specialisation(factor_predictability(np.tile(factors, 3), factors, 3)) < 0.01
