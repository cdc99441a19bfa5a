"""Adjacency matrices: scipy, numpy, torch or pandas."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.errors import GraphError, check_size
from sklearn_dsgas.graphs.matrices import to_array
from sklearn_dsgas.graphs.packed import Packed, locate, offsets
from sklearn_dsgas.graphs.packing import pack

if TYPE_CHECKING:
    import pandas as pd
    import torch

type Adjacency = np.ndarray | sparse.sparray | torch.Tensor | pd.DataFrame


def read_adjacency(given: Sequence[Adjacency]) -> Packed:
    """Pack matrices whose entry ``[i, j]`` is the weight of the edge from `i` to `j`."""
    matrices = [_square(i, matrix) for i, matrix in enumerate(given)]
    n_nodes = [matrix.shape[0] for matrix in matrices]
    check_size(
        sum(n_nodes),
        sum(int(np.count_nonzero(m)) if isinstance(m, np.ndarray) else m.nnz for m in matrices),
    )
    *ends, parts = zip(*map(_entries, matrices), strict=True)
    edges, weights = np.stack([np.concatenate(side) for side in ends]), np.concatenate(parts)
    edge_ptr = offsets([len(part) for part in parts])
    if not (finite := np.isfinite(weights)).all():
        entry = int(finite.argmin())
        cause = f"has {weights[entry]} at {edges[:, entry].tolist()}. A weight must be finite."
        raise GraphError(locate(edge_ptr, entry), cause)
    # A matrix of zeros and ones is how this format says that there are no weights.
    weighted = np.diff(offsets((weights != 1) & (weights != 0))[edge_ptr]) > 0
    return pack(n_nodes, np.diff(edge_ptr), edges, weights, weighted=weighted)


def _square(i: int, given: Adjacency) -> "np.ndarray | sparse.sparray":
    if hasattr(given, "columns"):
        from sklearn_dsgas.graphs.formats.frames import adjacency_of

        given = adjacency_of(i, given)
    matrix = to_array(given)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise GraphError(
            i,
            f"is an array of shape {matrix.shape} and type {matrix.dtype}; "
            "an adjacency matrix is square and holds real numbers.",
        )
    return matrix


def _entries(matrix: "np.ndarray | sparse.sparray") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if isinstance(matrix, np.ndarray):
        source, target = matrix.nonzero()
        return source, target, matrix[source, target]
    if matrix.format == "csr":  # Ten times as fast as tocoo on a small graph.
        counts = matrix.indptr[1:] - matrix.indptr[:-1]
        return np.arange(len(counts)).repeat(counts), matrix.indices, matrix.data
    entries = matrix.tocoo()
    return entries.row, entries.col, entries.data
