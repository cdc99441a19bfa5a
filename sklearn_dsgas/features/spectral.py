"""Coordinates for a network's nodes, in time linear in its edges."""

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize

from sklearn_dsgas.features.averaging import product, row_means

RANK = 128
NEGATIVE_POWER = 0.75
"""Of a node's popularity, as in word2vec's negative samples."""
CONTINUATION, STEPS = 0.995, 24
"""Coordinates are averaged over random walks that go on with this probability, in so many
products. Walks this long die out inside a dense community, and still reach across a sparse one."""


def embed(adjacency: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Factorise the log odds of each step, and smooth the factors, after ProNE (Zhang et al. 2019).

    Returns centred rows of about unit length, whose principal directions are the columns, from the
    weakest to the strongest.
    """
    walk, degree = row_means(adjacency), adjacency.sum(axis=1)
    odds, popularity = walk.copy(), walk.sum(axis=0) ** NEGATIVE_POWER
    odds.data = np.log(odds.data * popularity.sum() / popularity[odds.indices] + 1e-30)
    x = normalize(_leading(odds, rng), copy=False)
    # What all walks end in says nothing, and would drown the rest.
    x -= degree / degree.sum() @ x
    x[degree == 0] = 0
    x = normalize(_smoothed(x, walk), copy=False)
    x -= x.mean(axis=0, dtype=np.float64).astype(np.float32)
    return x @ _gram(x)[1]


def _leading(matrix: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Return the left singular vectors, each times the root of its value, by subspace iteration.

    On tall matrices, Gram matrices are several times faster than scikit-learn's QR and LU.
    """
    n, transposed = matrix.shape[0], matrix.T.tocsr()
    x = rng.standard_normal((n, min(RANK, n)), np.float32)
    for step in (matrix, transposed) * 2:
        squares, axes = _gram(x := product(step, x))
        x = x @ (axes * (squares + 1e-6 * squares[-1] + 1e-30) ** -0.5)
    squares, axes = _gram(x := product(matrix, x))
    return x @ (axes * (squares + 1e-6 * squares[-1] + 1e-30) ** -0.25)


def _smoothed(x: np.ndarray, walk: sparse.csr_array) -> np.ndarray:
    """Return personalised PageRank's averages. Momentum takes the root of the plain steps."""
    momentum = 2 / (1 + (1 - CONTINUATION**2) ** 0.5)
    step, start = walk * np.float32(momentum * CONTINUATION), torch.from_numpy(x)
    before, now = torch.zeros_like(start), start.clone()
    for _ in range(STEPS):
        after = torch.from_numpy(product(step, now.numpy()))
        before, now = now, after.add_(start, alpha=momentum).add_(before, alpha=1 - momentum)
    return now.numpy()


def _gram(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    squares, axes = np.linalg.eigh((x.T @ x).astype(np.float64))
    return squares.clip(min=0).astype(np.float32), axes.astype(np.float32)
