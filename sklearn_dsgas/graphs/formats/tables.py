"""pandas tables of edges and nodes."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from sklearn_dsgas.graphs.errors import RowError, check_size, located
from sklearn_dsgas.graphs.formats.ids import number_ids
from sklearn_dsgas.graphs.formats.selection import Selection, Source, naming_advice
from sklearn_dsgas.graphs.formats.undirected import both_directions
from sklearn_dsgas.graphs.packed import Packed
from sklearn_dsgas.graphs.packing import group_by_graph, pack


class Keys(NamedTuple):
    """The columns that hold ids; `graph` is None where the tables hold one graph."""

    graph: str | None
    source: str
    target: str
    node: str


def read_tables(
    edges: pd.DataFrame,
    nodes: pd.DataFrame | None,
    keys: Keys,
    selection: Selection,
    directed: bool,
) -> tuple[Packed, np.ndarray, np.ndarray]:
    """Return the packed graphs, their ids, and the nodes' ids; see `Graphs.from_tables`."""
    on_edges = Table(edges, "edge")
    on_nodes = Table(
        pd.DataFrame(columns=[keys.graph, keys.node]) if nodes is None else nodes, "node"
    )
    check_size(len(on_nodes.frame), len(edges))
    (node_graph, edge_graph), graph_ids = number_ids(
        [t.ids(keys.graph) for t in (on_nodes, on_edges)]
    )
    columns = on_nodes.ids(keys.node), on_edges.ids(keys.source), on_edges.ids(keys.target)
    (own, *ends), node_ids = number_ids(columns)
    known, wanted = node_graph << 32 | own, edge_graph << 32 | np.stack(ends)
    if nodes is None:
        known = np.sort(pd.unique(wanted.ravel()))
        on_nodes = Table(pd.DataFrame(index=range(len(known))), "node")
    if not len(known):
        raise ValueError("The tables hold no nodes.")
    if (repeated := (index := pd.Index(known)).duplicated()).any():
        raise on_nodes.error(repeated, keys.node, "which an earlier row has too")
    pairs = index.get_indexer(wanted.ravel()).reshape(2, -1)
    for found, column in zip(pairs, (keys.source, keys.target), strict=True):
        if (found < 0).any():
            where = " for that graph" if keys.graph else ""
            raise on_edges.error(found < 0, column, f"which the node table does not list{where}")

    weights, node_columns, edge_columns, origin = selection.read(
        on_nodes.source({keys.graph, keys.node}),
        on_edges.source({keys.graph, keys.source, keys.target}),
        naming_advice("from_tables"),
    )
    rows, weighted = np.arange(len(edges)), np.full(len(graph_ids), weights is not None)
    if not directed:
        with located(on_edges.at_row):
            rows, pairs, weights = both_directions(pairs, weights, edge_columns)
    node_order, edge_order, structure = group_by_graph(known >> 32, pairs, len(graph_ids))
    node_ids = node_ids[known[node_order] & 0xFFFFFFFF]
    packed = pack(
        *structure,
        None if weights is None else weights[edge_order],
        node_columns.take(node_order),
        edge_columns.take(rows[edge_order]),
        weighted=weighted,
        node_ids=node_ids,
        origin=origin,
    )
    return packed, graph_ids, node_ids


class Table:
    """A table of nodes or edges, or some of its `rows`, whose errors name the row."""

    def __init__(self, frame: pd.DataFrame, kind: str, rows: np.ndarray | None = None) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"The {kind} table must be a DataFrame, got {type(frame).__name__}.")
        self.frame, self.kind, self.rows = frame, kind, rows

    def column(self, name: str) -> pd.Series:
        """Return a column that must be there."""
        if list(self.frame.columns).count(name) != 1:
            raise ValueError(
                f"The {self.kind} table needs one column {name!r}, but has "
                f"{list(self.frame.columns)}. Name the columns to use in the call."
            )
        return self.frame[name]

    def ids(self, name: str | None) -> pd.Series:
        """Return a column that must be complete; zeros, if there is no name."""
        if name is None:
            return pd.Series(np.zeros(len(self.frame), int))
        if (missing := self.column(name).isna()).any():
            raise self.error(missing, name, "a missing value")
        return self.frame[name]

    def source(self, keys: Collection[str | None]) -> Source:
        """Return the columns other than `keys` as attributes."""
        names = set(self.frame.columns) - {*keys}
        categorical = [name for name, dtype in self.frame.dtypes.items() if dtype == "category"]
        return Source(len(self.frame), names, self._cells, self.at_row, categorical)

    def at_row(self, error: RowError) -> ValueError:
        """Give an error its row."""
        row = error.row if self.rows is None else self.rows[error.row]
        sentence = f"Row {row} of the {self.kind} table {error.cause.rstrip(',')}."
        return ValueError(f"{sentence} {error.advice}".rstrip())

    def error(self, bad: np.ndarray | pd.Series, name: str, cause: str) -> ValueError:
        """Return the error for the first bad value in a column."""
        row = int(np.argmax(bad))
        [value] = self.frame[name].iloc[row : row + 1].tolist()
        return self.at_row(RowError(row, f"has {name}={value!r}, {cause}"))

    def _cells(self, name: str) -> np.ndarray:
        return self.column(name).to_numpy()
