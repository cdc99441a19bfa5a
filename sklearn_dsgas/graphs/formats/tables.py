"""pandas tables of edges and nodes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sklearn_dsgas.graphs.columns import Columns
from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.formats.names import Selection
from sklearn_dsgas.graphs.packed import Packed, offsets
from sklearn_dsgas.graphs.packing import pack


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
    on_edges = _Table(edges, "edge")
    edge_graph = on_edges.graphs(keys.graph)
    ends = [on_edges.column(keys.source), on_edges.column(keys.target)]
    if nodes is None:
        nodes = pd.DataFrame({keys.graph: pd.concat([edge_graph] * 2).array})
        nodes[keys.node] = pd.concat(ends).array
        nodes = nodes.drop_duplicates().sort_values(keys.node)
    on_nodes = _Table(nodes, "node")
    node_graph, node_ids = on_nodes.graphs(keys.graph), on_nodes.column(keys.node)
    if not len(nodes):
        raise ValueError("The tables hold no nodes.")
    known = pd.MultiIndex.from_arrays([node_graph, node_ids])
    if not known.is_unique:
        raise on_nodes.error(known.duplicated(), keys.node, "which an earlier row has too")
    pairs = np.stack([known.get_indexer(pd.MultiIndex.from_arrays([edge_graph, e])) for e in ends])
    for found, column in zip(pairs, (keys.source, keys.target), strict=True):
        if (found < 0).any():
            where = " for that graph" if keys.graph else ""
            raise on_edges.error(found < 0, column, f"which the node table does not list{where}")

    node_names, edge_names, weight = selection.among(
        set(nodes.columns) - {keys.graph, keys.node},
        set(edges.columns) - {keys.graph, keys.source, keys.target},
        "from_tables",
    )
    weights = None if weight is None else on_edges.numbers(weight)
    rows = np.arange(len(edges))
    if not directed:
        lone = _unmirrored(pairs, weights)
        rows, pairs = np.r_[rows, lone], np.c_[pairs, pairs[::-1, lone]]

    graph, graph_ids = pd.factorize(node_graph, sort=True)
    node_order, edge_order = (np.argsort(g, kind="stable") for g in (graph, graph[pairs[0]]))
    n_nodes, rows = np.bincount(graph), rows[edge_order]
    local = np.argsort(node_order) - offsets(n_nodes)[graph]
    try:
        packed = pack(
            n_nodes,
            np.bincount(graph[pairs[0]], minlength=len(n_nodes)),
            local[pairs[:, edge_order]],
            None if weights is None else weights[rows],
            on_nodes.columns(node_names, selection.nodes is not None).take(node_order),
            on_edges.columns(edge_names, selection.edges is not None).take(rows),
        )
    except GraphError as error:
        named = f"(id {graph_ids.tolist()[error.index]!r}) " if keys.graph else ""
        raise GraphError(error.index, named + error.cause) from None
    return packed, np.asarray(graph_ids), node_ids.to_numpy()[node_order]


def _unmirrored(pairs: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Return the rows whose reverse, with the same weight, is not in the table already."""
    same = [] if weights is None else [weights]
    listed = pd.MultiIndex.from_arrays([*pairs, *same])
    return np.flatnonzero(~pd.MultiIndex.from_arrays([*pairs[::-1], *same]).isin(listed))


class _Table:
    def __init__(self, frame: pd.DataFrame, kind: str) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"The {kind} table must be a DataFrame, got {type(frame).__name__}.")
        self.frame, self.kind = frame, kind

    def column(self, name: str) -> pd.Series:
        if list(self.frame.columns).count(name) != 1:
            raise ValueError(
                f"The {self.kind} table needs one column {name!r}, but has "
                f"{list(self.frame.columns)}. Name the columns to use in the call."
            )
        if (missing := self.frame[name].isna()).any():
            raise self.error(missing, name, "a missing value")
        return self.frame[name]

    def graphs(self, name: str | None) -> pd.Series:
        return pd.Series(np.zeros(len(self.frame), int)) if name is None else self.column(name)

    def numbers(self, name: str) -> np.ndarray:
        numbers = pd.to_numeric(self.column(name), errors="coerce")
        if numbers.isna().any():
            raise self.error(numbers.isna(), name, "not a number")
        return numbers.to_numpy(float)

    def columns(self, names: list[str], keep_names: bool) -> Columns:
        parts = {name: Columns.from_array(self._values(name)) for name in names if len(self.frame)}
        return Columns.from_named(parts, len(self.frame), keep_names)

    def error(self, bad: np.ndarray | pd.Series, name: str, cause: str) -> ValueError:
        row = int(np.argmax(bad))
        [value] = self.frame[name].iloc[row : row + 1].tolist()
        return ValueError(f"Row {row} of the {self.kind} table has {name}={value!r}, {cause}.")

    def _values(self, name: str) -> np.ndarray:
        column = self.column(name).infer_objects()
        if not np.ndim(column.iloc[0]):
            if column.to_numpy().dtype == object and column.dtype != "category":
                # One "?" makes pandas read numbers as text, which would turn them into categories.
                is_text = pd.to_numeric(column.astype(object), errors="coerce").isna()
                if 0 < is_text.mean() < 0.5:
                    cause = "but other rows hold numbers. Correct it, or make the column a category"
                    raise self.error(is_text, name, cause)
            return column.to_numpy()
        lengths = column.map(np.size)
        if (odd := lengths != lengths.iloc[0]).any():
            raise self.error(odd, name, f"but the first row has {lengths.iloc[0]} values")
        return np.array(column.tolist())
