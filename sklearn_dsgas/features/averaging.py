"""Means over a graph's nodes, and over a node's neighbours, as sparse matrices."""

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional as F

from sklearn_dsgas.features.layout import Encoded
from sklearn_dsgas.graphs import Packed, offsets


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


def row_means(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return the matrix with each row that has entries scaled to a sum of 1."""
    return averager(matrix.indptr, matrix.data, matrix.indices, matrix.shape[1])


def product(matrix: sparse.csr_array, x: np.ndarray) -> np.ndarray:
    """Return ``matrix @ x`` in float32, several times as fast as scipy and on all cores."""
    ptr, columns = (torch.from_numpy(a).long() for a in (matrix.indptr, matrix.indices))
    values, rows = (torch.from_numpy(np.ascontiguousarray(a, np.float32)) for a in (matrix.data, x))
    return F.embedding_bag(
        columns, rows, ptr, mode="sum", per_sample_weights=values, include_last_offset=True
    ).numpy()


def undirected(graph: Packed, weights: np.ndarray) -> sparse.csr_array:
    """Return one graph's adjacency, with direction and loops set aside."""
    n, kept = graph.node_ptr[-1], graph.edges[0] != graph.edges[1]
    adjacency = sparse.csr_array((weights[kept].astype(np.float32), graph.edges[:, kept]), (n, n))
    return adjacency.maximum(adjacency.T)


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
