"""Which keys of PyG graphs describe nodes, and which edges."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sklearn_dsgas.graphs.cells import Cells
from sklearn_dsgas.graphs.columns import Role
from sklearn_dsgas.graphs.errors import GraphError, RowError
from sklearn_dsgas.graphs.formats.selection import FEATURES, SHARED_ATTRIBUTES, Selection, Source
from sklearn_dsgas.graphs.matrices import dense
from sklearn_dsgas.graphs.packed import Packed, locate, offsets
from sklearn_dsgas.graphs.packing import check_ends, pack

ABSENT = -1

_NODE_KEYS = ("x", "z", "node_type", "pos")
_EDGE_KEYS = ("edge_attr", "edge_weight", "edge_type")
_NOT_ATTRIBUTES = {"y", "edge_index", "num_nodes", "batch", "ptr"}


class Collated(NamedTuple):
    """Graphs that lie end to end.

    Attributes
    ----------
    n_nodes, n_edges, edges
        As in `pack`.
    keys : collection of str
    fits : callable
        Takes a key, and `n_nodes` or `n_edges`. Returns for each graph 1 if the key has that many
        rows, 0 if it has not, and `ABSENT` if the graph lacks the key.
    get : callable
        Takes the same, and returns all rows.
    """

    n_nodes: np.ndarray
    n_edges: np.ndarray
    edges: np.ndarray
    keys: Collection[str]
    fits: Callable[[str, np.ndarray], np.ndarray]
    get: Callable[[str, np.ndarray], Cells]


def pack_collated(graphs: Collated, selection: Selection) -> Packed:
    """Sort the keys into those of nodes and of edges, and pack the graphs."""
    n_nodes, n_edges, edges = graphs[:3]
    node_ptr, edge_ptr = offsets(n_nodes), offsets(n_edges)
    check_ends(n_nodes, n_edges, edges)
    on_nodes, on_edges = _sort_keys(graphs)
    # A label that fits both is the nodes', as in PyG, unless a model was fitted with it on edges.
    both = {name: Role.SPARE for name, key in on_edges.items() if on_nodes.get(name) == key}
    on_edges = {n: key for n, key in on_edges.items() if n not in both or n in SHARED_ATTRIBUTES}

    def on_node(name: str) -> Cells:
        return graphs.get(name, n_nodes)

    def on_edge(name: str) -> Cells:
        if name != "pos":
            return graphs.get(on_edges[name], n_edges)
        ends = dense(on_node("pos")).astype(float)[edges + node_ptr[:-1].repeat(n_edges)]
        return np.linalg.norm(ends[0] - ends[1], axis=1)

    def at(ptr: np.ndarray, kind: str, error: RowError) -> GraphError:
        graph = locate(ptr, error.row)
        return error.at(graph, f"{kind} {error.row - ptr[graph]}")

    node_roles = dict.fromkeys((*FEATURES, "z", "node_type"), Role.EXTRA)
    node_roles["chemistry"] = Role.CHEMISTRY
    edge_roles = dict.fromkeys((*FEATURES, "edge_type", "pos"), Role.EXTRA) | both
    if "edge_weight" in on_edges:  # PyG's own name comes first.
        selection = replace(selection, weight="edge_weight")
    weights, node_columns, edge_columns, origin = selection.read(
        Source(node_ptr[-1], on_nodes, on_node, partial(at, node_ptr, "node"), roles=node_roles),
        Source(edge_ptr[-1], on_edges, on_edge, partial(at, edge_ptr, "edge"), roles=edge_roles),
        "To use one, put it into x or edge_attr.",
    )
    weighted = graphs.fits(origin.weight, n_edges) > 0 if origin.weight else None
    if origin.weight == "weight":
        doubtful = any(graphs.fits("weight", n).all() for n in (n_nodes, np.ones_like(n_nodes)))
        origin = origin._replace(doubtful=doubtful)
    parts = edges, weights, node_columns, edge_columns
    return pack(n_nodes, n_edges, *parts, weighted=weighted, origin=origin)


def _sort_keys(graphs: Collated) -> tuple[dict[str, str], dict[str, str]]:
    """Return the key behind each attribute of the nodes, and of the edges."""
    on_nodes, on_edges = {}, {}
    for key in sorted(graphs.keys):
        # With edge_label_index, edge_label is the target of a link prediction.
        is_link = key.startswith("edge_") and key.removesuffix("_index") + "_index" in graphs.keys
        if key in _NOT_ATTRIBUTES or "mask" in key or is_link:
            continue
        if not key.startswith("edge_") and _describes(graphs, key, graphs.n_nodes, "nodes"):
            on_nodes[key] = key
        if key not in (*_NODE_KEYS, "chemistry") and _describes(
            graphs, key, graphs.n_edges, "edges"
        ):
            on_edges[key] = key
        if key in ("weight", *SHARED_ATTRIBUTES) and key not in on_nodes | on_edges:
            _check_of_whole_graphs(graphs, key)
    # PyG's from_networkx puts "edge_" before a name that the nodes have too.
    for name in SHARED_ATTRIBUTES:
        if f"edge_{name}" in on_edges and name in on_nodes:
            on_edges[name] = on_edges.pop(f"edge_{name}")
    if "pos" in on_nodes and (graphs.n_edges.any() or not (graphs.n_nodes > 1).any()):
        on_edges["pos"] = on_nodes.pop("pos")
    if "weight" in on_edges and "edge_weight" not in on_edges:
        on_nodes.pop("weight", None)
    return on_nodes, on_edges


def _describes(graphs: Collated, key: str, counts: np.ndarray, what: str) -> bool:
    """Tell whether a key has a row for each node or edge; for PyG's own keys, insist on it."""
    fits = np.where(counts > 0, graphs.fits(key, counts), 1)
    if key in (_NODE_KEYS if what == "nodes" else _EDGE_KEYS):
        if (fits == 0).any():
            i = int((fits == 0).argmax())
            raise GraphError(i, f"has {counts[i]} {what}, but another number of rows in {key}.")
        if (fits == ABSENT).any() and key in ("x", "edge_attr"):
            cause = f"has no {key}, but other graphs do. Give it to all or to none."
            raise GraphError(int(fits.argmin()), cause)
    return bool(fits.all() and (fits[counts > 0] > 0).any())


def _check_of_whole_graphs(graphs: Collated, key: str) -> None:
    """Refuse a key that a transform, such as ``AddSelfLoops``, has left with too few rows."""
    single = np.ones_like(graphs.n_nodes)
    if ((graphs.fits(key, single) != 0) | (graphs.fits(key, 0 * single) != 0)).all():
        return
    fits = [(graphs.fits(key, counts) != 0) | (counts == 0) for counts in graphs[:2]]
    best = max(fits, key=np.sum)
    # Features or labels may well describe the whole graph, but several weights hardly do.
    if key == "weight" or best.mean() > 0.5:
        i = int(best.argmin())
        sizes = f"{graphs.n_nodes[i]} nodes and {graphs.n_edges[i]} edges"
        raise GraphError(
            i, f"has {sizes}, but another number of rows in {key}. Correct or delete it."
        )
    warnings.warn(
        f"Not using {key!r}: its rows match neither the nodes nor the edges.", stacklevel=2
    )
