"""Measures of how far the factors differ, and of what each has learnt."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import NearestNeighbors


def split_blocks(Z: ArrayLike, k: int) -> list[np.ndarray]:
    """Split embeddings into their factors' blocks.

    Parameters
    ----------
    Z : array-like of shape (n_samples, k * width)
    k : int

    Returns
    -------
    list of k ndarrays of shape (n_samples, width)
    """
    Z = np.asarray(Z, np.float64)
    if Z.ndim != 2 or Z.shape[1] % k:
        raise ValueError(f"Embeddings of shape {Z.shape} don't split into k={k} equal blocks.")
    return np.split(Z, k, axis=1)


def factor_similarity(Z: ArrayLike, k: int) -> np.ndarray:
    """Return the linear CKA (Kornblith et al. 2019) between every two blocks.

    It is 1 for blocks that are rotations of each other, and 0 for uncorrelated ones.

    Parameters
    ----------
    Z : array-like of shape (n_samples, k * width)
    k : int

    Returns
    -------
    ndarray of shape (k, k)
    """
    blocks = [block - block.mean(axis=0) for block in split_blocks(Z, k)]
    alignment = np.array([[np.square(a.T @ b).sum() for b in blocks] for a in blocks])
    size = np.sqrt(np.diag(alignment)).clip(min=np.finfo(float).tiny ** 0.25)
    return alignment / np.outer(size, size)


def mean_factor_similarity(Z: ArrayLike, k: int) -> float:
    """Return the mean of `factor_similarity` over pairs of different blocks.

    Parameters
    ----------
    Z : array-like of shape (n_samples, k * width)
    k : int
        At least 2.

    Returns
    -------
    float
    """
    if k < 2:
        raise ValueError(f"Comparing factors takes at least 2 of them, got k={k}.")
    return float(factor_similarity(Z, k)[np.triu_indices(k, 1)].mean())


def factor_predictability(
    Z: ArrayLike, factors: ArrayLike, k: int, *, n_neighbors: int | None = None
) -> np.ndarray:
    """Return how well each block predicts each known factor.

    The measure is the leave-one-out R² of a ridge regression, clipped at zero.

    Parameters
    ----------
    Z : array-like of shape (n_samples, k * width)
    factors : array-like of shape (n_samples, n_factors)
        The truth, as from `make_factor_graphs`.
    k : int
    n_neighbors : int, optional
        Predict by the mean over so many nearest rows. A ridge regression finds a factor in one
        weak direction; neighbours agree on it only if it shapes the block's distances.

    Returns
    -------
    ndarray of shape (k, n_factors)
    """
    truth = np.asarray(factors, np.float64)
    errors = [_squared_errors(block, truth, n_neighbors) for block in split_blocks(Z, k)]
    return (1 - np.array(errors) / truth.var(axis=0)).clip(min=0)


def specialisation(predictability: ArrayLike) -> float:
    """Return how much better each factor is predicted by a block of its own than by the rest.

    Blocks and factors are paired one to one for the highest total. The result is the mean,
    over the paired factors, of the own block's R² minus the other blocks' mean R²: 0 if all
    blocks know the same, and 1 if each knows exactly one factor.

    Parameters
    ----------
    predictability : array-like of shape (k, n_factors)
        From `factor_predictability`, with k at least 2.

    Returns
    -------
    float
    """
    r2 = np.asarray(predictability, np.float64)
    lead = r2 - (r2.sum(axis=0) - r2) / (len(r2) - 1)
    return float(lead[linear_sum_assignment(lead, maximize=True)].mean())


def _squared_errors(block: np.ndarray, truth: np.ndarray, n_neighbors: int | None) -> np.ndarray:
    if n_neighbors is None:
        ridge = RidgeCV(np.logspace(-2, 4, 7), alpha_per_target=True)
        return -np.atleast_1d(ridge.fit(block, truth).best_score_)
    nearest = NearestNeighbors(n_neighbors=n_neighbors).fit(block).kneighbors(return_distance=False)
    return np.atleast_1d(np.square(truth[nearest].mean(axis=1) - truth).mean(axis=0))
