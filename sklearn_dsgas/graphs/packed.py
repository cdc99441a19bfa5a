"""Many graphs in a few flat arrays: the one form that every input is brought to."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.columns import Columns
from sklearn_dsgas.graphs.errors import GraphError, Locator, RowError, check_size
from sklearn_dsgas.graphs.joining import concatenate_columns

Kind = Literal["node", "edge"]


class Origin(NamedTuple):
    """What a reader passed over, so that a model can tell that it needs just that.

    Attributes
    ----------
    unread : frozenset
        The kind and the name of each attribute that was there, but not read.
    weight : str or None
        The attribute that the weights came from.
    declined : bool
        Whether the user asked for no weights.
    doubtful : bool
        Whether the weights could as well be the nodes' or the graphs'.
    """

    unread: frozenset[tuple[str, str]] = frozenset()
    weight: str | None = None
    declined: bool = False
    doubtful: bool = False


class Relation(NamedTuple):
    """The edges of one kind, as a matrix of positive weights of shape (n_sources, n_targets)."""

    source: str
    name: str
    target: str
    matrix: sparse.csr_array

    @property
    def label(self) -> str:
        """What an architecture calls it, such as ``"author-writes-paper"``."""
        return "-".join(filter(None, self[:3]))

    @property
    def key(self) -> tuple[str, str, str]:
        """What tells it from other relations, whichever way its edges are written."""
        return min(self.source, self.target), self.name, max(self.source, self.target)


class Surroundings(NamedTuple):
    """The rest of a typed graph: the other types' nodes, with no edges, and all relations."""

    node_type: str
    others: dict[str, "Packed"]
    relations: tuple[Relation, ...]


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
        Edge weights, none of them zero; None where all are 1.
    weighted : ndarray of shape (n_graphs,)
        Which graphs came with weights. In the others, a weight counts an edge's repeats.
    node_columns, edge_columns : Columns
        The attributes.
    node_ids : ndarray of shape (n_nodes,) or None
        What the user calls the nodes, where a later error or choice may need it.
    origin : Origin
    surroundings : Surroundings or None
        Where these are the nodes of one type in a typed graph.
    """

    node_ptr: np.ndarray
    edge_ptr: np.ndarray
    edges: np.ndarray
    weights: np.ndarray | None
    weighted: np.ndarray
    node_columns: Columns
    edge_columns: Columns
    node_ids: np.ndarray | None = None
    origin: Origin = field(default_factory=Origin)
    surroundings: Surroundings | None = None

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
        check_size(*((ptr[index + 1] - ptr[index]).sum() for ptr in (self.node_ptr, self.edge_ptr)))
        node_ptr, nodes = spans(self.node_ptr, index)
        edge_ptr, edges = spans(self.edge_ptr, index)
        return type(self)(
            node_ptr,
            edge_ptr,
            self.edges.take(edges, axis=1),
            None if self.weights is None else self.weights[edges],
            self.weighted[index],
            self.node_columns.take(nodes),
            self.edge_columns.take(edges),
            None if self.node_ids is None else self.node_ids[nodes],
            self.origin,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join collections that have the same attribute columns."""
        check_size(sum(p.node_ptr[-1] for p in parts), sum(p.edge_ptr[-1] for p in parts))
        starts = offsets([len(part) for part in parts])
        has_weights = any(part.weights is not None for part in parts)
        has_ids = any(part.node_ids is not None for part in parts)
        return cls(
            offsets(np.concatenate([part.n_nodes for part in parts])),
            offsets(np.concatenate([part.n_edges for part in parts])),
            np.concatenate([part.edges for part in parts], axis=1),
            np.concatenate([part.edge_weights() for part in parts]) if has_weights else None,
            np.concatenate([part.weighted for part in parts]),
            concatenate_columns([part.node_columns for part in parts], starts, "node"),
            concatenate_columns([part.edge_columns for part in parts], starts, "edge"),
            np.concatenate([part.ids() for part in parts], dtype=object) if has_ids else None,
            parts[0].origin._replace(unread=frozenset().union(*{p.origin.unread for p in parts})),
        )

    def ids(self) -> np.ndarray:
        """Return `node_ids`, or else each node's position in its graph."""
        return local_positions(self.node_ptr) if self.node_ids is None else self.node_ids

    def columns(self, kind: Kind) -> Columns:
        """Return the attributes of the nodes or of the edges."""
        return self.node_columns if kind == "node" else self.edge_columns

    def locator(self, kind: Kind) -> Locator:
        """Return what names a row of those attributes in an error."""
        return self.at_node if kind == "node" else self.at_edge

    def at_node(self, error: RowError) -> GraphError:
        """Return the error that names the graph and the node of a row of `node_columns`."""
        return error.at(locate(self.node_ptr, error.row), f"node {self.ids().item(error.row)!r}")

    def at_edge(self, error: RowError) -> GraphError:
        """Return the error that names the graph and the edge of a row of `edge_columns`."""
        graph = locate(self.edge_ptr, error.row)
        ends = self.ids()[self.edges[:, error.row] + self.node_ptr[graph]]
        return error.at(graph, f"edge {tuple(ends.tolist())!r}")

    def digest(self) -> str:
        """Return a hash of the content, the same for every copy of these graphs."""
        arrays = [self.node_ptr, self.edge_ptr, self.edges, self.edge_weights(), self.weighted]
        sha = hashlib.sha256(bytes([self.origin.declined]))
        if len(self) == 1:  # A fit on nodes depends on their ids.
            sha.update(ascii(self.ids().tolist()).encode())
        if around := self.surroundings:
            others = {name: nodes.digest() for name, nodes in around.others.items()}
            sha.update(repr((around.node_type, others, [r[:3] for r in around.relations])).encode())
            arrays += [a for *_, m in around.relations for a in (m.data, m.indices, m.indptr)]
        for columns in (self.node_columns, self.edge_columns):
            values = columns.values
            for *about, levels, _ in columns.attributes:
                sha.update(repr((about, None if levels is None else levels.tolist())).encode())
            if isinstance(values, np.ndarray):
                arrays.append(values)
            else:
                arrays += [values.data, values.indices, values.indptr]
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


def split_by_size(sizes: np.ndarray, most_size: int, most_count: int | None = None) -> list[slice]:
    """Cut a sequence into runs of bounded total size and length; an oversized item is alone."""
    ends, runs, start = offsets(sizes), [], 0
    while start < len(sizes):
        stop = int(np.searchsorted(ends, ends[start] + most_size, side="right")) - 1
        stop = min(max(stop, start + 1), start + (most_count or len(sizes)))
        runs.append(slice(start, stop))
        start = stop
    return runs


def locate(ptr: np.ndarray, position: int) -> int:
    """Return the run that holds an entry."""
    return int(np.searchsorted(ptr, position, side="right")) - 1


def local_positions(ptr: np.ndarray) -> np.ndarray:
    """Return each entry's position within its run."""
    return np.arange(ptr[-1]) - np.repeat(ptr[:-1], np.diff(ptr))
