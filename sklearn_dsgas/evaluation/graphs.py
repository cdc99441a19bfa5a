"""The paper's protocol for graph classification (appendix C.1), and a stricter one."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils import _safe_indexing

from sklearn_dsgas.evaluation.scores import Scores, seeded
from sklearn_dsgas.graphs import GraphsLike

C_GRID = (0.001, 0.01, 0.1, 1, 10, 100, 1000)
"""The values of C that GraphCL (You et al. 2020) chooses among."""

Split = tuple[np.ndarray, np.ndarray]


def evaluate_graphs(
    transformer: BaseEstimator,
    X: GraphsLike,
    y: ArrayLike,
    *,
    seeds: Iterable[int] = range(5),
    strict: bool = False,
    n_folds: int = 10,
    Cs: Sequence[float] = C_GRID,
) -> Scores:
    """Score a transformer by the accuracy of an RBF SVM on its embeddings.

    The transformer is fitted on all graphs, without labels. The SVM is cross-validated,
    and its C is chosen by 5 further folds inside each training part.

    Parameters
    ----------
    transformer : scikit-learn transformer
        It is cloned for each fit, and every ``random_state`` in it is set to the seed.
    X : collection of n_graphs graphs
    y : array-like of shape (n_graphs,)
    seeds : iterable of int, default=range(5)
        Each seeds one fit and one split into folds.
    strict : bool, default=False
        Refit the transformer inside each fold, so that it never sees the test graphs.
    n_folds : int, default=10
    Cs : sequence of float, default=C_GRID
        ``[1]`` gives a default ``SVC()``.

    Returns
    -------
    Scores
    """
    y, scores = np.asarray(y), []
    for seed in seeds:
        model, splits = seeded(transformer, seed), folds(y, seed, n_folds)
        if not strict:
            scores.append(svm_accuracies(model.fit_transform(X), y, splits, Cs))
            continue
        fitted = (clone(model).fit(_safe_indexing(X, train)) for train, _ in splits)
        pairs = zip(fitted, splits, strict=True)
        scores.append(
            np.concatenate([svm_accuracies(m.transform(X), y, [s], Cs) for m, s in pairs])
        )
    return Scores(np.array(scores))


def folds(y: ArrayLike, seed: int, n_folds: int = 10) -> list[Split]:
    """Return shuffled, stratified pairs of training and test positions.

    Swapping each pair trains on a tenth of the labels.
    """
    return list(StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(y, y))


def svm_accuracies(
    Z: ArrayLike,
    y: ArrayLike,
    splits: Iterable[Split],
    Cs: Sequence[float] = C_GRID,
    *,
    precomputed: bool = False,
) -> np.ndarray:
    """Return an SVM's accuracy on each split, with C chosen inside its training part.

    This equals ``GridSearchCV(SVC(), {"C": Cs})``, but computes the distances only once.

    Parameters
    ----------
    Z : array-like of shape (n_samples, n_features)
        Embeddings, or with `precomputed` a kernel matrix of shape (n_samples, n_samples).
    y : array-like of shape (n_samples,)
    splits : iterable of pairs of ndarray
        Training and test positions.
    Cs : sequence of float, default=C_GRID
    precomputed : bool, default=False

    Returns
    -------
    ndarray of shape (n_splits,)
    """
    rows, labels = np.asarray(Z, np.float64), np.asarray(y)
    pairwise = rows if precomputed else euclidean_distances(rows, squared=True)
    means, squares = rows.mean(axis=1), np.square(rows).mean(axis=1)

    def accuracies(train: np.ndarray, test: np.ndarray, Cs: Sequence[float]) -> list[float]:
        kernel = pairwise[np.r_[train, test]].take(train, axis=1)
        if not precomputed:
            variance = squares[train].mean() - means[train].mean() ** 2
            kernel *= -1 / (rows.shape[1] * variance or 1)  # SVC's gamma="scale"
            np.exp(kernel, out=kernel)
        fit, held_out = np.split(kernel, [len(train)])
        with config_context(assume_finite=True):
            svms = (SVC(C=C, kernel="precomputed").fit(fit, labels[train]) for C in Cs)
            return [svm.score(held_out, labels[test]) for svm in svms]

    def best_C(train: np.ndarray) -> float:
        if len(Cs) == 1:
            return Cs[0]
        inner = StratifiedKFold(5).split(train, labels[train])
        scores = np.mean([accuracies(train[a], train[b], Cs) for a, b in inner], axis=0)
        return Cs[int(scores.argmax())]

    return np.array([accuracies(train, test, [best_C(train)])[0] for train, test in splits])
