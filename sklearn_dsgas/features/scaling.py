"""Vocabularies and scaling of attribute columns: learnt once, then replayed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.columns import MAX_DENSE_WIDTH, Columns, Matrix, dense, hstack, select
from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.packed import offsets

MAX_MAGNITUDE = 1e4
"""Scaled values are clipped here, so that no new graph can overflow the network."""


@dataclass(frozen=True, eq=False)
class ColumnScaler:
    """Turns columns into floats of about unit size.

    Text and integer columns are categories, and become one-hot; a category that `fit` never
    saw becomes all zeros. Columns of zeros and ones stay as they are. Other numbers are
    standardised, or divided by their largest magnitude if they are sparse.

    Attributes
    ----------
    kind : str
        ``"node"`` or ``"edge"``, for error messages.
    names : tuple of str
        The column names that `fit` saw, if any.
    vocabularies : dict of int to ndarray
        The sorted categories of each categorical column.
    numeric : ndarray of shape (n_numeric,)
        The other columns.
    centre, scale : ndarray of shape (n_numeric,)
        A number becomes ``(x - centre) * scale``.
    """

    kind: str
    names: tuple[str, ...]
    vocabularies: dict[int, np.ndarray]
    numeric: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, columns: Columns, kind: str) -> Self:
        """Learn from the columns."""
        if not columns.values.shape[0]:
            columns = Columns.empty(1)
        vocabularies = {}
        for j in columns.discrete:
            values = np.unique(dense(columns.values[:, j : j + 1]))
            if j in columns.levels:
                vocabularies[j] = columns.levels[j][values.astype(np.intp)]
            elif not _is_one_hot(columns, values):
                vocabularies[j] = values.astype(np.float64)
        numeric = np.setdiff1d(np.arange(columns.width), list(vocabularies))
        centre, scale = _moments(select(columns.values, numeric))
        return cls(kind, columns.names, vocabularies, numeric, centre, scale)

    @property
    def width(self) -> int:
        """The number of columns that `transform` returns."""
        return len(self.numeric) + sum(map(len, self.vocabularies.values()))

    def transform(self, columns: Columns) -> Matrix:
        """Return a float32 matrix of shape (n_rows, width)."""
        if not columns.values.shape[0]:
            return np.empty((0, self.width), np.float32)
        columns = self._aligned(columns)
        parts = [self._scaled(select(columns.values, self.numeric))]
        return hstack([*parts, self._one_hot(columns)]) if self.vocabularies else parts[0]

    def _scaled(self, x: Matrix) -> Matrix:
        if sparse.issparse(x) and not self.centre.any():
            values = (x.data * self.scale[x.indices]).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
            return sparse.csr_array((values.astype(np.float32), x.indices, x.indptr), x.shape)
        x = dense(x)
        if self.centre.any() or (self.scale != 1).any():
            x = (x - self.centre) * self.scale
        return x.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE).astype(np.float32, copy=False)

    def _one_hot(self, columns: Columns) -> Matrix:
        starts = offsets([len(known) for known in self.vocabularies.values()])
        rows, places = [], []
        for start, (j, known) in zip(starts, self.vocabularies.items(), strict=False):
            values = dense(columns.values[:, j : j + 1]).ravel()
            if j in columns.levels:  # Look each text up once, not once a row.
                place = _find(known, columns.levels[j])[values.astype(np.intp)]
            else:
                place = _find(known, values)
            rows.append(np.flatnonzero(place >= 0))
            places.append(start + place[rows[-1]])
        entries, shape = (np.concatenate(rows), np.concatenate(places)), (len(values), starts[-1])
        if shape[1] > MAX_DENSE_WIDTH:
            return sparse.csr_array((np.ones(len(entries[0]), np.float32), entries), shape)
        one_hot = np.zeros(shape, np.float32)
        one_hot[entries] = 1
        return one_hot

    def _aligned(self, columns: Columns) -> Columns:
        """Check the columns against those of `fit`, and put named ones in the same order."""
        expected = len(self.numeric) + len(self.vocabularies)
        if self.names and columns.names and self.names != columns.names:
            if sorted(self.names) != sorted(columns.names):
                raise self._error(f"the {self.kind} attributes {columns.names}", self.names)
            order = [columns.names.index(name) for name in self.names]
            levels = {order.index(j): text for j, text in columns.levels.items()}
            columns = replace(
                columns, values=columns.values[:, order], levels=levels, names=self.names
            )
        if columns.width != expected:
            raise self._error(f"{columns.width} columns of {self.kind} features", expected)
        text = {j for j, known in self.vocabularies.items() if known.dtype == object}
        for j in text ^ columns.levels.keys():
            now, then = ("numbers", "text") if j in text else ("text", "numbers")
            raise self._error(f"{now} in {self.kind} {columns.describe(j)}", then)
        return columns

    def _error(self, found: str, expected: object) -> GraphError:
        return GraphError(0, f"has {found}, but the model was fitted with {expected}.")


def _is_one_hot(columns: Columns, values: np.ndarray) -> bool:
    """Tell a column of an integer indicator matrix from a lone label with two values."""
    return len(columns.discrete) > 1 and bool(np.isin(values, (0, 1)).all())


def _find(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each value's position among the sorted known ones, or -1."""
    place = np.searchsorted(known, values).clip(max=len(known) - 1)
    return np.where(known[place] == values, place, -1)


def _moments(x: Matrix) -> tuple[np.ndarray, np.ndarray]:
    centre, scale = np.zeros(x.shape[1]), np.ones(x.shape[1])
    if sparse.issparse(x):
        largest = abs(x).max(axis=0).toarray().ravel() if x.shape[1] else scale
        return centre, np.divide(1.0, largest, out=scale, where=largest > 0)
    real = ((x != 0) & (x != 1)).any(axis=0)
    numbers = x[:, real].astype(np.float64)
    centre[real], spread = numbers.mean(axis=0), numbers.std(axis=0)
    varies = spread > 1e-12 * abs(centre[real])
    scale[real] = np.divide(1.0, spread, out=np.zeros_like(spread), where=varies)
    return centre, scale
