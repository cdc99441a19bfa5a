"""The rows of a graph's nodes, kept so that asking for a few does not embed all of them again."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sklearn_dsgas.graphs import Nodes

MAX_VALUES = 2**28
"""More numbers than this, 1 GB, are not kept."""


class _Entry(NamedTuple):
    digest: str
    made_by: tuple[object, ...]
    rows: np.ndarray


class RowCache:
    """Holds the last result for a whole graph. A copy or a pickle of it is empty."""

    def __init__(self) -> None:
        self._entry: _Entry | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()

    def rows(
        self,
        nodes: Nodes,
        compute: Callable[[Nodes], np.ndarray],
        width: int,
        made_by: tuple[object, ...],
    ) -> np.ndarray:
        """Return ``compute(nodes)``, of shape (n_nodes, width), if possible from the last call.

        `made_by` holds the objects that `compute` depends on, which are compared by identity.
        """
        n_nodes, entry = int(nodes.whole.node_ptr[-1]), self._entry
        entry = entry if entry and [*map(id, entry.made_by)] == [*map(id, made_by)] else None
        is_kept = len(nodes) < n_nodes and n_nodes * width <= MAX_VALUES
        # By content, since the features may be an array that the user has changed in place.
        digest = nodes.whole.digest() if entry or is_kept else ""
        if entry and entry.digest == digest:
            return entry.rows[nodes.positions]
        if not is_kept:
            return compute(nodes)
        self._entry = entry = None  # So that two results are never held at once.
        self._entry = entry = _Entry(digest, made_by, compute(nodes.all()))
        return entry.rows[nodes.positions]
