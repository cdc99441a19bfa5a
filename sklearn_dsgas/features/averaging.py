"""Means over a graph's nodes, and over a node's neighbours, as sparse matrices."""

import numpy as np
from scipy import sparse

from sklearn_dsgas.features.layout import Encoded
from sklearn_dsgas.graphs import offsets


def averager(
    ptr: np.ndarray,
    weights: np.ndarray | None = None,
    columns: np.ndarray | None = None,
    width: int | None = None,
) -> sparse.csr_array:
    """Return the matrix that takes a weighted mean over each run of entries."""
    counts = np.diff(ptr)
    weights = np.ones(ptr[-1]) if weights is None else weights
    row = np.arange(len(counts)).repeat(counts)
    values = weights / np.bincount(row, weights, len(counts)).clip(min=1e-30)[row]
    columns = np.arange(ptr[-1]) if columns is None else columns
    shape = len(counts), width or ptr[-1]
    return sparse.csr_array((values.astype(np.float32), columns, ptr), shape)


def random_walk(encoded: Encoded) -> sparse.csr_array:
    """Return the matrix that takes the weighted mean over each node's incoming edges."""
    (source, target), n = encoded.graphs.global_edges(), encoded.graphs.node_ptr[-1]
    return averager(offsets(np.bincount(target, minlength=n)), encoded.weights, source, n)


def chance_variance(over: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Return the squared standard errors of ``over @ values``; a single term gives NaN."""
    concentration = over.power(2).sum(axis=1)[:, None]
    has_several = (concentration > 0) & (concentration < 1 - 1e-4)
    spread = (over @ np.square(values) - np.square(over @ values)).clip(min=0)
    return spread * concentration / np.where(has_several, 1 - concentration, np.nan)


def log_degree(encoded: Encoded) -> np.ndarray:
    """Return the logarithm of one more than each node's number of incoming edges."""
    degree = np.bincount(encoded.graphs.global_edges()[1], minlength=encoded.graphs.node_ptr[-1])
    return np.log1p(degree, dtype=np.float32)
