"""Adjacency matrices: scipy, numpy or torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.formats.tensors import to_array
from sklearn_dsgas.graphs.packed import Packed
from sklearn_dsgas.graphs.packing import pack


def read_adjacency(matrices: Sequence[Any]) -> Packed:
    """Pack matrices whose entry ``[i, j]`` is the weight of the edge from `i` to `j`."""
    n_nodes, ends, weights = [], [], []
    for i, given in enumerate(matrices):
        matrix = to_array(given)
        if (
            matrix.ndim != 2
            or matrix.shape[0] != matrix.shape[1]
            or matrix.dtype.kind not in "biuf"
        ):
            raise GraphError(
                i,
                f"is an array of shape {matrix.shape} and type {matrix.dtype}; "
                "an adjacency matrix is square and holds real numbers.",
            )
        source, target, weight = _entries(matrix)
        n_nodes.append(matrix.shape[0])
        ends.append((source, target))
        weights.append(weight)
    edges = np.stack([np.concatenate(side) for side in zip(*ends, strict=True)])
    return pack(n_nodes, [len(weight) for weight in weights], edges, np.concatenate(weights))


def _entries(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if not sparse.issparse(matrix):
        source, target = matrix.nonzero()
        return source, target, matrix[source, target]
    if matrix.format == "csr":  # Ten times as fast as tocoo on a small graph.
        counts = matrix.indptr[1:] - matrix.indptr[:-1]
        return np.arange(len(counts)).repeat(counts), matrix.indices, matrix.data
    entries = matrix.tocoo()
    return entries.row, entries.col, entries.data
