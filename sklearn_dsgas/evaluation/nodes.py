"""The paper's protocol for node classification (appendix C.1)."""

import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from sklearn_dsgas.evaluation.scores import Scores, seeded
from sklearn_dsgas.graphs import Matrix, NodesLike

if TYPE_CHECKING:
    import pandas as pd

C_GRID = (0.01, 0.1, 1, 10, 100)

Split = Sequence[np.ndarray]
"""Training, validation and test positions."""


def evaluate_nodes(
    transformer: BaseEstimator,
    X: NodesLike,
    y: ArrayLike,
    *,
    splits: Sequence[Split] = (),
    seeds: Iterable[int] = range(5),
    splits_per_seed: int = 4,
) -> Scores:
    """Score a transformer by the accuracy of logistic regression on its node embeddings.

    The transformer is fitted on the whole graph, without labels, once for each seed.

    Parameters
    ----------
    transformer : scikit-learn transformer
        It is cloned for each fit, and every ``random_state`` in it is set to the seed.
    X : Nodes
    y : array-like of shape (n_nodes,)
    splits : sequence of (train, validation, test), optional
        Public splits, as from `fetch_nodes`; each fit is scored on all of them. By default,
        random splits of 10%, 10% and 80%, as LaGraph (Xie et al. 2022) draws them.
    seeds : iterable of int, default=range(5)
    splits_per_seed : int, default=4
        The number of random splits that each fit is scored on: 20 in all, by default.

    Returns
    -------
    Scores
    """
    labels, scores = np.asarray(y), []
    for seed in seeds:
        Z = seeded(transformer, seed).fit_transform(X)
        own = splits or random_splits(len(labels), seed, splits_per_seed)
        scores.append([logistic_accuracy(Z, labels, split) for split in own])
    return Scores(np.array(scores))


def random_splits(n_nodes: int, seed: int, n_splits: int) -> list[Split]:
    """Return random splits into 10% for training, 10% for validation and 80% for testing."""
    rng, tenth = np.random.default_rng(seed), n_nodes // 10
    return [np.split(rng.permutation(n_nodes), [tenth, 2 * tenth]) for _ in range(n_splits)]


def logistic_accuracy(
    Z: "Matrix | pd.DataFrame", y: np.ndarray, split: Split, Cs: Sequence[float] = C_GRID
) -> float:
    """Return the test accuracy of the logistic regression that does best on validation.

    Parameters
    ----------
    Z : array or sparse matrix of shape (n_nodes, n_features)
    y : ndarray of shape (n_nodes,)
    split : (train, validation, test)
    Cs : sequence of float, default=C_GRID
        In rising order; each fit starts from the one before, and ties go to the first.

    Returns
    -------
    float
    """
    Z = Z.to_numpy() if hasattr(Z, "to_numpy") else Z
    train, validation, test = ((Z[part], y[part]) for part in split)
    model, best, accuracy = LogisticRegression(warm_start=True), -1.0, 0.0
    for C in Cs:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.set_params(alpha=1 / C).fit(*train)
        if (score := model.score(*validation)) > best:
            best, accuracy = score, model.score(*test)
    return accuracy
