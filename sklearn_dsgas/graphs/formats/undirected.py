"""The rows of an undirected edge table as edges in both directions."""

import numpy as np

from sklearn_dsgas.graphs.columns import Columns, Found
from sklearn_dsgas.graphs.errors import RowError

ROUNDING = 1e-6
"""The relative difference up to which a row and its mirror image agree, as in ``np.corrcoef``."""


def both_directions(
    pairs: np.ndarray, weights: np.ndarray | None, columns: Columns
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Read rows that list each edge in one direction or in both.

    Among the rows with the same two ends and attributes, those of one direction add up. If both
    directions are there, they are mirror images: their weights must agree, and without weights
    the larger count holds.

    Returns
    -------
    rows : ndarray of shape (n_edges,)
        A row of the table for each directed edge.
    pairs : ndarray of shape (2, n_edges)
    weights : ndarray of shape (n_edges,)
    """
    low, high = np.minimum(*pairs), np.maximum(*pairs)
    group, rows = _group(low << 32 | high, columns)
    side = 2 * group + (pairs[0] > pairs[1])
    counts = np.bincount(side, minlength=2 * len(rows)).reshape(-1, 2)
    total = counts.max(axis=1, initial=0).astype(float)
    if weights is not None:
        forward, backward = np.bincount(side, weights, counts.size).reshape(-1, 2).T
        noise = 1e-12 * abs(weights).max()
        differ = counts.all(axis=1) & ~np.isclose(forward, backward, ROUNDING, noise)
        if differ.any():
            i = differ.argmax()
            raise RowError(
                rows[i],
                f"has an edge that weighs {forward[i]:g} in one direction and {backward[i]:g} in "
                "the other",
                "Pass directed=True, or write all rows of an undirected edge in one direction.",
            )
        total = (forward + backward) / (counts > 0).sum(axis=1)
    ends = np.stack([low[rows], high[rows]])
    back = np.flatnonzero(ends[0] != ends[1])
    return np.r_[rows, rows[back]], np.c_[ends, ends[::-1, back]], np.r_[total, total[back]]


def _group(key: np.ndarray, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's group of the same key and attributes, and one row of each group."""
    _, rows, group = np.unique(key, return_index=True, return_inverse=True)
    for j in range(columns.width if len(rows) < len(key) else 0):
        column = np.nan_to_num(columns.column(j), nan=-1)
        exact = columns.owner(j).found is not Found.NUMBERS
        if _agree(column, column[rows][group], exact).all():
            continue
        order = np.lexsort((column, group))
        same = _agree(column[order[1:]], column[order[:-1]], exact)
        new = np.r_[True, (np.diff(group[order]) > 0) | ~same]
        group[order], rows = new.cumsum() - 1, order[new]
    return group, rows


def _agree(a: np.ndarray, b: np.ndarray, exact: bool) -> np.ndarray:
    """Tell which values differ by rounding at most: float32's, if it holds them."""
    single = (a == a.astype(np.float32)) & (b == b.astype(np.float32)) & (abs(a) < 2**10)
    return a == b if exact else np.isclose(a, b, np.where(single, ROUNDING, 1e-13), 1e-15)
