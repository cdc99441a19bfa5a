"""Dense and sparse matrices behind the same functions."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy import sparse

type Matrix = np.ndarray | sparse.csr_array
"""A 2-D numpy array or a scipy CSR array."""

MAX_DENSE_WIDTH = 128
"""A wider matrix of mostly zeros is kept sparse."""


def to_array(value: "ArrayLike | torch.Tensor | sparse.sparray") -> "np.ndarray | sparse.sparray":
    """Return a tensor or an array-like as a numpy array, or as a scipy one if it is sparse."""
    if not isinstance(value, torch.Tensor):
        return value if sparse.issparse(value) else np.asarray(value)
    if value.layout != torch.strided:
        entries = value.to_sparse_coo().coalesce()
        ends = tuple(to_array(entries.indices()))
        return sparse.coo_array((to_array(entries.values()), ends), shape=value.shape)
    return (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)


def dense(matrix: Matrix) -> np.ndarray:
    """Return a matrix as a numpy array."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def times(matrix: Matrix, x: np.ndarray) -> np.ndarray:
    """Return ``matrix @ x`` without waking numpy's threads, which then spin and hold torch's up."""
    if not isinstance(matrix, np.ndarray):
        return matrix @ x
    kind = np.result_type(matrix, x)
    left, right = (torch.from_numpy(np.require(a, kind, ["C", "W"])) for a in (matrix, x))
    return (left @ right).numpy()


def compact(matrix: Matrix) -> Matrix:
    """Choose between dense and sparse by the values, so that the format given plays no part."""
    n_rows, width = matrix.shape
    if width <= MAX_DENSE_WIDTH:
        return dense(matrix)
    filled = np.count_nonzero(matrix) if isinstance(matrix, np.ndarray) else matrix.nnz
    return sparse.csr_array(matrix) if filled <= n_rows * width / 2 else dense(matrix)


def stack(matrices: Sequence[Matrix], axis: int) -> Matrix:
    """Join matrices along an axis; the result is sparse if one of them is. One is not copied."""
    if len(matrices) == 1:
        return matrices[0]
    if any(map(sparse.issparse, matrices)):
        join = sparse.hstack if axis else sparse.vstack
        return join([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    return np.concatenate(matrices, axis=axis)


def select(matrix: Matrix, columns: np.ndarray) -> Matrix:
    """Return some of a matrix's columns; all of them in their order need no copy."""
    if len(columns) == matrix.shape[1] and (np.diff(columns) > 0).all():
        return matrix
    # Indexing would give column-major order, which every later product has to copy.
    return matrix.take(columns, axis=1) if isinstance(matrix, np.ndarray) else matrix[:, columns]


def first_non_finite(matrix: Matrix) -> tuple[int, int] | None:
    """Return the row and the column of the first NaN or infinity, if there is one."""
    finite = np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data)
    if finite.all():
        return None
    entry = int(finite.argmin())
    if isinstance(matrix, np.ndarray):
        return divmod(entry, matrix.shape[1])
    return int(np.searchsorted(matrix.indptr, entry, side="right")) - 1, int(matrix.indices[entry])


def hash_rows(matrix: Matrix) -> np.ndarray:
    """Return a 64-bit number for each row, the same for equal rows, dense or sparse."""
    rows = sparse.csr_array(matrix, dtype=np.float64)
    mixed = rows.data.view(np.uint64) + rows.indices.astype(np.uint64) * 0x9E3779B97F4A7C15
    for _ in range(2):
        mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93
    totals = np.cumsum(np.insert(mixed * (rows.data != 0), 0, 0))
    return np.diff(totals[rows.indptr])
