"""Vocabularies and scaling of attribute columns: learnt once, then replayed."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sklearn_dsgas.features.vocabulary import is_indicator, learn_vocabulary, look_up
from sklearn_dsgas.graphs import Columns, Matrix, offsets
from sklearn_dsgas.graphs.column_types import as_numbers, category_columns, distinct_values
from sklearn_dsgas.graphs.errors import RowError
from sklearn_dsgas.graphs.matrices import MAX_DENSE_WIDTH, dense, hash_rows, select, stack, times
from sklearn_dsgas.graphs.text import spell_numbers

MAX_MAGNITUDE = 1e4
"""Scaled values are clipped here, so that no new graph can overflow the network."""
FULL_AMONG_SPARSE = 0.95
"""Among many sparse columns, one counts as sparse too unless this share of it is filled."""


@dataclass(frozen=True, eq=False)
class ColumnScaler:
    """Turns columns into floats of about unit size, each by what it alone holds.

    Categories become one-hot, and one that `fit` never saw becomes all zeros. Zeros and ones stay
    as they are. A column that is mostly zeros keeps them, and is divided by the root mean square of
    the rest. Other numbers are standardised. A column of nothing but zeros is dropped.

    Attributes
    ----------
    vocabularies : dict of int to ndarray
        The categories of each one-hot column.
    numeric : ndarray of shape (n_numeric,)
        The other columns that are used, in rising order.
    centre, scale : ndarray of shape (n_numeric,)
        A number becomes ``(x - centre) * scale``.
    indicators : ndarray of shape (n_indicators,)
        Which of `numeric` are categories that were only 0 and 1. Any other becomes a half.
    max_width : int or None
        Further output columns are added onto the first ones, as in feature hashing.
    max_magnitude : float, default=MAX_MAGNITUDE
    """

    vocabularies: dict[int, np.ndarray]
    numeric: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    indicators: np.ndarray
    max_width: int | None
    max_magnitude: float = MAX_MAGNITUDE

    @classmethod
    def fit(cls, columns: Columns, max_width: int | None = None) -> Self:
        """Learn each column's type, and then its categories or its scale."""
        columns.check_complete()
        known = {
            j: learn_vocabulary(distinct_values(columns, j)[0]) for j in category_columns(columns)
        }
        vocabularies = {j: values for j, values in known.items() if not is_indicator(values)}
        numeric = np.delete(np.arange(columns.width), list(vocabularies))
        used, centre, scale = _moments(as_numbers(columns, numeric))
        indicators = np.flatnonzero(np.isin(numeric[used], list(known)))
        return cls(vocabularies, numeric[used], centre, scale, indicators, max_width)

    @property
    def width(self) -> int:
        """The number of columns that `transform` returns."""
        width = len(self.numeric) + sum(map(len, self.vocabularies.values()))
        return min(width, self.max_width or width)

    @cached_property
    def categorical(self) -> np.ndarray:
        """Which output columns are one-hot, or zeros and ones, in so far as they are not folded."""
        flags = np.ones(len(self.numeric) + sum(map(len, self.vocabularies.values())), bool)
        flags[: len(self.numeric)] = (self.centre == 0) & (self.scale == 1)
        return np.bincount(np.arange(len(flags)) % max(self.width, 1), ~flags, self.width) == 0

    def colours(self, x: Matrix) -> np.ndarray:
        """Return an integer for each row of `transform`, the same wherever the categories are."""
        sums = times(x, self._keys).astype(np.int64)
        return sums[:, 0] + (sums[:, 1] << 20) + (sums[:, 2] << 40)

    @cached_property
    def _keys(self) -> np.ndarray:
        # Sums of whole numbers below 2**16 are exact in float32, in any order.
        hashes = hash_rows(sparse.eye_array(self.width, format="csr"))[:, None]
        return (
            (hashes >> np.array([0, 16, 32], np.uint64) & 0xFFFF) * self.categorical[:, None]
        ).astype(np.float32)

    def column_names(self, columns: Columns) -> list[str]:
        """Return a name for each output column."""
        names = [columns.name(j) for j in self.numeric.tolist()]
        for j, known in self.vocabularies.items():
            texts = known if known.dtype == object else spell_numbers(known)
            words = {str(code): word for code, word in enumerate(columns.owner(j).spelling)}
            names += (f"{columns.name(j)} = {words.get(t, t)}" for t in texts[: self.width])
        return names[: self.width]

    def transform(self, columns: Columns) -> tuple[Matrix, Counter[int]]:
        """Return a float32 matrix of shape (n_rows, width), and each column's unseen values."""
        if not columns.n_rows:
            return np.empty((0, self.width), np.float32), Counter()
        columns.check_complete()
        unseen = self._in_dropped_columns(columns)
        x = self._scaled(as_numbers(columns, self.numeric), unseen)
        x = stack([x, self._one_hot(columns, unseen)], axis=1) if self.vocabularies else x
        if x.shape[1] > self.width:
            x = sparse.coo_array(x)
            x = sparse.csr_array((x.data, (x.row, x.col % self.width)), (x.shape[0], self.width))
        return x, unseen

    def _scaled(self, x: Matrix, unseen: Counter[int]) -> Matrix:
        if len(self.indicators):
            codes = dense(x[:, self.indicators])
            rows, which = np.nonzero((codes != 0) & (codes != 1))
            unseen.update(self.numeric[self.indicators[which]].tolist())
            if len(rows):
                x = x.copy() if isinstance(x, np.ndarray) else x.tolil()
                x[rows, self.indicators[which]] = 0.5
        centred = np.flatnonzero(self.centre)
        if isinstance(x, np.ndarray) or x.shape[1] <= max(MAX_DENSE_WIDTH, 2 * len(centred)):
            x = dense(x)
            if len(centred) or (self.scale != 1).any():
                x = (x - self.centre) * self.scale
            return x.clip(-self.max_magnitude, self.max_magnitude).astype(np.float32, copy=False)
        x = sparse.csr_array(x)
        if len(centred):
            x = x - sparse.csr_array(np.ones((x.shape[0], 1))) @ sparse.csr_array(self.centre[None])
        values = (x.data * self.scale[x.indices]).clip(-self.max_magnitude, self.max_magnitude)
        return sparse.csr_array((values.astype(np.float32), x.indices, x.indptr), x.shape)

    def _one_hot(self, columns: Columns, unseen: Counter[int]) -> Matrix:
        starts = offsets([len(known) for known in self.vocabularies.values()])
        rows, places = [], []
        for start, (j, known) in zip(starts, self.vocabularies.items(), strict=False):
            values, row_value = distinct_values(columns, j)
            if (place := look_up(known, values)) is None:
                now, then = ("numbers", "text") if known.dtype == object else ("text", "numbers")
                cause = f"has {now} in attribute {columns.name(j)!r}"
                raise RowError(0, cause, f"The model was fitted with {then} there.")
            place = place[row_value]
            rows.append(np.flatnonzero(place >= 0))
            places.append(start + place[rows[-1]])
            unseen[j] = columns.n_rows - len(rows[-1])
        entries, shape = (
            (np.concatenate(rows), np.concatenate(places)),
            (columns.n_rows, starts[-1]),
        )
        if shape[1] > MAX_DENSE_WIDTH:
            return sparse.csr_array((np.ones(len(entries[0]), np.float32), entries), shape)
        one_hot = np.zeros(shape, np.float32)
        one_hot[entries] = 1
        return one_hot

    def _in_dropped_columns(self, columns: Columns) -> Counter[int]:
        """Count the values that are not zero in the columns that were all zeros in `fit`."""
        # Among many columns, as of words, new ones are normal.
        if not len(self.numeric) + len(self.vocabularies) < columns.width <= MAX_DENSE_WIDTH:
            return Counter()
        dropped = np.delete(
            np.arange(columns.width), np.r_[self.numeric, [*self.vocabularies]].astype(int)
        )
        return Counter(dropped[as_numbers(columns, dropped).nonzero()[1]].tolist())


def _moments(x: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the columns that are not all zeros, with their centres and scales."""
    filled = (x != 0).sum(axis=0)
    used = np.flatnonzero(filled)
    x, filled = select(x, used), filled[used]
    centre, scale = np.zeros(len(used)), np.ones(len(used))
    is_real = (x == 1).sum(axis=0) < filled
    # Standardised, the most frequent words would drown all the others.
    is_full = filled > (FULL_AMONG_SPARSE if sparse.issparse(x) else 0.5) * x.shape[0]
    full, rare = np.flatnonzero(is_real & is_full), np.flatnonzero(is_real & ~is_full)
    scale[rare] = ((x[:, rare].astype(np.float64) ** 2).sum(axis=0) / filled[rare]) ** -0.5
    numbers = dense(x[:, full]).astype(np.float64)
    if len(full):
        centre[full], spread = numbers.mean(axis=0), numbers.std(axis=0)
        # Fractions that float32 holds exactly were most likely rounded to it.
        single = (numbers == numbers.astype(np.float32)).all(axis=0) & (centre[full] % 1 != 0)
        varies = spread > np.where(single & (abs(centre[full]) < 2**20), 2e-7, 1e-12) * abs(
            centre[full]
        )
        scale[full] = np.divide(1.0, spread, out=np.zeros_like(spread), where=varies)
    return used, centre, scale
