"""Many graphs in a few flat arrays: the one form that every input is brought to."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.columns import Columns
from sklearn_dsgas.graphs.errors import GraphError


@dataclass(frozen=True, eq=False)
class Packed:
    """Valid graphs, laid end to end. Build one with `pack`.

    Attributes
    ----------
    node_ptr, edge_ptr : ndarray of shape (n_graphs + 1,)
        Where each graph's nodes and edges start.
    edges : ndarray of shape (2, n_edges)
        Sources and targets, numbered within their graph, sorted by target and then source.
        An undirected edge stands once in each direction.
    weights : ndarray of shape (n_edges,) or None
        Positive edge weights; None where all are 1.
    node_columns, edge_columns : Columns
        The attributes.
    """

    node_ptr: np.ndarray
    edge_ptr: np.ndarray
    edges: np.ndarray
    weights: np.ndarray | None
    node_columns: Columns
    edge_columns: Columns

    def __len__(self) -> int:
        return len(self.node_ptr) - 1

    @property
    def n_nodes(self) -> np.ndarray:
        """Each graph's number of nodes, of shape (n_graphs,)."""
        return np.diff(self.node_ptr)

    @property
    def n_edges(self) -> np.ndarray:
        """Each graph's number of directed edges, of shape (n_graphs,)."""
        return np.diff(self.edge_ptr)

    @property
    def sizes(self) -> np.ndarray:
        """Each graph's nodes plus edges, which time and memory follow."""
        return self.n_nodes + self.n_edges

    def global_edges(self) -> np.ndarray:
        """Return `edges` with the nodes numbered across all graphs."""
        return self.edges + np.repeat(self.node_ptr[:-1], self.n_edges)

    def edge_weights(self) -> np.ndarray:
        """Return `weights`, or ones where there are none."""
        return np.ones(self.edges.shape[1], np.float32) if self.weights is None else self.weights

    def take(self, index: np.ndarray) -> Self:
        """Return the graphs at the given positions, in that order."""
        node_ptr, nodes = spans(self.node_ptr, index)
        edge_ptr, edges = spans(self.edge_ptr, index)
        return type(self)(
            node_ptr,
            edge_ptr,
            self.edges.take(edges, axis=1),
            None if self.weights is None else self.weights[edges],
            self.node_columns.take(nodes),
            self.edge_columns.take(edges),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join collections that have the same attribute columns."""
        starts = offsets([len(part) for part in parts])
        nodes, edges = [p.node_columns for p in parts], [p.edge_columns for p in parts]
        _check_same_columns(nodes, starts, "node")
        _check_same_columns(edges, starts, "edge")
        weighted = any(part.weights is not None for part in parts)
        return cls(
            offsets(np.concatenate([part.n_nodes for part in parts])),
            offsets(np.concatenate([part.n_edges for part in parts])),
            np.concatenate([part.edges for part in parts], axis=1),
            np.concatenate([part.edge_weights() for part in parts]) if weighted else None,
            Columns.concatenate(nodes),
            Columns.concatenate(edges),
        )

    def digest(self) -> str:
        """Return a hash of the content, the same for every copy of these graphs."""
        arrays = [self.node_ptr, self.edge_ptr, self.edges, self.edge_weights()]
        sha = hashlib.sha256()
        for columns in (self.node_columns, self.edge_columns):
            values, levels = columns.values, {j: list(v) for j, v in columns.levels.items()}
            sha.update(repr((values.shape, columns.discrete, levels, columns.names)).encode())
            is_sparse = sparse.issparse(values)
            arrays += [values.data, values.indices, values.indptr] if is_sparse else [values]
        for array in arrays:
            sha.update(f"{array.dtype}{array.shape}".encode())
            sha.update(np.ascontiguousarray(array).ravel().data)
        return sha.hexdigest()


def offsets(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return where runs of the given lengths start, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def spans(ptr: np.ndarray, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the new offsets and the old positions of the chosen runs' entries."""
    counts = ptr[index + 1] - ptr[index]
    new = offsets(counts)
    return new, np.arange(new[-1]) + np.repeat(ptr[index] - new[:-1], counts)


def cut(sizes: np.ndarray, most_size: int, most_count: int | None = None) -> list[slice]:
    """Cut a sequence into runs of bounded total size and length; an oversized item is alone."""
    ends, runs, start = offsets(sizes), [], 0
    while start < len(sizes):
        stop = int(np.searchsorted(ends, ends[start] + most_size, side="right")) - 1
        stop = min(max(stop, start + 1), start + (most_count or len(sizes)))
        runs.append(slice(start, stop))
        start = stop
    return runs


def _check_same_columns(parts: list[Columns], starts: np.ndarray, kind: str) -> None:
    layouts = [
        (start, (part.width, sorted(part.levels), part.names))
        for start, part in zip(starts, parts, strict=False)
        if part.values.shape[0]
    ]
    for start, layout in layouts[1:]:
        if layout != layouts[0][1]:
            raise GraphError(start, f"has other {kind} attributes than graph {layouts[0][0]}.")
