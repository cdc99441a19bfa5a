"""The attributes of nodes or edges, as one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.errors import MAX_COLUMNS, check_limit

Matrix: TypeAlias = Any
"""A 2-D numpy array or a scipy CSR array."""

MAX_CATEGORY_COLUMNS = 32
"""An integer array with more columns than this holds counts, not categories."""
MAX_DENSE_WIDTH = 128
"""A wider matrix of mostly zeros is kept sparse."""


@dataclass(frozen=True, eq=False)
class Columns:
    """Attributes with one row a node or an edge.

    Attributes
    ----------
    values : ndarray or CSR array of shape (n_rows, n_columns)
        Floats. A column of text holds positions in its `levels`.
    discrete : tuple of int
        The columns that came as integers or text.
    levels : dict of int to ndarray of str
        The sorted distinct texts of each column of text.
    names : tuple of str
        The column names; empty where the source has none.
    """

    values: Matrix
    discrete: tuple[int, ...] = ()
    levels: dict[int, np.ndarray] = field(default_factory=dict)
    names: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self.values.shape[1])

    @classmethod
    def empty(cls, n_rows: int) -> Self:
        """Return rows that have no attributes."""
        return cls(np.empty((n_rows, 0), np.float32))

    @classmethod
    def from_array(cls, array: Any) -> Self:
        """Read a vector or a matrix of numbers or of text, dense or sparse."""
        if sparse.issparse(array):
            check_limit(array.shape[1], MAX_COLUMNS, "attribute columns")
            kind = np.result_type(array.dtype, np.float32)
            return cls(_by_content(sparse.csr_array(array, dtype=kind)))
        array = np.asarray(array)
        array = array.reshape(len(array), int(np.prod(array.shape[1:])))
        every = tuple(range(array.shape[1]))
        if array.dtype.kind in "USO":
            coded = [_code_text(column) for column in array.T]
            values = np.stack([codes for _, codes in coded], axis=1)
            return cls(values, every, {j: levels for j, (levels, _) in enumerate(coded)})
        if array.dtype.kind not in "biuf":
            raise TypeError(f"Attributes must be real numbers or text, got {array.dtype}.")
        check_limit(array.shape[1], MAX_COLUMNS, "attribute columns")
        categories = array.dtype.kind in "iu" and len(every) <= MAX_CATEGORY_COLUMNS
        values = array.astype(np.result_type(array.dtype, np.float32), copy=False)
        return cls(_by_content(values), every if categories else ())

    @classmethod
    def from_named(cls, parts: dict[str, Self], n_rows: int, keep_names: bool) -> Self:
        """Set attributes side by side, to be matched at `transform` by name or by position."""
        if not parts:
            return cls.empty(n_rows)
        starts = accumulate((part.width for part in parts.values()), initial=0)
        placed = list(zip(starts, parts.values(), strict=False))
        return cls(
            hstack([part.values for part in parts.values()]),
            tuple(start + j for start, part in placed for j in part.discrete),
            {start + j: text for start, part in placed for j, text in part.levels.items()},
            tuple(
                name if part.width == 1 else f"{name}[{j}]"
                for name, part in parts.items()
                for j in range(part.width * keep_names)
            ),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join the rows of parts that have the same columns."""
        parts = [part for part in parts if part.values.shape[0]] or parts[:1]
        if any(sparse.issparse(part.values) for part in parts):
            return replace(parts[0], values=sparse.vstack([p.values for p in parts], "csr"))
        values, levels = np.concatenate([part.values for part in parts]), {}
        for j in parts[0].levels:
            text = np.concatenate([part.column(j) for part in parts])
            levels[j], values[:, j] = _code_text(text)
        discrete = tuple(j for j in parts[0].discrete if all(j in p.discrete for p in parts))
        return cls(values, discrete, levels, parts[0].names)

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return the given rows."""
        return replace(self, values=self.values[rows])

    def column(self, j: int) -> np.ndarray:
        """Return one column as it was given, text included, of shape (n_rows,)."""
        column = dense(self.values[:, j : j + 1]).ravel()
        return self.levels[j][column.astype(np.intp)] if j in self.levels else column

    def describe(self, j: int) -> str:
        """Name a column for an error message."""
        return f"attribute {self.names[j]!r}" if self.names else f"attribute column {j}"

    def first_non_finite(self) -> tuple[int, int] | None:
        """Return the row and the column of the first NaN or infinity, if there is one."""
        if sparse.issparse(self.values):
            entries = self.values.tocoo()
            bad = np.flatnonzero(~np.isfinite(entries.data))
            return (entries.row[bad[0]], entries.col[bad[0]]) if len(bad) else None
        finite = np.isfinite(self.values)
        return None if finite.all() else divmod(int(finite.argmin()), self.width)


def dense(matrix: Matrix) -> np.ndarray:
    """Return a matrix as a numpy array."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def hstack(matrices: Sequence[Matrix]) -> Matrix:
    """Set matrices side by side; the result is sparse if one of them is."""
    if any(sparse.issparse(matrix) for matrix in matrices):
        return sparse.hstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    return np.concatenate(matrices, axis=1)


def _by_content(matrix: Matrix) -> Matrix:
    """Choose between dense and sparse by the values, so that the format given plays no part."""
    n_rows, width = matrix.shape
    if width <= MAX_DENSE_WIDTH:
        return dense(matrix)
    filled = matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix)
    return sparse.csr_array(matrix) if filled <= n_rows * width / 2 else dense(matrix)


def _code_text(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Python strings, because one long text would widen every entry of a numpy string array.
    texts = list(map(str, column.tolist()))
    position = {text: i for i, text in enumerate(sorted(set(texts)))}
    codes = np.fromiter(map(position.__getitem__, texts), np.float64, len(texts))
    return np.array(list(position), dtype=object), codes


def select(x: Matrix, columns: np.ndarray) -> Matrix:
    """Return some of a matrix's columns, given in order; all of them need no copy."""
    return x if len(columns) == x.shape[1] else x[:, columns]
